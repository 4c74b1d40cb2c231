"""The inputs of an operation: arrays, whatever else can be sliced, and files. Each describes itself
as core/stacks.c takes it."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _arrays, _axes, _channels, _core, _metadata
from ._arrays import BOOL, ELEMENTS, FLOAT32, SAMPLES, UINT8, Array, Type, is_lazy, is_path
from ._axes import ORDER, USUAL, Form, arranged
from ._channels import SILENT, Meaning, Names
from ._gpu import GpuImage
from ._options import only
from ._readers import Reader, Series, VaryingReader, check_exact

Options: TypeAlias = Mapping[str, object]

NOTHING: Options = {}  # what keywords say of a mask or a map


class Origin(NamedTuple):
    """What a result takes over from its input."""

    axes: str
    bands: int
    names: Names
    declared: bool  # whether its channels go by more than the rule for plain arrays
    masked: bool


def file_origin(raw_form: Any, notes: Any) -> Origin:
    form = Form(*raw_form)
    axes, metadata = _metadata.from_engine(notes[1])
    return Origin(form.completed(axes), form.size("C"), metadata.channel_names, True, form.masked)


@dataclass(frozen=True)
class Files:
    paths: tuple[bytes, ...]
    described: bool  # whether keywords such as `axes` speak of them
    dtype = None

    def describe(self, ahead: bool = True) -> Any:
        return "files", self.paths, self.described, ahead

    def annotated(self) -> Files:
        return self

    def probe(self, options: Options) -> tuple[Any, Any, int]:
        return _core.probe(self.describe(False), only("context", options))


@dataclass(frozen=True)
class Samples:
    array: Any  # NumPy's, or a lazy one
    axes: str
    dtype: Type
    stored: Type  # what the engine is given
    meaning: Meaning
    names: Names
    masked: bool
    blank: bool = False  # what is masked is given as NaN
    apart: bool = False  # each band has its own mask, wherever C lies
    notes: Any = None  # the metadata, as the engine takes it
    like: Files | None = None  # or a file that has it

    @functools.cached_property
    def form(self) -> Form:
        sizes = _axes.sizes(self.array.shape, self.axes)
        planar = sizes[2] > 1 and (self.apart or not self.axes.endswith("C"))
        masked = self.masked and not self.blank
        return Form(sizes, ELEMENTS.index(self.stored), self.meaning, planar, masked)

    @property
    def origin(self) -> Origin:
        is_declared = self.meaning[:2] != SILENT[:2]
        return Origin(self.axes, self.form.size("C"), self.names, is_declared, self.masked)

    def annotated(self) -> Samples:
        """With its axes and names as metadata, for a file."""
        if isinstance(self.array, np.ndarray):
            check_exact(self.array, self.stored)
        if self.notes or self.like or (self.axes in ("", *USUAL.values()) and not self.names):
            return self
        metadata = _metadata.Metadata().with_names(self.names or ())
        return replace(self, notes=_metadata.for_engine(self.axes, metadata))

    def converted(self, block: Array) -> Array:
        if self.blank and _arrays.is_masked(block):
            block = np.ma.filled(block.astype(self.stored), np.nan)
        block = np.asarray(block)
        if block.dtype == BOOL and self.stored == UINT8:
            return block.view(UINT8)
        if block.dtype == self.stored and block.flags.aligned:
            return block
        return _arrays.copied(block, self.stored)

    def describe(self) -> Any:
        if self.like:
            return "like", replace(self, like=None).describe(), self.like.describe(ahead=False)
        array, form = self.array, self.form
        is_mapped = isinstance(array, np.memmap)
        if not isinstance(array, np.ndarray) or (is_mapped and array.dtype != self.stored):
            is_list = isinstance(array, Series)
            varies = is_list and len({frame.shape for frame in array.frames}) > 1
            reader = (VaryingReader if varies else Reader)(self)
            return "samples", form, reader, None, not is_list, self.notes
        pixels = arranged(self.converted(array), self.axes, ORDER)
        hidden = np.ma.getmask(array) if form.masked else None
        valid = None
        if hidden is not None and hidden.any():
            valid = shared_by_bands(~arranged(np.asarray(hidden), self.axes, ORDER), form)
        return "samples", form, pixels, valid, is_mapped, self.notes


def has_one_mask(form: Form) -> bool:
    """A pixel of such a stack is missing as a whole."""
    return not form.planar and form.size("C") <= _core.MAX_CHANNELS


def shared_by_bands(valid: Array, form: Form) -> Array:
    if not has_one_mask(form) or form.size("C") == 1:
        return valid
    return np.broadcast_to(valid.all(axis=2, keepdims=True), valid.shape)


@dataclass(frozen=True)
class Masked:
    """More of a source is missing: where `selection` is 0, and where it equals `nodata`."""

    source: Files | Samples
    selection: Files | Samples | None
    nodata: float | None

    def annotated(self) -> Masked:
        return replace(self, source=self.source.annotated())

    def describe(self) -> Any:
        nodata = math.nan if self.nodata is None else self.nodata
        return "masked", self.source.describe(), describe(self.selection), nodata


class Whole(Samples):
    """A number or a vector, which a program takes beside its images."""

    def describe(self) -> Any:
        return [self.array]


def whole(array: Array) -> Whole:
    return Whole(array, "", array.dtype, array.dtype, SILENT, None, False)


Source: TypeAlias = Files | Samples | Masked


def describe(source: Source | None) -> Any:
    return None if source is None else source.describe()


def unmasked(source: Source) -> Files | Samples:
    return source.source if isinstance(source, Masked) else source


def origin_of(source: Source, options: Options) -> Origin:
    inner = unmasked(source)
    return inner.origin if isinstance(inner, Samples) else file_origin(*inner.probe(options)[:2])


def _samples(
    array: Any, like: Any, axes: str, name: str, options: Options, stored: Type | None
) -> Samples:
    """`like` is what has declared the channels."""
    shape = tuple(array.shape)
    if not all(isinstance(side, int | np.integer) for side in shape):
        raise ValueError(f"{name} has no known shape: it is {shape}")
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")
    *_, bands, height, width = _axes.sizes(shape, axes)
    if max(shape) > _core.MAX_SIDE or height * width > _core.MAX_PIXELS:
        raise ValueError(
            f"the shape {shape} of {name} is past the limit of {_core.MAX_SIDE} for a side, or of "
            f"{_core.MAX_PIXELS} pixels for a plane"
        )
    dtype = np.dtype(array.dtype).newbyteorder("=")
    if stored is None or dtype.kind not in "biuf":
        stored = dtype if dtype in SAMPLES else _arrays.sample_type(array, name)
    layout = _channels.layout_of(like)
    names = layout.names if layout and layout.names and len(layout.names) == bands else None
    meaning = SILENT
    if bands > 1:
        said = _channels.meaning_of(like, axes[len(axes) - like.ndim :] if layout else None)
        meaning = _channels.overruled(said, options, names)
    return Samples(array, axes, dtype, stored, meaning, names, _arrays.is_masked(like))


def files(names: Any, described: bool = True) -> Files:
    return Files(tuple(map(os.fsencode, [names] if is_path(names) else names)), described)


def source(
    value: Any,
    name: str,
    options: Options,
    stored: Type | None = None,
    usual: Mapping[int, str] = USUAL,
) -> Files | Samples:
    """`stored` is the type that the engine must get, and `usual` has the axes for each rank."""
    if is_path(value) or (isinstance(value, list | tuple) and value and all(map(is_path, value))):
        return files(value, options is not NOTHING)
    array = value if is_lazy(value) else np.asanyarray(value)
    if np.dtype(array.dtype).kind not in "biuf":
        _arrays.sample_type(array, name)
    axes = _arrays.axes_of(array, name, options, usual)
    return _samples(array, array, axes, name, options, stored)


def _series(frames: Sequence[Array], name: str, options: Options) -> Samples:
    """Frames that each have the axes that follow the first."""
    first = frames[0]
    given = options.get("axes")
    if given is None or len(_axes.spelt(given)) == first.ndim:
        axes = _axes.spelt("T" + _arrays.axes_of(first, "a frame", options))
    else:
        axes = _arrays.axes_of(Series(frames), name, options)
    rest = [i for i, axis in enumerate(axes[1:]) if axis not in "YX" or axes[0] != "T"]
    kinds = {(f.ndim, f.dtype) for f in frames}
    if len(kinds) > 1 or len({tuple(f.shape[i] for i in rest) for f in frames}) > 1:
        raise ValueError(f"{name} must be one or more images, all of one type and channels")
    if axes[0] not in "TZ":
        raise ValueError(f"a list of frames runs along T or Z, not along the {axes[0]} of {axes}")
    if any(frame.size == 0 for frame in frames):
        raise ValueError(f"one of the {name} is empty")
    made = _samples(Series(frames), first, axes, name, options, None)
    return replace(made, masked=any(map(_arrays.is_masked, frames)))


def frames(value: Any, name: str, options: Options) -> Files | Samples:
    """A stack, or any iterable of frames or of paths. Unnamed axes start with time."""
    if not (is_path(value) or isinstance(value, np.ndarray) or is_lazy(value)):
        value = [frame if is_path(frame) else np.asanyarray(frame) for frame in value]
        if not value:
            raise ValueError(f"{name} must be one or more images")
        if not all(map(is_path, value)):
            return _series(value, name, options)
    return source(value, name, options, usual={3: "TYX", 4: "TYXC"})


def measurement(value: Any, name: str, options: Options) -> Any:
    """For an operation that takes a map: float32, with NaN where it is masked."""
    is_plain = type(value) is np.ndarray and value.ndim == 2 and value.dtype == FLOAT32
    if is_plain or type(value) is GpuImage:
        return value
    if is_path(value) and os.path.isfile(value):
        form = Form(*files(value).probe(options)[0])
        if ELEMENTS[form.element] != FLOAT32 or form.masked:
            value, options = _arrays.loaded(value, options), {**options, "axes": None}
    given = source(value, name, options, FLOAT32, {2: "YX"})
    return replace(given, blank=True) if isinstance(given, Samples) else given


def plane_size(shape: Any, like: Any, options: Options) -> tuple[int, int]:
    """The rows and columns of a shape that has only those, or else the axes of `like`."""
    shape, axes = tuple(shape), "YXC"
    if len(shape) > 2 and (type(like) is not np.ndarray or "axes" in options):
        if isinstance(like, np.ndarray) or is_lazy(like):
            axes = _arrays.axes_of(like, "the image", options)
        elif is_path(like):
            axes = origin_of(files(like), options).axes
        shape = _axes.sizes(shape, axes)[-2:] if len(axes) == len(shape) else shape
    return _arrays.size(shape, "shape")


def selected(value: Any, mask: Any, nodata: float | None, name: str, options: Options) -> Source:
    """The source, of which only the pixels count where `mask` is not 0."""
    image = source(value, name, options)
    if mask is None and nodata is None:
        return image
    return Masked(image, None if mask is None else selection(mask, f"the mask of {name}"), nodata)


def selection(mask: Any, name: str) -> Files | Samples:
    return source(np.ma.filled(mask, 0) if _arrays.is_masked(mask) else mask, name, NOTHING)
