"""kasane register on GeoTIFFs. Each is rendered from one photograph on the ground, by SciPy and
pyproj, and is then labelled a known distance off."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from PIL import Image
from pyproj import Transformer
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

UTM = "EPSG:32633"
EQUAL_AREA = "+proj=laea +lat_0=50 +lon_0=10 +datum=WGS84"  # it has no code
EAST, NORTH = 700000, 5900000
OFF = 13, -7  # metres


def grid(x, y, size, angle=0, height=None):
    """Its corner lies x metres east and y south of the photograph's."""
    turned = Affine.translation(EAST + x, NORTH - y) @ Affine.rotation(angle)
    return turned @ Affine.scale(size, -(height or size))


def grid_in(crs, x, y, size, height=None):
    east, north = Transformer.from_crs(UTM, crs, always_xy=True).transform(EAST + x, NORTH - y)
    return Affine(size, 0, east, 0, -(height or size), north)


REFERENCE = grid(100, 100, 10)  # 200 pixels a side


class Ground:
    def __init__(self, photo, folder):
        self.photo, self.folder = photo, folder

    def render(self, transform, shape, crs=UTM, blur=0):
        """`blur` is in the photograph's pixels of 5 m."""
        rows, columns = np.mgrid[: shape[0], : shape[1]] + 0.5
        to_utm = Transformer.from_crs(crs, UTM, always_xy=True)
        x, y = ~grid(0, 0, 5) @ to_utm.transform(*(transform @ (columns, rows)))
        photo = ndimage.gaussian_filter(self.photo, blur)
        return ndimage.map_coordinates(photo, [y - 0.5, x - 0.5], mode="mirror").astype("f4")

    def save(self, name, pixels, transform, crs=UTM, raster="Area", **options):
        bands = pixels.reshape(-1, *pixels.shape[-2:])
        sizes = dict(zip(("count", "height", "width"), bands.shape, strict=True))
        options |= dict(dtype=bands.dtype, crs=crs, transform=transform, **sizes)
        with rasterio.open(self.folder / name, "w", **options) as file:
            file.update_tags(AREA_OR_POINT=raster)
            file.write(bands)

    def misplace(self, transform, shape, crs=UTM, off=OFF, blur=0, **options):
        """Writes b.tif, which puts the ground `off` too far east and north."""
        east = EAST + 1300 + np.array([0, off[0]])
        north = NORTH - 1300 + np.array([0, off[1]])
        x, y = Transformer.from_crs(UTM, crs, always_xy=True).transform(east, north)
        label = Affine.translation(x[1] - x[0], y[1] - y[0]) @ transform
        self.save("b.tif", self.render(transform, shape, crs, blur), label, crs, **options)

    def read(self, name):
        with rasterio.open(self.folder / name) as file:
            return file.read(masked=True).squeeze(), file.profile | file.tags()


@pytest.fixture(scope="module")
def photo(assets):
    grey = np.asarray(Image.open(assets / "motorcycle_left.png"), float)[..., 1]
    return ndimage.gaussian_filter(grey, 1.5)


@pytest.fixture
def ground(photo, tmp_path):
    made = Ground(photo, tmp_path)
    made.save("a.tif", made.render(REFERENCE, (200, 200)), REFERENCE)
    return made


@pytest.fixture
def gdal(program):
    if not program.with_name("kasane-dem").exists():
        pytest.skip("built without GDAL")


def on_map(found):
    return found["map_dx"], found["map_dy"]


def test_the_map_offset_is_the_labels_error_and_dx_stays_between_the_arrays(kasane, ground):
    ground.misplace(grid(603, 405, 10), (190, 180))
    found = kasane.json("register", "a.tif", "b.tif")
    assert on_map(found) == pytest.approx(OFF, abs=0.05)
    assert (found["dx"], found["dy"]) == pytest.approx((-50.3, -30.5), abs=0.005)
    assert found["matrix"] == [[1, 0, found["dx"]], [0, 1, found["dy"]]]
    assert (found["unit"], found["angle"], found["scale"]) == ("m", 0, 1)

    guided = ("--expected-dx", -50, "--expected-dy", -30, "--max-shift", 2)
    assert on_map(kasane.json("register", "a.tif", "b.tif", *guided)) == pytest.approx(
        OFF, abs=0.05
    )
    ground.save("plain.tif", ground.read("b.tif")[0].data, None, None)
    for words in ["b.tif", "--no-georeferencing"], ["plain.tif"]:
        plain = kasane.json("register", "a.tif", *words)
        assert plain["dx"] == pytest.approx(-50.3, abs=0.005)
        assert not plain.keys() & {"map_dx", "map_dy", "unit"}


