"""Between PyWavelets' lists, tuples and dictionaries, and levels of numbered bands."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._arrays import Array
from ._bands import Levels, Transform


def rebuild(
    low: Any, details: Levels, wavelet: Any, mode: Any, axes: Any, options: Any, gain: float = 1
) -> Any:
    if not details:
        return low
    given = itertools.chain((low,), *details)
    bands = [None if band is None else np.asarray(band) for band in given]
    for known in bands[: 1 + len(details[0])]:
        if known is not None:
            break
    else:
        raise ValueError("at least one band of the coarsest level must be given")
    transform = Transform.of(known.ndim, axes, wavelet, mode)
    if set(map(len, details)) != {(1 << len(transform.axes)) - 1}:
        raise ValueError(f"the bands are not those of a transform along {len(transform.axes)} axes")
    return (transform if gain == 1 else transform.scaled(gain)).inverse(bands, options)


def first_of(coeffs: Sequence[Any]) -> Any:
    if not isinstance(coeffs, list | tuple) or not coeffs:
        raise ValueError("coeffs must be a list with at least one array")
    return coeffs[0]


def two_axes(axes: Sequence[int]) -> Sequence[int]:
    if len(axes) != 2:
        raise ValueError(f"Expected 2 axes, not {axes}")
    return axes


def exchanged(details: Sequence[Any]) -> tuple[Any, Any, Any]:
    """Between (cH, cV, cD) and the order of the bands' numbers, either way."""
    if not isinstance(details, list | tuple) or len(details) != 3:
        raise ValueError("the details of a level must be a tuple (cH, cV, cD)")
    return details[1], details[0], details[2]


def _keys(axes: int) -> list[str]:
    return list(map("".join, itertools.product("ad", repeat=axes)))


def named(bands: list[Any], first: int = 0) -> dict[str, Array]:
    return dict(zip(_keys(len(bands).bit_length() - 1)[first:], bands[first:], strict=True))


def numbered(levels: Sequence[Mapping[str, Any]]) -> Levels:
    if not all(isinstance(bands, Mapping) for bands in levels):
        raise ValueError("the details of a level must be a dictionary")
    given = {key for bands in levels for key in bands}
    keys = _keys(max(map(len, given), default=1))
    if not given <= set(keys):
        raise ValueError(f"the bands must be some of {keys}, not {sorted(given)}")
    return [[bands.get(key) for key in keys] for bands in levels]
