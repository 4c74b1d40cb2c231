"""The wavelet transform against PyWavelets, and denoising against scikit-image."""

from functools import partial
from typing import Any

import cv2
import kasane
import numpy as np
import pywt
from compare import Array
from skimage.restoration import denoise_wavelet

from .job import ALL_ROUTES, Command, Job, Operation, describe, kinds, photograph, sizes

THEIR_ARGUMENTS = {"cdf97": ("bior4.4", "reflect"), "db4": ("db4", "periodization")}
# For each sample: four lifting steps of two operations on half the samples, twice, over all levels.
LIFTING_OPERATIONS = 8 * 4 / 3
CYCLE_SPINS = 4

DWT_SCRIPT = """import numpy, pywt
bands = pywt.wavedec2(numpy.load("in.npy"), "bior4.4", "reflect", 5)
numpy.save("theirs.npy", pywt.coeffs_to_array(bands)[0])"""
IDWT_SCRIPT = """import numpy, pywt
array = numpy.load("in.npy")
bands, (rows, columns) = [], array.shape
for _ in range(5):
    y, x = rows // 2, columns // 2
    bands.insert(0, (array[y:rows, :x], array[:y, x:columns], array[y:rows, x:columns]))
    rows, columns = y, x
numpy.save("theirs.npy", pywt.waverec2([array[:y, :x], *bands], "bior4.4", "periodization"))"""
DENOISE_SCRIPT = """import cv2, skimage.restoration
clean = skimage.restoration.denoise_wavelet(cv2.imread("in.png", 0).astype("f4"))
cv2.imwrite("theirs.png", cv2.convertScaleAbs(clean))"""


def transform(
    inverse: bool, size: tuple[int, int] = (1920, 1088), kind: str = "float", wavelet: str = "cdf97"
) -> Job:
    image = photograph(size, kind)
    levels = 5 if min(size) > 512 else 3
    options: dict[str, Any] = {"wavelet": wavelet, "levels": levels}
    bands = kasane.dwt(image, device="cpu", **options)
    name, mode = THEIR_ARGUMENTS[wavelet]

    def their_forward() -> object:
        # Left to itself, PyWavelets would widen integers to float64, and take longer.
        return pywt.wavedec2(image.astype(np.float32, copy=False), name, mode, levels, (0, 1))

    def their_inverse(theirs: object) -> Array:
        result: Array = pywt.waverec2(theirs, name, mode, (0, 1))
        if image.dtype.kind == "f":
            return result
        np.rint(result, out=result)
        return result.clip(0, np.iinfo(image.dtype).max, out=result).astype(image.dtype)

    verb = "idwt" if inverse else "dwt"
    source, result = (bands, image) if inverse else (image, bands)
    return Job(
        f"{describe(image)}, {levels} levels",
        partial(kasane.idwt, bands, dtype=image.dtype, device="cpu", **options)
        if inverse
        else partial(kasane.dwt, image, device="cpu", **options),
        {"PyWavelets": partial(their_inverse, their_forward()) if inverse else their_forward},
        traffic=image.nbytes + bands.nbytes,
        arithmetic=bands.nbytes * LIFTING_OPERATIONS,
        c=lambda engine: engine.bind(
            f"ks_{verb}", source, result, engine.options("dwt", **options)
        ),
        command=Command(
            {"in.npy": source},
            f"{verb} in.npy -o ours.npy --levels=5",
            IDWT_SCRIPT if inverse else DWT_SCRIPT,
        ),
    )


def denoise(size: tuple[int, int] = (1920, 1080), kind: str = "8-bit") -> Job:
    noisy = photograph(size, kind, noise=20)
    axis = -1 if noisy.ndim == 3 else None
    return Job(
        describe(noisy),
        partial(kasane.denoise, noisy, device="cpu"),
        {
            "scikit-image": lambda: denoise_wavelet(
                noisy.astype("f4", copy=False), channel_axis=axis
            )
        },
        traffic=2 * noisy.nbytes,
        arithmetic=4 * noisy.size * 2 * LIFTING_OPERATIONS * CYCLE_SPINS,
        c=lambda engine: engine.bind("ks_denoise", noisy, noisy.copy(), None),
        command=Command({"in.png": noisy}, "denoise in.png -o ours.png", DENOISE_SCRIPT),
    )


def denoise_best(size: tuple[int, int] = (800, 600)) -> Job:
    """Non-local means is the nearest peer that is free to use, and removes less of the noise."""
    noisy = photograph(size, "8-bit", noise=20)
    return Job(
        describe(noisy),
        partial(kasane.denoise, noisy, quality="best", device="cpu"),
        {"OpenCV non-local means": partial(cv2.fastNlMeansDenoising, noisy, h=20)},
        traffic=2 * noisy.nbytes,
        c=lambda engine: engine.bind(
            "ks_denoise", noisy, noisy.copy(), engine.options("denoise", quality="best")
        ),
    )


SIZES = sizes((128, 128), (1511, 1009), (4096, 4096))
COLOUR: dict[str, Any] = {"colour": {"size": (800, 600), "kind": "float colour"}}
DB4 = {"db4": {"wavelet": "db4"}}
OPERATIONS = {
    "dwt": Operation(
        partial(transform, False),
        ALL_ROUTES,
        SIZES | kinds("8-bit", "16-bit", "float64") | COLOUR | DB4,
    ),
    "idwt": Operation(
        partial(transform, True), ("C", "command", "AVX2"), SIZES | kinds("8-bit") | COLOUR | DB4
    ),
    "denoise": Operation(denoise, ALL_ROUTES, SIZES | kinds("16-bit", "float", "colour")),
    "denoise best": Operation(denoise_best, ("C", "AVX2"), {"tiny": {"size": (128, 128)}}),
}
