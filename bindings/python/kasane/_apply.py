"""An operation's first result. One image in memory skips the descriptions that stacks need, since
they take longer than a small image does. One on the GPU takes the operation's graph form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _channels, _core, _gpu, _labels
from ._arrays import ELEMENTS, SAMPLES, UINT8, Shape, Type
from ._core import MAX_CHANNELS
from ._gpu import GpuImage
from ._sources import NOTHING, Options
from ._tasks import BANDS, FILTERED, NEW, RESAMPLED, WHOLE, Client, Operation, perform, result_type

_DESCRIPTIONS = frozenset({"axes", "alpha", "colour", "channel"})
_SMALL = 1 << 20  # samples


def are_plain(images: Iterable[object], options: Options) -> bool:
    """Whether the engine can take these just as they are."""
    for image in images:
        if type(image) is not np.ndarray or image.dtype not in SAMPLES or not image.size:
            return False
        if image.ndim != 2 and not (image.ndim == 3 and 1 < image.shape[2] <= MAX_CHANNELS):
            return False
        if not (image.flags.carray or _arrays.fits(image)):
            return False
    return not options or _DESCRIPTIONS.isdisjoint(options)


def _is_small_image(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype not in SAMPLES or value.size > _SMALL:
        return False
    has_channels = value.ndim == 3 and 1 < value.shape[2] <= MAX_CHANNELS
    return (value.ndim == 2 or has_channels) and getattr(value, "_layout", None) is None


def _images(operation: Operation, inputs: list[Any], options: Options, read: Any) -> list[Any]:
    return [
        None
        if value is None
        else read(value, port.name, NOTHING if port.kind == WHOLE else options)
        for port, value in zip(operation.inputs, inputs, strict=False)
    ]


def _apply_plainly(
    operation: Operation, inputs: list[Any], out: Any, element: int, options: Options
) -> Any:
    made = []

    def choose(form: Any, file: None) -> Any:
        sizes = form[0]
        shape = sizes[3:] if sizes[2] == 1 else (*sizes[3:], sizes[2])
        if out is None:
            made.append(_arrays.empty(shape, ELEMENTS[form[1]]))
        else:
            made.append(_arrays.target(out, shape, ELEMENTS[form[1]], *inputs))
        return made[0]

    sinks = [(choose, False)]
    _core.run_task(operation.handle, operation.name, inputs, sinks, element, False, options)
    return made[0] if out is None or made[0] is out else _arrays.deliver(made[0], out)


def _apply_to_images(
    operation: Operation, inputs: list[Any], out: Any, element: int, options: Options
) -> Any:
    """These may be masked or declared, or need a copy."""
    images = _images(operation, inputs, options, _arrays.image)
    masked = operation.outputs[0].kind in (FILTERED, RESAMPLED) and _arrays.is_masked(inputs[0])
    made: list[Any] = []

    def choose(form: Any, file: None) -> Any:
        (_, _, bands, height, width), index, meaning, _, has_mask = form
        shape = (height, width, bands) if bands > 1 else (height, width)
        result = _arrays.target(out, shape, ELEMENTS[index], *inputs)
        if bands > 1 and out is None and _channels.is_declared(images[0][0]):
            result = _channels.labelled(result, _channels.resolved(meaning, bands, result.dtype))
        made.extend((result, _arrays.empty(shape[:2], UINT8) if masked and has_mask else None))
        return tuple(made)

    sinks = [(choose, False)]
    _core.run_task(operation.handle, operation.name, images, sinks, element, False, options)
    return _arrays.deliver(made[0], out, masked, made[1])


def apply_on_gpu(
    operation: Operation,
    operands: list[Any],
    out: Any,
    options: Options,
    dtype: DTypeLike | None = None,
    kind: tuple[Shape, Type] | None = None,
) -> Any:
    """`kind` is the result's shape and type, where the engine's own would not do."""
    first = operands[0][0]
    wanted = None if kind else result_type(operation.outputs[0], first, dtype, out)
    if wanted is not None and wanted not in SAMPLES:
        raise TypeError(f"a result on the GPU cannot be {wanted}")
    element = -1 if wanted is None else ELEMENTS.index(wanted)
    head, settings = (operation.handle, operation.name, operands), _gpu.settings(first, options)
    found = None
    if kind is None:
        shape, index, found = _core.run_on_gpu(*head, None, element, settings)
        is_kept = first.shape[2:] == (1,) and operation.inputs[0].kind == BANDS
        kind = (*shape[:2], 1) if is_kept else shape, ELEMENTS[index]
    result = _gpu.target(first, out, *kind, *(pair[0] for pair in operands if pair))
    has_gaps = _arrays.is_masked(out) and operation.outputs[0].kind == RESAMPLED
    valid = _arrays.empty(kind[0][:2], UINT8) if has_gaps else None
    _core.run_on_gpu(*head, (result, valid), element, settings)
    if out is None and _channels.is_declared(first):
        return _channels.labelled(result, found)
    return _arrays.deliver(result, out, valid=valid)


def _stays_on_gpu(first: object, out: object, client: object, options: Options) -> bool:
    is_image = type(first) is GpuImage and first.dtype in SAMPLES and not options.get("axes")
    return is_image and client is None and (out is None or isinstance(out, GpuImage | np.ndarray))


def apply(
    operation: Operation,
    inputs: list[Any],
    out: Any,
    options: Options,
    client: Client | None,
    dtype: DTypeLike | None = None,
    extras: Sequence[Any] = (),
) -> Any:
    """The first result, without a verdict. It is on the GPU if the first input is, unless there are
    `extras`, which receive the other results."""
    if extras and any(extra is not None for extra in extras):
        outs = [NEW if out is None else out, *extras]
        return perform(operation, inputs, outs, options, client, dtype=dtype, judged=False)[0][0]
    asked: Any = getattr(out, "dtype", None) if dtype is None else np.dtype(dtype)
    is_simple = client is None and (out is None or type(out) is np.ndarray)
    if is_simple and (asked is None or asked in SAMPLES):
        element = -1 if asked is None else ELEMENTS.index(asked)
        if are_plain(inputs, options):
            return _apply_plainly(operation, inputs, out, element, options)
        if all(map(_is_small_image, inputs)) and not options.get("axes"):
            return _apply_to_images(operation, inputs, out, element, options)
    is_held = isinstance(inputs[0], np.ndarray) and isinstance(out, np.ndarray | None)
    if is_held and operation.auxiliary and _labels.are_long(inputs[0].dtype, options):

        def resample(half: Any, fill: int) -> Any:
            return apply(operation, [half, *inputs[1:]], None, {**options, "fill": fill}, client)

        return _labels.by_halves(inputs[0], options.get("fill"), out, resample)
    if not _stays_on_gpu(inputs[0], out, client, options):
        outs = [NEW if out is None else out]
        return perform(operation, inputs, outs, options, client, dtype=dtype, judged=False)[0][0]
    operands = _images(operation, inputs, options, _gpu.source)
    return apply_on_gpu(operation, operands, out, options, dtype)
