"""Movies whose frames are too noisy to be matched in pairs, with a known motion."""

import warnings

import kasane
import numpy as np
import pytest
from scipy import ndimage, signal

SIDE = 192
Y, X = np.mgrid[:SIDE, :SIDE]
MIDDLE = (SIDE - 1) / 2

pytestmark = pytest.mark.filterwarnings("ignore:.*(had no match|outside the view)")


def spots(seed, radius=3.0, area=220, side=512):
    random = np.random.default_rng(seed)
    image = np.zeros((side, side))
    count = side * side // area
    image[tuple(random.integers(0, side, (2, count)))] = random.uniform(0.3, 1, count)
    image = ndimage.gaussian_filter(image, radius)
    return image / image.max()


SCENE = 0.15 + 1.7 * spots(0)  # a third of a photon a pixel


def light(shifts, turns=None, scene=SCENE):
    """Each turn is a complex number: the scale, at the angle."""
    frames = []
    for (dx, dy), turn in zip(shifts, [1] * len(shifts) if turns is None else turns, strict=True):
        back = (X - MIDDLE - dx + 1j * (Y - MIDDLE - dy)) / turn + (160 + MIDDLE) * (1 + 1j)
        frames.append(ndimage.map_coordinates(scene, (back.imag, back.real), order=1))
    return np.array(frames)


def photons(expected, seed=1):
    return np.random.default_rng(seed).poisson(expected).astype(np.float32)


def jitter(count, reach=3.0):
    shifts = np.random.default_rng(2).uniform(-reach, reach, (count, 2))
    return shifts - shifts[0]


def drift(count, end=(8, -4)):
    return np.linspace((0, 0), end, count)


def errors(track, truth):
    """The first frame's own error is in every motion, and moves no frame against another."""
    misses = np.array([(motion.dx, motion.dy) for motion in track]) - truth
    return np.hypot(*(misses - np.median(misses, axis=0)).T)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def sensor(strength):
    random = np.random.default_rng(3)
    offsets = strength * (random.normal(size=X.shape) + random.normal(size=SIDE))
    offsets[tuple(random.integers(0, SIDE, (2, 20)))] += 2000
    return (100 + offsets).astype(np.float32)


def test_a_third_of_a_photon():
    truth = jitter(70)
    movie = photons(light(truth)).astype(np.uint16)
    assert movie.mean() < 0.36
    steady = kasane.stabilize(movie)
    misses = errors(steady.track, truth)
    assert all(motion.ok for motion in steady.track)
    assert (steady.track[0].dx, steady.track[0].dy) == (0, 0)
    assert np.array_equal(steady.frames[0], movie[0])
    assert rms(misses) < 0.2
    assert 0.7 < np.median([motion.uncertainty for motion in steady.track]) / rms(misses) < 2
    assert not kasane.stabilize(movie[:8], reference="first").ok


@pytest.mark.parametrize("truth", [jitter(40), drift(160), drift(40, (0, 0))], ids=range(3))
@pytest.mark.parametrize(
    ("glow", "offsets"),
    [
        (4 * np.exp(-((X - 70) ** 2 + (Y - 110) ** 2) / 3000), 0),
        (0, sensor(1)),
        (1.5 * spots(4, side=SIDE), 0),
    ],
    ids=["glow", "sensor", "dirt"],
)
def test_what_stays_with_the_camera(truth, glow, offsets):
    track = kasane.stabilize(photons(1.5 * light(truth) + glow) + offsets).track
    assert np.mean([motion.ok for motion in track]) > 0.95
    assert rms(errors(track, truth)) < 0.3


def test_the_view_moves_on_entirely():
    truth = drift(200, (-150, 140)) + jitter(200)
    track = kasane.stabilize(photons(2 * light(truth)), canvas="first").track
    assert all(motion.ok for motion in track)
    assert errors(track, truth).max() < 0.6


