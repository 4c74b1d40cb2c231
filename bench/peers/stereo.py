"""Stereo against OpenCV: accuracy on the Middlebury scenes, and time on pairs of two sizes.

Arguments choose among: accuracy, speed, devices, tiles.
"""

import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from compare import ASSETS, DATA, THREADS, print_table, side_by_side

from engine import Array, Engine

# Each of Kasane's settings, with the peers that it is held to for accuracy and for speed.
SETTINGS: dict[str, tuple[dict[str, str], str, str]] = {
    "default": ({}, "SGBM", "SGBM 3WAY"),
    "best": ({"quality": "best"}, "SGBM", "SGBM 3WAY"),
    "block, census": ({"method": "block"}, "StereoBM", "StereoBM"),
    "block, ZNCC": ({"method": "block", "cost": "zncc"}, "StereoBM", "StereoBM"),
}


@dataclass
class Scene:
    left: Array
    right: Array
    truth: Array
    disparities: int


def read_scene(left: Path, right: Path, truth: Path, disparities: int) -> Scene:
    views = [np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) for path in (left, right)]
    return Scene(
        views[0], views[1], np.asarray(cv2.imread(str(truth), cv2.IMREAD_UNCHANGED)), disparities
    )


def motorcycle() -> Scene:
    return read_scene(
        ASSETS / "motorcycle_left.png",
        ASSETS / "motorcycle_right.png",
        ASSETS / "motorcycle_truth.tif",
        64,
    )


def scenes() -> list[Scene]:
    if DATA is None:
        return [motorcycle()]
    return [
        read_scene(
            folder / "left.png",
            folder / "right.png",
            folder / "gt.pfm",
            int(re.findall(r"ndisp=(\d+)", (folder / "meta.txt").read_text())[0]),
        )
        for folder in sorted((DATA / "stereo").iterdir())
    ]


def grey(image: Array) -> Array:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def resized(width: int, height: int) -> tuple[Array, Array]:
    """The motorcycle pair in grey, with a sensor's noise so that it has detail at this size."""
    scene = motorcycle()
    noise = np.random.default_rng(0)
    left, right = (
        cv2.resize(grey(view).astype("f4"), (width, height), interpolation=cv2.INTER_CUBIC)
        + noise.normal(0, 1, (height, width))
        for view in (scene.left, scene.right)
    )
    return left.round().clip(0, 255).astype("u1"), right.round().clip(0, 255).astype("u1")


