"""Disparity from a pair, and depth from disparity."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _gpu
from ._apply import apply
from ._arrays import FLOAT32, UINT8, Array, Image, Path, deliver
from ._gpu import GpuImage, Operand, on_either
from ._keywords import CameraOptions, ContextOptions, StereoOptions
from ._options import documented
from ._warp import Map, places

Pair: TypeAlias = tuple[Image, Image, Array | None, Array | None]


@dataclass(frozen=True, eq=False)
class StereoMatch:
    """What stereo_match() found, and the settings that it was given or estimated."""

    disparity: Array = field(repr=False)
    confidence: Array = field(repr=False)  # 0..1; 0 where the disparity is filled in or unknown
    vertical: Array | None = field(repr=False)  # the rows that a vertical search found
    min_disparity: int
    max_disparity: int
    vertical_offset: float
    vertical_tilt: float
    vertical_stretch: float
    tiles: int
    matched: float  # the share of the pixels with data whose match is confident
    ok: bool  # False if almost nothing matches


class StereoErrors(NamedTuple):
    bad1: float  # the percentage of known pixels that are off by more than 1, or not estimated
    bad2: float
    mean_error: float


class Calibration(NamedTuple):
    camera: CameraOptions  # keywords for depth() and write_point_cloud()
    max_disparity: int | None


def _side(
    value: ArrayLike,
    mask: ArrayLike | None,
    nodata: float | None,
    name: str,
    options: Mapping[str, object],
) -> Image:
    array, valid = _arrays.selected(value, mask, name, options)
    if nodata is not None:
        valid = _arrays.writable_mask(array, valid)
        _core.mask_by_value((array, valid), nodata)
    return array, valid


def _pair(left: Image, right: Image, left_map: Map | None, right_map: Map | None) -> Pair:
    return (
        left,
        right,
        None if left_map is None else places(left_map, "left_map"),
        None if right_map is None else places(right_map, "right_map"),
    )


def _target(out: Any, name: str, pair: Pair, *others: Any) -> Array:
    (left, _), (right, _), left_map, right_map = pair
    shape = (left if left_map is None else left_map).shape[:2]
    return _arrays.target(out, shape, FLOAT32, left, right, left_map, right_map, *others, name=name)


def _stereo_on_gpu(
    left: GpuImage,
    right: ArrayLike,
    left_map: Map | None,
    right_map: Map | None,
    out: Operand | None,
    options: Mapping[str, object],
) -> object:
    sides = _gpu.source(left, "left", options), _gpu.source(right, "right", options)
    first = None if left_map is None else places(left_map, "left_map", True)
    second = None if right_map is None else places(right_map, "right_map", True)
    shape = (left if first is None else first).shape[:2]
    disparity = _gpu.target(left, out, shape, FLOAT32, sides[1][0], first, second)
    _core.stereo_on_gpu((*sides, first, second), disparity, _gpu.settings(left, options))
    return deliver(disparity, out)


def _searches_vertically(options: Mapping[str, object]) -> bool:
    return options.get("vertical_search") not in (None, 0, "0")


@on_either
@documented("stereo")
def stereo(
    left: ArrayLike,
    right: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    right_mask: ArrayLike | None = None,
    nodata: float | None = None,
    left_map: Map | None = None,
    right_map: Map | None = None,
    out: Operand | None = None,
    confidence_out: Array | None = None,
    vertical_out: Array | None = None,
    **options: Unpack[StereoOptions],
) -> object:
    """The float32 disparity d of each left pixel: left[y, x] shows what right[y, x - d] shows.

    NaN means unknown. stereo_match() also says how far to trust the result. A GpuImage is not
    surveyed: it needs `max_disparity`, and its vertical offset is 0 unless given.

    Parameters
    ----------
    mask, right_mask
        0 or False where that image has no data. So it is where a masked array is masked, where
        alpha is 0, and where a value is not finite or equals `nodata`.
    left_map, right_map
        For raw frames: the maps that rectify them, as remap() takes them.
    confidence_out, vertical_out
        Arrays that receive each match's confidence, and the rows that `vertical_search` found.
    """
    if isinstance(left, GpuImage):
        if any(
            extra is not None for extra in (mask, right_mask, nodata, confidence_out, vertical_out)
        ):
            raise ValueError("on the GPU, stereo takes only maps and `out`: call numpy() first")
        return _stereo_on_gpu(left, right, left_map, right_map, out, options)
    sides = (
        _side(left, mask, nodata, "left", options),
        _side(right, right_mask, nodata, "right", options),
    )
    pair = _pair(*sides, left_map, right_map)
    disparity = _target(out, "out", pair)
    confidence = vertical = None
    if confidence_out is not None:
        confidence = _target(confidence_out, "confidence_out", pair, out)
    if vertical_out is not None:
        if not _searches_vertically(options):
            raise ValueError("vertical_out needs vertical_search")
        vertical = _target(vertical_out, "vertical_out", pair, out, confidence_out)
    _core.stereo(False, pair, disparity, confidence, vertical, options)
    if confidence is not None:
        deliver(confidence, confidence_out)
    if vertical is not None:
        deliver(vertical, vertical_out)
    return deliver(disparity, out)


@documented("stereo")
def stereo_match(
    left: ArrayLike,
    right: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    right_mask: ArrayLike | None = None,
    nodata: float | None = None,
    left_map: Map | None = None,
    right_map: Map | None = None,
    out: Array | None = None,
    **options: Unpack[StereoOptions],
) -> StereoMatch:
    """stereo() with its confidence and the command's verdict. It warns of a wrong range."""
    sides = (
        _side(left, mask, nodata, "left", options),
        _side(right, right_mask, nodata, "right", options),
    )
    pair = _pair(*sides, left_map, right_map)
    disparity = _target(out, "out", pair)
    confidence = _target(None, "", pair)
    vertical = _target(None, "", pair) if _searches_vertically(options) else None
    report = _core.stereo(True, pair, disparity, confidence, vertical, options)
    return StereoMatch(deliver(disparity, out), confidence, vertical, *report)


