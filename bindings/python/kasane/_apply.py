"""The path that all operations from images to one image take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _gpu
from ._arrays import SAMPLES, Array, Shape, Type
from ._gpu import GpuImage, Operand, Source


def own_type(value: ArrayLike, source: Operand) -> Type:
    """The type that the caller gave, before it became the engine's."""
    return source.dtype if value is source or type(source) is GpuImage else np.asarray(value).dtype


def apply(
    name: str,
    source: Source,
    shape: Shape,
    dtype: Type,
    out: Any,
    options: Mapping[str, object],
    numbers: tuple[float, ...] = (),
    second: Any = None,
    valid: Array | None = None,
) -> Any:
    """The result, for deliver(). `valid` receives its mask."""
    first: Any = source[0]
    if type(first) is GpuImage:
        if dtype not in SAMPLES and dtype.kind != "c":
            raise TypeError(f"a result on the GPU cannot be {dtype}")
        result = _gpu.target(first, out, shape, dtype, second)
        _core.apply(name, source, second, (result, valid), numbers, _gpu.settings(first, options))
        return result
    if dtype in SAMPLES or dtype.kind == "c":
        result = _arrays.target(out, shape, dtype, first, second)
        _core.apply(name, source, second, (result, valid), numbers, options)
        return result
    if out is not None:
        _arrays.check_out(out, shape, dtype)
    result = _arrays.empty(shape, _arrays.nearest_sample(dtype))
    _core.apply(name, source, second, (result, valid), numbers, options)
    return _arrays.converted(result, dtype)
