"""Seeded pairs as users have them: a scene, a known motion, and one kind of trouble."""

from dataclasses import dataclass

import cv2
import numpy as np
from compare import Array
from trust_scenes import blurred, families

SIZES = [(128, 128), (256, 256), (245, 183), (384, 384), (512, 400), (512, 512)]
MODELS = ["shift", "shift", "shift", "rigid", "similarity"]
CAMERAS = ["clean", "shot noise", "vignetting", "fixed pattern", "JPEG", "stripes", "borders"]
TROUBLES = [*CAMERAS, "occluded", "inverted", "relief", *["wrong model"] * 2, *["unrelated"] * 6]


@dataclass
class Pair:
    family: str
    trouble: str
    camera: str
    model: str
    reference: Array
    moving: Array
    truth: Array | None  # 3 x 3, from the reference to the moving image


def motion(random: np.random.Generator, size: Array, model: str, is_wrong: bool) -> Array:
    angle = 0 if model == "shift" else random.uniform(-np.pi, np.pi) * random.choice([0.03, 1])
    scale = np.exp(random.uniform(-0.3, 0.3)) if model == "similarity" else 1
    about_centre = np.eye(3)
    about_centre[:2, :2] = cv2.getRotationMatrix2D((0, 0), np.degrees(angle), scale)[:, :2]
    if is_wrong:  # a turn, a zoom, a stretch or a tilt, of 0.2 to 10%
        amount = np.exp(random.uniform(np.log(0.002), np.log(0.1))) * random.choice([-1, 1])
        excess = np.zeros((4, 3, 3))
        excess[0, 1, 0], excess[0, 0, 1] = 1, -1
        excess[1, 0, 0] = excess[1, 1, 1] = 1
        excess[2, :2, :2] = random.normal(0, 0.7, (2, 2))
        excess[3, 2, :2] = random.normal(0, 2, 2) / size
        first = {"shift": 0, "rigid": 1, "similarity": 2}[model]
        about_centre = about_centre @ (np.eye(3) + amount * excess[random.integers(first, 4)])
    reach = random.choice([0.001, 0.02, 0.12, 0.12, *[0.4 if model == "shift" else 0.2] * 2])
    to_centre, back = np.eye(3), np.eye(3)
    to_centre[:2, 2] = -(size - 1) / 2
    back[:2, 2] = (size - 1) / 2 + random.uniform(-reach, reach, 2) * size
    return np.asarray(back @ about_centre @ to_centre)


def cut(random: np.random.Generator, scene: Array, size: Array, maps: list[Array]) -> list[Array]:
    """The scene under each map, drawn at k times the size and binned. Empty if it is too small."""
    corners = np.array([[[0, 0], [1, 0], [0, 1], [1, 1]]]) * (size - 1.0)
    needed = np.vstack([cv2.perspectiveTransform(corners, np.linalg.inv(m))[0] for m in maps])
    low, high = needed.min(axis=0) - 3, needed.max(axis=0) + 3
    k = min(int(min(scene.shape[::-1] / (high - low + 1e-6))), int(random.choice([2, 2, 3])))
    if k < 1:
        return []
    corner = random.uniform(-k * low, scene.shape[::-1] - k * high)
    to_scene = np.array([[k, 0, corner[0]], [0, k, corner[1]], [0, 0, 1]])
    from_large = np.array([[1, 0, (1 - k) / 2], [0, 1, (1 - k) / 2], [0, 0, k]]) / k
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if k > 1 else cv2.INTER_LANCZOS4)
    large = [
        cv2.warpPerspective(
            scene, to_scene @ np.linalg.inv(m) @ from_large, tuple(k * size), flags=flags
        )
        for m in maps
    ]
    return [cv2.resize(image, tuple(size), interpolation=cv2.INTER_AREA) for image in large]


def changed(random: np.random.Generator, image: Array, trouble: str) -> Array:
    if trouble == "inverted":
        return np.asarray(image.max() - image)
    if trouble == "relief":  # as differential interference contrast shows it
        return np.asarray(0.5 + np.tensordot(random.normal(0, 1.5, 2), np.gradient(image), 1))
    if trouble == "occluded":  # by something with strong detail, over up to a third
        height, width = (random.uniform(0.2, 0.6, 2) * image.shape).astype(int)
        y, x = random.integers(0, np.subtract(image.shape, (height, width)))
        texture = blurred(random.normal(size=(height, width)), random.uniform(1, 5))
        image[y : y + height, x : x + width] = 0.5 + 0.15 * texture / texture.std()
    return image


