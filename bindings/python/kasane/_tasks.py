"""The one way from Python to any of the engine's operations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _core, _labels, _sinks, _sources
from ._arrays import ELEMENTS, SAMPLES, is_path
from ._options import PATH, Option, options_of
from ._readers import Series
from ._sinks import FileSink, Sink
from ._sources import NOTHING, Files, Masked, Options, Samples, Source

if TYPE_CHECKING:
    from distributed import Client as Client
else:
    Client = Any  # Dask is optional, and slow to import

BANDS, WHOLE, MEASURED, SURVEYED = range(4)  # ks_input_kind
FILTERED, RESAMPLED, MAP, OTHER = range(4)  # ks_output_kind
NEW: Any = object()  # in place of `out`, for a result that is wanted


class Port(NamedTuple):
    name: str
    help: str | None
    kind: int
    optional: bool
    any_type: bool = False

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")


class Operation:
    """What a ks_operation declares."""

    is_program = False

    def __init__(self, handle: _core.Handle) -> None:
        self.handle = handle
        self.name, self.summary, self.details, self.activity, *rest = _core.describe_operation(
            handle
        )
        inputs, outputs, tables, self.figures, self.auxiliary, self.tiled = rest
        self.inputs = [Port(*port) for port in inputs]
        self.outputs = [Port(*port) for port in outputs]
        self.options: list[Option] = [row for table in tables for row in options_of(table)]
        self.file_options = [row.keyword for row in self.options if PATH in row.annotation]

    def __reduce__(self) -> tuple[Any, ...]:
        return _find, (self.name,)

    def out_keyword(self, port: int) -> str:
        return f"{self.outputs[port].keyword}_out" if port else "out"


OPERATIONS = {each.name: each for each in map(Operation, _core.operations())}


def _find(name: str) -> Operation:
    return OPERATIONS[name]


class Report(NamedTuple):
    results: list[Any]  # for each output; None where there is none
    figures: list[Any]  # in the order of Operation.figures
    ok: bool
    frames: int

    def by_name(self, operation: Operation) -> dict[str, Any]:
        names = *operation.figures, *(port.keyword for port in operation.outputs), "ok"
        return dict(zip(names, (*self.figures, *self.results, self.ok), strict=True))


@dataclass
class Job:
    operation: Operation
    function: str  # for messages
    sources: list[Source | None]
    sinks: list[Any]
    element: int  # of the outputs that take any type, or -1
    judged: bool
    options: Options
    track: Any = None

    @property
    def leading(self) -> int:
        return _leading(self.operation, self.sources)

    def arguments(self) -> tuple[Any, ...]:
        """Of _core.run_task()."""
        sources = list(map(_sources.describe, self.sources))
        sinks = [sink and sink.describe() for sink in self.sinks]
        rest = self.element, self.judged, self.options, self.track
        return self.operation.handle, self.function, sources, sinks, *rest


def _leading(operation: Operation, sources: Sequence[Source | None]) -> int:
    """As ks_task_leading(), which has its say where it picks a file."""
    if operation.is_program:
        shapes = [s.array.shape if isinstance(s, Samples) else () for s in sources]
        return max(range(len(shapes)), key=lambda i: (len(shapes[i]), shapes[i]))
    fed = (i for i, port in enumerate(operation.inputs) if port.kind != SURVEYED and sources[i])
    return next(fed, 0)


def _open_sources(operation: Operation, inputs: Sequence[Any], options: Options) -> list[Any]:
    """Keywords speak of the images, not of masks and maps. One image may stand beside a stack."""
    sources: list[Any] = [None] * len(operation.inputs)
    ranks = [len(getattr(value, "shape", ())) for value in inputs]
    for index, (port, value) in enumerate(zip(operation.inputs, inputs, strict=False)):
        said = options if index == 0 or not (port.optional or port.kind == WHOLE) else NOTHING
        if ranks[index] == 2 < max(ranks) and said.get("axes"):
            said = {**said, "axes": None}
        if isinstance(value, Files | Samples | Masked) or (value is None and port.optional):
            sources[index] = value
        else:
            sources[index] = _sources.source(value, port.keyword, said)
    return sources


def _parts(sources: Iterable[Source | None]) -> Iterable[Files | Samples]:
    for source in sources:
        if isinstance(source, Masked):
            yield from _parts([source.source, source.selection])
        elif source is not None:
            yield source


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Raises if an output would replace an input or another output. Only paths are looked at."""
    written, read = (tuple(map(os.fsencode, filter(is_path, names))) for names in (outputs, inputs))
    if written:
        _core.check_outputs(written, read)


