"""The files beside an image, and the nodata value, as GDAL sees them."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

NORTH_UP = rasterio.Affine(10, 0, 500000, 0, -10, 4000000)
TURNED = rasterio.Affine(9, 4, 500000, 3, -8, 4000000)
NO_CODE = "+proj=laea +lat_0=41 +lon_0=7 +ellps=GRS80 +units=us-ft"
LOWEST = np.finfo("f4").min


def save(name, bands, **options):
    count, height, width = bands.shape
    with rasterio.open(
        name, "w", count=count, height=height, width=width, dtype=bands.dtype, **options
    ) as file:
        file.write(bands)


def save_with_nodata(name, pixels, nodata):
    tifffile.imwrite(name, pixels, extratags=[(42113, "s", 0, nodata)])


def missing_in(name):
    with rasterio.open(name) as file:
        return file.read_masks(1) == 0


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_nodata_matches_as_in_gdal(convert, dtype):
    values = [0, 1, 255, -1, -9999]
    if "f" in dtype:
        values += [-9999.004, -9999.005, -1e31, -1e37, LOWEST, -LOWEST, np.finfo(dtype).min]
    pixels = np.array([values]).astype(dtype)
    huge = "-3.40282e+38", "-3.4e38", "3.40282e38", "-1.79769e308"
    for nodata in *huge, "-9999", "0,5", "-1", "-1.#IND":
        save_with_nodata("a.tif", pixels, nodata)
        expected = missing_in("a.tif")
        seen = convert.read(convert("a.tif", "a.pfm") if "f" not in dtype else "a.tif")
        assert_array_equal(np.isnan(seen), expected, nodata)
        assert_array_equal(missing_in(convert("a.tif", "b.tif")), expected, nodata)


@pytest.mark.parametrize(
    "words",
    [
        "denoise {0}",
        "register {0} {1}",
        "stabilize {0} {1}",
        "stereo {0} {1} --max-disparity 7",
        "stitch {0} {1}",
        "run p.ksn {0} --interpret",
    ],
)
def test_no_operation_sees_what_is_missing(kasane, convert, assets, words):
    with rasterio.open(assets / "camera.png") as file:
        photo = file.read(1).astype("f4")
    Path("p.ksn").write_text("(image)in > F > (image)out{ (pixel)p@in{ p = p[-1, 0] + p[1, 1]; } }")
    results = []
    for value, nodata in (-9999, "-9999"), (LOWEST, "-3.40282e+38"):
        for name, left in ("0.tif", 100), ("1.tif", 104):
            crop = photo[100:228, left : left + 160].copy()
            crop[40:50, 60:80] = value
            save_with_nodata(name, crop, nodata)
        kasane.run(*words.format("0.tif", "1.tif").split(), "-o", "out.tif")
        with rasterio.open("out.tif") as file:
            results.append(file.read(1, masked=True).filled(np.nan))
    assert_array_equal(*results)
    assert np.isfinite(results[0]).mean() > 0.7 and np.nanmax(np.abs(results[0])) < 600


def test_a_given_nodata_value_matches_like_a_tag(kasane, convert, noise):
    pixels = noise((64, 96), "f4")
    pixels[20:30, 40:50] = LOWEST
    np.save("a.npy", pixels)
    flags = "--max-disparity", 7, "--nodata", "-3.40282e+38", "--fill"
    kasane.run("stereo", "a.npy", "a.npy", *flags, "-o", "d.npy")
    assert_array_equal(np.isnan(np.load("d.npy")), pixels == LOWEST)


@pytest.mark.parametrize(
    ("name", "options", "crs", "transform"),
    [
        ("a.tif", {"profile": "BASELINE", "tfw": "YES"}, "EPSG:32631", NORTH_UP),
        ("a.tif", {"profile": "BASELINE"}, "EPSG:2263", TURNED),
        ("a.tif", {"profile": "BASELINE"}, NO_CODE, NORTH_UP),
        ("a.png", {}, "EPSG:6318", rasterio.Affine(1e-4, 0, -70, 0, -1e-4, 40)),
        ("a.jpg", {"worldfile": "YES"}, "EPSG:4087", TURNED),
    ],
)
def test_georeferencing_moves_into_the_tags(kasane, convert, noise, name, options, crs, transform):
    save(name, noise((1, 40, 50)), crs=crs, transform=transform, nodata=None, **options)
    assert kasane.run("denoise", name, "-o", "b.tif").stderr == ""
    assert [path.name for path in Path().glob("b.*")] == ["b.tif"]
    with rasterio.open("b.tif") as kept:
        assert kept.crs == CRS.from_user_input(crs)
        assert_allclose(kept.transform, transform, atol=1e-9)
    assert b"georeferencing" in convert.run(name, "b.png").stderr


@pytest.mark.parametrize("name", ["a.tfw", "a.TFW", "a.tifw", "a.wld"])
def test_a_world_file_as_people_save_it(convert, noise, name):
    tifffile.imwrite("a.tif", noise((8, 9)))
    Path(name).write_bytes("\ufeff 9,0\r\n3\r\n\r\n4\r\n-8\r\n500006,5\r\n3.9999975E6".encode())
    with rasterio.open(convert("a.tif", "b.tif")) as kept:
        assert kept.transform == TURNED
    Path(name).write_text("9\n3\n4\n-8\n500006.5\n")
    assert f"{name} is damaged" in convert.refuse("a.tif", "c.tif")


@pytest.mark.parametrize("anchor", ["Area", "Point"])
def test_aux_xml_comes_before_the_tags_and_a_world_file_after(convert, noise, anchor):
    save("a.tif", noise((2, 32, 48)) % 9, crs="EPSG:32631", transform=NORTH_UP, nodata=1)
    with rasterio.open("a.tif", "r+") as file:
        file.update_tags(AREA_OR_POINT=anchor)
        file.build_overviews([2])
    Path("a.tfw").write_text("1\n0\n0\n-1\n0\n0\n")
    with rasterio.open(convert("a.tif", "b.tif")) as kept:
        assert kept.transform == NORTH_UP
    facts = "<NoDataValue>7</NoDataValue><Description>a &amp; b</Description><Scale>2</Scale>"
    Path("a.tif.aux.xml").write_text(
        f"<PAMDataset><GeoTransform>{str(TURNED.to_gdal())[1:-1]}</GeoTransform><Metadata>"
        '<MDI key="sensor">MSI</MDI><MDI key="EXIF_GPSLatitude">(35)</MDI></Metadata>'
        f'<PAMRasterBand band="1">{facts}</PAMRasterBand></PAMDataset>'
    )
    with rasterio.open(convert("a.tif", "b.tif")) as kept:
        assert (kept.transform, kept.crs, kept.nodata) == (TURNED, "EPSG:32631", 7)
        assert (kept.descriptions, kept.scales) == (("a & b", None), (2, 1))
        assert kept.tags() == {"AREA_OR_POINT": anchor, "sensor": "MSI"}
    assert_array_equal(missing_in("b.tif"), missing_in("a.tif"))
    with rasterio.open(convert("a.tif", "b.tif", "--pyramid-level", "1")) as kept:
        assert kept.transform == rasterio.Affine(18, 8, 500000, 6, -16, 4000000)
    Path("a.tif.aux.xml").write_text("<PAMDataset><GeoTra")
    assert "a.tif.aux.xml is damaged" in convert.refuse("a.tif", "c.tif")


def test_the_nodata_of_a_picture(convert, noise):
    save("a.bmp", noise((1, 20, 30)) % 5, nodata=3)
    assert missing_in("a.bmp").any()
    assert_array_equal(missing_in(convert("a.bmp", "b.tif")), missing_in("a.bmp"))


def test_control_points_beside_a_picture(convert, noise):
    points = [GroundControlPoint(row, 3 * row, 7 + row / 8, 45, 100) for row in range(3)]
    save("a.png", noise((1, 8, 9)), gcps=points, crs="EPSG:4326")
    with rasterio.open(convert("a.png", "b.tif")) as kept:
        found, crs = kept.gcps
    assert crs == "EPSG:4326"
    assert [(p.row, p.col, p.x, p.z) for p in found] == [(p.row, p.col, p.x, p.z) for p in points]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"profile": "BASELINE"}),
        ("a.tif", {"profile": "BASELINE", "rpctxt": "YES"}),
        ("a.png", {}),
    ],
)
def test_rpcs_beside_an_image(convert, noise, name, options):
    axes = "line", "samp", "lat", "long", "height"
    rpc = {f"{a}_{b}": 1.5 + len(a) + ord(a[1]) + len(b) for a in axes for b in ("off", "scale")}
    for first, key in enumerate(["line_num", "line_den", "samp_num", "samp_den"]):
        rpc[f"{key}_coeff"] = list(first - np.arange(20) / 8)
    save(name, noise((1, 8, 9)), rpcs=RPC(**rpc), **options)
    with rasterio.open(convert(name, "b.tif")) as kept:
        assert {key: getattr(kept.rpcs, key) for key in rpc} == rpc


def test_a_mask_beside_a_tiff(convert, noise):
    valid = noise((40, 50)) > 50
    save("a.tif", noise((3, 40, 50)))
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("a.tif", "r+") as file:
        file.write_mask(valid)
    assert Path("a.tif.msk").exists()
    assert_array_equal(missing_in(convert("a.tif", "b.tif")), ~valid)


def test_a_new_file_has_none_of_the_old_ones_sidecars(convert, noise):
    save("b.tif", noise((1, 64, 64)), transform=TURNED, crs=NO_CODE, profile="BASELINE", tfw="YES")
    beside = rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, TIFF_USE_OVR=True)
    with beside, rasterio.open("b.tif", "r+") as file:
        file.write_mask(noise((64, 64)) > 50)
        file.build_overviews([2])
    assert {"b.tfw", "b.tif.aux.xml", "b.tif.ovr", "b.tif.msk"} <= {
        p.name for p in Path().iterdir()
    }
    Path("cut.pgm").write_bytes(b"P5 64 64 255\n")
    convert.refuse("cut.pgm", "b.tif")
    convert.write(np.full((64, 64), 9, "u1"), "b.tif")
    assert [path.name for path in Path().glob("b.*")] == ["b.tif"]


def test_an_inputs_world_file_stays(convert, noise):
    save("a.tiff", noise((1, 8, 9)), transform=TURNED, profile="BASELINE", tfw="YES")
    convert("a.tiff", "a.tif")
    convert("a.tiff", "a.tif")
    assert Path("a.tfw").exists()


def test_no_domain_tells_where_a_photograph_was_taken(convert, noise):
    save("a.tif", noise((1, 8, 9)))
    with rasterio.open("a.tif", "r+") as file:
        file.update_tags(EXIF_GPSLatitude="(35)", sensor="MSI")
        file.update_tags(ns="EXIF", GPSLongitude="(139)")
    data = convert("a.tif", "b.tif").read_bytes()
    assert b"MSI" in data and b"GPS" not in data
