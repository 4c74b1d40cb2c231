"""Default denoising on large photographs, as 8-bit files whose noise is clipped."""

import numpy as np
import pytest
from scenes import psnr
from skimage import io
from skimage.restoration import denoise_wavelet


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("name", ["dsilva", "pier", "spacex"])
def test_the_defaults_beat_scikit_images_by_a_decibel(kasane, data, name, grey):
    truth = io.imread(data / "photos" / f"{name}.jpg")[::2, ::2]
    truth = truth[..., 1] if grey else truth
    noise = np.random.default_rng(1).normal(0, 20, truth.shape)
    image = np.rint(truth + noise).clip(0, 255).astype(np.uint8)
    np.save(kasane.folder / "in.npy", image)
    kasane.run("denoise", "in.npy", "-o", "out.png")
    theirs = 255 * denoise_wavelet(image, channel_axis=None if grey else -1)
    assert psnr(io.imread(kasane.folder / "out.png"), truth) > psnr(theirs, truth) + 1
