"""What a robot relies on: no invented surface, no lost pole, and an honest verdict."""

import cv2
import kasane as ks
import numpy as np
import pytest

WALL, NEAR = 8, 30
each_quality = pytest.mark.parametrize("quality", ["fast", "best"])


def texture(seed):
    rng = np.random.default_rng(seed)
    layers = sum(cv2.GaussianBlur(rng.normal(size=(480, 740)), (0, 0), k) * k for k in (1, 2, 4))
    return 128 + 35 * layers / layers.std()


def photograph(views, seed=0):
    rng = np.random.default_rng(seed)
    return [np.rint(v + rng.normal(0, 1.5, v.shape)).clip(0, 255).astype("u1") for v in views]


def before_a_wall(width, disparity=NEAR, plain=False, x=301):
    """The pair, and where the left view has the object."""
    wall = texture(1)
    views = [wall[:, :640].copy(), wall[:, WALL : 640 + WALL].copy()]
    for view, left in zip(views, (x, x - disparity), strict=True):
        view[100:400, left : left + width] = 200 if plain else texture(2)[:300, :width]
    return photograph(views), np.s_[100:400, x : x + width]


@pytest.fixture(scope="module")
def motorcycle(assets):
    return [ks.imread(assets / f"motorcycle_{side}.png") for side in ("left", "right")]


@each_quality
@pytest.mark.parametrize(("width", "plain"), [(6, False), (8, False), (8, True)])
@pytest.mark.parametrize("x", [300, 301])
def test_a_thin_pole_is_found_without_a_range(quality, width, plain, x):
    pair, pole = before_a_wall(width, plain=plain, x=x)
    assert np.mean(abs(ks.stereo(*pair, quality=quality)[pole] - NEAR) < 2) > 0.5


@each_quality
@pytest.mark.parametrize(("disparity", "plain"), [(NEAR, True), (90, False), (90, True)])
def test_an_obstacle_never_reads_as_the_wall_behind_it(quality, disparity, plain):
    pair, box = before_a_wall(150, disparity, plain)
    found = ks.stereo(*pair, max_disparity=63, quality=quality)
    assert np.mean(found[box] < WALL + 4) < 0.05
    assert np.mean(abs(found[:90, 20:] - WALL) < 0.5) > 0.99


@each_quality
def test_the_sky_is_unknown(quality):
    ground, pole = texture(1), texture(2)[:, :12] / 2
    views = [ground[:, 12 * side : 640 + 12 * side].copy() for side in (0, 1)]
    for side, view in enumerate(views):
        view[:200] = np.linspace(230, 190, 200)[:, None]
        view[:, 300 - 40 * side : 312 - 40 * side] = pole
    found = ks.stereo(*photograph(views), max_disparity=63, quality=quality)
    assert np.isnan(np.delete(found[:190], np.s_[290:322], 1)).mean() > 0.95


def test_a_plain_panel_in_a_slanted_wall_is_a_plane_with_no_lean():
    right = texture(1)[:, :640].astype("f4")
    right[200:300, 250:400] = 128
    y, x = np.mgrid[:480, :640].astype("f4")
    truth = 10 + x / 64 + y / 100
    left = cv2.remap(right, x - truth, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    errors = (
        np.stack([ks.stereo(*photograph([left, right], i), max_disparity=63) for i in range(4)])
        - truth
    )
    assert np.mean(abs(errors[:, 200:300, 270:410]) < 1) > 0.9
    tenths = (truth % 1 * 10).astype(int)[20:180, 60:-20]
    assert max(abs(errors[:, 20:180, 60:-20][:, tenths == i].mean()) for i in range(10)) < 0.06


def test_the_three_fills_and_the_least_confidence(motorcycle):
    none, supported, every = (
        ks.stereo_match(*motorcycle, max_disparity=63, fill=fill) for fill in (False, None, True)
    )
    assert none.known < supported.known < every.known == 1
    assert none.filled < 0.01 < supported.filled < every.filled
    for match in none, supported:
        known = np.isfinite(match.disparity)
        assert match.known == pytest.approx(known.mean())
        assert match.filled == pytest.approx(np.mean(known & (match.confidence == 0)))
        assert np.array_equal(match.disparity[known], every.disparity[known])
    sure = ks.stereo(*motorcycle, max_disparity=63, min_confidence=0.5)
    assert np.array_equal(np.isfinite(sure), every.confidence >= 0.5)


@pytest.mark.parametrize("rows", [8, -13, 30])
def test_rows_that_are_far_off_are_corrected(motorcycle, rows):
    left, right = motorcycle
    expected = ks.stereo_match(left, right)
    match = ks.stereo_match(left, np.roll(right, rows, 0))
    assert match.ok
    assert match.vertical_offset == pytest.approx(rows, abs=0.3)
    assert np.mean(abs(match.disparity - expected.disparity)[40:-40] < 1) > 0.8


def distorted(view, centre):
    y, x = np.mgrid[:500, :741].astype("f4") - np.float32(centre)[:, None, None]
    scale = 1 + 1.3e-6 * (x * x + y * y)
    return cv2.remap(view, x * scale + centre[1], y * scale + centre[0], cv2.INTER_LINEAR)


def test_raw_frames_and_swapped_views_are_named(motorcycle):
    left, right = motorcycle
    for pair, options, saying in (
        (
            (distorted(left, (250, 370)), np.roll(distorted(right, (263, 380)), 13, 0)),
            {},
            "not rectified",
        ),
        ((left, np.roll(right, 2, 0)), {"vertical_offset": 0}, "not rectified"),
        ((right, left), {}, "swapped"),
        ((right, left), {"max_disparity": 63}, "swapped"),
    ):
        with pytest.warns(match=saying):
            assert not ks.stereo_match(*pair, **options).ok
    assert ks.stereo_match(right, left, min_disparity=-63).ok


def test_a_still_scene_is_steady(motorcycle):
    first, second = (ks.stereo(*photograph(motorcycle, seed), max_disparity=63) for seed in (1, 2))
    jumps = abs(first - second)
    assert np.mean(jumps[np.isfinite(jumps)] > 3) < 0.01


def test_kitti_needs_no_range(kasane, assets):
    pair = [assets / f"motorcycle_{side}.png" for side in ("left", "right")]
    assert kasane.json("stereo", *pair, "-o", "k.png", "--kitti")["min_disparity"] == 0
