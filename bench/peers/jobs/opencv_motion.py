"""Registration, flow, mosaics and drift correction as they are done with OpenCV and NumPy.

This file also runs by itself, as the start of a command's peer.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

Array = np.ndarray[Any, Any]
Grid = tuple[int, int]
DIS: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)


def read(*files: object) -> list[Array]:
    return [np.asarray(cv2.imread(str(file), cv2.IMREAD_UNCHANGED)) for file in files]


def grey_floats(image: Array) -> Array:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    return np.asarray(grey, np.float32)


def shift(reference: Array, moving: Array) -> Sequence[float]:
    found: Sequence[float] = cv2.phaseCorrelate(grey_floats(reference), grey_floats(moving))[0]
    return found


def stabilize(frames: Sequence[Array]) -> list[Array]:
    first = grey_floats(frames[0])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    matrices = (np.column_stack([np.eye(2), shift(first, frame)]) for frame in frames)
    return [
        cv2.warpAffine(frame, matrix, first.shape[::-1], flags=flags)
        for frame, matrix in zip(frames, matrices, strict=True)
    ]


def flow(reference: Array, moving: Array) -> Array:
    return np.asarray(DIS.calc(reference, moving, None))


def unbend(frames: Sequence[Array]) -> list[Array]:
    places = np.dstack([*np.indices(frames[0].shape, np.float32)[::-1]])
    return [cv2.remap(f, places + flow(frames[0], f), None, cv2.INTER_CUBIC) for f in frames]


def neighbours(grid: Grid) -> list[tuple[int, int, int]]:
    """The two tiles of each pair, and the axis that they lie along. Tiles run in rows."""
    count = grid[0] * grid[1]
    across = [(i - 1, i, 0) for i in range(count) if i % grid[0]]
    return across + [(i - grid[0], i, 1) for i in range(grid[0], count)]


def place(tiles: Sequence[Array], grid: Grid, overlap: float) -> Array:
    """Correlates the overlaps, and fits them."""
    height, width = tiles[0].shape
    pairs = neighbours(grid)
    links, offsets = np.zeros((len(pairs), len(tiles))), np.zeros((len(pairs), 2))
    for row, (first, second, axis) in enumerate(pairs):
        x, y = (0, round(height * (1 - overlap))) if axis else (round(width * (1 - overlap)), 0)
        strips = tiles[first][y:, x:], tiles[second][: height - y, : width - x]
        window = cv2.createHanningWindow((width - x, height - y), cv2.CV_32F)
        found, response = cv2.phaseCorrelate(strips[0].astype("f4"), strips[1].astype("f4"), window)
        weight = max(response, 1e-3) ** 2
        links[row, [first, second]] = -weight, weight
        offsets[row] = weight * np.nan_to_num(np.subtract((x, y), found))
    return np.linalg.lstsq(links, offsets)[0]


def blend(tiles: Sequence[Array], places: Array) -> Array:
    """At whole pixels."""
    height, width = tiles[0].shape
    corners = np.round(places - places.min(axis=0)).astype(int)
    sums, weights = np.zeros((2, *(corners.max(axis=0)[::-1] + np.array([height, width]))), "f4")
    ramp = np.outer(np.bartlett(height + 2)[1:-1], np.bartlett(width + 2)[1:-1]).astype("f4")
    for tile, (x, y) in zip(tiles, corners, strict=True):
        sums[y : y + height, x : x + width] += ramp * tile
        weights[y : y + height, x : x + width] += ramp
    return np.asarray(sums / np.maximum(weights, 1e-12) + 0.5, tiles[0].dtype)


def stitch(tiles: Sequence[Array], grid: Grid, overlap: float) -> tuple[Array, Array]:
    places = place(tiles, grid, overlap)
    return blend(tiles, places), places


def slide(scan: str, grid: Grid, overlap: float, target: str) -> None:
    """Places the tiles by their first channel, and writes a pyramid at the fastest deflate."""
    import tifffile

    with tifffile.TiffFile(scan) as file:
        channels = list(zip(*(series.asarray() for series in file.series), strict=True))
    places = place(channels[0], grid, overlap)
    levels = [[blend(tiles, places) for tiles in channels]]
    while max(levels[-1][0].shape) > 256:
        halve: Any = {"fx": 0.5, "fy": 0.5, "interpolation": cv2.INTER_AREA}
        levels.append([cv2.resize(band, None, **halve) for band in levels[-1]])
    coding: Any = {"compression": "zlib", "compressionargs": {"level": 1}, "predictor": True}
    coding |= {"tile": (256, 256), "photometric": "minisblack", "maxworkers": cv2.getNumThreads()}
    with tifffile.TiffWriter(target, bigtiff=True) as out:
        out.write(np.array(levels[0]), subifds=len(levels) - 1, **coding)
        for level in levels[1:]:
            out.write(np.array(level), subfiletype=1, **coding)
