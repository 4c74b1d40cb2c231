"""kasane register on large photographs and on microscope tiles."""

import itertools
import json
import re
import subprocess

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize("name", ["dsilva.jpg", "landsat.png", "pier.jpg", "spacex.jpg"])
@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.01), (5, 0.05)])
def test_shift_between_two_cuts(kasane, data, tmp_path, name, noise, tolerance):
    photo = np.asarray(Image.open(data / "photos" / name).convert("L"), np.float32)
    k = min(photo.shape[0] // 300, photo.shape[1] // 400)
    random = np.random.default_rng(1)
    dx, dy = 61 * k + 1, 37 * k - 1
    for file, x, y, gain in (("a.npy", dx, dy, 1), ("b.npy", 0, 0, 0.7)):
        part = photo[y : y + 211 * k, x : x + 300 * k].reshape(211, k, 300, k).mean(axis=(1, 3))
        np.save(tmp_path / file, gain * part + random.normal(0, noise, part.shape))
    found = kasane.json("register", "a.npy", "b.npy")
    assert (found["dx"], found["dy"]) == pytest.approx((dx / k, dy / k), abs=tolerance)


def test_neighbouring_tiles_agree_with_mist(kasane, data):
    folder = data / "tiles/mist_5x5"
    pattern = r"file: (\S+);.*position: \((\d+), (\d+)\); grid: \((\d), (\d)\)"
    listed = re.findall(pattern, (folder / "global-positions-1.txt").read_text())
    tiles = {(int(i), int(j)): (folder / file, int(x), int(y)) for file, x, y, i, j in listed}
    agreeing = 0
    for (i, j), (file, x, y) in tiles.items():
        for place, expected in (((i + 1, j), (-230, 0)), ((i, j + 1), (0, -172))):
            if place not in tiles:
                continue
            other, other_x, other_y = tiles[place]
            near = ("--max-shift", 12, "--expected-dx", expected[0], "--expected-dy", expected[1])
            command = [kasane.program, "register", file, other, *map(str, near), "--json"]
            found = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
            error = max(abs(found["dx"] - (x - other_x)), abs(found["dy"] - (y - other_y)))
            agreeing += found["ok"] and error <= 3
    assert agreeing >= 34


def test_tiles_that_share_nothing_do_not_match(kasane, data):
    tiles = sorted((data / "tiles/mist_5x5").glob("*.tif"))
    for i, j in itertools.combinations(range(25), 2):
        if max(abs(i // 5 - j // 5), abs(i % 5 - j % 5)) > 1:
            kasane.run("register", tiles[i], tiles[j], status=3)
