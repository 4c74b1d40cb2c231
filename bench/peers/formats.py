"""Reading and writing files, against cv2.imread and cv2.imwrite at their defaults."""

import ctypes
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from compare import ASSETS, DATA, THREADS, print_table, side_by_side

from engine import Array, Engine, Image


def load(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    pixels = cv2.imread(str(path), flags)
    if pixels is None:
        raise OSError(f"cannot read {path}")
    return np.asarray(pixels)


def pictures() -> Iterator[tuple[str, Array]]:
    """Colour is in OpenCV's order."""
    yield "camera", load(ASSETS / "camera.png")
    yield "motorcycle", load(ASSETS / "motorcycle_left.png")
    yield "disparity", load(ASSETS / "motorcycle_truth.tif")
    if DATA:
        yield "satellite", load(DATA / "satellite/reunion/img_01.tif")
        yield "dsilva", load(DATA / "photos/dsilva.jpg", cv2.IMREAD_GRAYSCALE)
        yield "spacex", load(DATA / "photos/spacex.jpg")


def measure(engine: Engine, pixels: Array, folder: Path, suffix: str) -> list[object]:
    ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"
    rgb = np.ascontiguousarray(pixels[..., ::-1]) if pixels.ndim == 3 else pixels

    def read(path: Path) -> None:
        image = Image()
        engine.call("ks_image_read", bytes(path), image)
        engine.library.ks_image_destroy(ctypes.byref(image))

    times = side_by_side(
        {
            "write": lambda: engine.call("ks_image_write", bytes(ours), rgb),
            "imwrite": lambda: cv2.imwrite(str(theirs), pixels),
            "read": lambda: read(theirs),
            "imread": lambda: load(theirs),
            "read ours": lambda: read(ours),
        },
        rounds=3,
        seconds=0.02,
    )
    return [
        times["write"],
        times["imwrite"] / times["write"],
        ours.stat().st_size / theirs.stat().st_size,
        times["read"],
        times["imread"] / times["read"],
        times["read ours"],
    ]


def rows(folder: Path) -> Iterator[list[object]]:
    engine = Engine(threads=THREADS)
    for suffix, widest in (".png", 2), (".tif", 8), (".jpg", 1):
        for name, pixels in pictures():
            if pixels.itemsize <= widest:
                shape = "x".join(map(str, (pixels.shape[1], pixels.shape[0], *pixels.shape[2:])))
                yield [
                    suffix,
                    f"{name} {shape} {pixels.dtype}",
                    *measure(engine, pixels, folder, suffix),
                ]


def main() -> None:
    cv2.setNumThreads(THREADS)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    heading = ["format", "image", "write ms", "x imwrite", "size / OpenCV's"]
    heading += ["read OpenCV's file ms", "x imread", "read own file ms"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"Files on {THREADS} threads", heading, rows(Path(folder)))


if __name__ == "__main__":
    main()
