"""The wavelet transform, what works on its coefficients, and denoising."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _channels, _core, _gpu
from ._apply import apply, own_type
from ._arrays import ELEMENTS, UINT8, Array, Type, deliver
from ._gpu import Operand, Source, on_either
from ._keywords import ContextOptions, DenoiseOptions, DwtOptions
from ._options import documented


class BandEnergy(NamedTuple):
    level: int
    band: str
    energy: float  # the sum of squares of the finite coefficients
    share: float  # of all the bands', each weighted by what it adds to the image


def _coefficients(
    value: ArrayLike, function: str, options: Mapping[str, object]
) -> tuple[Source, Type]:
    """With the type that the wavelet gives them, which integers are converted to."""
    array, valid = _gpu.source(value, "coefficients", options)
    dtype = ELEMENTS[_core.dwt_type(function, options)]
    if array.dtype.kind != "f" and (dtype.kind == "f" or array.dtype.itemsize < 4):
        array = _channels.declared(_arrays.packed(np.asarray(array), dtype), array, {})
    return (array, valid), dtype


@on_either
@documented("dwt")
def dwt(image: ArrayLike, *, out: Operand | None = None, **options: Unpack[DwtOptions]) -> object:
    """The wavelet coefficients, as one array of the image's shape with the low band top left.

    They are float32, or int32 for "int53". dwt_bands() takes them apart.
    """
    source = _gpu.source(image, "image", options)
    dtype = ELEMENTS[_core.dwt_type("dwt", options)]
    return deliver(apply("dwt", source, source[0].shape, dtype, out, options), out, like=source[0])


@on_either
@documented("dwt")
def idwt(
    coefficients: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    out: Operand | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The image that dwt() made these coefficients from, given the same options.

    It is float32, or int32 for "int53", unless `dtype` or `out` has another type. An integer type
    is rounded and clamped.
    """
    source, natural = _coefficients(coefficients, "idwt", options)
    dtype = _arrays.result_type(dtype, out, natural)
    return deliver(apply("idwt", source, source[0].shape, dtype, out, options), out, like=source[0])


@documented("dwt")
def dwt_bands(
    coefficients: ArrayLike, **options: Unpack[DwtOptions]
) -> dict[tuple[int, str], Array]:
    """Views of the bands, by level and name, from (levels, "LL") to (1, "HH").

    Level 1 is the finest. "HL" is high-pass along x, and "LH" along y.
    """
    array = np.asanyarray(coefficients)
    _arrays.check_axes(array, "coefficients")
    return {
        (level, band): array[y : y + rows, x : x + columns]
        for level, band, y, x, rows, columns in _core.dwt_bands(array.shape[:2], options)
    }


@documented("dwt")
def dwt_energy(coefficients: ArrayLike, **options: Unpack[DwtOptions]) -> list[BandEnergy]:
    """The energy of each band: the finest first, and LL last."""
    source, _ = _coefficients(np.asanyarray(coefficients), "dwt_energy", options)
    return [BandEnergy(*row) for row in _core.dwt_energy(source, options)]


@on_either
@documented("dwt")
def dwt_keep(
    coefficients: ArrayLike,
    fraction: float,
    *,
    out: Operand | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """Zeroes all but this fraction of the coefficients: those that add most to the image."""
    source, dtype = _coefficients(coefficients, "dwt_keep", options)
    kept = apply("dwt_keep", source, source[0].shape, dtype, out, options, (fraction,))
    return deliver(kept, out, like=source[0])


@on_either
@documented("dwt")
def dwt_picture(
    coefficients: ArrayLike,
    *,
    gain: float = 1.0,
    out: Operand | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The bands for people to look at, as uint8. `gain` is the contrast of the detail bands."""
    source, _ = _coefficients(coefficients, "dwt_picture", options)
    rows, columns, *_ = source[0].shape
    colours = _core.dwt_picture_channels(source)
    shape = (rows, columns, colours) if colours > 1 else (rows, columns)
    return deliver(apply("dwt_picture", source, shape, UINT8, out, options, (gain,)), out)


@on_either
@documented("denoise")
def denoise(
    image: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    out: Operand | None = None,
    **options: Unpack[DenoiseOptions],
) -> object:
    """Removes white noise by shrinking wavelet coefficients.

    The result has the image's type, unless `dtype` or `out` has another. Colour is denoised as luma
    and chroma, and other bands each on its own. Alpha, masked pixels and
    values that are not finite stay as they are, and have no effect on the others.
    """
    source = _gpu.source(image, "image", options)
    dtype = _arrays.result_type(dtype, out, own_type(image, source[0]))
    result = apply("denoise", source, source[0].shape, dtype, out, options)
    return deliver(result, out, _arrays.is_masked(image), source[1], source[0])


@documented()
def estimate_noise(image: ArrayLike, **options: Unpack[ContextOptions]) -> tuple[float, ...]:
    """The noise's deviation as denoise() sees it: in each band; colour has luma and two chromas."""
    return _core.estimate_noise(_arrays.image(image, "image", options), options)
