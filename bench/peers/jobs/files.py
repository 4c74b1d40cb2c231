"""Files, against OpenCV at its defaults. Both read the file that OpenCV wrote."""

from functools import partial
from pathlib import Path

import cv2
import kasane

from .job import Command, Job, Operation, describe, kinds, photograph


def read(suffix: str, size: tuple[int, int] = (1920, 1080), kind: str = "colour") -> Job:
    image, path = photograph(size, kind), f"theirs.{suffix}"
    cv2.imwrite(path, image)
    return Job(
        describe(image),
        partial(kasane.imread, path),
        {"OpenCV": partial(cv2.imread, path, cv2.IMREAD_UNCHANGED)},
        traffic=image.nbytes + Path(path).stat().st_size,
    )


def write(suffix: str, size: tuple[int, int] = (1920, 1080), kind: str = "colour") -> Job:
    image = photograph(size, kind)
    return Job(
        describe(image),
        partial(kasane.imwrite, f"ours.{suffix}", image),
        {"OpenCV": partial(cv2.imwrite, f"theirs.{suffix}", image)},
        traffic=2 * image.nbytes,
        command=Command(
            {"in.jpg": image},
            f"convert in.jpg -o ours.{suffix}",
            f"import cv2; cv2.imwrite('theirs.{suffix}', cv2.imread('in.jpg'))",
        ),
    )


TINY = {"tiny": {"size": (128, 128)}}
OPERATIONS = {
    "read PNG": Operation(partial(read, "png"), (), TINY | kinds("16-bit")),
    "write PNG": Operation(partial(write, "png"), ("command",), TINY | kinds("16-bit")),
    "read TIFF": Operation(partial(read, "tif"), (), kinds("16-bit", "float")),
    "write TIFF": Operation(partial(write, "tif"), (), kinds("16-bit", "float")),
    "read JPEG": Operation(partial(read, "jpg"), ("one thread",), TINY),
    "write JPEG": Operation(partial(write, "jpg"), ("one thread",), TINY),
}
