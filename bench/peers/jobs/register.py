"""Registration, mosaics and drift correction, against OpenCV, imreg_dft and pystackreg."""

from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imreg_dft
import kasane
import numpy as np
from compare import Array, Call
from pystackreg import StackReg

from . import opencv_motion
from .c_api import struct
from .job import ALL_ROUTES, Command, Job, Operation, as_kind, describe, kinds, photograph, sizes

OVERLAP = 0.1
JITTER = 0.02  # of a tile, either way
FRAMES = 20

PEERS = Path(opencv_motion.__file__).read_text()
REGISTER_SCRIPT = f"{PEERS}\nshift(*read('a.tif', 'b.tif'))"


def scene(width: int, height: int) -> Array:
    """Few photographs are this large, so one is stretched and given fine texture."""
    return np.asarray(
        cv2.GaussianBlur(photograph((width, height), "float colour", noise=40), (0, 0), 1)
    )


def register(model: Any, size: tuple[int, int] = (1024, 1024), kind: str = "float") -> Job:
    whole = scene(size[0] * 3 // 2, size[1] * 3 // 2)
    turned = model != "shift"
    matrix = cv2.getRotationMatrix2D((0.75 * size[0], 0.75 * size[1]), 20 * turned, 1 + turned / 10)
    moved = cv2.warpAffine(
        whole, matrix + np.array([[0, 0, 7.3], [0, 0, -4.6]]), whole.shape[1::-1]
    )
    images = [
        as_kind(view[size[1] // 4 :, size[0] // 4 :][: size[1], : size[0]], kind)
        for view in (whole, moved)
    ]
    ours = partial(kasane.register, *images, model=model, device="cpu")
    if not ours().ok:
        raise RuntimeError("the pair was not matched")
    peer = ("imreg_dft", imreg_dft.similarity) if turned else ("OpenCV", opencv_motion.shift)
    return Job(
        describe(images[0]),
        ours,
        {peer[0]: partial(peer[1], *images)},
        traffic=2 * images[0].nbytes,
        c=lambda engine: engine.bind(
            "ks_register", *images, engine.options("register", model=model), struct()
        ),
        command=Command(
            {"a.tif": images[0], "b.tif": images[1]}, "register a.tif b.tif", REGISTER_SCRIPT
        ),
    )


def distorted(model: Any, side: int = 512) -> Job:
    """Slightly, since the peers do not search."""
    whole = photograph((2 * side, 2 * side), "float")
    matrix = np.array([[1.02, 0.03, -20], [-0.01, 0.98, 12], [1e-5 * (model != "affine"), 0, 1]])
    moved = cv2.warpPerspective(whole, matrix, whole.shape)
    images = [view[side // 2 :, side // 2 :][:side, :side].copy() for view in (whole, moved)]
    ours = partial(kasane.register, *images, model=model, device="cpu")
    if not ours().ok:
        raise RuntimeError("the pair was not matched")
    rows, kind = (2, cv2.MOTION_AFFINE) if model == "affine" else (3, cv2.MOTION_HOMOGRAPHY)
    peers: dict[str, Call] = {
        "OpenCV ECC": lambda: cv2.findTransformECC(
            images[0], images[1], np.eye(rows, 3, dtype="f4"), kind
        )
    }
    if model == "affine":
        peers["pystackreg"] = partial(StackReg(StackReg.AFFINE).register, *images)
    return Job(describe(images[0]), ours, peers, traffic=2 * images[0].nbytes)


def stitch(side: int = 1024, across: int = 4) -> Job:
    whole = as_kind(scene(side * across, side * across), "16-bit")
    nominal = np.mgrid[:across, :across][::-1].reshape(2, -1).T * (1 - OVERLAP) * side
    corners = nominal + np.random.default_rng(side).uniform(0, 2 * JITTER * side, nominal.shape)
    files = {
        f"{index}.tif": whole[y : y + side, x : x + side].copy()
        for index, (x, y) in enumerate(corners.astype(int))
    }
    tiles, grid = list(files.values()), (across, across)
    return Job(
        f"{len(tiles)} tiles of {describe(tiles[0])}",
        partial(kasane.stitch, tiles, grid=grid, overlap=OVERLAP, device="cpu"),
        {"OpenCV": partial(opencv_motion.stitch, tiles, grid, OVERLAP)},
        traffic=2 * whole.nbytes,
        command=Command(
            files,
            f"stitch {' '.join(files)} -o ours.tif --grid={across}x{across} --overlap={OVERLAP}",
            f"{PEERS}\ncv2.imwrite('theirs.tif', stitch(read(*{[*files]}), {grid}, {OVERLAP})[0])",
        ),
    )


def stabilize(side: int = 512) -> Job:
    whole = as_kind(scene(side + 2 * FRAMES, side + FRAMES), "16-bit")
    files = {f"{i:02}.tif": whole[i:, 2 * i :][:side, :side].copy() for i in range(FRAMES)}
    frames = list(files.values())
    return Job(
        f"{FRAMES} frames of {describe(frames[0])}",
        partial(kasane.stabilize, frames, device="cpu"),
        {"OpenCV": partial(opencv_motion.stabilize, frames)},
        traffic=2 * FRAMES * frames[0].nbytes,
        command=Command(
            files,
            "stabilize %02d.tif -o ours.tif",
            f"{PEERS}\ncv2.imwritemulti('theirs.tif', stabilize(read(*{[*files]})))",
        ),
    )


OPERATIONS = {
    "register shift": Operation(
        partial(register, "shift"),
        ALL_ROUTES,
        sizes((128, 128), (509, 401), (4000, 4000))
        | {"small": {"size": (256, 256)}}
        | kinds("8-bit", "16-bit", "colour"),
    ),
    "register similarity": Operation(partial(register, "similarity", (512, 512))),
    "register affine": Operation(partial(distorted, "affine")),
    "register homography": Operation(partial(distorted, "homography"), ()),
    "stitch": Operation(stitch, ("command", "AVX2"), {"tiny": {"side": 256, "across": 12}}),
    "stabilize": Operation(stabilize, ("command", "AVX2")),
}
