"""Displacement fields: where each point of a reference image went in a moving image."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from . import _sources
from ._apply import apply
from ._arrays import Array, Out, Stack
from ._gpu import GpuImage, on_either
from ._keywords import FlowOptions, WarpOptions
from ._options import documented
from ._tasks import NEW, OPERATIONS, Client, perform

_FLOW = OPERATIONS["flow"]


class MatchOptions(FlowOptions, WarpOptions, total=False):
    pass


@dataclass(frozen=True, eq=False)
class FlowMatch:
    """The vector flow[i, j] is that of the reference's pixel (x[j], y[i])."""

    flow: Array = field(repr=False)  # dx and dy; NaN where unknown
    confidence: Array = field(repr=False)  # 0..1, as a registration's; 0 where unknown
    uncertainty: Array = field(repr=False)  # the standard error of a vector, in pixels
    x: Array = field(repr=False)
    y: Array = field(repr=False)
    strain: Array | None = field(repr=False)  # exx, eyy, exy and the vorticity
    aligned: Array | None = field(repr=False)  # the moving image on the reference's grid
    measured: float  # the share of the vectors that are known
    ok: bool  # False if next to none are


def _inputs(
    reference: Any, moving: Any, masks: list[Any], client: Client | None, options: dict[str, Any]
) -> list[Any]:
    """A stream alone is its own reference, which this sets in the options."""
    is_alone = options.get("against", "reference") != "reference"
    if moving is None and client is not None:
        raise ValueError("a cluster needs a reference beside the stream, such as its first frame")
    if moving is None:
        if isinstance(reference, list):
            reference = _sources.frames(reference, "frames", options)
        moving, options["against"] = reference, options["against"] if is_alone else "previous"
    elif is_alone:
        raise ValueError("with against, give one stream and no reference")
    return [reference, moving, *(masks if any(mask is not None for mask in masks) else ())]


@on_either
@documented("flow")
def flow(
    reference: Stack,
    moving: Stack | None = None,
    *,
    reference_mask: Stack | None = None,
    moving_mask: Stack | None = None,
    out: Out | GpuImage | None = None,
    client: Client | None = None,
    **options: Unpack[FlowOptions],
) -> object:
    """The field of (dx, dy), in float32: the reference's point p lies at p + flow[p] in `moving`.

    It has the reference's size, or every `step`th pixel of that from (0, 0). NaN is unknown.
    Without `moving`, the reference is a stack, a video or a list, and each frame gets a field.
    """
    chosen = dict[str, Any](options)
    inputs = _inputs(reference, moving, [reference_mask, moving_mask], client, chosen)
    return apply(_FLOW, inputs, out, chosen, client)


@documented("flow", "warp")
def flow_match(
    reference: Stack,
    moving: Stack | None = None,
    *,
    reference_mask: Stack | None = None,
    moving_mask: Stack | None = None,
    strain: bool = False,
    aligned: bool = False,
    client: Client | None = None,
    **options: Unpack[MatchOptions],
) -> FlowMatch:
    """As flow(), with each vector's confidence, uncertainty and coordinates, and the verdict.

    `strain` adds the strain and the vorticity. `aligned` adds the moving image, moved back.
    """
    chosen = dict[str, Any](options)
    inputs = _inputs(reference, moving, [reference_mask, moving_mask], client, chosen)
    outs = [NEW, NEW, NEW, NEW if strain else None, NEW if aligned else None]
    found = perform(_FLOW, inputs, outs, chosen, client, function="flow_match").by_name(_FLOW)
    step = options.get("step", 1)
    y, x = (step * np.arange(count) for count in found["confidence"].shape[-2:])
    names = "flow", "confidence", "uncertainty", "strain", "aligned", "measured", "ok"
    return FlowMatch(x=x, y=y, **{name: found[name] for name in names})
