"""Drift correction: the motion of every frame from the first, and the frames with it undone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _axes, _core, _sources
from ._arrays import Array, Out, Path, Stack
from ._keywords import StabilizeOptions, WarpOptions
from ._options import documented
from ._register import Registration, registration
from ._tasks import NEW, OPERATIONS, Client, Report, perform

_STABILIZE = OPERATIONS["stabilize"]


class SteadyOptions(StabilizeOptions, WarpOptions, total=False):
    pass


def _take_image(options: dict[str, Any]) -> Any:
    """Takes a reference that is an array out of the options. The engine reads any other as text."""
    reference = options.get("reference")
    if isinstance(reference, Integral):
        if int(reference) < 0:
            raise ValueError(f"reference counts frames from 0, so it cannot be {reference}")
        options["reference"] = str(reference)
    elif reference is not None and not _arrays.is_path(reference):
        return options.pop("reference")
    return None


def _steady(
    frames: Any, out: Any, given: Mapping[str, Any], client: Client | None, **rest: Any
) -> Report:
    options = dict(given)
    image = _take_image(options)
    if image is not None:
        axes = options.get("axes") and _axes.spelt(options["axes"]).replace("T", "")
        said = {} if np.ndim(image) == 2 else {**options, "axes": axes}
        image = _sources.source(image, "reference", said)
    return perform(_STABILIZE, [frames, image], [out], options, client, **rest)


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
        if options.get("canvas") not in (None, "auto", "first") or options.get("smooth"):
            raise ValueError("only stabilize() and stabilize_files() choose a canvas or smooth")
        self._options = dict(options)
        image = _take_image(self._options)
        if image is not None:
            image = _arrays.measured(image, "reference", {} if np.ndim(image) == 2 else options)
        self._handle = _core.new_stabilizer(image, self._options)

    def __call__(self, frame: ArrayLike) -> Registration:
        image = _arrays.measured(frame, "frame", self._options)
        return registration(_core.stabilize_frame(self._handle, image), self._options.get("model"))


@documented("stabilize", "warp")
def stabilize(
    frames: Stack | Iterable[ArrayLike] | Iterable[Path],
    *,
    out: Out | None = None,
    client: Client | None = None,
    **options: Unpack[SteadyOptions],
) -> Stabilized:
    """Moves every frame onto the first, or onto `reference`, with all its channels and slices.

    The frames are a list, or the times of a stack, or else its slices. An array that does not name
    its axes is TYX or TYXC.
    """
    source, track = _sources.frames(frames, "frames", options), list[Any]()
    report = _steady(source, NEW if out is None else out, options, client, track=track)
    model = options.get("model")
    motions = [replace(registration(motion, model), dz=dz) for motion, dz, _ in track]
    return Stabilized(report.results[0], motions, track[0][2], report.ok)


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
    report = _steady(files, target, options, client, function="stabilize_files", track=track)
    return Drift._make(map(report.by_name(_STABILIZE).get, Drift._fields))
