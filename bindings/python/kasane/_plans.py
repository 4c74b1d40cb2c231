"""A program's graph for whole arrays of one kind, which is kept between calls."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _arrays, _channels, _core, _gpu
from ._arrays import Shape, Type
from ._gpu import GpuImage, Operand

Out: TypeAlias = GpuImage | _arrays.Out | Sequence[GpuImage | _arrays.Out | None] | None


class Plan(NamedTuple):
    handle: _core.Handle
    outputs: list[tuple[Shape, Type]]
    channels: list[_channels.Found]  # of each output
    settings: Mapping[str, object]  # of the context, which on the GPU others change meanwhile


def kind_of(array: Operand) -> Hashable:
    """What a plan is made for."""
    return (
        array.shape,
        array.dtype,
        type(array) is GpuImage and (array.gpu,),
        _channels.meaning_of(array),
    )


def _targets(plan: Plan, arrays: list[Any], outs: Sequence[Any]) -> list[Any]:
    if len(outs) != len(plan.outputs):
        raise ValueError(f"out must have an array or None for each of {len(plan.outputs)} outputs")
    beside = _gpu.first(*arrays)
    results: list[Any] = []
    for out, (shape, dtype) in zip(outs, plan.outputs, strict=True):
        if beside is None:
            results.append(_arrays.target(out, shape, dtype, *arrays, *results))
        else:  # a plan's outputs stay where they first were
            there = out if isinstance(out, GpuImage) else None
            if out is not there:
                _arrays.check_out(out, shape, dtype)
            results.append(_gpu.target(beside, there, shape, dtype))
    return results


def _fill_missing(plan: Plan, arrays: list[Any], inputs: Sequence[object]) -> Any:
    """Replaces masked images with copies whose holes repeat their edges, and returns where all of
    them have data. This is for a stream, whose plan must outlive its frames; a call leaves masks
    to the runner."""
    common = None
    for index, given in enumerate(inputs):
        valid = _arrays.validity(given)
        if valid is None:
            continue
        if any(shape[:2] != valid.shape for shape, _ in plan.outputs) or valid.ndim != 2:
            raise ValueError(
                "masked values would count in a result of another size; pass array.filled(value)"
            )
        arrays[index] = arrays[index].copy()
        _core.fill_missing((arrays[index], valid))
        common = valid if common is None else common & valid
    return common


def run_plan(
    plan: Plan,
    arrays: list[Operand],
    values: dict[str, float],
    out: Out,
    inputs: Sequence[object],
    first_frame: bool,
) -> Any:
    outs = (
        out if isinstance(out, tuple | list) else (out,) * (len(plan.outputs) if out is None else 1)
    )
    masked = any(map(_arrays.is_masked, inputs))
    valid = _fill_missing(plan, arrays, inputs) if masked else None
    results = _targets(plan, arrays, outs)
    _core.run_program(plan.handle, arrays, results, values, first_frame, plan.settings)

    for index, result in enumerate(results):
        found = plan.channels[index]
        if (
            result.ndim == 3
            and outs[index] is None
            and (found[1] or any(map(_channels.is_declared, arrays)))
        ):
            result = _channels.labelled(result, found)
        wraps = masked and type(result) is not GpuImage
        results[index] = _arrays.deliver(result, outs[index], wraps, valid)
    return results[0] if len(results) == 1 else tuple(results)


def plain_kinds(inputs: Sequence[Any], out: object) -> list[object] | None:
    """All that decides the plan of a call without keywords, if it has only packed arrays."""
    kinds: list[object] = [_core.generation()]
    for array in inputs:
        if type(array) is not np.ndarray or not array.flags.carray:
            return None
        kinds += array.shape, array.dtype
    return kinds if out is None or type(out) is np.ndarray else None


def rerun_plan(idle: list[Plan], inputs: Sequence[Any], values: dict[str, float], out: Any) -> Any:
    """A small image takes less time than run_plan() does. None if other threads have the plans."""
    try:
        plan = idle.pop()
    except IndexError:
        return None
    result = _arrays.target(out, *plan.outputs[0], *inputs)
    _core.run_program(plan.handle, list(inputs), [result], values, True, plan.settings)
    idle.append(plan)
    return result if out is None or out is result else _arrays.deliver(result, out)
