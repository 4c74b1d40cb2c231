"""The ordinary MATLAB functions of the tests, in Kasane on the CPU and in Octave.

Both are timed on images in memory, after a first call. Octave takes seconds for a loop over
pixels, so those functions are also given a mean of their own.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import kasane
import numpy as np
from compare import ASSETS, ROOT, THREADS, Array, print_table, side_by_side
from PIL import Image
from scipy.io import savemat

FOLDER = ROOT / "tests/lang/matlab"
SIZE = (1024, 768)

# The median of up to five calls. A first call of over a second is the only one.
TIMING = """pkg load image; load images.mat; seconds = [];
while numel(seconds) < 6 && sum(seconds) < 1, tic; result = {call}; seconds(end + 1) = toc; end
disp(1e3 * median(seconds(min(2, end):end)))"""


def make_images() -> dict[str, Array]:
    """By the names that the functions give their inputs."""
    colour = np.array(Image.open(ASSETS / "chelsea.png").convert("RGB").resize(SIZE))
    return {
        "I": colour[..., 0].copy(),
        "J": colour[::-1, :, 1].copy(),
        "RGB": colour,
        "D": colour[..., 1] / 255,
        "S": (colour[..., 2] / 255).astype(np.float32),
        "bands": np.dstack([colour, colour[::-1, :, 0]]).astype(np.uint16) * 200 + 1,
    }


def in_octave(call: str, folder: str) -> float:
    paths = ["--path", str(FOLDER), "--path", str(FOLDER / "reference")]
    command = ["octave-cli", "--norc", "--no-history", *paths, "--eval", TIMING.format(call=call)]
    return float(subprocess.check_output(command, cwd=folder))


def compare(pattern: str, folder: str, gains: dict[str, float]) -> Iterator[list[object]]:
    images = make_images()
    savemat(Path(folder) / "images.mat", images)
    for source in sorted(FOLDER.glob(f"{pattern}.m")):
        names = re.findall(r"\((.*?)\)", source.read_text())[0]
        program = kasane.load(source, device="cpu", threads=THREADS)
        call = partial(program, *(images[name] for name in names.split(", ")))
        call()
        ours = side_by_side({"kasane": call})["kasane"]
        theirs = in_octave(f"{source.stem}({names})", folder)
        gains[source.stem] = theirs / ours
        yield [source.stem, theirs, ours, theirs / ours]


def main() -> None:
    gains: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            f"Milliseconds at {SIZE[0]} x {SIZE[1]}",
            ["function", "Octave", "Kasane", "times as fast"],
            compare(sys.argv[1] if len(sys.argv) > 1 else "*", folder, gains),
        )
    groups = {
        "all": list(gains.values()),
        "whole arrays": [gain for name, gain in gains.items() if not name.startswith("loop_")],
        "loops over pixels": [gain for name, gain in gains.items() if name.startswith("loop_")],
    }
    print_table(
        "Geometric means",
        ["functions", "number", "times as fast"],
        ([name, len(of), statistics.geometric_mean(of)] for name, of in groups.items() if of),
    )


if __name__ == "__main__":
    main()
