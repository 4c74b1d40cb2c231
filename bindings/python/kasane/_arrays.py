"""Between whatever NumPy accepts and what the engine takes: rows of packed, aligned samples in the
machine's byte order, any distance apart. Only an array that is not like that is copied."""

import math
import operator
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _axes, _channels, _core

if TYPE_CHECKING:
    from typing_extensions import TypeIs


class Lazy(Protocol):
    """An array of Zarr, Dask, h5py or xarray, or anything else that can be sliced."""

    @property
    def shape(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...


Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Shape: TypeAlias = tuple[int, ...]
Type: TypeAlias = np.dtype[Any]
Stack: TypeAlias = ArrayLike | Lazy | Path  # what an operation reads
Out: TypeAlias = Lazy | Path  # and where it writes
Image: TypeAlias = tuple[Array, Array | None]  # the pixels, and where they are valid

ELEMENTS: list[Type] = [np.dtype(name) for name in _core.element_names()]
SAMPLES = frozenset(ELEMENTS[:8])
UINT8, FLOAT32, FLOAT64, COMPLEX64 = (ELEMENTS[index] for index in (0, 6, 7, 10))
BOOL = np.dtype(bool)

_PATHS = str, bytes, os.PathLike
_NUMPYS = np.ndarray, np.generic
_READING = "axes", "series", "pyramid_level"
_RECYCLED_BYTES = 1 << 17  # below this, malloc() has the pages at hand


def empty(shape: Shape, dtype: Type) -> Array:
    count = math.prod(shape) * dtype.itemsize
    return np.ndarray(shape, dtype, _core.new_block(count) if count >= _RECYCLED_BYTES else None)


def is_masked(value: object) -> bool:
    # Only a subclass can be, and numpy.ma is slow to import.
    return type(value) is not np.ndarray and isinstance(value, np.ndarray) and np.ma.isMA(value)


def is_path(value: object) -> "TypeIs[Path]":
    return type(value) is not np.ndarray and isinstance(value, _PATHS)


def is_lazy(value: Any) -> bool:
    if isinstance(value, _NUMPYS):
        return False
    has_type = isinstance(getattr(value, "dtype", None), np.dtype)
    return has_type and hasattr(value, "shape") and hasattr(value, "__getitem__")


def is_dask(value: object) -> bool:
    return type(value).__module__.startswith("dask.")


def fits(array: Array) -> bool:
    """Whether the engine can work on the array where it lies, if it has the array's type."""
    flags = array.flags
    if flags.c_contiguous or not flags.aligned:
        return flags.aligned
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= _core.MAX_CHANNELS)
    if not is_image or array.dtype not in SAMPLES:
        return False
    row = array[0]
    return bool(row.flags.c_contiguous and abs(array.strides[0]) >= row.nbytes)


def check_limit(array: Array) -> None:
    """Before a pass over the samples: a broadcast array can be of any size."""
    if math.prod(sorted(array.shape)[-2:]) > _core.MAX_PIXELS:
        raise ValueError(f"the shape {array.shape} is past the limit of {_core.MAX_PIXELS} pixels")


def copied(array: Array, dtype: Type) -> Array:
    check_limit(array)
    copy = empty(array.shape, dtype)
    np.copyto(copy, array, casting="unsafe")
    return copy


def contiguous(array: Array, dtype: Type) -> Array:
    is_ready = array.dtype == dtype and (flags := array.flags).c_contiguous and flags.aligned
    return array if is_ready else copied(array, dtype)


def packed(array: Array, dtype: Type) -> Array:
    return array if array.dtype == dtype and fits(array) else copied(array, dtype)


def _narrowed(array: Any) -> Type:
    """The type for 64-bit integers: one of 32 bits if the values allow it."""
    if not isinstance(array, np.ndarray):
        return FLOAT64
    check_limit(array)
    low, high = (int(array.min()), int(array.max())) if array.size else (0, 0)
    for narrow in (np.int32, np.uint32):
        if np.iinfo(narrow).min <= low and high <= np.iinfo(narrow).max:
            return np.dtype(narrow)
    return FLOAT64


def sample_type(array: Any, name: str) -> Type:
    """The type of the engine's that holds the array's values."""
    dtype: Type = array.dtype.newbyteorder("=")
    if dtype in SAMPLES:
        return dtype
    if dtype.kind == "b":
        return UINT8
    if dtype.kind == "f":
        return FLOAT32 if dtype.itemsize < 4 else FLOAT64
    if dtype.kind in "iu":
        return _narrowed(array)
    if dtype.kind in "SUO" and array.shape == ():
        raise TypeError(f"{name} must be an array, not {type(array.item()).__name__}")
    raise TypeError(f"{name} must hold real numbers, not {array.dtype}")


