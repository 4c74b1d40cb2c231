"""Pairs that mislead a correlation: the answer is right, or it is not ok."""

import cv2
import kasane
import numpy as np
import pytest
from scipy import ndimage

SIDE = 256
CORNERS = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]) * (SIDE - 1, SIDE - 1, 1)


@pytest.fixture(scope="module")
def photo(assets):
    return kasane.imread(assets / "motorcycle_left.png")[..., 1].astype("f4")


def about_centre(linear, shift=(5.3, -3.6), tilt=(0, 0)):
    matrix, to_centre = np.eye(3), np.eye(3)
    matrix[:2, :2], matrix[:2, 2], matrix[2, :2] = linear, shift, tilt
    to_centre[:2, 2] = -(SIDE - 1) / 2
    return np.linalg.inv(to_centre) @ matrix @ to_centre


def turn(degrees):
    return cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]


SHIFTED = about_centre(np.eye(2))


def view(scene, motion=None, corner=(230, 120)):
    y, x = np.indices((SIDE, SIDE))
    back = np.tensordot(np.linalg.inv(np.eye(3) if motion is None else motion), (x, y, x**0), 1)
    return ndimage.map_coordinates(
        scene, back[1::-1] / back[2] + np.reshape(corner[::-1], (2, 1, 1))
    )


def corner_error(found, motion):
    ours, right = (CORNERS @ np.vstack([m, (0, 0, 1)])[:3].T for m in (found.matrix, motion))
    return np.hypot(*(ours[:, :2] / ours[:, 2:] - right[:, :2] / right[:, 2:]).T).max()


def assert_found(found, motion, pixels):
    assert found.ok
    assert corner_error(found, motion) < pixels


def blobs(places, sigma=3.0, seed=0):
    y, x = np.indices((SIDE, SIDE))
    light = sum(np.exp(-((x - u) ** 2 + (y - v) ** 2) / (2 * sigma**2)) for u, v in places)
    return np.random.default_rng(seed).poisson(20 + 1000 * light).astype("u2")


@pytest.mark.parametrize(
    ("model", "motion"),
    [
        ("affine", about_centre([[1.04, 0.05], [-0.01, 0.97]])),
        ("affine", about_centre(turn(140) @ [[1.25, 0.2], [0, 0.9]])),
        ("homography", about_centre(turn(-8), tilt=(4e-4, -2e-4))),
    ],
)
def test_affine_maps_and_homographies(photo, device, model, motion):
    found = kasane.register(view(photo), view(photo, motion), model=model, device=device)
    assert_found(found, motion, 0.05)
    assert (found.dx, found.dy) == pytest.approx((5.3, -3.6), abs=0.03)
    assert found.residual < 0.05


@pytest.mark.parametrize(
    ("given", "motion", "fitting"),
    [
        ("shift", about_centre(turn(1.5)), "rigid"),
        ("shift", about_centre(turn(40)), "rigid"),
        ("shift", about_centre(1.03 * np.eye(2)), "similarity"),
        ("rigid", about_centre(1.1 * np.eye(2)), "similarity"),
        ("similarity", about_centre([[1.02, 0], [0, 0.98]]), "affine"),
        ("affine", about_centre(np.eye(2), tilt=(3e-4, 0)), "homography"),
    ],
)
def test_the_model_that_fits_is_named(photo, given, motion, fitting):
    with pytest.warns(kasane.KasaneWarning, match=f"'{given}' does not fit .* '{fitting}' does"):
        assert not kasane.register(view(photo), view(photo, motion), model=given).ok


def test_a_small_misfit_is_reported(photo, device):
    growth = 0.005
    images = view(photo), view(photo, about_centre((1 + growth) * np.eye(2)))
    found = kasane.register(*images, device=device)
    assert found.ok
    assert found.residual == pytest.approx(growth * SIDE / np.sqrt(6), rel=0.2)
    assert found.residual < found.uncertainty < 2 * found.residual
    assert not kasane.Tracker(images[0], max_residual=0.2, device=device)(images[1]).ok


def test_what_no_model_follows_is_a_residual(photo):
    y, x = np.indices((SIDE, SIDE))
    waves = ndimage.map_coordinates(view(photo), (y + 0.7 * np.sin(x / 20), x), mode="nearest")
    assert kasane.register(view(photo), waves).residual == pytest.approx(0.5, rel=0.3)


