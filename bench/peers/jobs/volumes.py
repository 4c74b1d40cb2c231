"""Volumes: their shift against scikit-image, and their FFT against SciPy."""

from functools import partial

import kasane
import numpy as np
import scipy.fft
import scipy.ndimage
from compare import THREADS, Array
from skimage.registration import phase_cross_correlation

from .job import Job, Operation, aligned

SHIFT = (2.37, -6.58, 4.21)  # z, y, x
PRECISION = 0.03  # voxels
UPSAMPLING = 20  # the least round factor whose steps are that fine
USUAL = (64, 256, 256)


def specimen(size: tuple[int, ...], noise: float) -> list[Array]:
    """Two views of a periodic texture. It has no edges, which would bias scikit-image."""
    random = np.random.default_rng(size)
    spectrum = scipy.ndimage.fourier_gaussian(scipy.fft.fftn(random.standard_normal(size)), 1)
    views = [
        scipy.fft.ifftn(s).real for s in (spectrum, scipy.ndimage.fourier_shift(spectrum, SHIFT))
    ]
    return [
        aligned((v / v.std() + noise * random.standard_normal(size)).astype(np.float32))
        for v in views
    ]


def label(volume: Array) -> str:
    return "×".join(map(str, volume.shape[::-1])) + f" {volume.dtype}"  # noqa: RUF001


def register(size: tuple[int, ...] = USUAL, noise: float = 0.1) -> Job:
    pair = specimen(size, noise)
    ours = partial(kasane.register, *pair, axes="ZYX", device="cpu")

    def theirs() -> Array:
        with scipy.fft.set_workers(THREADS):
            found = phase_cross_correlation(*pair, upsample_factor=UPSAMPLING, normalization=None)
        return -np.asarray(found[0])

    found = ours()
    for shift in np.array([found.dz, found.dy, found.dx], float), theirs():
        np.testing.assert_allclose(shift, SHIFT, atol=PRECISION)
    if not found.ok:
        raise RuntimeError("the volumes were not matched")
    return Job(label(pair[0]), ours, {"scikit-image": theirs}, traffic=2 * pair[0].nbytes)


def transform(size: tuple[int, ...] = USUAL) -> Job:
    volume = specimen(size, 0.1)[0]
    ours = partial(kasane.rfftn, volume, device="cpu")
    theirs = partial(scipy.fft.rfftn, volume, workers=THREADS)
    expected = theirs()
    np.testing.assert_allclose(ours(), expected, atol=1e-5 * np.abs(expected).max())
    return Job(label(volume), ours, {"SciPy": theirs}, traffic=volume.nbytes + expected.nbytes)


OPERATIONS = {
    "register volume": Operation(
        register,
        ("one thread", "AVX2"),
        {
            "small": {"size": (32, 128, 128)},
            "large": {"size": (60, 512, 512)},
            "noisy": {"noise": 1},
        },
    ),
    "rfftn": Operation(transform),
}
