"""Resampling, through a matrix or a map."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _axes, _core, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Stack
from ._gpu import GpuImage, on_either
from ._keywords import WarpOptions
from ._options import documented
from ._register import Registration
from ._sources import Options
from ._tasks import OPERATIONS, Operation

if TYPE_CHECKING:
    from distributed import Client

Map: TypeAlias = Stack | tuple[ArrayLike, ArrayLike | None]

_WARP, _REMAP = OPERATIONS["warp"], OPERATIONS["remap"]
_LARGEST = float(np.finfo(FLOAT32).max)


def places(tables: Any, name: str, on_gpu: bool = False) -> Any:
    """Rows x columns x (x, y) in float32, from that or from either of OpenCV's pairs of tables."""
    if on_gpu and isinstance(tables, GpuImage) and tables.dtype == FLOAT32:
        return tables
    if tables is None or _arrays.is_path(tables):
        return tables
    if _arrays.is_lazy(tables) and tables.shape[2:] == (2,) and not on_gpu:
        return _sources.source(tables, name, _sources.NOTHING, FLOAT32)
    first, second = tables if isinstance(tables, tuple) and len(tables) == 2 else (tables, None)
    table = _arrays.pixels(first, name)
    if second is None and table.shape[2:] == (2,) and table.dtype.kind == "f":
        return _arrays.packed(table, FLOAT32)
    merged = _arrays.empty((*table.shape[:2], 2), FLOAT32)
    _core.merge_tables(table, None if second is None else _arrays.pixels(second, name), merged)
    return merged


def _coefficients(matrix: ArrayLike | Registration) -> Array:
    rows = np.asarray(matrix.matrix if isinstance(matrix, Registration) else matrix, float)
    numbers = rows.ravel().tolist()
    if rows.shape != (2, 3) and (rows.shape != (3, 3) or numbers[6:] != [0, 0, 1]):
        raise ValueError("matrix must be 2 x 3, or 3 x 3 with the last row 0, 0, 1")
    if not sum(map(abs, numbers)) <= _LARGEST:
        raise ValueError("matrix must be finite")
    return np.array([numbers[:6]], FLOAT32)


def _are_long_labels(dtype: Any, options: Options) -> bool:
    is_nearest = options.get("interpolation") == "nearest"
    return is_nearest and isinstance(dtype, np.dtype) and dtype.kind in "iu" and dtype.itemsize == 8


def keeping_labels(dtype: Any, options: Options) -> Options:
    """64-bit integers travel as float64, which only the CPU has."""
    return {**options, "device": "cpu"} if _are_long_labels(dtype, options) else options


def _by_halves(labels: Array, fill: Any, resample: Callable[[Array, int], Array]) -> Array:
    """The engine has no 64-bit integers, but the nearest pixel is the same for both halves."""
    limits = np.iinfo(labels.dtype)
    fill = 0 if fill in (None, "auto") or math.isnan(fill) else fill
    whole = round(min(max(fill, limits.min), limits.max))
    high, low = (
        resample((labels >> shift).astype(np.uint32), whole >> shift & 0xFFFFFFFF)
        for shift in (32, 0)
    )
    joined: Array = high.astype(labels.dtype.newbyteorder("=")) << 32 | low
    return joined


def _resample(
    operation: Operation, image: Any, where: Any, out: Any, options: Options, client: Client | None
) -> Any:
    if not options or not _are_long_labels(getattr(image, "dtype", None), options):
        return apply(operation, [image, where], out, options, client)
    if not isinstance(image, np.ndarray) or not isinstance(out, np.ndarray | None):
        return apply(operation, [image, where], out, keeping_labels(image.dtype, options), client)
    labels = np.ma.asanyarray(image) if _arrays.is_masked(out) else image
    result = _by_halves(
        labels,
        options.get("fill"),
        lambda half, fill: apply(operation, [half, where], None, {**options, "fill": fill}, client),
    )
    if out is None:
        return result
    _arrays.check_out(out, result.shape, result.dtype)
    out[...] = result
    return out


def _size(shape: Any, image: Any, options: Options) -> dict[str, int]:
    """Of a shape that is rows and columns, or that has the axes of the image."""
    is_plain = type(image) is np.ndarray and "axes" not in options
    if len(shape) > 2 and not is_plain:
        has_shape = isinstance(image, np.ndarray) or _arrays.is_lazy(image)
        axes = "YXC"
        if has_shape:
            axes = _arrays.axes_of(image, "image", options)
        elif _arrays.is_path(image):
            axes = _sources.origin_of(_sources.files(image), options).axes
        shape = _axes.sizes(shape, axes)[-2:] if len(axes) == len(shape) else shape
    height, width = _arrays.size(shape, "shape")
    return {"height": height, "width": width}


@on_either
@documented("warp")
def warp(
    image: Stack,
    matrix: ArrayLike | Registration,
    shape: tuple[int, ...] | None = None,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[WarpOptions],
) -> object:
    """The image at matrix @ (x, y, 1), for each pixel (x, y) of the result, in the image's type.

    warp(moving, register(reference, moving), reference.shape) lies on the reference. The result has
    `shape`, or that of `out` or of the image. A masked array gives one that shows the gaps.
    """
    shape = getattr(out, "shape", None) if shape is None else shape
    sized = options if shape is None else {**options, **_size(tuple(shape), image, options)}
    return _resample(_WARP, image, _coefficients(matrix), out, sized, client)


@on_either
@documented("warp")
def remap(
    image: Stack,
    map: Map,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[WarpOptions],
) -> object:
    """The image at the (x, y) that map[y, x] holds. OpenCV's two tables may come as a tuple."""
    positions = places(map, "map", isinstance(image, GpuImage))
    return _resample(_REMAP, image, positions, out, options, client)
