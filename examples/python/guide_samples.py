"""Makes the sample files of docs/guides, from the scenes that the tests and benchmarks use.

python guide_samples.py FOLDER
"""

import contextlib
import sys
from importlib import import_module
from pathlib import Path

import cv2
import kasane
import numpy as np
import rasterio

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / folder) for folder in ("bench/peers", "tests/stereo", "tests/stitch")]


def rig() -> None:
    """Middlebury's rectified motorcycle, as two cameras with real lenses would have seen it."""
    width, height, focal_length, baseline = 640, 432, 994.978, 0.193001
    rigs = import_module("rigs")
    lens = np.array([[1000, 0, 290], [0, 1000, 220], [0, 0, 1.0]])
    turn = 0.004, -0.006, 0.015
    rotation = cv2.Rodrigues(np.array(turn))[0]
    cameras = rigs.Rig(turn=turn, shift=rotation @ [-baseline, 0, 0], K=[lens, lens])
    pixels = np.indices((width, height), np.float32).T.reshape(-1, 1, 2)
    views = ("left", 311.193, np.eye(3)), ("right", 342.279, rotation.T)
    for (side, centre_x, pose), distortion in zip(views, cameras.D, strict=True):
        rectified = np.array([[focal_length, 0, centre_x], [0, focal_length, 254.877], [0, 0, 1]])
        places = cv2.undistortPoints(pixels, lens, distortion, R=pose, P=rectified)
        photograph = kasane.imread(ROOT / f"assets/motorcycle_{side}.png")
        kasane.imwrite(f"{side}.png", kasane.remap(photograph, places.reshape(height, width, 2)))
    rigs.opencv(cameras, image_width=width, image_height=height)


def scan() -> None:
    """Two stains in 4x3 tiles, under vignetting, on a stage that is up to 3 pixels off."""
    slides = import_module("slides")
    grid, tile = (4, 3), (160, 200)
    tissue = slides.specimen(slides.size_for(grid, tile), channels=2)
    made = slides.scan(tissue, grid, tile, shading=slides.vignette(tile, 0.45))
    made.save("scan.ome.tif")
    np.save("true_corners.npy", made.corners)


def movie() -> None:
    """Cells that fire, at 4 photons a pixel, and drift by 8 pixels to the right and 4 up."""
    frames, shifts = import_module("stabilize").film(256, 60, 4, firing=3, drifts=True)
    kasane.imwrite("movie.tif", frames, axes="TYX")
    np.save("true_drift.npy", shifts - shifts[0])


def particles() -> None:
    """Vortices that move their particles by up to 5 pixels."""
    scenes = import_module("flow_scenes")
    pair = scenes.particles(scenes.vortices(5, 384), seed=11, side=384)
    kasane.imwrite("before.png", pair.reference)
    kasane.imwrite("after.png", pair.moving)
    np.save("true_field.npy", pair.truth)


def terrain() -> None:
    """Hills from two cameras, of which the second is wrong by 2 pixels each way, and a survey."""
    scenes = import_module("dem_scene")
    views = scenes.View(-4), scenes.View(22, turn=3, error=2, lead=2)
    scene = scenes.Scene(480, 400, relief=200, views=views)
    scene.save_pair(Path())
    side = len(scene.terrain)
    step = np.multiply(scene.degrees_per_pixel, scenes.TERRAIN_STEP)
    west, north = scene.centre - step * side / 2
    grid = rasterio.Affine(step[0], 0, west, 0, step[1], north)
    with rasterio.open("survey.tif", "w", "GTiff", side, side, 1, 4326, grid, "float32") as file:
        file.write(scene.terrain, 1)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(sys.argv[1]):
        for make in rig, scan, movie, particles, terrain:
            make()
