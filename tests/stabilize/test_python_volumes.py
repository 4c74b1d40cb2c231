"""Stacks with times and slices, whose drift in z is known too."""

import csv

import kasane as package
import numpy as np
import pytest
import tifffile
from scipy import ndimage

SHAPE = np.array([12, 64, 80])
WORLD = 4000 * ndimage.gaussian_filter(np.random.default_rng(0).random((50, 110, 120)), 1.3)
DRIFT = np.array([(0, 0, 0), (0.6, -1.5, 2.25), (1.4, 3.2, -4), (-1, 2, 1)])  # z, y, x


def volumes(drift, angles=None):
    places = np.indices(SHAPE, float)
    found = []
    for shift, angle in zip(drift, np.zeros(len(drift)) if angles is None else angles, strict=True):
        z, y, x = places - (SHAPE / 2 - 0.5 + shift)[:, None, None, None]
        back = (x + 1j * y) * np.exp(-1j * np.radians(angle))
        found.append(ndimage.map_coordinates(WORLD, (z + 30, back.imag + 55, back.real + 60)))
    return np.array(found, np.float32)


def shifts(track):
    return np.array([(motion.dz, motion.dy, motion.dx) for motion in track])


def test_the_command_moves_every_channel_in_z(kasane, device):
    series = volumes(DRIFT)
    both = np.stack([series, 4000 - series], axis=2)
    tifffile.imwrite(kasane.folder / "in.tif", both, imagej=True, metadata={"axes": "TZCYX"})
    flags = ("--channel", 0, "--track-out", "track.csv", "--device", device)
    assert kasane.json("stabilize", "in.tif", "-o", "out.tif", *flags)["matched"] == 4
    with open(kasane.folder / "track.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[-2:] == ["ok", "dz"]
    found = np.array([[float(row[name]) for name in ("dz", "dy", "dx")] for row in rows])
    assert found == pytest.approx(DRIFT, abs=0.03)
    steady = tifffile.imread(kasane.folder / "out.tif")
    assert np.isnan(steady[3, 0]).all()
    inner = np.s_[..., 2:-3, :, 6:-6, 6:-6]
    assert np.abs(steady[inner] - both[0][inner]).mean() < 0.03 * series.std()


def test_a_drift_through_more_than_all_the_slices():
    drift = np.arange(9)[:, None] * (2.3, 0.5, -1)
    series = volumes(drift)
    series[4] = 0
    drift[4] = drift[3]
    with pytest.warns(package.KasaneWarning):
        steady = package.stabilize(series, axes="TZYX")
    assert [motion.ok for motion in steady.track] == [index != 4 for index in range(9)]
    assert shifts(steady.track) == pytest.approx(drift, abs=0.1)
    assert np.isfinite(steady.frames).mean(axis=(1, 2, 3)).min() > 0.3


def test_volumes_that_turn():
    angles = [0, 3, -5, 8]
    track = package.stabilize(volumes(DRIFT, angles), axes="TZYX", model="rigid").track
    assert shifts(track) == pytest.approx(DRIFT, abs=0.1)
    assert [motion.angle for motion in track] == pytest.approx(angles, abs=0.1)


def test_another_time_or_volume_as_the_reference():
    series = volumes(DRIFT)
    for reference in (2, series[2]):
        track = package.stabilize(series, axes="TZYX", reference=reference).track
        assert shifts(track) == pytest.approx(DRIFT - DRIFT[2], abs=0.03)


def test_slices_that_are_all_alike_move_in_their_plane():
    series = volumes(DRIFT * (0, 1, 1))[:, [5] * 4]
    with pytest.warns(package.KasaneWarning, match="no shift in z"):
        track = package.stabilize(series, axes="TZYX").track
    assert all(motion.ok and motion.dz is None for motion in track)
    assert [motion.dx for motion in track] == pytest.approx(DRIFT[:, 2], abs=0.03)
