"""What an array's axes and channels are, where a file or a keyword has said so."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._axes import USUAL
from ._core import MAX_CHANNELS

UNSAID, NO, YES = range(3)  # ks_answer
LOST = "?"  # in place of axes that can no longer be told
Found: TypeAlias = tuple[bool, bool]  # whether an image is colour, and whether it has alpha
Names: TypeAlias = tuple[str | None, ...] | None


class Meaning(NamedTuple):  # ks_meaning
    colour: int = UNSAID
    alpha: int = UNSAID
    measured: int = 0


SILENT = Meaning()


class Layout(NamedTuple):
    axes: str
    names: Names  # of the channels
    shape: tuple[int, ...]  # that this was said of

    def following(self, shape: tuple[int, ...]) -> Layout:
        """For an array that NumPy has made from that one in some way, judging by its shape."""
        if shape == self.shape:
            return self
        axes = LOST
        if len(shape) == len(self.shape) and math.prod(shape) != math.prod(self.shape):
            axes = self.axes
        elif len(shape) < len(self.shape) == len(self.axes):
            choices = itertools.combinations(zip(self.axes, self.shape, strict=True), len(shape))
            fits = [kept for kept in choices if tuple(size for _, size in kept) == shape]
            axes = "".join(axis for axis, _ in fits[0]) if len(fits) == 1 else LOST
        has_names = self.names and "C" in axes and shape[axes.index("C")] == len(self.names)
        return Layout(axes, self.names if has_names else None, shape)

    def indexed(self, key: Any, shape: tuple[int, ...]) -> Layout:
        keys = list(key) if isinstance(key, tuple) else [key]
        lists = [k for k in keys if isinstance(k, list | np.ndarray)]
        numbers = [k for k in keys if isinstance(k, int | np.integer)]
        dots = [i for i, k in enumerate(keys) if k is ...] or [len(keys)]
        keys[dots[0] : dots[0] + 1] = [slice(None)] * (
            len(self.shape) - len(keys) + (dots[0] < len(keys))
        )
        # NumPy may move the axis of a list that stands beside a number.
        is_simple = not lists or (len(lists) == 1 and not numbers and np.ndim(lists[0]) == 1)
        if self.axes == LOST or not is_simple or any(k is None for k in keys):
            return Layout(LOST, None, shape)
        chosen = {
            axis: k
            for axis, k in zip(self.axes, keys, strict=False)
            if not isinstance(k, int | np.integer)
        }
        names = None
        if self.names and "C" in chosen:
            names = tuple(np.array(self.names, object)[chosen["C"]])
        return Layout("".join(chosen) if len(chosen) == len(shape) else LOST, names, shape)

    def permuted(self, order: Any, shape: tuple[int, ...]) -> Layout:
        """Rows are still rows: Y stays before X."""
        axes = LOST if self.axes == LOST else "".join(self.axes[i] for i in order)
        if 0 <= axes.find("X") < axes.find("Y"):
            axes = axes.translate(str.maketrans("XY", "YX"))
        return Layout(axes, self.names, shape)


def layout_of(value: Any) -> Layout | None:
    layout: Layout | None = getattr(value, "_layout", None)
    return layout and layout.following(value.shape)


class DeclaredArray(np.ndarray[Any, Any]):
    """An array that knows what its axes and channels are, where the rule for plain arrays would
    not tell.

    Crops, copies, arithmetic and Kasane's results keep that. numpy.asarray() gives a plain array.
    """

    _meaning = SILENT
    _channels = 0  # how many that was said of
    _layout: Layout | None = None

    def __array_finalize__(self, parent: object) -> None:
        self._meaning = getattr(parent, "_meaning", SILENT)
        self._channels = getattr(parent, "_channels", 0)
        self._layout = getattr(parent, "_layout", None)

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        """A sum or a maximum is a number, as it is of a plain array."""
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, context)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _noted, (np.asarray(self), self._meaning, self._channels, self._layout)

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(part, DeclaredArray) and (layout := layout_of(self)):
            part._layout = layout.indexed(key, part.shape)
        return part

    def transpose(self, *order: Any) -> Any:
        turned = super().transpose(*order)
        if layout := layout_of(self):
            given = order and order[0] is not None
            places = np.ravel(order) if given else range(self.ndim)[::-1]
            turned._layout = layout.permuted(places, turned.shape)
        return turned

    def swapaxes(self, first: Any, second: Any, /) -> Any:
        super().swapaxes(first, second)  # for its errors
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(order)

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def axes(self) -> str | None:
        """Such as "TZCYX". None after a step, such as a reshape, that leaves them unknown."""
        layout = layout_of(self)
        axes = layout.axes if layout and self.ndim > 2 else USUAL.get(self.ndim)
        return axes if axes and "Y" in axes and "X" in axes else None

    @property
    def channel_names(self) -> Names:
        layout = layout_of(self)
        return layout.names if layout else None

    @property
    def colour(self) -> bool:
        """Whether the first three channels are red, green and blue."""
        return _found(self)[0]

    @property
    def alpha(self) -> bool:
        """Whether the last channel is alpha."""
        return _found(self)[1]


def _noted(array: Any, meaning: Meaning, channels: int, layout: Layout | None = None) -> Any:
    """A view of an array, or another reference to an image on the GPU."""
    view: Any = array.view(DeclaredArray) if isinstance(array, np.ndarray) else array._alias()
    view._meaning, view._channels = meaning, channels
    if isinstance(view, DeclaredArray):
        view._layout = layout
    return view


def _count(array: Any, axes: str | None = None) -> int:
    """Of the channels."""
    if axes is None and (layout := layout_of(array)) and layout.axes != LOST:
        axes = layout.axes
    if axes is None:
        return array.shape[-1] if array.ndim > 2 else 1
    return array.shape[axes.index("C")] if "C" in axes else 1


def meaning_of(value: Any, axes: str | None = None) -> Meaning:
    """Of a selection of channels, only whether they are colour is still known."""
    meaning: Meaning = getattr(value, "_meaning", SILENT)
    if meaning is SILENT or _count(value, axes) == value._channels:
        return meaning
    return Meaning(meaning.colour)


def resolved(said: tuple[int, ...], channels: int, dtype: object) -> Found:
    by_rule = channels <= MAX_CHANNELS and dtype == np.uint8
    colour = channels >= 3 and (by_rule if said[0] == UNSAID else said[0] == YES)
    return colour, said[1] == YES and channels > (3 if colour else 1)


def _found(array: Any) -> Found:
    return resolved(meaning_of(array), _count(array), array.dtype)


def _answer(keyword: object, otherwise: int) -> int:
    """The engine refuses a keyword that spells none of these."""
    return {"false": NO, "0": NO, "true": YES, "1": YES}.get(str(keyword).lower(), otherwise)


def _measured(channel: object, names: Names) -> int:
    text = str(channel)
    if text.isdecimal():
        return int(text) + 1
    if channel is None or text == "auto":
        return 0
    folded = [name and name.casefold() for name in names or ()]
    if text.casefold() in folded:
        return 1 + (names.index(text) if names and text in names else folded.index(text.casefold()))
    known = f"it has {', '.join(map(repr, names))}" if names else "its channels have no names"
    raise ValueError(f"the array has no channel {channel!r}: {known}")


def overruled(meaning: Meaning, options: Mapping[str, object], names: Names) -> Meaning:
    if "alpha" not in options and "colour" not in options and "channel" not in options:
        return meaning
    return Meaning(
        _answer(options.get("colour"), meaning.colour),
        _answer(options.get("alpha"), meaning.alpha),
        _measured(options.get("channel"), names),
    )


def declared(array: Any, given: object, options: Mapping[str, object]) -> Any:
    """For the engine: the image `array`, which holds the samples of `given`, with what that or a
    keyword says of its channels."""
    if array.ndim != 3:
        return array
    layout = layout_of(given)
    meaning = overruled(meaning_of(given), options, layout and layout.names)
    return array if meaning == SILENT else _noted(array, meaning, array.shape[2])


def labelled(array: Any, found: Found | None, axes: str | None = None, names: Names = None) -> Any:
    """For the caller: a plain array, unless the rule for those would mistake it."""
    channels = _count(array, axes)
    meaning = SILENT
    if found is not None and found != resolved(SILENT, channels, array.dtype):
        meaning = Meaning(*(YES if answer else NO for answer in found))
    has_layout = axes and (names or axes != USUAL.get(array.ndim))
    layout = Layout(axes, names, array.shape) if axes and has_layout else None
    return array if meaning is SILENT and not layout else _noted(array, meaning, channels, layout)


def is_declared(source: object) -> bool:
    return meaning_of(source)[:2] != (UNSAID, UNSAID)


def like(result: Any, source: object) -> Any:
    """A new image that has the channels of `source`. Plain arrays give plain arrays."""
    return labelled(result, _found(source)) if is_declared(source) else result
