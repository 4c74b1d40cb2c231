"""The outputs of an operation: new arrays, the caller's arrays of any kind, and files. The engine
calls a sink with the result's form, and is told where the result goes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _arrays, _channels
from ._arrays import BOOL, ELEMENTS, UINT8, Array, Type, is_lazy
from ._axes import ORDER, Form, Part, arranged
from ._sources import Origin, file_origin, has_one_mask


def image_of(part: Part, samples: bytearray, dtype: Type) -> Array:
    return np.frombuffer(samples, dtype).reshape(part.height, part.width, part.bands)


class Growing:
    """Takes the frames of a video, whose number is not known."""

    def __init__(self, shape: tuple[int, ...], dtype: Type) -> None:
        self.frames: list[Array] = []
        self._shape = (1, *shape[1:])
        self.dtype = dtype

    def __setitem__(self, index: tuple[slice, ...], block: Array) -> None:
        if index[0].start == len(self.frames):
            self.frames.append(np.empty(self._shape, self.dtype))
        self.frames[-1][:, *index[1:]] = block


class Sink:
    """A result that goes to `out`, or for None to a new array."""

    def __init__(
        self,
        out: Any,
        name: str,
        origin: Origin | None,
        dtype: Type | None,
        keeps_bands: bool,
        keeps_mask: bool,
        in_place: bool = True,
    ) -> None:
        """`dtype` is the result's, where the engine lacks it. `origin` is None for a file's."""
        if out is not None and not isinstance(out, np.ndarray) and not is_lazy(out):
            raise TypeError(
                f"{name} must be a NumPy array, one that can be sliced like it, or a path; "
                f"not {type(out).__name__}"
            )
        self.out, self.name, self.origin, self.dtype = out, name, origin, dtype
        self.keeps_bands, self.keeps_mask = keeps_bands, keeps_mask
        self.in_place = in_place and out is not None and not _arrays.is_dask(out)
        self.lazy = self.in_place and (is_lazy(out) or isinstance(out, np.memmap))
        self.written_elsewhere = False  # by the workers of a cluster
        self._form: Form | None = None
        self._target: Any = None
        self._valid: Array | None = None
        self._axes = ""
        self._planes = 0

    def describe(self) -> Any:
        return self, self.lazy

    def axes_for(self, bands: int) -> str:
        assert self.origin
        axes = self.origin.axes
        if bands > 1:
            return axes if "C" in axes else axes + "C"
        return axes if self.keeps_bands and self.origin.bands == 1 else axes.replace("C", "")

    def __call__(self, raw_form: Any, file: Any) -> Any:
        form = Form(*raw_form)
        if self._form is not None:
            raise ValueError("the frames differ in size or type, so no array can hold the results")
        if file is not None:
            self.origin = file_origin(*file)
        assert self.origin
        axes = self._axes = form.completed(self.axes_for(form.size("C")))
        natural = ELEMENTS[form.element]
        self.dtype = dtype = natural if self.dtype is None else self.dtype
        shape, out = form.shape(axes), self.out
        is_video = form.size("T") == 0
        if out is not None:
            _arrays.check_out(
                out, (*out.shape[:1], *shape[1:]) if is_video else shape, dtype, self.name
            )
        masked = not self.keeps_mask or self.origin.masked or _arrays.is_masked(out)
        self._form = form = form._replace(masked=form.masked and masked and not is_video)

        is_direct = self.in_place and isinstance(out, np.ndarray) and out.flags.aligned
        if is_direct and out.dtype == natural and not is_video:
            self._target = out
        elif self.lazy or is_video:
            self._target = out if self.in_place else Growing(shape, dtype)
            return "samples", form._replace(masked=False), self, None, self.lazy, None
        else:
            self._target = _arrays.empty(shape, natural)
        return "samples", form, arranged(np.asarray(self._target), axes, ORDER), *self._mask(form)

    def _mask(self, form: Form) -> tuple[Array | None, bool, None]:
        if form.masked:
            times, slices, bands, height, width = form.sizes
            own = times, slices, 1 if has_one_mask(form) else bands, height, width
            self._valid = np.broadcast_to(_arrays.empty(own, UINT8), form.sizes)
        return self._valid, self.lazy, None

    def write(self, raw_part: Any, samples: bytearray, valid: None) -> None:
        """The engine calls this for each part of a lazy array."""
        assert self._form and self.dtype
        part, target = Part(*raw_part), self._target
        self._planes = part.plane + 1
        if self._form.size("T") == 0 and target is self.out and part.plane >= target.shape[0]:
            raise ValueError(f"{self.name} has room for only {target.shape[0]} frames")
        image = _arrays.converted(image_of(part, samples, ELEMENTS[self._form.element]), self.dtype)
        block = arranged(image.astype(target.dtype, copy=False), "YXC", self._axes)
        target[part.index(self._axes, self._form.size("Z"))] = block

    def result(self) -> Any:
        """What the caller gets: None if the operation gave nothing."""
        form, origin, out, array = self._form, self.origin, self.out, self._target
        if form is None or origin is None or self.dtype is None:
            return out if self.written_elsewhere else None
        if isinstance(array, Growing):
            array = np.concatenate(array.frames)
        elif array is not out:
            array = _arrays.converted(array, self.dtype)
        if out is not None and form.size("T") == 0 and self._planes != out.shape[0]:
            raise ValueError(f"{self.name} has {out.shape[0]} frames, not {self._planes}")
        hidden: Any = np.ma.nomask if self.keeps_mask and origin.masked else None
        if self._valid is not None:
            hidden = arranged(self._valid, ORDER, self._axes) == 0
        if out is None:
            bands = form.size("C")
            found = _channels.resolved(form.meaning, bands, ELEMENTS[form.element])
            names = origin.names if self.keeps_bands and bands == origin.bands else None
            array = _channels.labelled(array, found if origin.declared else None, self._axes, names)
            return array if hidden is None else np.ma.MaskedArray(array, hidden)
        if array is not out:
            (np.asarray(out) if isinstance(out, np.ndarray) else out)[...] = array
        if _arrays.is_masked(out):
            out.mask = np.zeros((), BOOL) if hidden is None else hidden
        return out


class FileSink:
    def __init__(self, path: _arrays.Path) -> None:
        self.out = path

    def describe(self) -> Any:
        return os.fsencode(self.out)

    def result(self) -> Any:
        return self.out


def file_of(array: Any) -> str | None:
    """That a memory map or an HDF5 dataset lies in."""
    name = array.filename if isinstance(array, np.memmap) else None
    if type(array).__module__.startswith("h5py"):
        name = array.file.filename
    return os.fspath(name) if name and os.path.isfile(name) else None


def _place(array: Any) -> object:
    """Equal for two handles on one stored array."""
    package = type(array).__module__.partition(".")[0]
    if package == "zarr" and hasattr(array, "store"):
        root = getattr(array.store, "root", None)
        store = os.path.realpath(root) if isinstance(root, os.PathLike) else str(array.store)
        return os.path.normpath(os.path.join(store, array.path))
    if package == "h5py" and (name := file_of(array)):
        return os.path.realpath(name), array.name
    return id(array)


def _beneath(array: Any) -> Iterable[Any]:
    """The array, and those that xarray or Dask has wrapped."""
    yield array
    if hasattr(array, "dims") and hasattr(array, "variable"):
        yield from _beneath(array.variable._data)
    if _arrays.is_dask(array):
        for name, layer in array.dask.layers.items():
            if name.startswith("original-"):
                yield from (getattr(node, "value", node) for node in layer.values())


def stored_at(array: Any) -> str | None:
    """The folder of the Zarr array that this is or wraps."""
    return next((place for place in map(_place, _beneath(array)) if isinstance(place, str)), None)


def overlaps(out: Any, array: Any) -> bool:
    """Whether writing to one may change the other."""
    for written in _beneath(out):
        for read in _beneath(array):
            if isinstance(written, np.ndarray) and isinstance(read, np.ndarray):
                files = file_of(written), file_of(read)
                if np.may_share_memory(written, read) or (
                    files[0] and files[1] and os.path.samefile(files[0], files[1])
                ):
                    return True
            elif _place(written) == _place(read):
                return True
    return False