GRIDS = {
    "a strip of 12 pixels": (grid(1983, 55, 10), (220, 150)),
    "finer": (grid(603, 405, 2.5), (500, 500)),
    "a little finer": (grid(603, 405, 7), (250, 250)),
    "twice as coarse": (grid(303, 205, 20), (100, 100), UTM, OFF, 2.4),
    "three times as coarse": (grid(203, 205, 30), (70, 70), UTM, OFF, 3.6),
    "oblong pixels": (grid(603, 405, 10, height=14), (130, 190)),
    "turned": (grid(503, 1105, 10, 30), (150, 150)),
    "south up": (grid(603, 2305, 10, height=-10), (190, 180)),
    "the next zone": (grid_in("EPSG:32634", 600, 400, 10), (180, 180), "EPSG:32634"),
    "degrees": (grid_in("EPSG:4326", 600, 400, 1.4e-4, 9e-5), (180, 180), "EPSG:4326"),
    "a system without a code": (grid_in(EQUAL_AREA, 600, 400, 6), (280, 280), EQUAL_AREA),
}


@pytest.mark.parametrize("name", GRIDS)
def test_any_two_grids_are_matched_resampled_and_corrected(kasane, ground, name, request):
    transform, shape, *rest = GRIDS[name]
    crs = rest[0] if rest else UTM
    if crs != UTM:
        request.getfixturevalue("gdal")
    raster = "Point" if len(name) % 2 else "Area"
    ground.misplace(transform, shape, *rest, raster=raster)
    found = kasane.json("register", "a.tif", "b.tif", "-o", "aligned.tif")
    assert on_map(found) == pytest.approx(OFF, abs=0.3)

    centre = np.array([190.0, 110.0]) if "strip" in name else np.array([100.0, 100.0])
    place = Transformer.from_crs(UTM, crs, always_xy=True).transform(*(REFERENCE @ (centre + 0.5)))
    expected = np.subtract(~transform @ place, 0.5)
    slack = 0.06 + found.get("matrix_error", 0)
    assert np.array(found["matrix"]) @ [*centre, 1] == pytest.approx(expected, abs=slack)

    aligned, tags = ground.read("aligned.tif")
    assert (tags["transform"], tags["crs"]) == (REFERENCE, UTM)
    blurred = ground.render(REFERENCE, (200, 200), blur=rest[2] if len(rest) > 2 else 0)
    slopes = np.stack(np.gradient(blurred), -1)[~aligned.mask]
    errors = (aligned - blurred).compressed()
    assert np.abs(np.linalg.lstsq(slopes, errors)[0]).max() < 0.03  # its shift, in pixels
    assert errors.std() < 0.05 * blurred.std()
    rows, columns = np.mgrid[:200, :200] + 0.5
    places = Transformer.from_crs(UTM, crs, always_xy=True).transform(
        *(REFERENCE @ (columns, rows))
    )
    x, y = ~transform @ places
    inside = np.minimum(np.minimum(x, shape[1] - x), np.minimum(y, shape[0] - y))
    assert not aligned.mask[inside > 0.1].any()
    assert aligned.mask[inside < -0.1].all()

    found = kasane.json("register", "a.tif", "b.tif", "--no-resample", "-o", "corrected.tif")
    (corrected, tags), (given, before) = ground.read("corrected.tif"), ground.read("b.tif")
    assert np.array_equal(corrected, given)
    assert (tags["crs"], tags["AREA_OR_POINT"]) == (before["crs"], raster)
    assert ~transform @ (tags["transform"] @ (0, 0)) == pytest.approx((0, 0), abs=0.05)
    assert tags["transform"].column_vectors[:2] == before["transform"].column_vectors[:2]
    assert found["geotransform"] == pytest.approx(tags["transform"].to_gdal(), rel=1e-11)


