"""What a Python call costs over the C call: python bench/python/overhead.py [SIDE...]

C writes into memory that it already has. Python returns a new array each time. The two alternate,
and each figure is the best of the rounds.
"""

import ctypes
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "build/python"))

import kasane  # noqa: E402

PROGRAM = ROOT / "examples/programs/threshold.ksn"
ROUNDS = 9
SECONDS_PER_ROUND = 0.005


def build_calls() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = ROOT / "build/lib"
        source = Path(__file__).with_name("calls.c")
        flags = ["-O2", "-shared", "-fPIC", f"-I{ROOT}/engine/include", f"-L{library}", "-lkasane"]
        output = f"{folder}/calls.so"
        subprocess.run(["cc", source, *flags, f"-Wl,-rpath,{library}", "-o", output], check=True)
        calls = ctypes.CDLL(output)
    calls.seconds_per_call.restype = ctypes.c_double
    return calls


def in_python(call: Callable[[], object], repeats: int) -> float:
    _ = call()
    start = time.perf_counter()
    for _ in range(repeats):
        _ = call()
    return (time.perf_counter() - start) / repeats


def compare(calls: ctypes.CDLL, side: int) -> None:
    scene = np.pad(kasane.imread(ROOT / "assets/camera.png"), (0, side), "symmetric")
    a, b = (scene[100 : 100 + side, x : x + side].copy() for x in (200, 203))
    result = np.zeros((side, side), np.float32)
    memory = (ctypes.c_void_p * 3)(*(array.ctypes.data for array in (a, b, result)))
    program = kasane.load(PROGRAM)
    matrix = np.array([[1, 0, 0.5], [0, 1, 0.5]])
    jobs: dict[str, Callable[[], object]] = {
        "dwt": lambda: kasane.dwt(a, wavelet="cdf97", levels=3),
        "denoise": lambda: kasane.denoise(a),
        "warp": lambda: kasane.warp(a, matrix),
        "register": lambda: kasane.register(a, b),
        "stereo": lambda: kasane.stereo(a, b, max_disparity=15),
        "program": lambda: program(a),
    }
    for name, job in jobs.items():
        repeats = 1 + int(SECONDS_PER_ROUND / in_python(job, 2))
        c = python = float("inf")
        for _ in range(ROUNDS):
            c = min(c, calls.seconds_per_call(name.encode(), side, memory, bytes(PROGRAM), repeats))
            python = min(python, in_python(job, repeats))
        assert c > 0, f"{name} failed in C"
        figures = (
            f"{1e6 * c:10.1f} {1e6 * python:10.1f} {1e6 * (python - c):+9.1f} {python / c:6.2f}"
        )
        print(f"{name:9} {side:5} {figures}")


if __name__ == "__main__":
    print(f"{'':9} {'side':>5} {'C, us':>10} {'Python, us':>10} {'more, us':>9} {'ratio':>6}")
    library = build_calls()
    for size in sys.argv[1:] or ["32", "4096"]:
        compare(library, int(size))
