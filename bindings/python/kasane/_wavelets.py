"""The wavelet transform, what works on its coefficients, and denoising."""

from __future__ import annotations

import os
from typing import Any, NamedTuple, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _channels, _core, _dwtn, _sources
from ._apply import apply
from ._arrays import FLOAT32, Array, Out, Stack, Type
from ._coefficients import DECISIVE, Made, can_remember, forgetting, made_of, remembering, unmasked
from ._dwtn import Filters
from ._gpu import GpuImage, on_either
from ._keywords import ContextOptions, DenoiseOptions, DwtOptions
from ._options import documented
from ._sources import Options
from ._tasks import OPERATIONS, Client
from ._wavelet_options import decisive, gathered, recalled, settled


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
    value = forgetting(value)
    if (type(value) is np.ndarray and value.dtype.kind == "f") or _arrays.is_path(value):
        return value
    array = value if hasattr(value, "shape") and hasattr(value, "dtype") else np.asarray(value)
    stored = _coefficient_type(np.dtype(array.dtype), options)
    return array if stored is None else _sources.source(array, "coefficients", options, stored)


def _array_like(value: Any) -> Any:
    is_paths = isinstance(value, list | tuple) and value and _arrays.is_path(value[0])
    return np.asanyarray(value) if isinstance(value, list | tuple) and not is_paths else value


def _is_masked_file(value: Any, options: Options) -> bool:
    if not _arrays.is_path(value) or not os.path.isfile(value):
        return False
    return _sources.origin_of(_sources.files(value), options).masked


def _image_coefficients(
    coefficients: Any, options: Options, function: str
) -> tuple[dict[str, Any], Made | None]:
    known, made = recalled(coefficients, options)
    if "along" in known:
        raise ValueError(
            f"{function}() takes only the decimated transform along YX, with a wavelet"
        )
    return known, made


