"""How well `kasane stitch` places tiles, beside OpenCV's phase correlation of the overlaps.

Tiles are cut from photographs at k times their size and averaged over k x k blocks, so their true
places are fractions of a pixel.
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from compare import DATA, THREADS, print_table, side_by_side
from register_pairs import binned, photographs

from engine import PROGRAM, Array

OVERLAP = 0.1
JITTER = 0.02  # of a tile, either way
MOSAICS = 40
LEAST_TEXTURE = 2  # grey levels: the RMS of what a Gaussian of 3 pixels takes from a tile

Grid = tuple[int, int]


def with_kasane(files: Sequence[Path], grid: Grid, output: Path, *flags: str) -> Array:
    command = [str(PROGRAM), "stitch", *map(str, files), "-o", str(output), *flags]
    command += [f"--grid={grid[0]}x{grid[1]}", "--device=cpu", f"--threads={THREADS}", "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return np.array([[tile["x"], tile["y"]] for tile in report["tiles"]])


def neighbours(grid: Grid) -> list[tuple[int, int, int]]:
    """The two tiles of each pair, and the axis that they lie along. Tiles run in rows."""
    count = grid[0] * grid[1]
    across = [(i - 1, i, 0) for i in range(count) if i % grid[0]]
    return across + [(i - grid[0], i, 1) for i in range(grid[0], count)]


def with_opencv(files: Sequence[Path], grid: Grid, output: Path, overlap: float) -> Array:
    """Correlates the nominal overlaps, fits by least squares, and blends at whole pixels."""
    tiles = [np.asarray(cv2.imread(str(file), cv2.IMREAD_UNCHANGED)) for file in files]
    height, width = tiles[0].shape
    pairs = neighbours(grid)
    links, offsets = np.zeros((len(pairs), len(tiles))), np.zeros((len(pairs), 2))
    for row, (first, second, axis) in enumerate(pairs):
        x, y = (0, round(height * (1 - overlap))) if axis else (round(width * (1 - overlap)), 0)
        strips = tiles[first][y:, x:], tiles[second][: height - y, : width - x]
        window = cv2.createHanningWindow((width - x, height - y), cv2.CV_32F)
        shift, response = cv2.phaseCorrelate(strips[0].astype("f4"), strips[1].astype("f4"), window)
        weight = max(response, 1e-3) ** 2
        links[row, [first, second]] = -weight, weight
        offsets[row] = weight * np.nan_to_num(np.subtract((x, y), shift))
    places: Array = np.linalg.lstsq(links, offsets)[0]

    corners = np.round(places - places.min(axis=0)).astype(int)
    sums, weights = np.zeros((2, *(corners.max(axis=0)[::-1] + np.array([height, width]))), "f4")
    ramp = np.outer(np.bartlett(height + 2)[1:-1], np.bartlett(width + 2)[1:-1]).astype("f4")
    for tile, (x, y) in zip(tiles, corners, strict=True):
        sums[y : y + height, x : x + width] += ramp * tile
        weights[y : y + height, x : x + width] += ramp
    cv2.imwrite(str(output), (sums / np.maximum(weights, 1e-12) + 0.5).astype(tiles[0].dtype))
    return places


def save(folder: Path, tiles: Sequence[Array]) -> list[Path]:
    files = [folder / f"{index}.tif" for index in range(len(tiles))]
    for file, tile in zip(files, tiles, strict=True):
        cv2.imwrite(str(file), tile, (cv2.IMWRITE_TIFF_COMPRESSION, 1))
    return files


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


def photograph_rows(folder: Path) -> Iterator[Sequence[object]]:
    output = folder / "mosaic.tif"
    for size in [(128, 96), (160, 128), *([(256, 256), (400, 300)] if DATA else [])]:
        random = np.random.default_rng(size[0])
        errors: dict[str, list[float]] = {"Kasane": [], "OpenCV": []}
        for _ in range(MOSAICS):
            tiles, grid, truth = cut_mosaic(random, size)
            files = save(folder, tiles)
            textured = [is_textured(tile) for tile in tiles]
            if sum(textured) < 2:
                continue
            for name, places in (
                ("Kasane", with_kasane(files, grid, output, f"--overlap={OVERLAP}", "--quiet")),
                ("OpenCV", with_opencv(files, grid, output, OVERLAP)),
            ):
                off = (places - truth)[textured]
                errors[name] += list(np.hypot(*(off - np.median(off, axis=0)).T))
        for name, found in errors.items():
            within = f"{np.sum(np.array(found) <= 0.1)} of {len(found)}"
            yield f"{size[0]}x{size[1]}", name, within, float(np.median(found)), float(max(found))


def microscope_rows(tiles: Path, output: Path) -> Iterator[Sequence[object]]:
    text = (tiles / "global-positions-1.txt").read_text()
    listed = re.findall(r"file: (\S+);.*position: \((\d+), (\d+)\)", text)  # in rows
    files = [tiles / name for name, _, _ in listed]
    mist = np.array([place for _, *place in listed], float)
    for name, places in (
        ("Kasane, overlap 0.06", with_kasane(files, (5, 5), output, "--overlap=0.06")),
        ("Kasane, overlap not given", with_kasane(files, (5, 5), output)),
        ("OpenCV, overlap 0.06", with_opencv(files, (5, 5), output, 0.06)),
    ):
        off = places - mist
        near = [
            np.hypot(*(off[second] - off[first])) <= 3 for first, second, _ in neighbours((5, 5))
        ]
        yield name, f"{sum(near)} of {len(near)}"


def timing_row(folder: Path, side: int, across: int) -> Sequence[object]:
    random = np.random.default_rng(side)
    grid = (across, across)
    scene = cv2.GaussianBlur(random.random((side * across,) * 2, np.float32), (0, 0), 1.5)
    nominal = np.mgrid[:across, :across][::-1].reshape(2, -1).T * (1 - OVERLAP) * side
    corners = (nominal + random.uniform(0, 2 * JITTER * side, nominal.shape)).astype(int)
    files = save(folder, [(4e3 * scene[y:, x:][:side, :side]).astype("u2") for x, y in corners])
    output = folder / "mosaic.tif"
    times = side_by_side(
        {
            "Kasane": lambda: with_kasane(files, grid, output, f"--overlap={OVERLAP}", "--quiet"),
            "OpenCV": lambda: with_opencv(files, grid, output, OVERLAP),
        },
        rounds=3,
    )
    return f"{across}x{across} of {side}x{side}", *times.values(), times["OpenCV"] / times["Kasane"]


def main() -> None:
    cv2.setNumThreads(THREADS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(
            "Textured tiles cut from photographs, with 10% overlap and 2% jitter",
            ("tile", "", "within 0.1 px", "median px", "worst px"),
            photograph_rows(folder),
        )
        if DATA:
            print_table(
                "Microscope tiles: offsets between neighbours",
                ("", "within 3 px of MIST's"),
                microscope_rows(DATA / "tiles/mist_5x5", folder / "mosaic.tif"),
            )
        print_table(
            "From 16-bit TIFF tiles to a TIFF mosaic",
            ("tiles", "Kasane ms", "OpenCV and NumPy ms", "ratio"),
            (timing_row(folder, side, across) for side, across in ((256, 12), (1024, 5))),
        )


if __name__ == "__main__":
    main()