def fixed_pattern(random: np.random.Generator, images: list[Array]) -> list[Array]:
    """Dust, hot pixels or a sensor's offsets, or all of them."""
    shape, kind = images[0].shape, random.integers(4)
    dust, offsets = np.zeros(shape, np.float32), np.zeros(shape)
    for x, y in random.integers(
        0, shape[::-1], (int(random.integers(3, 30)) * (kind in (0, 3)), 2)
    ):
        cv2.circle(dust, (x, y), int(random.integers(1, 7)), (random.uniform(0.2, 0.8),), -1)
    if kind in (1, 3):
        offsets[tuple(random.integers(0, shape, (30, 2)).T)] = random.uniform(0.3, 5, 30)
    if kind in (2, 3):
        noise = random.normal(size=shape) + 0.5 * random.normal(size=shape[1])
        offsets += random.choice([0.01, 0.03, 0.08]) * noise
    return [(image + 0.2) * (1 - blurred(dust, 1)) + offsets for image in images]


def without_data(random: np.random.Generator, images: list[Array], camera: str) -> None:
    """Zeros that no mask declares: a scanner's gaps, or the corners of a turned frame."""
    y, x = np.indices(images[0].shape)
    turn, period, same = random.uniform(-0.4, 0.4), random.uniform(25, 50), random.random() < 0.4
    u, v = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    places = random.uniform(0, 1, (2, 2))
    for image, place in zip(images, places[[0, 0]] if same else places, strict=True):
        if camera == "stripes":
            image[(v / period + place[0]) % 1 < 0.08 + 0.12 * x / x.max()] = 0
        else:
            image[(u < np.quantile(u[::8, ::8], 0.05 + 0.2 * place[0]))] = 0
            image[(v > np.quantile(v[::8, ::8], 0.95 - 0.2 * place[1]))] = 0


def recorded(random: np.random.Generator, images: list[Array], camera: str) -> list[Array]:
    shape = images[0].shape
    if camera == "shot noise":
        photons = np.exp(random.uniform(np.log(2), np.log(100)))
        return [random.poisson(photons * (np.maximum(i, 0) + 0.1)).astype("u2") for i in images]
    if camera == "vignetting":
        y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5
        light = 1 - random.uniform(0.6, 1.8) * (x * x + y * y)
        images = [(image + 0.3) * light for image in images]
    if camera == "fixed pattern":
        images = fixed_pattern(random, images)
    noise = random.choice([0.002, 0.006, 0.02])
    images = [image + random.normal(0, noise, shape) for image in images]
    if camera == "JPEG":
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.choice([20, 30, 50, 75, 90]))]
        gain = random.choice([60, 220])
        levels = [np.clip(gain * image + 15, 0, 255).round().astype("u1") for image in images]
        return [np.asarray(cv2.imdecode(cv2.imencode(".jpg", i, quality)[1], 0)) for i in levels]
    images = [np.clip(4000 * image + 500, 1, 65535).round().astype("u2") for image in images]
    if camera in ("stripes", "borders"):
        without_data(random, images, camera)
    return images


def make_pair(half: int, number: int) -> Pair:
    random = np.random.default_rng([half, number])
    names = list(families(half))
    family = names[number % len(names)]
    trouble = TROUBLES[number // len(names) % len(TROUBLES)]
    camera = trouble if trouble in CAMERAS else str(random.choice(CAMERAS[:3]))
    model = str(random.choice(MODELS))
    scenes = families(half)[family]
    images: list[Array] = []
    while len(images) < 2:
        size = np.array(SIZES[random.integers(len(SIZES))])
        first, second = (scenes[i] for i in random.integers(len(scenes), size=2))
        truth = motion(random, size, model, trouble == "wrong model")
        if trouble != "unrelated":
            images = cut(random, first, size, [np.eye(3), truth])
        elif not np.array_equal(first[:8], second[:8]):
            camera = str(random.choice(CAMERAS))
            images = cut(random, first, size, [truth]) + cut(random, second, size, [truth])
    images[1] = changed(random, images[1], trouble)
    reference, moving = recorded(random, images, camera)
    known = None if trouble == "unrelated" else truth
    return Pair(family, trouble, camera, model, reference, moving, known)


def largest_error(pair: Pair, matrix: Array) -> float:
    """Over the overlap, in pixels."""
    if pair.truth is None:
        return np.inf
    size = np.array(pair.reference.shape[::-1]) - 1.0
    points = np.indices((17, 17)).reshape(1, 2, -1).transpose(0, 2, 1) / 16 * size
    right = cv2.perspectiveTransform(points, pair.truth)[0]
    found = cv2.perspectiveTransform(points, np.vstack([matrix, [0, 0, 1]])[:3])[0]
    seen = ((right >= 0) & (right <= size)).all(axis=1)
    return float(np.hypot(*(found - right)[seen].T).max())
