"""Disparity from a pair, and depth from disparity."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Path, Stack
from ._gpu import GpuImage, on_either
from ._keywords import CameraOptions, ContextOptions, StereoOptions
from ._options import documented
from ._sources import Options
from ._tasks import NEW, OPERATIONS, Client, check_outputs, perform
from ._warp import Map, places

_STEREO = OPERATIONS["stereo"]
_CAMERA = "focal_length", "focal_length_y", "baseline", "disparity_offset", "centre_x", "centre_y"


class RigOptions(StereoOptions, CameraOptions, total=False):
    pass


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
    known: float  # the share that has a disparity
    filled: float  # the share that has one without a match of its own
    ok: bool  # False, with a warning that says why, if the map is not to be trusted
    # These need `calib`, or `focal_length` and `baseline`.
    depth: Array | None = field(default=None, repr=False)  # in the baseline's unit
    rectified: Array | None = field(default=None, repr=False)  # the left image, on the maps' grid
    camera: CameraOptions | None = None  # keywords for depth() and write_point_cloud()


class StereoErrors(NamedTuple):
    bad1: float  # the percentage of known pixels that are off by more than 1, or not estimated
    bad2: float
    mean_error: float


class Calibration(NamedTuple):
    camera: CameraOptions  # keywords for depth() and write_point_cloud()
    max_disparity: int | None


def _inputs(
    images: Sequence[Any], masks: Sequence[Any], nodata: Any, maps: Sequence[Any], options: Options
) -> list[Any]:
    inputs = [
        image if mask is nodata is None else _sources.selected(image, mask, nodata, name, options)
        for image, mask, name in zip(images, masks, ("left", "right"), strict=True)
    ]
    if maps[0] is not None or maps[1] is not None:
        on_gpu = type(inputs[0]) is GpuImage
        inputs += places(maps[0], "left_map", on_gpu), places(maps[1], "right_map", on_gpu)
    return inputs


def _camera(numbers: Mapping[str, Any]) -> CameraOptions:
    known = (name for name in _CAMERA if numbers[name] is not None)
    return cast(CameraOptions, {name: numbers[name] for name in known})


@on_either
@documented("stereo", "camera")
def stereo(
    left: Stack,
    right: Stack,
    *,
    mask: Stack | None = None,
    right_mask: Stack | None = None,
    nodata: float | None = None,
    left_map: Map | None = None,
    right_map: Map | None = None,
    out: Out | GpuImage | None = None,
    confidence_out: Out | None = None,
    vertical_out: Out | None = None,
    depth_out: Out | None = None,
    rectified_out: Out | None = None,
    client: Client | None = None,
    **options: Unpack[RigOptions],
) -> object:
    """The float32 disparity d of each left pixel: left[y, x] shows what right[y, x - d] shows.

    NaN means unknown. stereo_match() also says how far to trust the result. A GpuImage is not
    surveyed: it needs `max_disparity`, and its vertical offset is 0 unless given. With `calib`, raw
    frames are rectified first, and the results lie on the rectified left image.

    Parameters
    ----------
    mask, right_mask
        0 or False where that image has no data. So it is where a masked array is masked, where
        alpha is 0, and where a value is not finite or equals `nodata`.
    left_map, right_map
        For raw frames: the maps that rectify them, as remap() takes them.
    confidence_out, vertical_out
        These receive each match's confidence, and the rows that `vertical_search` found.
    depth_out, rectified_out
        These receive the depths, and the left image as it was matched.
    """
    extras = confidence_out, vertical_out, depth_out, rectified_out
    if type(left) is GpuImage and any(x is not None for x in (mask, right_mask, nodata, *extras)):
        raise ValueError("on the GPU, stereo takes only maps and `out`: call numpy() first")
    inputs = [left, right]
    if not mask is right_mask is nodata is left_map is right_map is None:
        inputs = _inputs(inputs, (mask, right_mask), nodata, (left_map, right_map), options)
    return apply(_STEREO, inputs, out, options, client, extras=extras)


@documented("stereo", "camera")
def stereo_match(
    left: Stack,
    right: Stack,
    *,
    mask: Stack | None = None,
    right_mask: Stack | None = None,
    nodata: float | None = None,
    left_map: Map | None = None,
    right_map: Map | None = None,
    out: Out | None = None,
    client: Client | None = None,
    **options: Unpack[RigOptions],
) -> StereoMatch:
    """stereo() with its confidence, its depth and the command's verdict, and their warnings."""
    pair = [np.asanyarray(side) if type(side) is GpuImage else side for side in (left, right)]
    inputs = _inputs(pair, (mask, right_mask), nodata, (left_map, right_map), options)
    is_level = options.get("vertical_search") in (None, 0, "0")
    outs = [NEW if out is None else out, NEW, None if is_level else NEW]
    if options.get("calib") or (options.get("focal_length") and options.get("baseline")):
        outs += NEW, NEW
    report = perform(_STEREO, inputs, outs, options, client, function="stereo_match")
    found = report.by_name(_STEREO)
    found["camera"] = None if found["depth"] is None else _camera(found)
    return StereoMatch(*(found[each.name] for each in fields(StereoMatch)))


