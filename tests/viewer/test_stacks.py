"""Times, slices, channels, the scale bar and the cursor, by their flags."""

import numpy as np
import pytest
import tifffile
from screen import NO_DISPLAY, ONE_PANE, PANE, area, render, where

NAMES = ["DAPI", "Actin", "Tubulin", "β-catenin", "CD45"]
COLOURS = np.array([(0, 0, 255), (0, 255, 0), (255, 0, 0), (255, 0, 255), (0, 255, 255)])
TOPS = np.array([1000, 2000, 3000, 4000, 5000])
INK = (0xE8, 0xEA, 0xEE)
WITH_SLIDERS = "--size=532x368"  # leaves the pane of ONE_PANE
PLAIN = [WITH_SLIDERS, "--no-scale-bar"]


def ramp(colour):
    return np.rint(np.outer(colour, np.arange(256)) / 255).astype(np.uint8)


@pytest.fixture
def cells(view):
    """TZCYX, with names, LUTs, display ranges and a calibration."""
    stack = np.random.default_rng(1).integers(0, 1500, (3, 4, 5, 150, 200), np.uint16)
    metadata = {
        "axes": "TZCYX",
        "unit": "um",
        "mode": "composite",
        "LUTs": [ramp(colour) for colour in COLOURS],
        "Ranges": tuple(float(end) for top in TOPS for end in (100, top)),
        "Labels": NAMES * 12,
    }
    tifffile.imwrite(
        view.folder / "h.tif", stack, imagej=True, resolution=(4, 4), metadata=metadata
    )
    return stack


def composite(plane, colours=COLOURS, lows=100, tops=TOPS):
    levels = np.clip((plane.transpose(1, 2, 0) - np.float64(lows)) / (tops - lows), 0, 1)
    return np.clip(levels @ colours, 0, 255)


def assert_shows(pixels, expected):
    assert np.abs(pixels - expected).max() <= 1


@pytest.mark.parametrize(("time", "depth"), [(0, 0), (2, 1), (1, 3)])
def test_a_plane_is_the_sum_of_its_channels(view, cells, time, depth):
    pixels, report = render(view, "h.tif", *PLAIN, f"--time={time}", f"--slice={depth}")
    assert (report["frame"], report["slice"], report["channels"]) == (time, depth, 5)
    assert_shows(pixels[PANE], composite(cells[time, depth]))


def test_switches_tints_and_limits(view, cells):
    flags = ["--switch-on=actin,4", "--tints=CD45=804000", "--limits=1=500:700"]
    pixels, _ = render(view, "h.tif", *PLAIN, *flags)
    colours = np.array([(0, 255, 0), (128, 64, 0)])
    expected = composite(cells[0, 0, [1, 4]], colours, np.array([500, 100]), np.array([700, 5000]))
    assert_shows(pixels[PANE], expected)


def test_a_result_is_shown_like_its_input(view, cells, device):
    flags = ["denoise", "h.tif", f"--device={device}"]
    view.run(*flags, "-o", "clean.tif")
    shown = ["--show=denoised", "--time=1", "--slice=2", "--limits=DAPI=0:2000"]
    pixels, _ = render(view, *flags, *PLAIN, *shown)
    clean = tifffile.imread(view.folder / "clean.tif")[1, 2]
    lows, tops = np.array([0, 100, 100, 100, 100]), np.array([2000, *TOPS[1:]])
    assert_shows(pixels[PANE], composite(clean, COLOURS, lows, tops))


def test_a_lut_that_is_no_ramp(view):
    lut = np.random.default_rng(2).integers(0, 256, (3, 256), np.uint8)
    image = np.random.default_rng(3).integers(0, 256, (2, 150, 200), np.uint8)
    metadata = {"axes": "CYX", "LUTs": [lut, ramp((0, 0, 0))], "Ranges": (0, 255) * 2}
    tifffile.imwrite(view.folder / "a.tif", image, imagej=True, metadata=metadata)
    assert_shows(render(view, "a.tif", ONE_PANE)[0][PANE], lut.T[image[0]].astype(int))


def test_percentiles_ignore_outliers_and_hold_over_time(view):
    image = np.tile(np.linspace(1000, 2000, 200), (150, 1))
    image[75, 100] = 60000
    np.save(view.folder / "a.npy", np.stack([image, image - 500]).astype(np.uint16))
    flags = ["a.npy", "--axes=TYX", "--size=532x340"]
    first = render(view, *flags)[0][PANE][0, :, 0]
    assert np.abs(first - np.linspace(0, 255, 200)).max() < 4
    second = render(view, *flags, "--frames=2")[0][PANE][0, :, 0]
    assert np.abs(second - np.linspace(-127.5, 127.5, 200).clip(0)).max() < 4


def test_the_histogram_is_the_selected_channel_s(view):
    image = np.zeros((2, 64, 64), np.uint16)
    image[0, :8], image[1, 8:] = 1023, 1023
    tifffile.imwrite(view.folder / "a.tif", image, imagej=True, metadata={"axes": "CYX"})
    for channel, low_is_taller in [(0, True), (1, False)]:
        plot = render(view, "a.tif", f"--histogram={channel}", ONE_PANE)[0][78:130, 16:300]
        heights = (np.ptp(plot.astype(int), axis=-1) > 50).sum(axis=0)
        assert heights[20:-20].max() == 0
        assert (heights[:20].max() > heights[-20:].max() > 0) == low_is_taller