def test_a_reference_of_points_keeps_its_grid_and_gaps_become_nodata(kasane, ground):
    ground.save("a.tif", ground.render(REFERENCE, (200, 200)), REFERENCE, raster="Point")
    bands = ground.render(grid(600, 400, 10), (190, 180)) * np.arange(1, 7)[:, None, None]
    bands = bands.astype("i2")
    bands[:, 40:60, 40:60] = -9999
    ground.save("b.tif", bands, grid(613, 407, 10), nodata=-9999)
    found = kasane.json("register", "a.tif", "b.tif", "-o", "c.tif", "--interpolation=nearest")
    assert on_map(found) == pytest.approx(OFF, abs=0.05)
    aligned, tags = ground.read("c.tif")
    assert (tags["transform"], tags["AREA_OR_POINT"], tags["nodata"]) == (REFERENCE, "Point", -9999)
    expected = np.full((6, 200, 200), -9999, "i2")
    expected[:, 30:, 50:] = bands[:, :170, :150]
    assert np.array_equal(aligned.data, expected)


def test_reprojection_is_the_same_in_tiles_and_on_each_device(kasane, ground, gdal, device):
    ground.misplace(grid_in("EPSG:4326", 600, 400, 5e-5, 3e-5), (500, 500), "EPSG:4326")
    kasane.run("register", "a.tif", "b.tif", "-o", "whole.tif", "--device=cpu")
    words = ("register", "a.tif", "b.tif", "-o", "c.tif", "--device", device)
    kasane.run(*words, *(["--max-memory=4M"] if device == "cpu" else []))
    whole, other = ground.read("whole.tif")[0], ground.read("c.tif")[0]
    assert np.abs(whole - other).max() < 0.1
    assert (whole.mask != other.mask).sum() < 5


def test_georeferencing_may_lie_beside_a_png(kasane, ground, gdal):
    transform = GRIDS["a system without a code"][0]
    ground.misplace(transform, (280, 280), EQUAL_AREA)
    pixels, tags = ground.read("b.tif")
    ground.save("b.png", (256 * pixels.data).astype("u2"), tags["transform"], EQUAL_AREA)
    found = kasane.json("register", "a.tif", "b.png", "--no-resample", "-o", "c.tif")
    assert on_map(found) == pytest.approx(OFF, abs=0.1)
    assert ground.read("c.tif")[1]["transform"].almost_equals(transform, 0.1)
    assert on_map(kasane.json("register", "a.tif", "c.tif")) == pytest.approx((0, 0), abs=0.1)


def test_changed_ground_that_is_rightly_placed_is_a_match(kasane, ground):
    """It is at rest and alike only in its fine detail, as a camera's own pattern would be."""
    fields = np.random.default_rng(1).normal(0, 1, (200, 200))
    changed = ground.read("a.tif")[0].data + 600 * ndimage.gaussian_filter(fields, 3)
    ground.save("b.tif", changed, REFERENCE)
    assert on_map(kasane.json("register", "a.tif", "b.tif")) == pytest.approx((0, 0), abs=1)


def test_a_much_finer_image_is_averaged_rather_than_sampled(kasane, ground):
    fine = grid(600, 400, 1.25)
    noise = np.random.default_rng(1).normal(0, 16, (600, 600)).astype("f4")
    ground.save("b.tif", ground.render(fine, (600, 600)) + noise, fine)
    kasane.run("register", "a.tif", "b.tif", "-o", "c.tif")
    assert (ground.read("c.tif")[0] - ground.read("a.tif")[0]).std() < 3


def test_a_turn_is_corrected_in_the_geotransform(kasane, ground):
    truth = grid(603, 405, 20.2, 2)
    ground.save("b.tif", ground.render(truth, (90, 90), blur=1.2), grid(600, 400, 20))
    kasane.run("register", "a.tif", "b.tif", "--model=similarity", "--no-resample", "-o", "c.tif")
    corrected = ground.read("c.tif")[1]["transform"]
    for corner in (0, 0), (90, 0), (0, 90):
        assert corrected @ corner == pytest.approx(truth @ corner, abs=1)


def test_an_affine_error_is_corrected_and_a_homography_only_resampled(kasane, ground):
    truth = grid(403, 305, 20.3, 1, height=19.8)
    ground.save("b.tif", ground.render(truth, (100, 100), blur=2.4), grid(400, 300, 20))
    words = ("register", "a.tif", "b.tif", "-o", "c.tif")
    assert "'affine' does" in kasane.run(*words, "--max-residual=0.2", status=3).stderr
    kasane.run(*words, "--model=affine", "--no-resample")
    corrected = ground.read("c.tif")[1]["transform"]
    for corner in (0, 0), (85, 0), (0, 90):
        assert corrected @ corner == pytest.approx(truth @ corner, abs=1.5)
    assert np.shape(kasane.json(*words, "--model=homography")["matrix"]) == (3, 3)
    assert (ground.read("c.tif")[0] - ground.render(REFERENCE, (200, 200), blur=2.4)).std() < 1.5
    kasane.fails(*words, "--model=homography", "--no-resample", saying="cannot hold", status=2)


