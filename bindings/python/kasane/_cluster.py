"""The tiles of an elevation model on a Dask cluster.

A task matches a run of tiles into the shared work folder, and returns nothing. It skips the tiles
that are there, so Dask may repeat it when a worker dies. Each worker process keeps the job open
between tasks, with its decoded images and its GPU.
"""

from __future__ import annotations

import fcntl
import functools
import itertools
import os
import tempfile
import threading
import uuid
from collections.abc import Sequence
from typing import Any

from distributed import Client, as_completed, get_worker

from . import _dem
from ._errors import DeviceError
from ._machine import info, release_memory
from ._options import only

Paths = tuple[bytes, bytes, bytes]

TILES_FOR_EACH_THREAD = 2  # in one task

_jobs: dict[str, tuple[_dem.Job, dict[str, Any]]] = {}
_opening = threading.Lock()


@functools.cache
def _gpus() -> tuple[int, ...]:
    """The EGL devices that are hardware, and open to this process."""
    found = []
    for gpu in range(64):
        try:
            if not info(device="gl", gpu=gpu)["gl"]["software"]:
                found.append(gpu)
        except DeviceError:
            continue
    release_memory()
    return tuple(found)


def _has_gpu() -> bool:
    return bool(_gpus())


@functools.cache
def claim_gpu(gpus: Sequence[int]) -> int:
    """The GPU that the fewest processes of this machine hold. A claim ends with its process."""
    places = ((turn, gpu) for turn in itertools.count() for gpu in gpus)
    while True:
        turn, gpu = next(places)
        name = os.path.join(tempfile.gettempdir(), f"kasane-{os.getuid()}-gpu-{gpu}-{turn}.lock")
        lock = os.open(name, os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return gpu
        except BlockingIOError:
            os.close(lock)


def _match(run: range, token: str, paths: Paths, options: dict[str, Any]) -> None:
    with _opening:
        if token not in _jobs:
            own = {"threads": get_worker().state.nthreads}
            if options["device"] == "gl" and "gpu" not in options and _gpus():
                own["gpu"] = claim_gpu(_gpus())
            _jobs[token] = _dem.open_job(*paths, own | options), only("context", own | options)
        job, settings = _jobs[token]
    _dem.match_tiles(job, run.start, len(run), settings)


def _close(token: str) -> None:
    _jobs.pop(token, None)


def _device(client: Client) -> str:
    """All tiles of a model run on one kind. The task waits for a first worker to start."""
    if client.submit(_has_gpu, pure=False).result() and all(client.run(_has_gpu).values()):
        return "gl"
    return "cpu"


def match_on_cluster(client: Client, paths: Paths, options: dict[str, Any]) -> _dem.Job:
    """Returns this process's job, with every tile done."""
    progress = options.get("progress")
    shared = {name: value for name, value in options.items() if name != "progress"}
    shared["device"] = str(shared.get("device", "auto")).lower()
    if shared["device"] == "auto":
        shared["device"] = _device(client)
    job = _dem.open_job(*paths, shared)

    done = _dem.tiles_done(job)
    length = TILES_FOR_EACH_THREAD * max(client.nthreads().values(), default=1)
    runs = [range(len(done))[first : first + length] for first in range(0, len(done), length)]
    token = uuid.uuid4().hex
    task = functools.partial(_match, token=token, paths=paths, options=shared)
    pending = [run for run in runs if not all(done[run.start : run.stop])]
    futures = client.map(task, pending, key=[f"kasane-dem-{token}-{run.start}" for run in pending])
    try:
        for finished, future in enumerate(as_completed(futures), 1):
            future.result()
            future.release()
            if progress:
                progress("matching tiles", finished / len(futures))
    finally:
        client.cancel(futures)
        client.run(_close, token, on_error="ignore")
    return job
