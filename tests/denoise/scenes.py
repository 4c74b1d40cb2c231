"""What the tests of denoising share."""

import numpy as np


def psnr(image, truth, peak=255):
    return 10 * np.log10(peak**2 / np.mean((image.astype(np.float64) - truth) ** 2))
