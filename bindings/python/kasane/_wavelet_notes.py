"""The note in a file of coefficients, which says how they were made."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from . import _arrays, _core, _sources
from ._arrays import Array
from ._coefficients import DECISIVE, Made, remembering, spelt

_NOTE = b"kasane dwt "
STORED = np.dtype(np.float32), np.dtype(np.int32)


def note_of(path: Any) -> bytes:
    """A TIFF's is its description, which may be in any encoding."""
    if not os.path.isfile(path) and b"%" not in os.fsencode(path):  # a pipe opens only once
        return b""
    note: bytes = _core.read_note(_sources.files(path, False).describe(ahead=False))
    return note


def noted_options(note: bytes) -> dict[str, Any] | None:
    """`filters` is only a checksum."""
    if not note.startswith(_NOTE):
        return None
    words = note.removeprefix(_NOTE).decode(errors="replace").split()
    entries = dict(word.partition("=")[::2] for word in words)
    noted: dict[str, Any] = {key: entries[key] for key in DECISIVE if key in entries}
    if "along" in noted:
        noted["along"] = spelt(noted["along"])
    if "stationary" in noted:
        noted["stationary"] = True
    return noted


def as_noted(array: Array, note: bytes) -> Array:
    """What was read from a file remembers the options in the file's note."""
    noted = noted_options(note) if array.dtype in STORED else None
    if noted is None or "filters" in noted:
        return array
    axes = _arrays.axes_of(array, "coefficients", {})
    axes = axes.removeprefix("T") if "stationary" in noted else axes
    coefficients: Array = remembering(array, Made(noted, axes, array.shape, None))
    return coefficients
