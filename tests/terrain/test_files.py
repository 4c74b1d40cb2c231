"""What `kasane dem` reads, what it writes, and what it refuses."""

import resource
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from conftest import bands, heights_over, same_model
from dem_scene import View, look_up
from PIL import Image


@pytest.mark.parametrize(
    ("name", "creation"),
    [
        ("packed.tif", {"nbits": 12, "compress": "lzw"}),
        ("tiled 地形.TIF", {"tiled": True, "blockxsize": 48, "blockysize": 48}),
        ("text.tif", {"profile": "baseline", "rpctxt": True, "rpb": False}),
        ("rpb.tif", {"profile": "baseline"}),
        ("wavelets.jp2", {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}),
        ("virtual.vrt", {"driver": "VRT"}),
    ],
)
def test_any_raster_gives_the_same_model(kasane, pair, usual, tmp_path, name, creation):
    rasterio.shutil.copy(pair[1], tmp_path / name, **({"driver": "GTiff"} | creation))
    if "profile" in creation:
        (tmp_path / f"{name}.aux.xml").unlink(missing_ok=True)
    kasane.run("dem", pair[0], name, "-o", "dem.tif")
    np.testing.assert_allclose(bands(tmp_path / "dem.tif"), bands(usual), atol=0.01)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_camera_file_saved_on_windows(kasane, pair, usual, tmp_path, encoding):
    rasterio.shutil.copy(pair[1], tmp_path / "b.tif", profile="baseline", rpctxt=True, rpb=False)
    (tmp_path / "b.tif.aux.xml").unlink(missing_ok=True)
    camera = tmp_path / "b_RPC.TXT"
    lines = camera.read_text().splitlines()
    kept = [line for line in lines if not line.startswith("ERR_")]
    camera.write_text("\n".join([*kept, "", ""]), encoding=encoding, newline="\r\n")
    kasane.run("dem", pair[0], "b.tif", "-o", "dem.tif")
    np.testing.assert_allclose(bands(tmp_path / "dem.tif"), bands(usual), atol=0.01)


def test_bands_are_averaged_or_chosen(kasane, scene, pair, usual, tmp_path):
    for side in (0, 1):
        grey = bands(pair[side])[0].astype(np.float32)
        noise = np.random.default_rng(side).integers(-300, 300, grey.shape).astype(np.float32)
        scene.save(side, tmp_path / f"{side}.tif", np.stack([grey + noise, grey, grey - noise]))
    for options in ([], ["--band", 2]):
        kasane.run("dem", "0.tif", "1.tif", "-o", "dem.tif", *options)
        assert same_model(tmp_path / "dem.tif", usual)
    kasane.fails("dem", *pair, "-o", "dem.tif", "--band", 2, saying="has no band 2", status=2)


def test_nodata_is_a_hole_that_can_be_filled_and_is_marked(kasane, scene, pair, tmp_path):
    for value, creation in ((0, {"nodata": 0}), (9999, {})):
        image = bands(pair[0])[0]
        image[150:170, 170:200] = value
        scene.save(0, tmp_path / f"{value}.tif", image, **creation)
    kasane.run("dem", "0.tif", pair[1], "-o", "holed.tif")
    kasane.run("dem", "9999.tif", pair[1], "-o", "stated.tif", "--nodata", 9999)
    assert same_model(tmp_path / "holed.tif", tmp_path / "stated.tif")
    x, y = scene.ground_of_cells(tmp_path / "holed.tif")
    hole = (abs(x - 5) < 12) & (abs(y) < 7)
    holed = bands(tmp_path / "holed.tif")[0]
    assert np.isnan(holed[hole]).all()

    report = kasane.json("dem", "0.tif", pair[1], "-o", "dem.tif", "--fill", "--confidence")
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert file.descriptions == ("height", "confidence", "filled")
        heights, confidence, filled = file.read()
    assert np.array_equal(np.where(filled == 0, heights, np.nan), holed, equal_nan=True)
    assert (filled[hole] == 1).all()
    assert report["filled"] == pytest.approx(np.mean(filled == 1))
    assert report["coverage"] == pytest.approx(np.mean(filled == 0))
    assert (confidence[filled == 1] == 0).all()
    assert 0.9 < np.median(confidence[filled == 0]) <= np.nanmax(confidence) <= 1
    assert np.median(abs(scene.errors(tmp_path / "dem.tif")[hole])) < 1
    assert np.isnan(heights[(abs(x) > 185) | (abs(y) > 165)]).all()

    kasane.run("dem", "0.tif", pair[1], "-o", "dem.tif", "--fill", "--largest-hole", 10)
    assert np.isnan(bands(tmp_path / "dem.tif")[0][hole]).all()


