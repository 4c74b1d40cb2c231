"""The example programs against Halide, and against OpenCV where it has the same filter.

"Halide" is the best of its three autoschedulers. Every contestant fills a given array.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import kasane
import numpy as np
from compare import ROOT, THREADS, Array, Call

from . import halide_programs
from .job import (
    ALL_ROUTES,
    ISA,
    Command,
    Job,
    Operation,
    aligned,
    compiled,
    describe,
    photograph,
    sizes,
)

SIZE = 3840, 2400
EDGE = cv2.BORDER_REPLICATE
IN_OPENCV: dict[str, Callable[[Array, Array], object]] = {
    "greyscale": lambda image, out: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY, out),
    "threshold": lambda image, out: cv2.threshold(image, 128, 255, cv2.THRESH_BINARY, out),
    "box_blur": lambda image, out: cv2.blur(image, (5, 5), out, borderType=EDGE),
    "gaussian": lambda image, out: cv2.GaussianBlur(image, (5, 5), 0, out, borderType=EDGE),
    "median": lambda image, out: cv2.medianBlur(image, 3, out),
    "harris": lambda image, out: cv2.cornerHarris(image, 3, 3, 0.04, out, EDGE),
    "equalise": lambda image, out: cv2.equalizeHist(image, out),
    "integral_image": lambda image, _: cv2.integral(image),
}
# For each result, where the arithmetic outweighs the memory: operations times their bytes.
ARITHMETIC = {"bilateral": 49 * 12 * 4, "median": 18, "harris": 30 * 4, "gaussian": 12 * 2}
SCRIPT = (
    "import cv2; cv2.imwrite('theirs.png', cv2.GaussianBlur(cv2.imread('in.png', 0), (5, 5), 0))"
)


def source_of(name: str) -> Path:
    return next((ROOT / "examples/programs").glob(f"{name}.*"))


def input_for(name: str, size: tuple[int, int] = SIZE) -> Array:
    if name == "cfar":
        return aligned(np.abs(photograph(size, "float")).ravel() + np.float32(1))
    if name == "projection":
        return aligned(photograph((4096, 4096), "16-bit").reshape(256, 256, 256))
    return photograph(size, "colour" if name == "greyscale" else "8-bit")


def in_halide(name: str, image: Array, expected: Array) -> dict[str, Call]:
    calls = {}
    inside = (slice(2, -2),) * expected.ndim  # Harris repeats the edge of its products
    tolerance = 1e-5 * np.ptp(expected) if expected.dtype.kind == "f" else name == "bilateral"
    for scheduler in ("hand", *halide_programs.AUTOSCHEDULERS):
        theirs = aligned(np.zeros_like(expected))
        call = halide_programs.build(name, scheduler, image, theirs, THREADS, ISA)
        call()
        if np.abs(theirs[inside].astype(float) - expected[inside]).max() > tolerance:
            raise RuntimeError(f"{name} differs from Halide's, scheduled by {scheduler}")
        calls["Halide by hand" if scheduler == "hand" else f"Halide/{scheduler}"] = call
    return calls


def program(name: str, size: tuple[int, int] = SIZE) -> Job:
    image = input_for(name, size)
    loaded = kasane.load(source_of(name), device="cpu", tuned=False)
    result = aligned(loaded(image))
    peers = in_halide(name, image, result)
    if name in IN_OPENCV:
        peers["OpenCV"] = partial(IN_OPENCV[name], image, aligned(result))
    return Job(
        describe(image),
        partial(loaded, image, out=result),
        peers,
        traffic=image.nbytes + result.nbytes,
        arithmetic=result.size * ARITHMETIC.get(name, 0),
        c=lambda engine: engine.program(bytes(source_of(name)), image, result),
        command=Command({"in.png": image}, f"run {source_of(name)} in.png -o ours.png", SCRIPT),
    )


def optical_flow() -> Job:
    before = input_for("optical_flow")
    after = aligned(np.roll(before, (3, -5), (0, 1)))
    loaded = kasane.load(source_of("optical_flow"), device="cpu", tuned=False)
    result = loaded(before, after)
    padded, theirs = np.pad(after, 8, "edge"), np.zeros_like(result)
    match_blocks = compiled(Path(__file__).with_name("block_search.c")).match_blocks
    by_hand = partial(match_blocks, before.ctypes, padded.ctypes, *SIZE, theirs.ctypes)
    by_hand()
    np.testing.assert_array_equal(theirs, result)
    return Job(
        describe(before),
        partial(loaded, before, after, out=result),
        {"a SAD loop by hand": by_hand},
        traffic=2 * before.nbytes,
        arithmetic=before.size * 17 * 17,
    )


def guided_in_opencv(image: Array, out: Array) -> Call:
    """From box filters, as cv2.ximgproc.guidedFilter is not in the main package."""
    guide, mean, a, b, spare = (aligned(image.astype(np.float32)) for _ in range(5))
    window, real = (9, 9), cv2.CV_32F

    def call() -> None:
        cv2.boxFilter(image, real, window, mean, borderType=EDGE)
        cv2.sqrBoxFilter(image, real, window, a, borderType=EDGE)
        cv2.subtract(a, cv2.multiply(mean, mean, spare), a)
        cv2.divide(a, cv2.add(a, np.array([25.0**2]), spare), a)
        cv2.subtract(mean, cv2.multiply(a, mean, spare), b)
        np.copyto(guide, image)
        cv2.multiply(cv2.boxFilter(a, real, window, spare, borderType=EDGE), guide, spare)
        cv2.add(spare, cv2.boxFilter(b, real, window, mean, borderType=EDGE), out, dtype=cv2.CV_8U)

    return call


ONLY_IN_OPENCV: dict[str, Callable[[Array, Array], Call]] = {
    "canny": lambda image, out: partial(cv2.Canny, image, 50, 150, out),
    "demosaic": lambda image, out: partial(cv2.cvtColor, image, cv2.COLOR_BayerRGGB2RGB, out),
    "guided_filter": guided_in_opencv,
}


def against_opencv(name: str) -> Job:
    image = input_for(name)
    loaded = kasane.load(source_of(name), device="cpu", tuned=False)
    result = aligned(loaded(image))
    theirs = aligned(np.zeros_like(result))
    call = ONLY_IN_OPENCV[name](image, theirs)
    call()
    inside = np.s_[1:-1, 1:-1]  # OpenCV's demosaicing copies the outermost pixels
    np.testing.assert_allclose(result[inside], theirs[inside], 0, int(name == "guided_filter"))
    return Job(
        describe(image),
        partial(loaded, image, out=result),
        {"OpenCV": call},
        traffic=image.nbytes + result.nbytes,
    )


OPERATIONS = {
    "run gaussian": Operation(
        partial(program, "gaussian"), ALL_ROUTES, sizes((128, 128), (1511, 1009), (8192, 6000))
    ),
    **{
        f"run {name}": Operation(partial(program, name))
        for name in halide_programs.PROGRAMS
        if name != "gaussian"
    },
    **{f"run {name}": Operation(partial(against_opencv, name)) for name in ONLY_IN_OPENCV},
    "run optical_flow": Operation(optical_flow),
}
