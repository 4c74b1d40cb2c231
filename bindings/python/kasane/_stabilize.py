"""Drift correction: the motion of every frame from the first, and the frames with it undone."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core
from ._arrays import Array, Path
from ._files import check_outputs, is_path
from ._frames import open_frames
from ._keywords import StabilizeOptions, WarpOptions
from ._options import documented, only
from ._register import Registration, registration
from ._warp import warp


class SteadyOptions(StabilizeOptions, WarpOptions, total=False):
    pass


@dataclass(frozen=True, eq=False)
class Stabilized:
    frames: Array = field(repr=False)  # frames x rows x columns (x channels)
    track: list[Registration] = field(repr=False)  # each frame's motion from the first
    origin: tuple[int, int]  # the canvas's corner (x, y) in the first frame
    ok: bool  # False if three quarters of the frames found no match


class Drift(NamedTuple):
    frames: int
    matched: int
    width: int  # of the frames written
    height: int
    largest_shift: float
    ok: bool


class Stabilizer:
    """Measures frames as they come: warp(frame, stabilizer(frame)) lies on the first frame."""

    @documented("stabilize")
    def __init__(self, **options: Unpack[StabilizeOptions]) -> None:
        """A frame without a match is not `ok`, and keeps the motion of the last that had one."""
        if options.get("canvas") not in (None, "first"):
            raise ValueError("only stabilize() and stabilize_files() see enough to choose a canvas")
        self._handle = _core.new_stabilizer(False, options)
        self._options = options

    def __call__(self, frame: ArrayLike) -> Registration:
        return registration(
            _core.measure_frame(self._handle, _arrays.image(frame, "frame", self._options))
        )


@documented("stabilize", "warp")
def stabilize(
    frames: Iterable[ArrayLike], *, out: Array | None = None, **options: Unpack[SteadyOptions]
) -> Stabilized:
    """Moves every frame onto the first, in memory. stabilize_files() goes from file to file."""
    if is_path(frames):
        raise TypeError("frames must be arrays: pass kasane.Frames(path), or use stabilize_files()")
    handle = _core.new_stabilizer(True, options)
    arrays = [np.asanyarray(frame) for frame in frames]
    if not arrays or len({(array.shape[2:], array.dtype) for array in arrays}) > 1:
        raise ValueError("frames must be one or more images, all of one type and channels")
    found = [
        _core.measure_frame(handle, _arrays.image(array, "a frame", options)) for array in arrays
    ]
    track = [registration(motion) for motion in found]
    views = [(*a.shape[:2], m.matrix.ravel()) for a, m in zip(arrays, track, strict=True)]
    matched = sum(motion.ok for motion in track)
    x, y, right, bottom, ok = _core.fit_canvas(views, matched, only("stabilize", options))

    shape = (len(arrays), bottom - y + 1, right - x + 1, *arrays[0].shape[2:])
    dtype = arrays[0].dtype.newbyteorder("=")
    steady = _arrays.target(out, shape, dtype, *arrays)
    if out is None:
        steady = _channels.like(
            steady, _channels.declared(np.asarray(arrays[0]), arrays[0], options)
        )
    if any(map(_arrays.is_masked, arrays)) and out is None:
        steady = np.ma.MaskedArray(steady, np.zeros(shape, bool))
    resampling = only("warp", options) | only("context", options)
    corner = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
    for array, motion, place in zip(arrays, track, steady, strict=True):
        warp(array, motion.matrix @ corner, out=place, **resampling)
    if out is not None and steady is not out:
        out[...] = steady
    return Stabilized(steady if out is None else out, track, (x, y), ok)


@documented("stabilize", "warp")
def stabilize_files(
    source: Path | Iterable[Path],
    target: Path | None = None,
    *,
    track_out: Path | None = None,
    **options: Unpack[SteadyOptions],
) -> Drift:
    """Steadies a video, a multi-page TIFF, a sequence or a list of files, a frame at a time.

    `track_out` receives each frame's motion from the first, as CSV.
    """
    sources = [source] if is_path(source) else list(source)
    check_outputs([target, track_out], sources)
    handle, _, _ = open_frames("stabilize_files", sources, only("context", options))
    paths = [None if path is None else os.fsencode(path) for path in (target, track_out)]
    return Drift(*_core.stabilize_files(handle, paths[0], paths[1], options))
