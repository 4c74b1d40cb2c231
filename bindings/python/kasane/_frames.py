"""Streams of frames: a video, a multi-page TIFF, a list of files, or "frame_%04d.png"."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterable
from fractions import Fraction
from typing import Self, Unpack

from numpy.typing import ArrayLike

from . import _arrays, _channels, _core
from ._arrays import ELEMENTS, UINT8, Array, Path, is_path
from ._files import stored
from ._keywords import ContextOptions
from ._options import documented


def _open(handle: _core.Handle | None) -> _core.Handle:
    if handle is None:
        raise ValueError("the stream is closed")
    return handle


class Frames:
    """An iterator over the frames of a stream. A thread decodes the next while the caller works.

    `rate` is a video's frames a second, and `expected` the number of frames if that can be known.
    `time` is when a video shows the latest frame, in seconds from its start.
    """

    @documented()
    def __init__(self, source: Path | Iterable[Path], **options: Unpack[ContextOptions]) -> None:
        """Any video but Y4M, and a camera, needs the ffmpeg program."""
        paths = [source] if is_path(source) else source
        handle, expected, rate = _core.open_frames(tuple(map(os.fsencode, paths)), options)
        self._handle: _core.Handle | None = handle
        self._lock = threading.RLock()
        self.expected = expected or None
        self.rate = Fraction(*rate) if all(rate) else None
        self.time: float | None = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Array:
        with self._lock:
            handle = _open(self._handle)
            coming = _core.next_frame(handle)
            if coming is None:
                raise StopIteration
            (shape, element, found), masked, time = coming
            self.time = None if math.isnan(time) else time
            frame = _arrays.empty(shape, ELEMENTS[element])
            valid = _arrays.empty(shape[:2], UINT8) if masked else None
            _core.copy_frame(handle, (frame, valid))
        frame = _channels.labelled(frame, found)
        return _arrays.with_mask(frame, valid) if masked else frame

    def seek(self, index: int) -> None:
        """Makes this frame, counted from 0, the next."""
        with self._lock:
            _core.seek_frame(_open(self._handle), index)

    def close(self) -> None:
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


class FrameWriter:
    """Writes a stream. A thread encodes each frame while the caller goes on, so a failure shows in
    a later call: close the writer, or use it in a `with` block."""

    @documented()
    def __init__(
        self,
        path: Path,
        *,
        rate: float | Fraction | None = None,
        like: Frames | None = None,
        **options: Unpack[ContextOptions],
    ) -> None:
        """`like` passes on its frames' times, its sound, colour coding and numbers, and none of its
        files will be replaced. With neither it nor `rate`, a video has 25 frames a second."""
        if rate is not None and not 0.001 <= rate <= 1e6:
            raise ValueError(f"rate must be a number in 0.001..1000000, not {rate}")
        if like is not None and like.rate and rate and float(rate) == float(like.rate):
            rate = None  # rounding would make it another rate, which has no sound
        ratio = Fraction(float(rate or 0)).limit_denominator(1001).as_integer_ratio()
        source = None if like is None else _open(like._handle)
        self._handle: _core.Handle | None = _core.open_sink(
            os.fsencode(path), source, ratio, options
        )
        self._options = options
        self._lock = threading.RLock()

    def write(self, frame: ArrayLike, time: float | None = None) -> None:
        """`time` is when a video shows the frame, in seconds, counted as `Frames.time` is."""
        with self._lock:
            handle, image = _open(self._handle), stored(frame, "frame", self._options)
            if time is not None:
                _core.time_frame(handle, time)
            _core.write_frame(handle, image)

    def _finish(self, complete: bool) -> None:
        with self._lock:
            handle, self._handle = self._handle, None
            if handle is not None:
                _core.close_sink(handle, complete)

    def close(self) -> None:
        self._finish(True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        """An exception discards a TIFF, and leaves a video or a sequence as far as it got."""
        self._finish(failure is None)
