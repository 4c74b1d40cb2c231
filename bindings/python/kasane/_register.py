"""Registration: where the content of a reference image went in a moving image."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _sources
from ._apply import are_plain
from ._arrays import Array, Out, Stack
from ._keywords import GeoreferencingOptions, RegisterOptions, WarpOptions
from ._options import documented
from ._tasks import OPERATIONS, Client, perform

_REGISTER = OPERATIONS["register"]

_RECORD = np.dtype(  # ks_registration
    [(name, float) for name in ("dx", "dy", "angle", "scale")]
    + [("matrix", float, (2, 3))]
    + [(name, float) for name in ("confidence", "uncertainty", "correlation")]
    + [("ok", bool), ("residual", float), ("perspective", float, 2), ("dz", float)],
    align=True,
)


@dataclass(slots=True)
class Registration:
    """The reference's point p lies in the moving image at c + scale R(angle) (p - c) + (dx, dy).

    c is the reference's centre, x runs right and y down, and the angle is in degrees. `matrix` is
    the same map, as 2 x 3, or 3 x 3 for a homography. Only the matrix says all of an affine map or
    a homography. Without `ok`, the motion is only the best guess. What does not apply is None.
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
    residual: float = 0  # the RMS misfit of the model over the overlap, in pixels
    stretch: float | None = None  # of an affine map or a homography: its most over its least scale

    # Of volumes: the shift in slices, and all three shifts in `unit`, if the spacing is known.
    dz: float | None = None
    z_scale: float | None = None  # if the spacings differ: slice z lies at z_scale * z + dz
    best_slice: float | None = None  # in place of dz: where in a stack a single plane lies
    physical_dx: float | None = None
    physical_dy: float | None = None
    physical_dz: float | None = None

    # Of GeoTIFFs: how far the moving file places the ground from where the reference does.
    map_dx: float | None = None
    map_dy: float | None = None
    unit: str | None = None
    matrix_error: float | None = None  # in pixels, where no matrix can follow a reprojection
    geotransform: tuple[float, ...] | None = None  # the corrected one, with resample=False

    def __repr__(self) -> str:
        shown = ((each.name, getattr(self, each.name)) for each in fields(self) if each.repr)
        return f"Registration({', '.join(f'{k}={v!r}' for k, v in shown if v is not None)})"


_IN_ORDER = operator.itemgetter(*(_REGISTER.figures.index(f.name) for f in fields(Registration)))


class AlignOptions(RegisterOptions, WarpOptions, GeoreferencingOptions, total=False):
    pass


def registration(motion: Sequence[Any], model: object = None) -> Registration:
    """Of a ks_registration, as the core describes it."""
    dx, dy, angle, scale, rows, *verdict = motion
    is_flat = model != "homography" and rows[2] == (0, 0, 1)
    return Registration(dx, dy, angle, scale, np.array(rows[:2] if is_flat else rows), *verdict)


def _reported(figures: Sequence[Any]) -> Registration:
    found = Registration(*_IN_ORDER(figures))
    found.matrix = np.array(found.matrix)
    return found


@documented("register", "warp", "georeferencing")
def register(
    reference: Stack,
    moving: Stack,
    *,
    reference_mask: Stack | None = None,
    moving_mask: Stack | None = None,
    out: Out | None = None,
    client: Client | None = None,
    **options: Unpack[AlignOptions],
) -> Registration:
    """Measures the shift, and what else `model` allows. warp() undoes it.

    The images may differ in size, type, channels, gain and offset. A mask is 0 or False where its
    image is to be ignored. Finding no match is not an error: the result is then not `ok`. With a
    match, `out` receives the moving image on the reference's grid. GeoTIFFs that are given by their
    paths are matched where their georeferencing says that they overlap.
    """
    inputs: list[Any] = [reference, moving]
    if reference_mask is moving_mask is out is None and are_plain(inputs, options):
        report = _core.run_task(_REGISTER.handle, "register", inputs, [], -1, True, options)
        return _reported(report[0])
    for name, mask in ("reference_mask", reference_mask), ("moving_mask", moving_mask):
        inputs.append(None if mask is None else _sources.selection(mask, name))
    return _reported(perform(_REGISTER, inputs, [out], options, client).figures)


@documented("register")
def register_patches(
    reference: ArrayLike,
    moving: ArrayLike,
    patch: int | tuple[int, int],
    **options: Unpack[RegisterOptions],
) -> np.recarray[Any, Any]:
    """Cuts two images of one size into whole patches, and registers each with its counterpart.

    `patch` is a side, or (rows, columns). The result has a record for each patch, with the fields
    of a Registration: result.dx[row, column]. Its matrices are 2 x 3, and
    `perspective` is the start of a homography's third row.
    """
    first = _arrays.measured(reference, "reference", options)
    second = _arrays.measured(moving, "moving", options)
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
        return registration(_core.measure_frame(self._handle, frame), self._options.get("model"))

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_handle": None, "_generation": None}
