"""The elastic model straightens frames that a shift cannot."""

import kasane as ks
import numpy as np
import pytest
from scipy import ndimage

SIDE = 192
PLACES = np.indices((SIDE, SIDE), np.float32)
INNER = np.s_[..., 24:-24, 24:-24]


@pytest.fixture(scope="module")
def scene():
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).random((SIDE, SIDE)) ** 60, 2)
    return blobs / blobs.mean()


def film(scene, count, photons):
    """Beside the light, two channels hold the place in the scene that each pixel shows."""
    random = np.random.default_rng(1)
    frames = []
    for _ in range(count):
        shift, phase = random.uniform(-3, 3, (2, 2, 1, 1))
        places = PLACES + shift + 1.5 * np.sin(PLACES[::-1] / 60 + phase)
        light = ndimage.map_coordinates(scene, places, mode="mirror").clip(0)
        frames.append([random.poisson(photons * light), *places])
    return np.array(frames, np.float32)


def steady(frames, device="cpu", **options):
    return ks.stabilize(frames, axes="TCYX", channel=0, device=device, **options)


def jitter(frames):
    return np.sqrt(frames[:, 1:][INNER].var(axis=0).sum(axis=0).mean())


def test_a_dim_movie(scene):
    frames = film(scene, 30, 2)
    bent = steady(frames, model="elastic")
    assert bent.ok and all(motion.ok for motion in bent.track)
    assert jitter(bent.frames) < 0.17 and jitter(steady(frames).frames) > 0.6


def test_a_reference_gives_its_shape(scene, device):
    frames = film(scene, 3, 500)
    onto_image = steady(frames, device, model="elastic", reference=scene).frames
    assert np.abs(onto_image[:, 1:] - PLACES)[INNER].mean() < 0.04
    onto_frame = steady(frames, model="elastic", reference=2, canvas="common")
    (x, y), (height, width) = onto_frame.origin, onto_frame.frames.shape[2:]
    misses = onto_frame.frames[:, 1:] - frames[2, 1:, y : y + height, x : x + width]
    assert np.abs(misses[INNER]).mean() < 0.04


def test_a_blank_frame_is_only_shifted(scene):
    frames = film(scene, 5, 500)
    frames[3, 0], frames[3, 1:] = 7, PLACES
    bent = steady(frames, model="elastic")
    assert [motion.ok for motion in bent.track] == [True, True, True, False, True]
    assert np.ptp((bent.frames[3, 1:] - PLACES)[INNER], axis=(1, 2)).max() < 1e-3


def test_refusals(scene):
    with pytest.raises(ValueError, match="cannot smooth"):
        ks.stabilize([scene] * 2, model="elastic", smooth=1)
    with pytest.raises(ValueError, match="matrices"):
        ks.Stabilizer(model="elastic")
