"""suite2p's rigid registration of a movie in an NPY file, with its other defaults, on one thread.

Prints the shifts and the processor seconds as JSON. stabilize.py runs it in suite2p's own Python.
"""

import json
import sys
import time

import numpy as np
import torch
from suite2p import default_settings
from suite2p.registration import register

torch.set_num_threads(1)
movie, cpu = np.load(sys.argv[1]).astype(np.int16), torch.device("cpu")
settings = default_settings()["registration"] | {"nonrigid": False}
chosen = np.linspace(0, len(movie), 1 + min(settings["nimg_init"], len(movie)), dtype=int)[:-1]

start = time.process_time()
reference = register.compute_reference(movie[chosen], settings, cpu)
middle = time.process_time()
found = register.registration_wrapper(movie, refImg=reference, settings=settings, device=cpu)
end = time.process_time()

shifts = np.column_stack([found["xoff"], found["yoff"]]).tolist()
print(json.dumps({"shifts": shifts, "seconds": [end - start, end - middle]}))
