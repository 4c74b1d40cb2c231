"""JPEG 2000, alone and in TIFF, against the samples that went in and against GDAL."""

import struct
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLACE = rasterio.Affine(10, 0, 500000, 0, -10, 4000000)


def save_by_gdal(name, bands, colours=None, **options):
    count, height, width = bands.shape
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    lossless = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100}
    with rasterio.open(name, "w", **shape, **lossless, **options) as file:
        file.write(bands)
        if colours:
            file.write_colormap(1, colours)
    Path(name + ".aux.xml").unlink(missing_ok=True)


@pytest.mark.parametrize("container", ["jp2", "j2k"])
def test_every_type(convert, noise, container):
    for pixels, bits in [
        (noise((37, 45)), 8),
        (noise((37, 45, 3)), 8),
        (noise((37, 45), "i1"), 8),
        (noise((37, 45, 3), "u2") >> 4, 12),
        (noise((37, 45, 7), "i2"), 16),
        (noise((37, 45), "u4") >> 12, 20),
    ]:
        data = imagecodecs.jpeg2k_encode(pixels, codecformat=container, bitspersample=bits)
        Path("a.jp2").write_bytes(data)
        assert_array_equal(convert.read("a.jp2"), pixels, strict=True)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_alpha_tiles_and_an_offset(convert, noise, mode):
    picture = Image.fromarray(noise((70, 90, 4))).convert(mode)
    picture.save("a.jp2", tile_size=(32, 32), tile_offset=(1, 2), offset=(5, 7))
    expected = imagecodecs.jpeg2k_decode(Path("a.jp2").read_bytes())
    assert_array_equal(Image.open(convert("a.jp2", "a.png")), expected)


def test_a_palette(convert, noise):
    indices, colours = noise((1, 40, 50)), noise((256, 3))
    save_by_gdal("a.jp2", indices, {i: (*colour, 255) for i, colour in enumerate(colours)})
    assert_array_equal(convert.read("a.jp2"), colours[indices[0]])


@pytest.mark.parametrize("side", [128, 1024])
def test_a_scene_is_read_by_areas(kasane, convert, noise, side):
    bands = noise((5, 300, 700), "u2") >> 14
    save_by_gdal("a.jp2", bands, blockxsize=side, blockysize=side)
    kasane.run("convert", "a.jp2", "--max-memory", "2M", "-o", "a.npy")
    assert_array_equal(np.load("a.npy"), np.moveaxis(bands, 0, 2))
    for name, flags in ("a.jp2", ["--max-memory", "8M"]), ("a.npy", []):
        kasane.run("denoise", name, "--sigma", 1, *flags, "-o", name + ".npy")
    assert_array_equal(np.load("a.jp2.npy"), np.load("a.npy.npy"))


@pytest.mark.parametrize("box", ["geojp2", "gmljp2"])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32631", PLACE),
        ("EPSG:3035", PLACE),
        ("EPSG:4326", rasterio.Affine(1e-4, 0, 7, 0, -2e-4, 45)),
    ],
)
def test_georeferencing_and_levels(convert, noise, box, crs, transform):
    boxes = {"geojp2": "NO", "gmljp2": "NO", box: "YES"}
    save_by_gdal(
        "a.jp2",
        noise((1, 304, 280)),
        crs=crs,
        transform=transform,
        resolutions=2,
        blockxsize=256,
        blockysize=256,
        **boxes,
    )
    for level, how in (0, {}), (1, {"overview_level": 0}):
        convert("a.jp2", "b.tif", "--pyramid-level", str(level))
        with rasterio.open("a.jp2", **how) as given, rasterio.open("b.tif") as kept:
            assert kept.crs == crs
            assert_allclose(kept.transform, given.transform, atol=1e-8)
            assert_array_equal(kept.read(), given.read())
    assert "no level 9" in convert.refuse("a.jp2", "c.tif", "--pyramid-level", "9")


