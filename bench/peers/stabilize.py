"""How well and how fast Kasane stabilizes noisy movies, beside suite2p.

    scripts/bench stabilize [PYTHON]

PYTHON is an interpreter that has suite2p 1.1, which needs PyTorch and so gets an environment of its
own. Errors are RMS distances in pixels, after taking out the median, which moves no frame against
another. Times are processor milliseconds a frame on one thread, and include moving the frames.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import kasane
import numpy as np
import tifffile
from compare import DATA, Array, print_table
from scipy import signal

BORDER = 16
Movie = tuple[Array, Array]  # the frames, and their true shifts in x and y
Random = np.random.Generator


def cells(random: Random, side: int, frames: int, firing: float) -> Iterator[Array]:
    """Round cells on a dimmer ground, with a mean of 1. Each fires now and then, and fades."""
    count = side * side // 220
    places = tuple(random.integers(0, side, (2, count)))
    spikes = firing * (random.random((frames, count)) < 0.01)
    for strengths in random.uniform(0.3, 1, count) + signal.lfilter([1], [1, -0.9], spikes, axis=0):
        image = np.zeros((side, side), np.float32)
        image[places] = strengths
        image = cv2.GaussianBlur(image, (0, 0), 3)
        yield 0.6 + 0.4 * image / image.mean()


def film(
    side: int,
    frames: int,
    photons: float,
    *,
    firing: float = 0,
    glow: float = 0,
    offsets: float = 0,
    drifts: bool = False,
) -> Movie:
    """`glow` is a peak in photons. `offsets` is the sensor's deviation, beside hot pixels."""
    random = np.random.default_rng([side, frames, round(100 * (photons + glow + offsets))])
    shifts = np.linspace((-4, 2), (4, -2), frames) if drifts else random.uniform(-3, 3, (frames, 2))
    y, x = np.mgrid[:side, :side] / side
    fixed = glow * np.exp(-((x - 0.4) ** 2 + (y - 0.55) ** 2) / 0.06)
    sensor = offsets * (20 + random.normal(size=(side, side)) + 0.5 * random.normal(size=side))
    sensor[tuple(random.integers(0, side, (2, 30)))] *= 50
    movie = []
    scenes = cells(random, side + 2 * BORDER, frames, firing)
    for scene, shift in zip(scenes, shifts, strict=True):
        moved = cv2.warpAffine(scene, np.column_stack([np.eye(2), shift - BORDER]), (side, side))
        movie.append(10 * (random.poisson(photons * moved + fixed) + sensor))
    return np.array(movie).round().astype(np.uint16), shifts


def two_photon(path: Path, seed: int) -> Movie:
    """Real frames, cut at known places. They also move by themselves, which counts as error."""
    frames = tifffile.imread(path)[6:]
    shifts = np.random.default_rng(seed).integers(-4, 5, (len(frames), 2))
    cuts = zip(frames, shifts, strict=True)
    return np.array([f[8 - y : 120 - y, 12 - x : 244 - x] for f, (x, y) in cuts]), shifts


def movies() -> Iterator[tuple[str, Movie]]:
    yield "256², ⅓ photon a pixel", film(256, 200, 1 / 3)
    yield "the same under a glow of 3 photons", film(256, 200, 1 / 3, glow=3)
    yield "the same on a sensor's pattern, drifting", film(256, 200, 1 / 3, offsets=1, drifts=True)
    yield "512², 2 photons, cells that fire", film(512, 500, 2, firing=3)
    if DATA and (path := DATA / "microscopy/two_photon.tif").exists():
        for seed in range(3):
            yield f"real two-photon frames, cut {seed + 1}", two_photon(path, seed)


def error(found: Array, truth: Array) -> float:
    misses = found - truth
    return float(np.sqrt(((misses - np.median(misses, axis=0)) ** 2).sum(axis=1).mean()))


def with_kasane(frames: Array, truth: Array) -> list[object]:
    seconds = []
    for _ in range(2):
        start = time.process_time()
        track = kasane.stabilize(frames, device="cpu", threads=1).track
        seconds.append(time.process_time() - start)
    matched = f"{sum(motion.ok for motion in track)} of {len(track)}"
    found = np.array([(motion.dx, motion.dy) for motion in track])
    return [matched, error(found, truth), 1e3 * min(seconds) / len(frames)]


def run_suite2p(python: str, frames: Array, model: str) -> tuple[Array, list[float]]:
    """The motions, and the milliseconds a frame with and without making the reference."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := f"{folder}/movie.npy", frames)
        command = [python, "-I", str(Path(__file__).with_name("suite2p_peer.py")), path, model]
        printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        return np.load(path), [1e3 * float(word) / len(frames) for word in printed.split()[-2:]]


def with_suite2p(python: str, frames: Array, truth: Array) -> list[object]:
    shifts, times = run_suite2p(python, frames, "rigid")
    return [error(shifts, truth), *times]


if __name__ == "__main__":
    warnings.simplefilter("ignore", kasane.KasaneWarning)
    peer = sys.argv[1:2]
    heading = ["movie", "ok", "error", "ms"]
    heading += ["suite2p's error", "its ms", "without making its reference"] if peer else []
    rows = (
        [name, *with_kasane(*movie), *(with_suite2p(peer[0], *movie) if peer else [])]
        for name, movie in movies()
    )
    print_table("Stabilizing noisy movies", heading, rows)
