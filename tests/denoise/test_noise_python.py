"""What the default finds out about the noise, and what it gains by that."""

import cv2
import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import as_jpeg, cells, noisy, photographed, psnr
from scipy import ndimage


@pytest.fixture(params=["camera", "chelsea", "coffee"])
def photo(request, assets):
    return cv2.imread(assets / f"{request.param}.png", cv2.IMREAD_GRAYSCALE).astype(np.float32)


def by_anscombe(image, gain, offset, read_noise):
    """With the true parameters, and the inverse tabulated from the definition of its mean."""
    shift = 3 / 8 + (read_noise / gain) ** 2
    even = 2 * np.sqrt(np.maximum((image - offset) / gain + shift, 0))
    levels = np.linspace(0, 16, 200) ** 2
    samples = photographed(np.tile(levels, (5000, 1)), read_noise=read_noise / gain)
    means = 2 * np.sqrt(np.maximum(samples + shift, 0)).mean(axis=0)
    return offset + gain * np.interp(ks.denoise(even, sigma=1), means, levels)


@pytest.mark.parametrize(
    ("peak", "camera"), [(1, (1, 0, 0)), (30, (2, 100, 3)), (200, (0.25, 0, 0))]
)
def test_shot_noise_does_as_well_as_with_the_true_parameters(photo, peak, camera):
    photons = photo / 255 * peak
    truth, image = camera[0] * photons + camera[1], photographed(photons, *camera)
    found = ks.run("denoise", image)
    assert found.noise == "poisson"
    assert found.gain == pytest.approx(camera[0], rel=0.1)
    assert psnr(found.denoised, truth) > psnr(by_anscombe(image, *camera), truth) - 0.2


@pytest.mark.parametrize("quality", ["fast", "best"])
@pytest.mark.parametrize(("peak", "background"), [(100, 2), (3, 0.02), (1, 0.1), (5, 0)])
def test_cells_lose_their_noise(peak, background, quality):
    shape = cells((384, 384), 8, 35)
    truth, inside = peak * shape + background, shape > 0.99
    image = photographed(truth).astype(np.uint16)
    result = ks.denoise(image, dtype="f4", quality=quality)
    assert (result - truth)[inside].std() < (image - truth)[inside].std() / 4


@pytest.mark.parametrize("quality", ["fast", "best"])
@pytest.mark.parametrize("read_noise", [0, 1])
def test_brightness_is_kept_down_to_half_a_photon(quality, read_noise):
    image = photographed(np.outer(np.repeat([0.5, 1, 2, 4], 128), np.ones(256)), 1, 0, read_noise)
    result = ks.denoise(image, quality=quality)
    means = [a.reshape(4, 128, -1)[:, 24:-24].mean(axis=(1, 2)) for a in (result, image)]
    assert_allclose(*means, atol=0.025)


def test_the_report_has_the_cameras_figures(kasane):
    np.save(kasane.folder / "in.npy", photographed(50 * cells((512, 512), 14, 35) + 1, 2, 100, 3))
    report = kasane.json("denoise", "in.npy", "-o", "out.npy")
    assert report["noise"] == "poisson"
    found = [report[key] for key in ("gain", "offset", "read_noise")]
    assert_allclose(found, [2, 100, 3], atol=0.3, rtol=0.005)


def test_each_band_has_a_model_of_its_own():
    photons = 50 * cells((256, 256), 5, 30) + 1
    bands = np.dstack([photographed(photons, 3), noisy(photons, 5), photographed(photons)])
    found = ks.run("denoise", bands)
    assert_allclose(found.band_gains, [3, 0, 1], rtol=0.05)
    assert_array_equal(found.denoised[..., 1], ks.denoise(bands[..., 1], noise="gaussian"))


def test_a_given_camera_and_a_forced_fit_agree_on_an_even_field():
    image = photographed(np.full((200, 200), 1.5), 4)
    forced = ks.run("denoise", image, noise="poisson")
    assert forced.gain == pytest.approx(4, rel=0.1)
    assert_allclose(forced.denoised.mean(), ks.denoise(image, gain=4).mean(), rtol=0.01)


def test_holes_and_a_black_caption_stay_as_they_are():
    image = photographed(50 * cells((256, 256), 5, 30) + 1, 2, 100, 3)
    image[10:14, 20:90], image[100:120, 50:70] = 0, np.nan
    hidden = np.zeros(image.shape, bool)
    hidden[200:, :40] = True
    found = ks.run("denoise", np.ma.array(image, mask=hidden))
    kept = hidden | ~(image > 0)
    assert found.noise == "poisson"
    assert_array_equal(found.denoised.data[kept], image[kept])