@pytest.mark.parametrize("name", ["a.jp2", "a.j2k"])
def test_a_cut_is_noticed_even_between_tiles(convert, noise, name):
    Image.fromarray(noise((64, 64))).save(name, tile_size=(32, 32))
    data = Path(name).read_bytes()
    for size in 40, len(data) // 2, data.rindex(b"\xff\x90\0\x0a"), len(data) - 1:
        Path(name).write_bytes(data[:size])
        assert "cut off" in convert.refuse(name)


def test_false_claims_are_refused_from_the_header(convert, noise):
    data = bytearray(imagecodecs.jpeg2k_encode(noise((8, 8)), codecformat="j2k"))
    for side, tile, words in (250, 1, "more tiles"), (1 << 20, 1 << 20, "past the limit"):
        struct.pack_into(">2I8x2I", data, 8, side, side, tile, tile)
        Path("a.j2k").write_bytes(data)
        assert words in convert.refuse("a.j2k", "a.npy", "--max-memory", "1M")


@pytest.mark.parametrize("compression", [33003, 33005, 34712])
def test_in_tiff(convert, noise, compression):
    colour, deep = noise((70, 90, 3)), noise((2, 70, 90), "u2")
    for data, options, expected in [
        (colour, {"tile": (32, 48)}, colour),
        (deep[0], {"rowsperstrip": 32}, deep[0]),
        (deep, {"tile": (32, 32), "planarconfig": "separate"}, np.moveaxis(deep, 0, 2)),
    ]:
        tifffile.imwrite("a.tif", data, compression=compression, metadata=None, **options)
        assert_array_equal(convert.read("a.tif"), expected, strict=True)
    data = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(data.replace(b"\xff\x4f\xff\x51", bytes(4), 1))
    assert "damaged" in convert.refuse("a.tif")


def aperio_tile(luma, blue, red):
    """With chroma at half the width."""
    frame = ["-f", "rawvideo", "-pix_fmt", "yuv422p", "-s", "64x64", "-i", "-"]
    coding = ["-c:v", "jpeg2000", "-pred", "dwt53", "-format", "j2k", "-f", "rawvideo", "-"]
    samples = luma.tobytes() + blue.tobytes() + red.tobytes()
    return subprocess.check_output(["ffmpeg", "-v", "error", *frame, *coding], input=samples)


def test_a_slide_is_its_levels(kasane, convert):
    luma = np.add.outer(np.arange(64), 2 * np.arange(64)).astype("u1") + 30
    blue, red = luma[:, :32] // 2 + 60, 180 - luma[:, 32:] // 3
    tile = aperio_tile(luma, blue, red)
    planes = np.dstack([luma, blue.repeat(2, 1), red.repeat(2, 1)])
    rgb = np.asarray(Image.frombytes("YCbCr", (64, 64), planes.tobytes()).convert("RGB"))
    said = {"description": "Aperio Image Library\n100x64 J2K/YUV16|MPP = 0.25", "metadata": None}
    coded = {"tile": (64, 64), "dtype": "u1", "compression": 33003, "photometric": "rgb"}
    with tifffile.TiffWriter("a.svs") as file:
        file.write(iter([tile] * 2), shape=(64, 100, 3), **coded, **said)
        file.write(rgb[::8, ::8], **said)
        file.write(iter([tile]), shape=(32, 50, 3), **coded, **said)
        file.write(rgb[::4, ::4], subfiletype=1, **said)
    for level, expected in enumerate([np.hstack([rgb, rgb])[:, :100], rgb[:32, :50]]):
        with Image.open(convert("a.svs", "a.tif", "--pyramid-level", str(level))) as seen:
            assert_allclose(seen, expected, atol=2)
            assert_allclose(float(seen.info["dpi"][0]), 25400 / 0.25 / 2**level)
    assert "levels 0 to 1" in convert.refuse("a.svs", "b.tif", "--pyramid-level", "2")
