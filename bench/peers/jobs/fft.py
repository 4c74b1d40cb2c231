"""The 2-D FFT in single precision, against FFTW with measured plans, OpenCV and SciPy."""

import ctypes
import math
from functools import partial

import cv2
import kasane
import numpy as np
import scipy.fft
from compare import THREADS, Array, Call

from .job import ISA, Job, Operation, aligned, describe, kinds, photograph, sizes

MEASURE = 0
FORWARD = -1
PLANNING_SECONDS = 0.5


def fftw_plan(name: str, threads: int, source: Array, result: Array) -> Call:
    fftw = ctypes.CDLL("libfftw3f.so.3", ctypes.RTLD_GLOBAL)
    teams = ctypes.CDLL("libfftw3f_omp.so.3")
    teams.fftwf_init_threads()
    teams.fftwf_plan_with_nthreads(threads)
    fftw.fftwf_set_timelimit(ctypes.c_double(PLANNING_SECONDS))
    planner, shape, flags = {
        "rfft2": (fftw.fftwf_plan_dft_r2c_2d, source.shape, [MEASURE]),
        "irfft2": (fftw.fftwf_plan_dft_c2r_2d, result.shape, [MEASURE]),
        "fft2": (fftw.fftwf_plan_dft_2d, source.shape, [FORWARD, MEASURE]),
    }[name]
    planner.restype = ctypes.c_void_p
    # Zeros, because planning and the inverse overwrite their input.
    arrays = [aligned(np.zeros(source.shape, np.result_type(source, "f4"))), aligned(result)]
    plan = planner(*shape, *(ctypes.c_void_p(array.ctypes.data) for array in arrays), *flags)
    return lambda: arrays and fftw.fftwf_execute(ctypes.c_void_p(plan))


def fft(name: str, size: tuple[int, int] = (1024, 1024), kind: str = "float") -> Job:
    image = photograph(size, kind)
    floats = image.astype(np.float32)
    source = {"rfft2": image, "irfft2": scipy.fft.rfft2(floats), "fft2": floats + 1j}[name]
    result = getattr(kasane, name)(source, device="cpu")
    expected = getattr(scipy.fft, name)(source)
    np.testing.assert_allclose(result, expected, atol=1e-5 * np.abs(expected).max())

    # OpenCV is fastest with its own packing of a real image's spectrum.
    theirs = np.dstack([floats, floats]) if name == "fft2" else floats
    flags = cv2.DFT_INVERSE | cv2.DFT_REAL_OUTPUT if name == "irfft2" else 0
    peers: dict[str, Call] = {
        "OpenCV": partial(cv2.dft, theirs, theirs.copy(), flags),
        "SciPy": partial(getattr(scipy.fft, name), source, workers=THREADS),
    }
    if ISA != "sse4.2":  # FFTW cannot be kept from AVX
        peers |= {f"FFTW/{count}": fftw_plan(name, count, source, result) for count in {1, THREADS}}
    return Job(
        describe(image),
        partial(getattr(kasane, name), source, device="cpu"),
        peers,
        traffic=source.nbytes + result.nbytes,
        # A butterfly of radix 2 is six multiply-adds on four floats.
        arithmetic=1.5 * theirs.nbytes * math.log2(image.size),
        c=lambda engine: engine.bind(f"ks_{name[:-1]}", source, result),
    )


SIZES = sizes((128, 128), (1009, 1009), (4096, 4096))
OPERATIONS = {
    "rfft2": Operation(
        partial(fft, "rfft2"),
        ("C", "one thread", "AVX2", "SSE4.2"),
        SIZES | {"video": {"size": (1920, 1080)}} | kinds("8-bit"),
    ),
    "irfft2": Operation(partial(fft, "irfft2")),
    "fft2": Operation(partial(fft, "fft2")),
}
