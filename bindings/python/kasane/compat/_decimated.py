"""PyWavelets' decimated transforms."""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from ._bands import Levels, Transform, band_length, bank_for, taps_of
from ._layouts import exchanged, first_of, named, numbered, rebuild, two_axes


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


@functools.lru_cache
def _most_levels(transform: Transform, shape: tuple[int, ...]) -> int:
    lengths = zip(transform.axes, transform.banks, strict=True)
    return min(dwt_max_level(shape[axis], taps_of(bank)) for axis, bank in lengths)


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
    transform = Transform.of(array.ndim, axes, wavelet, mode)
    most = _most_levels(transform, array.shape)
    level = most if level is None else operator.index(level)
    if not 0 <= level <= 32:
        raise ValueError(f"Level value of {level} is not in 0..32")
    if level > most and warns:
        warnings.warn(
            f"Level value of {level} is too high: the border reaches every coefficient",
            stacklevel=3,
        )
    return transform.forward(array, level, options) if level else []


def wavedec(
    data: ArrayLike,
    wavelet: Any,
    mode: str = "symmetric",
    level: int | None = None,
    axis: int = -1,
    **options: Any,
) -> list[Array]:
    """[cA_n, cD_n, ..., cD_1]"""
    levels = _decompose(data, wavelet, mode, level, axis, options)
    return [levels[0][0] if levels else np.asarray(data)] + [bands[1] for bands in levels]


def waverec(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Any,
) -> Any:
    return rebuild(first_of(coeffs), [[band] for band in coeffs[1:]], wavelet, mode, axis, options)


def wavedec2(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    level: int | None = None,
    axes: Sequence[int] = (-2, -1),
    **options: Any,
) -> list[Any]:
    """[cA_n, (cH_n, cV_n, cD_n), ..., (cH_1, cV_1, cD_1)]"""
    levels = _decompose(data, wavelet, mode, level, two_axes(axes), options)
    return [levels[0][0] if levels else np.asarray(data), *(exchanged(b[1:]) for b in levels)]


def waverec2(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Sequence[int] = (-2, -1),
    **options: Any,
) -> Any:
    details = [list(exchanged(bands)) for bands in coeffs[1:]]
    return rebuild(first_of(coeffs), details, wavelet, mode, two_axes(axes), options)


def wavedecn(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    level: int | None = None,
    axes: Any = None,
    **options: Any,
) -> list[Any]:
    """[cA_n, {"ad": ..., "da": ..., "dd": ...} of level n, ..., of level 1]"""
    levels = _decompose(data, wavelet, mode, level, axes, options)
    return [levels[0][0] if levels else np.asarray(data), *(named(bands, 1) for bands in levels)]


def waverecn(
    coeffs: Sequence[Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Any,
) -> Any:
    details = [bands[1:] for bands in numbered(coeffs[1:])]
    return rebuild(first_of(coeffs), details, wavelet, mode, axes, options)


def dwt(
    data: ArrayLike,
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Any,
) -> tuple[Array, ...]:
    """(cA, cD)"""
    return tuple(_decompose(data, wavelet, mode, 1, axis, options, warns=False)[0])


def idwt(
    cA: Any,
    cD: Any,
    wavelet: Any,
    mode: str = "symmetric",
    axis: int = -1,
    **options: Any,
) -> Any:
    return rebuild(cA, [[cD]], wavelet, mode, axis, options)


def dwt2(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Sequence[int] = (-2, -1),
    **options: Any,
) -> tuple[Any, ...]:
    """(cA, (cH, cV, cD))"""
    low, *details = _decompose(data, wavelet, mode, 1, two_axes(axes), options, warns=False)[0]
    return low, exchanged(details)


idwt2 = waverec2


def dwtn(
    data: ArrayLike,
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Any,
) -> dict[str, Array]:
    """{"aa": ..., "ad": ..., "da": ..., "dd": ...}"""
    return named(_decompose(data, wavelet, mode, 1, axes, options, warns=False)[0])


def idwtn(
    coeffs: Mapping[str, Any],
    wavelet: Any,
    mode: Any = "symmetric",
    axes: Any = None,
    **options: Any,
) -> Any:
    low, *details = numbered([coeffs])[0]
    return rebuild(low, [details], wavelet, mode, axes, options)
