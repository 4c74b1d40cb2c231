"""kasane register, on pairs cut from the sample photographs."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

WIDTH, HEIGHT = 128, 96


@pytest.fixture(scope="module")
def photo(assets):
    return np.asarray(Image.open(assets / "motorcycle_left.png"), np.float64)


def cut(photo, x, y, k=3):
    """Averages blocks of k x k, so that a step of the corner is a shift of 1 / k."""
    part = photo[y : y + k * HEIGHT, x : x + k * WIDTH]
    return part.reshape(HEIGHT, k, WIDTH, k, -1).mean(axis=(1, 3))


@pytest.fixture
def shifted(photo, tmp_path):
    """a.png and b.png, whose content has moved by (-31 / 3, 14 / 3)."""
    for name, corner in (("a", (150, 120)), ("b", (181, 106))):
        Image.fromarray(cut(photo, *corner).round().astype(np.uint8)).save(tmp_path / f"{name}.png")
    return -31 / 3, 14 / 3


def test_reports_a_shift(kasane, shifted, device):
    found = kasane.json("register", "a.png", "b.png", "--device", device)
    assert (found["dx"], found["dy"]) == pytest.approx(shifted, abs=0.01)
    assert found["matrix"] == [[1, 0, found["dx"]], [0, 1, found["dy"]]]
    assert (found["angle"], found["scale"], found["ok"], found["device"]) == (0, 1, True, device)
    assert 0.9 < found["confidence"] <= 1
    assert 0 < found["uncertainty"] < 0.02


@pytest.mark.parametrize(
    ("model", "shown"),
    [("shift", []), ("rigid", ["angle"]), ("affine", ["angle", "scale", "stretch"])],
)
def test_people_are_shown_what_the_model_has(kasane, shifted, model, shown):
    lines = kasane.run("register", "a.png", "b.png", "--model", model).stdout.splitlines()
    keys = [line.split(":")[0] for line in lines]
    assert keys[: keys.index("matrix")] == ["dx", "dy", *shown]
    assert "residual" in keys


def test_angle_and_scale_follow_the_stated_formula(kasane, photo, tmp_path):
    angle, scale, shift = np.radians(-115), 1.3, np.array([4.5, -2.25])
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centre = np.array([WIDTH - 1, HEIGHT - 1]) / 2
    fine = (np.mgrid[: 3 * HEIGHT, : 3 * WIDTH][::-1].transpose(1, 2, 0) - 1) / 3
    source = 3 * (centre + (fine - centre - shift) @ np.linalg.inv(linear).T) + 1 + (180, 106)
    grey = photo[..., 1]
    np.save(tmp_path / "a.npy", cut(grey, 180, 106)[..., 0])
    np.save(tmp_path / "b.npy", cut(ndimage.map_coordinates(grey, source.T[::-1]).T, 0, 0)[..., 0])

    options = ("--model", "similarity", "--interpolation", "linear")
    found = kasane.json("register", "a.npy", "b.npy", *options, "-o", "out.npy")
    assert found["angle"] == pytest.approx(-115, abs=0.02)
    assert found["scale"] == pytest.approx(scale, rel=4e-4)
    assert (found["dx"], found["dy"]) == pytest.approx(shift, abs=0.02)
    expected = np.column_stack([linear, centre + shift - linear @ centre])
    assert np.array(found["matrix"]) == pytest.approx(expected, abs=0.05)

    aligned = np.load(tmp_path / "out.npy")
    matrix = np.array(found["matrix"])
    moving = np.load(tmp_path / "b.npy")
    resampled = ndimage.affine_transform(moving.T, matrix, order=1, mode="nearest").T
    assert aligned.dtype == np.float64
    assert np.isnan(aligned[0, 0])
    assert np.isfinite(aligned).mean() > 0.4
    assert np.nanmax(np.abs(aligned - resampled)) < 0.01


def test_output_has_the_moving_type_and_the_reference_size(kasane, photo, tmp_path):
    colour = (photo[100:230, 200:370] * 257).astype(np.uint16)
    Image.fromarray(photo[110:206, 190:318, 1].astype(np.uint8)).save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "b.tif", colour, photometric="rgb")
    arguments = ("a.png", "b.tif", "-o", "out.tif", "--interpolation", "nearest", "--fill", "9")
    kasane.run("register", *arguments)
    aligned = tifffile.imread(tmp_path / "out.tif")
    assert (aligned.shape, aligned.dtype) == ((HEIGHT, WIDTH, 3), np.uint16)
    assert np.array_equal(aligned[:, 10:], colour[10:106, :118])
    assert (aligned[:, :10] == 9).all()


@pytest.mark.parametrize("model", ["shift", "rigid", "similarity"])
@pytest.mark.parametrize("other", ["blank", "unrelated", "one pixel"])
def test_no_match_exits_3_and_writes_nothing(kasane, shifted, assets, tmp_path, model, other):
    images = {
        "blank": Image.new("L", (WIDTH, HEIGHT), 80),
        "unrelated": Image.open(assets / "coffee.png").resize((WIDTH, HEIGHT)),
        "one pixel": Image.new("L", (1, 1)),
    }
    images[other].save(tmp_path / "c.png")
    found = kasane.json("register", "a.png", "c.png", "--model", model, "-o", "out.png", status=3)
    assert found["ok"] is False
    assert found["confidence"] < 0.5
    assert np.isfinite(found["matrix"]).all()
    assert not (tmp_path / "out.png").exists()


def test_a_limit_and_a_confidence_can_be_asked_for(kasane, shifted):
    kasane.run("register", "a.png", "b.png", "--max-shift", 8, status=3)
    found = kasane.json("register", "a.png", "b.png", "--max-shift", 8, "--expected-dx", -9)
    assert (found["dx"], found["dy"]) == pytest.approx(shifted, abs=0.01)
    kasane.run("register", "a.png", "b.png", "--min-confidence", 1, status=3)


def test_masks_hide_pixels(kasane, shifted, tmp_path):
    random = np.random.default_rng(1)
    hot = random.random((HEIGHT, WIDTH)) < 0.01
    for name in "ab":
        image = np.asarray(Image.open(tmp_path / f"{name}.png"), np.uint16)[..., 1]
        tifffile.imwrite(
            tmp_path / f"{name}.tif",
            np.where(hot, random.integers(-6e4, 6e4, hot.shape, np.int32), image),
        )
    Image.fromarray(~hot).save(tmp_path / "mask.png")
    masks = ("--reference-mask", "mask.png", "--moving-mask", "mask.png")
    found = kasane.json("register", "a.tif", "b.tif", *masks, "-o", "out.tif")
    assert (found["dx"], found["dy"]) == pytest.approx(shifted, abs=0.02)


def test_bad_requests_are_named(kasane, shifted, assets):
    pair = ("register", "a.png", "b.png")
    kasane.fails(*pair, "--model", "elastic", saying="similarity|affine|homography", status=2)
    kasane.fails(*pair, "--expected-dx", 3, saying="needs max-shift", status=2)
    kasane.fails(*pair, "--expected-dx", 300, "--max-shift", 5, saying="do not overlap", status=2)
    kasane.fails(*pair, "--moving-mask", assets / "camera.png", saying="512x512")
    kasane.fails("register", "a.png", "missing.png", "-o", "out.png", saying="missing.png")


def test_no_shift_is_vouched_for_between_turned_images(kasane, assets, tmp_path):
    grey = np.asarray(Image.open(assets / "coffee.png"), float)[..., 1]
    np.save(tmp_path / "a.npy", grey)
    np.save(tmp_path / "b.npy", ndimage.rotate(grey, 3, reshape=False, order=1, mode="nearest"))
    assert "turned by -3.0" in kasane.run("register", "a.npy", "b.npy", status=3).stderr
    np.save(tmp_path / "b.npy", grey + np.random.default_rng(1).normal(0, 150, grey.shape))
    assert kasane.json("register", "a.npy", "b.npy")["correlation"] < 0.4  # weak, but not turned
