import json

import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

TILT = np.array([[0.9, 0.1, 3.5], [-0.05, 1.1, -2.25], [4e-4, -7e-4, 1]])


def ramps(height, width):
    """Each pixel holds its own x and y, so that a warp shows where it looked."""
    return np.dstack(np.mgrid[:height, :width][::-1]).astype("f4")


def projected(matrix, height, width):
    points = np.dstack([ramps(height, width), np.ones((height, width))]) @ matrix.T
    return np.where(points[..., 2:] > 0, points[..., :2] / (points[..., 2:] + 1e-300), np.nan)


@pytest.mark.parametrize("factor", [1, 250, -1])
def test_a_homography_at_any_scale(factor):
    moved = ks.warp(ramps(200, 300), factor * TILT, interpolation="linear")
    expected = projected(TILT, 200, 300)
    inside = ((expected >= 0) & (expected <= [299, 199])).all(2)
    assert_allclose(moved[inside], expected[inside], atol=1e-3)
    assert np.isnan(moved[expected[..., 0] > 300]).all()


def test_tiles_across_the_horizon_change_no_bit(tmp_path):
    horizon = np.array([[0.4, -0.5, 170.3], [0.02, 0.4, 5.7], [0, -0.002, 1]])
    image = np.random.default_rng(1).random((900, 1100), "f4")
    ks.imwrite(tmp_path / "in.tif", image)
    whole = ks.warp(image, horizon)
    ks.warp(tmp_path / "in.tif", horizon, out=tmp_path / "out.npy", max_memory="3M", threads=1)
    assert_array_equal(np.load(tmp_path / "out.npy"), whole)
    assert np.isnan(whole[500:]).all() and np.isfinite(whole[:100]).mean() > 0.5


def test_the_command_takes_a_homography(kasane):
    image = ramps(60, 80)[..., 0]
    np.save(kasane.folder / "in.npy", image)
    (kasane.folder / "m.json").write_text(json.dumps({"matrix": TILT.tolist()}))
    for way in ("--matrix", str(TILT.tolist())), ("--motion", "m.json"):
        kasane.run("warp", "in.npy", *way, "-o", "out.npy")
        assert_array_equal(np.load(kasane.folder / "out.npy"), ks.warp(image, TILT))
    kasane.fails(
        "warp", "in.npy", "--matrix", "1,0,0,0,1,0,0", "-o", "b.npy", saying="nine", status=2
    )


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize(("dtype", "bands"), [("u1", ()), ("u1", (3,)), ("u2", ())])
def test_integers_are_the_rounded_floats(interpolation, dtype, bands):
    highest = np.iinfo(dtype).max
    image = np.random.default_rng(1).integers(0, highest + 1, (150, 613, *bands), dtype)[::-1]
    matrix = [[0.98, 0.11, -7.3], [-0.09, 1.03, 21.7]]
    options = {"interpolation": interpolation, "fill": 9, "device": "cpu"}
    floats = ks.warp(image.astype("f8"), matrix, **options)
    assert_array_equal(ks.warp(image, matrix, **options), np.rint(floats.clip(0, highest)))
