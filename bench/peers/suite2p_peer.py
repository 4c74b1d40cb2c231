"""suite2p_peer.py MOVIE.npy rigid|elastic: suite2p with its other defaults, on one thread.

Saves the shifts, or the fields at every 16th pixel, in place of the movie, and prints the processor
seconds. stabilize.py runs it in suite2p's own Python.
"""

import sys
import time

import numpy as np
import torch
from scipy.interpolate import RegularGridInterpolator
from suite2p import default_settings
from suite2p.registration import nonrigid, register

torch.set_num_threads(1)
movie, cpu = np.load(sys.argv[1]).astype(np.int16), torch.device("cpu")
settings = default_settings()["registration"] | {"nonrigid": sys.argv[2] == "elastic"}
chosen = np.linspace(0, len(movie), 1 + min(settings["nimg_init"], len(movie)), dtype=int)[:-1]

start = time.process_time()
reference = register.compute_reference(movie[chosen], settings, cpu)
middle = time.process_time()
found = register.registration_wrapper(movie, refImg=reference, settings=settings, device=cpu)
end = time.process_time()

motions = np.column_stack([found["xoff"], found["yoff"]])
if settings["nonrigid"]:
    blocks = nonrigid.make_blocks(*movie.shape[1:], settings["block_size"])
    centres = [np.unique(np.mean(spans, axis=1)) for spans in blocks[:2]]
    places = np.mgrid[: movie.shape[1] : 16, : movie.shape[2] : 16]
    inside = tuple(along.clip(*ends[[0, -1]]) for along, ends in zip(places, centres, strict=True))
    shifts = np.dstack([found[f"{axis}off1"] + found[f"{axis}off"][:, None] for axis in "xy"])
    motions = np.array(
        [RegularGridInterpolator(centres, s.reshape(*blocks[2], 2))(inside) for s in shifts]
    )
np.save(sys.argv[1], motions)
print(end - start, end - middle)
