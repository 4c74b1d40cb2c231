"""Scenes of five families, from which trust_pairs.py cuts. The two halves share none.

A scene has values from 0 to 1, and at least twice the resolution of the pairs where it can.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import skimage
from compare import ASSETS, DATA, Array

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # GeoTIFF's tags

SIDE = 1700  # of a drawn scene
DRAWN = 8  # scenes of each family and half
SAMPLES = Path(skimage.__file__).parent / "data"


def normalised(image: Array) -> Array:
    low, high = np.percentile(image[::4, ::4], (0.1, 99.9))
    return np.asarray(np.clip((image - low) / (high - low), 0, 1.5), np.float32)


def read(path: Path) -> Array:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    return normalised(np.asarray(image, np.float32))


def blurred(image: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def clouds(random: np.random.Generator, size: float) -> Array:
    """Noise of unit strength, whose features are about `size` pixels wide."""
    coarse = random.normal(size=(int(SIDE / size) + 2,) * 2).astype(np.float32)
    return np.asarray(cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))


def ovals(random: np.random.Generator, count: int, radius: float) -> Array:
    image = np.zeros((SIDE, SIDE), np.float32)
    for x, y in random.integers(0, SIDE, (count, 2)):
        axes = np.maximum(radius * random.uniform(0.75, 1.25, 2), 1).round().astype(int)
        turn, brightness = random.uniform(0, 180), random.uniform(0.3, 1)
        cv2.ellipse(image, (x, y), tuple(axes), turn, 0, 360, (brightness,), -1)
    return image


def sparse(random: np.random.Generator, index: int) -> Array:
    """Beads, or nuclei with a faint texture."""
    radius = (1, 2, 8, 16)[index % 4]
    image = ovals(random, int(random.uniform(60, 150) * (1 + 3 * (index // 4))), radius)
    image = blurred(image * (1 + 0.1 * clouds(random, 8)), random.uniform(2, 4))
    return np.asarray(image / image.max())


def dense(random: np.random.Generator, index: int) -> Array:
    """Filaments over a haze, or packed cells."""
    if index % 2:
        image = ovals(random, 6000, random.uniform(10, 20)) * (1 + 0.2 * clouds(random, 10))
    else:
        image = np.zeros((SIDE, SIDE), np.float32)
        for start in random.uniform(0, SIDE, (1200, 2)):
            heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.15, 25))
            path = start + np.cumsum(12 * np.column_stack([np.cos(heading), np.sin(heading)]), 0)
            cv2.polylines(image, [path.astype(np.int32)], False, (random.uniform(0.2, 1),), 2)
    return normalised(blurred(image, random.uniform(2, 4)) + 0.05 * clouds(random, 150))


def repeating(random: np.random.Generator, index: int) -> Array:
    """Spots, checks, a mesh or a weave: perfect, or with as much else as a real part has."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    turn, step = random.uniform(0, np.pi) * (index % 2), 2 * np.pi / random.uniform(20, 70)
    u = np.cos(step * (x * np.cos(turn) + y * np.sin(turn)))
    v = np.cos(step * (y * np.cos(turn) - x * np.sin(turn)))
    lattice = [u + v > 1.2, u * v > 0, np.maximum(u, v) > 0.85, (u + v + 2) / 4][index % 4]
    flaws = (0, 0.02, 0.06, 0.15)[(index + index // 4 * 2) % 4]
    image = lattice * (1 + flaws * clouds(random, 30)) + flaws * clouds(random, 6)
    return normalised(blurred(image.astype(np.float32), 1.5))


def drawn(draw: Callable[[np.random.Generator, int], Array], half: int) -> list[Array]:
    return [draw(np.random.default_rng([half, index]), index) for index in range(DRAWN)]


def photographs(half: int) -> list[Array]:
    large = sorted((DATA / "photos").glob("*.jpg")) if DATA else []
    small = [ASSETS / f"{name}.png" for name in ("camera", "coffee", "motorcycle_left", "chelsea")]
    small += [SAMPLES / name for name in ("astronaut.png", "retina.jpg", "rocket.jpg", "ihc.png")]
    sides = [np.array_split(read(path), 2, axis=1)[half] for path in large]
    return [side.copy() for side in sides] * 2 + [read(path) for path in small[half::2]]


def satellite(half: int) -> list[Array]:
    names = [
        ["satellite/marseille/img_02.tif", "satellite/reunion/img_01.tif", "sentinel/may.tif"],
        ["satellite/turkey/img1.tif", "satellite/ventoux/left_image.tif", "photos/landsat.png"],
    ]
    return [read(DATA / name) for name in names[half]] if DATA else []


@functools.cache
def families(half: int) -> dict[str, list[Array]]:
    found = {
        "photographs": photographs(half),
        "sparse": drawn(sparse, half),
        "dense": drawn(dense, half),
        "satellite": satellite(half),
        "repeating": drawn(repeating, half),
    }
    return {name: scenes for name, scenes in found.items() if scenes}