def test_the_geotiff_says_what_it_holds(usual):
    with rasterio.open(usual) as file:
        assert file.crs.to_epsg() == 32654
        assert file.res == (2.5, 2.5)
        assert file.bounds.left % 2.5 == file.bounds.top % 2.5 == 0
        assert (file.dtypes, file.units) == (("float32",), ("metre",))
        assert np.isnan(file.nodata)
        assert file.block_shapes == [(256, 256)]
        assert file.compression is not None
        assert file.tags()["VERTICAL_DATUM"] == "WGS 84 ellipsoid"
    assert sorted(path.name for path in usual.parent.iterdir()) == ["a.tif", "b.tif", "usual.tif"]


@pytest.mark.parametrize(
    ("options", "cell", "median"),
    [
        (["--resolution", 1], 1, 0.05),
        (["--resolution", 10], 10, 0.1),
        (["--crs", "EPSG:8857"], 2.5, 0.06),
        (["--crs", "EPSG:4326"], 2.5 / 111319.49, 0.06),
        (["--crs", "+proj=tmerc +lon_0=138 +datum=WGS84 +units=ft"], 2.5 / 0.3048, 0.06),
    ],
)
def test_other_grids(kasane, scene, pair, tmp_path, options, cell, median):
    kasane.run("dem", *pair, "-o", "dem.tif", *options)
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert file.res == pytest.approx((cell, cell))
    errors = scene.errors(tmp_path / "dem.tif")
    x, y = scene.ground_of_cells(tmp_path / "dem.tif")
    inner = errors[(abs(x) < 150) & (abs(y) < 120)]
    assert np.isfinite(inner).mean() > 0.99
    assert np.nanmedian(abs(inner)) < median


def test_heights_above_the_geoid(kasane, scene, pair, usual, tmp_path):
    kasane.run("dem", *pair, "-o", "dem.tif", "--heights", "egm96")
    with rasterio.open(tmp_path / "dem.tif") as file:
        assert "EGM96" in file.crs.to_wkt()
        assert file.tags()["VERTICAL_DATUM"] == "EGM96 geoid"
    with rasterio.open(proj_folder() / "egm96_15.gtx") as geoid:
        row, column = geoid.index(*scene.centre)
        around = geoid.read(1)[row - 1 : row + 2, column - 1 : column + 2]
    lower = bands(usual) - bands(tmp_path / "dem.tif")
    assert 30 < around.min() < np.nanmin(lower) <= np.nanmax(lower) < around.max()


def proj_folder():
    found = subprocess.check_output(["pkg-config", "--variable=datadir", "proj"], text=True)
    return Path(found.strip())


def test_a_missing_geoid_grid(kasane, pair, tmp_path):
    (tmp_path / "proj").mkdir()
    shutil.copy(proj_folder() / "proj.db", tmp_path / "proj")
    bare = {"PROJ_DATA": "proj", "PROJ_LIB": "proj", "PROJ_NETWORK": "OFF"}
    kasane.fails("dem", *pair, "-o", "d.tif", "--heights", "egm96", env=bare, saying="geoid grid")


def test_a_region_is_a_cut_of_the_whole(kasane, scene, pair, tmp_path):
    small = [*pair, "--tile-size", 128, "--min-height", 250, "--max-height", 450]
    whole = kasane.json("dem", *small, "-o", "whole.tif")
    with rasterio.open(tmp_path / "whole.tif") as file:
        west, north = file.bounds.left + 100, file.bounds.top - 100
        to_degrees = pyproj.Transformer.from_crs(file.crs, 4326, always_xy=True)
    metres = (west, north - 75, west + 100, north)
    for region in (metres, to_degrees.transform_bounds(*metres)):
        part = kasane.json("dem", *small, "-o", "part.tif", "--region", str(region)[1:-1])
        assert part["tiles"] < whole["tiles"]
        assert (part["width"], part["height"]) == pytest.approx(
            (40, 30), abs=3 * (region != metres)
        )
        cut = heights_over(tmp_path / "whole.tif", tmp_path / "part.tif")
        assert np.array_equal(cut, bands(tmp_path / "part.tif")[0], equal_nan=True)
        assert np.isfinite(cut).mean() > 0.95


def test_the_orthoimage_shows_the_ground_from_above(kasane, scene, pair, tmp_path):
    oblique = bands(pair[1])[0]
    scene.save(1, tmp_path / "colour.tif", np.stack([oblique, 2 * oblique]))
    options = ["--ortho-out", "ortho.tif", "--heights", "egm96"]
    kasane.run("dem", "colour.tif", pair[0], "-o", "dem.tif", *options)
    with rasterio.open(tmp_path / "ortho.tif") as file:
        assert (file.dtypes, file.nodata) == (("uint16", "uint16"), 0)
        first, second = file.read().astype(float)
    ground = look_up(scene.texture, *scene.ground_of_cells(tmp_path / "dem.tif"), 1, 4)
    assert np.mean(first > 0) > 0.8
    assert np.median(abs(first - (0.8 * ground + 60))[first > 0]) < 5
    assert abs(second - 2 * first).max() <= 1


