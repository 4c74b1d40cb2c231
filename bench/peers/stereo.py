"""Stereo's accuracy: against OpenCV on real scenes, between devices, and in tiles.

Arguments choose among: accuracy, known, devices, tiles.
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
    "default": ({}, "SGBM HH"),
    "best": ({"quality": "best"}, "SGBM HH"),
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
    tolerance: int = 2  # pixels, as its benchmark has it
    outdoors: bool = False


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


def outdoor_scene(folder: Path, disparities: int, tolerance: int) -> Scene:
    scene = read_scene(folder / "left.png", folder / "right.png", folder / "truth.png", disparities)
    truth = np.where(scene.truth > 0, scene.truth / 256, np.nan)
    return Scene(
        grey_bytes(scene.left), grey_bytes(scene.right), truth, disparities, tolerance, True
    )


def middlebury_scene(folder: Path) -> Scene:
    count = int(re.findall(r"ndisp=(\d+)", (folder / "meta.txt").read_text())[0])
    return read_scene(folder / "left.png", folder / "right.png", folder / "gt.pfm", count)


def scene_sets() -> Iterator[tuple[str, list[Scene]]]:
    """Every fourth scene had no part in choosing the defaults, but ETH3D has too few for that."""
    if DATA is None:
        yield "motorcycle", [motorcycle()]
        return
    readers: dict[str, tuple[str, Callable[[Path], Scene]]] = {
        "KITTI": ("kitti", lambda folder: outdoor_scene(folder, 192, 3)),
        "ETH3D": ("eth3d", lambda folder: outdoor_scene(folder, 64, 1)),
        "Middlebury": ("stereo", middlebury_scene),
    }
    for name, (place, read) in readers.items():
        scenes = [read(folder) for folder in sorted((DATA / place).iterdir()) if folder.is_dir()]
        if name != "ETH3D":
            yield f"{name}, {len(scenes[3::4])} kept aside", scenes[3::4]
        yield f"{name}, all {len(scenes)}", scenes


def peer_map(name: str, scene: Scene) -> Array:
    """OpenCV loses a strip on the left, so the pair is padded. A hole is infinite."""
    matcher = opencv_matcher(f"{name} checked", scene.disparities)
    if scene.outdoors and name != "StereoBM":
        settings = 5, 200, 1600, 0, 31, 10, 200, 2, cv2.STEREO_SGBM_MODE_HH
        matcher = cv2.StereoSGBM.create(0, scene.disparities, *settings)
    pad = matcher.getNumDisparities()
    views = (
        cv2.copyMakeBorder(grey_bytes(view), 0, 0, pad, 0, cv2.BORDER_REPLICATE)
        for view in (scene.left, scene.right)
    )
    found = matcher.compute(*views)[:, pad:] / 16
    return np.where(found < 0, np.inf, found)


def fill_from_behind(found: Array) -> Array:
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


def score(found: Array, scene: Scene) -> tuple[float, float, float]:
    """In %: of the pixels with truth, those bad or unknown, and those known; of these, the bad."""
    scored = np.isfinite(scene.truth)
    errors = abs(found[scored] - scene.truth[scored])
    known, good = np.isfinite(errors).mean(), np.mean(errors <= scene.tolerance)
    return 100 * (1 - good), 100 * known, 100 * (1 - good / known)


def accuracy() -> Iterator[list[object]]:
    for title, scenes in scene_sets():
        for name, (settings, rival) in SETTINGS.items():
            theirs = np.array([score(fill_from_behind(peer_map(rival, s)), s)[0] for s in scenes])
            ours = np.array(
                [score(match(s, device="cpu", fill=True, **settings), s)[0] for s in scenes]
            )
            ratios = ours.mean() / theirs.mean(), max(ours / theirs)
            yield [title, name, ours.mean(), rival, theirs.mean(), *ratios]


def known() -> Iterator[list[object]]:
    for title, scenes in scene_sets():
        ours = np.mean([score(match(s, device="cpu"), s) for s in scenes], 0)
        theirs = np.mean([score(peer_map("SGBM HH", s), s) for s in scenes], 0)
        yield [title, ours[1], theirs[1], ours[2], theirs[2], ours[2] / theirs[2]]


def devices() -> Iterator[list[object]]:
    scene = motorcycle()
    for name, (settings, _) in SETTINGS.items():
        expected = match(scene, device="cpu", **settings)
        for shader in ("compute", "fragment")[: 2 if "method" in settings else 1]:
            found = match(scene, device="gl", shader=shader, **settings)
            same = np.isclose(found, expected, rtol=0, atol=0.05, equal_nan=True)
            yield [name, shader, float(100 * np.mean(~same))]


def tiles() -> Iterator[list[object]]:
    """The size of Iwata et al.'s pair, from copies of the motorcycle at four times its size."""
    left, right = (
        np.tile(photograph((2964, 2000), "8-bit", f"motorcycle_{side}"), (3, 2))[:4200, :3962]
        for side in ("left", "right")
    )
    scene = Scene(left, right, left, 256)
    for name, (settings, _) in SETTINGS.items():
        whole = match(scene, device="cpu", fill=True, **settings)
        found = (
            match(scene, device="cpu", fill=True, max_memory=size, **settings) for size in BUDGETS
        )
        yield [name, *(float(100 * np.mean(abs(tiled - whole) > 1)) for tiled in found)]


TABLES: dict[str, tuple[Callable[[], Iterator[list[object]]], str, list[str]]] = {
    "accuracy": (
        accuracy,
        "Bad pixels of a dense map, in %",
        ["scenes", "Kasane", "bad", "peer", "bad", "ratio", "worst scene"],
    ),
    "known": (
        known,
        "With holes left: the pixels known, and the bad among those, in %",
        ["scenes", "known", "SGBM HH", "bad", "SGBM HH", "ratio"],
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
