"""Resampling to the nearest pixel keeps 64-bit integers, which the engine has no type for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Array


def are_long(dtype: Any, options: Mapping[str, object]) -> bool:
    is_nearest = options.get("interpolation") == "nearest"
    return is_nearest and isinstance(dtype, np.dtype) and dtype.kind in "iu" and dtype.itemsize == 8


def by_halves(
    labels: Array, fill: Any, out: Array | None, resample: Callable[[Array, int], Array]
) -> Array:
    """The nearest pixel is the same for the upper and the lower 32 bits."""
    labels = np.ma.asanyarray(labels) if _arrays.is_masked(out) else labels
    limits = np.iinfo(labels.dtype)
    fill = 0 if fill in (None, "auto") or math.isnan(fill) else fill
    whole = round(min(max(fill, limits.min), limits.max))
    high, low = (
        resample((labels >> shift).astype(np.uint32), whole >> shift & 0xFFFFFFFF)
        for shift in (32, 0)
    )
    joined: Array = high.astype(labels.dtype.newbyteorder("=")) << 32 | low
    if out is None:
        return joined
    _arrays.check_out(out, joined.shape, joined.dtype)
    out[...] = joined
    return out
