"""Wavelet coefficients remember how they were made, so that what takes them needs no options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _channels, _errors
from ._arrays import Array, Shape
from ._axes import ORDER, USUAL
from ._channels import DeclaredArray

OWN_KEYWORDS = "along", "stationary", "filters"  # which the engine's table lacks
DECISIVE = "wavelet", "levels", "border", *OWN_KEYWORDS


def spelt(along: object) -> str:
    """In the engine's order."""
    letters = along.upper() if isinstance(along, str) else ""
    ordered = "".join(axis for axis in ORDER if axis in letters)
    if not ordered or len(ordered) != len(letters):
        raise ValueError(f"along must be some of {ORDER}, each once, not {along!r}")
    return ordered


class Hidden(NamedTuple):
    """The mask of an image, and the samples under it."""

    mask: Array
    samples: Array

    def restored(self, image: Array) -> Any:
        if image.shape != self.mask.shape:
            _errors.warn(b"only all of the coefficients give the image's mask back")
            return image
        with np.errstate(invalid="ignore", over="ignore"):
            image[self.mask] = self.samples
        masked: Any = image if _arrays.is_masked(image) else np.ma.MaskedArray(image)
        masked.mask = self.mask
        return masked


class Made(NamedTuple):
    options: Mapping[str, Any]  # those that decide the coefficients, as they were given
    axes: str  # of the image
    shape: Shape  # of the coefficients
    hidden: Hidden | None

    @property
    def has_band_axis(self) -> bool:
        return len(self.shape) > len(self.axes)

    def lengths(self, shape: Shape, axes: str) -> list[int | None]:
        sizes = dict(zip(axes[::-1], shape[::-1], strict=False))
        return [sizes.get(axis) for axis in self.options.get("along", "YX")]


class Coefficients(DeclaredArray):
    """What dwt() and swt() give: an array that remembers their options, and the image's mask.

    Copies, arithmetic, numpy.where(), pickle and a choice of channels or frames keep that.
    numpy.asarray(), a crop and a transposition forget it.
    """

    _made: Made | None = None

    def __array_finalize__(self, parent: object) -> None:
        super().__array_finalize__(parent)
        self._made = getattr(parent, "_made", None)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        result = super().__array_function__(function, types, arguments, keywords)
        if function in (np.where, np.copy) and getattr(result, "shape", None) == self.shape:
            result = result.view(Coefficients)
            result.__array_finalize__(self)
        return result

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return remembering, (forgetting(self), self._made)

    def transpose(self, *order: Any) -> Any:
        turned = super().transpose(*order)
        turned._made = None
        return turned

    @property
    def options(self) -> dict[str, Any] | None:
        """The keywords that made these, but for defaults; None if they are forgotten."""
        made = made_of(self)
        return None if made is None else dict(made.options)


def can_remember(out: object) -> bool:
    """A new result can, and so must an `out` that remembers an earlier transform."""
    return out is None or (hasattr(out, "_made") and not _arrays.is_masked(out))


def remembering(coefficients: Any, made: Made | None) -> Any:
    if type(coefficients) in (np.ndarray, DeclaredArray):
        coefficients = coefficients.view(Coefficients)
    coefficients._made = made
    return coefficients


def forgetting(value: Any) -> Any:
    if type(value) is not Coefficients:
        return value
    is_declared = value._layout or value._meaning is not _channels.SILENT
    return value.view(DeclaredArray if is_declared else np.ndarray)


def made_of(value: Any) -> Made | None:
    """It holds for a part that has the whole of each axis that was transformed."""
    made: Made | None = getattr(value, "_made", None)
    if made is None or made.shape == value.shape:
        return made
    layout, axes = _channels.layout_of(value), made.axes
    if made.has_band_axis:
        axes = layout.axes.removeprefix("T") if layout else axes
        if (value.ndim, value.shape[:1]) != (1 + len(axes), made.shape[:1]):
            return None
    elif layout or value.ndim != len(axes):
        axes = layout.axes if layout else (USUAL | {1: "X"}).get(value.ndim, "")
    if made.lengths(value.shape, axes) != made.lengths(made.shape, made.axes):
        return None
    return made._replace(axes=axes, shape=value.shape)


def unmasked(image: Any) -> tuple[Any, Hidden | None]:
    """A masked sample beyond the range of the others, such as NaN or -9999, would swamp its
    neighbours. It is replaced by their mean."""
    if not _arrays.is_masked(image):
        return image, None
    samples, mask = image.data, np.ma.getmaskarray(image).copy()
    hidden = Hidden(mask, np.asarray(samples)[mask])
    known = np.asarray(samples)[~mask & np.isfinite(samples)]
    known = known if known.size else np.zeros(1)
    is_tame = (hidden.samples >= known.min()) & (hidden.samples <= known.max())
    if not is_tame.all():
        samples = samples.copy()
        samples[mask] = np.where(is_tame, hidden.samples, known.mean(dtype=float))
    return samples, hidden
