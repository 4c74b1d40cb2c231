"""Displacement fields and elastic stabilizing, against OpenCV's DIS with its most exact preset."""

from functools import partial
from typing import Any

import cv2
import kasane
import numpy as np
from compare import Array
from flow_scenes import field_of, vortices

from . import opencv_motion
from .c_api import view
from .job import Command, Job, Operation, as_kind, describe
from .register import PEERS, scene

ERROR = 0.3  # the median that either may have, in pixels


def bent(colours: Array, field: Array) -> Array:
    """The image whose point p lies in `colours` at p + field[p]."""
    places = field + np.dstack([*np.indices(field.shape[:2])[::-1]])
    moved = cv2.remap(colours, places.astype("f4"), None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
    return as_kind(moved, "8-bit")


def flow(size: tuple[int, int] = (1280, 720), step: int = 1) -> Job:
    whole, truth = scene(*size), field_of(vortices(3, 370), size[::-1])
    pair = bent(whole, truth), as_kind(whole, "8-bit")
    ours = partial(kasane.flow, *pair, step=step, device="cpu")
    theirs = partial(opencv_motion.flow, *pair)
    field: Any = ours()
    for found in field, theirs()[::step, ::step]:
        misses = np.linalg.norm(found - truth[::step, ::step], axis=2)
        if not np.median(np.nan_to_num(misses, nan=np.inf)) < ERROR:
            raise RuntimeError("the field was not found")
    results = (type(view(field)) * 5)(view(field))
    return Job(
        describe(pair[0]),
        ours,
        {"OpenCV DIS": theirs},
        traffic=2 * pair[0].nbytes + field.nbytes,
        c=lambda engine: engine.bind("ks_flow", *pair, results, None),
        command=Command(
            {"a.png": pair[0], "b.png": pair[1]},
            "flow a.png b.png -o ours.flo",
            f"{PEERS}\ncv2.writeOpticalFlow('theirs.flo', flow(*read('a.png', 'b.png')))",
        ),
    )


def elastic(size: tuple[int, int] = (600, 448), count: int = 12) -> Job:
    whole, field = scene(*size), field_of(vortices(1.5, 330), size[::-1])
    files = {f"{i:02}.tif": bent(whole, field * np.sin(i) + np.cos(2 * i)) for i in range(count)}
    frames = list(files.values())
    return Job(
        f"{count} frames of {describe(frames[0])}",
        partial(kasane.stabilize, frames, model="elastic", device="cpu"),
        {"OpenCV DIS": partial(opencv_motion.unbend, frames)},
        traffic=2 * count * frames[0].nbytes,
        command=Command(
            files,
            "stabilize %02d.tif --model=elastic -o ours.tif",
            f"{PEERS}\ncv2.imwritemulti('theirs.tif', unbend(read(*{[*files]})))",
        ),
    )


OPERATIONS = {
    "flow": Operation(
        flow,
        ("C", "command", "one thread", "AVX2"),
        {"tiny": {"size": (128, 128)}, "large": {"size": (3001, 2003)}, "step 8": {"step": 8}},
    ),
    "stabilize elastic": Operation(
        elastic, ("command",), {"tiny": {"size": (128, 128), "count": 60}}
    ),
}
