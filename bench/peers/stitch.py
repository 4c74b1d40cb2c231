"""How well Kasane places tiles, beside OpenCV's phase correlation of the overlaps.

Tiles are cut from photographs at k times their size and averaged over k x k blocks, so their true
places are fractions of a pixel.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import kasane
import numpy as np
from compare import DATA, Array, print_table
from jobs import opencv_motion
from jobs.opencv_motion import Grid, neighbours
from register_pairs import binned, photographs

OVERLAP = 0.1
JITTER = 0.02  # of a tile, either way
MOSAICS = 40
LEAST_TEXTURE = 2  # grey levels: the RMS of what a Gaussian of 3 pixels takes from a tile


def with_kasane(tiles: Sequence[Array], grid: Grid, overlap: float | None) -> Array:
    placed = kasane.stitch(tiles, grid=grid, overlap=overlap, device="cpu").tiles
    return np.array([[tile.x, tile.y] for tile in placed])


def cut_mosaic(random: np.random.Generator, size: Grid) -> tuple[list[Array], Grid, Array]:
    """Up to 5 x 5 tiles, and their true places."""
    while True:
        photo = photographs()[random.integers(len(photographs()))]
        k = int(random.integers(2, 5))
        extent = k * np.array(size)
        spare = photo.shape[::-1] - (1 + 2 * JITTER) * extent - 1
        columns, rows = np.minimum(spare // ((1 - OVERLAP) * extent) + 1, 5).astype(int)
        if min(columns, rows) >= 2:
            break
    nominal = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T * (1 - OVERLAP) * extent
    start = random.uniform(0, spare - nominal[-1])
    corners = (start + nominal + random.uniform(0, 2 * JITTER, nominal.shape) * extent).astype(int)
    tiles = [binned(photo[y : y + extent[1], x : x + extent[0]], k) for x, y in corners]
    return [np.round(tile).astype(np.uint8) for tile in tiles], (columns, rows), corners / k


def is_textured(tile: Array) -> bool:
    values = tile.astype(np.float32)
    return bool((values - cv2.GaussianBlur(values, (0, 0), 3)).std() >= LEAST_TEXTURE)


def photograph_rows() -> Iterator[Sequence[object]]:
    for size in [(128, 96), (160, 128), *([(256, 256), (400, 300)] if DATA else [])]:
        random = np.random.default_rng(size[0])
        errors: dict[str, list[float]] = {"Kasane": [], "OpenCV": []}
        for _ in range(MOSAICS):
            tiles, grid, truth = cut_mosaic(random, size)
            textured = [is_textured(tile) for tile in tiles]
            if sum(textured) < 2:
                continue
            for name, places in (
                ("Kasane", with_kasane(tiles, grid, OVERLAP)),
                ("OpenCV", opencv_motion.stitch(tiles, grid, OVERLAP)[1]),
            ):
                off = (places - truth)[textured]
                errors[name] += list(np.hypot(*(off - np.median(off, axis=0)).T))
        for name, found in errors.items():
            within = f"{np.sum(np.array(found) <= 0.1)} of {len(found)}"
            yield f"{size[0]}x{size[1]}", name, within, float(np.median(found)), float(max(found))


def microscope_rows(folder: Path) -> Iterator[Sequence[object]]:
    text = (folder / "global-positions-1.txt").read_text()
    listed = re.findall(r"file: (\S+);.*position: \((\d+), (\d+)\)", text)  # in rows
    tiles = opencv_motion.read(*(folder / name for name, _, _ in listed))
    mist = np.array([place for _, *place in listed], float)
    for name, places in (
        ("Kasane, overlap 0.06", with_kasane(tiles, (5, 5), 0.06)),
        ("Kasane, overlap not given", with_kasane(tiles, (5, 5), None)),
        ("OpenCV, overlap 0.06", opencv_motion.stitch(tiles, (5, 5), 0.06)[1]),
    ):
        off = places - mist
        near = [
            np.hypot(*(off[second] - off[first])) <= 3 for first, second, _ in neighbours((5, 5))
        ]
        yield name, f"{sum(near)} of {len(near)}"


if __name__ == "__main__":
    print_table(
        "Textured tiles cut from photographs, with 10% overlap and 2% jitter",
        ("tile", "", "within 0.1 px", "median px", "worst px"),
        photograph_rows(),
    )
    if DATA:
        print_table(
            "Microscope tiles: offsets between neighbours",
            ("", "within 3 px of MIST's"),
            microscope_rows(DATA / "tiles/mist_5x5"),
        )
