"""Sources as a worker can have them. It opens files and Zarr stores itself. Of any other array, it
is sent the block that it needs."""

from __future__ import annotations

import functools
import os
from dataclasses import replace
from typing import Any

import numpy as np
from distributed import Client

from . import _arrays, _channels
from ._arrays import Array
from ._axes import Part
from ._readers import Series
from ._sources import Files, Masked, Samples, Source, Whole


class Remote:
    """A Zarr array that is opened anew, so that a worker that cannot see it fails, rather than
    read the fill value."""

    def __init__(self, array: Any, store: Any, mode: str) -> None:
        self.shape, self.dtype, self.read_only = array.shape, array.dtype, array.read_only
        self._address = {"store": store, "path": array.path, "mode": mode}

    @functools.cached_property
    def _array(self) -> Any:
        import zarr

        return zarr.open_array(**self._address)

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]

    def __setitem__(self, index: Any, block: Array) -> None:
        self._array[index] = block


def remote(array: Any, mode: str) -> Remote | None:
    """None unless it is a Zarr array in a folder, or on a server."""
    store: Any = array.store if type(array).__module__.startswith("zarr.") else None
    if type(store).__name__ == "LocalStore":
        return Remote(array, os.path.abspath(store.root), mode)
    if type(store).__name__ != "FsspecStore":
        return None
    is_private = "memory" in store.fs.protocol or getattr(store.fs, "local_file", False)
    return None if is_private else Remote(array, store, mode)


class Window:
    """Stands for a whole array, of which it holds one block. Around that there are zeros: tiles of
    one size may reach further than their halo, but nothing there counts."""

    def __init__(self, shape: tuple[int, ...], dtype: Any, index: tuple[slice, ...]) -> None:
        self.shape, self.dtype, self._index = shape, dtype, index
        self.block: Any = None

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        spans = list(zip(index, self._index, strict=True))
        inner = tuple(slice(max(a.start - b.start, 0), a.stop - b.start) for a, b in spans)
        held: Array = self.block[inner]
        shape = tuple(wanted.stop - wanted.start for wanted in index)
        if held.shape == shape:
            return held
        padded = np.zeros_like(held, shape=shape)
        starts = (max(b.start - a.start, 0) for a, b in spans)
        padded[tuple(slice(s, s + n) for s, n in zip(starts, held.shape, strict=True))] = held
        return padded


class Parcel:
    """Collects the blocks that go with one task."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.windows: list[Window] = []
        self.blocks: list[Any] = []  # arrays, or futures of them

    def _window(self, source: Samples, part: Part, grouped: bool, depth: int) -> Window:
        array, form = source.array, source.form
        _, has_alpha = _channels.resolved(source.meaning, form.size("C"), source.stored)
        if has_alpha or not grouped:
            part = part._replace(band=0, bands=form.size("C"))
        index = part.index(source.axes, form.size("Z"), depth)
        shape = tuple(array.shape)
        if isinstance(array, Series):
            shape = (shape[0], *array.frames[index[0].start].shape)
        block = array[index]
        is_far = _arrays.is_dask(block)
        self.blocks.append(self._client.compute(block) if is_far else np.asanyarray(block))
        self.windows.append(Window(shape, array.dtype, index))
        return self.windows[-1]

    def pack(self, source: Source, part: Part, grouped: bool, depth: int = 1) -> Any:
        """Unless the input is `grouped`, the part's bands are not those of the source. `depth`
        slices are taken, or times if there are no slices."""
        if isinstance(source, Masked):
            mask = source.selection and self.pack(source.selection, part._replace(plane=0), False)
            return Masked(self.pack(source.source, part, grouped, depth), mask, source.nodata)
        if isinstance(source, Whole):
            return source
        if isinstance(source, Files):
            return replace(source, paths=tuple(map(os.path.abspath, source.paths)))
        array = remote(source.array, "r") or self._window(source, part, grouped, depth)
        return replace(source, array=array, notes=None, like=None)
