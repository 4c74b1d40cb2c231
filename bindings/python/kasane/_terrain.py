"""Elevation models from satellite pairs. Importing this loads GDAL."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _dem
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


def _image(name: Path) -> bytes:
    """GDAL also takes names that are no files, such as /vsizip/scene.zip/a.tif."""
    return os.fsencode(os.path.abspath(name) if os.path.exists(name) else name)


def _as_text(options: Mapping[str, Any]) -> dict[str, Any]:
    """Paths become absolute, since workers have other working folders."""
    text = {name: value for name, value in options.items() if value is not None}
    for name in text.keys() & TERRAIN_FILES:
        text[name] = os.fsencode(os.path.abspath(text[name]))
    if not isinstance(crs := text.get("crs", ""), str):
        text["crs"] = f"EPSG:{crs}" if str(crs).isdigit() else str(crs)
    if isinstance(region := text.get("region"), Iterable) and not isinstance(region, str):
        text["region"] = ",".join(repr(float(side)) for side in region)
    return text


@documented("dem")
def dem(
    first: Path,
    second: Path,
    out: Path,
    *,
    client: Client | None = None,
    **options: Unpack[DemOptions],
) -> ElevationModel:
    """Writes a GeoTIFF of heights, from two satellite images with RPC camera models.

    A run that was stopped resumes when it is called again. `crs` may also be an EPSG number, or a
    CRS of pyproj or rasterio.

    Parameters
    ----------
    first, second
        Any rasters that GDAL reads. The first should look more nearly straight down.
    client
        A dask.distributed client, whose workers then match the tiles. They must see the inputs
        and the output's folder under the same names. `threads` and `max_memory` are for each.
    """
    paths = _image(first), _image(second), os.fsencode(os.path.abspath(out))
    given = _as_text(options)
    if client is None:
        job = _dem.open_job(*paths, given)
        _dem.match_tiles(job, 0, len(_dem.tiles_done(job)), only("context", given))
    else:
        from ._terrain_cluster import match_on_cluster

        job = match_on_cluster(client, paths, given)
    return ElevationModel(*_dem.finish(job, only("context", given)))
