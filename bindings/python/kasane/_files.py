"""Image files. An input's format comes from its content, an output's from its suffix."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core, _metadata, _sources
from ._apply import are_plain
from ._arrays import ELEMENTS, FLOAT64, UINT8, Array, Image, Lazy, Out, Path, Stack, Type
from ._axes import USUAL, Form
from ._keywords import ContextOptions
from ._metadata import Metadata
from ._options import documented
from ._tasks import NEW, OPERATIONS, Client, check_outputs, perform
from ._wavelet_notes import STORED, as_noted, note_of

_CONVERT = OPERATIONS["convert"]


class _Header(NamedTuple):
    format: str
    shape: tuple[int, ...]
    dtype: Type
    masked: bool
    pages: int


class FileInfo(_Header):
    """A tuple of format, shape, dtype, masked and pages. The rest are only attributes."""

    axes: str  # a letter for each side of `shape`
    metadata: Metadata
    series: int  # how many images the file has, of which `series=` picks one
    levels: int  # of its pyramid


def stored(value: ArrayLike, name: str, options: Mapping[str, object]) -> Image:
    """An image for a file, which has to keep its values."""
    given = np.asanyarray(value)
    array, valid = _arrays.image(given, name, options)
    widened = given.dtype.kind in "iu" and array.dtype == FLOAT64
    if widened and max(int(given.max()), -int(given.min())) > 1 << 53:
        raise ValueError(f"{name} has integers past 2**53, which no format holds: use numpy.save")
    return array, valid


def _read_image(name: bytes, options: _sources.Options) -> Array | None:
    """One plane is decoded into memory that the array takes over. None for a stack."""
    if b".ome." in name.lower() or (b"%" in name and not os.path.exists(name)):
        return None
    try:
        (shape, element, found), pixels, mask, note = _core.imread(name, options)
    except ValueError:
        if os.path.isfile(name):  # a pipe opens only once
            return None
        raise
    if mask is not None and len(shape) == 3 and os.path.isfile(name):
        return None  # each band may have missing pixels of its own
    array: Array = np.ndarray(shape, ELEMENTS[element], pixels)
    if array.ndim == 3:
        is_tiff = name.lower().endswith((b".tif", b".tiff")) and os.path.isfile(name)
        names = probe(name).metadata.channel_names if is_tiff else None
        array = _channels.labelled(array, found, "YXC", names)
    if mask is not None:
        array = _arrays.with_mask(array, np.ndarray(shape[:2], UINT8, mask))
    return as_noted(array, note)


@documented()
def imread(path: Path, **options: Unpack[ContextOptions]) -> Array:
    """An image or a whole stack, upright, in RGB order, with its own type and values.

    An image is rows x columns (x channels). A file that declares missing pixels gives a masked
    array. One with other axes, names or alpha, or whose channels a plain array would mistake,
    gives a DeclaredArray, and one that dwt() wrote gives Coefficients.
    Frames reads one page or frame at a time.
    """
    name = os.fsencode(path)
    is_chosen = options.get("axes") or options.get("series") or options.get("pyramid_level")
    array = None if is_chosen else _read_image(name, options)
    if array is not None:
        return array
    stack: Array = perform(_CONVERT, [_sources.files(name)], [NEW], options, function="imread")[0][
        0
    ]
    return stack if is_chosen or stack.dtype not in STORED else as_noted(stack, note_of(name))


def _described_like(
    image: Any, like: _sources.Files, options: _sources.Options
) -> tuple[Any, Metadata]:
    """What the image does not say of itself is taken from the file."""
    raw_form, notes, _ = like.probe(options)
    form, origin = Form(*raw_form), _sources.file_origin(raw_form, notes)
    rank = len(np.shape(image))
    usual = USUAL | {rank: origin.axes} if rank == len(origin.axes) else USUAL
    source: Any = _sources.source(image, "image", options, usual=usual)
    if source.form.size("C") == origin.bands:
        answers = (own or theirs for own, theirs in zip(source.meaning, form.meaning, strict=True))
        source = dataclasses.replace(source, meaning=_channels.Meaning(*answers))
    metadata = _metadata.from_engine(notes[1])[1]
    remaining = iter(origin.axes)
    if all(axis in remaining for axis in source.axes) and source.names in (None, origin.names):
        source = dataclasses.replace(source, like=like)
    return source, metadata


def _is_picture(source: Any) -> bool:
    is_whole = isinstance(source.array, np.ndarray) and not isinstance(source.array, np.memmap)
    has_few = source.form.size("C") <= _core.MAX_CHANNELS
    return is_whole and has_few and source.axes in USUAL.values() and not source.names


@documented()
def imwrite(
    path: Path,
    image: ArrayLike | Lazy,
    *,
    like: Path | None = None,
    metadata: Metadata | None = None,
    spacing: Mapping[str, float] | None = None,
    units: Mapping[str, str] | None = None,
    channel_names: Sequence[str | None] | None = None,
    **options: Unpack[ContextOptions],
) -> None:
    """Writes an image or a stack as .png, .jpg, .tif, .ome.tif, .pfm or .npy, whole or not at all.

    Values are never scaled. It fails, rather than clip, where the format cannot hold them.

    Parameters
    ----------
    like
        The file that the image came from. Its axes, calibration, names, georeferencing and profile
        are kept.
    metadata
        In place of that file's.
    spacing, units, channel_names
        These replace those parts of the metadata: spacing={"Z": 0.5}, units={"Z": "µm"}.
    """
    if _arrays.is_path(image):
        raise TypeError("image must be an array; kasane.convert copies a file")
    name, given = os.fsencode(path), cast(Any, image)
    is_silent = metadata is None and spacing is None and units is None and channel_names is None
    if is_silent and like is None and are_plain([image], options):
        _core.imwrite(name, given, None, options)
        return
    source: Any
    if like is None:
        source, known = _sources.source(image, "image", options), Metadata()
    else:
        check_outputs([name], [like])
        source, known = _described_like(image, _sources.files(like, False), options)
    if is_silent and _is_picture(source):
        origin = None if like is None else os.fsencode(like)
        _core.imwrite(name, stored(given, "image", options), origin, options)
        return
    if not is_silent or (like is not None and not source.like):
        known = _amended(metadata or known, spacing, units, channel_names, source)
        notes = _metadata.for_engine(source.axes, known)
        apart = known.nodata is not None
        source = dataclasses.replace(source, like=None, notes=notes, apart=apart)
        if metadata and apart:
            source = _sources.Masked(source, None, known.nodata)
    perform(_CONVERT, [source], [name], options, function="imwrite")


def _amended(known: Metadata, spacing: Any, units: Any, names: Any, source: Any) -> Metadata:
    bands = source.form.size("C")
    if isinstance(names, str) or (names is not None and len(names) != bands):
        raise ValueError(f"channel_names must have a name for each of {bands} channels: {names!r}")
    by_name = {channel.name: channel for channel in known.channels if channel.name}
    if source.names and all(name in by_name for name in source.names):
        known = dataclasses.replace(known, channels=tuple(by_name[name] for name in source.names))
    elif len(known.channels) != bands:
        known = dataclasses.replace(known, channels=())
    if names is not None or (source.names and not known.channel_names):
        known = known.with_names(source.names if names is None else names)
    rulers = {**known.spacing, **(spacing or {})}, {**known.units, **(units or {})}
    return dataclasses.replace(known, spacing=rulers[0], units=rulers[1])


@documented()
def probe(path: Path, **options: Unpack[ContextOptions]) -> FileInfo:
    """What imread() would give, and the file's metadata, from its header alone."""
    raw_form, ((name, series, levels), notes), pages = _core.probe(
        _sources.files(path).describe(ahead=False), options
    )
    form = Form(*raw_form)
    axes, metadata = _metadata.from_engine(notes)
    axes = form.completed(axes)
    shape = tuple(side or pages for side in form.shape(axes))  # a video's length is an estimate
    info = FileInfo(name, shape, ELEMENTS[form.element], bool(form.masked), pages)
    info.axes, info.metadata, info.series, info.levels = axes, metadata, series, levels
    return info


@documented()
def convert(
    source: Stack | Iterable[Path],
    target: Out,
    *,
    client: Client | None = None,
    **options: Unpack[ContextOptions],
) -> int:
    """Copies an image, a stack or a stream to another format, keeping its values and metadata.

    Either end may be an array, which is read or written by region. Returns the number of planes.
    """
    is_array = hasattr(source, "shape") or isinstance(source, list | tuple)
    given = source if is_array else _sources.files(source)
    return perform(_CONVERT, [given], [target], options, client).frames
