"""Every file of the real collection, against decoders that share no code with ours."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

FOLDER = Path(os.environ["KASANE_TEST_DATA"]) / "formats"


def files(*patterns):
    paths = sorted(path for pattern in patterns for path in FOLDER.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def magick_rgba(path):
    """ImageMagick's 16-bit samples, labelled so that it applies no gamma."""
    flags = ["-auto-orient", "-set", "colorspace", "sRGB", "-depth", "16", "-endian", "LSB"]
    return np.frombuffer(subprocess.check_output(["convert", path, *flags, "rgba:-"]), "<u2")


def as_rgba(pixels, white):
    channels = np.atleast_3d(np.floor(pixels * (65535 / white) + 0.5))
    count = channels.shape[2]
    colour = channels[..., :3] if count > 2 else channels[..., [0, 0, 0]]
    alpha = channels[..., -1] if count % 2 == 0 else np.full(pixels.shape[:2], 65535)
    return np.dstack([colour, alpha]).ravel()


@files("pngsuite/*.png", "pnm/*.p[abgp]m")
def test_png_and_pnm(convert, path):
    pixels = convert.read(path)
    white = int(path.stem.split("-max")[1]) if "-max" in path.stem else np.iinfo(pixels.dtype).max
    assert_array_equal(as_rgba(pixels, white), magick_rgba(path))


@files("jpeg/*.jpg", "exif/*.jpg")
def test_jpeg(convert, path):
    image = ImageOps.exif_transpose(Image.open(path))
    expected = np.asarray(image.convert("L" if image.mode == "L" else "RGB"))
    assert_array_equal(convert.read(path), expected, strict=True)


@files("bmp/*.bmp")
def test_bmp(convert, path):
    pixels = as_rgba(convert.read(path), 255)
    rounding = 257 if "565" in path.name else 0  # decoders widen 5 and 6 bits differently
    assert np.abs(pixels - magick_rgba(path)).max() <= rounding


@files("pnm/*.pfm")
def test_pfm(convert, path):
    magic, size, scale, data = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    rows = np.frombuffer(data, "<f4" if float(scale) < 0 else ">f4")
    expected = rows.reshape(height, width, 3 if magic == b"PF" else 1)[::-1].squeeze()
    assert_array_equal(convert.read(path), expected)


def picture_of(page):
    samples = page.asarray()
    samples = np.moveaxis(samples, 0, 2) if page.axes[0] == "S" else samples
    white = 2**page.bitspersample - 1
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
        colours = page.colormap.T
        narrow = np.all((colours % 257 == 0) | (colours % 256 == 0))
        return ((colours >> 8).astype("u1") if narrow else colours)[samples.astype(int)]
    if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        light = white - samples.astype(float)
        return np.round(light[..., :3] * light[..., 3:] / white).astype(samples.dtype)
    if page.bitspersample < 8:
        samples, white = np.round(samples * (255 / white)).astype("u1"), 255
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and page.bitspersample == 1:
        return white - samples
    return samples.astype("f4") if samples.dtype == "f2" else samples


@files("tiff/*.tif", "tiff/*.tiff")
def test_tiff(convert, path):
    convert(path, "%d.npy")
    with tifffile.TiffFile(path) as file:
        for index, page in enumerate(file.pages):
            assert_array_equal(np.load(f"{index}.npy"), picture_of(page), strict=True)
