"""Resampling, through a matrix or a map."""

from __future__ import annotations

from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Stack
from ._gpu import GpuImage, on_either
from ._keywords import WarpOptions
from ._options import documented
from ._register import Registration
from ._tasks import OPERATIONS, Client

Map: TypeAlias = Stack | tuple[ArrayLike, ArrayLike | None]

_LARGEST = float(np.finfo(FLOAT32).max)


def places(tables: Any, name: str, on_gpu: bool = False) -> Any:
    """Rows x columns x (x, y) in float32, from that or from either of OpenCV's pairs of tables."""
    stays = on_gpu and isinstance(tables, GpuImage) and tables.dtype == FLOAT32
    if stays or tables is None or _arrays.is_path(tables):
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
    if rows.shape not in ((2, 3), (3, 3)):
        raise ValueError("matrix must be 2 x 3 or 3 x 3")
    if not sum(map(abs, numbers)) <= _LARGEST:
        raise ValueError("matrix must be finite")
    return np.array([numbers[:6] if numbers[6:] == [0, 0, 1] else numbers], FLOAT32)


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
    A 3 x 3 matrix is a homography: the position is divided by its third coordinate, and pixels
    where that is not positive lie behind the horizon, and are missing.
    """
    shape = getattr(out, "shape", None) if shape is None else shape
    sized: dict[str, object] = dict(options)
    if shape is not None:
        sized["height"], sized["width"] = _sources.plane_size(shape, image, options)
    return apply(OPERATIONS["warp"], [image, _coefficients(matrix)], out, sized, client)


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
    return apply(OPERATIONS["remap"], [image, positions], out, options, client)
