"""PyWavelets' discrete and stationary transforms, with its signatures, layouts, types and modes.

    from kasane.compat import pywt

Each transform also takes Kasane's `device`, `threads` and their like, as keywords. The stationary
transforms take any size.
"""

from __future__ import annotations

import dataclasses
import itertools
import operator
import typing
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._dwtn import bank_of, filters_of, most_levels
from .._keywords import ContextOptions, DwtOptions
from ._bands import MODES, STATIONARY, Levels, Transform, band_length, bank_for, taps_of

__all__ = [
    "Modes", "Wavelet", "dwt", "dwt2", "dwt_coeff_len", "dwt_max_level", "dwtn", "idwt", "idwt2",
    "idwtn", "iswt", "iswt2", "iswtn", "swt", "swt2", "swt_max_level", "swtn", "wavedec", "wavedec2",
    "wavedecn", "wavelist", "waverec", "waverec2", "waverecn",
]  # fmt: skip

Modes = type("Modes", (), {"modes": list(MODES)} | {mode: mode for mode in MODES})


class Wavelet:
    """One of wavelist(), or four filters of your own. PyWavelets' own objects serve too."""

    def __init__(self, name: str = "", filter_bank: Any = None) -> None:
        bank = bank_for(name) if filter_bank is None else bank_of(filter_bank)
        self.name = name
        self.filter_bank = tuple(filters_of(bank).tolist())
        self.dec_lo, self.dec_hi, self.rec_lo, self.rec_hi = self.filter_bank
        self.dec_len = self.rec_len = taps_of(bank)


def wavelist(family: str | None = None, kind: str = "all") -> list[str]:
    names = typing.get_args(typing.get_type_hints(DwtOptions)["wavelet"])
    shared = names[names.index("haar") :] if kind != "continuous" else ()
    return [name for name in shared if family in (None, name.rstrip("0123456789."))]


def _taps(filter_len: Any) -> int:
    return (
        operator.index(filter_len)
        if isinstance(filter_len, int | np.integer)
        else taps_of(bank_for(filter_len))
    )


