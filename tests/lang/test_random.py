"""Seeded random programs, against NumPy, in the interpreter, GCC, Clang and OpenGL.

Each program is written in both languages and evaluated by NumPy as it is made.
KASANE_RANDOM_PROGRAMS sets how many there are, and KASANE_RANDOM_SEED the first.
"""

import os
import random
from dataclasses import dataclass

import numpy as np
import pytest

FIRST = int(os.environ.get("KASANE_RANDOM_SEED", "0"))
COUNT = int(os.environ.get("KASANE_RANDOM_PROGRAMS", "8"))
SWITCHES = ["windows", "separate", "narrow", "fuse", "parallel", "simd"]
LARGEST = 2**44  # that any value may reach, by the bounds kept here


@dataclass
class Term:
    pixel: str
    array: str
    value: np.ndarray
    bound: int


def shifted(image, dy, dx):
    rows, columns = (
        np.clip(np.arange(n) + d, 0, n - 1) for n, d in zip(image.shape, (dy, dx), strict=True)
    )
    return image[np.ix_(rows, columns)]


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        shape = self.random.choice([(1, 1), (3, 70), (40, 5), (23, 131), (70, 200), (9, 300)])
        limits = np.iinfo(self.random.choice(["uint8", "uint8", "uint16", "int8", "int16"]))
        self.input = np.random.default_rng(seed).integers(
            limits.min, limits.max, shape, limits.dtype, True
        )
        self.images = {"src": self.input}
        self.pixel, self.array = [], []

    def image(self):
        name = self.random.choice(list(self.images)[-3:])
        image = self.images[name]
        return name, image.astype(np.int64), 2 ** (8 * image.itemsize)

    def load(self):
        name, image, bound = self.image()
        dy, dx = (self.random.choice([0, 0, 1, -1, 2, -5]) for _ in range(2))
        return Term(
            f"{name}[p.x + {dx}, p.y + {dy}].V",
            f"Extract({name}, [{dy}, {dx}], Size(src))",
            shifted(image, dy, dx),
            bound,
        )

    def window(self):
        name, image, bound = self.image()
        height, width = (self.random.choice([1, 2, 3, 5, 9]) for _ in range(2))
        stack = np.array(
            [
                [shifted(image, j - height // 2, i - width // 2) for i in range(width)]
                for j in range(height)
            ]
        )
        box = f"around({name}[p], {width}, {height})"
        base = [-(height // 2), -(width // 2)]
        windows = f"MExtract({name}, {base}, 1, Size(src), {[height, width]})"
        kind = self.random.choice(["min", "max", "median", "weighted", "separable"])
        if (kind == "median" and height * width in (1, 3, 5, 9, 15)) or kind in ("min", "max"):
            return Term(
                f"{kind}({box})",
                f"Map(@{kind.title()}, {windows})",
                getattr(np, kind)(stack, (0, 1)).astype(np.int64),
                bound,
            )
        draw = np.random.default_rng(self.random.getrandbits(32)).integers
        weights = (
            draw(-3, 4, (height, 1)) * draw(-3, 4, width)
            if kind == "separable"
            else draw(-3, 4, (height, width))
        )
        total, rows = f"t{len(self.pixel)}", [", ".join(map(str, row)) for row in weights]
        self.pixel.append(
            f"{total} = 0; (array)k = {{{{{'}, {'.join(rows)}}}}}; (pixel)q@{box}{{"
            f"{total} += k[q.dy - {base[0]}][q.dx - {base[1]}] * q.V; }}"
        )
        return Term(
            total,
            f"Map(@(w) Sum([{'; '.join(rows)}] .* w), {windows})",
            np.tensordot(weights, stack),
            bound * 9 * weights.size,
        )

    def term(self, depth):
        if depth == 0:
            number = self.random.choice([0, 1, 2, 3, 7, 100, 255, 1000, -1, -9])
            constant = Term(f"({number})", f"({number})", np.int64(number), 1000)
            return self.random.choice([self.load, self.load, self.window, lambda: constant])()
        a, b, c = self.term(depth - 1), self.term(self.random.randrange(depth)), self.load()
        n, larger = self.random.choice([2, 3, 4, 9, 16, 100]), max(a.bound, b.bound, c.bound)
        A, B, C = a.value, b.value, c.value
        size = np.abs(A) // np.maximum(np.abs(B), 1) * np.sign(A) * np.sign(B)
        forms = [
            ("({a} + {b})", "({a} + {b})", A + B, 2 * larger),
            ("({a} - {b})", "({a} - {b})", A - B, 2 * larger),
            ("({a} * {b})", "({a} .* {b})", A * B, a.bound * b.bound),
            ("abs({a} - {b})", "abs({a} - {b})", abs(A - B), 2 * larger),
            ("min({a}, {b})", "min({a}, {b})", np.minimum(A, B), larger),
            ("max({a}, {b})", "max({a}, {b})", np.maximum(A, B), larger),
            ("({a} / {n})", "fix({a} / {n})", np.sign(A) * (abs(A) // n), larger),
            ("({a} % {n})", "rem({a}, {n})", np.fmod(A, n), larger),
            ("mod({a}, {n})", "mod({a}, {n})", A % n, larger),
            ("({a} >> 2)", "floor({a} / 4)", A >> 2, larger),
            (
                "round({a} * 0.375)",
                "round({a} * 3 / 8)",
                np.sign(A) * ((abs(A) * 3 + 4) // 8),
                4 * larger,
            ),
            (
                "({a} < {b} ? {c} : {b})",
                "(({a} < {b}) .* {c} + ({a} >= {b}) .* {b})",
                np.where(A < B, C, B),
                2 * larger,
            ),
            (
                "({a} > {n} && !({c} == {b}))",
                "({a} > {n} & ~({c} == {b}))",
                ((n < A) & (C != B)) * 1,
                larger,
            ),
            ("({c} ^ {n})", "bitxor({c}, {n})", C ^ n, 2 * larger),
            ("({a} % {b} + {a} / {b})", None, np.where(B != 0, A - size * B, 0) + size, 2 * larger),
        ]
        pixel, array, value, bound = self.random.choice(
            [f for f in forms if f[3] < LARGEST and (f[1] or self.suffix == "ksn")]
            or [("{c}", "{c}", C, c.bound)]
        )
        return Term(
            pixel.format(a=a.pixel, b=b.pixel, c=c.pixel, n=n),
            (array or "").format(a=a.array, b=b.array, c=c.array, n=n),
            value,
            bound,
        )

    def stage(self, name):
        """Stores a term, its running sum along an axis, or a real function of it."""
        start, term = len(self.pixel), self.term(self.random.randint(1, 3))
        element = self.random.choice(["uint8", "int8", "uint16", "int16"])
        value = term.value + np.zeros(self.input.shape, np.int64)
        array = f"{term.array} + 0 * Extract(src, [0, 0], Size(src))"  # and so not plain MATLAB
        body, form = (
            "\n".join(self.pixel[start:]),
            self.random.choice(["plain"] * 4 + ["rows", "columns"]),
        )
        loop = f"(pixel)p@src{{ {body} {name}[p].V = {term.pixel}; }}"
        if form != "plain":
            value = np.cumsum(value % 7, int(form == "rows"))
            outer, inner = ("y@0..src.height - 1", "x@0..src.width - 1")[
                :: 1 if form == "rows" else -1
            ]
            step = f"(pixel)p = src[x, y]; {body} s += mod({term.pixel}, 7); {name}[x, y].V = s;"
            loop = f"{outer}{{ s = 0; {inner}{{ {step} }} }}"
            array = (
                f"Scan(@plus, 0, mod({array}, 7)')'"
                if form == "rows"
                else f"Scan(@plus, 0, mod({array}, 7))"
            )
        self.pixel[start:] = [f"(image {element}){name};\n{loop}"]
        self.array.append(f"{name} = {element}({array});")
        self.images[name] = np.clip(value, np.iinfo(element).min, np.iinfo(element).max).astype(
            element
        )

    def program(self, suffix):
        self.suffix = suffix
        for index in range(self.random.randint(1, 4)):
            self.stage(last := f"s{index}")
        value = self.images[last].astype(float)
        formula = (
            "{0} + exp({0} * -0.00003) + sin({0} * 0.01) * sqrt(abs({0})) + log(1.5 + abs({0}))"
        )
        real = self.random.random() < 0.3
        expected = value + real * (
            np.exp(value * -0.00003)
            + np.sin(value * 0.01) * abs(value) ** 0.5
            + np.log(1.5 + abs(value))
        )
        if suffix == "m":
            result = formula.format(last).replace(" * ", " .* ") if real else last
            return (
                "\n".join(["function out = f(src)", *self.array, f"out = single({result});\nend"]),
                expected,
                real,
            )
        result = formula.format(f"{last}[p].V") if real else f"{last}[p].V"
        return (
            "\n".join(
                [
                    "(image)src > F > (image single)out{",
                    *self.pixel,
                    f"(pixel)p@src{{ p.V = {result}; }} }}",
                ]
            ),
            expected,
            real,
        )


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_back_ends_agree(kasane, device, seed):
    maker, suffix = Maker(seed), "ksn" if seed % 2 else "m"
    while suffix == "m" and 1 in maker.input.shape:  # MATLAB would see a vector
        maker = Maker(maker.random.getrandbits(32))
    text, expected, real = maker.program(suffix)
    (kasane.folder / f"p.{suffix}").write_text(text)
    np.save(kasane.folder / "in.npy", maker.input)
    variants = [("gcc", [])]
    if device == "cpu":
        without = [f"--no-{name}" for name in maker.random.sample(SWITCHES, 2)]
        variants += [("gcc", ["--interpret"]), ("gcc", without), ("clang", [])]
    words = ["run", f"p.{suffix}", "in.npy", "-o", "out.npy", "--device", device]
    for compiler, flags in variants:
        kasane.run(*words, *flags, env={"CC": compiler})
        tolerance = 1e-5 * np.abs(expected).max() * real
        np.testing.assert_allclose(
            np.load(kasane.folder / "out.npy"),
            expected,
            0,
            tolerance,
            err_msg=f"{compiler} {flags}\n{text}",
        )


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_keep_to_their_own_rings(kasane, examples, compiler):
    """Clang has an OpenMP of its own, which knows nothing of the engine's threads."""
    image = np.random.default_rng(0).integers(0, 256, (2400, 2000), np.uint8)
    np.save(kasane.folder / "in.npy", image)
    words = ["run", examples / "harris.ksn", "in.npy", "--device", "cpu", "-o"]
    kasane.run(*words, "one.npy", "--threads", 1, env={"CC": compiler})
    for threads in 2, 3, 8:
        kasane.run(*words, "many.npy", "--threads", threads, env={"CC": compiler})
        one, many = (np.load(kasane.folder / name) for name in ("one.npy", "many.npy"))
        np.testing.assert_array_equal(many, one)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_tiles_change_nothing(kasane, seed):
    """The texts suit any size. Only a running sum may keep one from being cut."""
    suffix = "ksn" if seed % 2 else "m"
    text, _, _ = Maker(seed).program(suffix)
    (kasane.folder / f"p.{suffix}").write_text(text)
    image = np.random.default_rng(seed).integers(0, 256, (1500, 1400), np.uint8)
    np.save(kasane.folder / "in.npy", image)
    words = ["run", f"p.{suffix}", "in.npy", "-o"]
    tight = [*words, "cut.npy", "--max-memory", "8M"]
    try:
        assert kasane.json(*tight)["tiles"] > 1
    except AssertionError:
        assert "Scan" in text or "s += " in text, text
        kasane.fails(*tight, saying="cannot run on tiles")
        return
    kasane.run(*words, "whole.npy")
    cut, whole = (np.load(kasane.folder / name) for name in ("cut.npy", "whole.npy"))
    np.testing.assert_array_equal(cut, whole, text)
