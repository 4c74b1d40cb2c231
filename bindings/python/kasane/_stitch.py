"""Mosaics of overlapping tiles."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _axes, _channels, _core, _ngff, _sources
from ._arrays import Array, Path, is_path
from ._axes import ORDER, arranged
from ._keywords import SlideOptions, StitchOptions, WarpOptions
from ._options import documented, only
from ._painter import SIDE, SOURCES, Layout, Painter, Piece, Plan, Rows, each_area
from ._tasks import check_outputs

if TYPE_CHECKING:
    from distributed import Client


class MosaicOptions(StitchOptions, SlideOptions, WarpOptions, total=False):
    pass


class _Place(NamedTuple):
    file: str | None
    x: float  # of the top left corner, in the mosaic
    y: float
    ok: bool  # False where the place was inferred rather than matched


class Tile(_Place):
    """Unpacks as file, x, y and ok."""

    z: float = 0.0  # of a volume's first slice


class Grid(NamedTuple):
    columns: int
    rows: int
    order: str


class Stage(NamedTuple):
    x: str  # where the layout's x leads in the tiles: "right", "down", "left" or "up"
    y: str
    angle: float  # in degrees clockwise of that


class Seam(NamedTuple):
    first: int  # of two tiles that were compared
    second: int
    residual: float  # pixels from their match to their places; NaN without a match
    confidence: float
    ok: bool


@dataclass(frozen=True, eq=False)
class Mosaic:
    image: Array | None = field(repr=False)  # None if it went to a file
    shape: tuple[int, ...]
    tiles: list[Tile]  # in the order given, unless that was 1, 10, 2, ... of numbered files
    ok: bool  # False if three quarters of the tiles found no match
    series: list[int] | None = None  # of the tiles, if they are those of one file
    distortion: float = 0.0  # of the lens
    angle: float = 0.0  # in degrees, by which `align_to` turned the tiles
    grid: Grid | None = None  # that a sequence turned out to be
    stage: Stage | None = None
    residual: float = 0.0  # the RMS of the seams that are ok
    seams: list[Seam] = field(default_factory=list, repr=False)


def _tile(piece: Piece) -> Tile:
    tile = Tile(os.fsdecode(piece.path) if piece.path else None, piece.x, piece.y, piece.ok)
    tile.z = piece.z
    return tile


def _placement(found: Any) -> dict[str, Any]:
    if found is None:
        return {}
    grid, stage, residual, seams = found
    return {
        "grid": Grid(*grid) if grid[0] else None,
        "stage": Stage(*stage) if stage[0] else None,
        "residual": residual,
        "seams": [Seam(*seam) for seam in seams],
    }


def _piece(tile: Any, options: Mapping[str, object]) -> Piece:
    if is_path(tile):
        return Piece(os.fsencode(tile))
    if hasattr(tile, "shape"):
        times, slices, bands, *_ = _axes.sizes(tile.shape, _arrays.axes_of(tile, "a tile", options))
        if times * slices > 1 or bands > _core.MAX_CHANNELS:
            return Piece(None, stack=_samples(tile, "a tile", options))
    return Piece(None, image=_arrays.image(tile, "a tile", options))


def _samples(array: Any, name: str, options: Mapping[str, object]) -> _sources.Samples:
    source = _sources.source(array, name, options)
    assert isinstance(source, _sources.Samples)
    return source.annotated()


def _grid(grid: tuple[int, int] | str | None) -> tuple[int, int]:
    if grid is None:
        return 0, 0
    if not isinstance(grid, str):
        return _arrays.size(grid, "grid")
    sides = re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", grid)
    if not sides:
        raise ValueError(f"grid must be (columns, rows) or text such as '5x4', not {grid!r}")
    return _arrays.size(map(int, sides.groups()), "grid")


def _with_corners(pieces: list[Piece], positions: Any, pixel_size: float | None) -> list[Piece]:
    corners = np.asarray(positions, float)
    if corners.shape != (len(pieces), 2) or not np.isfinite(corners).all():
        raise ValueError(f"positions must be a finite (x, y) for each of {len(pieces)} tiles")
    pairs = zip(pieces, (corners / (pixel_size or 1)).tolist(), strict=True)
    return [piece._replace(x=x, y=y) for piece, (x, y) in pairs]


def _laid_out(
    tiles: Sequence[Any],
    grid: tuple[int, int],
    positions: Any,
    pixel_size: float | None,
    names: str | None,
    options: Mapping[str, object],
) -> tuple[list[Piece], Layout]:
    pieces = [_piece(t, options)._replace(x=i) for i, t in enumerate(tiles) if t is not None]
    layout = Layout(*grid, positions is not None, len(pieces) < len(tiles))
    paths = tuple(piece.path for piece in pieces if piece.path is not None)
    are_files = len(paths) == len(pieces) and not layout.numbered
    if pixel_size is not None and not (0 < pixel_size < math.inf and (paths or layout.positioned)):
        raise ValueError("pixel_size must be a positive number, and applies to positions")
    if layout.numbered and len(tiles) != grid[0] * grid[1]:
        raise ValueError("None stands for a missing tile, so it needs a grid of that many cells")
    if not are_files and (is_path(positions) or names):
        raise TypeError("a file of positions and `names` go by the tiles' names: give files")
    if are_files and (paths or is_path(positions)):
        table, pattern = (os.fsencode(x) if is_path(x) else None for x in (positions, names))
        keywords = only("stitch", options) | only("context", options)
        listed, found = _core.find_tiles(
            paths, table, pixel_size or math.nan, pattern, layout, keywords
        )
        pieces, layout = [Piece(*tile) for tile in listed], Layout(*found)
    if positions is not None and not is_path(positions):
        pieces = _with_corners(pieces, positions, pixel_size)
    return pieces, layout


def _plan(pieces: list[Piece], layout: Layout, options: dict[str, Any]) -> Plan:
    """A flat or a mosaic with three axes has its channels at the shorter end."""
    arrays: list[_sources.Samples | None] = []
    for name in SOURCES:
        given = options.get(name)
        if given is None or is_path(given):
            arrays.append(None)
            continue
        del options[name]
        said = only("context", options) if name == "align_to" else {}
        shape = np.shape(given)
        if len(shape) != len(said.get("axes") or ""):
            said["axes"] = "CYX" if len(shape) == 3 and shape[0] < shape[2] else None
        arrays.append(_samples(given, name, said))
    if options.get("distortion") is not None:
        options["distortion"] = str(options["distortion"])
    return Plan(pieces, layout, arrays, options)


def _fill(painter: Painter, image: Array, axes: str, client: Client | None) -> None:
    whole = arranged(np.asarray(image), axes, ORDER)
    parts = painter.parts(SIDE) if client else painter.parts()
    with contextlib.closing(each_area(painter, Painter.draw, client)) as blocks:
        for part in parts:
            place = arranged(whole[part.index(ORDER, painter.form.size("Z"))], ORDER, "YXC")
            if client is None and _arrays.fits(place):
                painter.draw(part, place)
            else:
                place[...] = next(blocks) if client else painter.draw(part)


def _deliver(painter: Painter, first: Any, out: Any, axes: str, client: Client | None) -> Any:
    """`first` is the first tile, as it was given."""
    names = getattr(first, "channel_names", None) or painter.metadata.channel_names
    if is_path(out) and _ngff.names_zarr(out):
        return _ngff.write(painter, out, names or (), client)
    if is_path(out):
        with contextlib.closing(each_area(painter, Painter.draw, client)) as blocks:
            return painter.write(None, out, Rows(blocks) if client else None)
    pieces = painter.plan.pieces
    read = (p.stack.array if p.stack else p.image and p.image[0] for p in pieces if not p.path)
    image = _arrays.target(
        out,
        painter.form.shape(axes),
        painter.dtype,
        *(a for a in read if isinstance(a, np.ndarray)),
    )
    _fill(painter, image, axes, client)
    if out is None:
        channels = _channels.resolved(painter.form.meaning, painter.form.size("C"), painter.dtype)
        image = _channels.labelled(image, channels, axes, names)
    return _arrays.deliver(image, out)


@documented("stitch", "slide", "warp")
def stitch(
    tiles: Iterable[ArrayLike | Path | None] | Path = (),
    *,
    grid: tuple[int, int] | str | None = None,
    positions: ArrayLike | Path | None = None,
    pixel_size: float | None = None,
    names: str | None = None,
    out: Array | Path | None = None,
    positions_out: Path | None = None,
    layout_out: Path | None = None,
    client: Client | None = None,
    **options: Unpack[MosaicOptions],
) -> Mosaic:
    """Joins tiles that differ by a shift. They are arrays, or files that are read when needed.

    Parameters
    ----------
    tiles
        Or one OME-TIFF whose series they are. None stands for a tile that a grid lacks.
    grid
        (columns, rows), or "5x4". With neither this nor `positions`, the layout is that of the
        files' stage positions or names, or else it is found from the tiles' sequence.
    positions
        Roughly where each tile's corner is: an array of (x, y), or a file in Fiji's
        TileConfiguration format or CSV, which may also name the tiles.
    pixel_size
        The side of a pixel, if the positions are in another unit.
    names
        A part of every file's name that tells its cell, such as "Pos_{col}_{row}" or "_p{n}".
    out
        An array, or the name of a file, which may be larger than memory. A name that ends in
        .ome.tif or .zarr gives a pyramid.
    positions_out
        Writes the places found: as CSV to a .csv, else in Fiji's format.
    layout_out
        Writes a picture of the tiles' outlines, with each match and its residual.
    client
        A Dask cluster that draws the mosaic. Its workers must see the same files.
    """
    given = [tiles] if is_path(tiles) else list(tiles)
    pieces, layout = _laid_out(given, _grid(grid), positions, pixel_size, names, options)
    if not options.get("align", True) and not layout.positioned:
        raise ValueError("align=False needs positions")
    paths = [piece.path for piece in pieces]
    sources = [options.get(name) for name in SOURCES]
    check_outputs([out, positions_out, layout_out], [positions, *sources, *set(paths)])
    if positions_out is not None and None in paths:
        raise TypeError("positions_out names the tiles, so they must be files")
    if is_path(out) and _ngff.names_zarr(out):
        _ngff.check_place(out, [*given, *sources])
    painter = Painter(_plan(pieces, layout, dict(options)))
    painter.write(positions_out, None)
    if layout_out is not None:
        painter.write_layout(layout_out)
    first = next((tile for tile in given if tile is not None), None)
    axes = painter.form.completed(painter.axes)
    if hasattr(first, "shape") and (pieces[0].stack or painter.form.size("C") > 1):
        axes = painter.form.completed(_arrays.axes_of(first, "a tile", options))
    image = _deliver(painter, first, out, axes, client)
    pieces = painter.plan.pieces
    return Mosaic(
        image,
        painter.form.shape(axes),
        [_tile(piece) for piece in pieces],
        painter.ok,
        [piece.series - 1 for piece in pieces] if pieces[0].series else None,
        painter.distortion,
        pieces[0].angle,
        **_placement(painter.placement),
    )
