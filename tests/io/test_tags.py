"""What files say beside their samples, through each command, against tifffile and Pillow."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SCALE = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
PLACE = (33550, 33922, 34735, 34737, 50844)
UNITS = 42112


def save_geotiff(name, pixels, east, **options):
    tags = [
        (33550, "d", 3, (0.5, 0.5, 0)),
        (33922, "d", 6, (0, 0, 0, east, 7650000, 0)),
        (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32740)),
        (34737, "s", 0, "WGS 84|"),
        (50844, "d", 92, np.arange(92) / 7),
        (UNITS, "s", 0, SCALE.replace("0.1", str(east))),
    ]
    tifffile.imwrite(name, pixels, extratags=tags + options.pop("extratags", []), **options)


def tags_of(name, codes):
    with tifffile.TiffFile(name) as file:
        return [file.pages[-1].tags.valueof(code) for code in codes]


@pytest.fixture
def scenes(convert, assets):
    photo = np.asarray(Image.open(assets / "camera.png"))
    save_geotiff("0.tif", photo[100:228, 100:260], 360000)
    save_geotiff("1.tif", photo[100:228, 104:264], 360009)
    Path("p.ksn").write_text("(image)in > F > (image)out{ (pixel)p@in{ p.V = 255 - p.V; } }")


@pytest.mark.parametrize(
    ("words", "units"),
    [
        ("convert 0.tif", "0.tif"),
        ("denoise 0.tif", "0.tif"),
        ("register 0.tif 1.tif", "1.tif"),
        ("stabilize 0.tif 1.tif", "1.tif"),
        ("stereo 0.tif 1.tif --max-disparity 7", None),
        ("run p.ksn 0.tif --interpret", None),
    ],
)
def test_georeferencing_stays_with_the_grid(kasane, scenes, words, units):
    assert kasane.run(*words.split(), "-o", "out.tif").stderr == ""
    assert tags_of("out.tif", PLACE) == tags_of("0.tif", PLACE)
    assert tags_of("out.tif", [UNITS]) == (tags_of(units, [UNITS]) if units else [None])
    assert "georeferencing" in kasane.run(*words.split(), "-o", "out%d.npy").stderr


def test_each_frame_keeps_its_own_place(kasane, scenes):
    kasane.run("denoise", "%d.tif", "-o", "a%d.tif")
    kasane.run("run", "p.ksn", "0.tif", "1.tif", "-o", "b%d.tif", "--interpret")
    for name in "a1.tif", "b1.tif":
        assert tags_of(name, PLACE) == tags_of("1.tif", PLACE) != tags_of("0.tif", PLACE)


def test_georeferencing_is_not_put_on_another_grid(kasane, scenes):
    save_geotiff("turned.tif", np.eye(8, dtype="u1"), 1, extratags=[(274, "H", 1, 3)])
    for words in "stitch 0.tif 1.tif", "convert turned.tif":
        assert "georeferencing" in kasane.run(*words.split(), "-o", "out.tif").stderr
        assert not any(tags_of("out.tif", PLACE))
    kasane.run("dwt", "0.tif", "-o", "out.tif")
    assert not any(tags_of("out.tif", PLACE))


@pytest.mark.parametrize("source", ["a.png", "a.jpg", "a.tif"])
def test_profile_and_resolution(convert, noise, source):
    Image.fromarray(noise((400, 300, 3))).save(source, icc_profile=PROFILE, dpi=(300, 600))
    for target in "b.png", "b.jpg", "b.tif":
        with Image.open(convert(source, target)) as written:
            written.load()
            assert written.info["icc_profile"] == PROFILE
            assert_allclose(np.array(written.info["dpi"], float), (300, 600), 1e-4)


def test_the_profile_of_a_webp(convert, noise):
    Image.fromarray(noise((8, 8, 3))).save("a.webp", icc_profile=PROFILE)
    assert Image.open(convert("a.webp", "b.png")).info["icc_profile"] == PROFILE


def test_a_profile_of_other_colours_is_left_out(convert, noise):
    inks = PROFILE[:16] + b"CMYK" + PROFILE[20:]
    Image.fromarray(noise((8, 8, 3))).convert("CMYK").save("a.jpg", icc_profile=inks)
    assert "icc_profile" not in Image.open(convert("a.jpg", "b.tif")).info


@pytest.mark.parametrize(
    ("kind", "words"), [(0, b"takes the last band for alpha"), (1, b"premultiplied")]
)
def test_a_fourth_channel_stays_what_it_is(convert, noise, kind, words):
    tifffile.imwrite("a.tif", noise((8, 8, 4)), photometric="rgb", extrasamples=[kind])
    assert tags_of(convert("a.tif", "b.tif"), [338]) == [(kind,)]
    assert words in convert.run("a.tif", "b.png").stderr


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_hyperstack_keeps_its_axes(kasane, convert, noise, kind):
    stack = noise((3, 2, 40, 50), "u2")
    described = {"axes": "TCYX", "unit": "um"} if kind == "imagej" else {"axes": "TCYX"}
    tifffile.imwrite("a.tif", stack, metadata=described, resolution=(4, 4), **{kind: True})
    with tifffile.TiffFile(convert("a.tif", "b.tif")) as file:
        assert (file.series[0].kind, file.series[0].axes) == (kind, "TCYX")
        assert file.pages[0].resolution == (4, 4)
        assert_array_equal(file.asarray(), stack)
    said = kasane.run("convert", "a.tif", "-o", "%d.tif").stderr
    with tifffile.TiffFile("5.tif") as file:
        assert_array_equal(file.asarray(), stack[2, 1])
        assert file.imagej_metadata["unit"] == "um" if kind == "imagej" else "OME" in said


def test_an_imagej_stack_under_one_directory(convert, noise):
    stack = noise((5, 300, 310), "u2")
    tifffile.imwrite("a.tif", stack, imagej=True, truncate=True, byteorder=">")
    assert_array_equal(tifffile.imread(convert("a.tif", "b.tif")), stack)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-200])
    assert "cut off" in convert.refuse("a.tif", "c.tif")


def test_coefficients_keep_their_note(kasane, convert, noise):
    np.save("a.npy", noise((20, 30)))
    kasane.run("dwt", "a.npy", "-o", "c.npy", "--wavelet", "db4")
    convert(convert(convert("c.npy", "c.pfm"), "c.tif"), "d.npy")
    kasane.run("idwt", "d.npy", "-o", "b.npy")
    assert_allclose(np.load("b.npy"), np.load("a.npy"), atol=1e-3)
