"""The tiles of an elevation model on a Dask cluster.

A task matches a run of tiles into the shared work folder, and returns nothing. It skips the tiles
that are there, so Dask may repeat it when a worker dies. Each worker process keeps the job open
between tasks, with its decoded images and its GPU.
"""

from __future__ import annotations

import contextlib
import functools
import threading
import uuid
from typing import Any

from distributed import Client

from . import _cluster, _dem, _gdal
from ._options import only

Paths = tuple[tuple[bytes, ...], bytes]  # the images and the output

TILES_FOR_EACH_THREAD = 2  # in one task

_jobs: dict[str, tuple[_dem.Job, dict[str, Any]]] = {}
_opening = threading.Lock()


def _match(run: range, token: str, paths: Paths, options: dict[str, Any]) -> None:
    with _opening:
        if token not in _jobs:
            _gdal.load()
            own = _cluster.on_this_worker(options)
            _jobs[token] = _dem.open_job(*paths, own), only("context", own)
        job, settings = _jobs[token]
    _dem.match_tiles(job, run.start, len(run), settings)


def _close(token: str) -> None:
    _jobs.pop(token, None)


def match_on_cluster(client: Client, paths: Paths, options: dict[str, Any]) -> _dem.Job:
    """Returns this process's job, with every tile done."""
    progress = options.get("progress")
    shared = _cluster.for_workers(client, options)
    job = _dem.open_job(*paths, shared)

    done = _dem.tiles_done(job)
    length = TILES_FOR_EACH_THREAD * max(client.nthreads().values(), default=1)
    runs = [range(len(done))[first : first + length] for first in range(0, len(done), length)]
    token = uuid.uuid4().hex
    task = functools.partial(_match, token=token, paths=paths, options=shared)
    tasks = [(task, [run]) for run in runs if not all(done[run.start : run.stop])]
    try:
        with contextlib.closing(_cluster.in_order(client, "dem", tasks, len(tasks))) as results:
            for finished, _ in enumerate(results, 1):
                if progress:
                    progress("matching tiles", finished / len(tasks))
    finally:
        client.run(_close, token, on_error="ignore")
    return job
