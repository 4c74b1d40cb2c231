"""Registration against OpenCV, scikit-image and imreg_dft: accuracy and refusals."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import imreg_dft
import kasane
import numpy as np
from compare import DATA, Array, print_table
from register_pairs import Pair, make_pair, make_unrelated
from skimage.registration import phase_cross_correlation
from trust_pairs import Pair as TroubledPair
from trust_pairs import cut, largest_error, recorded
from trust_scenes import families

PAIRS = 200
SLOW_PEER_PAIRS = 300
MAPS = 90
TURNED_PAIRS = 1000  # the share that is solved varies by points between draws of 200
SHIFT_SIZES = [(128, 128), (256, 256), (300, 211)]
SOLVED = np.array([0.5, 1, 2])  # the most error in degrees, in percent of scale, and in pixels

random = np.random.default_rng(2024)


class Motion(NamedTuple):
    dx: float = 0
    dy: float = 0
    angle: float = 0
    scale: float = 1
    ok: bool = False


def register(pair: Pair | TroubledPair, model: Any = "shift") -> kasane.Registration:
    return kasane.register(pair.reference, pair.moving, model=model, device="cpu")


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def percent(flags: Array) -> str:
    return f"{100 * flags.mean():.1f}"


def hann(image: Array) -> Array:
    return np.asarray(cv2.createHanningWindow(image.shape[::-1], cv2.CV_32F))


def by_opencv(pair: Pair) -> Array:
    # Copies, because it multiplies its arguments by the window.
    shift, _ = cv2.phaseCorrelate(pair.reference.copy(), pair.moving.copy(), hann(pair.reference))
    return np.array(shift)


def by_scikit_image(pair: Pair) -> Array:
    images = [(image - image.mean()) * hann(image) for image in (pair.reference, pair.moving)]
    correlate: Callable[..., tuple[Array, float, float]] = phase_cross_correlation
    return -correlate(*images, upsample_factor=100)[0][::-1]


def shift_rows(noisy: bool) -> Iterator[list[object]]:
    for size in SHIFT_SIZES:
        pairs = [make_pair(random, size, noisy) for _ in range(PAIRS)]
        truth = np.array([pair.shift for pair in pairs])
        found = [register(pair) for pair in pairs]
        ok = np.array([result.ok for result in found])
        errors = np.hypot(*(truth - [(result.dx, result.dy) for result in found]).T)
        peers = [
            float(np.median(np.hypot(*(truth - [peer(pair) for pair in pairs]).T)))
            for peer in (by_opencv, by_scikit_image)
        ]
        ours = [rms(errors[ok]), float(np.median(errors)), percent(ok & (errors > 1))]
        yield [f"{size[0]}x{size[1]}", percent(ok), *ours, *peers]


def refusal_rows() -> Iterator[list[object]]:
    for size in SHIFT_SIZES:
        pairs = [make_unrelated(random, size, noisy=i % 2 == 1) for i in range(PAIRS)]
        accepted = [
            np.array([register(p, model).ok for p in pairs])
            for model in ("shift", "rigid", "similarity")
        ]
        yield [f"{size[0]}x{size[1]}", *(percent(~ok) for ok in accepted)]


def by_imreg_dft(pair: Pair) -> Motion:
    """It reports the way back, from the moving image to the reference."""
    try:
        found = imreg_dft.similarity(pair.reference, pair.moving, numiter=3)
    except ValueError:
        return Motion()
    angle, scale = found["angle"], 1 / found["scale"]
    shift = -complex(*found["tvec"][::-1]) * scale * np.exp(1j * np.radians(angle))
    return Motion(shift.real, shift.imag, angle, scale, ok=True)


def similarity_scores(
    pairs: list[Pair], found: Sequence[Motion | kasane.Registration]
) -> list[object]:
    errors = np.array(
        [
            (
                (result.angle - pair.angle + 180) % 360 - 180,
                100 * (result.scale / pair.scale - 1),
                np.hypot(*(pair.shift - (result.dx, result.dy))),
            )
            for pair, result in zip(pairs, found, strict=True)
        ]
    )
    ok = np.array([result.ok for result in found])
    solved = ok & (np.abs(errors) <= SOLVED).all(axis=1)
    return [percent(solved), percent(ok & ~solved), *(rms(e) for e in errors[solved].T[:2])]


def similarity_rows() -> Iterator[list[object]]:
    for scales, noisy in (((0.7, 1.4), False), ((0.7, 1.4), True), ((0.5, 2.0), False)):
        pairs = [make_pair(random, (256, 256), noisy, 0.1, scales) for _ in range(TURNED_PAIRS)]
        kind = f"{scales[0]}-{scales[1]}, {'noisy' if noisy else 'clean'}"
        found = [register(p, "similarity") for p in pairs]
        yield [kind, "Kasane", *similarity_scores(pairs, found)]
        few = pairs[:SLOW_PEER_PAIRS]
        yield [kind, "imreg_dft", *similarity_scores(few, [by_imreg_dft(pair) for pair in few])]


def map_rows() -> Iterator[list[object]]:
    """The largest error on the overlap, which is that at one of its corners."""
    size, scenes = np.array([512, 400]), families(1)
    for model, stretch in itertools.product(("affine", "homography"), (0.03, 0.15)):
        errors: list[float] = []
        while len(errors) < MAPS:
            family = scenes[("photographs", "dense", "sparse")[len(errors) % 3]]
            truth = np.eye(3) + random.uniform(-stretch, stretch, (3, 3)) * [[1], [1], [0]]
            truth[:2, 2] = (np.eye(2) - truth[:2, :2]) @ size / 2 + random.uniform(-20, 20, 2)
            truth[2, :2] = random.uniform(-stretch, stretch, 2) / size * (model == "homography")
            images = cut(random, family[random.integers(len(family))], size, [np.eye(3), truth])
            if images:
                reference, moving = recorded(random, images, "clean")
                pair = TroubledPair("", "", "", model, reference, moving, truth)
                found = register(pair, model)
                errors.append(largest_error(pair, found.matrix) if found.ok else np.nan)
        solved = ~np.isnan(errors)
        yield [model, stretch, percent(solved), *np.nanpercentile(errors, (50, 90)).tolist()]


def main() -> None:
    warnings.simplefilter("ignore")
    source = f"{PAIRS} pairs from {'the photographs and ' if DATA else ''}assets/"
    heading = ["size", "ok %", "RMS when ok", "median", "ok but 1 px off %"]
    heading += ["OpenCV median", "scikit-image median"]
    print_table(f"Shift error in pixels, clean; {source}", heading, shift_rows(noisy=False))
    print_table("Shift error in pixels, noisy", heading, shift_rows(noisy=True))
    heading = ["size", "shift", "rigid", "similarity"]
    print_table("Unrelated pairs refused, %", heading, refusal_rows())
    heading = ["scales", "by", "solved %", "ok but wrong %", "RMS degrees", "RMS scale %"]
    print_table("Rotation and scale at 256x256", heading, similarity_rows())
    heading = ["model", "entries off by", "ok %", "median", "90th percentile"]
    print_table("Error at the corners of 512x400, in pixels", heading, map_rows())


if __name__ == "__main__":
    main()
