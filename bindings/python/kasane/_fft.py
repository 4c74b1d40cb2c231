"""Fourier transforms over rows and columns, as numpy.fft has them, in single precision."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _arrays, _axes, _channels, _core
from ._apply import apply, apply_on_gpu
from ._arrays import COMPLEX64, FLOAT32, Out, Stack
from ._files import imread
from ._gpu import GpuImage, on_either
from ._keywords import ContextOptions
from ._options import documented
from ._sources import Options
from ._tasks import OPERATIONS

if TYPE_CHECKING:
    from distributed import Client


def _planes(value: Any, name: str, options: Options) -> tuple[Any, str]:
    is_plane = type(value) is np.ndarray and value.ndim == 2 and value.dtype.kind in "uifc"
    if is_plane and value.size and "axes" not in options:
        return value, "YX"
    if _arrays.is_path(value):
        value, options = imread(value, axes=options.get("axes")), {}  # type: ignore[arg-type]
    array = value if type(value) is GpuImage else np.asanyarray(value)
    axes = _arrays.axes_of(value if _arrays.is_lazy(value) else array, name, options, {2: "YX"})
    if 0 in array.shape:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.dtype.kind != "c":
        _arrays.sample_type(array, name)
    return array, axes


def _operand(name: str, array: Any) -> Any:
    if name == "rfft2":
        return array
    return _arrays.packed(np.asarray(array), array.dtype if array.dtype == complex else COMPLEX64)


def _transform_stack(name: str, array: Any, axes: str, options: Options, client: Any) -> Any:
    """Every plane of every channel is a time, and a complex number is two channels."""
    order = axes.replace("Y", "").replace("X", "") + "YX"
    turned = _axes.arranged(np.asarray(array), axes, order)
    planes = _operand(name, turned.reshape(-1, *turned.shape[-2:]))
    if name != "rfft2":
        planes = planes.view(planes.real.dtype).reshape(*planes.shape, 2)
    said = {**options, "axes": "TYXC"[: planes.ndim]}
    result = np.asarray(apply(OPERATIONS[name], [planes], None, said, client))
    result = result if name == "irfft2" else result.view(COMPLEX64)[..., 0]
    return _axes.arranged(result.reshape(*turned.shape[:-1], -1), order, axes)


def _transform(
    name: str, array: Any, axes: str, width: int, out: Any, options: Options, client: Client | None
) -> Any:
    """`width` is that of the result."""
    operation, dtype = OPERATIONS[name], FLOAT32 if name == "irfft2" else COMPLEX64
    if axes == "YX" and type(array) is GpuImage:
        if (array.dtype == COMPLEX64) == (name == "rfft2"):
            raise TypeError("on the GPU, rfft2 takes a real image and the others take complex64")
        kind = (array.shape[0], width), dtype
        return apply_on_gpu(operation, [(array, None)], out, options, kind=kind)
    if axes == "YX" and (out is None or not _arrays.is_lazy(out)):
        image = _arrays.image(array, "image", {}) if name == "rfft2" else _operand(name, array)
        result = _arrays.target(out, (array.shape[0], width), dtype, array)
        _core.run_task(operation.handle, name, [image], [result], -1, False, options)
        return _arrays.deliver(result, out)
    if out is not None and not (isinstance(out, np.ndarray) or _arrays.is_lazy(out)):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    result = _transform_stack(name, array, axes, options, client)
    if out is None:
        return _channels.labelled(result, None, axes)
    _arrays.check_out(out, result.shape, dtype)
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
