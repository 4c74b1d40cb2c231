"""Reads parts of arrays that the engine cannot use where they lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arrays, _axes
from ._arrays import BOOL, Array, Type
from ._axes import Part, arranged

if TYPE_CHECKING:
    from ._sources import Samples

_EXACT = 1 << 53  # float64 holds every integer up to this


class Reader:
    """The engine calls this for each part of a lazy array."""

    def __init__(self, source: Samples) -> None:
        self._source = source
        self._slices = source.form.size("Z")

    def read(self, part: Any, masked: bool) -> _arrays.Image:
        source = self._source
        block = np.asanyarray(source.array[Part(*part).index(source.axes, self._slices)])
        if _arrays.is_masked(block) and not masked and block.dtype.kind == "f":
            block = np.ma.filled(block, np.nan)
        check_exact(block, source.stored)
        image = arranged(block, source.axes, "YXC")
        valid = _arrays.validity(image) if masked else None
        if masked and valid is None:
            valid = np.ones(image.shape[:2], BOOL)
        return _arrays.packed(source.converted(image), source.stored), valid


def check_exact(block: Array, stored: Type) -> None:
    is_widened = block.dtype.kind in "iu" and block.dtype.itemsize == stored.itemsize == 8
    if is_widened and max(int(block.max()), -int(block.min())) > _EXACT:
        raise ValueError("integers past 2**53 cannot be kept in a file, or read from a lazy array")


class Series:
    """A list of frames as one array. They may differ in rows and columns."""

    def __init__(self, frames: Sequence[Array]) -> None:
        self.frames = frames
        self.shape = (len(frames), *frames[0].shape)
        self.dtype = frames[0].dtype

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        return self.frames[index[0].start][index[1:]][None]  # type: ignore[no-any-return]


class VaryingReader(Reader):
    def size_of(self, plane: int) -> tuple[int, ...]:
        source = self._source
        frame = source.array.frames[plane // self._slices if source.axes[0] == "T" else 0]
        return _axes.sizes((1, *frame.shape), source.axes)[-2:]
