"""The instructions that the CPU kernels execute for a pixel: NEON beside SSE4.2, counted by qemu.

Run scripts/test-arm first. An emulator's times are not a processor's, but its counts are exact.
Only the kernels' own functions count: not the files, the planning or the C library.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from compare import ASSETS, PROGRAM, ROOT, print_table
from PIL import Image

WIDTH, HEIGHT = 256, 128
ARM = ROOT / "build/aarch64"
COMPILERS = {"neon": "aarch64-linux-gnu-gcc", "sse4.2": "cc"}
STEREO = "stereo left.npy right.npy --max-disparity 63 --vertical-offset 0"
JOBS = {
    "SGM, 64 disparities": STEREO,
    "block census": f"{STEREO} --method block --coarse-levels 0",
    "block ZNCC": f"{STEREO} --method block --coarse-levels 0 --cost zncc",
    "DWT, 3 levels": "dwt left.npy --levels 3",
    "FFT": "run fft.ksn left.npy",
    "warp, linear": "warp left.npy --matrix 0.99,0.05,1.3,-0.05,0.99,2.6 --interpolation linear",
    "warp, cubic": "warp left.npy --matrix 0.99,0.05,1.3,-0.05,0.99,2.6",
}


def kernel_functions(objects: Path) -> set[bytes]:
    listing = subprocess.check_output(["nm", "--defined-only", *objects.rglob("*.o")])
    return {words[2] for words in map(bytes.split, listing.splitlines()) if len(words) == 3}


def count(emulator: Sequence[str | Path], isa: str, job: str, kernels: set[bytes]) -> int:
    """qemu lists a block of instructions when it first meets it, and names it whenever it runs."""
    words = [*job.split(), "-o", "out.npy", "--device=cpu", "--threads=1"]
    command = [emulator[0], "-d", "in_asm,exec,nochain", *emulator[1:], *words]
    lengths: dict[bytes, int] = {}
    runs: Counter[bytes] = Counter()
    listed = 0
    with subprocess.Popen(
        command,
        env=os.environ | {"KASANE_ISA": isa, "CC": COMPILERS[isa]},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as run:
        for line in run.stderr or ():
            if line.startswith(b"Trace"):
                if listed:
                    lengths[line], listed = listed, 0
                runs[line] += 1
            elif line.startswith(b"0x"):
                # A long instruction's bytes go on in a line of their own.
                listed += not all(len(word) == 2 for word in line.split()[1:])
    if run.returncode not in (0, 3):
        raise RuntimeError(f"{job} failed under {emulator[0]}")
    return sum(lengths[line] * times for line, times in runs.items() if line.split()[-1] in kernels)


def rows() -> Iterator[Sequence[object]]:
    x86 = kernel_functions(PROGRAM.parents[1] / "cpu_ref/CMakeFiles/kasane_sse42.dir")
    neon = kernel_functions(ARM / "cpu_ref/CMakeFiles/kasane_neon.dir")
    on_arm = "qemu-aarch64", "-L", ROOT / "build/aarch64-root", ARM / "bin/kasane"
    for name in sys.argv[1:] or JOBS:
        job = JOBS[name]
        ours = count(on_arm, "neon", job, neon) / (WIDTH * HEIGHT)
        theirs = count(["qemu-x86_64", PROGRAM], "sse4.2", job, x86) / (WIDTH * HEIGHT)
        yield name, ours, theirs, ours / theirs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for side in ("left", "right"):
            grey = np.asarray(Image.open(ASSETS / f"motorcycle_{side}.png").convert("L"))
            np.save(f"{side}.npy", grey[200 : 200 + HEIGHT, 200 : 200 + WIDTH])
        Path("fft.ksn").write_text("(image)in > main > (image)out{ in > rfft2 > out; }\n")
        print_table("Instructions for a pixel", ("", "NEON", "SSE4.2", "ratio"), rows())