def test_the_cloud_and_the_preview(kasane, scene, pair, tmp_path):
    kasane.run("dem", *pair, "-o", "dem.tif", "--cloud-out", "c.ply", "--preview-out", "p.png")
    header, body = (tmp_path / "c.ply").read_bytes().split(b"end_header\n")
    points = np.frombuffer(body, "f8,f8,f8,f4,f4")
    assert f"element vertex {len(points)}\n".encode() in header
    assert b"comment crs EPSG:32654" in header
    assert 0.9 < len(points) / (scene.width * scene.height) < 1
    places = pyproj.Transformer.from_crs(32654, 4326, always_xy=True).transform(
        points["f0"][::9], points["f1"][::9]
    )
    x, y = (np.transpose(places) - scene.centre).T[:, None] / np.reshape(
        scene.degrees_per_pixel, (2, 1, 1)
    )
    errors = points["f2"][::9] - scene.ground_height(x, y)
    assert np.median(abs(errors)) < 0.06 * scene.height_per_pixel

    heights = bands(tmp_path / "dem.tif")[0]
    light = np.asarray(Image.open(tmp_path / "p.png")).sum(axis=2)
    assert np.array_equal(light == 0, np.isnan(heights))
    facing_the_sun = sum(np.gradient(heights))
    level = abs(heights - np.nanmedian(heights)) < 3
    assert (
        light[level & (facing_the_sun > 1)].mean()
        > 1.3 * light[level & (facing_the_sun < -1)].mean()
    )


def test_pairs_that_give_no_model(kasane, scene, pair, assets, tmp_path):
    def fails(second, saying):
        kasane.fails("dem", pair[0], second, "-o", "dem.tif", saying=saying)

    fails(assets / "camera.png", "camera.png has no RPC")
    fails("absent.tif", "No such file")
    fails(pair[0], "too little parallax")
    image = bands(pair[1])
    narrow = replace(scene, views=(View(-4), View(-3.8)))
    fails(narrow.save(1, tmp_path / "narrow.tif", image), "too little parallax")
    for centre in ((138.75, 35.36), (-20, -60)):
        fails(replace(scene, centre=centre).save(1, tmp_path / "far.tif", image), "do not overlap")
    (tmp_path / "cut.tif").write_bytes(pair[1].read_bytes()[:100_000])
    fails("cut.tif", "cannot read cut.tif")


@pytest.mark.parametrize(
    ("options", "saying", "status"),
    [
        (["-o", "dem.png"], "must end in .tif", 2),
        (["-o", "nowhere/dem.tif"], "No such file", 1),
        (["--ortho-out", "dem.tif"], "two outputs", 2),
        (["--crs", "EPSG:0"], "no coordinate system", 2),
        (["--crs", "EPSG:32654+5773"], "vertical datum", 2),
        (["--resolution", 0.1], "too fine", 2),
        (["--region", "1,2,3"], "four numbers", 2),
        (["--region", "138,34,138.1,34.1"], "lies outside", 1),
        (["--min-height", 500, "--max-height", 100], "not above", 2),
        (["--max-memory", "2M"], "max-memory", 1),
    ],
)
def test_bad_options(kasane, pair, options, saying, status):
    kasane.fails("dem", *pair, "-o", "dem.tif", *options, saying=saying, status=status)


def test_an_input_behind_a_virtual_raster_is_not_replaced(kasane, pair, tmp_path):
    shutil.copy(pair[1], tmp_path / "b.tif")
    rasterio.shutil.copy(tmp_path / "b.tif", tmp_path / "b.vrt", driver="VRT")
    kasane.fails("dem", pair[0], "b.vrt", "-o", "b.tif", saying="would replace the input", status=2)


@pytest.mark.parametrize(
    ("limit", "options", "saying"),
    [
        (100_000, [], "scratch"),
        (600_000, [], ".kasane-tile"),
        (600_000, ["--tile-size", 128, "--resolution", 1.5, "--confidence"], "write dem.tif"),
    ],
)
def test_a_full_disk_keeps_the_earlier_model(kasane, pair, tmp_path, limit, options, saying):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    (tmp_path / "dem.tif").write_text("earlier")
    done = kasane.run("dem", *pair, "-o", "dem.tif", *options, preexec_fn=fill_disk, status=1)
    assert saying in done.stderr
    assert "File too large" in done.stderr
    assert (tmp_path / "dem.tif").read_text() == "earlier"
