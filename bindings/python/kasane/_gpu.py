"""Images that stay on the GPU between calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _channels, _core
from ._arrays import ELEMENTS, Array, Shape, Stack, Type
from ._coefficients import Made, remembering
from ._keywords import ContextOptions
from ._options import documented

_sessions: dict[tuple[int, object], _core.Handle] = {}  # by the fork's generation and the GPU


class GpuImage:
    """An array on the GPU, made by to_gpu() or by an operation on another.

    numpy() and numpy.asarray() read it back, and so does any function without a form for it.
    """

    __slots__ = ("_channels", "_handle", "_made", "_meaning", "dtype", "gpu", "shape")

    def __init__(
        self, neighbour: _core.Handle, options: Mapping[str, object], shape: Shape, dtype: Type
    ) -> None:
        self._handle = _core.new_gpu_image(neighbour, shape, ELEMENTS.index(dtype), options)
        self.gpu = options["gpu"]
        self.shape = shape
        self.dtype = dtype
        self._meaning, self._channels = _channels.SILENT, 0
        self._made: Made | None = None  # of wavelet coefficients

    def _alias(self) -> GpuImage:
        alias = object.__new__(GpuImage)
        for name in self.__slots__:
            setattr(alias, name, getattr(self, name))
        return alias

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def numpy(self, out: Array | None = None) -> Array:
        array = _arrays.target(out, self.shape, self.dtype)
        _core.transfer(self, array)
        delivered: Array = _arrays.deliver(array, out, like=self)
        if self._made and out is None:
            delivered = remembering(delivered, self._made)
        return delivered

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an image on the GPU cannot be read without a copy")
        return np.asanyarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (self.numpy(), self.gpu)

    def __repr__(self) -> str:
        return f"<kasane.GpuImage {self.shape} {self.dtype}>"


Operand: TypeAlias = Array | GpuImage
Source: TypeAlias = tuple[Operand, Array | None]


@documented()
def to_gpu(image: ArrayLike, **options: Unpack[ContextOptions]) -> GpuImage:
    """Uploads an image. Operations on it run on OpenGL, and leave their results there.

    It has no mask: mark missing pixels with NaN or alpha. float64 is held as float32.
    """
    if np.iscomplexobj(image) and np.ndim(image) == 2:
        array, valid = _arrays.packed(np.asarray(image), _arrays.COMPLEX64), _arrays.validity(image)
    else:
        array, valid = _arrays.image(image, "image", options)
    if valid is not None:
        raise ValueError("an image on the GPU has no mask: fill the masked array with NaN")
    gpu = options.get("gpu")
    key = _core.generation(), gpu
    options_there = _on_gl(gpu, options)
    session = _sessions.get(key) or _sessions.setdefault(key, _core.new_gpu_session(options_there))
    uploaded = GpuImage(session, options_there, array.shape, array.dtype)
    _core.transfer(array, uploaded)
    return cast(GpuImage, _channels.like(uploaded, array))


def _restore(array: Array, gpu: Any) -> GpuImage:
    return to_gpu(array, gpu=gpu)


def _on_gl(gpu: object, options: Mapping[str, object]) -> dict[str, object]:
    if options.get("device") == "cpu":
        raise ValueError("an image on the GPU cannot go with device='cpu': call its numpy() first")
    settings = {"gpu": gpu, **options}
    return settings | {"device": "gl"} if options.get("device") in (None, "auto") else settings


def settings(image: GpuImage, options: Mapping[str, object]) -> dict[str, object]:
    """The options of a call that uses this image."""
    return _on_gl(image.gpu, options)


def first(*operands: object) -> GpuImage | None:
    for operand in operands:
        if type(operand) is GpuImage:
            return operand
    return None


def source(value: ArrayLike, name: str, options: Mapping[str, object]) -> Source:
    """As _arrays.image(), but an image on the GPU stays there."""
    if type(value) is GpuImage and value.dtype in _arrays.SAMPLES and value.ndim >= 2:
        return _channels.declared(value, value, options), None
    return _arrays.image(value, name, options)


def target(
    beside: GpuImage, out: Operand | None, shape: Shape, dtype: Type, *inputs: object
) -> Any:
    """Where a graph on the GPU writes: `out`, or else a new image there."""
    if out is None:
        return GpuImage(beside._handle, settings(beside, {}), shape, dtype)
    if not isinstance(out, GpuImage):
        return _arrays.target(out, shape, dtype, *(a for a in inputs if isinstance(a, np.ndarray)))
    if (out.shape, out.dtype) != (shape, dtype):
        raise ValueError(f"out must be {shape} {dtype}, not {out.shape} {out.dtype}")
    return out


def forget_sessions() -> None:
    """Those without images. The others are still needed to bring their images together."""
    for key, session in list(_sessions.items()):
        if _core.is_alone(session):
            del _sessions[key]


Rest = ParamSpec("Rest")


class Operation(Protocol[Rest]):
    """To a type checker: the result is on the GPU if the first argument is."""

    @overload
    def __call__(self, image: GpuImage, *rest: Rest.args, **named: Rest.kwargs) -> GpuImage: ...
    @overload
    def __call__(self, image: Stack, *rest: Rest.args, **named: Rest.kwargs) -> Array: ...


def on_either(function: Callable[Concatenate[Stack, Rest], object]) -> Operation[Rest]:
    return cast("Operation[Rest]", function)
