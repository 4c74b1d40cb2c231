"""Warping, and the maps that follow stereo, against OpenCV and NumPy."""

import ctypes
from functools import partial
from typing import Any

import cv2
import kasane
import numpy as np

from .job import Job, Operation, describe, kinds, photograph, sizes

THEIR_FLAGS = {"cubic": cv2.INTER_CUBIC, "linear": cv2.INTER_LINEAR}
TAPS = {"cubic": 16, "linear": 4}


def warp(
    interpolation: Any, size: tuple[int, int] = (1920, 1080), kind: str = "8-bit", angle: float = 5
) -> Job:
    image = photograph(size, kind)
    matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle, 1)
    matrix[:, 2] += 3.3, -1.6
    flags = THEIR_FLAGS[interpolation] | cv2.WARP_INVERSE_MAP
    return Job(
        describe(image),
        partial(kasane.warp, image, matrix, interpolation=interpolation, device="cpu"),
        {"OpenCV": partial(cv2.warpAffine, image, matrix, size, image.copy(), flags)},
        traffic=2 * image.nbytes,
        arithmetic=4 * image.size * TAPS[interpolation],
        c=lambda engine: engine.bind(
            "ks_warp",
            image,
            (ctypes.c_double * 6)(*matrix.ravel()),
            image.copy(),
            engine.options("warp", interpolation=interpolation),
        ),
    )


def perspective(size: tuple[int, int] = (1920, 1080)) -> Job:
    image = photograph(size, "8-bit")
    matrix = np.array([[0.97, 0.04, 5.2], [-0.03, 1.02, 9.7], [2e-5, -3e-5, 1]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return Job(
        describe(image),
        partial(kasane.warp, image, matrix, device="cpu"),
        {"OpenCV": partial(cv2.warpPerspective, image, matrix, size, image.copy(), flags)},
        traffic=2 * image.nbytes,
        arithmetic=4 * image.size * TAPS["cubic"],
    )


def remap(by_field: bool = False) -> Job:
    """Undoes a lens's distortion."""
    size = 1920, 1080
    image = photograph(size, "8-bit")
    camera = np.array([[1500, 0, size[0] / 2], [0, 1500, size[1] / 2], [0, 0, 1]])
    lens = np.array([-0.2, 0.05, 0, 0])
    places = cv2.initUndistortRectifyMap(camera, lens, np.eye(3), camera, size, cv2.CV_32FC2)[0]
    field = places - np.dstack([*np.indices(image.shape, np.float32)[::-1]])
    return Job(
        describe(image),
        partial(kasane.warp, image, field, device="cpu")
        if by_field
        else partial(kasane.remap, image, places, device="cpu"),
        {"OpenCV": partial(cv2.remap, image, places, np.array([]), cv2.INTER_CUBIC, image.copy())},
        traffic=2 * image.nbytes + places.nbytes,
        arithmetic=4 * image.size * TAPS["cubic"],
    )


def depth() -> Job:
    disparity = photograph((1920, 1080), "float") + 10
    return Job(
        describe(disparity),
        partial(kasane.depth, disparity, focal_length=1000, baseline=0.1, device="cpu"),
        {"NumPy": partial(np.divide, 100, disparity, out=disparity.copy())},
        traffic=2 * disparity.nbytes,
    )


def colourise() -> Job:
    values = photograph((1920, 1080), "float")
    return Job(
        describe(values),
        partial(kasane.colourise, values, 0, 255, device="cpu"),
        {"OpenCV": lambda: cv2.applyColorMap(cv2.convertScaleAbs(values), cv2.COLORMAP_VIRIDIS)},
        traffic=values.nbytes + 3 * values.size,
    )


OPERATIONS = {
    "warp": Operation(
        partial(warp, "cubic"),
        ("C", "one thread", "AVX2", "SSE4.2"),
        sizes((128, 128), (1511, 1009), (6000, 4000))
        | kinds("16-bit", "float", "colour")
        | {"shift": {"angle": 0}},
    ),
    "warp linear": Operation(partial(warp, "linear"), inputs=kinds("colour")),
    "warp perspective": Operation(perspective, (), {"tiny": {"size": (128, 128)}}),
    "remap": Operation(remap, inputs={"field": {"by_field": True}}),
    "depth": Operation(depth, ()),
    "colourise": Operation(colourise, ()),
}
