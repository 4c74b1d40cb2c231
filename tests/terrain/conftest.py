"""A small rendered pair, and its model with every option at its default."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio

sys.path.insert(0, str(Path(__file__).parents[2] / "bench/peers"))
from dem_scene import Scene, View


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(scope="session")
def scene():
    return Scene(360, 320, relief=120)


@pytest.fixture(scope="session")
def pair(scene, tmp_path_factory):
    return scene.save_pair(tmp_path_factory.mktemp("pair"))


@pytest.fixture(scope="session")
def usual(program, pair):
    path = pair[0].with_name("usual.tif")
    subprocess.run([program, "dem", *pair, "-o", path], check=True)
    return path


@pytest.fixture(scope="session")
def three_views(scene):
    """The errors along the track are of a kind that no height explains."""
    views = (View(-15, error=3, lead=1), View(0, turn=2, lead=-2), View(15, error=-3, lead=1))
    return replace(scene, views=views)


@pytest.fixture(scope="session")
def triplet(three_views, tmp_path_factory):
    return three_views.save_pair(tmp_path_factory.mktemp("triplet"))


def bands(path):
    with rasterio.open(path) as file:
        return file.read()


def same_model(path, other):
    with rasterio.open(path) as one, rasterio.open(other) as two:
        return one.transform == two.transform and np.array_equal(
            one.read(), two.read(), equal_nan=True
        )


def heights_over(path, other):
    """The first model's heights on the other's grid, which lines up with its own."""
    with rasterio.open(path) as one, rasterio.open(other) as two:
        return one.read(1, window=one.window(*two.bounds), boundless=True)
