"""How well and how fast Kasane steadies tissue that moves unevenly, beside suite2p.

    scripts/bench elastic [PYTHON]

PYTHON is an interpreter that has suite2p 1.1. Errors are RMS distances in pixels, more than 32 from
the border, after taking out what is the same in all frames. Times are processor milliseconds a
frame on one thread, and include moving the frames.
"""

import sys
import time

import cv2
import kasane
import numpy as np
from compare import Array, print_table
from stabilize import BORDER, Movie, cells, run_suite2p

SIDE, FRAMES, STEP = 512, 50, 16
PLACES: Array = np.moveaxis(np.indices((SIDE, SIDE), np.float32)[::-1], 0, -1).copy()


def film(size: float, wavelength: float, scanned: bool, photons: float = 2) -> Movie:
    """Each frame is shifted, and bent by waves of its own whose sum has about the RMS `size`.

    In a scanned frame they depend on the row alone. The truth leads from a pixel to the scene.
    """
    random = np.random.default_rng(int(wavelength))
    places = PLACES
    frames, truth = [], []
    for scene in cells(random, SIDE + 2 * BORDER, FRAMES, firing=3):
        field = places * 0 + random.uniform(-3, 3, 2).astype(np.float32)
        for _ in range(3):
            angle = np.pi / 2 if scanned else random.uniform(0, np.pi)
            along = places[..., 0] * float(np.cos(angle)) + places[..., 1] * float(np.sin(angle))
            wave = np.sin(
                along * (2 * np.pi / wavelength / random.uniform(1, 2)) + random.random() * 7
            )
            field += wave[..., None] * random.normal(0, size / np.sqrt(3), 2).astype(np.float32)
        seen = cv2.remap(scene, places + field + BORDER, None, cv2.INTER_CUBIC)
        frames.append(10 * random.poisson(photons * seen))
        truth.append(field)
    return np.array(frames, np.uint16), np.array(truth)


def error(fields: Array, truth: Array) -> float:
    """A pixel p of the output shows the scene at p + field(p) + truth(p + field(p))."""
    places = PLACES[::STEP, ::STEP]
    shown = [
        field + cv2.remap(true, np.float32(places + field), None, cv2.INTER_LINEAR)
        for field, true in zip(fields, truth, strict=True)
    ]
    misses = np.array(shown)[:, 2:-1, 2:-1]
    return float(np.sqrt(((misses - misses.mean(axis=0)) ** 2).sum(axis=-1).mean()))


def with_kasane(frames: Array, truth: Array) -> list[object]:
    """Two more channels, which hold x and y, show where each pixel was taken from."""
    start = time.process_time()
    kasane.stabilize(frames, model="elastic", device="cpu", threads=1)
    seconds = time.process_time() - start
    places = np.indices((SIDE, SIDE), np.float32)[::-1]
    marked = np.array([[frame, *places] for frame in frames], np.float32)
    steady = kasane.stabilize(marked, model="elastic", axes="TCYX", channel=0, device="cpu").frames
    fields = np.moveaxis((steady[:, 1:] - places)[..., ::STEP, ::STEP], 1, -1)
    return [error(np.nan_to_num(fields), truth), 1e3 * seconds / len(frames)]


def with_suite2p(python: str, frames: Array, truth: Array) -> list[object]:
    fields, times = run_suite2p(python, frames, "elastic")
    return [error(fields, truth), *times]


MOVIES = {
    "1 px, in waves of 500 to 1000": (1, 500, False),
    "1.5 px, in waves of 250 to 500": (1.5, 250, False),
    "1 px, row by row, in waves of 300 to 600": (1, 300, True),
}

if __name__ == "__main__":
    peer = sys.argv[1:2]
    heading = ["movie", "error", "ms"]
    heading += ["suite2p's error", "its ms", "without making its reference"] if peer else []
    films = ((name, film(*kind)) for name, kind in MOVIES.items())
    rows = (
        [name, *with_kasane(*movie), *(with_suite2p(peer[0], *movie) if peer else [])]
        for name, movie in films
    )
    print_table("Steadying 512² frames of 2 photons a pixel", heading, rows)
