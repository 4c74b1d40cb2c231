"""The wavelet transform along any axes of an array, decimated or stationary, with any filters."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core, _errors
from ._apply import apply
from ._arrays import ELEMENTS, FLOAT32, SAMPLES, Array, Path, Shape, Type
from ._axes import USUAL
from ._coefficients import OWN_KEYWORDS
from ._files import imwrite
from ._tasks import OPERATIONS


class HasFilterBank(Protocol):
    @property
    def filter_bank(self) -> Sequence[ArrayLike]: ...


Filters: TypeAlias = Sequence[ArrayLike] | Array | HasFilterBank | Path
Options: TypeAlias = Mapping[str, Any]

_INT32 = np.dtype(np.int32)
_FLOAT32_ELEMENT = ELEMENTS.index(FLOAT32)


class Spec(NamedTuple):  # ks_dwtn_spec, without its options
    element: int
    shape: Shape
    axes: tuple[int, ...]
    bank: bytes  # empty for the options' wavelet
    extension: int = 0
    stationary: bool = False
    skipped_levels: int = 0
    keeps_lows: bool = False
    levels: int = 0  # in place of the options'


def bank_of(filters: Any) -> bytes:
    """The four filters, as the engine takes them."""
    if _arrays.is_path(filters):
        return _core.read_bank(os.fsencode(filters))
    rows = [np.asarray(row, float) for row in getattr(filters, "filter_bank", filters)]
    if len(rows) != 4 or any(row.shape != (rows[0].size or 1,) for row in rows):
        raise ValueError(
            "a filter bank is four filters of one length: dec_lo, dec_hi, rec_lo, rec_hi"
        )
    return np.hstack([rows, np.zeros((4, rows[0].size % 2))]).tobytes()


def filters_of(bank: bytes) -> Array:
    return np.frombuffer(bank).reshape(4, -1)


def axes_of(array: Any, name: str, options: Options) -> str:
    """One axis is X. An array that does not name its axes has those of `along`, if they are as
    many."""
    along, rank = options.get("along", "YX"), len(array.shape)
    usual = USUAL | {1: "X"} | ({len(along): along} if {"Y", "X"} <= set(along) else {})
    axes = "X" if rank == 1 else _arrays.axes_of(array, name, options, usual)
    if missing := set(along) - set(axes):
        raise ValueError(
            f"{name} {tuple(array.shape)} is {axes}, and has no {min(missing)} axis to transform "
            "along: name its axes with axes="
        )
    return axes


def for_engine(options: Options) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in (*OWN_KEYWORDS, "axes")}


def _stored_type(array: Array, name: str, options: Options, inverse: bool) -> Type:
    given = _arrays.sample_type(array, name)
    if str(options.get("wavelet")).lower() != "int53":
        return FLOAT32
    if not inverse and not np.can_cast(given, _INT32):
        raise ValueError(f"int53 takes integers that fit int32, but {name} is {given}: use cdf53")
    return _INT32


def _levels(shape: Shape, axes: str, options: Options) -> int:
    longest = max(shape[axes.index(axis)] for axis in options["along"])
    levels = int(_core.dwt_resolved(longest, for_engine(options))["levels"])
    if levels > (most := most_levels(longest)):
        raise ValueError(f"the shape {shape} has at most {most} levels, not {levels}")
    return levels


def most_levels(length: int) -> int:
    return max(1, (length - 1).bit_length())


def _band_count(shape: Shape, axes: str, options: Options) -> int:
    return 1 + _levels(shape, axes, options) * ((1 << len(options["along"])) - 1)


def _with_band_axis(axes: str) -> str | None:
    """The bands of a stationary transform lie along T, as in a file, if that is free."""
    return None if "T" in axes else "T" + axes


def _labelled(result: Array, axes: str | None, like: Array, options: Options) -> Array:
    if not axes or not {"Y", "X"} <= set(axes):
        return result
    layout = _channels.layout_of(like)
    names = layout and layout.names
    said = _channels.overruled(_channels.meaning_of(like), options, names)
    bands = result.shape[axes.index("C")] if "C" in axes else 1
    found = (
        _channels.resolved(said, bands, like.dtype) if said[:2] != _channels.SILENT[:2] else None
    )
    labelled: Array = _channels.labelled(result, found, axes, names)
    return labelled


def _rounded(result: Array, dtype: Type) -> Array:
    if dtype == result.dtype or dtype.kind not in "iu" or dtype.itemsize > 4:
        return _arrays.converted(result, dtype)
    limits = np.iinfo(dtype)
    rounded: Array = np.rint(np.nan_to_num(result), dtype=float).clip(limits.min, limits.max)
    return rounded.astype(dtype)


def transform(
    array: Array, axes: str, out: Any, options: Options, inverse: bool, dtype: Any = None
) -> Any:
    """`axes` are those of the samples."""
    function, name = ("idwt", "coefficients") if inverse else ("dwt", "image")
    stationary = bool(options.get("stationary"))
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    stored = _stored_type(array, name, options, inverse)
    shape = array.shape[inverse and stationary :]
    bands = (_band_count(shape, axes, options), *shape) if stationary else shape
    if inverse and array.shape != bands:
        raise ValueError(f"such a stationary transform has {bands[0]} bands, not {len(array)}")
    wanted = _arrays.result_type(dtype, out, stored) if inverse else stored
    if out is not None:
        _arrays.check_out(out, shape if inverse else bands, wanted)
    if _arrays.is_masked(array):
        _errors.warn(b"the result has no place for a mask: samples count as they are stored")
    source = np.asarray(array)
    source = _arrays.contiguous(_rounded(source, stored) if inverse else source, stored)
    result = _arrays.empty(shape if inverse else bands, stored)
    bank = bank_of(options["filters"]) if "filters" in options else b""
    along = tuple(map(axes.index, options["along"]))
    spec = Spec(ELEMENTS.index(stored), shape, along, bank, stationary=stationary)
    _core.dwtn(function, inverse, source, result, spec, for_engine(options))
    result = _rounded(result, wanted)
    if out is None:
        own = _with_band_axis(axes) if stationary and not inverse else axes
        return _labelled(result, own, array, options)
    out[...] = result
    return out


def is_plain_signal(array: Any, options: Options) -> bool:
    """Whether transform_signal() can take it, which for a short one is twice as fast."""
    wavelet = options.get("wavelet", "")
    is_named = type(wavelet) is str and wavelet.lower() != "int53" and "axes" not in options
    is_signal = type(array) is np.ndarray and array.ndim == 1 and array.dtype in SAMPLES
    return is_named and is_signal and array.size > 0


def transform_signal(signal: Array, options: Options, inverse: bool) -> Array:
    result = _arrays.empty(signal.shape, FLOAT32)
    spec = Spec(_FLOAT32_ELEMENT, signal.shape, (0,), b"")
    source = _arrays.contiguous(signal, FLOAT32)
    _core.dwtn("idwt" if inverse else "dwt", inverse, source, result, spec, options)
    return result


def in_memory(value: Any, name: str, options: Options, inverse: bool = False) -> tuple[Array, str]:
    """With its axes, less that of a stationary transform's bands."""
    if _arrays.is_path(value):
        value, options = _arrays.loaded(value, options), {**options, "axes": None}
    array = value if _arrays.is_lazy(value) else np.asanyarray(value)
    band = array[0] if inverse and options.get("stationary") else array
    return np.asanyarray(array), axes_of(band, name, options)