def axes_of(
    array: Any, name: str, options: Mapping[str, object], usual: Mapping[int, str] = _axes.USUAL
) -> str:
    """What the keyword says, or else the array itself, or else its rank."""
    shape = tuple(array.shape)
    if options.get("axes") is not None:
        axes = _axes.spelt(options["axes"])
        if len(axes) != len(shape):
            raise ValueError(f"{name} has the shape {shape}, so its axes cannot be {axes}")
        return axes
    layout = _channels.layout_of(array) if len(shape) > 2 else None
    if layout and not {"Y", "X"} <= set(layout.axes):
        raise ValueError(f"the axes of {name} {shape} can no longer be told: pass axes=")
    said = layout.axes if layout else len(shape) > 2 and _axes.named(array)
    if not said and len(shape) not in usual:
        expected = " or ".join(usual.values())
        raise ValueError(
            f"{name} must have the axes {expected}, or those that axes= names, but its shape is "
            f"{shape}"
        )
    return said or usual[len(shape)]


def check_axes(array: Array, name: str) -> None:
    if not 2 <= array.ndim <= 3 or (array.ndim == 3 and array.shape[2] > _core.MAX_CHANNELS):
        raise ValueError(
            f"{name} must be rows x columns, or rows x columns x at most {_core.MAX_CHANNELS} "
            f"channels, but its shape is {array.shape}"
        )
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")


def size(value: Iterable[SupportsIndex], name: str) -> tuple[int, int]:
    """Rows and columns. The channels of an image's shape may follow them."""
    sides = tuple(map(operator.index, value))
    if not 2 <= len(sides) <= 3 or not all(1 <= side <= _core.MAX_SIDE for side in sides):
        raise ValueError(f"{name} must be two whole numbers in 1..{_core.MAX_SIDE}, not {sides}")
    return sides[0], sides[1]


def pixels(value: ArrayLike, name: str) -> Array:
    array = np.asarray(value)
    dtype = array.dtype if array.dtype in SAMPLES else sample_type(array, name)
    check_axes(array, name)
    return packed(array, dtype)


def validity(value: object) -> Array | None:
    """Where no channel of a masked array is masked; None if that is everywhere."""
    if not is_masked(value):
        return None
    hidden = np.ma.getmask(value)  # type: ignore[call-overload]
    if not hidden.any():
        return None
    return packed(~(hidden.any(axis=2) if hidden.ndim == 3 else hidden), BOOL)


def loaded(path: Path, options: Mapping[str, object]) -> Array:
    from ._files import imread

    reading: Any = {key: options[key] for key in _READING if key in options}
    return imread(path, **reading)


def plane(value: Any, name: str, options: Mapping[str, object]) -> Any:
    """As YX or YXC, for the functions that take one plane whole. It keeps what was declared."""
    if type(value) is np.ndarray and "axes" not in options:
        return value
    if is_path(value):
        value, options = loaded(value, options), {}
    array = np.asanyarray(value)
    if array.ndim < 2 or (array.ndim == 2 and not options.get("axes")):
        return array
    axes = axes_of(value if is_lazy(value) else array, name, options)
    if axes == "YXC":
        return array
    if math.prod(_axes.sizes(array.shape, axes)[:2]) > 1:
        raise ValueError(f"{name} must be one plane, but it is {axes} {array.shape}")
    return _axes.arranged(array, axes, "YXC" if "C" in axes else "YX")


def image(value: Any, name: str, options: Mapping[str, object]) -> Image:
    given = plane(value, name, options)
    return _channels.declared(pixels(given, name), given, options), validity(given)


def measured(value: Any, name: str, options: Mapping[str, object]) -> Image:
    """The same, but of many bands it gives the chosen one, or else colour, or else their mean."""
    given = plane(value, name, options)
    if np.ndim(given) != 3 or np.shape(given)[2] <= _core.MAX_CHANNELS:
        return _channels.declared(pixels(given, name), given, options), validity(given)
    layout, bands = _channels.layout_of(given), given.shape[2]
    said = _channels.overruled(_channels.meaning_of(given), options, layout and layout.names)
    colour, alpha = _channels.resolved(said, bands, given.dtype)
    if said.measured > bands:
        raise ValueError(f"{name} has the channels 0 to {bands - 1}, and no channel {said[2] - 1}")
    if said.measured:
        return image(given[:, :, said.measured - 1], name, {})
    if colour:
        return image(given[:, :, :3], name, {"colour": True})
    return image(given[:, :, : bands - alpha].mean(axis=2, dtype=FLOAT32), name, {})


