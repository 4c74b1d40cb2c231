"""Work on a Dask cluster: which device the workers use, and tasks whose results come in order."""

from __future__ import annotations

import collections
import fcntl
import functools
import itertools
import os
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any

import dask
from distributed import Client, Future, get_worker

from ._errors import DeviceError
from ._machine import info, release_memory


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


def _device(client: Client) -> str:
    """All tiles of a job run on one kind. The task waits for a first worker to start."""
    if client.submit(_has_gpu, pure=False).result() and all(client.run(_has_gpu).values()):
        return "gl"
    return "cpu"


def for_workers(client: Client, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that all of them get."""
    shared = {k: value for k, value in options.items() if k != "progress" and value is not None}
    shared["device"] = str(shared.get("device", "auto")).lower()
    if shared["device"] == "auto":
        shared["device"] = _device(client)
    return shared


def on_this_worker(options: Mapping[str, Any], threads: int | None = None) -> dict[str, Any]:
    """Those, with the worker's own GPU. Without `threads`, one task takes all that it has."""
    own = {"threads": threads or get_worker().state.nthreads}
    if options["device"] == "gl" and "gpu" not in options and _gpus():
        own["gpu"] = claim_gpu(_gpus())
    return own | dict(options)


def in_order(
    client: Client,
    name: str,
    tasks: Iterable[tuple[Callable[..., Any], Sequence[Any]]],
    ahead: int,
) -> Generator[Any, None, None]:
    """The result of each function for its arguments, which may be futures. At most `ahead` tasks
    are out at a time, and closing the generator cancels them."""
    token = uuid.uuid4().hex
    pending: collections.deque[Future[Any]] = collections.deque()
    try:
        # Making a task may read a Dask array whose chunks only this client can fetch.
        with client.as_current():
            for index, (function, arguments) in enumerate(tasks):
                # The blocks that go with a task are meant to be large.
                with dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
                    key = f"kasane-{name}-{token}-{index}"
                    pending.append(client.submit(function, *arguments, key=key, priority=-index))
                if len(pending) >= ahead:
                    yield pending[0].result()
                    pending.popleft().release()
            while pending:
                yield pending[0].result()
                pending.popleft().release()
    finally:
        client.cancel(list(pending))
