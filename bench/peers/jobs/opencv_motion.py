"""Registration, mosaics and drift correction as they are done with OpenCV and NumPy.

This file also runs by itself, as the start of a command's peer.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

Array = np.ndarray[Any, Any]
Grid = tuple[int, int]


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


def neighbours(grid: Grid) -> list[tuple[int, int, int]]:
    """The two tiles of each pair, and the axis that they lie along. Tiles run in rows."""
    count = grid[0] * grid[1]
    across = [(i - 1, i, 0) for i in range(count) if i % grid[0]]
    return across + [(i - grid[0], i, 1) for i in range(grid[0], count)]


def stitch(tiles: Sequence[Array], grid: Grid, overlap: float) -> tuple[Array, Array]:
    """The mosaic and the places: correlates the overlaps, fits them, and blends at whole pixels."""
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
    places: Array = np.linalg.lstsq(links, offsets)[0]

    corners = np.round(places - places.min(axis=0)).astype(int)
    sums, weights = np.zeros((2, *(corners.max(axis=0)[::-1] + np.array([height, width]))), "f4")
    ramp = np.outer(np.bartlett(height + 2)[1:-1], np.bartlett(width + 2)[1:-1]).astype("f4")
    for tile, (x, y) in zip(tiles, corners, strict=True):
        sums[y : y + height, x : x + width] += ramp * tile
        weights[y : y + height, x : x + width] += ramp
    return (sums / np.maximum(weights, 1e-12) + 0.5).astype(tiles[0].dtype), places
