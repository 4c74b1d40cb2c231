"""How exact and how fast displacement fields are, beside pyvale and OpenPIV.

    scripts/bench flow [PYTHON]

PYTHON is an interpreter that has those two. Errors are RMS distances in pixels at the peer's own
points, more than 20 pixels from the border. Times are processor milliseconds on one thread.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import flow_scenes as scenes
import kasane
import numpy as np
from compare import DATA, Array, print_table
from flow_scenes import Pair
from scipy import ndimage

BORDER = 20


def run_peer(python: str, peer: str, pair: Pair) -> tuple[Array, float]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/pair.npy", pair[:2])
        command = [python, "-I", str(Path(__file__).with_name("flow_peers.py")), peer, folder]
        alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.run(command, capture_output=True, check=True, text=True, env=alone)
        return np.load(f"{folder}/vectors.npy"), 1e3 * float(printed.stdout.split()[-1])


def at(field: Array, points: Array) -> Array:
    places = points[:, 1], points[:, 0]
    return np.column_stack(
        [ndimage.map_coordinates(field[..., i], places, order=1) for i in (0, 1)]
    )


def rms(misses: Array) -> float:
    return float(np.sqrt(np.nanmean((misses**2).sum(axis=-1))))


def milliseconds(pair: Pair, window: int, step: int) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        kasane.flow(*pair[:2], window=window, step=step, device="cpu", threads=1)
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def beside(python: str, peer: str, pair: Pair, window: int, step: int) -> list[object]:
    vectors, its_time = run_peer(python, peer, pair)
    limits = np.array(pair.reference.shape[::-1]) - BORDER
    vectors = vectors[((vectors[:, :2] > BORDER) & (vectors[:, :2] < limits)).all(axis=1)]
    truth = at(pair.truth, vectors)
    found = at(kasane.flow(*pair[:2], window=window, device="cpu"), vectors)
    known, own_time = float(np.isfinite(found).mean()), milliseconds(pair, window, step)
    errors = rms(found - truth), rms(vectors[:, 2:] - truth)
    return [peer, f"{known:.1%}", *errors, own_time, its_time, its_time / own_time]


def with_peers(python: str) -> Iterator[list[object]]:
    for sample in (14, 15) if DATA else ():
        pair = scenes.speckle(Path(DATA or "") / "dic", sample)
        yield [f"DIC Challenge {sample}", *beside(python, "pyvale", pair, 31, 10)]
    for size, period in (4, 250), (8, 400), (2, 120):
        pair = scenes.particles(scenes.vortices(size, period), seed=period)
        name = f"{size}-pixel vortices of period {period}"
        yield [name, *beside(python, "OpenPIV", pair, 16, 8)]


def glacier_row(ground: str, scene: Array, width: int, margin: int, angle: int) -> list[object]:
    pair = scenes.deformed(scene, scenes.glacier(width, margin, angle))
    shares = scenes.glacier_shares(kasane.flow(*pair[:2], device="cpu"), pair.truth)
    return [ground, width, margin, angle, *(f"{share:.2%}" for share in shares)]


def glaciers() -> Iterator[list[object]]:
    for shape in (200, 0, 0), (120, 0, 30), (80, 0, 45), (160, 40, 90), (160, 30, 15), (160, 20, 0):
        yield glacier_row("synthetic", scenes.ground(sum(shape)), *shape)
    yield glacier_row("bright ice", scenes.snowy(scenes.ground(5), 140), 140, 0, 0)
    for name in ("satellite/reunion/img_01.tif", "photos/landsat.png") if DATA else ():
        scene = np.atleast_3d(kasane.imread(f"{DATA}/{name}")).mean(axis=2)
        for shape in (160, 0, 70), (200, 50, 30), (160, 30, 0):
            yield glacier_row(name, scene * (40 / scene.std()), *shape)


def outlines() -> Iterator[list[object]]:
    """The defaults were chosen on every second scene of Middlebury and every fourth of KITTI."""
    for name, chosen_every in (("stereo", 2), ("kitti", 4), ("eth3d", 0)) if DATA else ():
        folders = sorted(Path(DATA or "", name).glob("*/"))
        pairs = [
            scenes.stereo(folder)
            for i, folder in enumerate(folders)
            if not chosen_every or i % chosen_every
        ]
        shares = [scenes.stereo_shares(kasane.flow(*p[:2], device="cpu"), p.truth) for p in pairs]
        yield [name, len(pairs), *(f"{share:.2%}" for share in np.mean(shares, axis=0))]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        heading = ["pair", "peer", "known", "error", "its error", "ms", "its ms", "ratio"]
        print_table("Displacement fields", heading, with_peers(sys.argv[1]))
    heading = ["ground", "width", "margins", "angle", "ice within 1 px", "rock", "wrong by more"]
    print_table("Glaciers that move 25 pixels", heading, glaciers())
    print_table("Stereo pairs", ["set", "pairs", "within 2 px", "wrong by more"], outlines())
