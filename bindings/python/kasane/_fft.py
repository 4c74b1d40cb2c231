"""Fourier transforms of planes and volumes, as numpy.fft has them, in single precision."""

from __future__ import annotations

import operator
from typing import Any, Unpack, cast

import numpy as np

from . import _arrays, _axes, _channels, _core, _sources
from ._apply import apply, apply_on_gpu, are_plain
from ._arrays import COMPLEX64, FLOAT32, Array, Out, Stack
from ._gpu import GpuImage, on_either
from ._keywords import ContextOptions
from ._options import documented
from ._sources import Options
from ._tasks import OPERATIONS, Client


def _planes(value: Any, options: Options) -> tuple[Any, str]:
    is_plane = type(value) is np.ndarray and value.ndim == 2 and value.size
    if is_plane and options.get("axes", "YX") == "YX":
        return value, "YX"
    value = _arrays.loaded(value, options) if _arrays.is_path(value) else value
    array = value if type(value) is GpuImage else np.asanyarray(value)
    if 0 in array.shape:
        raise ValueError(f"the input is empty: its shape is {array.shape}")
    named = value if _arrays.is_lazy(value) else array
    return array, _arrays.axes_of(named, "the input", options, {2: "YX"})


def _complex(array: Any) -> Any:
    if array.dtype.kind != "c":
        _arrays.sample_type(array, "the input")
    return _arrays.packed(np.asarray(array), array.dtype if array.dtype == complex else COMPLEX64)


def _transform_stack(name: str, array: Any, axes: str, options: Options, client: Any) -> Any:
    """Every plane of every channel is a time, and a complex number is two channels."""
    order = axes.replace("Y", "").replace("X", "") + "YX"
    turned = _axes.arranged(np.asarray(array), axes, order)
    planes = turned.reshape(-1, *turned.shape[-2:])
    if name != "rfft2":
        planes = _complex(planes)
        planes = planes.view(planes.real.dtype).reshape(*planes.shape, 2)
    said = {**options, "axes": "TYXC"[: planes.ndim]}
    result = np.asarray(apply(OPERATIONS[name], [planes], None, said, client))
    result = result if name == "irfft2" else result.view(COMPLEX64)[..., 0]
    return _axes.arranged(result.reshape(*turned.shape[:-1], -1), order, axes)


