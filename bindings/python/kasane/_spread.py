"""Any operation on a Dask cluster.

This process surveys each plane, so that all agree on a range or a noise level, and cuts it into
windows. A worker computes a window. It writes the result itself where that goes to whole chunks of
a Zarr array, and otherwise hands it back. Either way Dask may repeat a task when a worker dies.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from distributed import Client

from . import _cluster, _core, _portable, _sources
from ._arrays import ELEMENTS, UINT8, Array
from ._axes import Form, Part
from ._sinks import Sink, image_of
from ._tasks import MEASURED, Job

Area: TypeAlias = tuple[int, int, int, int]  # y, x, height, width

_SIDES = 128, 2048  # the least and the most of a window
_HALOS_IN_SIDE = 2  # at least
_TASKS_FOR_EACH_THREAD = 2  # that are out at a time


class Survey(NamedTuple):
    findings: bytes
    form: Form  # of the leading input
    bands: int  # in this group
    size: tuple[int, int]
    halo: tuple[int, int]
    alignment: int  # 0 forbids windows
    planes: tuple[int, int]  # the first and the number that the leading one mixes, if it does


class Collector:
    """A worker's sink for a result that it hands back."""

    def __init__(self, area: Area | None) -> None:
        self._area = area
        self._held: tuple[Part, Array, Array | None] | None = None

    def describe(self) -> Any:
        return self, False

    def __call__(self, form: Any, file: Any) -> Any:
        self._form = Form(*form)
        return "samples", form, self, None, False, None

    def write(self, raw_part: Any, samples: bytearray, mask: bytearray | None) -> None:
        part, dtype = Part(*raw_part), ELEMENTS[self._form.element]
        if self._held is None:
            whole = Part(*part[:3], *(self._area or (0, 0, *self._form.sizes[3:])))
            size = whole.height, whole.width
            valid = np.full(size, 255, UINT8) if self._form.masked else None
            self._held = whole, np.empty((*size, part.bands), dtype), valid
        whole, image, valid = self._held
        place = part._replace(y=part.y - whole.y, x=part.x - whole.x).index("YX", 1)
        image[place] = image_of(part, samples, dtype)
        if valid is not None and mask is not None:
            valid[place] = image_of(part._replace(bands=1), mask, UINT8)[:, :, 0]

    def result(self) -> Any:
        return self._held and (self._form, *self._held)


def _compute(
    *blocks: Array, job: Job, windows: list[_portable.Window], findings: bytes, area: Area
) -> tuple[tuple[bytes, int], list[Any]]:
    for window, block in zip(windows, blocks, strict=True):
        window.block = block
    # A worker runs a task on each of its threads.
    own = _cluster.on_this_worker(job.options, threads=1)
    job = replace(job, options=own, sinks=list(map(copy.copy, job.sinks)))
    counts = _core.compute_job(_core.open_job(*job.arguments()), findings, area)
    return counts, [sink.result() if isinstance(sink, Collector) else None for sink in job.sinks]


def _chunks_of(sink: Any, survey: Survey) -> tuple[int, int] | None:
    """The rows and columns of its chunks, if workers can write to it without sharing one."""
    if not isinstance(sink, Sink) or not sink.lazy or not _portable.remote(sink.out, "r+"):
        return None
    try:
        sides = getattr(sink.out, "shards", None) or sink.out.chunks
    except NotImplementedError:  # they differ in size
        return None
    axes = next((a for a in map(sink.axes_for, (1, 2)) if len(a) == len(sides)), "")
    spans = dict(zip(axes, map(min, sides, sink.out.shape), strict=False))
    apart = "TZ" if survey.bands == survey.form.size("C") else "TZC"
    if not axes or any(spans.get(axis, 1) > 1 for axis in apart):
        return None
    return spans["Y"], spans["X"]


def _areas(survey: Survey, chunks: list[Any], wanted: int) -> list[Area]:
    """Enough for `wanted` tasks in all, as far as they are not mostly halo."""
    height, width = survey.size
    if not survey.alignment:
        return [(0, 0, height, width)]
    groups = math.prod(survey.form.sizes[:3]) // survey.bands
    side = math.sqrt(height * width / math.ceil(wanted / groups)) if groups < wanted else _SIDES[1]
    steps = []
    for axis in range(2):
        grid = math.lcm(survey.alignment, *(sides[axis] for sides in chunks if sides))
        least = max(min(side, _SIDES[1]), _SIDES[0], _HALOS_IN_SIDE * survey.halo[axis])
        steps.append(grid * math.ceil(least / grid))
    return [
        (y, x, min(steps[0], height - y), min(steps[1], width - x))
        for y in range(0, height, steps[0])
        for x in range(0, width, steps[1])
    ]