@on_either
@documented("dwt")
def dwt(
    image: Stack,
    *,
    along: str | None = None,
    stationary: bool = False,
    filters: Filters | None = None,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The wavelet coefficients, as one array of the image's shape with the low band top left.

    They are float32, or int32 for "int53", and remember these options and the image's mask.
    dwt_bands() takes them apart.

    Parameters
    ----------
    along
        The axes to transform: "X" for signals, "ZYX" for a volume. The default is "YX".
    stationary
        As swt().
    filters
        In place of a wavelet: dec_lo, dec_hi, rec_lo and rec_hi, or a file or a Wavelet with them.
    """
    is_usual = along in (None, "X") and not stationary and filters is out is None
    if is_usual and _dwtn.is_plain_signal(image, options):
        bands = _dwtn.transform_signal(cast(Array, image), options, inverse=False)
        return remembering(bands, Made(decisive(options) | {"along": "X"}, "X", bands.shape, None))
    given = _array_like(image)
    known = settled(gathered(options, along, stationary or None, filters), given)
    if _arrays.is_path(out) and "along" in known:
        return _dwtn.through_files("dwtn", given, out, known)
    if "along" in known:
        given, axes = _dwtn.in_memory(given, "image", known)
    elif out is None and client is None and _is_masked_file(given, known):
        given = _arrays.loaded(given, known)
    given, hidden = unmasked(given) if can_remember(out) else (given, None)
    if "along" in known:
        result = _dwtn.transform(given, axes, out, known, inverse=False)
    else:
        result = apply(OPERATIONS["dwt"], [forgetting(given)], out, known, client)
        said = known if hasattr(given, "shape") else {}
        axes = _arrays.axes_of(result, "image", said) if can_remember(out) else ""
    if not can_remember(out):
        return result
    return remembering(result, Made(decisive(known), axes, result.shape, hidden))


@on_either
@documented("dwt")
def idwt(
    coefficients: Stack,
    *,
    along: str | None = None,
    stationary: bool | None = None,
    filters: Filters | None = None,
    dtype: DTypeLike | None = None,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[DwtOptions],
) -> object:
    """The image that dwt() or swt() made these coefficients from, with its mask.

    Only coefficients that do not remember their options, and have no note in their file, need them.
    The image is float32, or int32 for "int53", unless `dtype` or `out` has another type. An integer
    type is rounded and clamped.
    """
    if along is None and stationary is None and filters is None and dtype is None and out is None:
        made = made_of(coefficients)
        if made and not made.hidden and options.keys().isdisjoint(DECISIVE):
            known, bands = {**made.options, **options}, forgetting(coefficients)
            is_usual = known.pop("along", "") and "filters" not in known
            if is_usual and _dwtn.is_plain_signal(bands, known):
                return _dwtn.transform_signal(bands, known, inverse=True)
    given = _array_like(coefficients)
    known, made = recalled(given, gathered(options, along, stationary, filters), warns=True)
    if "along" not in known:
        result = apply(OPERATIONS["idwt"], [_coefficients(given, known)], out, known, client, dtype)
    else:
        result = _dwtn.invert(forgetting(given), made and made.axes, out, known, dtype)
    if made and made.hidden and (out is None or _arrays.is_masked(out)):
        return made.hidden.restored(result)
    return result


@documented("dwt")
def swt(
    image: Stack,
    *,
    along: str | None = None,
    filters: Filters | None = None,
    out: Out | None = None,
    **options: Unpack[DwtOptions],
) -> Array:
    """The stationary transform, of any size: bands of the image's shape along a new first axis.

    The low band is first, and then come the details of each level, the coarsest first: for an
    image, HL, LH and HH. The keywords are those of dwt().
    """
    return dwt(image, along=along, stationary=True, filters=filters, out=out, **options)


@documented("dwt")
def iswt(
    coefficients: Stack,
    *,
    along: str | None = None,
    filters: Filters | None = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    **options: Unpack[DwtOptions],
) -> Array:
    """The image that swt() made these bands from. The keywords are those of idwt()."""
    return idwt(
        coefficients, along=along, stationary=True, filters=filters, dtype=dtype, out=out, **options
    )


@documented("dwt")
def dwt_bands(
    coefficients: ArrayLike,
    *,
    along: str | None = None,
    stationary: bool | None = None,
    **options: Unpack[DwtOptions],
) -> dict[tuple[int, str], Array]:
    """Views of the bands, by level and name, from (levels, "LL") to (1, "HH").

    Level 1 is the finest. A name has a letter for each axis that was transformed, from X to T: "HL"
    is high-pass along x, and "LH" along y.
    """
    array = np.asanyarray(coefficients)
    known, made = recalled(array, gathered(options, along, stationary, None))
    known.setdefault("along", "YX")
    axes = made.axes if made else _dwtn.in_memory(array, "coefficients", known, inverse=True)[1]
    if array.size == 0:
        raise ValueError(f"coefficients is empty: its shape is {array.shape}")
    return _dwtn.bands_of(forgetting(array), axes, known)


@documented("dwt")
def dwt_energy(coefficients: ArrayLike, **options: Unpack[DwtOptions]) -> list[BandEnergy]:
    """The energy of each band: the finest first, and LL last."""
    known, _ = _image_coefficients(coefficients, options, "dwt_energy")
    array, valid = _arrays.image(forgetting(coefficients), "coefficients", known)
    if stored := _coefficient_type(array.dtype, known):
        array = _channels.declared(_arrays.packed(np.asarray(array), stored), array, {})
    return [BandEnergy(*row) for row in _core.dwt_energy((array, valid), known)]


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
    known, made = _image_coefficients(coefficients, options, "dwt_keep")
    inputs, kept = [_coefficients(coefficients, known)], {**known, "keep": float(fraction)}
    result = apply(OPERATIONS["dwt_keep"], inputs, out, kept, client)
    return remembering(result, made) if made and can_remember(out) else result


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
    known, _ = _image_coefficients(coefficients, options, "dwt_picture")
    given = forgetting(coefficients)
    if type(given) is np.ndarray and given.shape[2:] == (1,) and not options.get("axes"):
        given = given[:, :, 0]
    inputs, shown = [_coefficients(given, known)], {**known, "gain": float(gain)}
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