def test_a_few_blobs_that_coincide_are_no_match():
    random = np.random.default_rng(4)
    tiles = [blobs(random.uniform(0, SIDE, (6, 2)), seed=seed) for seed in range(12)]
    assert not any(kasane.register(a, b).ok for i, a in enumerate(tiles) for b in tiles[:i])


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_few_blobs_that_all_agree_are_one(count):
    places = np.random.default_rng(5).uniform(40, SIDE - 40, (count, 2))
    assert_found(
        kasane.register(blobs(places), blobs(places + SHIFTED[:2, 2], seed=1)), SHIFTED, 0.2 / count
    )


@pytest.mark.parametrize("model", ["shift", "rigid"])
def test_inverted_contrast(photo, model):
    found = kasane.register(view(photo), 300 - view(photo, SHIFTED), model=model)
    assert_found(found, SHIFTED, 0.03)


def test_slopes_are_matched_by_their_edges(photo, device):
    relief = sum(np.gradient(ndimage.gaussian_filter(photo, 1)))
    assert_found(kasane.register(view(photo), view(relief, SHIFTED), device=device), SHIFTED, 0.3)


@pytest.mark.parametrize("fill", [0, -9999])
def test_undeclared_stripes_are_left_out(photo, fill):
    y, x = np.indices((SIDE, SIDE))
    images = [1000 + view(photo), 1000 + view(photo, SHIFTED)]
    for image, start in zip(images, (0, 13), strict=True):
        image[((y + 0.2 * x + start) % 32 < 5) | (x + start < 40 + 0.3 * y)] = fill
    assert_found(kasane.register(*images), SHIFTED, 0.1)
    assert not kasane.register(
        images[0], np.where(images[1] == fill, fill, 1000 + view(photo.T))
    ).ok


def test_clipped_shadows_cost_no_accuracy(photo):
    for x in range(10, 400, 40):
        cuts = (photo[200:296, x : x + 128], photo[202:298, x + 45 : x + 173])
        found = kasane.register(*(cut.clip(25) for cut in cuts))
        assert (found.dx, found.dy) == pytest.approx((-45, -2), abs=0.003)


def test_a_drawing_keeps_its_background():
    drawing = np.zeros((SIDE, SIDE), "u1")
    drawing[60:130, 70:100] = drawing[150:170, 120:200] = 255
    found = kasane.register(drawing, np.roll(drawing, (4, 9), (0, 1)))
    assert_found(found, about_centre(np.eye(2), (9, 4)), 0.01)


def test_jpegs_blocks_are_no_match():
    matched = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        sky = 128 + 400 * ndimage.gaussian_filter(random.normal(size=(300, 300)), 9)
        dx, dy = random.integers(1, 20, 2)
        cuts = (sky[dy:, dx:][:SIDE, :SIDE], sky[:SIDE, :SIDE])
        coded = [
            cv2.imencode(".jpg", c.astype("u1"), [cv2.IMWRITE_JPEG_QUALITY, 30])[1] for c in cuts
        ]
        found = kasane.register(*(cv2.imdecode(data, 0) for data in coded))
        assert not found.ok or np.hypot(found.dx - dx, found.dy - dy) < max(
            1, 3 * found.uncertainty
        )
        matched += found.ok
    assert matched > 10


def test_a_sensors_pattern_is_no_match(photo):
    smooth = ndimage.gaussian_filter(photo, 3)
    offsets = np.random.default_rng(6).normal(0, 12, (SIDE, SIDE))
    assert not kasane.register(view(smooth) + offsets, view(smooth.T) + offsets).ok
    assert_found(
        kasane.register(view(smooth) + offsets, view(smooth, SHIFTED) + offsets), SHIFTED, 0.5
    )


def test_a_scene_at_rest_under_other_clouds(photo):
    noise = np.random.default_rng(7).normal(size=(2, SIDE, SIDE))
    clouds = 1000 * ndimage.gaussian_filter(noise, (0, 6, 6))
    assert_found(kasane.register(*(view(photo) + clouds)), np.eye(3), 0.05)
