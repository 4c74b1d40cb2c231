"""Finds a GDAL for terrain: the system's, or else the one in rasterio's wheel."""

import importlib
import importlib.util
import os
from pathlib import Path

from . import _dem


def load() -> None:
    """If there is none, opening a job says so."""
    if _dem.load_gdal() or not importlib.util.find_spec("rasterio"):
        return
    rasterio = importlib.import_module("rasterio")  # which tells its GDAL where PROJ's data are
    for library in Path(rasterio.__path__[0]).with_name("rasterio.libs").glob("libgdal*"):
        _dem.load_gdal(os.fsencode(library))
