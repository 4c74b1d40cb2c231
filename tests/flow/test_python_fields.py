"""Fields are exact where they are known, and unknown where nothing vouches for them."""

import flow_scenes as scenes
import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

INNER = np.s_[20:-20, 20:-20]
pytestmark = pytest.mark.filterwarnings("ignore:only .* of the field is known")


@pytest.fixture(scope="module")
def ground():
    return scenes.ground(3)


@pytest.fixture(scope="module")
def swirl(ground):
    return scenes.deformed(ground, scenes.vortices(), side=256)


def flow(*images, **options):
    return ks.flow(*images, device="cpu", **options)


def misses(field, truth):
    return np.linalg.norm(field - truth, axis=-1)


def rms(values):
    return np.sqrt(np.nanmean(values**2))


def test_particles_are_measured_within_their_uncertainty():
    pair = scenes.particles(scenes.vortices(), seed=11)
    found = ks.flow_match(*pair[:2], window=16, device="cpu")
    errors = misses(found.flow, pair.truth)[INNER]
    assert found.ok and found.measured > 0.99
    assert rms(errors) < 0.085
    assert 0.7 < rms(errors / found.uncertainty[INNER]) < 1.5
    assert_array_equal(found.confidence >= 0.5, np.isfinite(found.flow[..., 0]))


def test_curvature_is_not_averaged_away(swirl):
    assert rms(misses(flow(*swirl[:2]), swirl.truth)[INNER]) < 0.06  # the window's mean is 0.16 off


@pytest.mark.parametrize(
    ("width", "margin", "angle"),
    [(180, 0, 20), (80, 0, 0), (80, 0, 50), (240, 70, 90), (160, 40, 90), (160, 32, 25)],
)
def test_a_glacier_beside_still_rock(ground, width, margin, angle):
    pair = scenes.deformed(ground, scenes.glacier(width, margin, angle))
    errors = misses(flow(*pair[:2]), pair.truth)[:480, :480]
    ice = pair.truth.any(axis=2)[:480, :480]
    assert (errors[ice] < 1).mean() > 0.96 and (errors[~ice] < 0.2).mean() > 0.95
    assert (errors > 1).mean() < 0.001


def test_bright_ice_on_dark_rock(ground):
    pair = scenes.deformed(scenes.snowy(ground, 140), scenes.glacier(140, 0))
    ice, rock, wrong = scenes.glacier_shares(flow(*pair[:2]), pair.truth)
    assert ice > 0.97 and rock > 0.99 and wrong < 0.002


def test_the_devices_agree_on_faults_and_margins(ground, gl):
    def motion(x, y):
        return 20 * (y > 70 + 0.2 * x) * np.sin(
            np.pi / 2 * np.clip((230 - y) / 30, 0, 1)
        ) ** 2, 0 * x

    pair = scenes.deformed(ground, motion, side=256)
    cpu, gpu = (ks.flow(*pair[:2], device=device)[:, :220] for device in ("cpu", "gl"))
    assert (misses(gpu, pair.truth[:, :220]) < 1).mean() > 0.97
    assert (np.isnan(cpu) != np.isnan(gpu)).mean() < 0.002
    assert (misses(cpu, gpu) > 0.05).mean() < 0.002


@pytest.mark.parametrize(("contrast", "rim"), [(0, 3), (0.1, 4.5), (1, 1.5)])
def test_an_outline_takes_little_ground_with_it(ground, device, contrast, rim):
    """A bright disc moves over ground at rest, and hides some. A rim this wide may move too."""
    y, x = np.indices((256, 256))
    discs = [np.hypot(x - 120 - shift, y - 128) < 60 for shift in (0, 12)]
    images = [
        np.where(disc, 150 + ground[300:556, 20 - shift :][:, :256], contrast * ground[:256, :256])
        for disc, shift in zip(discs, (0, 12), strict=True)
    ]
    noise = np.random.default_rng(0).normal(size=(2, 256, 256))
    errors = misses(ks.flow(*(images + noise), device=device), discs[0][..., None] * (12, 0))
    assert (errors > 2).sum() < 2 * np.pi * 60 * rim
    assert (errors[discs[0]] < 0.5).mean() > 0.98


def test_a_sensor_s_pattern_is_not_a_scene_at_rest(ground, device):
    pattern, *noise = np.random.default_rng(0).normal(size=(3, 256, 256))
    for strength in 1, 3:
        found = ks.flow_match(*(strength * pattern + noise), device=device)
        assert not found.ok and found.measured < 0.005
    for scene in 3 * pattern + ground[:256, :256] / 4, 20 * pattern:
        assert (misses(ks.flow(*(scene + noise), device=device), 0) < 0.2).mean() > 0.99


def test_a_crack_of_one_pixel_stays_sharp(ground):
    pair = scenes.deformed(ground, lambda x, y: (0 * x, 1.0 * (x > 129)), noise=1, side=256)
    by_column = np.nanmedian(misses(flow(*pair[:2]), pair.truth)[:, np.r_[90:124, 136:170]], axis=0)
    assert by_column.max() < 0.15  # a square window is 0.3 off at 6 pixels from it


def test_a_large_motion_needs_no_seed(ground):
    field = flow(ground[90:490, :400], ground[:400, 120:520])
    assert (misses(field[:300, 130:], (-120, 90)) < 0.05).mean() > 0.99
    assert np.nanmax(misses(field, (-120, 90))) < 1
    assert np.isnan(field[334:]).all() and np.isnan(field[:, :96]).all()  # a radius past the edge


