"""What a row of the table times, and the pictures that it is timed on."""

import ctypes
import functools
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import kasane
import numpy as np
from compare import ASSETS, Array, Call

from .c_api import Engine

ISA = os.environ.get("KASANE_ISA", "")
FEW_ROUTES = ("AVX2",)
ALL_ROUTES = ("C", "command", "one thread", "AVX2", "SSE4.2")


class Command(NamedTuple):
    files: Mapping[str, Array]  # the inputs, which are written to the current folder
    words: str
    script: str  # the same from file to file, with the peer


@dataclass
class Job:
    label: str
    python: Call
    peers: dict[str, Call]
    traffic: int  # the bytes of the inputs and the outputs
    arithmetic: float = 0  # the fewest operations, times the bytes of a result of one
    c: Callable[[Engine], Call] | None = None
    command: Command | None = None


@dataclass
class Operation:
    build: Callable[..., Job]  # with no arguments, the usual case
    routes: tuple[str, ...] = FEW_ROUTES  # other ways to run the usual case
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # arguments, by case

    def cases(self) -> list[str]:
        return ["usual", *self.routes, *self.inputs]

    def job(self, case: str) -> Job:
        return self.build(**self.inputs.get(case, {}))


def sizes(tiny: object, odd: object, large: object) -> dict[str, dict[str, Any]]:
    return {"tiny": {"size": tiny}, "odd": {"size": odd}, "large": {"size": large}}


def kinds(*names: str) -> dict[str, dict[str, Any]]:
    return {name: {"kind": name} for name in names}


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy: Array = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def as_kind(colours: Array, kind: str) -> Array:
    """From float32 RGB in 0..255."""
    values = colours if "colour" in kind else cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    if "float" in kind:
        return aligned(values.astype(np.float64 if kind == "float64" else np.float32))
    dtype, scale = (np.uint16, 257) if kind == "16-bit" else (np.uint8, 1)
    return aligned(np.rint(scale * values.clip(0, 255)).astype(dtype))


def photograph(size: tuple[int, ...], kind: str, name: str = "coffee", noise: float = 1) -> Array:
    """A sample at this width and height, with a sensor's noise so that it has detail there."""
    colours = kasane.imread(ASSETS / f"{name}.png").astype(np.float32)
    colours = cv2.resize(colours, size[:2], interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(len(name)).standard_normal((*colours.shape[:2], 1), np.float32)
    return as_kind(colours + noise * grain, kind)


def describe(image: Array) -> str:
    sides = (*image.shape[1::-1], *image.shape[2:])
    return "×".join(map(str, sides)) + f" {image.dtype}"  # noqa: RUF001


def describe_axes(array: Array) -> str:
    return "×".join(map(str, array.shape[::-1])) + f" {array.dtype}"  # noqa: RUF001


@functools.cache
def compiled(source: Path) -> ctypes.CDLL:
    """A C file of the comparison's own, for the instruction set in use."""
    target = {"avx2": "x86-64-v3", "sse4.2": "x86-64-v2"}.get(ISA, "native")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/{source.stem}.so"
        flags = ["-O3", f"-march={target}", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        return ctypes.CDLL(library)