@pytest.mark.parametrize(
    ("zoom", "label", "width"), [(1, "10 µm", 40), (4, "2 µm", 32), (32, "500 nm", 64)]
)
def test_the_scale_bar_follows_the_zoom(view, cells, zoom, label, width):
    pixels, report = render(view, "h.tif", WITH_SLIDERS, "--switch-on=0", f"--zoom={zoom}")
    assert report["scale_bar"] == label
    assert where(pixels[PANE], INK).sum(axis=1).max() == width


def test_a_photograph_has_no_scale_bar(view, photo):
    tifffile.imwrite(view.folder / "a.tif", photo, resolution=(300, 300), resolutionunit="inch")
    assert "scale_bar" not in render(view, "a.tif", ONE_PANE)[1]


def test_zoom_and_centre(view, cells):
    pixels, _ = render(view, "h.tif", *PLAIN, "--zoom=100", "--centre=30,140")
    assert_shows(pixels[PANE][50:100, 75:125], composite(cells[0, 0])[140, 30])


def test_a_map_with_eight_bands(view):
    rasterio = pytest.importorskip("rasterio")
    bands = np.random.default_rng(4).integers(1, 10000, (8, 150, 200), np.uint16)
    bands[:, :20, :30] = 0
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(40, 0, 3e5, 0, -40, 6e6)}
    names = ["coastal", "blue", "green", "yellow", "red", "edge", "nir", "swir"]
    with rasterio.open(
        view.folder / "map.tif", "w", "GTiff", 200, 150, 8, dtype="uint16", nodata=0, **place
    ) as file:
        file.write(bands)
        file.descriptions, file.scales, file.offsets = names, [1e-4] * 8, [-0.1] * 8
    pixels, report = render(view, "map.tif", ONE_PANE, "--limits=0:10000")
    assert report["scale_bar"] == "2 km"
    expected = bands[[4, 2, 1]].transpose(1, 2, 0) * 0.0255
    assert_shows(pixels[PANE][21:100], expected[21:100])
    assert len(np.unique(pixels[PANE][:18, :28])) == 2, "no chequerboard"
    read = render(view, "map.tif", "--cursor=50,70")[1]["cursor"]
    assert [row["band"] for row in read] == names
    assert [row["value"] for row in read] == pytest.approx(bands[:, 70, 50] * 1e-4 - 0.1)


@pytest.mark.parametrize(
    ("calibration", "value"),
    [
        ({"cf": 0, "c0": -32768, "c1": 1}, -1000),
        ({"cf": 1, "c0": 1, "c1": 0, "c2": 2}, 2 * 31768**2 + 1),
    ],
)
def test_the_cursor_reads_imagej_s_calibration(view, calibration, value):
    image = np.full((8, 8), 31768, np.uint16)
    metadata = {"vunit": "HU", **calibration}
    tifffile.imwrite(view.folder / "ct.tif", image, imagej=True, metadata=metadata)
    (read,) = render(view, "ct.tif", ONE_PANE, "--cursor=1,2")[1]["cursor"]
    assert (read["value"], read["unit"]) == (value, "HU")


def test_hundreds_of_bands(view):
    cube = np.random.default_rng(5).random((150, 200, 224), np.float32)
    np.save(view.folder / "cube.npy", cube)
    flags = ["cube.npy", ONE_PANE, "--switch-on=200", "--tints=grey", "--limits=0:1"]
    assert_shows(render(view, *flags)[0][PANE], 255 * cube[..., 200:201])
    read = render(view, *flags, "--cursor=7,9")[1]["cursor"]
    assert [row["value"] for row in read] == pytest.approx(cube[9, 7])


def test_series_and_pyramid_levels(view):
    with tifffile.TiffWriter(view.folder / "a.ome.tif") as file:
        file.write(np.full((32, 32), 10, np.uint8))
        file.write(np.full((64, 64), 90, np.uint8), subifds=1, tile=(16, 16))
        file.write(np.full((32, 32), 170, np.uint8), subfiletype=1, tile=(16, 16))
    for flags, grey in [(["--series=1"], 90), (["--series=1", "--pyramid-level=1"], 170)]:
        pixels, report = render(view, "a.ome.tif", ONE_PANE, *flags)
        assert area(pixels[PANE], (grey,) * 3) == 150 * 150
        assert " ".join(flags).replace("=", " ") in report["command"]


def test_an_image_wider_than_any_texture_is_thinned(view):
    image = np.zeros((40, 70000), np.uint8)
    image[:, 35000:] = 200
    tifffile.imwrite(view.folder / "strip.tif", image)
    pixels, report = render(view, "strip.tif", ONE_PANE)
    assert report["width"] == 70000
    assert (pixels[PANE][75, :98] == 0).all()
    assert (pixels[PANE][75, 102:] == 200).all()


@pytest.mark.parametrize(
    ("flag", "saying"),
    [
        ("--time=3", "time must be from 0 to 2"),
        ("--slice=4", "slice must be from 0 to 3"),
        ("--switch-on=GFP", "none called 'GFP'"),
        ("--histogram=5", "channels 0 to 4"),
        ("--tints=mauve", "not 'mauve'"),
        ("--tints=red,red,red,red,red,red", "no channel 5"),
        ("--limits=9:1", "LOW:HIGH"),
        ("--cursor=200,0", "from 0,0 to 199,149"),
    ],
)
def test_refusals(view, cells, flag, saying):
    view.fails("view", "h.tif", flag, "--frames=1", status=2, saying=saying, env=NO_DISPLAY)