def test_what_cannot_be_measured_is_unknown(ground):
    y, x = np.indices((256, 256))
    noise = np.random.default_rng(0).normal(size=(2, 256, 256))
    lattice = [50 * np.sin((x - shift) / 1.7) * np.sin(y / 1.7) for shift in (0, 2)]
    stripes = [50 * np.sin((x + 0.3 * y - shift) / 2) for shift in (0, 2)]
    unrelated = ground[:256, :256], ground[300:556, 300:556]
    for pair in noise, lattice + noise, stripes + noise, unrelated, np.ones((2, 256, 256)):
        found = ks.flow_match(*pair, device="cpu")
        assert not found.ok and found.measured < 0.01
    assert (misses(flow(*(lattice + noise), max_shift=4), (2, 0))[INNER] < 0.05).all()


def test_a_cloud_is_not_bridged(swirl, ground):
    moving = swirl.moving.copy()
    moving[80:180, 80:180] = ground[:100, :100]
    errors = misses(flow(swirl.reference, moving), swirl.truth)
    assert np.isnan(errors[100:160, 100:160]).all() and (errors[:60] < 0.5).mean() > 0.98


def test_masked_pixels_have_no_say(swirl):
    keep = np.ones((256, 256), np.uint8)
    keep[100:150, 60:200] = 0
    marked = [np.where(keep, image, 1e4 * swirl.reference) for image in swirl[:2]]
    field = flow(*marked, reference_mask=keep, moving_mask=keep)
    assert_array_equal(np.isnan(field[95:155, 55:205, 0])[5:-5, 5:-5], True)
    assert np.nanmax(misses(field, swirl.truth)[INNER]) < 0.5
    assert_array_equal(field, flow(*(np.where(keep, image, np.nan) for image in marked)))


def test_a_step_picks_from_the_whole_field(swirl):
    found = ks.flow_match(*swirl[:2], step=7, aligned=True, device="cpu")
    whole = flow(*swirl[:2])
    assert_array_equal(found.flow, whole[np.ix_(found.y, found.x)])
    assert_array_equal(found.aligned, ks.warp(swirl.moving, whole, device="cpu"))
    for aligned in found.aligned, ks.warp(swirl.moving, found.flow, device="cpu"):
        assert rms((aligned - 0.8 * swirl.reference - 20)[INNER]) < 3  # the noise is 2.6


def test_images_stay_on_the_gpu(swirl, gl):
    reference, moving = map(ks.to_gpu, swirl[:2])
    aligned = ks.warp(moving, ks.flow(reference, moving, step=4))
    assert isinstance(aligned, ks.GpuImage)
    expected = ks.warp(swirl.moving, flow(*swirl[:2], step=4), device="cpu")
    assert_allclose(np.asarray(aligned)[INNER], expected[INNER], atol=0.1)


def test_strain_and_vorticity(ground, device):
    slopes = np.array([[0.02, -0.1], [0.12, -0.01]])
    pair = scenes.deformed(ground, lambda x, y: np.tensordot(slopes, [x - 64, y - 64], 1), side=128)
    for finite in False, True:
        tensor = (slopes + slopes.T + finite * slopes.T @ slopes) / 2
        found = ks.flow_match(*pair[:2], strain=True, finite_strain=finite, device=device)
        expected = *tensor.diagonal(), tensor[0, 1], 0.22
        assert_allclose(np.median(found.strain[INNER], axis=(0, 1)), expected, atol=7e-4)


def test_tiles_agree_with_the_whole(ground):
    pair = scenes.deformed(ground, scenes.vortices(6), side=600)
    options = {"max_shift": 12, "step": 3}
    whole, tiled = (flow(*pair[:2], max_memory=limit, **options) for limit in ("1G", "6M"))
    assert 0 < np.nanquantile(misses(tiled, whole), 0.999) < 0.02
    assert abs(np.isnan(tiled).mean() - np.isnan(whole).mean()) < 0.001
    warped = (ks.warp(pair.moving, whole, device="cpu", max_memory=m) for m in ("1G", "1M"))
    assert_array_equal(*warped)


def test_a_stream_against_the_previous_or_the_first(ground):
    frames = np.array([ground[2 * t : 100 + 2 * t, t : 120 + t] for t in range(4)], np.float32)
    for against, counts in ("previous", [0, 1, 1, 1]), ("first", [0, 1, 2, 3]):
        fields = flow(frames, axes="TYX", against=against)
        assert_allclose(np.nanmedian(fields, axis=(1, 2)), np.outer(counts, (-1, -2)), atol=0.01)
    assert_array_equal(flow(frames[0], frames, axes="TYX"), fields)
    assert_array_equal(flow(list(frames), against="first"), fields)
    steady = ks.warp(frames, fields, axes="TYX", device="cpu")
    assert np.abs(steady - frames[0])[:, 20:-20, 20:-20].max() < 1


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (9, 7)])
def test_an_image_too_small_has_an_unknown_field(ground, shape):
    image = ground[: shape[0], : shape[1]]
    assert_array_equal(flow(image, image), np.full((*shape, 2), np.nan))


def test_refusals(swirl):
    with pytest.raises(ValueError, match="two images, or a stream"):
        flow(swirl.reference)
    with pytest.raises(ValueError, match="no reference"):
        flow(*swirl[:2], against="first")
    with pytest.raises(ValueError, match="georeferenced"):
        flow(*swirl[:2], map_units=True)
    with pytest.raises(ValueError, match="fits no step"):
        ks.warp(swirl.moving, np.zeros((200, 200, 2), np.float32))
