"""Measures one row of the table: its time, its peers', its floor, and its peak memory."""

import contextlib
import ctypes
import functools
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import kasane
import numpy as np
from compare import PROGRAM, Call, side_by_side
from jobs.c_api import Engine
from jobs.catalogue import OPERATIONS
from jobs.job import Job, aligned, compiled

WARM_SCRIPT = "without starting Python"  # shown beside the peer of a command: it is no command


class Result(NamedTuple):
    label: str
    milliseconds: float
    ratios: dict[str, float]  # by peer
    floors: float
    mebibytes: float


def resident_mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def memory_of(call: Call) -> float:
    """How much more is resident at the peak of a first call than before it."""
    kasane.release_memory()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_mebibytes("VmRSS")
    call()
    return max(resident_mebibytes("VmHWM") - before, 0)


def floors(job: Job) -> dict[str, Call]:
    library = compiled(Path(__file__).with_name("floors.c"))
    source, target = (aligned(np.ones(job.traffic // 2, np.uint8)) for _ in range(2))
    places = [ctypes.c_void_p(array.ctypes.data) for array in (target, source)]
    calls: dict[str, Call] = {
        "floor/copy": lambda: library.copy(*places, ctypes.c_size_t(min(source.size, target.size)))
    }
    if job.arithmetic:
        calls["floor/add"] = functools.partial(library.add, ctypes.c_size_t(int(job.arithmetic)))
    return calls


def start(*words: object) -> None:
    subprocess.run([str(word) for word in words], stdout=subprocess.DEVNULL, check=True)


def memory_of_process(words: Sequence[object]) -> float:
    """GNU time stands between, because a process inherits its parent's peak."""
    start("time", "-f", "%M", "-o", "peak", *words)
    return int(Path("peak").read_text()) / 1024


def contestants(job: Job, case: str) -> tuple[dict[str, Call], float]:
    if case != "command":
        ours = job.c(Engine()) if job.c and case == "C" else job.python
        return {"Kasane": ours, **job.peers, **floors(job)}, memory_of(ours)
    command = job.command
    assert command
    for name, image in command.files.items():
        np.save(name, image) if name.endswith(".npy") else kasane.imwrite(name, image)
    words = [PROGRAM, *command.words.split(), "--device=cpu", "--quiet"]
    script = compile(command.script, "peer", "exec")
    calls: dict[str, Call] = {
        "Kasane": lambda: start(*words),
        "script": lambda: start(sys.executable, "-c", command.script),
        WARM_SCRIPT: lambda: exec(script, {}),
        "floor/cat": lambda: start("cat", os.devnull, *command.files),
    }
    return calls | floors(job), memory_of_process(words)


def remove_outputs() -> None:
    """Replacing a file that has just been written waits for the disk, and would time that."""
    for path in [*Path().glob("ours.*"), *Path().glob("theirs.*")]:
        path.unlink()


def measure(name: str, case: str) -> Result:
    """Contestants named "PEER/VARIANT" count as one peer, at its fastest."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        job = OPERATIONS[name].job(case)
        calls, mebibytes = contestants(job, case)
        times = (
            side_by_side(calls, before=remove_outputs) if case == "command" else side_by_side(calls)
        )
    ours = times.pop("Kasane")
    floor = max(times.pop(name) for name in calls if name.startswith("floor/"))
    slowest_first = sorted(times, key=times.__getitem__, reverse=True)
    ratios = {name.partition("/")[0]: times[name] / ours for name in slowest_first}
    return Result(job.label, ours, ratios, ours / floor, mebibytes)
