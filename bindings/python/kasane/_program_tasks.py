"""A program as an operation: on stacks, files and lazy arrays, in tiles, and on a cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _arrays, _axes, _channels, _core, _sources
from ._arrays import ELEMENTS
from ._options import only
from ._tasks import NEW, Client, Operation, perform


class ProgramOperation(Operation):
    is_program = True

    def __init__(
        self, path: bytes, text: bytes, values: dict[str, float], options: Mapping[str, Any]
    ) -> None:
        super().__init__(_core.new_program(path, text, values, None, options))
        self._recipe = path, text, values, options

    def __reduce__(self) -> tuple[Any, ...]:
        return ProgramOperation, self._recipe


def is_stack(value: Any, takes_image: bool) -> bool:
    """Whether it is to be taken plane by plane, or by region, rather than as one array."""
    if _arrays.is_path(value):
        return True
    shape: tuple[int, ...] = getattr(value, "shape", ())
    if len(shape) > 2 and (_channels.layout_of(value) or _axes.named(value)):
        return True
    is_stored = _arrays.is_lazy(value) or isinstance(value, np.memmap)
    if len(shape) == 3 and shape[2] > _core.MAX_CHANNELS:
        return takes_image
    return is_stored and len(shape) in (2, 3) and value.dtype.kind != "c"


def has_other_axes(frame: Any) -> bool:
    layout = _channels.layout_of(frame)
    return layout is not None and frame.ndim > 2 and layout.axes != "YXC"


def _is_named(value: Any) -> bool:
    return _arrays.is_path(value) or (isinstance(value, list) and any(map(_arrays.is_path, value)))


def has_frames(value: Any) -> bool:
    """Whether it may have times or slices, as far as that shows without opening a file."""
    if _is_named(value):
        return True
    if len(getattr(value, "shape", ())) < 3:
        return False
    layout = _channels.layout_of(value)
    return not {"T", "Z"}.isdisjoint(layout.axes if layout else _axes.named(value) or "")


def _is_vector(value: Any) -> bool:
    if _is_named(value):
        return False
    return len(value.shape if hasattr(value, "shape") else np.shape(value)) < 2


def _as_declared(result: Any, declared: Any) -> Any:
    """An image carries a total, a row, a volume or complex numbers."""
    shape, dtype = declared[0], ELEMENTS[declared[1]]
    if dtype == result.dtype and (len(shape) == 2 or shape[:2] == result.shape[:2] != ()):
        return result
    if result.nbytes == np.prod(shape) * dtype.itemsize:
        return np.asarray(result).ravel().view(dtype).reshape(shape)
    axes = getattr(result, "axes", None) or _axes.USUAL[result.ndim]
    if len(shape) > 1 or dtype != result.dtype:
        return result
    single = "YX" if not shape else "Y" if result.shape[axes.index("Y")] == 1 else "X"
    return np.asarray(result).squeeze(tuple(map(axes.index, single)))


def run(
    program: Any,
    inputs: Sequence[Any],
    out: Any,
    values: dict[str, float],
    options: Mapping[str, Any],
    client: Client | None,
) -> Any:
    names = [name for name in program.inputs if name not in values]
    if len(inputs) != len(names):
        expected = f"{len(names)} input(s) ({', '.join(names)})"
        raise TypeError(f"{program.name} takes {expected}, not {len(inputs)}")
    if client is not None and program._names_bands:
        raise ValueError(f"{program.name} names bands, so it cannot be spread over a cluster")
    given = [
        _sources.whole(program._array(value, name)) if _is_vector(value) else value
        for name, value in zip(names, inputs, strict=True)
    ]
    loading = only("program", options) | {"gpu": options.get("gpu")}  # which picks the context
    operation = ProgramOperation(program._path, program._text, values, loading)
    count = len(operation.outputs)
    outs = out if isinstance(out, tuple | list) else [out] * (count if out is None else 1)
    if len(outs) != count:
        raise ValueError(f"out must have an array or None for each of {count} outputs")
    report = perform(
        operation,
        given,
        [NEW if each is None else each for each in outs],
        only("run", options) | only("context", options),
        client,
    )
    results = [
        _as_declared(result, declared) if each is None else result
        for result, declared, each in zip(report.results, report.figures, outs, strict=True)
    ]
    return results[0] if count == 1 else tuple(results)
