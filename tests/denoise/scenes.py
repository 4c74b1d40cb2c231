"""What the tests of denoising share."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage


def psnr(image, truth, peak=255):
    return 10 * np.log10(peak**2 / np.mean((image.astype(np.float64) - truth) ** 2))


def noisy(image, sigma):
    return (image + np.random.default_rng(1).normal(0, sigma, image.shape)).astype(np.float32)


def cells(shape, count, radius):
    """Round cells of 1 on a background of 0, with soft edges."""
    seeds = np.ones(shape)
    seeds[tuple(np.random.default_rng(0).integers(0, side, count) for side in shape)] = 0
    return ndimage.gaussian_filter((ndimage.distance_transform_edt(seeds) < radius) * 1.0, 1.5)


def photographed(photons, gain=1, offset=0, read_noise=0):
    random = np.random.default_rng(2)
    read = random.normal(0, read_noise, photons.shape)
    return (gain * random.poisson(photons) + offset + read).astype(np.float32)


def as_jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(np.rint(image).clip(0, 255).astype(np.uint8)).save(
        file, "jpeg", quality=quality
    )
    return np.asarray(Image.open(file))
