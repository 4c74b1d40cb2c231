"""The C API through ctypes, with the arguments made beforehand, for the table's C rows."""

import ctypes
import functools
from typing import Any

import numpy as np
from compare import LIBRARY, Array, Call

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
SHAPE = tuple(
    (name, ctypes.c_int)
    for name in ("width", "height", "channels", "type", "colour", "alpha", "measured")
)
STRUCT_BYTES = 1024  # room for any struct of options or results


class Image(ctypes.Structure):
    """ks_image."""

    _fields_ = (
        *SHAPE,
        ("data", ctypes.c_void_p),
        ("stride", ctypes.c_ssize_t),
        ("mask_and_ownership", ctypes.c_void_p * 3),
    )


class Resource(ctypes.Structure):
    """ks_resource."""

    _fields_ = (("id", ctypes.c_int), *SHAPE)


class DwtnSpec(ctypes.Structure):
    """ks_dwtn_spec."""

    _fields_ = (
        ("type", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("sizes", ctypes.c_int * 8),
        ("axis_count", ctypes.c_int),
        ("axes", ctypes.c_int * 8),
        ("options", ctypes.c_int * 4),
        ("bank", ctypes.c_void_p),
        ("extension", ctypes.c_int),
        ("stationary", ctypes.c_bool),
        ("rest", ctypes.c_int * 2),
    )

    @classmethod
    def of(cls, array: Array, last_axes: int, options: Any, stationary: bool) -> "DwtnSpec":
        axes = tuple(range(array.ndim))[-last_axes:]
        head = TYPES.index(array.dtype.name), array.ndim, array.shape, last_axes, axes
        return cls(*head, (ctypes.c_int * 4).from_buffer(options), stationary=stationary)


class StackShape(ctypes.Structure):
    """ks_stack_shape."""

    _fields_ = (("sizes_and_type", ctypes.c_int * 6), ("rest", ctypes.c_int * 4))


class Volume(ctypes.Structure):
    """ks_volume."""

    _fields_ = (("stack", ctypes.c_void_p), ("time", ctypes.c_int))


def view(array: Array) -> Any:
    """A pointer to an image, which keeps the array alive."""
    samples = np.atleast_3d(array).view(array.real.dtype)
    height, width, channels = samples.shape
    sample = TYPES.index(samples.dtype.name)
    image = Image(width, height, channels, sample, data=array.ctypes.data, stride=array.strides[0])
    image.owner = array
    return ctypes.pointer(image)


def struct() -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(STRUCT_BYTES)


class Engine:
    """A context on the CPU."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.ks_context_create.restype = ctypes.c_void_p
        self.library.ks_context_message.restype = ctypes.c_char_p
        self.context = ctypes.c_void_p(self.library.ks_context_create())
        self.bind("ks_context_configure", self.options("context", device="cpu"))()

    def options(self, operation: str, **values: object) -> object:
        """The struct of ks_OPERATION_option_table, with its defaults and these values."""
        table = ctypes.byref(ctypes.c_char.in_dll(self.library, f"ks_{operation}_option_table"))
        options = struct()
        self.library.ks_options_reset(table, options)
        for name, value in values.items():
            flag = name.replace("_", "-").encode()
            self.bind("ks_options_set", table, options, flag, str(value).encode())()
        return options

    def check(self, status: int, *_: object) -> int:
        if status:
            raise RuntimeError(self.library.ks_context_message(self.context).decode())
        return status

    def bind(self, name: str, *arguments: object) -> Call:
        """name(context, ...), where arrays go as images."""
        function = getattr(self.library, name)
        function.errcheck = self.check
        values = (view(value) if isinstance(value, np.ndarray) else value for value in arguments)
        return functools.partial(function, self.context, *values)

    def volume(self, array: Array) -> Volume:
        (slices, height, width), (z, y, x) = array.shape, array.strides
        shape = StackShape((width, height, 1, slices, 1, TYPES.index(array.dtype.name)))
        samples, stack = (
            (ctypes.c_ssize_t * 12)(array.ctypes.data, 0, z, x, y, x),
            ctypes.c_void_p(),
        )
        self.bind("ks_stack_wrap", shape, samples, ctypes.byref(stack))()
        return Volume(stack)

    def program(self, path: bytes, image: Array, result: Array) -> Call:
        library, program, graph = self.library, ctypes.c_void_p(), ctypes.c_void_p()
        library.ks_graph_input.restype = library.ks_graph_program.restype = Resource
        library.ks_graph_run.errcheck = self.check  # type: ignore[assignment]
        self.bind("ks_program_load", path, None, ctypes.byref(program))()
        self.bind("ks_graph_create", ctypes.byref(graph))()
        source = library.ks_graph_input(graph, b"input", view(image))
        made = library.ks_graph_program(graph, program, ctypes.byref(source))
        library.ks_graph_output(graph, made, view(result))
        return functools.partial(library.ks_graph_run, graph)
