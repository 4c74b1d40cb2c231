"""Stereo's accuracy: against OpenCV on the Middlebury scenes, between devices, and in tiles.

Arguments choose among: accuracy, devices, tiles.
"""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import kasane
import numpy as np
from compare import ASSETS, DATA, Array, print_table
from jobs.job import photograph
from jobs.stereo import grey_bytes, opencv_matcher

# Each of Kasane's settings, with the peer that it is held to.
SETTINGS: dict[str, tuple[dict[str, Any], str]] = {
    "default": ({}, "SGBM"),
    "best": ({"quality": "best"}, "SGBM"),
    "block, census": ({"method": "block"}, "StereoBM"),
    "block, ZNCC": ({"method": "block", "cost": "zncc"}, "StereoBM"),
}
BUDGETS = "1G", "200M", "50M"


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


def peer_map(name: str, scene: Scene) -> Array:
    """OpenCV loses a strip on the left and leaves holes, so pad the pair, and fill from behind."""
    matcher = opencv_matcher(f"{name} checked", scene.disparities)
    pad = matcher.getNumDisparities()
    views = (
        cv2.copyMakeBorder(grey_bytes(view), 0, 0, pad, 0, cv2.BORDER_REPLICATE)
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


def match(scene: Scene, **options: Any) -> Array:
    return kasane.stereo(scene.left, scene.right, max_disparity=scene.disparities - 1, **options)


def bad2(found: Array, truth: Array) -> float:
    known = np.isfinite(truth)
    return float(100 * np.mean(~(abs(found[known] - truth[known]) <= 2)))


def accuracy() -> Iterator[list[object]]:
    cases = scenes()
    theirs = {
        name: float(np.mean([bad2(peer_map(name, s), s.truth) for s in cases]))
        for name in ("StereoBM", "SGBM 3WAY", "SGBM HH")
    }
    theirs["SGBM"] = min(theirs["SGBM 3WAY"], theirs["SGBM HH"])
    for name, (settings, rival) in SETTINGS.items():
        ours = float(np.mean([bad2(match(s, device="cpu", **settings), s.truth) for s in cases]))
        yield [name, ours, rival, theirs[rival], ours / theirs[rival]]


def devices() -> Iterator[list[object]]:
    scene = motorcycle()
    for name, (settings, _) in SETTINGS.items():
        expected = match(scene, device="cpu", **settings)
        for shader in ("compute", "fragment")[: 2 if "method" in settings else 1]:
            found = match(scene, device="gl", shader=shader, **settings)
            yield [name, shader, float(100 * np.mean(~(abs(found - expected) <= 0.05)))]


def tiles() -> Iterator[list[object]]:
    """The size of Iwata et al.'s pair, from copies of the motorcycle at four times its size."""
    left, right = (
        np.tile(photograph((2964, 2000), "8-bit", f"motorcycle_{side}"), (3, 2))[:4200, :3962]
        for side in ("left", "right")
    )
    scene = Scene(left, right, left, 256)
    for name, (settings, _) in SETTINGS.items():
        whole = match(scene, device="cpu", **settings)
        found = (match(scene, device="cpu", max_memory=size, **settings) for size in BUDGETS)
        yield [name, *(float(100 * np.mean(abs(tiled - whole) > 1)) for tiled in found)]


TABLES: dict[str, tuple[Callable[[], Iterator[list[object]]], str, list[str]]] = {
    "accuracy": (
        accuracy,
        "Pixels off by more than 2, in %",
        ["Kasane", "bad-2", "peer", "bad-2", "ratio"],
    ),
    "devices": (
        devices,
        "OpenGL against the CPU on the motorcycle",
        ["Kasane", "shader", "% of pixels over 0.05 apart"],
    ),
    "tiles": (
        tiles,
        "3962x4200x256 within a budget: % of pixels moved by more than 1",
        ["Kasane", *BUDGETS],
    ),
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or TABLES:
        rows, title, heading = TABLES[chosen]
        print_table(title, heading, rows())