def _transform(name: str, value: Any, out: Any, options: Any, client: Client | None) -> Any:
    array, axes = _planes(value, options)
    operation, dtype = OPERATIONS[name], FLOAT32 if name == "irfft2" else COMPLEX64
    width = array.shape[1] // 2 + 1 if name == "rfft2" else options.get("width", array.shape[1])
    if axes == "YX" and type(array) is GpuImage:
        if (array.dtype == COMPLEX64) == (name == "rfft2"):
            raise TypeError("on the GPU, rfft2 takes a real image and the others take complex64")
        kind = (array.shape[0], width), dtype
        return apply_on_gpu(operation, [(array, None)], out, options, kind=kind)
    if axes == "YX" and (out is None or not _arrays.is_lazy(out)):
        image = (
            _complex(array)
            if name != "rfft2"
            else array
            if are_plain([array], {})
            else _arrays.image(array, "image", {})
        )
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
    return _transform("fft2", image, out, options, client)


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
    return _transform("ifft2", spectrum, out, options, client)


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
    return _transform("rfft2", image, out, options, client)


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
    array, axes = _planes(spectrum, options)
    given = _axes.sizes(array.shape, axes)[-2:]
    sides = getattr(out, "shape", (given[0], 2 * given[1] - 2)) if shape is None else shape
    wanted = _sources.plane_size(sides, array, {"axes": axes})
    if (wanted[0], wanted[1] // 2 + 1) != given:
        raise ValueError(f"a plane of shape {wanted} has no spectrum of shape {given}")
    return _transform("irfft2", array, out, {**options, "axes": axes, "width": wanted[1]}, client)


def _volumes(value: Any, options: Options) -> tuple[Any, str, str]:
    """The array with Z, Y and X last; the axes that it had; and those that it has now."""
    value = _arrays.loaded(value, options) if _arrays.is_path(value) else value
    array = np.asanyarray(value)
    if 0 in array.shape:
        raise ValueError(f"the input is empty: its shape is {array.shape}")
    named = value if _arrays.is_lazy(value) else array
    axes = _arrays.axes_of(named, "the input", options, {2: "YX", 3: "ZYX"})
    if "Z" not in axes and len(axes) > 2:
        raise ValueError(f"the input's axes are {axes}, but a volume has Z: say so with axes=")
    order = "".join(axis for axis in axes if axis not in "ZYX") + "ZYX"
    return _axes.arranged(np.asarray(array), axes, order), axes, order


def _transform_volumes(name: str, value: Any, shape: Any, out: Any, options: Any) -> Array:
    volumes, axes, order = _volumes(value, options)
    *others, slices, height, given = volumes.shape
    width = given // 2 + 1 if name == "rfftn" else given
    if name == "irfftn":
        sides = getattr(out, "shape", None) if shape is None else shape
        sides = (slices, height, 2 * given - 2) if sides is None else tuple(sides)
        named = dict(zip(axes if len(sides) == len(axes) else "ZYX", sides, strict=False))
        width = named.get("X", 0)
        if (named.get("Z", 1), named.get("Y"), width // 2 + 1) != (slices, height, given):
            raise ValueError(
                f"an array of shape {sides} has no spectrum of shape {np.shape(value)}"
            )
    if name == "rfftn" and volumes.dtype.kind == "c":
        raise TypeError("rfftn takes a real volume; fftn takes a complex one")

    result = _arrays.empty(
        (*others, slices, height, width), FLOAT32 if name == "irfftn" else COMPLEX64
    )
    arranged = _axes.arranged(result, order, axes)
    if out is not None:
        _arrays.check_out(out, arranged.shape, result.dtype)
    settings = {key: setting for key, setting in options.items() if key != "axes"}
    kind = name.endswith("rfftn"), name.startswith("i")
    for index in np.ndindex(*others):
        rows = volumes[index].reshape(-1, given)
        source = _arrays.pixels(rows, "the input") if name == "rfftn" else _complex(rows)
        _core.transform_volume(
            name, *kind, source, slices, result[index].reshape(-1, width), settings
        )
    if out is not None:
        out[...] = arranged
    return cast(Array, arranged if out is None else out)


@documented()
def fftn(volume: Stack, *, out: Out | None = None, **options: Unpack[ContextOptions]) -> Array:
    """numpy.fft.fftn over Z, Y and X, as complex64. Three dimensions are ZYX; more need axes=."""
    return _transform_volumes("fftn", volume, None, out, options)


@documented()
def ifftn(spectrum: Stack, *, out: Out | None = None, **options: Unpack[ContextOptions]) -> Array:
    """numpy.fft.ifftn over Z, Y and X, as complex64."""
    return _transform_volumes("ifftn", spectrum, None, out, options)


@documented()
def rfftn(volume: Stack, *, out: Out | None = None, **options: Unpack[ContextOptions]) -> Array:
    """numpy.fft.rfftn: the first columns // 2 + 1 columns of a real volume's spectrum."""
    return _transform_volumes("rfftn", volume, None, out, options)


@documented()
def irfftn(
    spectrum: Stack,
    shape: tuple[int, ...] | None = None,
    *,
    out: Out | None = None,
    **options: Unpack[ContextOptions],
) -> Array:
    """The float32 volume of which rfftn() gave this. An odd width needs `shape`, or `out`."""
    return _transform_volumes("irfftn", spectrum, shape, out, options)


def fft_fast_size(size: int) -> int:
    """The least size from this one up that has no prime factor above 7."""
    if not 1 <= operator.index(size) <= _core.MAX_SIDE:
        raise ValueError(f"size must be in 1..{_core.MAX_SIDE}, not {size}")
    return _core.fft_fast_size(size)
