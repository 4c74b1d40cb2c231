"""Resampling, through a matrix or a map."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Path, Stack
from ._gpu import GpuImage, on_either
from ._keywords import WarpOptions
from ._options import documented
from ._register import Registration
from ._sources import Options
from ._tasks import OPERATIONS, Client

Map: TypeAlias = Stack | tuple[ArrayLike, ArrayLike | None]

_FIELD_FILES = ".flo", ".npy", ".tif", ".tiff"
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


def _numbers(matrix: ArrayLike | Registration) -> list[float]:
    """The nine of a 3 x 3 matrix."""
    rows = np.asarray(matrix.matrix if isinstance(matrix, Registration) else matrix, float)
    numbers: list[float] = rows.ravel().tolist()
    if rows.shape not in ((2, 3), (3, 3)):
        raise ValueError("matrix must be 2 x 3 or 3 x 3")
    if not sum(map(abs, numbers)) <= _LARGEST:
        raise ValueError("matrix must be finite")
    return numbers if len(numbers) == 9 else [*numbers, 0, 0, 1]


def _motion(motion: Any) -> list[float]:
    """As a ks_motion."""
    dz, z_scale = (getattr(motion, name, None) for name in ("dz", "z_scale"))
    return [*_numbers(motion), np.nan if dz is None else dz, 1 if z_scale is None else z_scale, 0]


def _motions(motion: Any) -> Array | None:
    """A row for each frame or one for all, unless a single matrix says everything."""
    if _arrays.is_path(motion):
        return np.array([np.frombuffer(row) for row in _core.read_motions(os.fsencode(motion))])
    if isinstance(motion, Registration):
        return None if motion.dz is None else np.array([_motion(motion)])
    first = motion[0] if isinstance(motion, list | tuple) and motion else None
    is_track = isinstance(first, Registration) or np.ndim(motion if first is None else [first]) == 3
    return np.array(list(map(_motion, motion))) if is_track else None


def _field(motion: Any, on_gpu: bool) -> Any:
    """None unless it is a displacement field, or a stack of them."""
    if _arrays.is_path(motion):
        return motion if os.fsdecode(motion).lower().endswith(_FIELD_FILES) else None
    shape: tuple[int, ...] = getattr(motion, "shape", ())
    if shape[2:][-1:] != (2,):
        return None
    if len(shape) == 3:
        return places(motion, "field", on_gpu)
    return _sources.source(motion, "field", {"axes": "TZ"[: len(shape) - 3] + "YXC"}, FLOAT32)


def _count_slices(shape: tuple[int, ...], image: Any, options: Options) -> int | None:
    if len(shape) <= 2:
        return None
    if _arrays.is_path(image):
        axes = _sources.origin_of(_sources.files(image), options).axes
    elif hasattr(image, "shape"):
        axes = _arrays.axes_of(image, "the image", options)
    else:
        axes = str(options.get("axes", ""))
    axes = axes if len(axes) == len(shape) else axes.replace("T", "")
    return shape[axes.index("Z")] if "Z" in axes and len(axes) == len(shape) else None


@on_either
@documented("warp")
def warp(
    image: Stack,
    matrix: ArrayLike | Registration | Sequence[Registration] | Path,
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

    `matrix` may also be a track, which moves each frame by its own motion: a list of matrices or
    registrations, or the path of a track or a report that the command saved. A motion that has a dz
    also resamples the slices of a stack. Or it is a field from flow(), or the path of one.
    """
    shape = getattr(out, "shape", None) if shape is None else shape
    sized: dict[str, object] = dict(options)
    if shape is not None:
        sized["height"], sized["width"] = _sources.plane_size(shape, image, options)
    if (field := _field(matrix, isinstance(image, GpuImage))) is not None:
        return apply(OPERATIONS["displace"], [image, field], out, sized, client)
    motions = _motions(matrix)
    if motions is not None and isinstance(image, GpuImage):
        if len(motions) > 1 or motions[0, -1]:
            raise TypeError("an image on the GPU takes one matrix, not a track")
        matrix, motions = motions[0, :9].reshape(3, 3), None
    if motions is None:
        numbers = _numbers(cast(Any, matrix))
        row = np.array([numbers[:6] if numbers[6:] == [0, 0, 1] else numbers], FLOAT32)
        return apply(OPERATIONS["warp"], [image, row], out, sized, client)
    if shape is not None and (slices := _count_slices(tuple(shape), image, options)):
        sized["slices"] = slices
    identity = np.eye(3, dtype=FLOAT32).reshape(1, 9)
    return apply(OPERATIONS["warp"], [image, identity, None, motions], out, sized, client)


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
