"""Between an array's axes, in any order, and the engine's planes, bands and areas."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

ORDER = "TZCYX"
USUAL = {2: "YX", 3: "YXC"}

# What xarray's dims and Zarr's dimension names call them.
_NAMES = {
    name: letter
    for letter, names in {
        "T": "t time times frame frames",
        "Z": "z depth slice slices plane",
        "C": "c s channel channels band bands rgb rgba",
        "Y": "y row rows lat latitude",
        "X": "x col column columns lon longitude",
    }.items()
    for name in names.split()
}


class Form(NamedTuple):  # ks_stack_shape
    sizes: tuple[int, ...]  # in ORDER; the times of a video are 0
    element: int
    meaning: tuple[int, int, int]
    planar: bool
    masked: bool

    def size(self, axis: str) -> int:
        return self.sizes[ORDER.index(axis)]

    def shape(self, axes: str) -> tuple[int, ...]:
        return tuple(map(self.size, axes))

    def completed(self, axes: str) -> str:
        """With any axis that is missing, unless its length is 1."""
        extra = [axis for axis in ORDER if axis not in axes and self.size(axis) != 1]
        before = "".join(axis for axis in "TZ" if axis in extra)
        return before + (axes or "YX") + "C" * ("C" in extra)


class Part(NamedTuple):  # ks_part
    plane: int
    band: int
    bands: int
    y: int
    x: int
    height: int
    width: int

    def index(self, axes: str, slices: int, depth: int = 1) -> tuple[slice, ...]:  # type: ignore[override]
        """Only slices, which every kind of array takes, and which drop no axis."""
        time, z = divmod(self.plane, slices)
        starts = time, z, self.band, self.y, self.x
        lengths = *((1, depth) if slices > 1 else (depth, 1)), self.bands, self.height, self.width
        return tuple(slice(starts[i], starts[i] + lengths[i]) for i in map(ORDER.index, axes))


def spelt(given: object) -> str:
    """In capitals, and with C for the S of tifffile."""
    axes = given.upper().replace("S", "C") if isinstance(given, str) else ""
    if len(set(axes)) < len(axes) or not {"Y", "X"} <= set(axes) <= set(ORDER):
        raise ValueError(
            f"axes must have Y and X, and may have T, Z and C, each once; not {given!r}"
        )
    return axes


def named(array: object) -> str | None:
    """The axes that xarray or Zarr has names for, if all of those are known."""
    names = getattr(array, "dims", None)
    if not isinstance(names, tuple):
        names = getattr(getattr(array, "metadata", None), "dimension_names", None)
    axes = "".join(_NAMES.get(str(name).lower(), "?") for name in names or ())
    is_sound = len(set(axes)) == len(axes) and {"Y", "X"} <= set(axes) <= set(ORDER)
    return axes if is_sound else None


def sizes(shape: Iterable[int], axes: str) -> tuple[int, ...]:
    known = dict(zip(axes, shape, strict=True))
    return tuple(known.get(axis, 1) for axis in ORDER)


@functools.cache
def _steps(axes: str, wanted: str) -> tuple[Any, ...]:
    kept = [axis for axis in axes if axis in wanted]
    return (
        tuple(slice(None) if axis in wanted else 0 for axis in axes),
        tuple(kept.index(axis) for axis in wanted if axis in kept),
        tuple(slice(None) if axis in kept else None for axis in wanted),
    )


def arranged(array: Any, axes: str, wanted: str) -> Any:
    """A view with other axes. Those that it drops must have a length of 1."""
    if axes == wanted:
        return array
    dropping, order, adding = _steps(axes, wanted)
    return array[dropping].transpose(order)[adding]
