"""Heights against the terrain that the pairs were rendered from, in pixels of parallax."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import bands, heights_over
from dem_scene import Scene, View, fractal


def assert_close_to_terrain(scene, path, median=0.06, share=0.9):
    errors = scene.errors(path)
    known = errors[np.isfinite(errors)]
    assert abs(np.median(known)) < 0.02
    assert np.median(abs(known)) < median
    assert np.mean(abs(known) > 1) < 0.005
    assert known.size > share * scene.width * scene.height


def test_defaults_find_the_terrain(scene, usual):
    assert_close_to_terrain(scene, usual)


@pytest.mark.parametrize(
    ("azimuth", "views"),
    [
        (0, (View(0), View(20, error=10))),
        (45, (View(12, turn=30), View(-12, turn=30, error=-4.3))),
        (200, (View(-14, turn=70), View(10, turn=250, error=21))),
        (270, (View(3), View(25, zoom=2, error=0.6))),
    ],
)
def test_parallax_in_any_direction_with_a_pointing_error(kasane, scene, tmp_path, azimuth, views):
    turned = replace(scene, width=320, azimuth=azimuth, views=views)
    report = kasane.json("dem", *turned.save_pair(tmp_path), "-o", "dem.tif")
    assert abs(report["pointing_error"] - abs(views[1].error)) / views[1].zoom < 0.05
    assert report["height_per_pixel"] == pytest.approx(turned.height_per_pixel, rel=0.01)
    assert_close_to_terrain(turned, tmp_path / "dem.tif")


@pytest.mark.parametrize("centre", [(179.999, -17.0), (-70.0, 85.0)])
def test_the_date_line_and_the_pole(kasane, scene, tmp_path, centre):
    moved = replace(scene, centre=centre)
    report = kasane.json("dem", *moved.save_pair(tmp_path), "-o", "dem.tif")
    assert report["crs"] == ("EPSG:32760" if centre[1] < 0 else "EPSG:32661")
    assert_close_to_terrain(moved, tmp_path / "dem.tif", share=0.88)
    if centre[1] < 0:
        report = kasane.json("dem", "a.tif", "b.tif", "-o", "dem.tif", "--crs", "EPSG:4326")
        assert report["width"] < 400
        assert_close_to_terrain(moved, tmp_path / "dem.tif")


def test_terrain_beyond_the_heights_that_the_cameras_state(kasane, tmp_path):
    class Plateau(Scene):
        def ground_height(self, x, y):
            return super().ground_height(x, y) + 350

    high = Plateau(400, 400, relief=100, views=(View(-4), View(12)))
    kasane.run("dem", *high.save_pair(tmp_path), "-o", "dem.tif")
    assert_close_to_terrain(high, tmp_path / "dem.tif", median=0.08, share=0.8)
    report = kasane.json("dem", "a.tif", "b.tif", "-o", "low.tif", "--max-height", 450, status=3)
    assert not report["ok"]


@pytest.mark.parametrize(
    "matching", [("sgm", "census"), ("sgm", "zncc"), ("block", "census"), ("block", "zncc")]
)
def test_each_method_gives_the_same_terrain_on_both_devices(kasane, gl, tmp_path, matching):
    small = Scene(160, 140, relief=50)
    options = [*small.save_pair(tmp_path), "--method", matching[0], "--cost", matching[1]]
    for device in ("cpu", "gl"):
        report = kasane.json("dem", *options, "-o", f"{device}.tif", "--device", device)
        assert report["device"] == device
        assert_close_to_terrain(small, tmp_path / f"{device}.tif", median=0.07, share=0.85)
    apart = heights_over(tmp_path / "gl.tif", tmp_path / "cpu.tif") - bands(tmp_path / "cpu.tif")
    assert np.nanmean(abs(apart)) < 0.005 * small.height_per_pixel


def test_small_tiles_leave_no_seams(kasane, scene, pair, usual, tmp_path):
    assert kasane.json("dem", *pair, "-o", "dem.tif", "--tile-size", 128)["tiles"] >= 9
    whole, tiled = bands(usual)[0], heights_over(tmp_path / "dem.tif", usual)
    inner = np.s_[40:-40, 40:-40]
    assert np.mean(np.isfinite(tiled[inner]) != np.isfinite(whole[inner])) < 0.002

    # A seam would be a row or a column of tiles with worse errors than the rest.
    errors = abs(scene.errors(tmp_path / "dem.tif"))
    turn = np.radians(scene.azimuth)
    x, y = scene.ground_of_cells(tmp_path / "dem.tif")
    for along in (x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)):
        lines = [errors[abs(along - at) < 0.5] for at in range(-130, 130)]
        assert max(np.nanmean(line) for line in lines) < 2 * np.nanmean(errors)
        assert min(np.isfinite(line).sum() for line in lines) > 250


def test_a_range_that_is_too_long_for_the_gpu_does_not_stop_the_run(kasane, gl, tmp_path):
    steep = Scene(500, 200, relief=300, azimuth=0, views=(View(-4), View(30)))
    pair = steep.save_pair(tmp_path)
    kasane.run("dem", *pair, "-o", "cpu.tif", "--device", "cpu")
    kasane.run("dem", *pair, "-o", "gl.tif", "--device", "gl", env={"KASANE_GL_LIMITS": "minimum"})
    on_gl, on_cpu = bands(tmp_path / "gl.tif"), bands(tmp_path / "cpu.tif")
    assert np.mean(np.isfinite(on_gl) != np.isfinite(on_cpu)) < 1e-4
    assert np.nanmax(abs(on_gl - on_cpu)) < 0.01 * steep.height_per_pixel


def white_cloud(side, size):
    return 4095


def waves(side, size):
    return 300 + np.random.default_rng(side).normal(0, 20, (size, size))


def shifting_cloud(side, size):
    return 2500 + 4 * fractal(size, 6, 100, 1, seed=side)


def drifting_cloud(side, size):
    return np.roll(2000 + 30 * fractal(size, 1.5, 50, 0.3, seed=9), 14 * side, axis=1)


@pytest.mark.parametrize("cover", [white_cloud, waves, shifting_cloud, drifting_cloud])
def test_cloud_and_sea_become_nodata(kasane, tmp_path, cover):
    wide = Scene(640, 640, relief=60, azimuth=90, views=(View(-4), View(20)))
    for side in (0, 1):
        image = wide.render(side)
        image[:256, :256] = np.clip(cover(side, 256), 1, 4095)
        wide.save(side, tmp_path / f"{side}.tif", image)
    report = kasane.json("dem", "0.tif", "1.tif", "-o", "dem.tif", "--tile-size", 128)
    assert report["ok"]
    assert 1 <= report["empty_tiles"] <= 4
    errors = wide.errors(tmp_path / "dem.tif")
    x, y = wide.ground_of_cells(tmp_path / "dem.tif")
    # Smooth cloud correlates by chance, and the ground within 28 pixels lends such a match support.
    deep = -64 - (28 if cover is shifting_cloud else 16)
    assert not np.isfinite(errors[(x < deep) & (y < deep)]).any()
    clear = errors[(abs(x) < 300) & (abs(y) < 290) & ((x > -50) | (y > -40))]
    assert np.mean(abs(clear) < 0.5) > 0.99


def test_unrelated_images_write_nothing(kasane, scene, pair, tmp_path):
    other = replace(scene, seed=50).save(1, tmp_path / "other.tif")
    (tmp_path / "dem.tif").write_text("earlier")
    done = kasane.run("dem", pair[0], other, "-o", "dem.tif", status=3)
    assert "nothing matched" in done.stderr
    assert "ok: false" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dem.tif", "other.tif"]
    assert (tmp_path / "dem.tif").read_text() == "earlier"


def planted(period, own, azimuth=100):
    """A grid of trees, over `own` times the usual texture."""
    scene = Scene(400, 360, relief=40, azimuth=azimuth)
    y, x = np.mgrid[: scene.side, : scene.side] * (2 * np.pi / period)
    trees = 150 * (np.cos(x) + np.cos(y))
    scene.__dict__["texture"] = np.float32(800 + (scene.texture - 800) * own + trees)
    return scene


@pytest.mark.parametrize(
    ("period", "own", "azimuth", "share"),
    [(12, 0.03, 100, 0.9), (10, 0.3, 90, 0.9), (7, 0.1, 45, 0.7), (18, 0.02, 20, 0.1)],
)
def test_a_plantation_is_resolved_from_its_coarse_texture(
    kasane, tmp_path, period, own, azimuth, share
):
    scene = planted(period, own, azimuth)
    kasane.run("dem", *scene.save_pair(tmp_path), "-o", "dem.tif")
    errors = abs(scene.errors(tmp_path / "dem.tif"))
    assert np.sum(errors < 0.5) > share * scene.width * scene.height
    assert not np.any(errors > 2)


def test_a_pattern_alone_gives_no_model(kasane, tmp_path):
    assert not kasane.json("dem", *planted(12, 0).save_pair(tmp_path), "-o", "d.tif", status=3)[
        "ok"
    ]
