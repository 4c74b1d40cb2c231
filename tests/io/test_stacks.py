"""Stacks of any axes and bands, whole and by areas, against tifffile, NumPy and GDAL."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

GREY = {"photometric": "minisblack"}
TIGHT = "--max-memory", "4M"


def arranged(array, axes, wanted):
    return array.transpose([axes.index(axis) for axis in wanted])


def series_of(name):
    with tifffile.TiffFile(name) as file:
        (series,) = file.series
        return series.kind, series.axes, series.asarray()


def assert_holds(name, kind, axes, array):
    found = series_of(name)
    assert found[:2] == (kind, axes)
    assert_array_equal(found[2], array, strict=True)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"truncate": True, "byteorder": ">"}]
)
def test_an_imagej_hyperstack(convert, noise, options):
    stack = noise((3, 2, 5, 20, 30), "u2")
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "TZCYX"}, **options)
    assert_array_equal(convert.read("a.tif"), stack, strict=True)
    assert_holds(convert("a.tif", "b.tif"), "imagej", "TZCYX", stack)
    assert_holds(convert("a.tif", "b.ome.tif"), "ome", "TZCYX", stack)
    assert_holds(convert("read.npy", "c.tif"), "imagej", "TZCYX", stack)


@pytest.mark.parametrize("order", ["".join(p) for p in itertools.permutations("TZC")])
def test_any_order_of_pages(convert, noise, order):
    stack, axes = noise((2, 3, 4, 20, 30), "i2"), order + "YX"
    tifffile.imwrite("a.ome.tif", stack, metadata={"axes": axes}, tile=(16, 16), **GREY)
    assert_holds(convert("a.ome.tif", "b.tif"), "ome", axes, stack)
    assert b"OME description" in convert.run("b.tif", "b.npy").stderr
    assert_array_equal(np.load("b.npy"), stack)
    tifffile.imwrite("a.tif", stack, metadata={"axes": axes}, photometric="rgb", planarconfig=2)
    assert_array_equal(convert.read("a.tif"), stack)


@pytest.mark.parametrize("axes", ["TZCYX", "CZTYX", "ZTYXC", "YXCZT", "XYZCT", "TYCXZ"])
@pytest.mark.parametrize(("dtype", "order"), [("u1", "C"), (">f8", "F"), ("i8", "C"), ("f2", "F")])
def test_an_array_of_any_axes(convert, noise, axes, dtype, order):
    array = arranged(noise((2, 3, 5, 20, 30)), "TZCYX", axes).astype(dtype, order)
    np.save("a.npy", array)
    assert_array_equal(np.load(convert("a.npy", "b.npy", "--axes", axes)), array)
    _, found, pages = series_of(convert("a.npy", "b.tif", "--axes", axes))
    assert_array_equal(pages, arranged(array, axes, found))


def test_axes_are_asked_for_and_checked(convert, noise):
    np.save("a.npy", noise((2, 3, 8, 9)))
    assert "--axes TCYX" in convert.refuse("a.npy")
    assert "(2, 3, 8, 9) does not have the axes ZYX" in convert.refuse(
        "a.npy", "b.tif", "--axes", "ZYX"
    )
    for axes in "TTYX", "TQYX", "TZCX":
        assert "each once" in convert.refuse("a.npy", "b.tif", "--axes", axes)
    stack = noise((2, 5, 8, 9))
    tifffile.imwrite("a.tif", stack)
    assert_holds(convert("a.tif", "b.tif", "--axes", "zcyx"), "imagej", "ZCYX", stack)
    assert_holds(convert("b.tif", "c.tif", "--axes", "TZYX"), "imagej", "TZYX", stack)
    assert "ZCYX (2, 5, 8, 9)" in convert.refuse("b.tif", "d.tif", "--axes", "TYX")


def test_integers_of_64_bits_have_one_type(convert):
    array = np.arange(24).reshape(2, 3, 4)
    for last, dtype in (23, "i4"), (1 << 40, "f8"):
        array[-1, -1, -1] = last
        np.save("a.npy", array)
        assert_array_equal(
            np.load(convert("a.npy", "b.npy", "--axes", "TYX")), array.astype(dtype), strict=True
        )


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">", "rowsperstrip": 7},
        {"compression": "zlib", "predictor": True, "rowsperstrip": 5},
        {"compression": "lzw", "predictor": True, "rowsperstrip": 10000},
        {"compression": "zlib", "tile": (48, 80)},
        {"bitspersample": 12},
    ],
)
@pytest.mark.parametrize("bands", ["none", "contig", "separate"])
def test_an_image_larger_than_the_budget(kasane, contents, convert, noise, layout, bands):
    shape = {"none": (1500, 1500), "contig": (900, 500, 5), "separate": (5, 900, 500)}[bands]
    image = noise(shape, "u2") >> 4
    planes = None if bands == "none" else bands
    tifffile.imwrite("a.tif", image, planarconfig=planes, **GREY, **layout)
    assert_array_equal(tifffile.imread(convert("a.tif", "b.tif", *TIGHT)), image, strict=True)
    assert contents("b.tif") == contents(convert("a.tif", "c.tif"))
    turn = "warp", "a.tif", "--matrix", "0.8,0.6,-200,-0.6,0.8,400", "--device", "cpu", "-o"
    kasane.run(*turn, "b.npy", *TIGHT)
    kasane.run(*turn, "c.npy")
    assert_array_equal(np.load("b.npy"), np.load("c.npy"))


@pytest.mark.parametrize("kind", ["palette", "ycbcr", "masked"])
def test_colours_and_masks_by_areas(convert, contents, noise, kind):
    grey = noise((1200, 800))
    if kind == "palette":
        tifffile.imwrite("a.tif", grey, colormap=noise((3, 256), "u2"))
    elif kind == "ycbcr":
        Image.fromarray(noise((1200, 800, 3))).convert("YCbCr").save(
            "a.tif", compression="tiff_lzw"
        )
    else:
        with tifffile.TiffWriter("a.tif") as file:
            file.write(grey.astype("u2"), tile=(64, 64))
            file.write(grey > 50, subfiletype=4, photometric="mask", rowsperstrip=9)
    assert contents(convert("a.tif", "b.png", *TIGHT)) == contents(convert("a.tif", "c.png"))


@pytest.mark.parametrize("name", ["%d.png", "%d.jpg", "%d.pfm", "%d.npy", "%d.tif"])
def test_frames_larger_than_the_budget(convert, contents, noise, name):
    frames = noise((2, 3000, 1500))
    for i, frame in enumerate(frames):
        tifffile.imwrite(f"in{i + 7}.tif", frame, compression="zlib")
    convert("in%d.tif", "a" + name, *TIGHT)
    convert("in%d.tif", "b" + name)
    for number in 7, 8:
        assert contents("a" + name % number) == contents("b" + name % number)
    assert_array_equal(np.load(convert("in%d.tif", "all.npy", *TIGHT)), frames)


def test_each_file_of_a_list_is_a_time(kasane, convert, noise):
    stack = noise((3, 2, 5, 8, 9), "u2")
    for time, volume in enumerate(stack):
        tifffile.imwrite(f"in{time + 1}.tif", volume, imagej=True, metadata={"axes": "ZCYX"})
        Image.fromarray(volume[0, 0]).save(f"z{time}.png")
    assert_holds(convert("in%d.tif", "a.tif"), "imagej", "TZCYX", stack)
    convert("in%d.tif", "out%d.tif")
    assert_holds("out3.tif", "imagej", "ZCYX", stack[2])
    assert_holds(convert("z%d.png", "z.tif", "--axes", "ZYX"), "imagej", "ZYX", stack[:, 0, 0])
    tifffile.imwrite("in4.tif", stack[0, 0], imagej=True, metadata={"axes": "CYX"})
    assert "files before it have 2" in convert.refuse("in%d.tif")
    tifffile.imwrite("in4.tif", stack[:, 0, 0], **GREY)
    assert "each file is one time" in convert.refuse("in%d.tif")


def test_a_stack_on_a_pipe(convert, noise):
    stack = noise((2, 5, 8, 9))
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    written = convert("/dev/stdin", "b.tif", input=Path("a.tif").read_bytes())
    assert_holds(written, "imagej", "ZCYX", stack)


def test_a_video_has_no_length_to_plan_for(convert, noise):
    frames = noise((4, 16, 16))
    Path("a.y4m").write_bytes(
        b"YUV4MPEG2 W16 H16 F25:1 Cmono XCOLORRANGE=FULL\n"
        + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
    )
    assert_array_equal(convert.read("a.y4m"), frames)
    assert_holds(convert("a.y4m", "a.ome.tif"), "ome", "TYX", frames)


def test_frames_of_several_sizes_are_not_described(convert, noise):
    frames = [noise((7, width)) for width in (9, 9, 9, 10, 9)]
    for i, frame in enumerate(frames):
        tifffile.imwrite(f"{i}.tif", frame, imagej=True)
    assert b"description of axes" in convert.run("%d.tif", "a.tif").stderr
    with tifffile.TiffFile("a.tif") as file:
        assert not file.is_imagej
        for page, frame in zip(file.pages, frames, strict=True):
            assert_array_equal(page.asarray(), frame)
    assert "frames of both" in convert.refuse("%d.tif")


def test_what_pictures_can_hold(convert, noise):
    bands = noise((5, 8, 9))
    tifffile.imwrite("five.tif", bands, imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("three.tif", bands[:3], imagej=True, metadata={"axes": "CYX"})
    assert_array_equal(Image.open(convert("three.tif", "a.png", "--colour")), np.dstack(bands[:3]))
    for name in "b.png", "b.y4m":
        assert "cannot hold 5 bands" in convert.refuse("five.tif", name)
    convert("five.tif", "%d.png")
    assert_array_equal([Image.open(f"{i}.png") for i in range(5)], bands)


def test_series_and_levels(convert, noise):
    grey, colour = noise((2, 32, 48), "u2"), noise((5, 8, 9, 3))
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(grey, metadata={"axes": "CYX", "PhysicalSizeX": 0.5}, subifds=1)
        file.write(grey[:, ::2, ::2], subfiletype=1)
        file.write(colour, metadata={"axes": "ZYXS"})
    assert b"holds 2 series" in convert.run("a.ome.tif", "b.tif").stderr
    assert_holds(convert("a.ome.tif", "b.tif", "--series", "1"), "ome", "ZYXS", colour)
    convert("a.ome.tif", "b.tif", "--series", "0", "--pyramid-level", "1")
    assert_holds("b.tif", "ome", "CYX", grey[:, ::2, ::2])
    assert 'PhysicalSizeX="1"' in tifffile.tiffcomment("b.tif")
    assert "series 0 to 1" in convert.refuse("a.ome.tif", "c.tif", "--series", "2")
    assert "levels 0 to 1" in convert.refuse("a.ome.tif", "c.tif", "--pyramid-level", "2")

    with tifffile.TiffWriter("a.tif") as file:
        file.write(grey, metadata={"axes": "CYX"})
        file.write(colour, metadata={"axes": "ZYXS"})
    assert_holds(convert("a.tif", "b.tif", "--series", "1"), "imagej", "ZYXS", colour)


def ome(data, sizes='SizeZ="1" SizeC="2" SizeT="2"', uuid="urn:uuid:0"):
    return (
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{uuid}">'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint8" '
        f'SizeX="9" SizeY="8" {sizes}>{data}</Pixels></Image></OME>'
    )


def plane(time, channel, page, name):
    return (
        f'<TiffData FirstT="{time}" FirstC="{channel}" IFD="{page}">'
        f'<UUID FileName="{name}">urn:uuid:{channel}</UUID></TiffData>'
    )


def save(name, pages, description):
    tifffile.imwrite(name, pages, description=description, metadata=None, **GREY)


def test_a_set_of_files(convert, noise):
    stack = noise((2, 2, 8, 9))
    data = "".join(plane(t, c, 1 - t, f"c{c}.tif") for t in range(2) for c in range(2))
    save("c0.tif", stack[::-1, 0], ome(data))
    save(
        "c1.tif", stack[::-1, 1], '<OME UUID="urn:uuid:1"><BinaryOnly MetadataFile="a.ome"/></OME>'
    )
    Path("a.ome").write_text(ome(data, uuid="urn:uuid:2"))
    for name in "c0.tif", "c1.tif":
        assert_holds(convert(name, "b.tif"), "ome", "TCYX", stack)
    assert "replace an input" in convert.refuse("c0.tif", "c1.tif")
    os.rename("c0.tif", "renamed.tif")
    assert_holds(convert("renamed.tif", "b.tif"), "ome", "TCYX", stack)
    save("c1.tif", noise((2, 8, 10)), "")
    assert "its stack is of 9x8" in convert.refuse("renamed.tif")
    os.remove("c1.tif")
    assert "c1.tif, a file of its OME set, is missing" in convert.refuse("renamed.tif")
    assert_holds(convert("renamed.tif", "b.tif", "--axes", "TYX"), "ome", "TYX", stack[::-1, 0])


def test_an_acquisition_that_was_stopped(convert, noise):
    pages = noise((5, 8, 9))
    save("a.tif", pages, ome("<TiffData/>", 'SizeZ="1" SizeC="2" SizeT="9"'))
    assert b"only 2 of the 9 times" in convert.run("a.tif", "a.npy").stderr
    assert_array_equal(np.load("a.npy"), pages[:4].reshape(2, 2, 8, 9))


DAMAGED = {
    "no element found": ome("<TiffData/>")[:-6],
    "document type": '<!DOCTYPE OME [<!ENTITY a "aaaa">]>' + ome("&a;"),
    "nested too deeply": ome("<a>" * 500 + "</a>" * 500),
    "count of planes": ome("<TiffData/>", 'SizeZ="900000" SizeC="900000" SizeT="1e300"'),
    "does not have": ome('<TiffData FirstC="2"/>'),
    "2 of the 4 planes": ome('<TiffData FirstT="1"/>'),
    "outside its folder": ome(plane(0, 0, 0, "a.tif") + plane(0, 1, 0, "../a.tif")),
    "has no image": "<OME/>",
    "but it has 4 pages": "ImageJ=1.53\nchannels=2\nslices=2000000000\n",
}


@pytest.mark.parametrize("words", DAMAGED)
def test_a_damaged_description(convert, noise, words):
    pages = noise((4, 8, 9))
    save("a.tif", pages, DAMAGED[words])
    said = convert.refuse("a.tif")
    assert words in said and "--axes TYX" in said
    assert convert.run("a.tif", "a.npy", "--axes", "TYX").returncode == 0
    assert_array_equal(np.load("a.npy"), pages)
