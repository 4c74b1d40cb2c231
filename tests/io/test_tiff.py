"""TIFF against tifffile and Pillow."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

NODATA = 42113
ORIENTATION = 274


@pytest.mark.parametrize("code", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
def test_layouts(convert, noise, code):
    pixels = noise((250, 210, 3), code)
    planes = np.moveaxis(pixels, 2, 0)
    for data, options in [
        (pixels, {"byteorder": ">", "bigtiff": True}),
        (pixels, {"compression": "lzw", "predictor": True, "rowsperstrip": 7}),
        (pixels, {"compression": "zlib", "predictor": True, "tile": (64, 48), "byteorder": ">"}),
        (planes, {"planarconfig": "separate", "rowsperstrip": 100}),
        (planes, {"planarconfig": "separate", "tile": (32, 32), "compression": "zlib"}),
    ]:
        tifffile.imwrite("a.tif", data, photometric="rgb", **options)
        assert_array_equal(convert.read("a.tif"), pixels, strict=True)
    for written in pixels, pixels[..., 0], pixels[..., :2]:
        assert_array_equal(tifffile.imread(convert.write(written, "b.tif")), written, strict=True)


def test_pillow_reads_what_we_write(convert, noise):
    for pixels in noise((300, 500, 4)), noise((300, 500), "u2"), noise((300, 500), "f4"):
        assert_array_equal(Image.open(convert.write(pixels, "a.TIFF", "--alpha")), pixels)


def test_odd_samples(convert, noise):
    twelve, four = noise((9, 11), "u2") >> 4, noise((9, 11)) >> 4
    half, whole = noise((9, 11), "f2"), noise((9, 11), "i4")
    for data, options, expected in [
        (twelve, {"bitspersample": 12}, twelve),
        (twelve, {"bitspersample": 12, "photometric": "miniswhite"}, twelve),
        (four, {"bitspersample": 4}, four * 17),
        (four > 7, {"photometric": "miniswhite"}, (four <= 7) * np.uint8(255)),
        (half, {}, half.astype("f4")),
        (whole.astype("i8"), {}, whole),
    ]:
        tifffile.imwrite("a.tif", data, **options)
        assert_array_equal(convert.read("a.tif"), expected, strict=True)


@pytest.mark.parametrize("byteorder", "<>")
def test_24_bits_come_top_byte_first(convert, noise, byteorder):
    stored = noise((9, 11, 3))
    tifffile.imwrite("a.tif", stored.reshape(9, 33), byteorder=byteorder, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(11)
        file.pages[0].tags["BitsPerSample"].overwrite(24)
    assert_array_equal(convert.read("a.tif"), stored @ [1 << 16, 1 << 8, 1])


@pytest.mark.parametrize(
    ("dtype", "bits"), [("u1", 8), ("u2", 12), ("u2", 16), ("i2", 16), ("f4", 32)]
)
def test_min_is_white_keeps_its_numbers_and_its_flag(kasane, convert, noise, dtype, bits):
    pixels = noise((20, 30)).astype(dtype) * (1 if bits == 8 else 4)
    tifffile.imwrite("a.tif", pixels, photometric="miniswhite", bitspersample=bits)
    assert_array_equal(convert.read("a.tif"), pixels, strict=True)
    for words, name in (
        ("convert", "b.tif"),
        ("convert", "b.ome.tif"),
        ("denoise --sigma 0.01", "b.tif"),
    ):
        kasane.run(*words.split(), "a.tif", "-o", name)
        with tifffile.TiffFile(name) as file:
            assert file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE
            assert not file.is_imagej
            assert_allclose(file.asarray(), pixels, atol=0.1)
    shown = 2 ** min(bits, 16) - 1 - pixels.astype(int)
    assert_array_equal(Image.open(convert("a.tif", "a.png")), shown)
    kasane.run("denoise", "--sigma", "0.01", "a.tif", "-o", "b.png")
    assert_array_equal(Image.open("b.png"), shown)


def test_pages_of_either_polarity_look_right(convert, noise):
    pages = noise((3, 20, 30))
    for kinds in ("white", "black", "white"), ("black", "white", "black"):
        with tifffile.TiffWriter("a.tif") as file:
            for page, kind in zip(pages, kinds, strict=True):
                stored = 255 - page if kind == "white" else page
                file.write(stored, photometric="minis" + kind, metadata=None)
        convert("a.tif", "%d.png")
        convert(convert("a.tif", "a.y4m"), "video%d.png")
        for name in "{}.png", "video{}.png":
            assert_array_equal([Image.open(name.format(i)) for i in range(3)], pages)


def test_palettes(convert, noise):
    indices, narrow, wide = noise((9, 11)), noise((3, 256)), noise((3, 256), "u2")
    for stored, colours in (narrow.astype("u2") * 257, narrow), (wide, wide):
        tifffile.imwrite("a.tif", indices, colormap=stored)
        assert_array_equal(convert.read("a.tif"), colours.T[indices], strict=True)


@pytest.mark.parametrize(
    ("mode", "compression"), [("CMYK", "raw"), ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw")]
)
def test_other_colour_spaces(convert, noise, mode, compression):
    channels = noise((40, 48, Image.getmodebands(mode)))
    Image.frombytes(mode, (48, 40), channels.tobytes()).save("a.tif", compression=compression)
    assert_allclose(convert.read("a.tif"), Image.open("a.tif").convert("RGB"), atol=1)


def test_orientation_turns_the_mask_too(convert, noise):
    pixels = noise((5, 7), "f4")
    pixels[1, 2] = -9999
    tags = [(ORIENTATION, "H", 1, 6), (NODATA, "s", 0, "-9999")]
    tifffile.imwrite("a.tif", pixels, extratags=tags)
    pixels[1, 2] = np.nan
    assert_array_equal(convert.read("a.tif"), np.rot90(pixels, -1))


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("i2", "-32768"), ("u1", "0"), ("f4", "-3.4028235e+38"), ("f4", "nan")]
)
def test_nodata_survives(convert, dtype, nodata):
    pixels = np.arange(1, 36, dtype=dtype).reshape(5, 7)
    missing = pixels % 4 == 0
    pixels[missing] = np.array(nodata).astype(dtype)
    tifffile.imwrite("a.tif", pixels, extratags=[(NODATA, "s", 0, nodata)])
    with tifffile.TiffFile(convert("a.tif", "b.tif")) as copy:
        assert len(copy.pages) == 1
        assert_array_equal(copy.asarray(), pixels, strict=True)
        assert_array_equal(np.array(copy.pages[0].tags[NODATA].value).astype(dtype), pixels[0, 3])
    assert_array_equal(np.isnan(convert.read(convert("b.tif", "c.pfm"))), missing)
    assert_array_equal(np.asarray(Image.open(convert("b.tif", "c.png")))[..., 1] == 0, missing)
    assert b"cannot mark" in convert.run("b.tif", "c.jpg").stderr


def test_overviews_and_masks_are_not_pages(convert, noise):
    pixels = noise((40, 50))
    valid = noise((40, 50)) > 50
    with tifffile.TiffWriter("a.tif") as file:
        file.write(pixels)
        file.write(valid, subfiletype=4, photometric="mask")
        file.write(pixels[::2, ::2], subfiletype=1)
        file.write(valid[::2, ::2], subfiletype=5, photometric="mask")
    assert_array_equal(Image.open(convert("a.tif", "a.png")), np.dstack([pixels, valid * 255]))
    with tifffile.TiffFile(convert("a.tif", "b.tif")) as copy:
        assert [page.subfiletype for page in copy.pages] == [0, 4]
        assert_array_equal(copy.pages[1].asarray(), valid)


def test_absent_tiles_are_nodata(convert):
    tiles = iter([np.ones((16, 16), "f4"), None])
    tags = [(NODATA, "s", 0, "-1")]
    tifffile.imwrite("a.tif", tiles, shape=(16, 32), dtype="f4", tile=(16, 16), extratags=tags)
    assert_array_equal(convert.read("a.tif"), np.tile(np.repeat([1, np.nan], 16), (16, 1)))


def test_pages_are_kept(convert, noise):
    stack = noise((5, 20, 30), "u2")
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "TYX"})
    assert_array_equal(tifffile.imread(convert("a.tif", "b.tif")), stack, strict=True)
    assert "not 5 pages" in convert.refuse("a.tif", "a.png")

    convert("a.tif", "page %02d.png")
    assert_array_equal([Image.open(f"page {i:02}.png") for i in range(5)], stack)
    assert "replace the input" in convert.refuse("page %02d.png", "page 0%d.png")
    assert "replace the input" in convert.refuse("page %02d.png", "page 0%01d.png")
    Path("page 00.png").unlink()
    Path("page 02.png").rename("page 2.png")
    assert b"1 of the numbers from 1 to 4" in convert.run("page %02d.png", "c.tif").stderr
    assert_array_equal(tifffile.imread("c.tif"), stack[[1, 3, 4]])
    assert "no file matches" in convert.refuse("leaf%d.png")


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "words"),
    [
        ((8, 8), "c8", {}, "complex"),
        ((5, 16, 16), "u1", {"volumetric": True, "tile": (1, 16, 16)}, "volumetric"),
        ((5, 8, 8), "u1", {"truncate": True}, "one directory"),
        ((8, 8), "u2", {"photometric": "cfa"}, "camera raw"),
    ],
)
def test_exotic_layouts_are_named(convert, shape, dtype, options, words):
    tifffile.imwrite("a.tif", np.zeros(shape, dtype), **options)
    assert words in convert.refuse("a.tif")


def test_a_header_past_the_limits(convert, noise):
    tifffile.imwrite("a.tif", noise((8, 8)), compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(1 << 30)
    assert "past the limit" in convert.refuse("a.tif", "a.npy", "--max-memory", "1M")


def test_strips_that_are_not_listed(convert, noise):
    tifffile.imwrite("a.tif", noise((8, 8)), compression="zlib", rowsperstrip=4)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["ImageLength"].overwrite(16)
    assert "damaged" in convert.refuse("a.tif")


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"tile": (16, 16)}])
def test_cut_off_in_the_pixels(convert, noise, options):
    tifffile.imwrite("a.tif", noise((40, 40)), **options)
    data = Path("a.tif").read_bytes()
    for size in len(data) // 2, len(data) - 1:
        Path("a.tif").write_bytes(data[:size])
        assert "cut off" in convert.refuse("a.tif")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"predictor": True, "rowsperstrip": 64}, []),
        ({"tile": (128, 128)}, []),
        ({"rowsperstrip": 1000}, ["--max-memory", "4M"]),  # too large to hold: row by row
        ({"photometric": "ycbcr", "subsampling": (1, 1), "rowsperstrip": 64}, []),
    ],
)
def test_a_lost_sector_of_deflate_is_noticed(convert, noise, options, flags):
    pixels = noise((256, 256, 3)) // 16
    tifffile.imwrite("a.tif", pixels, compression="zlib", **options)
    convert("a.tif", "a.npy", *flags)
    data = Path("a.tif").read_bytes()
    for start in range(2048, len(data) - 512, 8192):
        Path("a.tif").write_bytes(data[:start] + bytes(512) + data[start + 512 :])
        assert "damaged" in convert.refuse("a.tif", "b.npy", *flags)
    Path("a.tif").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert "wrong checksum" in convert.refuse("a.tif", "b.npy", *flags)


def test_a_last_strip_may_be_padded(convert, noise):
    pixels = noise((16, 8))
    tifffile.imwrite("a.tif", pixels, compression="zlib", rowsperstrip=8, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["ImageLength"].overwrite(11)
    assert_array_equal(convert.read("a.tif"), pixels[:11])


def test_a_stream_of_unknown_length_is_no_bigtiff(convert, noise):
    frames = noise((3, 3, 300, 500))
    video = b"YUV4MPEG2 W500 H300 C444\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)
    convert("-", "%d.npy", input=video)
    with tifffile.TiffFile(convert("-", "a.tif", input=video)) as file:
        assert not file.is_bigtiff
        assert_array_equal(file.asarray(), [np.load(f"{i}.npy") for i in range(3)])
    assert_array_equal(Image.open("a.tif"), np.load("0.npy"))


def test_a_coarse_level_of_a_slide_that_is_past_the_limit(convert, noise):
    pixels = noise((50, 50))
    with tifffile.TiffWriter("a.tif") as file:
        empty = iter([b""] * 25)
        file.write(empty, shape=(80000,) * 2, dtype="u1", tile=(16000,) * 2, compression="zlib")
        file.write(pixels, subfiletype=1)
    assert "past the limit" in convert.refuse("a.tif")
    assert_array_equal(np.load(convert("a.tif", "a.npy", "--pyramid-level", "1")), pixels)
