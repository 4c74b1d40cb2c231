"""kasane flow's files, and kasane warp with them."""

import csv
import subprocess
import sys

import flow_scenes as scenes
import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.transform import Affine

CPU = "--device=cpu"


@pytest.fixture(scope="module")
def ground():
    return scenes.ground(4, 256).clip(0, 255).astype(np.uint8)


@pytest.fixture
def pair(kasane, ground):
    """Moved by (-3, 2), with pixels of half a micrometre."""
    said = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite(kasane.folder / "a.tif", ground[2:122, :160], **said)
    tifffile.imwrite(kasane.folder / "b.tif", ground[:120, 3:163], **said)
    return "flow", "a.tif", "b.tif", CPU


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_the_formats_hold_one_field_and_warp_applies_it(kasane, pair, ground):
    for name in "f.npy", "f.tif", "f.flo":
        report = kasane.json(*pair, "-o", name, "--step=4", "--aligned-out=aligned.tif")
        kasane.run("warp", "b.tif", "--motion", name, "-o", "warped.tif", CPU)
        for moved in "aligned.tif", "warped.tif":
            assert_array_equal(
                tifffile.imread(kasane.folder / moved)[12:-12, 12:-12], ground[14:110, 12:148]
            )
    assert report["measured"] > 0.95 and abs(report["mean_shift"] - np.hypot(3, 2)) < 0.01
    field = np.load(kasane.folder / "f.npy")
    assert field.shape == (30, 40, 2)
    with tifffile.TiffFile(kasane.folder / "f.tif") as file:
        assert_array_equal(np.moveaxis(file.asarray(), file.series[0].axes.index("C"), -1), field)
        assert_allclose(file.pages[0].resolution, 0.5)
    flo = (kasane.folder / "f.flo").read_bytes()
    assert flo[:12] == b"PIEH" + np.array([40, 30], "<i4").tobytes()
    assert_array_equal(np.frombuffer(flo[12:], "<f4"), np.nan_to_num(field, nan=1e10).ravel())


def test_a_table_is_in_the_image_s_unit(kasane, pair):
    kasane.run(*pair, "-o", "f.csv")
    row = rows_of(kasane.folder / "f.csv")[3 * 10 + 4]
    assert_allclose(
        [float(row[key]) for key in ("x", "y", "dx", "dy")], [32, 24, -1.5, 1], atol=0.005
    )
    assert row["unit"] == "um" and float(row["confidence"]) > 0.9


def test_a_picture_has_arrows_and_a_legend(kasane, pair):
    kasane.run(*pair, "-o", "f.png", "--step=2")
    picture = np.asarray(Image.open(kasane.folder / "f.png"))
    assert picture.shape == (136, 160, 3)
    assert 0.02 < (picture[:120, :, 2] > 200).mean() < 0.3
    assert len(np.unique(picture[128], axis=0)) > 50


def write_geotiff(path, pixels, column, row, size=10):
    place = Affine(size, 0, 500000 + 10 * column, 0, -size, 4000000 - 10 * row)
    with rasterio.open(
        path, "w", "GTiff", *pixels.shape[::-1], 1, "EPSG:32633", place, "uint8"
    ) as file:
        file.write(pixels, 1)


