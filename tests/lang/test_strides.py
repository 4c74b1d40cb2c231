"""Programs with steps of two and four, whose rows are compiled phase by phase.

KASANE_RANDOM_PROGRAMS and KASANE_RANDOM_SEED apply as in test_random.py.
"""

import ctypes
import os
import random
import subprocess

import numpy as np
import pytest

FIRST = int(os.environ.get("KASANE_RANDOM_SEED", "0"))
COUNT = int(os.environ.get("KASANE_RANDOM_PROGRAMS", "8"))
ISAS = ["portable", "sse4.2", "avx2", "avx512bw", "avx512", "neon"]

PATTERN = """(image)raw > Pattern > (image colour)out{
    (pixel)p@raw{
        left = p.x == 0 ? p[1, 0].V : p[-1, 0].V;
        below = p.y == raw.height - 1 ? p[0, -1].V : p[0, 1].V;
        p.R = p.x % 2 == 0 ? p.V : left;
        p.G = (p.x + p.y) % 2 == 1 ? p.V : below;
        p.B = p.x >= raw.width - 2 ? 7 : raw[p.x / 2, p.y / 2].V;
    }
}"""

TILES = """(image)raw > Tiles > (image)out{
    (box)b[2, 2]@raw{ (pixel)p@b{ out[p].V = raw[b.x + 1, b.y].V; } }
}"""


def pattern(raw):
    y, x = np.indices(raw.shape)
    padded = np.pad(raw, 1, "reflect")
    red = np.where(x % 2 == 0, raw, padded[1:-1, :-2])
    green = np.where((x + y) % 2 == 1, raw, padded[2:, 1:-1])
    blue = np.where(x >= raw.shape[1] - 2, 7, raw[y // 2, x // 2])
    return np.dstack([red, green, blue])


def noise(shape, element="uint8", seed=0):
    return np.random.default_rng(seed).integers(-(2**15), 2**15, shape).astype(element)


@pytest.fixture
def isas(kasane):
    """Those that this build has, and this processor runs."""
    probe = [kasane.program, "info", "--device", "cpu"]
    runs = (
        subprocess.run(
            probe, env=os.environ | {"KASANE_ISA": isa}, capture_output=True, check=False
        )
        for isa in ISAS
    )
    found = [isa for isa, done in zip(ISAS, runs, strict=True) if done.returncode == 0]
    assert found
    return found


def explanation(kasane, program="p.ksn"):
    words = ["run", program, "0.npy", "-o", "out.npy", "--device", "cpu", "--explain"]
    return kasane.json(*words)["explanation"]


def test_a_pattern_is_right_with_each_instruction_set(kasane, run, isas, monkeypatch):
    raw = noise((7, 333))
    for isa in isas:
        monkeypatch.setenv("KASANE_ISA", isa)
        np.testing.assert_array_equal(run(PATTERN, raw, flags=["--device", "cpu"]), pattern(raw))
    assert "period of 2x2" in explanation(kasane)


def test_a_pattern_stands_alone_at_any_size(kasane):
    (kasane.folder / "p.ksn").write_text(PATTERN.replace("(image)raw", "(image grey)raw"))
    kasane.run("compile", "p.ksn", "--emit", "c", "--channels", 1, "-o", "p.c")
    flags = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-fopenmp-simd", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "p.c", "-o", "p.so"], cwd=kasane.folder, check=True)
    function = ctypes.CDLL(str(kasane.folder / "p.so")).Pattern
    for width in 2, 3, *range(62, 72), 131, 200:
        raw, result = noise((5, width)), np.empty((5, width, 3), np.uint8)
        assert function(raw.ctypes, result.ctypes, width, 5) == 0
        np.testing.assert_array_equal(result, pattern(raw))


def test_the_pixels_of_tiles_are_computed_in_place(kasane, run, device):
    raw = noise((9, 201))
    y, x = np.indices(raw.shape)
    expected = raw[y // 2 * 2, np.minimum(x // 2 * 2 + 1, 200)]
    np.testing.assert_array_equal(run(TILES, raw, flags=["--device", device]), expected)
    assert "computed in place" in explanation(kasane)


def test_a_window_of_bytes_is_taken_in_pairs(kasane, run, examples):
    text = (examples / "prewitt.m").read_text()
    for width in 200, 201:
        image = noise((5, width))
        expected = run(text, image, flags=["--device", "cpu", "--interpret"])
        np.testing.assert_array_equal(run(text, image, flags=["--device", "cpu"]), expected)
    assert "period of 2x1" in explanation(kasane, "p.m")


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.period = self.random.choice([2, 2, 4])

    def pick(self, *forms):
        return self.random.choice(forms).format(n=self.random.randint(-3, 3), m=self.period)

    def load(self, image):
        x = self.pick(*["p.x + {n}"] * 5, "(p.x + {n}) / {m}", "p.x / 2 * 2 + {n}", "2 * p.x + {n}")
        y = self.pick("p.y", "p.y + {n}", "p.y / 2")
        return f"{image}[{x}, {y}].V"

    def term(self, image, depth):
        if depth == 0:
            return self.load(image)
        a, b = (self.term(image, self.random.randrange(depth)) for _ in range(2))
        condition = self.pick(
            "p.x % {m} == 1",
            "(p.x + {n}) % {m} == 0",
            "(p.x + {n}) % 2 < 0",
            "mod(p.x + p.y + {n}, {m}) == 1",
            "((p.x + {n}) & 1) == (p.y & 1)",
            "(p.x + shift) % 2 == 0",
            "p.y % 2 == 0",
            "p.y == 0",
            "p.x <= {n}",
            "p.x == src.width - 3 + {n}",
            "src.width + {n} > p.x",
        )
        return self.random.choice([f"({condition} ? {a} : {b})"] * 3 + [f"({a} + {b} + 1) / 2"])

    def program(self, element):
        """An image that is written in steps or whole, and an output that reads it."""
        place = self.pick("p", "p", "{m} * p.x + {n}, p.y", "2 * p.x, 2 * p.y + {n}")
        store = self.pick("=", "=", "+=")
        channels = self.random.choice(["V", "RGB"])
        stored = self.random.choice([element, element, "single"])
        colour = "grey" if channels == "V" else "colour"
        stores = " ".join(f"p.{channel} = {self.term('t', 2)};" for channel in channels)
        return f"""shift = 1 in 0..3;
            (image)src > F > (image {stored} {colour})out{{
                (image {element})t;
                (pixel)p@src{{ t[{place}].V {store} {self.term("src", 2)}; }}
                (pixel)p@src{{ {stores} }}
            }}"""


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_random_steps_agree_with_the_interpreter(run, device, isas, monkeypatch, seed):
    maker = Maker(seed)
    element = maker.random.choice(["uint8", "uint8", "int8", "uint16", "int16"])
    width = maker.random.randint(160, 420) + maker.random.choice([0, 9000])  # one tile, or several
    image = noise((maker.random.randint(5, 9), width), element, seed)
    text = maker.program(element)
    expected = run(text, image, flags=["--device", "cpu", "--interpret"])
    monkeypatch.setenv("KASANE_ISA", maker.random.choice(isas))
    monkeypatch.setenv("CC", maker.random.choice(["gcc", "gcc", "clang"]))
    np.testing.assert_array_equal(run(text, image, flags=["--device", device]), expected, text)
