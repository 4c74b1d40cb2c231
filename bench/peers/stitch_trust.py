"""Whether the tiles that Kasane calls ok are in place.

    scripts/bench stitch_trust [FIRST_SEED [COUNT]]

Each scan is stitched with no layout, a grid, a grid and a rough overlap, and stage positions.
The thresholds were chosen on seeds below 5000.
"""

import sys
import warnings
from collections.abc import Iterator, Sequence

import kasane
import numpy as np
from compare import print_table
from stitch_scans import LAYOUTS, SCENES, errors_of_ok, scan

WRONG = 2  # pixels


def rows(seeds: range) -> Iterator[Sequence[object]]:
    for kind in SCENES:
        errors: dict[str, list[float]] = {layout: [] for layout in LAYOUTS}
        count = 0
        for seed in seeds:
            tiles, truth, layouts = scan(kind, seed)
            count += len(tiles)
            for layout, keywords in layouts.items():
                errors[layout] += list(errors_of_ok(kasane.stitch(tiles, **keywords).tiles, truth))
        every = np.concatenate(list(errors.values()))
        shares = (f"{len(found) / count:.0%}" for found in errors.values())
        yield kind, count, *shares, int((every > WRONG).sum()), float(every.max(initial=0))


if __name__ == "__main__":
    first, count = [*map(int, sys.argv[1:]), *(5000, 50)[len(sys.argv) - 1 :]]
    warnings.simplefilter("ignore")
    print_table(
        f"Tiles that are ok under each layout, in {count} scans of each kind",
        ("scene", "tiles", *LAYOUTS, f"ok but over {WRONG} px off", "worst px"),
        rows(range(first, first + count)),
    )
