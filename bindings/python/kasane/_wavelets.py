"""The wavelet transform, what works on its coefficients, and denoising."""

from __future__ import annotations

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _channels, _core, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Stack, Type
from ._axes import sizes
from ._gpu import GpuImage, on_either
from ._keywords import ContextOptions, DenoiseOptions, DwtOptions
from ._options import documented
from ._sources import Options
from ._tasks import OPERATIONS, Client


class BandEnergy(NamedTuple):
    level: int
    band: str
    energy: float  # the sum of squares of the finite coefficients
    share: float  # of all the bands', each weighted by what it adds to the image


def _coefficient_type(given: Type, options: Options) -> Type | None:
    """The type that the wavelet gives them, if these have to be converted to it."""
    if str(options.get("wavelet")).lower() == "int53":
        return np.dtype(np.int32) if given.kind != "f" and given.itemsize < 4 else None
    return None if given.kind == "f" else FLOAT32


def _coefficients(value: Any, options: Options) -> Any:
    if (type(value) is np.ndarray and value.dtype.kind == "f") or _arrays.is_path(value):
        return value
    array = value if hasattr(value, "shape") and hasattr(value, "dtype") else np.asarray(value)
    stored = _coefficient_type(np.dtype(array.dtype), options)
    return array if stored is None else _sources.source(array, "coefficients", options, stored)


@on_either
@documented("dwt")
def dwt(
    image: Stack,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The wavelet coefficients, as one array of the image's shape with the low band top left.

    They are float32, or int32 for "int53". dwt_bands() takes them apart.
    """
    return apply(OPERATIONS["dwt"], [image], out, options, client)


@on_either
@documented("dwt")
def idwt(
    coefficients: Stack,
    *,
    dtype: DTypeLike | None = None,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The image that dwt() made these coefficients from, given the same options.

    It is float32, or int32 for "int53", unless `dtype` or `out` has another type. An integer type
    is rounded and clamped.
    """
    inputs = [_coefficients(coefficients, options)]
    return apply(OPERATIONS["idwt"], inputs, out, options, client, dtype)


@documented("dwt")
def dwt_bands(
    coefficients: ArrayLike, **options: Unpack[DwtOptions]
) -> dict[tuple[int, str], Array]:
    """Views of the bands, by level and name, from (levels, "LL") to (1, "HH").

    Level 1 is the finest. "HL" is high-pass along x, and "LH" along y.
    """
    array = np.asanyarray(coefficients)
    axes = _arrays.axes_of(array, "coefficients", options)
    if array.size == 0:
        raise ValueError(f"coefficients is empty: its shape is {array.shape}")
    views = {}
    for level, band, y, x, rows, columns in _core.dwt_bands(sizes(array.shape, axes)[-2:], options):
        spans = {"Y": slice(y, y + rows), "X": slice(x, x + columns)}
        views[level, band] = array[tuple(spans.get(axis, slice(None)) for axis in axes)]
    return views


@documented("dwt")
def dwt_energy(coefficients: ArrayLike, **options: Unpack[DwtOptions]) -> list[BandEnergy]:
    """The energy of each band: the finest first, and LL last."""
    array, valid = _arrays.image(coefficients, "coefficients", options)
    if stored := _coefficient_type(array.dtype, options):
        array = _channels.declared(_arrays.packed(np.asarray(array), stored), array, {})
    return [BandEnergy(*row) for row in _core.dwt_energy((array, valid), options)]


@on_either
@documented("dwt")
def dwt_keep(
    coefficients: Stack,
    fraction: float,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """Zeroes all but this fraction of the coefficients: those that add most to the image."""
    if not 0 <= fraction <= 1:
        raise ValueError(f"the fraction to keep must be in 0..1, not {fraction}")
    inputs, kept = [_coefficients(coefficients, options)], {**options, "keep": float(fraction)}
    return apply(OPERATIONS["dwt_keep"], inputs, out, kept, client)


@on_either
@documented("dwt")
def dwt_picture(
    coefficients: Stack,
    *,
    gain: float = 1.0,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The bands for people to look at, as uint8. `gain` is the contrast of the detail bands."""
    given: Any = coefficients
    if type(given) is np.ndarray and given.shape[2:] == (1,) and not options.get("axes"):
        given = given[:, :, 0]
    inputs, shown = [_coefficients(given, options)], {**options, "gain": float(gain)}
    return apply(OPERATIONS["dwt_picture"], inputs, out, shown, client)


@on_either
@documented("denoise")
def denoise(
    image: Stack,
    *,
    dtype: DTypeLike | None = None,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DenoiseOptions],
) -> object:
    """Removes white noise, shot noise and grain, which it measures in the image.

    `quality="best"` filters groups of similar blocks, across slices or aligned frames too.
    run("denoise", image) also tells what noise was found.

    The result has the image's type, unless `dtype` or `out` has another. Colour is denoised as luma
    and chroma, and other bands each on its own. Alpha, masked pixels and
    values that are not finite stay as they are, and have no effect on the others.
    """
    return apply(OPERATIONS["denoise"], [image], out, options, client, dtype)


@documented()
def estimate_noise(image: ArrayLike, **options: Unpack[ContextOptions]) -> tuple[float, ...]:
    """The noise's deviation if it is white: in each band; colour has luma and two chromas."""
    given = _arrays.plane(image, "image", options)
    said = {**options, "axes": "YXC" if given.ndim == 3 else None} if "axes" in options else options
    if given.ndim == 3 and given.shape[2] > _core.MAX_CHANNELS:
        bands = (_arrays.image(given[:, :, i], "image", {}) for i in range(given.shape[2]))
        return tuple(_core.estimate_noise(band, options)[0] for band in bands)
    return _core.estimate_noise(_arrays.image(given, "image", said), options)
