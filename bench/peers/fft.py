"""The 2-D FFT against FFTW in single precision, with measured plans and aligned arrays.

FFTW is timed on one thread and on two, and the faster counts. Kasane's time includes planning.
"""

import ctypes
import statistics
from collections.abc import Callable, Iterator

import numpy as np
from compare import THREADS, print_table, side_by_side

from engine import Array, Engine, view

SIZES = [(128, 128), (256, 256), (300, 211), (512, 512), (1009, 1009), (1024, 1024), (1920, 1080)]
SIZES += [(2000, 2000), (4096, 4096)]
MEASURE = 0
FORWARD = -1

fftw = ctypes.CDLL("libfftw3f.so.3", ctypes.RTLD_GLOBAL)
fftw_threads = ctypes.CDLL("libfftw3f_omp.so.3")


def aligned(shape: tuple[int, ...]) -> Array:
    spare = np.zeros(int(np.prod(shape)) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: spare.size - 16].reshape(shape)


def plan(kind: str, threads: int, source: Array, result: Array) -> Callable[[], object]:
    planner, image, flags = {
        "rfft": (fftw.fftwf_plan_dft_r2c_2d, source, [MEASURE]),
        "irfft": (fftw.fftwf_plan_dft_c2r_2d, result, [MEASURE]),
        "fft": (fftw.fftwf_plan_dft_2d, source, [FORWARD, MEASURE]),
    }[kind]
    planner.restype = ctypes.c_void_p
    fftw_threads.fftwf_plan_with_nthreads(threads)
    arrays = [ctypes.c_void_p(array.ctypes.data) for array in (source, result)]
    made = ctypes.c_void_p(planner(*image.shape[:2], *arrays, *flags))
    return lambda: fftw.fftwf_execute(made)


def measure(engine: Engine, kind: str, width: int, height: int) -> tuple[float, float, float]:
    """Kasane's time, FFTW's, and how far their results differ."""
    real, half, full = (height, width), (height, width // 2 + 1, 2), (height, width, 2)
    shapes = {"rfft": (real, half), "irfft": (half, real), "fft": (full, full)}[kind]
    source, theirs, ours, spent = (aligned(shapes[i]) for i in (0, 1, 1, 0))
    plans = {f"FFTW {threads}": plan(kind, threads, spent, theirs) for threads in (1, THREADS)}
    source[...] = spent[...] = np.random.default_rng(1).normal(size=source.shape)
    images = view(source), view(ours)

    def transform() -> None:
        engine.call(f"ks_{kind}", *images)

    transform()
    plans["FFTW 1"]()
    expected = theirs / (width * height if kind == "irfft" else 1)
    difference = float(np.abs(ours - expected).max() / np.abs(expected).max())
    if kind == "irfft":
        spent[...] = 0  # FFTW overwrites this input, and repeating that would overflow
    times = side_by_side({"Kasane": transform, **plans}, rounds=3, seconds=0.03)
    return times["Kasane"], min(times[name] for name in plans), difference


def rows(engine: Engine, kind: str) -> Iterator[list[object]]:
    ratios = []
    for width, height in SIZES:
        ours, theirs, difference = measure(engine, kind, width, height)
        ratios.append(theirs / ours)
        yield [f"{width}x{height}", ours, theirs, ratios[-1], difference]
    yield ["geometric mean", "", "", statistics.geometric_mean(ratios), ""]


def main() -> None:
    fftw_threads.fftwf_init_threads()
    fftw.fftwf_set_timelimit(ctypes.c_double(1))
    engine = Engine(threads=THREADS)
    heading = ["size", "Kasane ms", "FFTW ms", "times faster", "largest difference"]
    for kind in ("rfft", "irfft", "fft"):
        print_table(f"{kind}, {THREADS} threads", heading, rows(engine, kind))


if __name__ == "__main__":
    main()
