"""Drift correction: the motion of every frame from the first, and the frames with it undone."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

from numpy.typing import ArrayLike

from . import _arrays, _core, _sources
from ._arrays import Array, Out, Path, Stack
from ._keywords import StabilizeOptions, WarpOptions
from ._options import documented
from ._register import Registration, registration
from ._tasks import NEW, OPERATIONS, Client, perform

_STABILIZE = OPERATIONS["stabilize"]


class SteadyOptions(StabilizeOptions, WarpOptions, total=False):
    pass


@dataclass(frozen=True, eq=False)
class Stabilized:
    frames: Array = field(repr=False)  # with the axes of the input; or `out`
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
        self._handle = _core.new_stabilizer(options)
        self._options = options

    def __call__(self, frame: ArrayLike) -> Registration:
        return registration(
            _core.stabilize_frame(self._handle, _arrays.measured(frame, "frame", self._options))
        )


@documented("stabilize", "warp")
def stabilize(
    frames: Stack | Iterable[ArrayLike] | Iterable[Path],
    *,
    out: Out | None = None,
    client: Client | None = None,
    **options: Unpack[SteadyOptions],
) -> Stabilized:
    """Moves every frame onto the first, with all its channels and slices.

    The frames are a list, or the times of a stack, or else its slices. An array that does not name
    its axes is TYX or TYXC.
    """
    inputs, track = [_sources.frames(frames, "frames", options)], list[Any]()
    report = perform(
        _STABILIZE, inputs, [NEW if out is None else out], options, client, track=track
    )
    motions = [registration(motion) for motion, _ in track]
    return Stabilized(report.results[0], motions, track[0][1], report.ok)


@documented("stabilize", "warp")
def stabilize_files(
    source: Path | Iterable[Path],
    target: Path | None = None,
    *,
    track_out: Path | None = None,
    client: Client | None = None,
    **options: Unpack[SteadyOptions],
) -> Drift:
    """Steadies a video, a TIFF stack, a sequence or a list of files, and keeps no track in memory.

    `track_out` receives each frame's motion from the first, as CSV.
    """
    files, track = _sources.files(source), track_out and os.fsencode(track_out)
    report = perform(
        _STABILIZE, [files], [target], options, client, function="stabilize_files", track=track
    )
    return Drift._make(map(report.by_name(_STABILIZE).get, Drift._fields))
