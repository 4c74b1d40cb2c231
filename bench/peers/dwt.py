"""The wavelet transform beside PyWavelets: speed, memory and agreement."""

import ctypes
import runpy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pywt
from compare import ASSETS, THREADS, print_table, side_by_side
from skimage.io import imread

from engine import ROOT, Array, Engine

reference = runpy.run_path(str(ROOT / "tests/wavelet/reference.py"))["coefficients"]
THEIR_ARGUMENTS = {"cdf97": ("bior4.4", "reflect"), "db4": ("db4", "periodization")}


class Job(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    wavelet: str
    levels: int


JOBS = [
    Job((4096, 4096), "float32", "cdf97", 5),
    Job((4096, 4096), "float32", "db4", 5),
    Job((600, 800, 3), "float32", "cdf97", 5),
    Job((600, 800, 3), "uint8", "cdf97", 1),
    Job((600, 800, 3), "float32", "db4", 3),
    Job((1009, 1511), "uint16", "cdf97", 4),
    Job((128, 128), "float32", "cdf97", 3),
]


def picture(shape: tuple[int, ...], dtype: str) -> Array:
    photo = imread(ASSETS / "coffee.png")
    tiled = np.tile(photo, (shape[0] // 400 + 1, shape[1] // 600 + 1, 1))[: shape[0], : shape[1]]
    return np.ascontiguousarray(tiled if len(shape) == 3 else tiled[..., 1], dtype)


def speeds(job: Job) -> Iterator[list[object]]:
    engine = Engine(threads=THREADS)
    engine.library.ks_context_peak_memory.restype = ctypes.c_size_t
    options = engine.options("dwt", wavelet=job.wavelet, levels=job.levels)
    image = picture(job.shape, job.dtype)
    restored = image.copy()
    floats = image.astype(np.float32)
    bands = floats.copy()
    copied = floats.copy()
    name, mode = THEIR_ARGUMENTS[job.wavelet]

    def their_forward() -> object:
        # Left to itself, PyWavelets would widen integers to float64, and take longer.
        return pywt.wavedec2(image.astype(np.float32, copy=False), name, mode, job.levels, (0, 1))

    def their_inverse() -> object:
        result = pywt.waverec2(theirs, name, mode, (0, 1))
        if image.dtype == np.float32:
            return result
        np.rint(result, out=result)
        return result.clip(0, np.iinfo(image.dtype).max, out=result).astype(image.dtype)

    theirs = their_forward()
    times = side_by_side(
        {
            "forward": lambda: engine.call("ks_dwt", image, bands, options),
            "their forward": their_forward,
            "inverse": lambda: engine.call("ks_idwt", bands, restored, options),
            "their inverse": their_inverse,
            "copy": lambda: np.copyto(copied, floats),
        }
    )
    extra = engine.library.ks_context_peak_memory(engine.context) / bands.nbytes
    size = "x".join(map(str, (job.shape[1], job.shape[0], *job.shape[2:])))
    for way in ("forward", "inverse"):
        ours, peer = times[way], times[f"their {way}"]
        label = f"{size} {job.dtype}, {job.wavelet}, {job.levels}, {way}"
        yield [label, ours, peer, peer / ours, ours / times["copy"], extra]


def errors(device: str, shader: str, wavelet: str) -> list[object]:
    engine = Engine(device)
    options = engine.options("dwt", wavelet=wavelet, levels=5, shader=shader)
    image = picture((599, 801) if "53" in wavelet or "97" in wavelet else (608, 800), "uint8")
    bands = np.empty(image.shape, np.int32 if wavelet == "int53" else np.float32)
    restored = np.empty(image.shape, np.float32)
    engine.call("ks_dwt", image, bands, options)
    engine.call("ks_idwt", bands, restored, options)
    expected = reference(image, wavelet, 5)
    mismatch = np.abs(bands - expected).max() / np.ptp(expected)
    return [device, shader, wavelet, float(mismatch), float(np.abs(restored - image).max())]


def agreement() -> Iterator[list[object]]:
    cdf = ["cdf97", "cdf53", "int53"]
    orthogonal = ["haar", "db4", "db10", "sym8", "coif3"]
    yield from (errors("cpu", "auto", wavelet) for wavelet in cdf + orthogonal)
    try:
        yield from (errors("gl", "compute", wavelet) for wavelet in cdf + orthogonal)
        yield from (errors("gl", form, wavelet) for form in ("split", "lut") for wavelet in cdf)
    except RuntimeError as failure:
        print(f"\nOpenGL: {failure}")


if __name__ == "__main__":
    print_table(
        f"Wavelet transform into a given output, {THREADS} threads",
        ["image, wavelet, levels", "ms", "PyWavelets, ms", "ratio", "copies", "extra images"],
        (row for job in JOBS for row in speeds(job)),
    )
    print_table(
        "Largest errors at 5 levels of 8-bit data",
        ["device", "shader", "wavelet", "against PyWavelets, of the range", "round trip"],
        agreement(),
    )
