"""Fourier transforms over rows and columns, as numpy.fft has them, in single precision."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._apply import apply
from ._arrays import COMPLEX64, FLOAT32, Array, deliver
from ._keywords import ContextOptions
from ._options import documented


def _plane(value: ArrayLike, name: str) -> Array:
    array = np.asarray(value)
    if array.ndim != 2:
        raise ValueError(f"{name} must be rows x columns, but its shape is {array.shape}")
    return array


def _pairs(spectrum: Array) -> Array:
    """A complex array as two channels."""
    return np.asarray(spectrum)[:, :, None].view(spectrum.real.dtype)


def _complex(value: ArrayLike, name: str) -> Array:
    array = _plane(value, name)
    if array.dtype.kind != "c":
        _arrays.sample_type(array, name)
    dtype = array.dtype if array.dtype == np.complex128 else COMPLEX64
    return _pairs(_arrays.packed(array, dtype))


def _spectrum(
    name: str, source: Array, columns: int, out: Array | None, options: Mapping[str, object]
) -> Array:
    result = _arrays.target(out, (len(source), columns), COMPLEX64, source)
    _core.apply(name, source, None, _pairs(result), (), options)
    return deliver(result, out)


@documented()
def fft2(image: ArrayLike, *, out: Array | None = None, **options: Unpack[ContextOptions]) -> Array:
    """numpy.fft.fft2 of a real or complex plane of any size, as complex64."""
    source = _complex(image, "image")
    return _spectrum("fft2", source, source.shape[1], out, options)


@documented()
def ifft2(
    spectrum: ArrayLike, *, out: Array | None = None, **options: Unpack[ContextOptions]
) -> Array:
    """numpy.fft.ifft2, as complex64."""
    source = _complex(spectrum, "spectrum")
    return _spectrum("ifft2", source, source.shape[1], out, options)


@documented()
def rfft2(
    image: ArrayLike, *, out: Array | None = None, **options: Unpack[ContextOptions]
) -> Array:
    """numpy.fft.rfft2: the first columns // 2 + 1 columns of a real plane's spectrum."""
    source = _arrays.pixels(_plane(image, "image"), "image")
    return _spectrum("rfft2", source, source.shape[1] // 2 + 1, out, options)


@documented()
def irfft2(
    spectrum: ArrayLike,
    shape: tuple[int, int] | None = None,
    *,
    out: Array | None = None,
    **options: Unpack[ContextOptions],
) -> Array:
    """The float32 plane of which rfft2() gave this. An odd width needs `shape`, or `out`."""
    source = _complex(spectrum, "spectrum")
    usual = (len(source), 2 * (source.shape[1] - 1))
    wanted = _arrays.size(getattr(out, "shape", usual) if shape is None else shape, "shape")
    if (wanted[0], wanted[1] // 2 + 1) != source.shape[:2]:
        raise ValueError(f"a plane of shape {wanted} has no spectrum of shape {source.shape[:2]}")
    return deliver(apply("irfft2", (source, None), wanted, FLOAT32, out, options), out)


def fft_fast_size(size: int) -> int:
    """The least size from this one up that has no prime factor above 7."""
    if not 1 <= operator.index(size) <= _core.MAX_SIDE:
        raise ValueError(f"size must be in 1..{_core.MAX_SIDE}, not {size}")
    return _core.fft_fast_size(size)
