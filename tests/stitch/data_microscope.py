"""Sparse cells with a narrow overlap, against the places that NIST's MIST found for them."""

import re

import numpy as np
import pytest


@pytest.mark.parametrize("overlap", ["auto", 0.06, 0.15])
def test_neighbours_agree_with_mist(kasane, data, device, overlap):
    folder = data / "tiles/mist_5x5"
    text = (folder / "global-positions-1.txt").read_text()
    listed = sorted(re.findall(r"file: (\S+);.*position: \((\d+), (\d+)\)", text))
    flags = ("--grid", "5x5", "--order", "columns", "--overlap", overlap, "--device", device)
    report = kasane.json("stitch", *(folder / name for name, _, _ in listed), *flags, "-o", "o.tif")
    found = np.array([[tile["x"], tile["y"]] for tile in report["tiles"]])
    off = (found - np.array([place for _, *place in listed], float)).reshape(5, 5, 2)
    assert sum((np.linalg.norm(np.diff(off, axis=a), axis=2) <= 3).sum() for a in (0, 1)) >= 36
