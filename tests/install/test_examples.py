"""The programs in examples/, each against the command or a formula."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(kasane):
    def run(name, *arguments, before=(), status=0):
        program = kasane.program.with_name(f"kasane-example-{name}")
        if name == "window" and not program.exists() and not os.environ.get("CI"):
            pytest.skip("no GLFW")
        done = subprocess.run(
            [*before, program, *arguments], cwd=kasane.folder, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def crop(assets, tmp_path):
    def save(name, width, height):
        Image.open(assets / name).convert("RGB").crop((200, 150, 200 + width, 150 + height)).save(
            tmp_path / name
        )
        return name

    return save


@pytest.fixture
def pair(crop):
    return [crop(f"motorcycle_{side}.png", 201, 90) for side in ("left", "right")]


def test_stereo_gives_what_the_command_gives(example, kasane, pair, tmp_path):
    example("stereo", *pair, "mine.tif")
    kasane.run("stereo", *pair, "-o", "theirs.tif")
    mine, theirs = (tifffile.imread(tmp_path / name) for name in ("mine.tif", "theirs.tif"))
    np.testing.assert_array_equal(mine, theirs)
    assert "absent.png" in example("stereo", pair[0], "absent.png", "x.tif", status=1).stderr


def test_the_graph_shows_the_disparity_of_the_denoised_pair(example, kasane, pair, tmp_path):
    example("graph", *pair, "picture.png")
    for name in pair:
        kasane.run("denoise", name, "-o", f"clean_{name}")
    clean = [f"clean_{name}" for name in pair]
    kasane.run("stereo", *clean, "-o", "d.npy", "--max-disparity", 63)
    lightness = np.asarray(Image.open(tmp_path / "picture.png").convert("L"))
    disparity = np.load(tmp_path / "d.npy")
    known = np.isfinite(disparity)
    assert np.corrcoef(lightness[known], disparity[known])[0, 1] > 0.99


def test_the_camera_loop_measures_depth_without_allocating(example, pair, tmp_path):
    (tmp_path / "calib.txt").write_text(
        "cam0=[400 0 100; 0 400 45; 0 0 1]\ncam1=[400 0 100; 0 400 45; 0 0 1]\n"
        "doffs=0\nbaseline=100\nwidth=201\nheight=90\n"
    )
    left = np.asarray(Image.open(tmp_path / pair[0]))
    Image.fromarray(np.roll(left, -8, axis=1)).save(tmp_path / "right.png")
    words = ["camera", "calib.txt", pair[0], "right.png"]
    assert float(example(*words, "1").stdout.split()[2]) == pytest.approx(5000, rel=0.01)
    if "libasan" in subprocess.check_output(["ldd", os.environ["KASANE_PROGRAM"]], text=True):
        return  # the sanitizer has an allocator of its own
    counted = ["memusage", "--no-timer"]
    calls = [
        re.findall(r"\w+\|\S* +(\d+)", example(*words, frames, before=counted).stderr)
        for frames in ("2", "12")
    ]
    assert calls[0] == calls[1] != []


def test_the_shader_sharpens(example, gl, crop, tmp_path):
    name = crop("coffee.png", 75, 41)
    example("shader", EXAMPLES / "sharpen.comp", name, "sharp.png")
    source = np.asarray(Image.open(tmp_path / name), float)
    weights = np.array([[0, -0.5, 0], [-0.5, 3, -0.5], [0, -0.5, 0]])[..., None]
    expected = ndimage.convolve(source, weights, mode="nearest").round().clip(0, 255)
    np.testing.assert_array_equal(Image.open(tmp_path / "sharp.png"), expected)


def test_the_window_draws_with_the_state_that_it_set_beforehand(
    example, gl, kasane, crop, tmp_path
):
    name = crop("coffee.png", 75, 41)
    photo = np.asarray(Image.open(tmp_path / name))
    noisy = (photo + np.random.default_rng(1).normal(0, 20, photo.shape)).clip(0, 255)
    Image.fromarray(noisy.astype(np.uint8)).save(tmp_path / name)
    # GLFW unloads the driver before LeakSanitizer looks, so no suppression can name what Mesa
    # keeps. tests/gl/guest.c watches an adopted context for leaks.
    before = ("xvfb-run", "--auto-servernum", "env", "LSAN_OPTIONS=detect_leaks=0")
    example("window", name, "shown.png", before=before)
    kasane.run("denoise", name, "-o", "clean.png")
    shown, clean = (
        np.asarray(Image.open(tmp_path / name), int) for name in ("shown.png", "clean.png")
    )
    assert np.abs(shown - clean).max() <= 1
    assert np.abs(shown - noisy).mean() > 5