def selected(
    value: ArrayLike, mask: ArrayLike | None, name: str, options: Mapping[str, object]
) -> Image:
    """The image, of which only the pixels count where `mask` is not 0."""
    array, valid = measured(value, name, options)
    if mask is None:
        return array, valid
    mask = plane(mask, f"the mask of {name}", {})
    chosen = np.ma.filled(mask, 0) if is_masked(mask) else np.asarray(mask)
    if chosen.ndim > 3 or chosen.shape[:2] != array.shape[:2]:
        raise ValueError(f"the mask of {name} must be {array.shape[:2]}, not {chosen.shape}")
    if valid is None and chosen.ndim == 2 and chosen.dtype in (BOOL, UINT8):
        return array, packed(chosen, chosen.dtype)
    valid = writable_mask(array, valid)
    _core.mask_by_image(
        (array, valid), _channels.declared(pixels(chosen, f"the mask of {name}"), mask, {})
    )
    return array, valid


def writable_mask(array: Array, valid: Array | None) -> Array:
    mask = empty(array.shape[:2], UINT8)
    mask[...] = 1 if valid is None else valid
    return mask


def with_mask(array: Array, valid: Array | None) -> Array:
    """A masked array of the same memory."""
    if valid is None:
        return np.ma.MaskedArray(array)
    hidden = valid == 0
    if array.ndim == 3:
        hidden = hidden[:, :, None].repeat(array.shape[2], axis=2)
    return np.ma.MaskedArray(array, hidden)


def result_type(requested: DTypeLike | None, out: object, natural: Type) -> Type:
    """Of an operation that can store any type: the one asked for, else that of `out`."""
    dtype: Type = getattr(out, "dtype", natural) if requested is None else np.dtype(requested)
    if dtype.kind not in "biuf":
        raise TypeError(f"the result must hold real numbers, not {dtype}")
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def nearest_sample(dtype: Type) -> Type:
    """The type that the engine computes a result in."""
    if dtype in SAMPLES:
        return dtype
    return FLOAT32 if dtype.itemsize < 4 else FLOAT64


def converted(result: Array, dtype: Type) -> Array:
    """From nearest_sample(dtype), rounding and clamping as the engine does."""
    if result.dtype == dtype:
        return result
    if dtype.kind != "f":
        highest = 1 if dtype.kind == "b" else np.nextafter(float(np.iinfo(dtype).max), 0)
        lowest = np.iinfo(dtype).min if dtype.kind == "i" else 0
        result = np.rint(np.nan_to_num(result)).clip(lowest, highest)
    return result.astype(dtype)


def check_out(out: Any, shape: Shape, dtype: Type, name: str = "out") -> None:
    if tuple(out.shape) != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {tuple(out.shape)}")
    if out.dtype != dtype and not np.can_cast(dtype, out.dtype):
        raise TypeError(f"{name} must be {dtype} or a type that holds it, not {out.dtype}")
    if not out.flags.writeable if isinstance(out, np.ndarray) else getattr(out, "read_only", False):
        raise ValueError(f"{name} is read-only")


def target(
    out: Array | None, shape: Shape, dtype: Type, *others: Array | None, name: str = "out"
) -> Array:
    """Where the engine writes: `out` itself if it can, and if that overlaps none of `others`."""
    if out is None:
        return empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
    if not (out.shape == shape and out.dtype == dtype and out.flags.carray):
        check_out(out, shape, dtype, name)
        if out.dtype != dtype or not fits(out):
            return empty(shape, dtype)
    for other in others:
        if other is not None and np.may_share_memory(out, other):
            return empty(shape, dtype)
    return out


def deliver(
    result: Any, out: Any, masked: bool = False, valid: Array | None = None, like: object = None
) -> Any:
    """What the caller gets, with the channels of `like`. A masked `out` receives the mask too."""
    if out is None:
        if like is not None and result.ndim == 3:
            result = _channels.like(result, like)
        return with_mask(result, valid) if masked else result
    if result is not out:
        np.copyto(out, result)
    if is_masked(out):
        out.mask = with_mask(np.asarray(out), valid).mask  # type: ignore[attr-defined]
    return out