def _check_files(job: Job, outs: Sequence[Any]) -> list[Any]:
    """Returns the arrays that are read."""
    parts = list(_parts(job.sources))
    paths: list[Any] = [path for part in parts if isinstance(part, Files) for path in part.paths]
    arrays = [part.array for part in parts if isinstance(part, Samples)]
    arrays += [frame for array in arrays if isinstance(array, Series) for frame in array.frames]
    named = map(job.options.get, job.operation.file_options)
    check_outputs([*outs, job.track], [*paths, *named, *map(_sinks.file_of, arrays)])
    for out in outs if paths else ():
        check_outputs([_sinks.file_of(out)], paths)
    return arrays


def result_type(port: Port, like: Files | Samples, dtype: DTypeLike | None, out: Any) -> Any:
    """None leaves it to the operation."""
    own = like.dtype if port.kind in (FILTERED, RESAMPLED) else None
    if not port.any_type:
        return own if port.kind == RESAMPLED and own not in SAMPLES else None
    if dtype is None and own is None and not hasattr(out, "dtype"):
        return None
    return _arrays.result_type(dtype, out, own or _arrays.FLOAT32)


def _open_sink(job: Job, port: int, out: Any, dtype: Any, others: list[Any]) -> Sink:
    operation, name = job.operation, job.operation.out_keyword(port)
    leading = _sources.unmasked(job.sources[job.leading])  # type: ignore[arg-type]
    out = None if out is NEW else out
    in_place = out is None or not any(_sinks.overlaps(out, other) for other in others)
    if not in_place and not isinstance(out, np.ndarray) and not _arrays.is_dask(out):
        if operation.tiled:
            raise ValueError(
                f"{name} is also an input or another output, and tiles would read what others "
                "have written: give it an array of its own"
            )
        in_place = True
    return Sink(
        out,
        name,
        leading.origin if isinstance(leading, Samples) else None,
        dtype,
        keeps_bands=operation.inputs[job.leading].kind == BANDS,
        keeps_mask=operation.is_program or operation.outputs[port].kind in (FILTERED, RESAMPLED),
        in_place=in_place,
    )


def _open_sinks(job: Job, outs: Sequence[Any], dtype: DTypeLike | None) -> None:
    others = _check_files(job, outs)
    given = job.sources[job.leading]
    assert given
    like = _sources.unmasked(given)
    for index, (port, out) in enumerate(zip(job.operation.outputs, outs, strict=False)):
        if out is None:
            job.sinks.append(None)
            continue
        wanted = result_type(port, like, dtype, out)
        if wanted is not None and port.any_type:
            job.element = ELEMENTS.index(_arrays.nearest_sample(wanted))
        elif wanted is not None and isinstance(given, Samples) and not is_path(out):
            job.sources[job.leading] = replace(given, stored=_arrays.nearest_sample(wanted))
        if is_path(out):
            job.sinks.append(FileSink(out))
        else:
            job.sinks.append(_open_sink(job, index, out, wanted, others))
            others = others if out is NEW else [*others, out]
    if any(isinstance(sink, FileSink) for sink in job.sinks):
        job.sources = [source and source.annotated() for source in job.sources]


def perform(
    operation: Operation,
    inputs: Sequence[Any],
    outs: Sequence[Any],
    options: Options,
    client: Client | None = None,
    *,
    function: str | None = None,
    dtype: DTypeLike | None = None,
    judged: bool = True,
    track: Any = None,
) -> Report:
    """Each of `outs` is an array, a path, NEW, or None for a result that is not wanted."""
    sources = _open_sources(operation, inputs, options)
    job = Job(operation, function or operation.name, sources, [], -1, judged, options, track)
    _open_sinks(job, outs, dtype)
    if any(_labels.are_long(part.dtype, options) for part in _parts(sources)):
        job.options = {**options, "device": "cpu"}  # they travel as float64, which OpenGL lacks
    if client is not None and any(job.sinks):
        from ._spread import spread

        figures, ok, frames = spread(client, job)
    else:
        with nullcontext() if client is None else client.as_current():
            figures, ok, frames = _core.run_task(*job.arguments())
    results = [sink and sink.result() for sink in job.sinks]
    return Report(results + [None] * (len(operation.outputs) - len(results)), figures, ok, frames)
