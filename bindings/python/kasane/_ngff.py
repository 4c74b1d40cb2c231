"""A mosaic as OME-Zarr 0.4: a pyramid with the axes TCZYX, which appears whole or not at all."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, Path, is_path
from ._axes import Part, arranged
from ._channels import resolved
from ._metadata import Channel
from ._painter import SIDE, Painter, each_area
from ._sinks import stored_at
from ._warp import warp

if TYPE_CHECKING:
    from distributed import Client

_AXES = "TCZYX"
_CHUNK = 512
_OWN_LEVELS = (SIDE // _CHUNK).bit_length()  # in which an area has its chunks to itself
_KINDS = {"T": "time", "C": "channel"}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "angstrom": "Å",
        "nanometer": "nm",
        "micrometer": "µm μm um micron microns",
        "millimeter": "mm",
        "centimeter": "cm",
        "meter": "m",
        "inch": "in inch",
        "millisecond": "ms",
        "second": "s sec",
        "minute": "min",
        "hour": "h",
    }.items()
    for spelling in spellings.split()
}


def names_zarr(path: Path) -> bool:
    return os.fsdecode(path).rstrip("/").lower().endswith(".zarr")


def check_place(path: Path, inputs: Sequence[Any] = ()) -> None:
    """Only a Zarr group is replaced, and none that holds an input."""
    name = os.fsdecode(path)
    if not os.path.isdir(os.path.dirname(os.path.realpath(name))):
        raise FileNotFoundError(f"cannot write {name}: there is no such folder")
    for given in inputs:
        place = given if is_path(given) else stored_at(given)
        if place and f"{os.path.realpath(os.fsdecode(place))}/".startswith(
            f"{os.path.realpath(name)}/"
        ):
            raise ValueError(f"the output {name} would replace an input")
    is_group = any(os.path.exists(os.path.join(name, mark)) for mark in (".zgroup", "zarr.json"))
    if os.path.exists(name) and not is_group and (not os.path.isdir(name) or os.listdir(name)):
        raise FileExistsError(f"{name} is there already, and is no Zarr group")


def _halved(part: Part, block: Array) -> tuple[Part, Array]:
    even = np.pad(block, ((0, part.height % 2), (0, part.width % 2), (0, 0)), "edge")
    size = len(even) // 2, even.shape[1] // 2
    half = warp(even, [[2, 0, 0.5], [0, 2, 0.5]], shape=size, interpolation="linear", device="cpu")
    return Part(*part[:3], part.y // 2, part.x // 2, *size), np.asarray(half)


def _store(levels: Sequence[Any], part: Part, block: Array) -> tuple[Part, Array]:
    """Gives the block at the level that follows."""
    for level in levels:
        level[part.index(_AXES, level.shape[2])] = arranged(block, "YXC", _AXES)
        part, block = _halved(part, block)
    return part, block


def _draw(levels: Sequence[Any], painter: Painter, part: Part) -> tuple[Part, Array]:
    return _store(levels, part, painter.draw(part))


def _multiscales(painter: Painter, levels: int) -> dict[str, Any]:
    spacing, units = painter.metadata.spacing, painter.metadata.units
    axes = [{"name": axis.lower(), "type": _KINDS.get(axis, "space")} for axis in _AXES]
    for axis, entry in zip(_AXES, axes, strict=True):
        if axis in spacing and units.get(axis) in _UNITS:
            entry["unit"] = _UNITS[units[axis]]

    def dataset(level: int) -> dict[str, Any]:
        steps = [(spacing.get(a, 1.0), 2**level if a in "YX" else 1) for a in _AXES]
        scale = {"type": "scale", "scale": [step * n for step, n in steps]}
        shift = {"type": "translation", "translation": [step * (n - 1) / 2 for step, n in steps]}
        return {"path": str(level), "coordinateTransformations": [scale, shift]}

    return {"version": "0.4", "axes": axes, "datasets": list(map(dataset, range(levels)))}


def _channels(painter: Painter, names: Sequence[str | None], coarsest: Any) -> Iterator[Any]:
    """Each is shown between the least and the most of its first plane's overview."""
    count = painter.form.size("C")
    is_colour = resolved(painter.form.meaning, count, painter.dtype)[0]
    for band, channel in enumerate(painter.metadata.channels or [Channel()] * count):
        values = coarsest[0, band, coarsest.shape[2] // 2]
        known = values[np.isfinite(values)]
        low, high = channel.range or ((known.min(), known.max()) if known.size else (0, 1))
        limits = np.iinfo(painter.dtype) if painter.dtype.kind in "iu" else None
        least, most = (limits.min, limits.max) if limits else (low, high)
        usual = [255 * (not is_colour or band in (c, 3)) for c in range(3)]
        window = {"start": low, "end": high, "min": least, "max": most}
        yield {
            "label": (names[band] if names else None) or f"Channel {band}",
            "color": bytes(channel.colour or usual).hex().upper(),
            "window": {key: float(value) for key, value in window.items()},
            "active": True,
        }


def _write_group(
    painter: Painter, folder: str, names: Sequence[str | None], client: Client | None
) -> None:
    import zarr

    group = zarr.open_group(folder, mode="w", zarr_format=2)
    *planes, height, width = painter.form.shape(_AXES)
    count = 1 + min(
        max(math.ceil(math.log2(max(height, width) / _CHUNK)), 0), SIDE.bit_length() - 1
    )
    levels = [
        group.create_array(
            str(level),
            shape=(*planes, -(-height >> level), -(-width >> level)),
            chunks=(1, 1, 1, _CHUNK, _CHUNK),
            dtype=painter.dtype,
            chunk_key_encoding={"name": "v2", "separator": "/"},
        )
        for level in range(count)
    ]
    work = functools.partial(_draw, levels[:_OWN_LEVELS])
    with contextlib.closing(each_area(painter, work, client)) as results:
        for part, block in results:
            _store(levels[_OWN_LEVELS:], part, block)
    channels = list(_channels(painter, names, levels[-1]))
    group.attrs.update(multiscales=[_multiscales(painter, count)], omero={"channels": channels})


def write(painter: Painter, path: Path, names: Sequence[str | None], client: Client | None) -> None:
    target = os.path.realpath(os.fsdecode(path))
    beside = tempfile.mkdtemp(prefix=".kasane-", dir=os.path.dirname(target))
    new, old = os.path.join(beside, "new"), os.path.join(beside, "old")
    try:
        _write_group(painter, new, names, client)
        check_place(target)
        if os.path.exists(target):
            os.rename(target, old)
        os.rename(new, target)
    finally:
        if os.path.exists(old) and not os.path.exists(target):
            os.rename(old, target)
        shutil.rmtree(beside, ignore_errors=True)
