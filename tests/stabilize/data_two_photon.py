"""kasane stabilize on real two-photon frames, which move by about a pixel on their own."""

import csv

import numpy as np
import tifffile


def measure(kasane, frames):
    tifffile.imwrite(kasane.folder / "in.tif", frames, photometric="minisblack")
    kasane.run("stabilize", "in.tif", "-o", "out.tif", "--track-out", "track.csv")
    with open(kasane.folder / "track.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert all(row["ok"] == "true" for row in rows)
    return np.array([(float(row["dx"]), float(row["dy"])) for row in rows])


def test_known_shifts_are_added_to_their_own(kasane, data):
    frames = tifffile.imread(data / "microscopy/two_photon.tif")
    shifts = np.random.default_rng(5).integers(-4, 5, (len(frames), 2))
    cuts = [f[8 - y : 120 - y, 12 - x : 244 - x] for f, (x, y) in zip(frames, shifts, strict=True)]
    misses = measure(kasane, np.array(cuts)) - measure(kasane, frames) - shifts
    assert np.sqrt(misses.var(axis=0).sum()) < 0.25
