"""From a scan to a pyramid: Kasane's command beside ASHLAR and multiview-stitcher.

    scripts/bench slide [PYTHON [ASHLAR] [multiview-stitcher]]

PYTHON is an interpreter that has those two, which get an environment of their own; ASHLAR needs
Java. It runs alone unless the other is named, which takes a minute more.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import kasane
import numpy as np
from compare import DATA, PROGRAM, ROOT, print_table

sys.path.append(str(ROOT / "tests/stitch"))
slides = import_module("slides")
OVERLAP = 0.1


def write_scan(path: Path, grid: tuple[int, int], side: int, channels: int) -> Any:
    """Its channels are one stain with noise of their own, and the specimen repeats far apart."""
    random = np.random.default_rng(0)
    stain = slides.specimen((2100, 2300))[0]
    stage = np.mgrid[: grid[1], : grid[0]][::-1].reshape(2, -1).T * (1 - OVERLAP) * side
    corners = stage + random.uniform(0, 8, stage.shape)
    noise = random.standard_normal((2 * side, side), np.float32)
    shading = slides.vignette((side, side)).astype(np.float32)
    tiles = np.empty((len(stage), channels, side, side), np.uint16)
    for tile, (x, y) in zip(tiles, corners, strict=True):
        move = np.array([[1, 0, -x], [0, 1, -y]])
        light = shading * cv2.warpAffine(stain, move, (side, side), borderMode=cv2.BORDER_WRAP)
        for band, row in zip(tile, random.integers(side, size=channels), strict=True):
            band[...] = light + np.sqrt(light) * noise[row : row + side]
    scan = slides.Scan(tiles, corners, stage)
    scan.save(path)
    return scan


def with_kasane(scan: Path, *flags: str) -> tuple[Any, float, float, int]:
    """The corners, the seconds on the clock and of the processor, and the peak of resident MiB."""
    words = [PROGRAM, "stitch", scan, "--channel", "0", "--json", "--device", "cpu", *flags]
    measured = ["/usr/bin/time", "-f", "%U %S %M", *words, "-o", scan.parent / "slide.ome.tif"]
    start = time.perf_counter()
    done = subprocess.run(list(map(str, measured)), capture_output=True, check=True)
    clock = time.perf_counter() - start
    user, system, peak = map(float, done.stderr.split()[-3:])
    corners = [(tile["x"], tile["y"]) for tile in json.loads(done.stdout)["tiles"]]
    return corners, clock, user + system, round(peak / 1024)


def beside_peers(path: Path, python: str = "", *peers: str) -> Iterator[Sequence[object]]:
    scan = write_scan(path, (4, 4), 1024, 5)
    for name, flags in ("Kasane", ()), ("Kasane, --flat auto", ("--flat", "auto")):
        corners, clock, processor, _ = with_kasane(path, *flags)
        yield name, clock, processor, float(scan.errors(corners).max())
    for name in (peers or ["ASHLAR"]) if python else ():
        script = Path(__file__).with_name("slide_peers.py")
        words = list(map(str, (python, script, name, path, path.parent)))
        printed = subprocess.run(words, capture_output=True, check=True).stdout
        found = json.loads(printed.splitlines()[-1])
        yield name, *found["seconds"], float(scan.errors(found["corners"]).max())


def scenes(size: tuple[int, int]) -> Iterator[tuple[str, Any]]:
    """None of these had a part in choosing the defaults."""
    yield "stained tissue", slides.specimen(size, seed=7)
    for name in ("spacex.jpg", "landsat.png") if DATA else ():
        photo = np.array(cv2.imread(f"{DATA}/photos/{name}", cv2.IMREAD_GRAYSCALE), np.float32)
        middle = photo[
            len(photo) // 5 : -len(photo) // 5, photo.shape[1] // 5 : -photo.shape[1] // 5
        ]
        small = cv2.resize(middle, size[::-1], interpolation=cv2.INTER_AREA)
        yield name, 1000 + 100 * cv2.GaussianBlur(small, (0, 0), 0.6)[None]


def corrections() -> Iterator[Sequence[object]]:
    grid, tile = (4, 3), (240, 320)
    shading = slides.vignette(tile)
    for name, scene in scenes(slides.size_for(grid, tile)):

        def run(
            faults: dict[str, Any], scene: Any = scene, **options: Any
        ) -> tuple[Any, float, float]:
            scan = slides.scan(scene, grid, tile, **faults)
            mosaic = kasane.stitch(scan.tiles[:, 0], positions=scan.stage, **options)
            places = slides.places(mosaic)
            ok = [placed.ok for placed in mosaic.tiles]
            origin = np.median((scan.corners - places)[ok], axis=0)
            left = 100 * slides.shading_left(mosaic.image, scene[0], origin)
            return mosaic.image, float(scan.errors(places)[ok].max()), float(left)

        first, *flattened = run({"shading": shading}, flat="auto")
        exposures = np.random.default_rng(1).uniform(0.8, 1.2, 12)
        evened = run({"exposures": exposures}, even_exposure=True)[2]
        undistorted = run({"distortion": -0.02}, distortion="auto")[1]
        moved = {"shading": shading, "seed": 1, "angle": 0.5, "shift": 20 - 12j}
        second = run(moved, flat="auto", align_to=first)[0]
        yield name, *flattened, evened, undistorted, float(slides.worst_shift(first, second))


def growth(path: Path) -> Iterator[Sequence[object]]:
    for side in 5, 16, 40:
        scan = write_scan(path, (side, side), 256, 2)
        corners, _, processor, peak = with_kasane(path, "--flat", "auto", "--max-memory", "64M")
        megabytes = os.path.getsize(path) >> 20
        worst = float(scan.errors(corners).max())
        yield side**2, megabytes, 1e3 * processor / side**2, peak, worst


if __name__ == "__main__":
    print_table(
        "12 tiles of 320x240; each figure is the worst",
        ("", "vignetted: place px", "shading %", "exposure %", "distorted: place px", "cycle px"),
        corrections(),
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scan.ome.tif")
        print_table(
            "16 tiles of 1024x1024 in 5 channels of uint16, with 35% vignetting",
            ("", "seconds", "processor seconds", "worst place px"),
            beside_peers(file, *sys.argv[1:]),
        )
        print_table(
            "Tiles of 256x256 in 2 channels, with --flat auto --max-memory 64M",
            ("tiles", "MiB", "processor ms a tile", "resident MiB", "worst place px"),
            growth(file),
        )
