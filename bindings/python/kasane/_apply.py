"""The path that all operations from images to one image take."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Array, Image, Shape, Type


def own_type(value: ArrayLike, source: Array) -> Type:
    """The type that the caller gave, before it became the engine's."""
    return source.dtype if value is source else np.asarray(value).dtype


def apply(
    name: str,
    source: Image,
    shape: Shape,
    dtype: Type,
    out: Array | None,
    options: Mapping[str, object],
    numbers: tuple[float, ...] = (),
    second: Array | None = None,
    valid: Array | None = None,
) -> Array:
    """The result, for deliver(). `valid` receives its mask."""
    computed = _arrays.nearest_sample(dtype)
    if computed is dtype:
        result = _arrays.target(out, shape, dtype, source[0], second)
    else:
        if out is not None:
            _arrays.check_out(out, shape, dtype)
        result = _arrays.empty(shape, computed)
    _core.apply(name, source, second, (result, valid), numbers, options)
    return result if computed is dtype else _arrays.converted(result, dtype)
