"""Resampling, through a matrix or a map."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _gpu
from ._apply import apply, own_type
from ._arrays import FLOAT32, UINT8, Array
from ._gpu import GpuImage, Operand, on_either
from ._keywords import WarpOptions
from ._options import documented
from ._register import Registration

Map: TypeAlias = ArrayLike | tuple[ArrayLike, ArrayLike | None]


def places(tables: Map, name: str, on_gpu: bool = False) -> Any:
    """Rows x columns x (x, y) in float32, from that or from either of OpenCV's pairs of tables."""
    if on_gpu and isinstance(tables, GpuImage) and tables.dtype == FLOAT32:
        return tables
    first, second = tables if isinstance(tables, tuple) and len(tables) == 2 else (tables, None)
    table = _arrays.pixels(first, name)
    if second is None and table.shape[2:] == (2,) and table.dtype.kind == "f":
        return _arrays.packed(table, FLOAT32)
    merged = _arrays.empty((*table.shape[:2], 2), FLOAT32)
    _core.merge_tables(table, None if second is None else _arrays.pixels(second, name), merged)
    return merged


def _coefficients(matrix: ArrayLike | Registration) -> tuple[float, ...]:
    rows = np.asarray(matrix.matrix if isinstance(matrix, Registration) else matrix, float)
    if rows.shape != (2, 3) and (rows.shape != (3, 3) or rows[2].tolist() != [0, 0, 1]):
        raise ValueError("matrix must be 2 x 3, or 3 x 3 with the last row 0, 0, 1")
    if not np.isfinite(rows).all():
        raise ValueError("matrix must be finite")
    return tuple(rows.ravel().tolist()[:6])


def _by_halves(labels: Array, fill: Any, resample: Callable[[Array, int], Array]) -> Array:
    """The engine has no 64-bit integers, but the nearest pixel is the same for both halves."""
    limits = np.iinfo(labels.dtype)
    fill = 0 if fill in (None, "auto") or math.isnan(fill) else fill
    whole = round(min(max(fill, limits.min), limits.max))
    high, low = (
        resample((labels >> shift).astype(np.uint32), whole >> shift & 0xFFFFFFFF)
        for shift in (32, 0)
    )
    joined: Array = high.astype(labels.dtype) << 32 | low
    return joined


def _resample(
    image: ArrayLike,
    size: tuple[int, ...] | None,
    numbers: tuple[float, ...],
    positions: Operand | None,
    out: Operand | None,
    options: Mapping[str, object],
) -> object:
    array, mask = _gpu.source(image, "image", options)
    dtype = _arrays.result_type(None, None, own_type(image, array))
    given = array
    long_labels = dtype.kind in "iu" and dtype.itemsize == 8
    by_halves = long_labels and options.get("interpolation") == "nearest"
    if dtype != array.dtype and not by_halves:
        array = _arrays.packed(np.asarray(array), _arrays.nearest_sample(dtype))
    size = size or array.shape[:2]
    masked = _arrays.is_masked(image)
    valid = _arrays.empty(size, UINT8) if masked or _arrays.is_masked(out) else None
    name = "warp" if positions is None else "remap"
    if numbers and isinstance(array, GpuImage):
        positions = np.array([numbers], FLOAT32)
    shape = size + array.shape[2:]

    def resample_half(half: Array, fill: int) -> Any:
        source = _arrays.pixels(half, "image"), mask
        chosen = {**options, "fill": fill}
        return apply(name, source, shape, half.dtype, None, chosen, numbers, positions, valid)

    if by_halves:
        if out is not None:
            _arrays.check_out(cast(Array, out), shape, dtype)
        result = _by_halves(np.asarray(image, dtype), options.get("fill"), resample_half)
    else:
        result = apply(name, (array, mask), shape, dtype, out, options, numbers, positions, valid)
    return _arrays.deliver(result, out, masked, valid, given)


@on_either
@documented("warp")
def warp(
    image: ArrayLike,
    matrix: ArrayLike | Registration,
    shape: tuple[int, ...] | None = None,
    *,
    out: Operand | None = None,
    **options: Unpack[WarpOptions],
) -> object:
    """The image at matrix @ (x, y, 1), for each pixel (x, y) of the result, in the image's type.

    warp(moving, register(reference, moving), reference.shape) lies on the reference. The result has
    `shape`, or that of `out` or of the image. A masked array gives one that shows the gaps.
    """
    shape = getattr(out, "shape", None) if shape is None else shape
    size = None if shape is None else _arrays.size(shape, "shape")
    return _resample(image, size, _coefficients(matrix), None, out, options)


@on_either
@documented("warp")
def remap(
    image: ArrayLike, map: Map, *, out: Operand | None = None, **options: Unpack[WarpOptions]
) -> object:
    """The image at the (x, y) that map[y, x] holds. OpenCV's two tables may come as a tuple."""
    positions = places(map, "map", isinstance(image, GpuImage))
    return _resample(image, positions.shape[:2], (), positions, out, options)