@pytest.mark.parametrize(("sigma", "quality"), [(5, 75), (10, 50), (20, 60), (15, 90)])
def test_a_jpeg_does_as_well_as_with_the_best_sigma(photo, sigma, quality):
    image = as_jpeg(noisy(photo, sigma), quality)
    sigmas = sigma * np.linspace(0.7, 1.5, 9)
    best = max(psnr(ks.denoise(image, sigma=s, dtype="f4"), photo) for s in sigmas)
    assert psnr(ks.denoise(image, dtype="f4"), photo) > best - 0.3


@pytest.mark.parametrize("shot", [False, True])
def test_a_colour_jpeg_does_too(assets, shot):
    truth = ks.imread(assets / "coffee.png")
    image = as_jpeg(photographed(truth / 2, 2) if shot else noisy(truth, 15), 75)
    best = max(psnr(ks.denoise(image, sigma=s), truth) for s in range(10, 26, 2))
    assert psnr(ks.denoise(image), truth) > best - 0.3


def test_demosaiced_noise_is_found_to_be_coarse(assets):
    truth = ks.imread(assets / "coffee.png")
    rows, columns = np.indices(truth.shape[:2])
    mosaic = noisy(truth, 15)[rows, columns, rows % 2 + columns % 2].clip(0, 255)
    image = cv2.demosaicing(mosaic.astype(np.uint8), cv2.COLOR_BayerRGGB2RGB)
    found = ks.run("denoise", image)
    assert found.scale_sigmas[2] > 1.5 * ks.estimate_noise(image)[0]
    assert psnr(found.denoised, truth) > psnr(ks.denoise(image, noise="gaussian"), truth) + 1.5


@pytest.mark.parametrize("sigma", [3, 10, 25])
def test_white_noise_is_taken_for_that_even_if_it_is_clipped(photo, sigma):
    for image in noisy(photo, sigma), np.rint(noisy(photo, sigma)).clip(0, 255):
        assert_array_equal(ks.denoise(image), ks.denoise(image, noise="gaussian"))


@pytest.mark.parametrize("blur", [1, 2, 3])
def test_an_even_texture_is_not_taken_for_grain(blur):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(256, 256)), blur)
    truth = 40 * field / field.std()
    image = noisy(truth, 10)
    assert psnr(ks.denoise(image), truth) > psnr(ks.denoise(image, noise="gaussian"), truth) - 0.1


@pytest.mark.parametrize("blur", [0.7, 1.2])
def test_particles_are_not_taken_for_photons(blur):
    density = np.outer(np.linspace(0.005, 0.08, 256), np.ones(256))
    truth = 1000 * ndimage.gaussian_filter(photographed(density), blur) + 10
    image = noisy(truth, 3)
    assert psnr(ks.denoise(image), truth) > psnr(ks.denoise(image, noise="gaussian"), truth) - 0.5


@pytest.mark.parametrize("quality", ["fast", "best"])
@pytest.mark.parametrize("kind", ["text", "dots", "lines"])
def test_a_clean_drawing_on_black_is_not_taken_for_photons(kind, quality):
    image, random = np.zeros((256, 256), np.uint8), np.random.default_rng(0)
    for x, y, u, v in random.integers(0, 256, (25, 4)).tolist():
        if kind == "text":
            cv2.putText(image, "Kasane", (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255, 1, cv2.LINE_AA)
        elif kind == "lines":
            cv2.line(image, (x, y), (u, v), 255 - u // 2)
        else:
            image[tuple(random.normal([y, x], 15, (40, 2)).astype(int).T % 256)] = 255 - u // 2
    assert_array_equal(ks.denoise(image, quality=quality), image)


def test_tiles_share_the_model_of_the_whole(kasane):
    truth = np.tile(50 * cells((256, 256), 5, 30) + 1, (6, 6))
    np.save(kasane.folder / "in.npy", photographed(truth, 2, 100, 3))
    whole = kasane.json("denoise", "in.npy", "-o", "whole.npy")
    tiled = kasane.json("denoise", "in.npy", "-o", "tiled.npy", "--max-memory", "24M")
    assert (tiled["gain"], tiled["offset"]) == (whole["gain"], whole["offset"])


def test_the_devices_agree_on_shot_noise(gl):
    image = photographed(50 * cells((128, 128), 3, 20) + 1, 2, 100, 3)
    assert_allclose(ks.denoise(image, device="gl"), ks.denoise(image, device="cpu"), atol=0.01)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ("--sigma 3 --noise poisson", "has a gain instead"),
        ("--gain 2 --noise gaussian", "no gain"),
        ("--offset 100", "needs a gain"),
        ("--neighbours 2", "only the best quality"),
    ],
)
def test_options_that_contradict_each_other_are_refused(kasane, assets, options, saying):
    picture = assets / "camera.png"
    kasane.fails("denoise", picture, "-o", "o.png", *options.split(), saying=saying, status=2)
