"""Fourier transforms over rows and columns, as numpy.fft has them, in single precision."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _arrays, _axes, _channels, _core
from ._arrays import COMPLEX64, FLOAT32, Out, Shape, Stack, Type
from ._files import imread
from ._gpu import GpuImage, on_either
from ._keywords import ContextOptions
from ._options import documented
from ._sources import Options
from ._tasks import OPERATIONS, apply, apply_on_gpu

if TYPE_CHECKING:
    from distributed import Client


def _planes(value: Any, name: str, options: Options) -> tuple[Any, str]:
    if _arrays.is_path(value):
        value, options = imread(value, axes=options.get("axes")), {}  # type: ignore[arg-type]
    array = value if type(value) is GpuImage else np.asanyarray(value)
    axes = _arrays.axes_of(value if _arrays.is_lazy(value) else array, name, options, {2: "YX"})
    if 0 in array.shape:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype.kind != "c":
        _arrays.sample_type(array, name)
    return array, axes


def _pairs(array: Any) -> Any:
    """The engine has a complex number as two channels."""
    packed = _arrays.packed(np.asarray(array), array.dtype if array.dtype == complex else COMPLEX64)
    return packed.view(packed.real.dtype).reshape(*packed.shape, 2)


def _transform(
    name: str, array: Any, axes: str, width: int, out: Any, options: Options, client: Client | None
) -> Any:
    """Of each plane and channel. `width` is that of the result."""
    dtype: Type = FLOAT32 if name == "irfft2" else COMPLEX64
    shape: Shape = tuple(width if a == "X" else n for a, n in zip(axes, array.shape, strict=True))
    operation = OPERATIONS[name]
    if type(array) is GpuImage and axes == "YX":
        if (array.dtype == COMPLEX64) == (name == "rfft2"):
            raise TypeError("on the GPU, rfft2 takes a real image and the others take complex64")
        return apply_on_gpu(operation, [(array, None)], out, options, kind=(shape, dtype))
    if _arrays.is_path(out):
        raise TypeError(f"{name} gives an array: no image format holds a spectrum")
    if out is not None and not (isinstance(out, np.ndarray) or _arrays.is_lazy(out)):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out is not None:
        _arrays.check_out(out, shape, dtype)

    order, place = axes.replace("Y", "").replace("X", "") + "YX", None
    if axes != "YX":
        array = _axes.arranged(np.asarray(array), axes, order)
        lead, array = array.shape[:-2], array.reshape(-1, *array.shape[-2:])
        options = {**options, "axes": "TYX" if name == "rfft2" else "TYXC"}
    elif type(out) is np.ndarray and out.dtype == dtype and _arrays.fits(out):
        place = out if dtype == FLOAT32 else _pairs(out)
    if "axes" in options and axes == "YX":
        options = {**options, "axes": None}
    inputs = [array if name == "rfft2" else _pairs(array)]
    result = np.asarray(apply(operation, inputs, place, options, client))
    if place is not None:
        return out
    result = result if dtype == FLOAT32 else result.view(COMPLEX64)[..., 0]
    if axes != "YX":
        result = _axes.arranged(result.reshape(*lead, *result.shape[1:]), order, axes)
    if out is None:
        return result if axes == "YX" else _channels.labelled(result, None, axes)
    out[...] = result
    return out


@on_either
@documented()
def fft2(
    image: Stack,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """numpy.fft.fft2 of a real or complex plane of any size, as complex64."""
    array, axes = _planes(image, "image", options)
    return _transform("fft2", array, axes, array.shape[axes.index("X")], out, options, client)


@on_either
@documented()
def ifft2(
    spectrum: Stack,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """numpy.fft.ifft2, as complex64."""
    array, axes = _planes(spectrum, "spectrum", options)
    return _transform("ifft2", array, axes, array.shape[axes.index("X")], out, options, client)


@on_either
@documented()
def rfft2(
    image: Stack,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """numpy.fft.rfft2: the first columns // 2 + 1 columns of a real plane's spectrum."""
    array, axes = _planes(image, "image", options)
    width = array.shape[axes.index("X")] // 2 + 1
    return _transform("rfft2", array, axes, width, out, options, client)


@on_either
@documented()
def irfft2(
    spectrum: Stack,
    shape: tuple[int, int] | None = None,
    *,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """The float32 plane of which rfft2() gave this. An odd width needs `shape`, or `out`."""
    array, axes = _planes(spectrum, "spectrum", options)
    given = _axes.sizes(array.shape, axes)[-2:]
    sides: Any = getattr(out, "shape", None) if shape is None else tuple(shape)
    if sides is not None and len(sides) == len(axes) > 2:
        sides = _axes.sizes(sides, axes)[-2:]
    wanted = _arrays.size((given[0], 2 * (given[1] - 1)) if sides is None else sides, "shape")
    if (wanted[0], wanted[1] // 2 + 1) != given:
        raise ValueError(f"a plane of shape {wanted} has no spectrum of shape {given}")
    sized = {**options, "width": wanted[1]}
    return _transform("irfft2", array, axes, wanted[1], out, sized, client)


def fft_fast_size(size: int) -> int:
    """The least size from this one up that has no prime factor above 7."""
    if not 1 <= operator.index(size) <= _core.MAX_SIDE:
        raise ValueError(f"size must be in 1..{_core.MAX_SIDE}, not {size}")
    return _core.fft_fast_size(size)
