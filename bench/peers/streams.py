"""Frames a second through real Y4M pipes, beside the rate of the pipes alone.

This process feeds the command's standard input and drains its standard output, on the same cores.
The pipes alone are `cat` in the command's place, which sends the input back.
"""

import fcntl
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from typing import IO

import cv2
import numpy as np
from compare import ASSETS, PROGRAM, THREADS, Array, print_table

SECONDS = 2.0
DISTINCT_FRAMES = 8
PIPE_BYTES = 1 << 20


def panning(name: str, width: int, height: int) -> list[Array]:
    picture = cv2.imread(str(ASSETS / name))
    assert picture is not None
    larger = cv2.resize(picture, (width, height + DISTINCT_FRAMES), interpolation=cv2.INTER_CUBIC)
    return [larger[top : top + height] for top in range(DISTINCT_FRAMES)]


def as_y4m(pictures: Sequence[Array]) -> tuple[bytes, list[bytes]]:
    height, width = pictures[0].shape[:2]
    header = f"YUV4MPEG2 W{width} H{height} F60:1 Ip A1:1 C420jpeg\n".encode()
    planes = (cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420) for picture in pictures)
    return header, [b"FRAME\n" + frame.tobytes() for frame in planes]


def drain(pipe: IO[bytes]) -> None:
    block = bytearray(PIPE_BYTES)
    while os.readv(pipe.fileno(), [block]):
        continue


def rate(command: Sequence[object], header: bytes, frames: Sequence[bytes]) -> float:
    """From starting the command to its exit."""
    start = time.perf_counter()
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        assert process.stdout
        for pipe in process.stdin, process.stdout:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        reader = threading.Thread(target=drain, args=(process.stdout,))
        reader.start()
        process.stdin.write(header)
        sent = 0
        while time.perf_counter() - start < SECONDS:
            process.stdin.write(frames[sent % len(frames)])
            sent += 1
        process.stdin.close()
        reader.join()
    if process.returncode:
        raise RuntimeError(f"{' '.join(words)} failed")
    return sent / (time.perf_counter() - start)


def rows() -> Iterator[list[object]]:
    views = (panning(f"motorcycle_{side}.png", 640, 480) for side in ("left", "right"))
    jobs = {
        "3-level DWT, 1920x1080 colour": (
            ["dwt", "--levels", "3"],
            panning("coffee.png", 1920, 1080),
        ),
        "stereo, 640x480x64, side by side": (
            ["stereo", "--max-disparity", "63"],
            [np.hstack(pair) for pair in zip(*views, strict=True)],
        ),
    }
    common = ["-", "-o", "-", "--device", "cpu", "--threads", THREADS, "--quiet"]
    for name, (arguments, pictures) in jobs.items():
        stream = as_y4m(pictures)
        yield [name, rate([PROGRAM, *arguments, *common], *stream), rate(["cat"], *stream)]


if __name__ == "__main__":
    print_table(
        f"Y4M 4:2:0 from standard input to standard output, on the CPU with {THREADS} threads",
        ["job", "frames/s", "the pipes alone, frames/s"],
        rows(),
    )
