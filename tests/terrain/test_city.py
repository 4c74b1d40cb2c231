"""Towers, their edges, and the holes beside them."""

import numpy as np
import pytest
from conftest import bands
from dem_city import City
from scipy import ndimage


@pytest.fixture(scope="module")
def city():
    return City(400, 400, seed=5, tallest=90)


@pytest.fixture(scope="module")
def images(city, tmp_path_factory):
    return city.save_pair(tmp_path_factory.mktemp("city"))


def truth_of(city, path):
    """The heights, the buildings', and the cells that both images reach."""
    x, y = city.ground_of_cells(path)
    return city.ground_height(x, y), city.building(x, y), (abs(x) < 160) & (abs(y) < 150)


def test_every_tower_has_its_roof(kasane, city, images, tmp_path):
    kasane.run("dem", *images, "-o", "dem.tif")
    truth, buildings, inner = truth_of(city, tmp_path / "dem.tif")
    errors = abs(bands(tmp_path / "dem.tif")[0] - truth)
    towers, count = ndimage.label((buildings >= 40) & inner)
    assert count >= 2
    assert min(ndimage.mean(errors < 1.5, towers, range(1, count + 1))) > 0.8
    assert np.mean(errors[inner] < 1) > 0.75


def test_neither_walls_nor_fills_slope_from_a_tower(kasane, city, images, tmp_path):
    kasane.run("dem", *images, "-o", "dem.tif", "--fill")
    heights, filled = bands(tmp_path / "dem.tif")
    truth, buildings, inner = truth_of(city, tmp_path / "dem.tif")
    beside = ndimage.binary_dilation(buildings >= 40, iterations=12) & inner
    above_street = heights - (truth - buildings)
    midway = (above_street > 28) & (above_street < ndimage.maximum_filter(buildings, 25) - 5)
    assert np.sum(filled[beside] == 1) > 500
    assert np.mean(midway[beside]) < 0.01
    assert np.mean(abs(heights - truth)[beside & (filled == 1)] < 3) > 0.7
