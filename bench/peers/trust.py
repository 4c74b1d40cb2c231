"""How far a registration's `ok` can be trusted, on seeded pairs with the troubles of real data.

The verdict's constants were chosen on half 0. The argument is the half to score, by default 1.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import kasane
from compare import print_table
from trust_pairs import largest_error, make_pair

PAIRS = 3600  # in each half


@dataclass
class Tally:
    pairs: int = 0
    ok: int = 0
    right: int = 0  # within a pixel, all over the overlap
    misleading: int = 0  # further off than that, and than five uncertainties


def rows(tallies: dict[str, Tally]) -> Iterator[list[object]]:
    for name, tally in tallies.items():
        yield [name, tally.pairs, tally.ok, tally.right, tally.misleading]


def main() -> None:
    half = int(sys.argv[1]) if sys.argv[1:] else 1
    warnings.simplefilter("ignore")
    tables: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for number in range(PAIRS):
        pair = make_pair(half, number)
        model: Any = pair.model
        found = kasane.register(pair.reference, pair.moving, model=model, device="cpu")
        error = largest_error(pair, found.matrix)
        kind = "Unrelated" if pair.truth is None else "Related"
        trouble = pair.camera if pair.truth is None else pair.trouble
        by_family, by_trouble = (
            tables[f"{kind} pairs by {what}"] for what in ("family", "trouble")
        )
        for tally in by_family["all"], by_family[pair.family], by_trouble[trouble]:
            tally.pairs += 1
            tally.ok += found.ok
            tally.right += found.ok and error <= 1
            tally.misleading += found.ok and error > max(1, 5 * found.uncertainty)
    for title, tallies in tables.items():
        print_table(title, ["", "pairs", "ok", "right", "misleading"], rows(tallies))


if __name__ == "__main__":
    main()
