"""The C API through ctypes, so that Kasane and its peers are timed in one process."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("KASANE_LIBRARY", ROOT / "build/lib/libkasane.so"))
PROGRAM = Path(os.environ.get("KASANE_PROGRAM", ROOT / "build/bin/kasane"))
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]

Array = NDArray[Any]


class Image(ctypes.Structure):
    """ks_image."""

    _fields_ = (
        ("width", ctypes.c_int),
        ("height", ctypes.c_int),
        ("channels", ctypes.c_int),
        ("type", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("stride", ctypes.c_ssize_t),
        ("mask", ctypes.c_void_p),
        ("mask_stride", ctypes.c_ssize_t),
        ("owns_data", ctypes.c_bool),
        ("owns_mask", ctypes.c_bool),
    )


class OptionTable(ctypes.Structure):
    """ks_option_table."""

    _fields_ = (
        ("options", ctypes.c_void_p),
        ("count", ctypes.c_int),
        ("struct_size", ctypes.c_size_t),
    )


def view(array: Array) -> Image:
    """An image over the array's memory, which the caller keeps alive."""
    if not array[0].flags.c_contiguous:
        raise ValueError("the samples of a row must be adjacent")
    channels = array.shape[2] if array.ndim == 3 else 1
    sample = TYPES.index(array.dtype.name)
    return Image(
        array.shape[1], array.shape[0], channels, sample, array.ctypes.data, array.strides[0]
    )


class Engine:
    """A context. Keywords are the context's options."""

    def __init__(self, device: str = "cpu", threads: int = 2, **settings: object) -> None:
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.ks_context_create.restype = ctypes.c_void_p
        self.library.ks_context_message.restype = ctypes.c_char_p
        self.context = ctypes.c_void_p(self.library.ks_context_create())
        options = self.options("context", device=device, threads=threads, **settings)
        self.call("ks_context_configure", options)

    def __del__(self) -> None:
        self.library.ks_context_destroy(self.context)

    def peak_memory(self) -> int:
        self.library.ks_context_peak_memory.restype = ctypes.c_size_t
        return int(self.library.ks_context_peak_memory(self.context))

    def options(self, operation: str, **values: object) -> ctypes.Array[ctypes.c_char]:
        """The struct of ks_OPERATION_option_table, with its defaults and these values."""
        table = OptionTable.in_dll(self.library, f"ks_{operation}_option_table")
        struct = ctypes.create_string_buffer(table.struct_size)
        self.library.ks_options_reset(ctypes.byref(table), struct)
        for name, value in values.items():
            self.call(
                "ks_options_set",
                table,
                struct,
                name.replace("_", "-").encode(),
                str(value).encode(),
            )
        return struct

    def call(self, function: str, *arguments: object) -> None:
        """Calls function(context, ...). Arrays go as images, and structures by reference."""
        values = (view(value) if isinstance(value, np.ndarray) else value for value in arguments)
        passed = [ctypes.byref(v) if isinstance(v, ctypes.Structure) else v for v in values]
        if getattr(self.library, function)(self.context, *passed):
            raise RuntimeError(self.library.ks_context_message(self.context).decode())
