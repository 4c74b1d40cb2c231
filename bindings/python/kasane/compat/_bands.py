"""PyWavelets' transforms as one: any axes, any levels, decimated or stationary. Coefficients are a
list of levels, the coarsest first. A level lists its bands by the numbers of <kasane/dwtn.h>."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from .. import _arrays, _core
from .._arrays import ELEMENTS, Array, Shape, Type
from .._dwtn import Spec, bank_of

Levels: TypeAlias = list[list[Any]]

# In the order of ks_extension, from 1.
MODES = (
    "zero", "constant", "symmetric", "reflect", "periodic", "smooth", "antisymmetric",
    "antireflect", "periodization",
)  # fmt: skip
STATIONARY = "stationary"  # in place of a mode


@functools.cache
def _named_bank(name: str) -> bytes:
    try:
        return _core.wavelet_bank({"wavelet": name})
    except ValueError:
        raise ValueError(
            f"Unknown wavelet name {name!r}: see wavelist(), or give a Wavelet with a filter_bank"
        ) from None


def bank_for(wavelet: Any) -> bytes:
    return _named_bank(wavelet) if isinstance(wavelet, str) else bank_of(wavelet.filter_bank)


def taps_of(bank: bytes) -> int:
    return len(bank) // (4 * 8)


def band_length(length: int, taps: int, mode: str) -> int:
    if mode == STATIONARY:
        return length
    return (length + (1 if mode == "periodization" else taps - 1)) // 2


def _each_axis(value: Any, count: int, name: str) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) not in (1, count):
        raise ValueError(f"give one {name}, or one for each of the {count} axes")
    return values * (count // len(values))


def _computed_type(*arrays: Array) -> Type:
    """Single precision stays, and all else is double."""
    is_single = all(array.dtype.char in "efF" for array in arrays)
    is_complex = any(array.dtype.kind == "c" for array in arrays)
    return np.dtype(("dD", "fF")[is_single][is_complex])


@dataclass(frozen=True)
class Transform:
    axes: tuple[int, ...]
    banks: Sequence[bytes]
    modes: Sequence[str]
    options: Mapping[str, object]
    skipped_levels: int = 0

    @classmethod
    def of(
        cls, rank: int, axes: Any, wavelet: Any, mode: Any, options: Mapping[str, object]
    ) -> Transform:
        given = range(rank) if axes is None else axes if np.iterable(axes) else [axes]
        chosen = tuple(map(operator.index, given))
        for axis in chosen:
            if not -rank <= axis < rank:
                raise np.exceptions.AxisError(axis, rank)
        chosen = tuple(axis % rank for axis in chosen)
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError(f"the axes must be one or more, and unique, not {chosen}")
        modes = _each_axis(mode, len(chosen), "mode")
        if mode is not STATIONARY and not all(each in MODES for each in modes):
            raise ValueError(f"Unknown mode name {mode!r}: there are {', '.join(MODES)}")
        banks = list(map(bank_for, _each_axis(wavelet, len(chosen), "wavelet")))
        return cls(chosen, banks, modes, options)

    def scaled(self, gain: float) -> Transform:
        return replace(self, banks=[(np.frombuffer(bank) * gain).tobytes() for bank in self.banks])

    def _along(self, index: int, level: int) -> Transform:
        """One axis of one level, where the axes differ in wavelet or mode."""
        own = slice(index, index + 1)
        return Transform(
            self.axes[own],
            self.banks[own],
            self.modes[own],
            self.options,
            self.skipped_levels + level,
        )

    def _is_uniform(self) -> bool:
        return len(set(self.banks)) == len(set(self.modes)) == 1

    def _shapes(self, shape: Shape, levels: int) -> list[Shape]:
        sizes, shapes = list(shape), []
        for _ in range(levels):
            for axis, bank, mode in zip(self.axes, self.banks, self.modes, strict=True):
                if sizes[axis] == 1 and mode.endswith("reflect"):
                    raise ValueError(f"the mode {mode} needs more than one sample")
                sizes[axis] = band_length(sizes[axis], taps_of(bank), mode)
            shapes.append(tuple(sizes))
        return shapes[::-1]

    def _rebuilt(self, shape: Shape) -> Shape:
        """The largest shape that has bands of this one."""
        sizes = list(shape)
        for axis, bank, mode in zip(self.axes, self.banks, self.modes, strict=True):
            if mode != STATIONARY:
                sizes[axis] = 2 * sizes[axis] - (
                    0 if mode == "periodization" else taps_of(bank) - 2
                )
        return tuple(sizes)

    def _allocate(self, shapes: list[Shape], dtype: Type, keeps_lows: bool) -> tuple[Array, Levels]:
        """One array, and its bands as views."""
        full = 1 << len(self.axes)
        counts = [full - (index > 0 and not keeps_lows) for index in range(len(shapes))]
        sizes = [count * math.prod(shape) for count, shape in zip(counts, shapes, strict=True)]
        flat, levels, start = _arrays.empty((sum(sizes),), dtype), [], 0
        for count, shape, size in zip(counts, shapes, sizes, strict=True):
            levels.append(
                [None] * (full - count) + list(flat[start : start + size].reshape(count, *shape))
            )
            start += size
        return flat, levels

    def _run(
        self, inverse: bool, samples: Array, flat: Array, levels: int, keeps_lows: bool
    ) -> None:
        """The parts of complex numbers are one more axis."""
        shape = (*samples.shape, 2) if samples.dtype.kind == "c" else samples.shape
        element = ELEMENTS.index(samples.real.dtype)
        stationary = self.modes[0] == STATIONARY
        extension = 1 + MODES.index("periodic" if stationary else self.modes[0])
        rest = extension, stationary, self.skipped_levels, keeps_lows
        spec = Spec(element, shape, self.axes, self.banks[0], *rest)
        ends = (flat, samples) if inverse else (samples, flat)
        _core.dwtn("compat.pywt", inverse, *ends, spec, {**self.options, "levels": levels})

    def forward(self, data: Array, count: int, keeps_lows: bool = False) -> Levels:
        if not self._is_uniform():
            levels: Levels = []
            for level in range(count):
                bands = [levels[0][0] if levels else data]
                for one in (self._along(index, level) for index in range(len(self.axes))):
                    bands = [half for band in bands for half in one.forward(band, 1)[0]]
                levels.insert(0, bands)
            return levels
        dtype = _computed_type(data)
        if data.dtype != dtype or not (data.flags.c_contiguous and data.flags.aligned):
            data = _arrays.copied(data, dtype)
        flat, levels = self._allocate(self._shapes(data.shape, count), dtype, keeps_lows)
        self._run(False, data, flat, count, keeps_lows)
        return levels

    def _fitted(self, band: Array, shape: Shape, is_low: bool) -> Array:
        """The inverse of an odd length has a sample too many."""
        spare = [size - wanted for size, wanted in zip(band.shape, shape, strict=False)]
        allowed = [is_low and axis in self.axes for axis in range(len(shape))]
        if band.ndim != len(shape) or not all(
            0 <= s <= a for s, a in zip(spare, allowed, strict=True)
        ):
            raise ValueError(f"a band has the shape {band.shape}, where the others need {shape}")
        return band[tuple(map(slice, shape))]

    def inverse(self, levels: Levels) -> Array:
        """A band that is None counts as zero. Only the first level's low band is used."""
        levels = [
            [
                None if band is None or (index and not number) else np.asarray(band)
                for number, band in enumerate(bands)
            ]
            for index, bands in enumerate(levels)
        ]
        if all(band is None for band in levels[0]):
            raise ValueError("at least one band of the coarsest level must be given")
        if not self._is_uniform():
            return self._inverse_by_axes(levels)
        shape: Shape = ()
        for bands in levels:
            shape = self._rebuilt(next((b.shape for b in bands[::-1] if b is not None), shape))
        if min(shape) < 1:
            raise ValueError("the bands are too short for this wavelet and mode")
        dtype = _computed_type(*(band for bands in levels for band in bands if band is not None))
        flat, places = self._allocate(self._shapes(shape, len(levels)), dtype, False)
        for bands, targets in zip(levels, places, strict=True):
            for number, (band, target) in enumerate(zip(bands, targets, strict=True)):
                if band is not None and band.shape != target.shape:
                    band = self._fitted(band, target.shape, number == 0)
                if target is not None:
                    target[...] = 0 if band is None else band
        samples = _arrays.empty(shape, dtype)
        self._run(True, samples, flat, len(levels), False)
        return samples

    def _inverse_by_axes(self, levels: Levels) -> Array:
        low: Array = levels[0][0]
        for level, (_, *details) in zip(range(len(levels))[::-1], levels, strict=True):
            like = next((band for band in details if band is not None), low)
            bands = [np.zeros_like(like) if band is None else band for band in (low, *details)]
            bands[0] = self._fitted(bands[0], like.shape, True)
            for one in (self._along(index, level) for index in range(len(self.axes))[::-1]):
                bands = [one.inverse([bands[i : i + 2]]) for i in range(0, len(bands), 2)]
            low = bands[0]
        return low
