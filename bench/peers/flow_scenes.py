"""Pairs of images whose field of displacements is known."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from compare import Array
from scipy import ndimage

Motion = Callable[[Array, Array], tuple[Array, Array]]  # from x and y to dx and dy


class Pair(NamedTuple):
    reference: Array
    moving: Array
    truth: Array


def field_of(motion: Motion, shape: tuple[int, ...]) -> Array:
    y, x = np.indices(shape, float)
    return np.dstack(motion(x, y))


def vortices(size: float = 4, period: float = 250) -> Motion:
    k = 2 * np.pi / period
    return lambda x, y: (
        size * np.sin(k * x) * np.cos(k * y),
        -size * np.cos(k * x) * np.sin(k * y),
    )


def glacier(width: float, margin: float, angle: float = 0, speed: float = 25) -> Motion:
    """A straight band through (256, 256), whose speed falls to 0 over `margin` at each side."""
    along = np.cos(np.radians(angle)), np.sin(np.radians(angle))

    def motion(x: Array, y: Array) -> tuple[Array, Array]:
        inside = width / 2 - np.abs((y - 256.2) * along[0] - (x - 256.2) * along[1])
        share = np.sin(np.pi / 2 * np.clip(inside / max(margin, 1e-6), 0, 1)) ** 2
        return speed * share * along[0], speed * share * along[1]

    return motion


def particles(motion: Motion, seed: int, density: float = 0.05, side: int = 512) -> Pair:
    """Gaussian spots of deviation 0.7, of which a tenth are lost, under noise of deviation 4."""
    random = np.random.default_rng(seed)
    count = int(density * (side + 80) ** 2)
    before = random.uniform(-40, side + 40, (2, count))
    after = before + motion(*before)
    lost = random.random(count) < 0.1
    after[:, lost] = random.uniform(-40, side + 40, (2, lost.sum()))
    peaks = random.uniform(100, 220, count)

    def photograph(places: Array) -> Array:
        image = np.zeros((side + 200, side + 200))
        x, y = places + 100
        for j, i in np.ndindex(7, 7):
            column, row = x.round().astype(int) + i - 3, y.round().astype(int) + j - 3
            spots = peaks * np.exp(-((column - x) ** 2 + (row - y) ** 2) / (2 * 0.7**2))
            np.add.at(image, (row, column), spots)
        noisy = image[100:-100, 100:-100] + 10 + random.normal(0, 4, (side, side))
        return noisy.round().clip(0, 255).astype(np.uint8)

    return Pair(photograph(before), photograph(after), field_of(motion, (side, side)))


def ground(seed: int, side: int = 640) -> Array:
    """Detail at every scale, with a deviation of about 40."""
    random = np.random.default_rng(seed)
    layers = (s * ndimage.gaussian_filter(random.normal(size=(side, side)), s) for s in (1, 3, 9))
    return np.asarray(128 + 80 * sum(layers))


def snowy(scene: Array, width: float) -> Array:
    """A level glacier's ice is bright and faint, and its rock dark."""
    rows = np.arange(len(scene))[:, None] - len(scene) // 2
    return np.where(np.abs(rows - 0.2) < width / 2, 180 + 0.3 * scene, 0.6 * scene)


def deformed(scene: Array, motion: Motion, noise: float = 2, side: int = 512) -> Pair:
    """The middle of a scene. The moving image has another gain and offset."""
    random = np.random.default_rng(0)
    truth = field_of(motion, (side, side))
    top, left = (np.array(scene.shape) - side) // 2
    y, x = np.indices((side, side))
    places = y + top + truth[..., 1], x + left + truth[..., 0]
    reference = ndimage.map_coordinates(scene.astype(float), places, order=5, mode="mirror")
    moving = 0.8 * scene[top : top + side, left : left + side] + 20
    noisy = (image + random.normal(0, noise, image.shape) for image in (reference, moving))
    first, second = (image.astype(np.float32) for image in noisy)
    return Pair(first, second, truth)


def speckle(folder: Path, sample: int) -> Pair:
    """Sample 14 or 15 of the DIC Challenge."""
    (table,) = folder.glob(f"{sample}_*.txt")
    names = f"{sample}_reference.png", table.name.split("_d")[0] + ".png"
    reference, moving = (np.asarray(cv2.imread(str(folder / name), 0)) for name in names)
    truth = np.zeros((*reference.shape, 2))
    if "by_column" in table.name:
        truth[..., 0] = np.loadtxt(table)
    else:
        truth[..., 1] = np.loadtxt(table)[:, None]
    return Pair(reference, moving, truth)


def stereo(folder: Path) -> Pair:
    """A scene of Middlebury, KITTI or ETH3D."""
    left, right = (np.asarray(cv2.imread(f"{folder}/{name}.png", 0)) for name in ("left", "right"))
    name, unit = ("gt.pfm", 1) if (folder / "gt.pfm").exists() else ("truth.png", 256)
    disparity = np.asarray(cv2.imread(str(folder / name), cv2.IMREAD_UNCHANGED)) / unit
    dx = np.where((disparity > 0) & np.isfinite(disparity), -disparity, np.nan)
    return Pair(left, right, np.dstack([dx, 0 * dx]))


def stereo_shares(field: Array, truth: Array) -> tuple[float, float]:
    """Of the pixels that have a truth: those within 2 pixels of it, and those further off."""
    misses = np.linalg.norm(field - truth, axis=2)[np.isfinite(truth[..., 0])]
    return (misses <= 2).mean(), (misses > 2).mean()


def glacier_shares(field: Array, truth: Array) -> tuple[float, float, float]:
    """The ice that stays in view and the rock that are within 1 pixel, and all that is further."""
    misses = np.linalg.norm(field - truth, axis=2)
    ends = np.moveaxis(np.indices(misses.shape)[::-1], 0, -1) + truth
    moves = truth.any(axis=2)
    ice = moves & (ends < len(truth) - 1).all(axis=2)
    return (misses[ice] < 1).mean(), (misses[~moves] < 1).mean(), (misses > 1).mean()
