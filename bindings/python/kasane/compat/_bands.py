"""PyWavelets' transforms as one: any axes, any levels, decimated or stationary. Coefficients are a
list of levels, the coarsest first. A level lists its bands by the numbers of <kasane/dwtn.h>.

Working out a call takes longer than transforming a short signal, so the last few are remembered."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _arrays, _core
from .._arrays import ELEMENTS, Array, Shape, Type
from .._dwtn import Options, Spec, bank_of

Levels: TypeAlias = list[list[Any]]
Kinds: TypeAlias = tuple[tuple[Shape, Type] | None, ...]  # of bands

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


def _computed_type(types: Iterable[Type]) -> Type:
    """Single precision stays, and all else is double."""
    codes = {dtype.char for dtype in types}
    return np.dtype(("dD", "fF")[codes <= set("efF")][not codes.isdisjoint("FDG")])


class Transform(NamedTuple):
    axes: tuple[int, ...]
    banks: tuple[bytes, ...]
    modes: tuple[str, ...]
    skipped_levels: int = 0

    @staticmethod
    def of(rank: int, axes: Any, wavelet: Any, mode: Any) -> Transform:
        is_key = type(wavelet) is type(mode) is str and (axes is None or type(axes) in (int, tuple))
        return (Transform._of if is_key else Transform._of.__wrapped__)(rank, axes, wavelet, mode)

    @staticmethod
    @functools.lru_cache
    def _of(rank: int, axes: Any, wavelet: Any, mode: Any) -> Transform:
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
        banks = map(bank_for, _each_axis(wavelet, len(chosen), "wavelet"))
        return Transform(chosen, tuple(banks), tuple(modes))

    def scaled(self, gain: float) -> Transform:
        return self._replace(banks=tuple((np.frombuffer(b) * gain).tobytes() for b in self.banks))

    def _along(self, index: int, level: int) -> Transform:
        """One axis of one level, where the axes differ in wavelet or mode."""
        own = slice(index, index + 1)
        return Transform(
            self.axes[own], self.banks[own], self.modes[own], self.skipped_levels + level
        )

    def _is_uniform(self) -> bool:
        return len(self.axes) == 1 or len(set(self.banks)) == len(set(self.modes)) == 1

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

    def _spec(self, shape: Shape, dtype: Type, levels: int, keeps_lows: bool) -> Spec:
        """The parts of complex numbers are one more axis."""
        shape = (*shape, 2) if dtype.kind == "c" else shape
        stationary = self.modes[0] == STATIONARY
        extension = 1 + MODES.index("periodic" if stationary else self.modes[0])
        rest = extension, stationary, self.skipped_levels, keeps_lows, levels
        return Spec(ELEMENTS.index(np.finfo(dtype).dtype), shape, self.axes, self.banks[0], *rest)

    @functools.lru_cache  # noqa: B019
    def _plan_forward(
        self, shape: Shape, given: Type, count: int, keeps_lows: bool
    ) -> tuple[Spec, Type, int, list[list[Any]]]:
        """With the size of one array for all bands, and the span and the shape of each in it."""
        dtype, end, places = _computed_type([given]), 0, list[list[Any]]()
        for own in self._shapes(shape, count):
            places.append([None] if places and not keeps_lows else [])
            while len(places[-1]) < 1 << len(self.axes):
                places[-1].append((slice(end, end := end + math.prod(own)), own))
        return self._spec(shape, dtype, count, keeps_lows), dtype, end, places

    def forward(
        self, data: Array, count: int, options: Options, keeps_lows: bool = False
    ) -> Levels:
        if not self._is_uniform():
            levels: Levels = []
            for level in range(count):
                bands = [levels[0][0] if levels else data]
                for one in (self._along(index, level) for index in range(len(self.axes))):
                    bands = [half for band in bands for half in one.forward(band, 1, options)[0]]
                levels.insert(0, bands)
            return levels
        spec, dtype, size, places = self._plan_forward(data.shape, data.dtype, count, keeps_lows)
        flat = _arrays.empty((size,), dtype)
        _core.dwtn("compat.pywt", False, _arrays.contiguous(data, dtype), flat, spec, options)
        if data.ndim == 1:
            return [[low and flat[low[0]], flat[high[0]]] for low, high in places]
        return [[at and flat[at[0]].reshape(at[1]) for at in level] for level in places]

    def _fitted(self, band: Array, shape: Shape, is_low: bool) -> Array:
        """The inverse of an odd length has a sample too many."""
        spare = [size - wanted for size, wanted in zip(band.shape, shape, strict=False)]
        allowed = [is_low and axis in self.axes for axis in range(len(shape))]
        if band.ndim != len(shape) or not all(
            0 <= s <= a for s, a in zip(spare, allowed, strict=True)
        ):
            raise ValueError(f"a band has the shape {band.shape}, where the others need {shape}")
        return band[tuple(map(slice, shape))]

    @functools.lru_cache  # noqa: B019
    def _plan_inverse(self, kinds: Kinds) -> tuple[Spec, Type, Shape, list[Shape]]:
        """With the shape of the samples, and those that the bands must have."""
        details, shape = (1 << len(self.axes)) - 1, tuple[int, ...]()
        for start in range(1, len(kinds), details):
            level = kinds[start - (start == 1) : start + details]
            shape = self._rebuilt(next((kind[0] for kind in level[::-1] if kind), shape))
        if min(shape) < 1:
            raise ValueError("the bands are too short for this wavelet and mode")
        dtype = _computed_type(kind[1] for kind in kinds if kind)
        shapes = self._shapes(shape, (len(kinds) - 1) // details)
        wanted = shapes[:1] + [own for own in shapes for _ in range(details)]
        return self._spec(shape, dtype, len(shapes), False), dtype, shape, wanted

    def inverse(self, bands: list[Any], options: Options) -> Array:
        """The low band, and then the details of each level. One that is None counts as zero."""
        if not self._is_uniform():
            return self._inverse_by_axes(bands, options)
        kinds = tuple([None if band is None else (band.shape, band.dtype) for band in bands])
        spec, dtype, shape, shapes = self._plan_inverse(kinds)
        for index, kind in enumerate(kinds):
            band, own = bands[index], shapes[index]
            if kind != (own, dtype) or not band.flags.carray:
                band = self._fitted(band, own, index == 0) if kind else np.zeros(own, dtype)
                bands[index] = _arrays.contiguous(band, dtype)
        samples = _arrays.empty(shape, dtype)
        _core.dwtn("compat.pywt", True, bands, samples, spec, options)
        return samples

    def _inverse_by_axes(self, given: list[Any], options: Options) -> Array:
        low: Array = given[0]
        count = (1 << len(self.axes)) - 1
        for start in range(1, len(given), count):
            details, level = given[start : start + count], (len(given) - start) // count - 1
            like = next((band for band in details if band is not None), low)
            bands = [np.zeros_like(like) if band is None else band for band in (low, *details)]
            bands[0] = self._fitted(bands[0], like.shape, True)
            for one in (self._along(index, level) for index in range(len(self.axes))[::-1]):
                bands = [one.inverse(bands[i : i + 2], options) for i in range(0, len(bands), 2)]
            low = bands[0]
        return low
