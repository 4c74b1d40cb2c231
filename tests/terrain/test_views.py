"""More than two images, and a reference to align to."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import rasterio.warp
from conftest import bands, heights_over, same_model
from dem_scene import Scene, View


@pytest.fixture(scope="module")
def fused(program, triplet):
    path = triplet[0].with_name("fused.tif")
    subprocess.run([program, "dem", *triplet, "-o", path], check=True)
    return path


def test_three_views_are_adjusted_and_fused(three_views, fused):
    """Unadjusted, the pairs would lie 6 pixels of parallax apart."""
    with rasterio.open(fused) as file:
        assert file.descriptions == ("height", "count", "spread")
        _, count, spread = file.read()
    errors = three_views.errors(fused)
    assert abs(np.nanmedian(errors)) < 0.02
    assert np.nanmedian(abs(errors)) < 0.03
    assert np.mean(count[np.isfinite(errors)] == 3) > 0.9
    assert np.nanmedian(spread) < 0.1 * three_views.height_per_pixel


def test_the_order_of_the_views_changes_nothing(kasane, triplet, fused, tmp_path):
    report = kasane.json("dem", triplet[2], triplet[1], triplet[0], "-o", "dem.tif")
    assert (report["images"], report["pairs"]) == (3, 3)
    assert report["disagreement"] == pytest.approx(np.nanmedian(bands(fused)[2]), rel=0.1)
    assert np.nanmedian(abs(heights_over(tmp_path / "dem.tif", fused) - bands(fused)[0])) < 0.1


def test_a_view_that_is_wrong_in_one_place_is_outvoted(kasane, scene, tmp_path):
    four = replace(scene, views=(View(-16), View(-5), View(6), View(17)))
    images = four.save_pair(tmp_path)
    shifted = bands(images[3])[0]
    shifted[120:200, 140:220] = shifted[126:206, 139:219]  # along the parallax, so it matches
    four.save(3, images[3], shifted)
    kasane.run("dem", *images, "-o", "dem.tif")
    x, y = four.ground_of_cells(tmp_path / "dem.tif")
    place = (abs(x) < 25) & (abs(y) < 25)
    assert np.mean(abs(four.errors(tmp_path / "dem.tif")[place]) < 0.3) > 0.98
    assert np.median(bands(tmp_path / "dem.tif")[2][place]) > 20


def test_a_view_of_cloud_is_left_out(kasane, three_views, triplet, tmp_path):
    cloud = replace(three_views, seed=50).save(1, tmp_path / "cloud.tif")
    done = kasane.run("dem", triplet[0], cloud, triplet[2], "-o", "dem.tif")
    assert "cloud.tif was left out" in done.stderr
    assert "images: 2" in done.stdout
    assert np.nanmedian(abs(three_views.errors(tmp_path / "dem.tif"))) < 0.2


@pytest.mark.parametrize("chosen", [(0, 1), (0, 1, 2)])
def test_corrected_cameras_give_the_same_heights(kasane, triplet, usual, tmp_path, chosen):
    images = [triplet[i] for i in chosen]
    kasane.run("dem", *images, "-o", "dem.tif", "--align-to", usual, "--rpc-out", "new")
    for image in images:
        shutil.copy(image, tmp_path / "new")  # GDAL prefers the file beside it to its tags
    report = kasane.json("dem", "new/a.tif", "new/b.tif", "-o", "again.tif")
    assert report["pointing_error"] < 0.05
    apart = heights_over(tmp_path / "again.tif", usual) - bands(usual)[0]
    assert abs(np.nanmedian(apart)) < 0.1
    assert np.nanmedian(abs(apart)) < 0.6


def write_like(model, path, heights, east=0, north=0, **changes):
    with rasterio.open(model) as file:
        moved = rasterio.Affine.translation(east, north) @ file.transform
        profile = file.profile | {"count": 1, "transform": moved} | changes
    with rasterio.open(path, "w", **profile) as file:
        file.write(heights, 1)


@pytest.mark.parametrize(("east", "north", "up"), [(1.1, -0.6, 0.4), (-63.3, 41.7, -35)])
def test_two_dates_subtract_to_the_change(kasane, pair, usual, tmp_path, east, north, up):
    """More than half of the ground has thinned since, by 2 to 12 m."""
    heights = bands(usual)[0]
    change = np.zeros_like(heights)
    change[:, :200] = np.linspace(12, 2, 200)
    write_like(usual, tmp_path / "before.tif", heights + change + up, east, north)
    report = kasane.json("dem", *pair, "-o", "dem.tif", "--align-to", "before.tif")
    assert (report["dx"], report["dy"]) == pytest.approx((east, north), abs=0.1)
    assert report["dz"] == pytest.approx(up, abs=0.03)
    assert report["stable"] == pytest.approx(0.47, abs=0.05)
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert file.bounds.left % 2.5 == file.bounds.top % 2.5 == 0
        after = np.full_like(heights, np.nan)
        with rasterio.open(tmp_path / "before.tif") as before:
            grid = {"dst_transform": before.transform, "dst_crs": before.crs, "dst_nodata": np.nan}
            rasterio.warp.reproject(rasterio.band(file, 1), after, resampling=2, **grid)
    assert np.nanmedian(abs(heights + up - after)) < 0.15


def test_a_coarse_reference_in_degrees_above_the_geoid(kasane, scene, tmp_path):
    """Whole metres in cells of 15 m, as global models come."""
    lost = replace(scene, views=(View(-4, error=4, lead=3), View(22, error=4, lead=-1)))
    (tmp_path / "true").mkdir()
    coarse = ["--crs", "EPSG:4326", "--resolution", 15, "--heights", "egm96"]
    kasane.run("dem", *scene.save_pair(tmp_path / "true"), "-o", "true.tif", *coarse)
    whole = np.int16(np.nan_to_num(np.rint(bands(tmp_path / "true.tif")[0]), nan=-9999))
    write_like(tmp_path / "true.tif", tmp_path / "ref.tif", whole, dtype="int16", nodata=-9999)
    kasane.run("dem", *lost.save_pair(tmp_path), "-o", "dem.tif", "--align-to", "ref.tif")
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert file.tags()["VERTICAL_DATUM"] == "EGM96 geoid"
    errors = scene.errors(tmp_path / "dem.tif") * scene.height_per_pixel
    assert np.nanmedian(errors) == pytest.approx(-41.3, abs=1)  # the geoid at Fuji
    assert np.nanmedian(abs(errors - np.nanmedian(errors))) < 0.4


def test_level_ground_is_moved_only_in_height(kasane, tmp_path):
    images = Scene(240, 200, relief=0.01).save_pair(tmp_path)
    kasane.run("dem", *images, "-o", "own.tif")
    level = np.random.default_rng(0).normal(307, 0.2, bands(tmp_path / "own.tif")[0].shape)
    write_like(tmp_path / "own.tif", tmp_path / "ref.tif", np.float32(level))
    done = kasane.run("dem", *images, "-o", "dem.tif", "--align-to", "ref.tif")
    assert "share no relief" in done.stderr
    assert "dx: 0.0\n" in done.stdout
    assert np.nanmedian(bands(tmp_path / "dem.tif")) == pytest.approx(307, abs=0.03)
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert file.tags()["VERTICAL_DATUM"] == "datum of ref.tif"


def test_references_that_are_of_no_use(kasane, pair, usual, assets, tmp_path):
    words = ["dem", *pair, "-o", "dem.tif", "--align-to"]
    kasane.fails(*words, assets / "camera.png", saying="no georeferenced raster")
    kasane.fails("dem", *pair, "-o", usual, "--align-to", usual, saying="would replace", status=2)
    write_like(usual, tmp_path / "far.tif", bands(usual)[0], east=50_000)
    assert "too few heights" in kasane.run(*words, "far.tif", status=1).stderr
    write_like(usual, tmp_path / "other.tif", bands(usual)[0][::-1])
    assert "other ground" in kasane.run(*words, "other.tif", status=1).stderr
    assert kasane.json(*words[:-1])["resumed_tiles"] == 1
    assert same_model(tmp_path / "dem.tif", usual)