@pytest.mark.parametrize(("model", "growth"), [("rigid", 0), ("similarity", 0.01)])
def test_turning_and_growing(model, growth):
    truth, random = jitter(24), np.random.default_rng(5)
    angles = np.linspace(0, 6, 24) + random.uniform(-1, 1, 24)
    scales = 1 + random.uniform(-growth, growth, 24)
    angles[0], scales[0] = 0, 1
    movie = photons(2 * light(truth, scales * np.exp(1j * np.radians(angles))))
    track = kasane.stabilize(movie, model=model).track
    assert all(motion.ok for motion in track)
    assert rms(errors(track, truth)) < 0.2
    assert np.std([motion.angle for motion in track] - angles) < 0.1
    assert np.std([motion.scale for motion in track] - scales) < 0.002


def test_a_turn_is_no_shift():
    truth, angles = jitter(56), np.resize([0, 0, 0, 0, 2, 0, 0, -2], 56)
    movie = photons(4 * light(truth, np.exp(1j * np.radians(angles))))
    with pytest.warns(kasane.KasaneWarning, match="14 of 56 frames move in ways"):
        steady = kasane.stabilize(movie)
    assert steady.ok
    assert [motion.ok for motion in steady.track] == list(angles == 0)
    assert steady.track[4].residual == pytest.approx(np.radians(2) * SIDE / np.sqrt(6), rel=0.2)
    assert errors(steady.track, truth).max() < 1


@pytest.mark.parametrize("offsets", [0, sensor(0.5)], ids=["noise", "pattern"])
def test_frames_without_the_scene_are_not_ok(offsets):
    truth = jitter(64)
    expected = light(truth)
    lost = [0, 1, 20, 21, 55, 60]
    expected[lost] = 0.3
    expected[[21, 60]] = light(truth[:2], scene=0.15 + 1.7 * spots(6))
    track = kasane.stabilize(photons(expected) + offsets).track
    assert [index for index, motion in enumerate(track) if not motion.ok] == lost
    assert all(track[index].dx == track[index - 1].dx for index in lost[1:])
    assert np.delete(errors(track, truth), lost).max() < 0.6

    empty = kasane.stabilize(photons(np.full((52, 96, 96), 0.3)) + np.resize(offsets, (96, 96)))
    assert not any(motion.ok or motion.dx for motion in empty.track[1:])


def test_a_few_blobs_match_only_if_they_stay_near():
    unrelated = [0.3 + 8 * spots(seed, area=8000, side=128) for seed in range(20)]
    assert not any(motion.ok for motion in kasane.stabilize(photons(unrelated)).track[1:])
    truth = jitter(12)
    scene = np.pad(spots(1, area=8000, side=128), 192)
    track = kasane.stabilize(photons(light(truth, scene=0.3 + 8 * scene))).track
    assert all(motion.ok for motion in track)
    assert rms(errors(track, truth)) < 0.35


def firing_cells(seed, firing, area, frames=60, side=128):
    """At rest, at 4 photons a pixel. Each cell lights up now and then, and fades."""
    random = np.random.default_rng(seed)
    count = side * side // area
    spikes = firing * (random.random((frames, count)) < 0.01)
    movie = np.zeros((frames, side, side))
    rows, columns = random.integers(0, side, (2, count))
    movie[:, rows, columns] = random.uniform(0.3, 1, count)
    movie[:, rows, columns] += signal.lfilter([1], [1, -0.9], spikes, axis=0)
    movie = ndimage.gaussian_filter(movie, (0, 3, 3))
    return photons(2.4 + 1.6 * movie / movie.mean(), seed)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("firing", "area"), [(3, 220), (10, 220), (10, 800)])
def test_cells_that_fire_are_no_motion(firing, area, seed):
    movie = firing_cells(seed, firing, area)
    order = np.random.default_rng(seed).permutation(len(movie)) if seed % 2 else slice(None)
    track = [motion for motion in kasane.stabilize(movie[order]).track if motion.ok]
    assert len(track) > 0.75 * len(movie)
    assert errors(track, 0).max() < 1