def test_an_image_without_georeferencing_is_given_the_references(kasane, ground):
    ground.save("b.tif", ground.render(grid(603, 405, 10), (190, 180)), None, None)
    kasane.run("register", "a.tif", "b.tif", "--no-resample", "-o", "c.tif")
    tags = ground.read("c.tif")[1]
    assert tags["crs"] == UTM
    assert tags["transform"].almost_equals(grid(603, 405, 10), 0.05)
    words = ("register", "b.tif", "a.tif", "--no-resample", "-o", "d.tif")
    kasane.fails(*words, saying="the reference has none", status=2)


@pytest.mark.parametrize("off", [(1500, -400), (-2500, 0), (3e5, 4e5)])
def test_georeferencing_that_is_far_off_is_measured_and_said(kasane, ground, off):
    ground.misplace(grid(603, 405, 20), (90, 90), off=off, blur=1.2)
    assert on_map(kasane.json("register", "a.tif", "b.tif")) == pytest.approx(off, abs=0.3)
    said = kasane.run("register", "a.tif", "b.tif").stderr
    assert f"disagrees by {np.hypot(*off):.0f} m" in said
    limited = kasane.run("register", "a.tif", "b.tif", "--max-shift", 5, status=3).stderr
    assert "off by more than 100 m" in limited


def test_a_thin_overlap_is_found_where_the_labels_leave_a_gap(kasane, ground):
    ground.misplace(grid(1903, 55, 10), (220, 150), off=(250, 20))
    assert on_map(kasane.json("register", "a.tif", "b.tif")) == pytest.approx((250, 20), abs=0.3)


def test_a_wrong_pixel_size_is_named_and_corrected(kasane, ground):
    ground.save("b.tif", ground.render(grid(603, 405, 10), (190, 180)), grid(603, 405, 30))
    done = kasane.run("register", "a.tif", "b.tif", "--no-resample", "-o", "c.tif")
    assert "pixel size or coordinate system is wrong" in done.stderr
    assert ground.read("c.tif")[1]["transform"].almost_equals(grid(603, 405, 10), 0.05)


def test_images_that_share_no_ground_are_no_match(kasane, ground, tmp_path):
    ground.misplace(grid(2400, 105, 10), (200, 120), off=(0, 0))
    done = kasane.run("register", "a.tif", "b.tif", "-o", "c.tif", status=3)
    assert "do not overlap: they lie 300 m apart" in done.stderr
    assert not (tmp_path / "c.tif").exists()
    ground.misplace(grid(2400, 105, 10), (200, 120), off=(-1000, 0))
    assert "share 70x200 pixels" in kasane.run("register", "a.tif", "b.tif", status=3).stderr


def test_only_the_overlap_of_a_large_scene_is_read(kasane, ground, tmp_path):
    """The scene has 1.6 billion pixels, of which the file stores a few tiles."""
    options = dict(width=40000, height=40000, count=1, dtype="float32", tiled=True, sparse_ok=True)
    label = grid(-100000 + 3 + OFF[0], -100000 + 5 - OFF[1], 5)
    with rasterio.open(tmp_path / "b.tif", "w", crs=UTM, transform=label, **options) as file:
        window = ((20000, 20450), (20000, 20450))
        file.write(ground.render(grid(3, 5, 5), (450, 450)), 1, window=window)
    words = ("register", "a.tif", "b.tif", "--max-memory=32M", "-o", "c.tif")
    assert on_map(kasane.json(*words, timeout=60)) == pytest.approx(OFF, abs=0.1)
    assert np.abs(ground.read("c.tif")[0] - ground.read("a.tif")[0]).mean() < 1


def test_gdal_is_needed_only_between_coordinate_systems(kasane, ground):
    hidden = {"KASANE_GDAL_LIBRARY": "/nonexistent"}
    ground.misplace(grid(503, 1105, 7, 30), (150, 150))
    kasane.run("register", "a.tif", "b.tif", env=hidden)
    ground.misplace(*GRIDS["the next zone"])
    kasane.fails("register", "a.tif", "b.tif", saying="reprojection needs GDAL", env=hidden)
