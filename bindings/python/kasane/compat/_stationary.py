"""PyWavelets' stationary transforms, at any size."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._dwtn import most_levels
from ._bands import STATIONARY, Levels, Transform
from ._layouts import exchanged, first_of, named, numbered, rebuild, two_axes


def swt_max_level(input_len: int) -> int:
    """How often 2 divides the length, which is PyWavelets' limit and swt()'s default."""
    return operator.index(input_len & -input_len).bit_length() - 1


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
    transform = Transform.of(array.ndim, axes, wavelet, STATIONARY)
    most = most_levels(max(array.shape[axis] for axis in transform.axes))
    if start < 0 or not 1 <= level <= most - start:
        raise ValueError(f"level must be given, and be from 1 to {most} with start_level")
    transform = transform._replace(skipped_levels=start)
    return (transform.scaled(0.5**0.5) if norm else transform).forward(
        array, level, options, not trims
    )


def swt(
    data: ArrayLike,
    wavelet: Any,
    level: int | None = None,
    start_level: int = 0,
    axis: int = -1,
    trim_approx: bool = False,
    norm: bool = False,
    **options: Any,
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
    **options: Any,
) -> list[Any]:
    """[(cA_n, (cH_n, cV_n, cD_n)), ...], or with `trim_approx` as wavedec2()."""
    levels = _stationary(
        data, wavelet, level, start_level, two_axes(axes), trim_approx, norm, options
    )
    pairs = [(bands[0], exchanged(bands[1:])) for bands in levels]
    return [levels[0][0], *(details for _, details in pairs)] if trim_approx else pairs


def swtn(
    data: ArrayLike,
    wavelet: Any,
    level: int,
    start_level: int = 0,
    axes: Any = None,
    trim_approx: bool = False,
    norm: bool = False,
    **options: Any,
) -> list[Any]:
    """A dictionary as dwtn()'s for each level, or with `trim_approx` as wavedecn()."""
    levels = _stationary(data, wavelet, level, start_level, axes, trim_approx, norm, options)
    return [levels[0][0]] * trim_approx + [named(bands, trim_approx) for bands in levels]


def _trimmed(coeffs: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    if isinstance(first_of(coeffs), list | tuple):
        return coeffs[0][0], [details for _, details in coeffs]
    return coeffs[0], coeffs[1:]


def iswt(
    coeffs: Sequence[Any],
    wavelet: Any,
    norm: bool = False,
    axis: int = -1,
    **options: Any,
) -> Any:
    low, levels = _trimmed(coeffs)
    details = [[band] for band in levels]
    return rebuild(low, details, wavelet, STATIONARY, axis, options, 2 ** (norm / 2))


def iswt2(
    coeffs: Sequence[Any],
    wavelet: Any,
    norm: bool = False,
    axes: Sequence[int] = (-2, -1),
    **options: Any,
) -> Any:
    low, levels = _trimmed(coeffs)
    details = [list(exchanged(bands)) for bands in levels]
    return rebuild(low, details, wavelet, STATIONARY, two_axes(axes), options, 2 ** (norm / 2))


def iswtn(
    coeffs: Sequence[Any],
    wavelet: Any,
    axes: Any = None,
    norm: bool = False,
    **options: Any,
) -> Any:
    is_trimmed = not isinstance(first_of(coeffs), Mapping)
    levels = numbered(coeffs[is_trimmed:])
    low, details = coeffs[0] if is_trimmed else levels[0][0], [bands[1:] for bands in levels]
    return rebuild(low, details, wavelet, STATIONARY, axes, options, 2 ** (norm / 2))
