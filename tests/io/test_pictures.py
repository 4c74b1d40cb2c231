"""PNG, JPEG, BMP, TGA, GIF, WebP and HDR against Pillow and imagecodecs."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

LAYOUTS = [(channels, dtype) for channels in (1, 2, 3, 4) for dtype in (np.uint8, np.uint16)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def grey_png(width, height, stream, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", stream) + extra + chunk(b"IEND", b"")


@pytest.mark.parametrize(("channels", "dtype"), LAYOUTS)
def test_png_with_every_filter(convert, noise, channels, dtype):
    pixels = noise((400, 333, channels), dtype).squeeze()
    filters = imagecodecs.PNG.FILTER
    for choice in filters.NONE, filters.SUB, filters.UP, filters.AVG, filters.PAETH:
        Path("a.png").write_bytes(imagecodecs.png_encode(pixels, level=1, filter=choice))
        assert_array_equal(convert.read("a.png"), pixels, strict=True)


@pytest.mark.parametrize(("channels", "dtype"), LAYOUTS)
def test_png_that_we_write(convert, noise, channels, dtype):
    pixels = noise((700, 333, channels), dtype).squeeze()
    pixels[200:] //= 64
    data = convert.write(pixels, "a.png", *["--alpha"] * (channels % 2 == 0)).read_bytes()
    assert_array_equal(imagecodecs.png_decode(data), pixels, strict=True)
    stream, position = b"", 8
    while position < len(data):
        size, kind = struct.unpack_from(">I4s", data, position)
        stream += data[position + 8 : position + 8 + size] if kind == b"IDAT" else b""
        position += size + 12
    assert len(zlib.decompress(stream)) == pixels.nbytes + 700  # zlib verifies the checksum


@pytest.mark.parametrize(
    ("name", "mode", "seen_as", "options"),
    [
        ("a.png", "1", "L", {}),
        ("a.png", "P", "RGB", {}),
        ("a.png", "P", "RGBA", {"transparency": 3}),
        ("a.png", "L", "LA", {"transparency": 100}),
        ("a.jpg", "L", "L", {}),
        ("a.jpg", "RGB", "RGB", {}),
        ("a.jpg", "RGB", "RGB", {"progressive": True, "subsampling": 0}),
        ("a.jpg", "CMYK", "RGB", {}),
        ("a.bmp", "1", "L", {}),
        ("a.bmp", "L", "L", {}),
        ("a.bmp", "P", "RGB", {}),
        ("a.bmp", "RGB", "RGB", {}),
        ("a.tga", "L", "L", {}),
        ("a.tga", "P", "RGB", {}),
        ("a.tga", "RGBA", "RGBA", {"compression": "tga_rle"}),
        ("a.tga", "RGB", "RGB", {"orientation": 1}),
        ("a.gif", "P", "RGB", {}),
        ("a.webp", "RGB", "RGB", {}),
        ("a.webp", "RGB", "RGB", {"lossless": True}),
        ("a.pbm", "1", "L", {}),
        ("a.ppm", "RGB", "RGB", {}),
    ],
)
def test_what_pillow_writes(convert, noise, name, mode, seen_as, options):
    Image.fromarray(noise((35, 43, 3))).convert(mode).save(name, **options)
    expected = np.asarray(Image.open(name).convert(seen_as))
    assert_array_equal(convert.read(name), expected, strict=True)


@pytest.mark.parametrize("restarts", [{}, {"restart_marker_rows": 1}])
def test_a_jpeg_with_a_piece_missing(convert, noise, restarts):
    Image.fromarray(noise((400, 421, 3))).save("a.jpg", **restarts)
    assert_array_equal(convert.read("a.jpg"), Image.open("a.jpg"))
    data = Path("a.jpg").read_bytes()
    for words, damaged in ("cut off", data[:-2]), ("damaged", data[:9000] + data[-9000:]):
        Path("a.jpg").write_bytes(damaged)
        assert words in convert.refuse("a.jpg")


def test_a_second_picture_in_a_jpeg_is_named(convert, noise):
    left, right, preview = (Image.fromarray(noise((side, side))) for side in (64, 64, 16))
    left.save("a.mpo", save_all=True, append_images=[right])
    assert b"only the first is read" in convert.run("a.mpo", "a.npy").stderr
    left.save("a.mpo", save_all=True, append_images=[preview])
    assert convert.read("a.mpo").shape == (64, 64)


@pytest.mark.parametrize("lossless", [False, True])
def test_transparent_webp(convert, noise, lossless):
    Image.fromarray(noise((35, 43, 4))).save("a.webp", lossless=lossless)
    assert_array_equal(Image.open(convert("a.webp", "a.png")), Image.open("a.webp"))


def test_transparent_gif(convert, noise):
    Image.fromarray(noise((35, 43, 3))).quantize(8).save("a.gif", transparency=2)
    expected = np.asarray(Image.open("a.gif").convert("RGBA"))
    pixels = convert.read("a.gif")
    assert_array_equal(pixels[..., 3], expected[..., 3])
    assert_array_equal(pixels[pixels[..., 3] > 0], expected[expected[..., 3] > 0])


def test_hdr(convert, noise):
    data = imagecodecs.rgbe_encode(np.abs(noise((9, 40, 3), np.float32)), header=True)
    Path("a.hdr").write_bytes(data)
    assert_array_equal(convert.read("a.hdr"), imagecodecs.rgbe_decode(data), strict=True)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_exif_orientation(convert, noise, name):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        Image.fromarray(noise((70, 131, 3))).save(name, exif=exif)
        assert_array_equal(convert.read(name), ImageOps.exif_transpose(Image.open(name)))


@pytest.mark.parametrize("shape", [(1, 1), (1301, 403), (2403, 517, 3)])
def test_jpeg_that_we_write_is_pillows(convert, noise, shape):
    pixels = noise(shape)
    Image.fromarray(pixels).save("theirs.jpg", quality=95)
    assert_array_equal(Image.open(convert.write(pixels, "ours.JPEG")), Image.open("theirs.jpg"))


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_is_not_its_first_frame(convert, noise, name):
    first, *rest = (Image.fromarray(noise((8, 8))) for _ in range(3))
    first.save(name, save_all=True, append_images=rest)
    assert "of 3 frames" in convert.refuse(name)


def test_damaged_pictures(convert, noise):
    stream = zlib.compress(bytes(20))
    for data, words in [
        (grey_png(4, 5, stream), "Not enough image data"),
        (grey_png(4, 4, stream[:-1] + b"\xff"), "damaged"),
        (grey_png(4, 4, stream[:-4], chunk(b"IDAT", b"\1\2\3\4")), "damaged"),
        (grey_png(4, 4, zlib.compress(b"\5" * 20)), "bad adaptive filter"),
        (grey_png(1 << 20, 1 << 20, stream), "past the limit"),
    ]:
        Path("a.png").write_bytes(data)
        assert words in convert.refuse("a.png")
    Image.fromarray(noise((64, 64))).save("a.jpg")
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:1500] + b"\xff\xd9")
    assert "damaged" in convert.refuse("a.jpg")


def test_values_that_fit_are_written(convert, noise):
    small, large = noise((5, 7)), noise((5, 7), np.uint16)
    for pixels, dtype in (small, np.float32), (small, np.int64), (large, np.float64):
        written = Image.open(convert.write(pixels.astype(dtype), "a.png"))
        assert_array_equal(np.asarray(written), pixels, strict=True)
    np.save("large.npy", large)
    assert "JPEG cannot hold" in convert.refuse("large.npy", "a.jpg")


def test_alpha_is_dropped_only_if_opaque(convert, noise):
    pixels = noise((5, 7, 4))
    pixels[..., 3] = 255
    assert_array_equal(convert.read(convert.write(pixels, "a.pfm", "--alpha")), pixels[..., :3])
    pixels[2, 3, 3] = 254
    np.save("a.npy", pixels)
    assert "transparency at (3, 2)" in convert.refuse("a.npy", "a.jpg", "--alpha")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_an_operations_limit_is_checked_from_the_header(kasane, convert, name):
    side, junk = 40000, bytes(10000)
    Path("a.png").write_bytes(grey_png(side, side, junk))
    tiles = {"tile": (side // 4,) * 2, "compression": "zlib"}
    tifffile.imwrite("a.tif", iter([junk] * 16), shape=(side, side), dtype="u1", **tiles)
    for words, saying, status in [
        ("register -o b.png", "pixels that can be registered", 1),
        ("stabilize -o %d.png", "pixels that can be registered", 1),
        ("stereo -o b.png --max-disparity 9000", "more than 4096 disparities", 2),
    ]:
        kasane.fails(*words.split(), name, name, "--max-memory", "1M", saying=saying, status=status)