def test_geotiffs_give_east_and_north(kasane, ground):
    """The later one has another extent, and its ground lies 34 m further east and 20 m south."""
    write_geotiff(kasane.folder / "a.tif", ground[40:180, 60:220], 60, 40)
    write_geotiff(kasane.folder / "b.tif", ground[10:240, 5:250], 8.4, 12)
    words = "flow", "a.tif", "b.tif", CPU, "--step=8"
    assert kasane.json(*words, "-o", "f.tif")["unit"] == "m"
    with (
        rasterio.open(kasane.folder / "f.tif") as field,
        rasterio.open(kasane.folder / "a.tif") as a,
    ):
        assert field.descriptions == ("east", "north") and field.crs == a.crs
        assert_allclose(field.xy(2, 3), a.xy(16, 24), atol=1e-6, rtol=0)
        assert_allclose(np.nanmedian(field.read(), axis=(1, 2)), (34, -20), atol=0.05)
        kasane.run("warp", "b.tif", "--motion=f.tif", "-o", "warped.tif", CPU)
        with rasterio.open(kasane.folder / "warped.tif") as warped:
            assert warped.transform.almost_equals(a.transform)
            assert_array_equal(warped.read(1)[16:-16, 16:-16], a.read(1)[16:-16, 16:-16])
        kasane.run(*words, "-o", "f.csv")
        row = rows_of(kasane.folder / "f.csv")[2 * 20 + 3]
        assert_allclose(
            [float(row[key]) for key in ("x", "y", "east", "north")],
            [*a.xy(16, 24), 34, -20],
            atol=0.1,
            rtol=0,
        )
    kasane.run(*words, "-o", "f.npy")
    assert_allclose(
        np.nanmedian(np.load(kasane.folder / "f.npy"), axis=(0, 1)), (55, 30), atol=0.01
    )
    for number in 0, 1:
        write_geotiff(
            kasane.folder / f"t{number}.tif", ground[:99, 9 * number :][:, :99], 9 * number, 0
        )
    kasane.fails("flow", "t%d.tif", "-o", "g.tif", CPU, saying="differ in extent")
    assert kasane.json("flow", "t%d.tif", "-o", "h.tif", CPU, "--against=first")["mean_shift"] < 0.5
    write_geotiff(kasane.folder / "b.tif", ground, 0, 0, size=20)
    kasane.fails(*words, "-o", "g.tif", saying="different sizes")


def test_a_pipe_gives_a_field_for_each_frame(kasane, ground):
    frames = (ground[:96, 2 * t : 128 + 2 * t].tobytes() for t in range(3))
    video = kasane.folder / "in.y4m"
    video.write_bytes(b"FRAME\n".join([b"YUV4MPEG2 W128 H96 F25:1 Cmono\n", *frames]))
    for against, last in ("previous", -2), ("first", -4):
        with open(video, "rb") as pipe:
            kasane.run("flow", "-", "-o", "f.npy", CPU, "--against", against, stdin=pipe)
        assert_allclose(
            np.nanmedian(np.load(kasane.folder / "f.npy")[..., 0], axis=(1, 2)),
            (0, -2, last),
            atol=0.01,
        )
    assert kasane.json("flow", video, "-o", "arrows.y4m", CPU)["frames"] == 3


def test_tiles_keep_to_the_budget(kasane, pair, ground):
    if "libasan" in subprocess.check_output(["ldd", kasane.program], text=True):
        pytest.skip("the sanitizer has memory of its own")

    def peak_mebibytes():
        watch = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        words = *pair, "-o", "f.tif", "--step=8", "--max-shift=20", "--max-memory=48M"
        command = sys.executable, "-c", watch, kasane.program, *words
        return int(subprocess.check_output(command, cwd=kasane.folder).split()[-1]) / 1024

    program = peak_mebibytes()
    large = np.tile(ground, (9, 9))
    tifffile.imwrite(kasane.folder / "a.tif", large[2:2200, :2300])
    tifffile.imwrite(kasane.folder / "b.tif", large[:2198, 3:2303])
    assert peak_mebibytes() - program < 48


def test_unrelated_images_and_bad_files(kasane, pair, ground):
    kasane.fails("flow", "a.tif", "-o", "f.npy", saying="two images")
    kasane.fails(*pair, "-o", "f.npy", "--strain-out=s.png", saying="four numbers", status=2)
    kasane.fails(*pair, "-o", "f.npy", "--confidence-out=c.flo", saying="only dx and dy")
    (kasane.folder / "cut.flo").write_bytes(b"PIEH" + np.array([160, 120, 0], "<i4").tobytes())
    kasane.fails("warp", "b.tif", "--motion=cut.flo", "-o", "w.tif", saying="cut.flo")
    tifffile.imwrite(kasane.folder / "b.tif", ground[130:250, 90:250])
    assert kasane.json(*pair, "-o", "f.npy", status=3)["measured"] == 0