def peer(name: str, disparities: int) -> Any:
    """OpenCV's matchers, set for the lowest error on the Middlebury scenes."""
    count = -(-disparities // 16) * 16
    if name.startswith("SGBM"):
        mode = cv2.STEREO_SGBM_MODE_HH if name.endswith("HH") else cv2.STEREO_SGBM_MODE_SGBM_3WAY
        return cv2.StereoSGBM.create(0, count, 3, 36, 144, 0, 63, 15, 200, 1, mode)
    matcher = cv2.StereoBM.create(count, 7)
    if name == "StereoBM":
        matcher.setPreFilterCap(15)
        matcher.setDisp12MaxDiff(0)
        matcher.setSpeckleWindowSize(100)
        matcher.setSpeckleRange(16)
    return matcher


def peer_map(name: str, scene: Scene) -> Array:
    """OpenCV loses a strip on the left and leaves holes, so pad the pair, and fill from behind."""
    matcher = peer(name, scene.disparities)
    pad = matcher.getNumDisparities()
    views = (
        cv2.copyMakeBorder(grey(view), 0, 0, pad, 0, cv2.BORDER_REPLICATE)
        for view in (scene.left, scene.right)
    )
    found = matcher.compute(*views)[:, pad:] / 16
    found[found < 0] = np.inf

    def from_the_left(values: Array) -> Array:
        known = np.where(np.isfinite(values), np.arange(values.shape[1]), 0)
        return np.take_along_axis(values, np.maximum.accumulate(known, axis=1), axis=1)

    def from_behind(values: Array) -> Array:
        return np.asarray(
            np.minimum(from_the_left(values), from_the_left(values[:, ::-1])[:, ::-1])
        )

    return from_behind(from_behind(found).T).T


def matcher(
    engine: Engine, left: Array, right: Array, disparities: int, **settings: str
) -> Callable[[], Array]:
    options = engine.options("stereo", max_disparity=disparities - 1, **settings)
    result = np.empty(left.shape[:2], "f4")

    def match() -> Array:
        engine.call("ks_stereo", left, right, result, options)
        return result

    return match


def bad2(found: Array, truth: Array) -> float:
    known = np.isfinite(truth)
    return float(100 * np.mean(~(abs(found[known] - truth[known]) <= 2)))


def accuracy() -> Iterator[list[object]]:
    engine = Engine()
    cases = scenes()
    theirs = {
        name: float(np.mean([bad2(peer_map(name, s), s.truth) for s in cases]))
        for name in ("StereoBM", "SGBM 3WAY", "SGBM HH")
    }
    theirs["SGBM"] = min(theirs["SGBM 3WAY"], theirs["SGBM HH"])
    for name, (settings, rival, _) in SETTINGS.items():
        ours = float(
            np.mean(
                [
                    bad2(matcher(engine, s.left, s.right, s.disparities, **settings)(), s.truth)
                    for s in cases
                ]
            )
        )
        yield [name, ours, rival, theirs[rival], ours / theirs[rival]]


def speed() -> Iterator[list[object]]:
    engine = Engine()
    for width, height, disparities in (640, 480, 64), (1242, 375, 128), (1920, 1080, 256):
        left, right = resized(width, height)
        calls: dict[str, Callable[[], object]] = {
            name: partial(peer(name, disparities).compute, left, right)
            for name in ("StereoBM", "bare StereoBM", "SGBM 3WAY")
        }
        for name, (settings, _, _) in SETTINGS.items():
            calls[name] = matcher(engine, left, right, disparities, **settings)
        ms = side_by_side(calls)
        for name, (_, _, rival) in SETTINGS.items():
            bare = f" ({ms['bare StereoBM'] / ms[name]:.2g})" if rival == "StereoBM" else ""
            yield [
                f"{width}x{height}x{disparities}",
                name,
                ms[name],
                rival,
                ms[rival],
                f"{ms[rival] / ms[name]:.2g}{bare}",
            ]


def devices() -> Iterator[list[object]]:
    scene = motorcycle()
    cpu, gl = Engine(), Engine("gl")
    for name, (settings, _, _) in SETTINGS.items():
        expected = matcher(cpu, scene.left, scene.right, scene.disparities, **settings)()
        for shader in ("compute", "fragment")[: 2 if "method" in settings else 1]:
            found = matcher(
                gl, scene.left, scene.right, scene.disparities, shader=shader, **settings
            )()
            yield [name, shader, float(100 * np.mean(~(abs(found - expected) <= 0.05)))]


def tiles() -> Iterator[list[object]]:
    """The size of Iwata et al.'s pair, from copies of the motorcycle at four times its size."""
    left, right = (np.tile(view, (3, 2))[:4200, :3962].copy() for view in resized(2964, 2000))
    for name, (settings, _, _) in SETTINGS.items():
        whole = matcher(Engine(), left, right, 256, **settings)()
        for budget in "1G", "200M", "50M":
            engine = Engine(max_memory=budget)
            start = time.perf_counter()
            found = matcher(engine, left, right, 256, **settings)()
            seconds = time.perf_counter() - start
            yield [
                name,
                budget,
                engine.peak_memory() >> 20,
                seconds,
                float(100 * np.mean(abs(found - whole) > 1)),
            ]


TABLES: dict[str, tuple[Callable[[], Iterator[list[object]]], str, list[str]]] = {
    "accuracy": (
        accuracy,
        "Pixels off by more than 2, in %",
        ["Kasane", "bad-2", "peer", "bad-2", "ratio"],
    ),
    "speed": (
        speed,
        "The whole call, in ms. In brackets: against StereoBM with no checks or filters",
        ["size", "Kasane", "ms", "peer", "ms", "times as fast"],
    ),
    "devices": (
        devices,
        "OpenGL against the CPU on the motorcycle",
        ["Kasane", "shader", "% of pixels over 0.05 apart"],
    ),
    "tiles": (
        tiles,
        "3962x4200x256 within a budget",
        ["Kasane", "budget", "peak MiB", "s", "% of pixels moved over 1"],
    ),
}

if __name__ == "__main__":
    cv2.setNumThreads(THREADS)
    for chosen in sys.argv[1:] or TABLES:
        rows, title, heading = TABLES[chosen]
        print_table(title, heading, rows())
