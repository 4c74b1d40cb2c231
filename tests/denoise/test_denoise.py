"""`kasane denoise`, against scikit-image."""

import numpy as np
import pytest
from scenes import psnr
from skimage import io
from skimage.restoration import denoise_wavelet

SIGMA = 20


def noisy(image):
    return (image + np.random.default_rng(1).normal(0, SIGMA, image.shape)).astype(np.float32)


def denoise(kasane, image, *options):
    np.save(kasane.folder / "in.npy", image)
    report = kasane.json("denoise", "in.npy", "-o", "out.npy", *options)
    return np.load(kasane.folder / "out.npy"), report


@pytest.fixture
def camera(assets):
    return io.imread(assets / "camera.png")


@pytest.mark.parametrize("name", ["camera", "chelsea", "coffee", "motorcycle_left"])
def test_the_defaults_beat_scikit_images_by_a_decibel(kasane, assets, name):
    truth = io.imread(assets / f"{name}.png")
    image = noisy(truth)
    result, _ = denoise(kasane, image)
    theirs = denoise_wavelet(image, channel_axis=-1 if image.ndim == 3 else None)
    assert psnr(result, truth) > psnr(theirs, truth) + 1


def test_the_noise_is_measured_in_luma_and_in_chroma(kasane):
    grey = noisy(np.add.outer(np.arange(300), np.arange(400)) / 3)
    _, report = denoise(kasane, noisy(np.zeros((300, 400, 3))), "--colour")
    assert (report["sigma"], report["chroma_sigma"]) == pytest.approx((SIGMA, SIGMA), rel=0.03)
    _, report = denoise(kasane, np.dstack([grey] * 3), "--colour")
    assert report["sigma"] == pytest.approx(SIGMA * 3**0.5, rel=0.03)
    assert report["chroma_sigma"] < 1e-3


@pytest.mark.parametrize(
    ("method", "their_name", "threshold"),
    [
        ("bayes", "BayesShrink", "soft"),
        ("visu", "VisuShrink", "soft"),
        ("visu", "VisuShrink", "hard"),
    ],
)
def test_the_classic_methods_do_as_well_as_scikit_images(
    kasane, camera, method, their_name, threshold
):
    image = noisy(camera)
    options = ["--method", method, "--threshold", threshold, "--sigma", SIGMA, "--levels", 4]
    result, _ = denoise(kasane, image, *options, "--spins", 1)
    theirs = denoise_wavelet(image, SIGMA, "sym4", threshold, 4, method=their_name)
    assert psnr(result, camera) == pytest.approx(psnr(theirs, camera), abs=0.15)


def test_more_spins_do_better(kasane, camera):
    results = [denoise(kasane, noisy(camera), "--spins", spins)[0] for spins in (1, 4, 16)]
    assert psnr(results[0], camera) < psnr(results[1], camera) < psnr(results[2], camera)


def test_the_devices_agree(kasane, gl, camera):
    image = noisy(camera)
    on_gl, report = denoise(kasane, image, "--device", "gl")
    assert report["device"] == "gl"
    assert np.abs(on_gl - denoise(kasane, image, "--device", "cpu")[0]).max() < 0.01


@pytest.mark.parametrize("name", ["camera", "coffee"])
def test_a_photograph_takes_at_most_twelve_dispatches(kasane, gl, assets, name):
    picture = assets / f"{name}.png"
    report = kasane.json("denoise", picture, "-o", "d.png", "--device", "gl", "--profile")
    assert 0 < sum(row.get("dispatches", 0) for row in report["profile"]) <= 12


def test_a_memory_budget_hardly_changes_the_result(kasane, camera):
    image = noisy(np.tile(camera, (2, 3)))
    whole, _ = denoise(kasane, image)
    tiled, _ = denoise(kasane, image, "--max-memory", "24M")
    assert 0 < np.abs(tiled - whole).max() < SIGMA / 10


def test_an_image_wider_than_a_texture_is_denoised_on_gl(kasane, gl, camera):
    width = kasane.json("info")["gl"]["max_texture_size"] + 100
    image = noisy(np.tile(camera[300:320], (1, width // 512 + 1))[:, :width])
    on_gl, report = denoise(kasane, image, "--device", "gl")
    assert report["device"] == "gl"
    assert np.abs(on_gl - denoise(kasane, image, "--device", "cpu")[0]).max() < SIGMA / 10


def test_holes_stay_and_hardly_harm_the_rest(kasane, camera):
    image = noisy(camera)
    whole, _ = denoise(kasane, image)
    image[200:300, 100:400] = np.nan
    image[::17, ::13] = np.nan
    known = ~np.isnan(image)
    result, _ = denoise(kasane, image)
    assert np.array_equal(~np.isnan(result), known)
    assert psnr(result[known], camera[known]) > psnr(whole[known], camera[known]) - 0.1


def test_a_black_frame_does_not_hide_the_noise(kasane, camera):
    _, report = denoise(kasane, np.pad(noisy(camera), 60))
    assert report["sigma"] == pytest.approx(SIGMA, rel=0.1)


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint8, 4), (np.uint16, 1)])
def test_a_clean_drawing_is_left_alone(kasane, dtype, channels):
    image = np.full((90, 130, channels), 200, dtype).squeeze()
    image[20:50, 30:100] = 40
    io.imsave(kasane.folder / "in.png", image, check_contrast=False)
    assert kasane.json("denoise", "in.png", "-o", "out.png")["sigma"] == 0
    result = io.imread(kasane.folder / "out.png")
    assert result.dtype == dtype
    assert np.array_equal(result, image)


@pytest.mark.parametrize(
    ("options", "saying"),
    [(["--wavelet", "int53"], "cdf53"), (["--levels", 10], "at most 9"), (["--sigma=-1"], "sigma")],
)
def test_wrong_usage_names_its_cause(kasane, assets, options, saying):
    kasane.fails("denoise", assets / "camera.png", "-o", "o.png", *options, saying=saying, status=2)