def test_noise_that_was_blurred():
    truth = jitter(40)
    track = kasane.stabilize(ndimage.gaussian_filter(photons(light(truth)), (0, 0.6, 0.6))).track
    assert all(motion.ok for motion in track)
    assert rms(errors(track, truth)) < 0.2


def test_scattered_photons_are_no_hot_pixels():
    truth = jitter(40)
    movie = photons(light(truth, scene=0.4 * spots(2, radius=2, area=600)))
    assert movie.mean() < 0.015
    assert rms(errors(kasane.stabilize(movie).track, truth)) < 0.35


def test_a_shutter_that_is_mostly_closed():
    truth = jitter(60)
    movie = photons(4 * light(truth))
    movie[5:55] = 0
    track = kasane.stabilize(movie).track
    assert [motion.ok for motion in track] == [frame.any() for frame in movie]
    assert errors(track[:5] + track[55:], np.r_[truth[:5], truth[55:]]).max() < 0.3


def test_a_repeating_scene_needs_a_limit():
    truth = drift(30, (40, 0))
    movie = photons(light(truth, scene=np.tile(SCENE[:24, :24], (22, 22))) * 2)
    assert not kasane.stabilize(movie).ok
    assert rms(errors(kasane.stabilize(movie, max_shift=5).track, truth)) < 0.2


@pytest.mark.parametrize("direction", [1, -1], ids=["bleaches", "brightens"])
def test_a_scene_whose_light_changes(direction):
    texture = 20 * spots(7, radius=1, area=4) ** 3 + SCENE
    truth = jitter(60)
    movie = photons(
        light(truth, scene=texture) * np.geomspace(300, 0.1, 60)[::direction, None, None]
    )
    track = kasane.stabilize(movie).track
    assert all(motion.ok for motion in track)
    assert errors(track, truth).max() < 0.4
    bright = np.s_[:8] if direction > 0 else np.s_[-8:]
    alone = kasane.stabilize(movie[bright], reference="first").track
    assert rms(errors(track[bright], truth[bright])) < 1.5 * rms(errors(alone, truth[bright]))


@pytest.mark.parametrize("is_live", [False, True])
def test_a_video_that_fades_in(assets, is_live):
    photo = kasane.imread(assets / "camera.png").astype(float)
    truth = jitter(70).round()
    gains = np.geomspace(0.001, 10, 70).clip(max=1)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 2, (70, SIDE, SIDE))
    movie = gains * light(truth, scene=photo) + noise
    track = list(map(kasane.Stabilizer(), movie)) if is_live else kasane.stabilize(movie).track
    ok = [motion.ok for motion in track]
    assert all(ok[25:])
    ok[0] = False  # as it comes, the first frame cannot know that none will match it
    assert errors(track, truth)[ok].max() < 0.8
    assert errors(track[-15:], truth[-15:]).max() < 0.02


def test_missing_pixels():
    truth = jitter(20)
    movie = photons(light(truth))
    movie[:, np.hypot(X - MIDDLE, Y - MIDDLE) > 95] = np.nan
    movie[np.random.default_rng(8).random(movie.shape) < 0.05] = np.nan
    assert rms(errors(kasane.stabilize(movie).track, truth)) < 0.3


def test_frames_as_they_come():
    truth = jitter(64)
    track = list(map(kasane.Stabilizer(), photons(light(truth)) + sensor(0.3)))
    assert all(motion.ok for motion in track[4:])
    assert rms(errors(track[12:], truth[12:])) < 0.25


def test_a_clean_image_as_the_reference():
    truth = jitter(16) + np.array([5, -7])
    movie, reference = photons(light(truth)), 1000 * light([(0, 0)])[0]
    for track in (
        kasane.stabilize(movie, reference=reference).track,
        list(map(kasane.Stabilizer(reference=reference), movie))[4:],
    ):
        found = np.array([(motion.dx, motion.dy) for motion in track])
        assert rms(found - truth[-len(track) :]) < 0.2
    with warnings.catch_warnings(action="ignore"):
        stranger = kasane.stabilize(movie, reference=spots(9, side=SIDE))
    assert not any(motion.ok for motion in stranger.track)
