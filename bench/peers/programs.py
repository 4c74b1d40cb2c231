"""What each of the compiler's optimisations gains, and what compiling adds to a command."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import kasane
import numpy as np
from compare import PROGRAM, ROOT, print_table, side_by_side
from jobs.job import aligned
from jobs.programs import input_for, source_of


def step_by_step() -> Iterator[list[object]]:
    """Table 2 of Segawa et al., at its sizes."""
    steps = (("windows", "separate", "fuse"), ("parallel",), ("simd", "narrow"), ("sad",))
    frame = input_for("prewitt", (720, 480))
    jobs = {
        "prewitt": [frame],
        "optical_flow": [frame, aligned(frame[::-1])],
        "cfar": [input_for("cfar", (2048, 1))],
        "projection": [input_for("projection")],
    }
    for name, inputs in jobs.items():
        calls = {}
        for taken in range(len(steps) + 1):
            off: dict[str, Any] = {switch: False for step in steps[taken:] for switch in step}
            program = kasane.load(source_of(name), device="cpu", tuned=False, **off)
            calls[str(taken)] = partial(program, *inputs, out=program(*inputs))
        plain, *others = side_by_side(calls, rounds=2, seconds=0.02).values()
        yield [name, plain, *(plain / ms for ms in others)]


def start_up(folder: Path) -> Iterator[list[object]]:
    """Whole commands on a small input, less one that only converts it."""

    def milliseconds(*words: object) -> float:
        start = time.perf_counter()
        subprocess.run(
            [str(word) for word in (PROGRAM, *words, "-o", folder / "out.npy", "--device", "cpu")],
            env=os.environ | {"XDG_CACHE_HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return 1e3 * (time.perf_counter() - start)

    path = folder / "in.npy"
    np.save(path, input_for("grey", (160, 32)))
    plain = min(milliseconds("convert", path) for _ in range(9))
    for source in sorted((ROOT / "examples/programs").iterdir()):
        inputs = [path] * (1 + (source.stem in ("optical_flow", "reconstruct")))
        if source.stem != "cfar":
            first, *later = (milliseconds("run", source, *inputs) - plain for _ in range(6))
            yield [source.stem, first, min(later)]


if __name__ == "__main__":
    print_table(
        "Speed-up as optimisations are added",
        ["program", "none, ms", "windows", "threads", "SIMD", "SAD"],
        step_by_step(),
    )
    with tempfile.TemporaryDirectory() as name:
        print_table(
            "Added to a command, ms", ["program", "first run", "cached"], start_up(Path(name))
        )
