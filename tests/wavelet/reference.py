"""The coefficients that Kasane promises, from PyWavelets and from JPEG 2000's integer formula."""

import numpy as np
import pywt

# PyWavelets' name, and how many coefficients its border adds before the first of ours.
CDF = {"cdf97": ("bior4.4", 2), "cdf53": ("bior2.2", 1)}


def reversible_53(lines):
    padded = np.pad(lines, [(2, 3)] + [(0, 0)] * (lines.ndim - 1), mode="reflect")
    evens = padded[::2]
    high = padded[1::2][: len(evens) - 1] - (evens[:-1] + evens[1:]) // 2
    low = evens[1:-1] + (high[:-1] + high[1:] + 2) // 4
    return low[: (len(lines) + 1) // 2], high[1 : 1 + len(lines) // 2]


def split(lines, wavelet):
    """The low and the high band along the first axis."""
    length = len(lines)
    if wavelet == "int53":
        return reversible_53(lines)
    if wavelet in CDF:
        name, skip = CDF[wavelet]
        low, high = pywt.dwt(lines, name, "reflect", axis=0)
        return low[skip:][: (length + 1) // 2] / 2**0.5, -high[skip:][: length // 2] * 2**0.5
    even = length - length % 2
    low, high = pywt.dwt(lines[:even], wavelet, "periodization", axis=0)
    return np.concatenate([low, lines[even:] * 2**0.5]), high


def coefficients(image, wavelet, levels, axes=(0, 1)):
    result = image.astype(np.int64 if wavelet == "int53" else np.float64)
    low = result
    for _ in range(levels):
        for lines in (low.swapaxes(0, axis) for axis in axes):
            if len(lines) > 1:
                lines[:] = np.concatenate(split(lines, wavelet))
        low = low[tuple(slice((n + 1) // 2 if i in axes else n) for i, n in enumerate(low.shape))]
    return result


def psnr(image, truth, peak=255):
    return 10 * np.log10(peak**2 / np.mean((image.astype(np.float64) - truth) ** 2))
