"""Wavelet transforms of signals and volumes, and stationary ones, against PyWavelets with db4.

"compat" is kasane.compat.pywt. Like PyWavelets, its inverse is given bands that lie apart.
"""

import copy
import ctypes
from functools import partial
from typing import Any

import kasane
import numpy as np
import pywt
from compare import Call
from kasane.compat import pywt as compat

from .c_api import DwtnSpec, Engine
from .job import Command, Job, Operation, aligned, describe_axes
from .wavelets import LIFTING_OPERATIONS

# PyWavelets' call and its inverse, by the axes and by whether it is stationary.
CALLS = {
    ("X", False): ("wavedec", "waverec"),
    ("YX", False): ("wavedec2", "waverec2"),
    ("ZYX", False): ("wavedecn", "waverecn"),
    ("X", True): ("swt", "iswt"),
    ("YX", True): ("swt2", "iswt2"),
}
SCRIPT = """import numpy, pickle, pywt
with open("theirs.pickle", "wb") as file:
    pickle.dump(pywt.{}(numpy.load("in.npy"), "db4", level={}), file, 5)"""


def transform(
    along: str,
    stationary: bool,
    inverse: bool,
    size: tuple[int, ...],
    dtype: str = "float32",
    as_pywt: bool = False,
) -> Job:
    samples = aligned(np.random.default_rng(size).random(size).astype(dtype))
    levels = 5 if size[-1] > 512 and not stationary else 3
    options: dict[str, Any] = {"wavelet": "db4", "levels": levels}
    forward = partial(kasane.dwt, along=along, stationary=stationary, device="cpu", **options)
    bands: Any = forward(samples)
    names = CALLS[along, stationary]

    def call_of(package: Any, **keywords: object) -> Call:
        there = partial(getattr(package, names[0]), samples, "db4", level=levels, **keywords)
        if not inverse:
            return there
        return partial(getattr(package, names[1]), copy.deepcopy(there()), "db4", **keywords)

    def in_c(engine: Engine) -> Call:
        spec = DwtnSpec.of(samples, len(along), engine.options("dwt", **options), stationary)
        ends = (bands.ctypes, samples.copy().ctypes) if inverse else (samples.ctypes, bands.ctypes)
        return engine.bind("ks_idwtn" if inverse else "ks_dwtn", ctypes.byref(spec), *ends)

    own = partial(kasane.idwt, bands, device="cpu") if inverse else partial(forward, samples)
    flags = f"--wavelet=db4 --levels={levels} --along={along}"
    flags += " --stationary" * stationary + " --axes=ZYX" * (len(size) == 3)
    return Job(
        f"{describe_axes(samples)}, {levels} levels",
        call_of(compat, device="cpu") if as_pywt else own,
        {"PyWavelets": call_of(pywt)},
        traffic=samples.nbytes + bands.nbytes,
        arithmetic=bands.nbytes * LIFTING_OPERATIONS,
        c=in_c,
        command=Command(
            {"in.npy": samples}, f"dwt in.npy -o ours.npy {flags}", SCRIPT.format(names[0], levels)
        ),
    )


def both_ways(
    name: str, along: str, size: tuple[int, ...], **inputs: dict[str, Any]
) -> dict[str, Operation]:
    job = partial(transform, along, name.startswith("swt"))
    inputs["compat"] = {"as_pywt": True}
    return {
        name: Operation(partial(job, False, size=size), ("C", "command", "AVX2"), inputs),
        f"i{name}": Operation(partial(job, True, size=size), ("C",), inputs),
    }


DOUBLES = {"dtype": "float64", "as_pywt": True}  # kasane.dwt() would compute in float32
OPERATIONS = {
    **both_ways(
        "dwt signal",
        "X",
        (777_777,),
        tiny={"size": (1000,)},
        large={"size": (12_000_007,)},
        float64=DOUBLES,
        batch={"size": (700, 3001)},
        short={"size": (15_000, 150)},
        **{"tiny compat": {"size": (1000,), "as_pywt": True}},
    ),
    **both_ways(
        "dwt volume",
        "ZYX",
        (96, 160, 144),
        small={"size": (57, 60, 64)},
        large={"size": (75, 333, 451)},
        float64=DOUBLES,
    ),
    **both_ways("swt", "YX", (720, 1280), tiny={"size": (128, 128)}),
    "swt signal": Operation(partial(transform, "X", True, False, (800_000,)), ()),
    "iswt signal": Operation(partial(transform, "X", True, True, (800_000,)), ()),
}
