"""pyvale or OpenPIV on a pair in an NPY file, on one thread. flow.py runs this in their own Python.

Writes a row of x, y, dx and dy for each vector, and prints the processor seconds.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def with_pyvale(reference: Any, moving: Any, folder: Path) -> tuple[float, list[Any]]:
    from pyvale import dic

    inside = np.zeros(reference.shape, bool)
    inside[20:-20, 20:-20] = True
    seed = [side // 2 for side in reference.shape[::-1]]
    settings = {"subset_size": 31, "subset_step": 10, "num_threads": 1, "print_level": 0}
    start = time.process_time()
    dic.calculate_2d(reference, moving, inside, seed, output_basepath=folder, **settings)
    seconds = time.process_time() - start
    found = dic.import_2d(str(folder / "dic_results_*"), ",", layout="column", print_level=0)
    return seconds, [found.ss_x, found.ss_y, found.u_px, found.v_px]


def with_openpiv(reference: Any, moving: Any, _: Path) -> tuple[float, list[Any]]:
    from openpiv import windef

    settings = windef.PIVSettings()
    settings.windowsizes, settings.overlap, settings.num_iterations = (64, 32, 16), (32, 16, 8), 3
    times = []
    for _round in range(3):
        start = time.process_time()
        x, y, u, v, _flags = windef.simple_multipass(reference, moving, settings)
        times.append(time.process_time() - start)
    return min(times), [x - 0.5, y[::-1] - 0.5, u, -v]


if __name__ == "__main__":
    place = Path(sys.argv[2])
    peer = {"pyvale": with_pyvale, "OpenPIV": with_openpiv}[sys.argv[1]]
    first, second = np.load(place / "pair.npy")
    taken, columns = peer(first, second, place)
    np.save(place / "vectors.npy", np.column_stack([np.ravel(column) for column in columns]))
    print(taken)
