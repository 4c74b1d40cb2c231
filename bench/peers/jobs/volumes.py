"""Registering, moving and transforming volumes, against scikit-image, OpenCV and SciPy."""

from dataclasses import replace
from functools import partial

import cv2
import kasane
import numpy as np
import scipy.fft
import scipy.ndimage
from compare import THREADS, Array
from skimage.registration import phase_cross_correlation

from .c_api import struct
from .job import Command, Job, Operation, aligned, describe_axes

SHIFT = (2.37, -6.58, 4.21)  # z, y, x
PRECISION = 0.03  # voxels
UPSAMPLING = 20  # the least round factor whose steps are that fine
USUAL = (64, 256, 256)
SCRIPT = f"""import numpy, skimage.registration as peer
pair = numpy.load("a.npy"), numpy.load("b.npy")
peer.phase_cross_correlation(*pair, upsample_factor={UPSAMPLING}, normalization=None)"""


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
    return Job(
        describe_axes(pair[0]),
        ours,
        {"scikit-image": theirs},
        traffic=2 * pair[0].nbytes,
        c=lambda engine: engine.bind(
            "ks_register_volume", *map(engine.volume, pair), None, struct()
        ),
        command=Command(
            {"a.npy": pair[0], "b.npy": pair[1]}, "register a.npy b.npy --axes=ZYX", SCRIPT
        ),
    )


def warp(size: tuple[int, ...] = (45, 380, 410)) -> Job:
    """Linear along each axis."""
    volume = aligned(np.random.default_rng(size).random(size, np.float32))
    matrix = np.column_stack([np.eye(2), SHIFT[:0:-1]])
    motion = replace(kasane.register(volume[0], volume[0]), matrix=matrix, dz=SHIFT[0])
    (whole, part), result = divmod(SHIFT[0], 1), volume.copy()

    def theirs() -> None:
        for z, target in zip(range(int(whole), len(volume) - 1), result, strict=False):
            between = cv2.addWeighted(volume[z], 1 - part, volume[z + 1], part, 0)
            cv2.warpAffine(
                between, matrix, size[:0:-1], target, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            )

    ours = partial(kasane.warp, volume, motion, axes="ZYX", interpolation="linear", device="cpu")
    return Job(describe_axes(volume), ours, {"OpenCV": theirs}, traffic=2 * volume.nbytes)


def transform(name: str, size: tuple[int, ...] = USUAL) -> Job:
    volume = aligned(np.random.default_rng(size).standard_normal(size, np.float32))
    source = scipy.fft.rfftn(volume) if name == "irfftn" else volume
    ours = partial(getattr(kasane, name), source, device="cpu")
    theirs = partial(getattr(scipy.fft, name), source, workers=THREADS)
    expected = theirs()
    np.testing.assert_allclose(ours(), expected, atol=1e-5 * np.abs(expected).max())
    rows = [array.reshape(-1, array.shape[-1]) for array in (source, expected)]
    return Job(
        describe_axes(volume),
        ours,
        {"SciPy": theirs},
        traffic=source.nbytes + expected.nbytes,
        c=lambda engine: engine.bind(f"ks_{name}", rows[0], size[0], rows[1]),
    )


OPERATIONS = {
    "register volume": Operation(
        register,
        ("C", "command", "one thread", "AVX2"),
        {
            "small": {"size": (32, 128, 128)},
            "large": {"size": (60, 512, 512)},
            "noisy": {"noise": 1},
        },
    ),
    "warp volume": Operation(warp, (), {"tiny": {"size": (20, 64, 64)}}),
    "rfftn": Operation(
        partial(transform, "rfftn"), ("C", "AVX2"), {"odd": {"size": (45, 190, 210)}}
    ),
    "irfftn": Operation(partial(transform, "irfftn"), ()),
}