def _measures(value: ArrayLike, name: str) -> Array:
    """One channel of float32, with NaN where it is masked."""
    array, valid = _arrays.image(value, name, {})
    if array.ndim != 2:
        raise ValueError(f"{name} must be rows x columns, but its shape is {array.shape}")
    return _arrays.packed(array if valid is None else np.where(valid, array, np.nan), FLOAT32)


def stereo_errors(disparity: ArrayLike, truth: ArrayLike) -> StereoErrors:
    """Scores a disparity map wherever the truth is finite and not masked."""
    maps = _measures(disparity, "disparity"), _measures(truth, "truth")
    return StereoErrors(*_core.stereo_errors(*maps))


@on_either
@documented("camera")
def depth(
    disparity: Stack,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[CameraOptions],
) -> object:
    """focal_length * baseline / (disparity + disparity_offset); NaN unless that is positive."""
    inputs = [_sources.measurement(disparity, "disparity", options)]
    return apply(OPERATIONS["depth"], inputs, out, options, client)


def depth_to_millimetres(depth: ArrayLike, unit: Literal["m", "cm", "mm", "in"]) -> Array:
    """uint16, as a depth PNG holds it: 0 where a depth is unknown or beyond 65.535 m."""
    depths = _measures(depth, "depth")
    millimetres = _arrays.empty(depths.shape, np.dtype(np.uint16))
    _core.depth_to_millimetres(depths, millimetres, {"baseline_unit": unit})
    return millimetres


@documented("camera")
def read_calibration(
    path: Path, shape: tuple[int, ...], **options: Unpack[CameraOptions]
) -> Calibration:
    """The rectified camera for disparities of this shape, from any file that `calib` takes."""
    numbers, count = _core.read_calibration(
        os.fsencode(path), *_arrays.size(shape, "shape"), options
    )
    camera = _camera({name: None if np.isnan(value) else value for name, value in numbers.items()})
    return Calibration(camera, count - 1 if count else None)


@documented("camera")
def write_point_cloud(
    path: Path,
    depth: ArrayLike,
    colours: ArrayLike | None = None,
    **options: Unpack[CameraOptions],
) -> None:
    """A binary PLY file with a point for each known depth: x right, y down and z ahead."""
    check_outputs([path], map(options.get, _STEREO.file_options))
    picture = None if colours is None else _arrays.image(colours, "colours", options)[0]
    _core.write_point_cloud(os.fsencode(path), _measures(depth, "depth"), picture, options)


@on_either
@documented()
def colourise(
    values: Stack,
    low: float,
    high: float,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """A map as uint8 RGB, from dark blue at `low` to pale yellow at `high`. NaN is black."""
    shown = {**options, "low": float(low), "high": float(high)}
    inputs = [_sources.measurement(values, "values", options)]
    return apply(OPERATIONS["colourise"], inputs, out, shown, client)
