"""Registration: where the content of a reference image went in a moving image."""

from __future__ import annotations

import operator
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Array
from ._keywords import RegisterOptions
from ._options import documented

_RECORD = np.dtype(  # ks_registration
    [(name, float) for name in ("dx", "dy", "angle", "scale")]
    + [("matrix", float, (2, 3))]
    + [(name, float) for name in ("confidence", "uncertainty", "correlation")]
    + [("ok", bool)],
    align=True,
)


@dataclass(slots=True)
class Registration:
    """The reference's point p lies in the moving image at c + scale R(angle) (p - c) + (dx, dy).

    c is the reference's centre, x runs right and y down, and the angle is in degrees. `matrix` is
    the same map, as 2 x 3. Without `ok`, the motion is only the best guess.
    """

    dx: float
    dy: float
    angle: float
    scale: float
    matrix: Array = field(repr=False, compare=False)
    confidence: float  # 0..1; unrelated images stay below 0.5
    uncertainty: float  # the standard error of a mapped point, in pixels
    correlation: float  # of the images' fine detail on their overlap
    ok: bool


def registration(found: tuple[Any, ...]) -> Registration:
    dx, dy, angle, scale, matrix, confidence, uncertainty, correlation, ok = found
    matrix = np.array(matrix).reshape(2, 3)
    return Registration(dx, dy, angle, scale, matrix, confidence, uncertainty, correlation, ok)


@documented("register")
def register(
    reference: ArrayLike,
    moving: ArrayLike,
    *,
    reference_mask: ArrayLike | None = None,
    moving_mask: ArrayLike | None = None,
    **options: Unpack[RegisterOptions],
) -> Registration:
    """Measures the shift, and if `model` asks, the rotation and scale. warp() undoes them.

    The images may differ in size, type, channels, gain and offset. A mask is 0 or False where its
    image is to be ignored. Finding no match is not an error: the result is then not `ok`.
    """
    first = _arrays.selected(reference, reference_mask, "reference", options)
    second = _arrays.selected(moving, moving_mask, "moving", options)
    return registration(_core.register_pair(first, second, options))


@documented("register")
def register_patches(
    reference: ArrayLike,
    moving: ArrayLike,
    patch: int | tuple[int, int],
    **options: Unpack[RegisterOptions],
) -> np.recarray[Any, Any]:
    """Cuts two images of one size into whole patches, and registers each with its counterpart.

    `patch` is a side, or (rows, columns). The result has a record for each patch, with the fields
    of a Registration: result.dx[row, column].
    """
    first = _arrays.image(reference, "reference", options)
    second = _arrays.image(moving, "moving", options)
    size = _arrays.size(patch if np.iterable(patch) else (operator.index(patch),) * 2, "patch")
    results = np.zeros((len(first[0]) // size[0], first[0].shape[1] // size[1]), _RECORD)
    _core.register_patches(first, second, size, results.view(np.uint8), options)
    return results.view(np.recarray)


class Tracker:
    """One reference against many frames: tracker(frame) is register(reference, frame), but the work
    on the reference is done once. Threads take turns; it may be pickled, and used after a fork."""

    @documented("register")
    def __init__(
        self,
        reference: ArrayLike,
        *,
        reference_mask: ArrayLike | None = None,
        **options: Unpack[RegisterOptions],
    ) -> None:
        """Keeps a copy of the reference."""
        array, valid = _arrays.selected(reference, reference_mask, "reference", options)
        self._reference = array.copy(), None if valid is None else valid.copy()
        self._options = options
        self._start()

    def _start(self) -> None:
        self._handle = _core.new_tracker(self._reference, self._options)
        self._generation = _core.generation()

    def __call__(self, moving: ArrayLike, *, moving_mask: ArrayLike | None = None) -> Registration:
        if self._generation != _core.generation():
            self._start()
        frame = _arrays.selected(moving, moving_mask, "moving", self._options)
        return registration(_core.measure_frame(self._handle, frame))

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_handle": None, "_generation": None}
