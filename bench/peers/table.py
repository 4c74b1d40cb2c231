"""Every operation beside its peers and its floor. Each row changes one thing about the usual case.

Arguments are regular expressions: a row is timed if one matches "OPERATION, CASE".
"""

import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from unittest import mock

import kasane
from compare import THREADS, cell, print_table
from jobs.catalogue import OPERATIONS
from measure import WARM_SCRIPT, Result, measure

NUMPY_AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
OPENCV_AVX512 = "AVX512-SKX,AVX512-CLX,AVX_VNNI"


def with_threads(count: int) -> dict[str, str]:
    names = "OMP_NUM_THREADS", "HL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"
    return dict.fromkeys(names, str(count)) | {"OPENBLAS_NUM_THREADS": "1"}


# Libraries read these as they load, so each setting has a process of its own.
SETTINGS = {
    "usual": {},
    "one thread": with_threads(1),
    "AVX2": {
        "KASANE_ISA": "avx2",
        "OPENCV_CPU_DISABLE": OPENCV_AVX512,
        "OPENCV_IPP": "avx2",
        "NPY_DISABLE_CPU_FEATURES": NUMPY_AVX512,
    },
    "SSE4.2": {
        "KASANE_ISA": "sse4.2",
        "OPENCV_CPU_DISABLE": f"{OPENCV_AVX512},AVX2,FMA3,FP16,AVX",
        "OPENCV_IPP": "sse42",
        "NPY_DISABLE_CPU_FEATURES": f"{NUMPY_AVX512} X86_V3",
    },
}
HEADING = ["operation", "case", "ms", "fastest peer", "times as fast", "× floor", "MiB", "others"]  # noqa: RUF001


def repeats_the_usual(case: str) -> bool:
    """Whether the case asks for the instruction set that this processor uses anyway."""
    return bool(SETTINGS.get(case, {}).get("KASANE_ISA") == kasane.info(device="cpu")["cpu"]["isa"])


def results(patterns: list[str]) -> Iterator[tuple[str, str, Future[Result]]]:
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in SETTINGS}
        for name, operation in OPERATIONS.items():
            for case in operation.cases():
                chosen = any(re.search(pattern, f"{name}, {case}") for pattern in patterns)
                if not chosen or repeats_the_usual(case):
                    continue
                setting = case if case in SETTINGS else "usual"
                with mock.patch.dict(os.environ, with_threads(THREADS) | SETTINGS[setting]):
                    pending = workers[setting].submit(measure, name, case)
                yield name, case, pending


def row(name: str, case: str, result: Result) -> list[object]:
    ranked = sorted(result.ratios.items(), key=lambda peer: (peer[0] == WARM_SCRIPT, peer[1]))
    (fastest, ratio), *others = ranked
    own_input = case == "usual" or case in OPERATIONS[name].inputs
    return [
        name,
        f"{case}: {result.label}" if own_input else case,
        result.milliseconds,
        fastest,
        ratio if ratio >= 2 else f"**{ratio:.2f}**",
        result.floors,
        f"{result.mebibytes:.0f}",
        ", ".join(f"{peer} {cell(ratio)}" for peer, ratio in others),
    ]


def main(patterns: list[str]) -> str:
    """Prints the table, and returns it. A row that fails is left out, and named at the end."""
    over_halide, failures, start = [], [], time.perf_counter()

    def rows() -> Iterator[list[object]]:
        for name, case, pending in results(patterns):
            if error := pending.exception():
                failures.append(f"{name}, {case} failed: {error!r}")
                continue
            result = pending.result()
            if case == "usual" and "Halide" in result.ratios:
                over_halide.append(result.ratios["Halide"])
            yield row(name, case, result)

    title = f"Usually from Python, on {THREADS} threads, with the best instruction set"
    text = print_table(title, HEADING, rows())
    if len(over_halide) > 1:
        summary = (
            f"\nOver the {len(over_halide)} programs that Halide also runs, the geometric mean "
            f"against Halide's autoschedulers is {statistics.geometric_mean(over_halide):.2f}."
        )
        print(summary)
        text += f"\n{summary}"
    print(f"\nThat took {time.perf_counter() - start:.0f} seconds.", *failures, sep="\n")
    return text


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