def _measures(value: ArrayLike, name: str) -> Array:
    """One channel of float32, with NaN where it is masked."""
    array, valid = _arrays.image(value, name, {})
    if array.ndim != 2:
        raise ValueError(f"{name} must be rows x columns, but its shape is {array.shape}")
    return _arrays.packed(array if valid is None else np.where(valid, array, np.nan), FLOAT32)


def _map(value: ArrayLike, name: str) -> Operand:
    return value if isinstance(value, GpuImage) else _measures(value, name)


def stereo_errors(disparity: ArrayLike, truth: ArrayLike) -> StereoErrors:
    """Scores a disparity map wherever the truth is finite and not masked."""
    maps = _measures(disparity, "disparity"), _measures(truth, "truth")
    return StereoErrors(*_core.stereo_errors(*maps))


@on_either
@documented("camera")
def depth(
    disparity: ArrayLike, *, out: Operand | None = None, **options: Unpack[CameraOptions]
) -> object:
    """focal_length * baseline / (disparity + disparity_offset); NaN unless that is positive."""
    source = _map(disparity, "disparity")
    return deliver(apply("depth", (source, None), source.shape, FLOAT32, out, options), out)


def read_calibration(path: Path, shape: tuple[int, ...]) -> Calibration:
    """Reads a Middlebury calib.txt for images of this shape, scaling it if it states another."""
    camera, count = _core.read_calibration(os.fsencode(path), *_arrays.size(shape, "shape"))
    return Calibration(cast(CameraOptions, camera), count - 1 if count else None)


@documented("camera")
def write_point_cloud(
    path: Path,
    depth: ArrayLike,
    colours: ArrayLike | None = None,
    **options: Unpack[CameraOptions],
) -> None:
    """A binary PLY file with a point for each known depth: x right, y down and z ahead."""
    picture = None if colours is None else _arrays.image(colours, "colours", options)[0]
    _core.write_point_cloud(os.fsencode(path), _measures(depth, "depth"), picture, options)


@on_either
@documented()
def colourise(
    values: ArrayLike,
    low: float,
    high: float,
    *,
    out: Operand | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """A map as uint8 RGB, from dark blue at `low` to pale yellow at `high`. NaN is black."""
    source = _map(values, "values")
    shape = (*source.shape, 3)
    return deliver(apply("colourise", (source, None), shape, UINT8, out, options, (low, high)), out)
