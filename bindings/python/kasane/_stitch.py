"""Mosaics of overlapping tiles."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core
from ._arrays import ELEMENTS, Array, Image, Path, is_path
from ._axes import USUAL, arranged
from ._files import imwrite
from ._keywords import StitchOptions, WarpOptions
from ._options import documented, only
from ._tasks import check_outputs

Source: TypeAlias = tuple[bytes | None, Image | None]


class MosaicOptions(StitchOptions, WarpOptions, total=False):
    pass


class Tile(NamedTuple):
    file: str | None
    x: float  # of the top left corner, in the mosaic
    y: float
    ok: bool  # False where the place was inferred rather than matched


@dataclass(frozen=True, eq=False)
class Mosaic:
    image: Array | None = field(repr=False)  # None if it went to a file
    shape: tuple[int, ...]
    tiles: list[Tile]  # in the order given
    ok: bool  # False if three quarters of the tiles found no match


def _source(tile: ArrayLike | Path, options: Mapping[str, object]) -> Source:
    return (
        (os.fsencode(tile), None)
        if is_path(tile)
        else (None, _arrays.image(tile, "a tile", options))
    )


def _grid(grid: tuple[int, int] | str | None) -> tuple[int, int]:
    if grid is None:
        return 0, 0
    if not isinstance(grid, str):
        return _arrays.size(grid, "grid")
    sides = re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", grid)
    if not sides:
        raise ValueError(f"grid must be (columns, rows) or text such as '5x4', not {grid!r}")
    return _arrays.size(map(int, sides.groups()), "grid")


def _placed(
    sources: Sequence[Source], positions: ArrayLike | Path | None, pixel_size: float | None
) -> list[tuple[bytes | None, Image | None, float, float]]:
    if pixel_size is not None and (positions is None or not 0 < pixel_size < math.inf):
        raise ValueError("pixel_size must be a positive number, and applies to positions")
    if is_path(positions):
        paths = tuple(path for path, _ in sources if path is not None)
        if len(paths) < len(sources):
            raise TypeError("a file of positions names its tiles, so they must be files too")
        listed = _core.read_positions(os.fsencode(positions), pixel_size or math.nan, paths)
        return [(path, None, x, y) for path, x, y, _ in listed]
    wanted = (len(sources), 2)
    corners = np.zeros(wanted) if positions is None else np.asarray(positions, float)
    if corners.shape != wanted or not np.isfinite(corners).all():
        raise ValueError(f"positions must be a finite (x, y) for each of {len(sources)} tiles")
    corners = corners / (pixel_size or 1)
    return [(*source, x, y) for source, (x, y) in zip(sources, corners.tolist(), strict=True)]


def _is_stack(axes: str, shape: Sequence[int]) -> bool:
    sizes = dict(zip(axes, shape, strict=True))
    return sizes.get("T", 1) * sizes.get("Z", 1) > 1 or sizes.get("C", 1) > _core.MAX_CHANNELS


def _stitch_stacks(
    tiles: list[Any], axes: str, out: Any, layout: dict[str, Any], options: dict[str, Any]
) -> Mosaic:
    """Aligns what is measured, and draws each band of each plane at those places."""
    stacks = [arranged(np.asanyarray(tile), axes, "TZYXC") for tile in tiles]
    if len({(*stack.shape[:2], stack.shape[-1]) for stack in stacks}) > 1:
        raise ValueError("tiles must agree in times, slices and bands")
    names = getattr(tiles[0], "channel_names", None)
    chosen = options.get("channel")
    chosen = list(names).index(chosen) if names and chosen in names else chosen
    if chosen is not None and chosen not in range(stacks[0].shape[-1]):
        raise ValueError(f"the tiles have no channel {chosen}")
    bands = np.s_[:] if chosen is None else np.s_[chosen : chosen + 1]
    plain: Any = {
        key: value
        for key, value in options.items()
        if key not in ("axes", "channel", "alpha", "colour")
    }
    measured = [stack[0, ..., bands].mean((0, 3), dtype=np.float32) for stack in stacks]
    found = stitch(measured, **layout, **plain)
    places = [(tile.x, tile.y) for tile in found.tiles]
    times, slices, *_, count = stacks[0].shape
    whole = np.empty((times, slices, *found.shape, count), stacks[0].dtype)
    for t, z, c in np.ndindex(times, slices, count):
        planes = [stack[t, z, :, :, c] for stack in stacks]
        stitch(planes, positions=places, align=False, out=whole[t, z, :, :, c], **plain)
    image = _channels.labelled(arranged(whole, "TZYXC", axes), None, axes, names)
    if is_path(out):
        imwrite(out, image, axes=axes)
    elif out is not None:
        out[...] = image
    kept = None if is_path(out) else image if out is None else out
    return Mosaic(kept, image.shape, found.tiles, found.ok)


@documented("stitch", "warp")
def stitch(
    tiles: Iterable[ArrayLike | Path] = (),
    *,
    grid: tuple[int, int] | str | None = None,
    positions: ArrayLike | Path | None = None,
    pixel_size: float | None = None,
    align: bool = True,
    out: Array | Path | None = None,
    positions_out: Path | None = None,
    **options: Unpack[MosaicOptions],
) -> Mosaic:
    """Joins tiles that differ by a shift. They are arrays, or files that are read when needed.

    Parameters
    ----------
    grid
        (columns, rows), or "5x4". With neither this nor `positions`, each tile must overlap an
        earlier one.
    positions
        Roughly where each tile's corner is: an array of (x, y), or a file in Fiji's
        TileConfiguration format or CSV, which may also name the tiles.
    pixel_size
        The side of a pixel, if the positions are in another unit.
    align
        False takes the positions as exact, and only blends.
    out
        An array, or the name of a file. A mosaic larger than memory can go to a file, and one of
        files that are stacks must.
    positions_out
        Writes the places found: as CSV to a .csv, else in Fiji's format.
    """
    if is_path(tiles):
        raise TypeError("tiles must be a list of arrays or files, not one name")
    if not align and positions is None:
        raise ValueError("align=False needs positions")
    tiles = list(tiles)
    if tiles and hasattr(tiles[0], "shape"):
        axes = _arrays.axes_of(tiles[0], "a tile", options)
        if _is_stack(axes, tiles[0].shape):
            if is_path(positions) or positions_out:
                raise TypeError("a file of positions names its tiles, so they must be files too")
            layout = {
                "grid": grid,
                "positions": positions,
                "pixel_size": pixel_size,
                "align": align,
            }
            return _stitch_stacks(tiles, axes, out, layout, dict(options))
    placed = _placed([_source(tile, options) for tile in tiles], positions, pixel_size)
    paths = [path for path, *_ in placed]
    check_outputs([out, positions_out], [positions, *paths])
    table = None if positions_out is None else os.fsencode(positions_out)
    if table and None in paths:
        raise TypeError("positions_out names the tiles, so they must be files")
    handle, (shape, element, channels), found, ok = _core.new_mosaic(
        tuple(placed), _grid(grid), positions is not None, align, options
    )
    settings = only("context", options)
    usual = axes = USUAL[len(shape)]
    if tiles and hasattr(tiles[0], "shape") and len(shape) == 3:
        axes = _arrays.axes_of(tiles[0], "a tile", options)
    shape = tuple(dict(zip(usual, shape, strict=True)).get(axis, 1) for axis in axes)
    image = None
    if is_path(out):
        _core.deliver_mosaic(handle, None, os.fsencode(out), table, settings)
    else:
        arrays = (source[0] for _, source, _, _ in placed if source)
        image = _arrays.target(out, shape, ELEMENTS[element], *arrays)
        place = _arrays.packed(arranged(image, axes, usual), image.dtype)
        _core.deliver_mosaic(handle, place, None, table, settings)
        if not np.may_share_memory(place, image):
            image[...] = arranged(place, usual, axes)
        names = getattr(tiles[0], "channel_names", None) if tiles else None
        if out is None:
            image = _channels.labelled(image, channels, axes, names)
        image = _arrays.deliver(image, out)
    listed = [Tile(os.fsdecode(path) if path else None, x, y, good) for path, x, y, good in found]
    return Mosaic(image, shape, listed, ok)
