"""The viewer with a calibration."""

import numpy as np
import pytest
from PIL import Image
from screen import ONE_PANE, PANE, render

RIG = """image_size: [200, 150]
K1: [{0}, {0}, 99.5, 74.5]
K2: [{0}, {0}, 99.5, 74.5]
D1: [{1}, 0, 0, 0, 0]
D2: [{1}, 0, 0, 0, 0]
R: [0, 0, 0]
T: [-12, 0, 0]
"""
PAIR = "stereo", "l.png", "r.png", "--calib=rig.yml", "--max-disparity=23", "--device=cpu"


@pytest.fixture(autouse=True)
def pair(view):
    """A grey wall at a disparity of 10, which a dark box stands before at 16."""
    noise = np.random.default_rng(1).integers(0, 60, (2, 150, 240), np.uint8)
    for name, side in ("l.png", 0), ("r.png", 1):
        image = noise[0, :, 10 * side :][:, :200] + 190
        image[50:100, 80 - 16 * side :][:, :50] = noise[1, :50, :50] + 60
        Image.fromarray(image).save(view.folder / name)


def test_the_cursor_reads_the_command_s_depth(view):
    (view.folder / "rig.yml").write_text(RIG.format(200, -0.05))
    words = *PAIR, "--baseline-unit=cm", "--max-depth=200"
    view.run(*words, "-o", "d.npy", "--depth-out=z.npy", "--rectified-out=a.npy")
    report = render(view, *words, "--show=depth", "--cursor=100,70", "-o", "saved.npy")[1]
    grey, depth = report["cursor"]
    assert grey["value"] == np.load(view.folder / "a.npy")[70, 100]
    assert depth["value"] == pytest.approx(np.load(view.folder / "z.npy")[70, 100])
    assert (depth["value"], depth["unit"]) == (pytest.approx(200 * 12 / 16, 0.02), "cm")
    np.testing.assert_array_equal(*(np.load(view.folder / name) for name in ("saved.npy", "d.npy")))


def test_a_longer_lens_makes_the_scene_deeper(view):
    """So the box, seen from the side, moves farther against the wall."""
    places = []
    for focal_length in 100, 300:
        (view.folder / "rig.yml").write_text(RIG.format(focal_length, 0))
        pixels = render(view, *PAIR, "--show=3d", ONE_PANE)[0][PANE]
        places.append(np.nonzero((pixels[..., 0] > 70) & (pixels[..., 0] < 110))[1].mean())
    assert abs(places[1] - 100) > abs(places[0] - 100) + 10
