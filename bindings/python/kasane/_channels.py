"""What an array's channels are, where a file or a keyword has said so."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

UNSAID, NO, YES = range(3)  # ks_answer
Found: TypeAlias = tuple[bool, bool]  # whether an image is colour, and whether it has alpha


class Meaning(NamedTuple):  # ks_meaning
    colour: int = UNSAID
    alpha: int = UNSAID
    measured: int = 0


SILENT = Meaning()


class DeclaredArray(np.ndarray[Any, Any]):
    """An array that knows what its channels are, where the rule for plain arrays would not tell.

    Crops, copies, arithmetic and Kasane's results keep that. numpy.asarray() gives a plain array.
    """

    _meaning = SILENT
    _channels = 0  # how many that was said of

    def __array_finalize__(self, parent: object) -> None:
        self._meaning = getattr(parent, "_meaning", SILENT)
        self._channels = getattr(parent, "_channels", 0)

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        """A sum or a maximum is a number, as it is of a plain array."""
        return array[()] if array.ndim == 0 else super().__array_wrap__(array, context)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _noted, (np.asarray(self), self._meaning, self._channels)

    @property
    def colour(self) -> bool:
        """Whether the first three channels are red, green and blue."""
        return _found(self)[0]

    @property
    def alpha(self) -> bool:
        """Whether the last channel is alpha."""
        return _found(self)[1]


def _noted(array: Any, meaning: Meaning, channels: int) -> Any:
    """A view of an array, or another reference to an image on the GPU."""
    view = array.view(DeclaredArray) if isinstance(array, np.ndarray) else array._alias()
    view._meaning, view._channels = meaning, channels
    return view


def meaning_of(value: Any) -> Meaning:
    """Of a selection of channels, only whether they are colour is still known."""
    meaning: Meaning = getattr(value, "_meaning", SILENT)
    if meaning is SILENT or value.shape[-1:] == (value._channels,):
        return meaning
    return Meaning(meaning.colour)


def _by_rule(array: Any) -> Found:
    return array.shape[-1] >= 3 and array.dtype == np.uint8, False


def _found(array: Any) -> Found:
    if array.ndim < 3:
        return False, False
    said, channels = meaning_of(array), array.shape[-1]
    colour = _by_rule(array)[0] if said.colour == UNSAID else said.colour == YES and channels >= 3
    return colour, said.alpha == YES and channels > (3 if colour else 1)


def _answer(keyword: object, otherwise: int) -> int:
    """The engine refuses a keyword that spells none of these."""
    return {"false": NO, "0": NO, "true": YES, "1": YES}.get(str(keyword).lower(), otherwise)


def declared(array: Any, given: object, options: Mapping[str, object]) -> Any:
    """For the engine: `array`, which holds the samples of `given`, with what that or a keyword says
    of its channels."""
    if array.ndim != 3:
        return array
    meaning = meaning_of(given)
    if "alpha" in options or "colour" in options or "channel" in options:
        channel = str(options.get("channel"))
        meaning = Meaning(
            _answer(options.get("colour"), meaning.colour),
            _answer(options.get("alpha"), meaning.alpha),
            int(channel) + 1 if channel.isdecimal() else 0,
        )
    return array if meaning == SILENT else _noted(array, meaning, array.shape[2])


def labelled(array: Any, found: Found) -> Any:
    """For the caller: a plain array, unless the rule for those would mistake it."""
    if array.ndim < 3 or found == _by_rule(array):
        return array
    return _noted(array, Meaning(*(YES if answer else NO for answer in found)), array.shape[-1])


def is_declared(source: object) -> bool:
    return meaning_of(source)[:2] != (UNSAID, UNSAID)


def like(result: Any, source: object) -> Any:
    """A new result that has the channels of `source`. Plain arrays give plain arrays."""
    return labelled(result, _found(source)) if is_declared(source) else result
