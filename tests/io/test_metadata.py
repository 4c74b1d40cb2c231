"""Spacing, names, calibration and nodata through operations, as tifffile and GDAL see them."""

from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence

RAMP = np.arange(256, dtype="u1")
LUTS = [np.stack([0 * RAMP, RAMP, 0 * RAMP]), np.stack([RAMP, RAMP // 2, 255 - RAMP])]
NAMES = ['<DAPI> & "co"', "β-tubulin 🧬"]
PLACE = rasterio.Affine(10, 0, 500000, 0, -10, 4000000)


def imagej_of(name):
    with tifffile.TiffFile(name) as file:
        return {**file.imagej_metadata, "resolution": file.pages[0].resolution}


def ome_of(name, element):
    return ElementTree.fromstring(tifffile.tiffcomment(name)).findall(".//{*}" + element)


@pytest.fixture
def photo(assets):
    return np.asarray(Image.open(assets / "camera.png")).astype("u2") * 10 + 1


@pytest.fixture
def hyperstack(convert, photo):
    """Each time lies four pixels to the right of the one before."""
    times = [photo[100:196, 100 + 4 * t : 228 + 4 * t] for t in range(3)]
    stack = np.array([[[frame // 2, frame]] * 2 for frame in times])
    said = {"axes": "TZCYX", "unit": "um", "spacing": 2.5, "finterval": 0.25, "mode": "composite"}
    said |= {"LUTs": LUTS, "Labels": NAMES * 6, "Info": "a\nb", "Ranges": (0.0, 900.0, 5.0, 50.0)}
    said |= {"xorigin": 8, "Properties": {"key": "välue"}}
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(4, 5), metadata=said)
    return stack


@pytest.mark.parametrize("words", ["convert", "denoise", "stabilize --channel 1"])
def test_imagej_stays_imagej(kasane, hyperstack, words):
    assert kasane.run(*words.split(), "a.tif", "-o", "b.tif").stderr == ""
    given, kept = imagej_of("a.tif"), imagej_of("b.tif")
    assert set(kept) == set(given)
    for key, value in given.items():
        assert_array_equal(kept[key], value, key)


def test_a_channel_is_found_by_its_name(kasane, hyperstack):
    kasane.run("stabilize", "a.tif", "-o", "b.tif", "--channel", NAMES[1])
    steady = tifffile.imread("b.tif")[..., 20:-20].astype(int)
    assert (
        np.abs(steady - steady[0]).mean() < 10 < np.abs(hyperstack[2] - 1.0 * hyperstack[0]).mean()
    )
    kasane.fails("stabilize", "a.tif", "-o", "c.tif", "--channel", "GFP", saying=f"1 '{NAMES[1]}'")


def test_spacing_and_names_go_into_ome(convert, hyperstack):
    convert("a.tif", "b.ome.tif")
    (pixels,) = ome_of("b.ome.tif", "Pixels")
    keys = "PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement"
    assert [float(pixels.get(key)) for key in keys] == [0.25, 0.2, 2.5, 0.25]
    assert (pixels.get("PhysicalSizeXUnit"), pixels.get("TimeIncrementUnit")) == ("µm", "s")
    channels = [(c.get("Name"), int(c.get("Color"))) for c in ome_of("b.ome.tif", "Channel")]
    assert channels == [(NAMES[0], 0x00FF00FF), (NAMES[1], 0xFF7F00FF - (1 << 32))]
    assert ome_of("b.ome.tif", "Plane")[0].get("PositionX") == "-2"
    said = convert.run("b.ome.tif", "b.npy").stderr.decode()
    assert "OME description, spacing, channel names" in said


def test_a_page_takes_what_is_its_own(convert, hyperstack):
    convert("a.tif", "%d.tif")
    kept = imagej_of("3.tif")
    assert (kept["Labels"], kept["min"], kept["max"], kept["zorigin"]) == (NAMES[1], 5, 50, -1)
    assert "channels" not in kept


def test_a_measurement_keeps_only_the_planes_and_the_grid(kasane, convert, photo):
    for name, x in ("l.tif", 100), ("r.tif", 104):
        pairs = np.array([[photo[100:164, x : x + 96]] * 2] * 3)
        said = {"axes": "TCYX", "unit": "um", "LUTs": LUTS, "cf": 0, "c0": 1, "c1": 2, "vunit": "a"}
        tifffile.imwrite(name, pairs, imagej=True, resolution=(4, 4), metadata=said)
    kasane.run("stereo", "l.tif", "r.tif", "--max-disparity", "7", "-o", "d.tif")
    kept = imagej_of("d.tif")
    assert (kept["frames"], kept["unit"], kept["resolution"]) == (3, "um", (4, 4))
    assert not {"channels", "LUTs", "cf", "vunit"} & set(kept)


def test_the_rest_of_an_ome_description_is_kept(kasane, convert, noise):
    said = {"axes": "CYX", "Name": "well", "AcquisitionDate": "2020-01-02T03:04:05"}
    said |= {"Channel": {"Name": NAMES, "EmissionWavelength": [461, 519]}}
    said |= {"Plane": {"ExposureTime": [0.5, 2]}, "CommentAnnotation": "fixed"}
    tifffile.imwrite("a.ome.tif", noise((2, 40, 50), "u2"), metadata=said)
    assert kasane.run("denoise", "a.ome.tif", "-o", "b.tif").stderr == ""
    for element in "Image", "AcquisitionDate", "Channel", "Plane", "Value":
        given, kept = (
            [(e.attrib, e.text) for e in ome_of(n, element)] for n in ("a.ome.tif", "b.tif")
        )
        assert kept == given != []


def hounsfield(name):
    said, samples = imagej_of(name), tifffile.imread(name)
    assert said["vunit"] == "HU"
    if samples.dtype.kind == "f":  # ImageJ calibrates only integers
        return samples
    return said["c0"] + said["c1"] * (samples + 32768.0 * (samples.dtype == "i2"))


@pytest.mark.parametrize(("command", "result"), [("convert", None), ("denoise --sigma 1", "f4")])
@pytest.mark.parametrize(("dtype", "sample"), [("u2", 31768), ("i2", -1000)])
def test_calibration_follows_the_type(kasane, convert, command, result, dtype, sample):
    said = {"axes": "ZYX", "cf": 0, "c0": -32768, "c1": 1, "vunit": "HU"}
    tifffile.imwrite("a.tif", np.full((2, 32, 32), sample, dtype), imagej=True, metadata=said)
    assert kasane.run(*command.split(), "a.tif", "-o", "b.tif").stderr == ""
    assert tifffile.imread("b.tif").dtype == (result or dtype)
    assert_allclose(hounsfield("b.tif"), -1000, atol=0.1)
    assert_allclose(hounsfield(convert("b.tif", "c.tif")), -1000, atol=0.1)
    assert (b"calibration of values" in convert.run("a.tif", "a.npy").stderr) == (sample != -1000)


def test_the_palette_of_a_stack_only_shows_it(convert, noise):
    stack, palette = noise((5, 8, 9)), LUTS[1].astype("u2") * 257
    tifffile.imwrite("a.tif", stack, imagej=True, colormap=palette, metadata={"axes": "TYX"})
    with tifffile.TiffFile(convert("a.tif", "b.tif")) as file:
        assert_array_equal(file.asarray(), stack)
        assert_array_equal(file.pages[0].colormap, palette)


def test_a_lut_of_wide_samples_is_a_short_colour_map(kasane, convert, noise):
    palette = (LUTS[1].astype("u2") * 257).ravel()
    tifffile.imwrite(
        "a.tif",
        noise((3, 32, 32), "u2"),
        imagej=True,
        metadata={"axes": "ZYX"},
        colormap=palette.reshape(3, -1),
    )
    kasane.run("denoise", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert_array_equal(file.pages[0].colormap.ravel(), palette)


def test_the_pages_lie_as_imagej_needs_them_and_are_listed(convert, hyperstack):
    pages = hyperstack.reshape(12, 96, 128)
    with tifffile.TiffFile(convert("a.tif", "b.tif")) as file:
        start = file.pages[0].dataoffsets[0]
    assert_array_equal(np.fromfile("b.tif", "u2", pages.size, offset=start), pages.ravel())
    with Image.open("b.tif") as file:
        assert_array_equal([np.array(page) for page in ImageSequence.Iterator(file)], pages)


def test_a_stack_of_coefficients_keeps_its_note(kasane, convert, hyperstack):
    kasane.run("dwt", "a.tif", "-o", "c.tif", "--wavelet", "db4")
    convert.run(convert("c.tif", "c.ome.tif"), "c.npy")
    kasane.run("idwt", "c.npy", "-o", "b.npy")
    assert_allclose(np.load("b.npy"), hyperstack, atol=0.01)


def save_geotiff(name, bands, transform=PLACE, **options):
    count, height, width = bands.shape
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.open(
        name, "w", crs="EPSG:32631", transform=transform, **shape, **options
    ) as file:
        file.write(bands)
        file.descriptions = (NAMES * count)[:count]
        file.scales, file.offsets = np.arange(count) + 0.5, np.arange(count) * -3.0
        file.update_tags(sensor="MSI", EXIF_GPSLatitude="(35)")
        file.update_tags(1, STATISTICS_MEAN="7", wavelength="490")


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("count", [3, 8])
def test_each_band_has_its_own_nodata(kasane, convert, noise, interleave, count):
    bands = noise((count, 64, 64)).astype("i2") // 16 + 1000
    bands[1, 20:24, 30:34] = -9999
    save_geotiff("a.tif", bands, nodata=-9999, interleave=interleave)
    for command in "convert", "denoise":
        assert kasane.run(command, "a.tif", "-o", "b.tif").stderr == ""
        with rasterio.open("a.tif") as given, rasterio.open("b.tif") as kept:
            for fact in [
                "crs",
                "transform",
                "nodata",
                "interleaving",
                "descriptions",
                "scales",
                "offsets",
            ]:
                assert getattr(kept, fact) == getattr(given, fact)
            assert_array_equal(kept.read_masks(), given.read_masks())
            assert_allclose(kept.read(), bands, atol=16)
            assert kept.tags() == {"AREA_OR_POINT": "Area", "sensor": "MSI"}
            assert kept.tags(1)["wavelength"] == "490"
            assert ("STATISTICS_MEAN" in kept.tags(1)) == (command == "convert")


@pytest.mark.parametrize(("dtype", "nodata"), [("u2", 0), ("u2", None), ("f4", None), ("f4", -1)])
def test_gaps_on_a_map_are_missing(kasane, convert, photo, dtype, nodata):
    save_geotiff("a.tif", photo[None, 100:228, 100:228].astype(dtype), nodata=nodata)
    save_geotiff("b.tif", photo[None, 110:238, 120:248].astype(dtype), nodata=nodata)
    kasane.run("register", "a.tif", "b.tif", "-o", "c.tif")
    with rasterio.open("c.tif") as moved:
        valid = moved.read_masks(1)
        assert valid[11:, 21:].all() and not valid[:9].any() and not valid[:, :19].any()
        assert nodata is None or moved.nodata == nodata


def test_no_result_passes_for_nodata(kasane, convert, noise):
    bands = (noise((1, 64, 64)) > 127).astype("u1") * 2 + 99
    save_geotiff("a.tif", bands, nodata=100)
    kasane.run("denoise", "a.tif", "--sigma", "20", "-o", "b.tif")
    with rasterio.open("b.tif") as smooth:
        assert smooth.nodata == 100 and smooth.read_masks().all()
        assert_allclose(smooth.read(), 100, atol=1)


@pytest.mark.parametrize("transform", [PLACE, rasterio.Affine(9, 4, 500000, 4, -9, 4000000)])
@pytest.mark.parametrize("anchor", ["Area", "Point"])
def test_an_overview_covers_the_same_ground(convert, noise, transform, anchor):
    save_geotiff("a.tif", noise((5, 64, 96)), transform)
    with rasterio.open("a.tif", "r+") as file:
        file.update_tags(AREA_OR_POINT=anchor)
        file.build_overviews([2, 4])
    convert("a.tif", "b.tif", "--pyramid-level", "2")
    with rasterio.open("a.tif", overview_level=1) as given, rasterio.open("b.tif") as kept:
        assert_array_equal(kept.read(), given.read())
        assert_allclose(kept.transform, given.transform, atol=1e-6)
