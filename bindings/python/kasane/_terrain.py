"""Elevation models from satellite images."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _dem, _gdal
from ._arrays import Path
from ._keywords import DemOptions
from ._options import TERRAIN_FILES, documented, load_terrain_table, only

if TYPE_CHECKING:
    from distributed import Client

load_terrain_table()


class ElevationModel(NamedTuple):
    """What was written. The heights are in the file, for rasterio or GDAL to read."""

    ok: bool  # False if no tile matched; nothing was written then
    width: int
    height: int
    resolution: float  # metres
    crs: str
    lowest: float
    highest: float
    coverage: float  # the share of the cells that have a measured height
    filled: float  # and the share that were filled in
    height_per_pixel: float  # metres, for a pixel of parallax
    pointing_error: float  # pixels across the epipolar line
    tiles: int
    empty_tiles: int  # cloud, water, or ground that only one image shows
    resumed_tiles: int
    device: str
    images: int  # that were used
    pairs: int
    disagreement: float | None  # metres between the pairs, if there are several
    dx: float | None  # metres east, north and up by which `align_to` moved the model
    dy: float | None
    dz: float | None
    stable: float | None  # the share of the common ground that has not changed
    residual: float | None  # the NMAD that is left there


def _image(name: Path) -> bytes:
    """GDAL also takes names that are no files, such as /vsizip/scene.zip/a.tif."""
    return os.fsencode(os.path.abspath(name) if os.path.exists(name) else name)


def _as_text(options: Mapping[str, Any]) -> dict[str, Any]:
    """Paths become absolute, since workers have other working folders."""
    text = {name: value for name, value in options.items() if value is not None}
    for name in text.keys() & TERRAIN_FILES:
        text[name] = os.fsencode(os.path.abspath(text[name]))
    if "align_to" in text:
        text["align_to"] = _image(text["align_to"])
    if not isinstance(crs := text.get("crs", ""), str):
        text["crs"] = f"EPSG:{crs}" if str(crs).isdigit() else str(crs)
    if isinstance(region := text.get("region"), Iterable) and not isinstance(region, str):
        text["region"] = ",".join(repr(float(side)) for side in region)
    return text


@documented("dem")
def dem(
    first: Path | Sequence[Path],
    second: Path | None = None,
    *more: Path,
    out: Path | None = None,
    client: Client | None = None,
    **options: Unpack[DemOptions],
) -> ElevationModel:
    """Writes a GeoTIFF of heights, from two or more satellite images with RPC camera models.

    Call it as `dem(a, b, out)`, `dem(a, b, c, out)` or `dem([a, b, c], out)`.
    A run that was stopped resumes when it is called again. `crs` may also be an EPSG number, or a
    CRS of pyproj or rasterio.

    Parameters
    ----------
    first, second, more
        Any rasters that GDAL reads. Of two, the first should look more nearly straight down.
    out
        The output, unless that is the last of the names.
    client
        A dask.distributed client, whose workers then match the tiles. They must see the inputs
        and the output's folder under the same names. `threads` and `max_memory` are for each.
    """
    names = [first] if isinstance(first, str | bytes | os.PathLike) else list(first)
    names += [name for name in (second, *more, out) if name is not None]
    if len(names) < 3:
        raise TypeError("dem() needs two or more images, and an output")
    paths = tuple(map(_image, names[:-1])), os.fsencode(os.path.abspath(names[-1]))
    given = _as_text(options)
    _gdal.load()
    if client is None:
        job = _dem.open_job(*paths, given)
        _dem.match_tiles(job, 0, len(_dem.tiles_done(job)), only("context", given))
    else:
        from ._terrain_cluster import match_on_cluster

        job = match_on_cluster(client, paths, given)
    model = ElevationModel(*_dem.finish(job, only("context", given)))
    absent = ["disagreement"] if model.pairs == 1 else []
    absent += [] if "align_to" in given else ["dx", "dy", "dz", "stable", "residual"]
    nones: dict[str, Any] = dict.fromkeys(absent)
    return model._replace(**nones)