def dwt_max_level(data_len: int, filter_len: Any) -> int:
    """The last level at which some coefficient is free of the border."""
    return max(operator.index(data_len // (_taps(filter_len) - 1)).bit_length() - 1, 0)


def dwt_coeff_len(data_len: int, filter_len: Any, mode: str) -> int:
    return band_length(data_len, _taps(filter_len), mode)


def swt_max_level(input_len: int) -> int:
    """How often 2 divides the length, which is PyWavelets' limit and swt()'s default."""
    return operator.index(input_len & -input_len).bit_length() - 1


def _decompose(
    data: ArrayLike,
    wavelet: Any,
    mode: Any,
    level: int | None,
    axes: Any,
    options: Any,
    warns: bool = True,
) -> Levels:
    array = np.asarray(data)
    transform = Transform.of(array.ndim, axes, wavelet, mode, options)
    lengths = zip(transform.axes, transform.banks, strict=True)
    most = min(dwt_max_level(array.shape[axis], taps_of(bank)) for axis, bank in lengths)
    level = most if level is None else operator.index(level)
    if not 0 <= level <= 32:
        raise ValueError(f"Level value of {level} is not in 0..32")
    if level > most and warns:
        warnings.warn(
            f"Level value of {level} is too high: the border reaches every coefficient",
            stacklevel=3,
        )
    return transform.forward(array, level) if level else []


def _transform_for(levels: Levels, axes: Any, wavelet: Any, mode: Any, options: Any) -> Transform:
    rank = max((np.ndim(band) for band in levels[0]), default=0)
    transform = Transform.of(rank, axes, wavelet, mode, options)
    if any(len(bands) != 1 << len(transform.axes) for bands in levels):
        raise ValueError(f"the bands are not those of a transform along {len(transform.axes)} axes")
    return transform


def _rebuild(
    low: Any, details: Levels, wavelet: Any, mode: Any, axes: Any, options: Any, gain: float = 1
) -> Any:
    levels = [[low, *bands] for bands in details]
    if not levels:
        return low
    transform = _transform_for(levels, axes, wavelet, mode, options)
    return (transform if gain == 1 else transform.scaled(gain)).inverse(levels)


def _first(coeffs: Sequence[Any]) -> Any:
    if not isinstance(coeffs, list | tuple) or not coeffs:
        raise ValueError("coeffs must be a list with at least one array")
    return coeffs[0]


def _two(axes: Sequence[int]) -> Sequence[int]:
    if len(axes) != 2:
        raise ValueError(f"Expected 2 axes, not {axes}")
    return axes


def _exchanged(details: Sequence[Any]) -> tuple[Any, Any, Any]:
    """Between (cH, cV, cD) and the order of the bands' numbers, either way."""
    if not isinstance(details, list | tuple) or len(details) != 3:
        raise ValueError("the details of a level must be a tuple (cH, cV, cD)")
    return details[1], details[0], details[2]


def _keys(axes: int) -> list[str]:
    return list(map("".join, itertools.product("ad", repeat=axes)))


def _named(bands: list[Any], first: int = 0) -> dict[str, Array]:
    return dict(zip(_keys(len(bands).bit_length() - 1)[first:], bands[first:], strict=True))


def _numbered(levels: Sequence[Mapping[str, Any]]) -> Levels:
    if not all(isinstance(bands, Mapping) for bands in levels):
        raise ValueError("the details of a level must be a dictionary")
    given = {key for bands in levels for key in bands}
    keys = _keys(max(map(len, given), default=1))
    if not given <= set(keys):
        raise ValueError(f"the bands must be some of {keys}, not {sorted(given)}")
    return [[bands.get(key) for key in keys] for bands in levels]


def wavedec(
    data: ArrayLike,
    wavelet: Any,
    mode: str = "symmetric",
    level: int | None = None,
    axis: int = -1,
    **options: Unpack[ContextOptions],
) -> list[Array]:
    """[cA_n, cD_n, ..., cD_1]"""
    levels = _decompose(data, wavelet, mode, level, axis, options)
    return [levels[0][0] if levels else np.asarray(data), *(bands[1] for bands in levels)]


def waverec(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Unpack[ContextOptions],
) -> Any:
    return _rebuild(_first(coeffs), [[band] for band in coeffs[1:]], wavelet, mode, axis, options)


def wavedec2(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    level: int | None = None,
    axes: Sequence[int] = (-2, -1),
    **options: Unpack[ContextOptions],
) -> list[Any]:
    """[cA_n, (cH_n, cV_n, cD_n), ..., (cH_1, cV_1, cD_1)]"""
    levels = _decompose(data, wavelet, mode, level, _two(axes), options)
    return [levels[0][0] if levels else np.asarray(data), *(_exchanged(b[1:]) for b in levels)]


def waverec2(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Sequence[int] = (-2, -1),
    **options: Unpack[ContextOptions],
) -> Any:
    details = [list(_exchanged(bands)) for bands in coeffs[1:]]
    return _rebuild(_first(coeffs), details, wavelet, mode, _two(axes), options)


def wavedecn(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    level: int | None = None,
    axes: Any = None,
    **options: Unpack[ContextOptions],
) -> list[Any]:
    """[cA_n, {"ad": ..., "da": ..., "dd": ...} of level n, ..., of level 1]"""
    levels = _decompose(data, wavelet, mode, level, axes, options)
    return [levels[0][0] if levels else np.asarray(data), *(_named(bands, 1) for bands in levels)]


def waverecn(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Unpack[ContextOptions],
) -> Any:
    details = [bands[1:] for bands in _numbered(coeffs[1:])]
    return _rebuild(_first(coeffs), details, wavelet, mode, axes, options)


def dwt(
    data: ArrayLike,
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Unpack[ContextOptions],
) -> tuple[Array, ...]:
    """(cA, cD)"""
    return tuple(_decompose(data, wavelet, mode, 1, axis, options, warns=False)[0])


def idwt(
    cA: Any,
    cD: Any,
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Unpack[ContextOptions],
) -> Any:
    return _rebuild(cA, [[cD]], wavelet, mode, axis, options)


def dwt2(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Sequence[int] = (-2, -1),
    **options: Unpack[ContextOptions],
) -> tuple[Any, ...]:
    """(cA, (cH, cV, cD))"""
    low, *details = _decompose(data, wavelet, mode, 1, _two(axes), options, warns=False)[0]
    return low, _exchanged(details)


idwt2 = waverec2


def dwtn(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Unpack[ContextOptions],
) -> dict[str, Array]:
    """{"aa": ..., "ad": ..., "da": ..., "dd": ...}"""
    return _named(_decompose(data, wavelet, mode, 1, axes, options, warns=False)[0])


def idwtn(
    coeffs: Mapping[str, Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Unpack[ContextOptions],
) -> Any:
    low, *details = _numbered([coeffs])[0]
    return _rebuild(low, [details], wavelet, mode, axes, options)


def _stationary(
    data: ArrayLike,
    wavelet: Any,
    level: int,
    start: int,
    axes: Any,
    trims: bool,
    norm: bool,
    options: Any,
) -> Levels:
    array = np.asarray(data)
    transform = Transform.of(array.ndim, axes, wavelet, STATIONARY, options)
    most = most_levels(max(array.shape[axis] for axis in transform.axes))
    if start < 0 or not 1 <= level <= most - start:
        raise ValueError(f"level must be given, and be from 1 to {most} with start_level")
    transform = dataclasses.replace(transform, skipped_levels=start)
    return (transform.scaled(0.5**0.5) if norm else transform).forward(array, level, not trims)


def swt(
    data: ArrayLike,
    wavelet: Any,
    level: int | None = None,
    start_level: int = 0,
    axis: int = -1,
    trim_approx: bool = False,
    norm: bool = False,
    **options: Unpack[ContextOptions],
) -> list[Any]:
    """[(cA_n, cD_n), ..., (cA_1, cD_1)], or with `trim_approx` as wavedec()."""
    level = swt_max_level(np.shape(data)[axis]) if level is None else level
    levels = _stationary(data, wavelet, level, start_level, axis, trim_approx, norm, options)
    return [levels[0][0], *(b[1] for b in levels)] if trim_approx else list(map(tuple, levels))


def swt2(
    data: ArrayLike,
    wavelet: Any,
    level: int,
    start_level: int = 0,
    axes: Sequence[int] = (-2, -1),
    trim_approx: bool = False,
    norm: bool = False,
    **options: Unpack[ContextOptions],
) -> list[Any]:
    """[(cA_n, (cH_n, cV_n, cD_n)), ...], or with `trim_approx` as wavedec2()."""
    levels = _stationary(data, wavelet, level, start_level, _two(axes), trim_approx, norm, options)
    pairs = [(bands[0], _exchanged(bands[1:])) for bands in levels]
    return [levels[0][0], *(details for _, details in pairs)] if trim_approx else pairs


def swtn(
    data: ArrayLike,
    wavelet: Any,
    level: int,
    start_level: int = 0,
    axes: Any = None,
    trim_approx: bool = False,
    norm: bool = False,
    **options: Unpack[ContextOptions],
) -> list[Any]:
    """A dictionary as dwtn()'s for each level, or with `trim_approx` as wavedecn()."""
    levels = _stationary(data, wavelet, level, start_level, axes, trim_approx, norm, options)
    return [levels[0][0]] * trim_approx + [_named(bands, trim_approx) for bands in levels]


def _trimmed(coeffs: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    if isinstance(_first(coeffs), list | tuple):
        return coeffs[0][0], [details for _, details in coeffs]
    return coeffs[0], coeffs[1:]


def iswt(
    coeffs: Sequence[Any],
    wavelet: Any,
    norm: bool = False,
    axis: int = -1,
    **options: Unpack[ContextOptions],
) -> Any:
    low, levels = _trimmed(coeffs)
    details = [[band] for band in levels]
    return _rebuild(low, details, wavelet, STATIONARY, axis, options, 2 ** (norm / 2))


def iswt2(
    coeffs: Sequence[Any],
    wavelet: Any,
    norm: bool = False,
    axes: Sequence[int] = (-2, -1),
    **options: Unpack[ContextOptions],
) -> Any:
    low, levels = _trimmed(coeffs)
    details = [list(_exchanged(bands)) for bands in levels]
    return _rebuild(low, details, wavelet, STATIONARY, _two(axes), options, 2 ** (norm / 2))


def iswtn(
    coeffs: Sequence[Any],
    wavelet: Any,
    axes: Any = None,
    norm: bool = False,
    **options: Unpack[ContextOptions],
) -> Any:
    is_trimmed = not isinstance(_first(coeffs), Mapping)
    levels = _numbered(coeffs[is_trimmed:])
    low, details = coeffs[0] if is_trimmed else levels[0][0], [bands[1:] for bands in levels]
    return _rebuild(low, details, wavelet, STATIONARY, axes, options, 2 ** (norm / 2))