class Foreman:
    """Hands out the windows, and takes in what comes back."""

    def __init__(self, client: Client, job: Job) -> None:
        self._client, self._job = client, job
        for sink in job.sinks:
            if isinstance(sink, Sink) and sink.origin is None:
                sink.origin = _sources.origin_of(job.sources[job.leading], job.options)  # type: ignore[arg-type]
        self._handle = _core.open_job(*job.arguments())
        self._options = _cluster.for_workers(client, job.options)
        for name in self._options.keys() & job.operation.file_options:
            self._options[name] = os.path.abspath(self._options[name])  # workers have other folders
        self._ahead = _TASKS_FOR_EACH_THREAD * max(sum(client.nthreads().values()), 1)
        self._marks: collections.deque[tuple[Any, float]] = collections.deque()  # of each task
        self._written: set[int] = set()  # the ports that workers have written to
        self._planes = 0

    def _surveys(self) -> Iterator[tuple[int, int, Survey]]:
        for self._planes in itertools.count():
            band, bands = 0, 1
            while band < bands:
                found = _core.survey_job(self._handle, self._planes, band)
                if found is None:
                    return
                survey = Survey(found[0], Form(*found[1]), *found[2:])
                if survey.form.size("T") == 0:
                    raise ValueError(
                        "a video is decoded in order, so a cluster cannot share it out: leave out "
                        "client, or convert it to a TIFF first"
                    )
                yield self._planes, band, survey
                band, bands = band + survey.bands, survey.form.size("C")

    def _sink(self, port: int, is_direct: bool, area: Area | None) -> Any:
        sink = self._job.sinks[port]
        if not is_direct:
            return sink and Collector(area)
        self._written.add(port)
        theirs = copy.copy(sink)
        theirs.out = _portable.remote(sink.out, "r+")
        return theirs

    def _task(self, survey: Survey, area: Area, chunks: list[Any]) -> tuple[Any, list[Any]]:
        job, parcel = self._job, _portable.Parcel(self._client)
        sources = []
        for port, (declared, source) in enumerate(
            zip(job.operation.inputs, job.sources, strict=True)
        ):
            part = Part(*_core.job_needs(self._handle, area, port))
            is_fed = source is not None and part.bands > 0
            depth = 1
            if port == job.leading and survey.planes[1]:
                part, depth = part._replace(plane=survey.planes[0]), survey.planes[1]
            grouped = declared.kind != MEASURED
            sources.append(parcel.pack(source, part, grouped, depth) if source and is_fed else None)
        kept = area if survey.alignment else None
        sinks = [self._sink(port, sides is not None, kept) for port, sides in enumerate(chunks)]
        theirs = replace(job, sources=sources, sinks=sinks, options=self._options, track=None)
        named: dict[str, Any] = {
            "job": theirs,
            "windows": parcel.windows,
            "findings": survey.findings,
        }
        return functools.partial(_compute, area=area, **named), parcel.blocks

    def _tasks(self) -> Iterator[tuple[Any, list[Any]]]:
        for plane, band, survey in self._surveys():
            chunks = [_chunks_of(sink, survey) for sink in self._job.sinks]
            areas = _areas(survey, chunks, self._ahead)
            times, slices, bands = survey.form.sizes[:3]
            for number, area in enumerate(areas, 1):
                done = plane + (band + survey.bands * number / len(areas)) / bands
                self._marks.append(((plane, band), done / (times * slices)))
                yield self._task(survey, area, chunks)

    def run(self) -> tuple[list[Any], bool, int]:
        job, progress = self._job, self._job.options.get("progress")
        forms: dict[int, Form] = {}
        tallies, tiles = np.zeros(1), collections.Counter[Any]()
        results = _cluster.in_order(self._client, job.operation.name, self._tasks(), self._ahead)
        with contextlib.closing(results):
            for (counted, count), returned in results:
                group, fraction = self._marks.popleft()
                tallies = tallies + np.frombuffer(counted)
                tiles[group] += count
                for port, block in enumerate(returned):
                    if block:
                        form, part, image, valid = block
                        begins, forms[port] = forms.get(port) != form, form
                        _core.write_job(self._handle, port, form, begins, part, (image, valid))
                if callable(progress):
                    progress(job.operation.activity or job.function, fraction)
        for port in self._written:
            job.sinks[port].written_elsewhere = True
        most = max(tiles.values(), default=0)
        return _core.judge_job(self._handle, tallies.tobytes(), most, self._planes)

    def close(self) -> None:
        """Discards unfinished files now, and not when a traceback lets go of them."""
        del self._handle


def spread(client: Client, job: Job) -> tuple[list[Any], bool, int]:
    """In place of _core.run_task()."""
    with contextlib.closing(Foreman(client, job)) as foreman:
        return foreman.run()
