"""Pairs with a known motion, cut from photographs.

Both images of a pair are cut at k times the size and averaged over k x k blocks. A shift is then a
fraction of a pixel, and favours no kind of interpolation.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from compare import ASSETS, DATA, Array

LEAST_TEXTURE = 2  # grey levels around the local mean; a cut with less is bare sky, and not used


@dataclass
class Pair:
    reference: Array
    moving: Array
    shift: Array
    angle: float
    scale: float
    photo: int


@functools.cache
def photographs() -> list[Array]:
    """Without large ones the samples are enlarged, so that every size of pair can be cut."""
    assets = [ASSETS / f"{name}.png" for name in ("camera", "coffee", "motorcycle_left")]
    paths = (sorted((DATA / "photos").iterdir()) if DATA else []) + assets
    photos = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    factor = 1 if DATA else 3
    return [
        cv2.resize(p, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC) for p in photos
    ]


def binned(image: Array, k: int) -> Array:
    size = (image.shape[1] // k, image.shape[0] // k)
    return np.asarray(cv2.resize(image.astype(np.float32), size, interpolation=cv2.INTER_AREA))


def has_texture(image: Array) -> bool:
    return bool((image - cv2.blur(image, (15, 15))).std() >= LEAST_TEXTURE)


def cut_pair(
    random: np.random.Generator, size: tuple[int, int], reach: float, angle: float, scale: float
) -> Pair | None:
    """None if the drawn photograph is too small for the drawn motion, or blank there."""
    photo = int(random.integers(len(photographs())))
    source = photographs()[photo]
    k = int(random.integers(2, 7))
    extent = k * np.array(size)
    shift = np.round(random.uniform(-reach, reach, 2) * extent)
    back = cv2.getRotationMatrix2D((0, 0), angle, 1 / scale)[:, :2]
    centre = (extent - 1) / 2
    origin = centre - back @ (centre + shift)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (extent - 1)
    needed = np.vstack([corners, corners @ back.T + origin])
    low = np.ceil(-needed.min(axis=0))
    high = np.floor(source.shape[::-1] - needed.max(axis=0))
    if np.any(high <= low):
        return None
    x, y = random.integers(low, high)
    reference = binned(source[y : y + extent[1], x : x + extent[0]], k)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    matrix = np.column_stack([back, origin + np.array([x, y])])
    moving = binned(cv2.warpAffine(source, matrix, (k * size[0], k * size[1]), flags=flags), k)
    if not (has_texture(reference) and has_texture(moving)):
        return None
    return Pair(reference, moving, shift / k, angle, scale, photo)


def make_pair(
    random: np.random.Generator,
    size: tuple[int, int],
    noisy: bool = False,
    reach: float = 0.25,
    scales: tuple[float, float] | None = None,
) -> Pair:
    """Shifted by up to `reach` of the size; with `scales`, also scaled and turned by any angle."""
    while True:
        angle = random.uniform(-180, 180) if scales else 0
        scale = float(np.exp(random.uniform(*np.log(scales)))) if scales else 1
        pair = cut_pair(random, size, reach, angle, scale)
        if pair:
            break
    if noisy:
        noise = random.normal(0, 5, (2, *pair.reference.shape)).astype(np.float32)
        pair.reference = pair.reference + noise[0]
        pair.moving = 0.7 * pair.moving + 20 + noise[1]
    return pair


def make_unrelated(random: np.random.Generator, size: tuple[int, int], noisy: bool) -> Pair:
    pair = make_pair(random, size, noisy)
    while (other := make_pair(random, size, noisy)).photo == pair.photo:
        pass
    pair.moving = other.moving
    return pair
