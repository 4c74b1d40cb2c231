"""What the examples and the constructs of both languages mean, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

RANDOM = np.random.default_rng(1)
GREY = RANDOM.integers(0, 256, (12, 140), np.uint8)
COLOUR = np.dstack([GREY, GREY[::-1], 255 - GREY])
WIDE = GREY.astype(np.int64)
SIGNAL = RANDOM.random(5000, np.float32) + np.float32(0.1)
WAVE = (SIGNAL[:99] + 1j * SIGNAL[-99:]).astype(np.complex64)
VOLUME = RANDOM.integers(0, 60000, (20, 9, 70), np.uint16)
BINOMIAL = np.outer(*[[1, 4, 6, 4, 1]] * 2)


def windows(image, side):
    return sliding_window_view(np.pad(image.astype(np.int64), side // 2, "edge"), (side, side))


def blurred(image):
    return ((windows(image, 5) * BINOMIAL).sum((2, 3)) + 128) // 256


def bilateral(image):
    near, distance = windows(image, 7), np.arange(-3, 4) ** 2
    weights = np.exp(
        -np.add.outer(distance, distance) / 8 - (near - image[..., None, None]) ** 2 / 1250
    )
    return (weights * near).sum((2, 3)) / weights.sum((2, 3))


def gradients(image, weights):
    kernel = np.outer(weights, [-1, 0, 1])
    return ((windows(image, 3) * k).sum((2, 3)) for k in (kernel, kernel.T))


def harris(image):
    gx, gy = gradients(image, [1, 2, 1])
    a, b, c = (windows(p, 3).sum((2, 3)) for p in (gx * gx, gx * gy, gy * gy))
    return (a * c - b * b - 0.04 * (a + c) ** 2) * 1e-8


def cfar(power):
    sums = sliding_window_view(np.pad(power.astype(float), 17, "edge"), 16).sum(1)
    return 10 * np.log10(32 * power / (sums[: len(power)] + sums[19:]))


def flow(before, after):
    candidates = sliding_window_view(np.pad(after.astype(int), 8, "edge"), (8, 8))
    found = np.zeros((len(before) // 8, before.shape[1] // 8, 2))
    for row, column in np.ndindex(found.shape[:2]):
        y, x = 8 * row, 8 * column
        costs = abs(candidates[y : y + 17, x : x + 17] - before[y : y + 8, x : x + 8]).sum((2, 3))
        found[row, column] = np.subtract(divmod(costs.argmin(), 17), 8)
    return found


EXAMPLES = {
    "threshold.ksn": ([GREY], lambda a: (a > 128) * 255),
    "greyscale.ksn": ([COLOUR], lambda a: a.sum(2) // 3),
    "box_blur.ksn": ([GREY], lambda a: (windows(a, 5).sum((2, 3)) + 12) // 25),
    "gaussian.ksn": ([GREY], blurred),
    "bilateral.ksn": ([GREY], bilateral),
    "prewitt.m": (
        [GREY],
        lambda a: np.minimum((sum(map(abs, gradients(a, [1, 1, 1]))) + 1) // 2, 255),
    ),
    "median.ksn": ([GREY], lambda a: np.median(windows(a, 3), (2, 3))),
    "unsharp.ksn": ([GREY], lambda a: np.clip(a + ((a - blurred(a)) * 12 >> 3), 0, 255)),
    "harris.ksn": ([GREY], harris),
    "equalise.ksn": ([GREY // 3], lambda a: (np.bincount(a.ravel()).cumsum() * 255 // a.size)[a]),
    "integral_image.m": ([GREY], lambda a: a.cumsum(0).cumsum(1)),
    "optical_flow.m": ([GREY, np.roll(GREY, (1, -3), (0, 1))], flow),
    "cfar.m": ([SIGNAL], cfar),
    "projection.m": ([VOLUME], lambda a: a.max(0)),
}


def check(actual, expected):
    expected = np.asarray(expected)
    assert actual.shape == expected.shape
    rounded = 0.501 if expected.dtype.kind == "f" else 0
    tolerance = rounded if actual.dtype.kind in "iu" else 1e-5 * np.abs(expected).max()
    if tolerance:
        np.testing.assert_allclose(actual, expected, 0, tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(run, examples, device, name):
    inputs, formula = EXAMPLES[name]
    check(run(examples / name, *inputs, flags=["--device", device]), formula(*inputs))


def test_hough_draws_the_line_again(run, examples, device):
    y, x = np.mgrid[:60, :90]
    flags = ["--device", device, "--set", "votes=70", "--set", "angles=36"]
    drawn = run(
        examples / "hough_lines.ksn", (y > 20).astype(np.uint8) * 200 + (x == 99), flags=flags
    )
    check(drawn, (y == 20) * 255)


def pixel(body, output="(image)out"):
    return f"(image)in > F > {output}{{ {body} }}"


def array(value, declarations="shape = Size(a);"):
    """In the paper's language, which any of its functions selects."""
    return f"function r = f(a)\n{declarations}\nr = {value};\nend"


