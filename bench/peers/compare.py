"""What the comparisons share: places, side-by-side timing, and tables."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
ASSETS = ROOT / "assets"
DATA = Path(os.environ["KASANE_TEST_DATA"]) if os.environ.get("KASANE_TEST_DATA") else None
LIBRARY = Path(os.environ.get("KASANE_LIBRARY", ROOT / "build/lib/libkasane.so"))
PROGRAM = Path(os.environ.get("KASANE_PROGRAM", ROOT / "build/bin/kasane"))
THREADS = int(os.environ.get("OMP_NUM_THREADS", "2"))

# Idle worker threads may spin for a few milliseconds, and would rob the next contestant of a core.
SETTLING_SECONDS = 0.01
LONG_SECONDS = 0.4

Array = NDArray[Any]
Call = Callable[[], object]


def side_by_side(
    contestants: Mapping[str, Call],
    rounds: int = 4,
    seconds: float = 0.015,
    before: Call = lambda: None,
) -> dict[str, float]:
    """Median milliseconds a call. The contestants take turns of about `seconds` each.

    The first call of a turn warms the caches, and counts only if it took the whole turn. A
    contestant that has been timed for LONG_SECONDS sits out the other rounds. `before` runs before
    each call, and is not timed.
    """
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, call in contestants.items():
            if sum(times[name]) > LONG_SECONDS:
                continue
            time.sleep(SETTLING_SECONDS)
            turn: list[float] = []
            end = time.perf_counter() + seconds
            while time.perf_counter() < end or not turn:
                before()
                start = time.perf_counter()
                call()
                turn.append(time.perf_counter() - start)
            times[name] += turn[1:] or turn
    return {name: 1e3 * statistics.median(taken) for name, taken in times.items()}


def cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if value < 999 else f"{value:.0f}"


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table, printed row by row as the rows are measured."""
    lines = [f"| {' | '.join(heading)} |\n|{'---|' * len(heading)}"]
    print(f"\n{title}\n\n{lines[0]}")
    for row in rows:
        lines.append(f"| {' | '.join(map(cell, row))} |")
        print(lines[-1], flush=True)
    return "\n".join(lines)
