"""Fourier transforms over rows and columns, as numpy.fft has them, in single precision."""

from __future__ import annotations

import operator
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _gpu
from ._apply import apply
from ._arrays import COMPLEX64, FLOAT32, deliver
from ._gpu import GpuImage, Operand, Source, on_either
from ._keywords import ContextOptions
from ._options import documented


def _plane(value: ArrayLike, name: str) -> Operand:
    plane = value if isinstance(value, GpuImage) else np.asarray(value)
    if plane.ndim != 2 or 0 in plane.shape:
        raise ValueError(f"{name} must be rows x columns, but its shape is {plane.shape}")
    return plane


def _complex(value: ArrayLike, name: str) -> Source:
    plane = _plane(value, name)
    if isinstance(plane, GpuImage):
        if plane.dtype != COMPLEX64:
            raise TypeError(f"on the GPU, {name} must be complex64; rfft2 takes a real one")
        return plane, None
    if plane.dtype.kind != "c":
        _arrays.sample_type(plane, name)
    return _arrays.packed(plane, plane.dtype if plane.dtype == complex else COMPLEX64), None


@on_either
@documented()
def fft2(
    image: ArrayLike, *, out: Operand | None = None, **options: Unpack[ContextOptions]
) -> object:
    """numpy.fft.fft2 of a real or complex plane of any size, as complex64."""
    source = _complex(image, "image")
    return deliver(apply("fft2", source, source[0].shape, COMPLEX64, out, options), out)


@on_either
@documented()
def ifft2(
    spectrum: ArrayLike, *, out: Operand | None = None, **options: Unpack[ContextOptions]
) -> object:
    """numpy.fft.ifft2, as complex64."""
    source = _complex(spectrum, "spectrum")
    return deliver(apply("ifft2", source, source[0].shape, COMPLEX64, out, options), out)


@on_either
@documented()
def rfft2(
    image: ArrayLike, *, out: Operand | None = None, **options: Unpack[ContextOptions]
) -> object:
    """numpy.fft.rfft2: the first columns // 2 + 1 columns of a real plane's spectrum."""
    source = _gpu.source(_plane(image, "image"), "image", {})
    rows, columns = source[0].shape
    return deliver(apply("rfft2", source, (rows, columns // 2 + 1), COMPLEX64, out, options), out)


@on_either
@documented()
def irfft2(
    spectrum: ArrayLike,
    shape: tuple[int, int] | None = None,
    *,
    out: Operand | None = None,
    **options: Unpack[ContextOptions],
) -> object:
    """The float32 plane of which rfft2() gave this. An odd width needs `shape`, or `out`."""
    source = _complex(spectrum, "spectrum")
    given = source[0].shape
    usual = (given[0], 2 * (given[1] - 1))
    wanted = _arrays.size(getattr(out, "shape", usual) if shape is None else shape, "shape")
    if (wanted[0], wanted[1] // 2 + 1) != given:
        raise ValueError(f"a plane of shape {wanted} has no spectrum of shape {given}")
    return deliver(apply("irfft2", source, wanted, FLOAT32, out, options), out)


def fft_fast_size(size: int) -> int:
    """The least size from this one up that has no prime factor above 7."""
    if not 1 <= operator.index(size) <= _core.MAX_SIDE:
        raise ValueError(f"size must be in 1..{_core.MAX_SIDE}, not {size}")
    return _core.fft_fast_size(size)
