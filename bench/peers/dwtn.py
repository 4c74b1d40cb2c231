"""Signals, volumes and stationary transforms beside PyWavelets. With the argument `one-thread`, in
processor time, which a busy machine disturbs less."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import kasane
import numpy as np
import pywt
from compare import THREADS, Array, print_table, side_by_side
from kasane.compat import pywt as compat

ONE_THREAD = sys.argv[1:] == ["one-thread"]
CPU: dict[str, Any] = {"device": "cpu", "threads": 1 if ONE_THREAD else THREADS}
# The call and its inverse, the shape, the levels, and the same axes for kasane.dwt().
JOBS = [
    ("wavedec", "waverec", (1000,), 5, "X"),
    ("wavedec", "waverec", (1 << 20,), 5, "X"),
    ("wavedec", "waverec", (10_000_001,), 5, "X"),
    ("wavedec", "waverec", (1000, 2001), 5, "X"),
    ("wavedec", "waverec", (20000, 128), 3, "X"),
    ("wavedec2", "waverec2", (1081, 1921), 5, "YX"),
    ("wavedecn", "waverecn", (128, 128, 128), 3, "ZYX"),
    ("wavedecn", "waverecn", (61, 301, 403), 3, "ZYX"),
    ("swt", "iswt", (1 << 20,), 3, "X"),
    ("swt2", "iswt2", (1024, 1024), 3, "YX"),
]


def processor_time(call: Callable[[], object]) -> float:
    """The least of the calls that a fifth of a second has room for, and at least two."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.2:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def compare(data: Array, name: str, inverse: str, levels: int, along: str) -> list[object]:
    coeffs = getattr(pywt, name)(data, "db4", level=levels)
    options = {"wavelet": "db4", "levels": levels, "along": along, "stationary": "swt" in name}
    native = partial(kasane.dwt, data, **options, **CPU)
    row: list[object] = [name, "x".join(map(str, data.shape)), str(data.dtype), levels]
    for function, given, more, own in (
        (name, data, {"level": levels}, native),
        (inverse, coeffs, {}, partial(kasane.idwt, native(), **CPU)),
    ):
        calls = {
            "theirs": partial(getattr(pywt, function), given, "db4", **more),
            "compat": partial(getattr(compat, function), given, "db4", **more, **CPU),
            "own": own,
        }
        times = (
            {key: processor_time(call) for key, call in calls.items()}
            if ONE_THREAD
            else side_by_side(calls, rounds=3)
        )
        row += [times["compat"], times["theirs"] / times["compat"], times["theirs"] / times["own"]]
    return row


def rows() -> Iterator[list[object]]:
    for dtype, jobs in (("f4", JOBS), ("f8", [JOBS[1], JOBS[6], JOBS[9]])):
        for name, inverse, shape, levels, along in jobs:
            data = np.random.default_rng(1).random(shape).astype(dtype)
            yield compare(data, name, inverse, levels, along)


if __name__ == "__main__":
    print_table(
        "db4: milliseconds of kasane.compat.pywt, and how many times as fast as PyWavelets",
        ["call", "shape", "type", "levels", "ms", "compat", "dwt", "inverse, ms", "compat", "idwt"],
        rows(),
    )