SORT = """(pixel)p@in{ (array)v[9]; n = 0;
    (pixel)q@around(p, 3, 3){ v[n] = q.V; n++; }
    i@0..7{ j@0..7 - i{ if (v[j] > v[j + 1]) { t = v[j]; v[j] = v[j + 1]; v[j + 1] = t; } } }
    p.V = v[4]; }"""
CENSUS = """(pixel)p@in{ bits = 0;
    (pixel)q@around(p, 5, 5){ bits = bits * 2 + (q.V > p.V); }
    p.V = bits; }"""

CONSTRUCTS = {
    "reads see the input": (
        pixel("(pixel)p@in{ p.V = 0; if (p.V > 9) p.V = p[-1, 0].V * 2; }"),
        GREY,
        (GREY > 9) * np.minimum(2 * windows(GREY, 3)[..., 1, 0], 255),
    ),
    "local array": (pixel(SORT), GREY, np.median(windows(GREY, 3), (2, 3))),
    "census": (
        pixel(CENSUS, "(image int32)out"),
        GREY,
        (windows(GREY, 5) > GREY[..., None, None]).reshape(12, 140, 25)
        @ 2 ** np.arange(24, -1, -1),
    ),
    "whole-image total": (
        pixel("s = 0; (pixel)p@in{ if (p.V > 99) s += p.V; } (pixel)p@in{ p.V = s % 256; }"),
        GREY,
        np.full(GREY.shape, WIDE[WIDE > 99].sum() % 256),
    ),
    "tiles": (
        pixel("(box)b[4, 4]@in{ m = max(b); (pixel)q@b{ q.V = m; } }"),
        GREY,
        GREY.reshape(3, 4, 35, 4).max((1, 3)).repeat(4, 0).repeat(4, 1),
    ),
    "scatter outside": (
        pixel("(pixel)p@in{ n[p.V - 100] = n[p.V - 100] + p.x; }", "(array)n[50]"),
        GREY,
        np.bincount(GREY.ravel(), np.arange(GREY.size) % 140)[100:150],
    ),
    "colour window": (
        pixel("(pixel)p@in{ s = 0; (pixel)q@around(p, 5, 5){ s += q; } p = s / 25; }"),
        COLOUR,
        np.dstack([windows(COLOUR[..., c], 5).sum((2, 3)) // 25 for c in range(3)]),
    ),
    "long row": (
        array("Map(@(w) int32(Sum(w)), MExtract(a, [0, -13], 1, Size(a), [1, 27]))"),
        GREY,
        windows(GREY, 27)[:, :, 13].sum(2),
    ),
    "wide integers": (array("int32(mod(a .^ 5, 1000003))"), GREY, WIDE**5 % 1000003),
    "complex": (
        array("a .* conj(Extract(a, 1, 99)) / (2 + 1i) + abs(a)"),
        WAVE,
        WAVE * np.r_[WAVE[1:], WAVE[-1]].conj() / (2 + 1j) + abs(WAVE),
    ),
    "long sums": (
        array("[Sum(a), Maxpos(a), Min(a)]"),
        SIGNAL,
        [SIGNAL.sum(dtype=float), SIGNAL.argmax(), SIGNAL.min()],
    ),
    "first extreme": (array("Maxpos(floor(a / 64))"), GREY, divmod((GREY // 64).argmax(), 140)),
    "scan of a volume": (
        array("Scan(@(t, e) max(t - 9, e), 0, a)"),
        VOLUME,
        np.maximum.accumulate(VOLUME + 9 * np.arange(20)[:, None, None])
        - 9 * np.arange(20)[:, None, None],
    ),
    "vector total": (
        array("Reduction(@(t, e) t + [1, e], [0, 0], a(2, :))"),
        GREY,
        [140, WIDE[1].sum()],
    ),
    "matrices": (
        array("[1 -1; 2 0] * a(1:2, end:-1:138)"),
        GREY,
        [[1, -1], [2, 0]] @ WIDE[:2, :136:-1],
    ),
    "declared cast": (
        array("(a - 128) / 2", "Type({Size(a), 'int8'});"),
        GREY,
        np.trunc((WIDE - 128) / 2 + np.sign(WIDE - 128) / 2),
    ),
}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct(run, device, name):
    source, given, expected = CONSTRUCTS[name]
    check(run(source, given, flags=["--device", device]), expected)
    if device == "cpu":
        check(run(source, given, flags=["--interpret"]), expected)


def test_types_that_only_the_cpu_has(run, kasane, gl):
    large = np.array([2**62 + 1, -(2**63), 2**63 - 1] * 9, ">i8")
    check(run(array("a - 2"), large), np.array([2**62 - 1, -(2**63), 2**63 - 3] * 9))
    kasane.fails("run", "p.m", "0.npy", "-o", "gl.npy", "--device", "gl", saying="int64")
    waves = np.asfortranarray(VOLUME[:3, :4, :5] * 1e-4j)
    np.testing.assert_allclose(run(array("exp(a)"), waves), np.exp(waves), 1e-14)