def through_files(name: str, source: Any, out: Any, options: Options, dtype: Any = None) -> Any:
    """The runner holds only the planes that are transformed together, and writes the note."""
    if not _arrays.is_path(options.get("filters", "")):
        raise TypeError("with a file of coefficients, filters must be a file too")
    if hasattr(source, "shape"):
        source = np.asanyarray(source)[None] if len(source.shape) == 1 else source
        axes = axes_of(source, "image", options)
        options = options if axes in USUAL.values() else {**options, "axes": axes}
    return apply(OPERATIONS[name], [source], out, options, None, dtype)


def invert(coefficients: Any, axes: str | None, out: Any, options: Options, dtype: Any) -> Any:
    """`axes` are those of the image, if the coefficients remember them."""
    if _arrays.is_path(coefficients):
        image = through_files("idwtn", coefficients, out, options, dtype)
        held_bands = out is None and options.get("stationary") and image.ndim > 2
        return image[0] if held_bands and len(image) == 1 else image
    if not axes:
        coefficients, axes = in_memory(coefficients, "coefficients", options, inverse=True)
    if not _arrays.is_path(out):
        return transform(coefficients, axes, out, options, True, dtype)
    imwrite(out, np.atleast_2d(transform(coefficients, axes, None, options, True, dtype)))
    return out


def bands_of(array: Array, axes: str, options: Options) -> dict[tuple[int, str], Array]:
    """A band's name has a letter for each axis, from X to T."""
    along, stationary = options["along"], bool(options.get("stationary"))
    shape = array.shape[stationary:]
    levels = _levels(shape, axes, options)
    views: dict[tuple[int, str], Array] = {}
    for level in range(levels, 0, -1):
        for number in range(level < levels, 1 << len(along)):
            letters = f"{number:0{len(along)}b}".replace("0", "L").replace("1", "H")
            spans = [slice(None)] * len(shape)
            for axis, letter in zip(map(axes.index, along), letters, strict=True):
                low, whole = (((shape[axis] - 1) >> done) + 1 for done in (level, level - 1))
                spans[axis] = slice(low) if letter == "L" else slice(low, whole)
            views[level, letters[::-1]] = array[len(views) if stationary else tuple(spans)]
    return views
