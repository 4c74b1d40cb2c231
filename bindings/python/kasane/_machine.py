"""The devices, and what the package keeps between calls."""

from __future__ import annotations

from typing import Any, NamedTuple, Unpack

from . import _core, _gpu
from ._errors import DeviceError
from ._keywords import ContextOptions
from ._options import documented


class Run(NamedTuple):
    device: str | None  # "cpu" or "gl"; None before the first call
    seconds: dict[str, float]  # for each pass, if the call had profile=True


class Check(NamedTuple):
    operation: str
    name: str  # the form and the input
    ok: bool
    fault: str | None  # how the results differ, or the driver's error
    seconds: float


@documented()
def info(**options: Unpack[ContextOptions]) -> dict[str, Any]:
    """What `kasane info --json` prints. It opens OpenGL, unless the device is "cpu"."""
    report: dict[str, Any] = {"version": _core.VERSION, "cpu": _core.cpu_info(options)}
    device = str(options.get("device")).lower()
    try:
        if device != "cpu":
            report["gl"] = _core.gl_info(options | {"device": "gl"})
    except DeviceError as error:
        if device == "gl":
            raise
        report |= {"gl": None, "gl_error": str(error)}
    return report


@documented()
def check(operation: str | None = None, **options: Unpack[ContextOptions]) -> list[Check]:
    """Holds the OpenGL driver's results against the CPU's, for one operation or for all."""
    outcomes = _core.check(operation, options | {"device": "gl"})
    return [
        Check(kind, name, fault is None, fault.decode(errors="replace") if fault else None, seconds)
        for kind, name, fault, seconds in outcomes
    ]


def last_run() -> Run:
    """Where this thread's latest operation ran, and its profile."""
    device, timings = _core.last_run()
    return Run(device, dict(timings))


@documented()
def tune(**options: Unpack[ContextOptions]) -> None:
    """Measures the choices that depend on the GPU, and saves the fastest for later calls."""
    _core.tune(options | {"device": "gl"})
    release_memory()


def release_memory() -> None:
    """Frees the contexts, storage and shaders that are kept to make the next call fast."""
    _gpu.forget_sessions()
    _core.release_memory()
