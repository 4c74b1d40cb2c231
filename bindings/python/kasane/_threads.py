"""Loads the engine so that its threads wait briefly, for the reason that cli/threads.c gives.

libgomp reads the setting once, as it is loaded, and other programs should not inherit it.
"""

import importlib
import os

if not os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}:
    os.environ["GOMP_SPINCOUNT"] = "2000"
    try:
        importlib.import_module("._core", __package__)
    finally:
        del os.environ["GOMP_SPINCOUNT"]
