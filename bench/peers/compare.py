"""Side-by-side timing, and the tables that report it."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

ASSETS = Path(__file__).resolve().parents[2] / "assets"
DATA = Path(os.environ["KASANE_TEST_DATA"]) if os.environ.get("KASANE_TEST_DATA") else None
THREADS = 2

# Idle worker threads spin for a few milliseconds, and would rob the next contestant of a core.
SETTLING_SECONDS = 0.02


def side_by_side(
    contestants: Mapping[str, Callable[[], object]], rounds: int = 5, seconds: float = 0.05
) -> dict[str, float]:
    """Median milliseconds a call. The contestants take turns of about `seconds` each.

    The first call of a turn warms the caches, and counts only if it took the whole turn.
    """
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, call in contestants.items():
            time.sleep(SETTLING_SECONDS)
            turn: list[float] = []
            while sum(turn) < seconds:
                start = time.perf_counter()
                call()
                turn.append(time.perf_counter() - start)
            times[name] += turn[1:] or turn
    return {name: 1e3 * statistics.median(taken) for name, taken in times.items()}


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as the rows are measured."""
    print(f"\n{title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        cells = (
            f"{cell:.3g}"
            if isinstance(cell, float) and cell < 999
            else f"{cell:.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
