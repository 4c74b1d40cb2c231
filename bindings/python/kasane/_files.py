"""Image files. An input's format comes from its content, an output's from its suffix."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _channels, _core
from ._arrays import ELEMENTS, FLOAT64, UINT8, Array, Image, Path, Type
from ._keywords import ContextOptions
from ._options import documented

if TYPE_CHECKING:
    from typing_extensions import TypeIs


class FileInfo(NamedTuple):
    format: str
    shape: tuple[int, ...]  # of the first page
    dtype: Type
    masked: bool
    pages: int


def is_path(value: object) -> TypeIs[Path]:
    return isinstance(value, str | bytes | os.PathLike)


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Raises if an output would replace an input or another output. Only paths are looked at."""
    written, read = (tuple(map(os.fsencode, filter(is_path, names))) for names in (outputs, inputs))
    _core.check_outputs(written, read)


def stored(value: ArrayLike, name: str, options: Mapping[str, object]) -> Image:
    """An image for a file, which has to keep its values."""
    given = np.asanyarray(value)
    array, valid = _arrays.image(given, name, options)
    widened = given.dtype.kind in "iu" and array.dtype == FLOAT64
    if widened and max(int(given.max()), -int(given.min())) > 1 << 53:
        raise ValueError(f"{name} has integers past 2**53, which no format holds: use numpy.save")
    return array, valid


@documented()
def imread(path: Path, **options: Unpack[ContextOptions]) -> Array:
    """An image as rows x columns (x channels), upright, in RGB order, with its own type and values.

    A file that declares missing pixels gives a masked array. One with alpha, or whose channels a
    plain array would mistake, gives a DeclaredArray. Frames reads several pages or a video.
    """
    (shape, element, found), pixels, mask = _core.imread(os.fsencode(path), options)
    array: Array = _channels.labelled(np.ndarray(shape, ELEMENTS[element], pixels), found)
    return array if mask is None else _arrays.with_mask(array, np.ndarray(shape[:2], UINT8, mask))


@documented()
def imwrite(
    path: Path, image: ArrayLike, *, like: Path | None = None, **options: Unpack[ContextOptions]
) -> None:
    """Writes .png, .jpg, .tif, .pfm or .npy, whole or not at all.

    Values are never scaled. It fails, rather than clip, where the format cannot hold them. `like`
    is the file that the image came from: its georeferencing, resolution and profile are kept.
    """
    origin = None if like is None else os.fsencode(like)
    if origin is not None:
        os.stat(origin)  # the engine takes a file that it cannot read for one with nothing to keep
        check_outputs([path], [origin])
    _core.imwrite(os.fsencode(path), stored(image, "image", options), origin, options)


def probe(path: Path) -> FileInfo:
    """What imread() would give, from the file's header alone."""
    name, (shape, element, _), masked, pages = _core.probe(os.fsencode(path))
    return FileInfo(name, shape, ELEMENTS[element], masked, pages)
