"""Quotients, NaN, bands and iteration in the pixel language, and the examples that need them."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(2)
BANDS = RANDOM.integers(300, 3500, (9, 40, 4)).astype(np.uint16)
RED, NIR = BANDS[..., 0].astype(int), BANDS[..., 3].astype(int)
NDVI = (NIR - RED) / (NIR + RED)
X = np.arange(40) + 0 * RED
INDEX = "n = (p.A - p.R) / (p.A + p.R);"

# A body, what a real output gets, and what an integer one gets.
QUOTIENTS = {
    "at once": ("p.V = (p.A - p.R) / (p.A + p.R);", NDVI, 0 * X),
    "by a variable": (INDEX + "p.V = 100 * n;", 100 * NDVI, 0 * X),
    "by a function": ("p.V = Ratio(p.A, p.R);", NIR / RED, NIR // RED),
    "of constants": ("p.V = p.R * (1 / 3);", RED / 3, 0 * X),
    "under a condition": (
        INDEX + "if (n > 0) p.V = n; else p.V = 7;",
        np.where(NDVI > 0, NDVI, 7),
        7,
    ),
    "merged": (INDEX + "m = 7; if (n > 0) m = n; p.V = m;", np.where(NDVI > 0, NDVI, 7), 7),
    "in a sum": (
        "s = 0; t = 0; i@1..3{ j@1..2{ s += p.R / (i + j); t += j; } } p.V = s + t;",
        sum(RED / d for d in (2, 3, 3, 4, 4, 5)) + 9,
        sum(RED // d for d in (2, 3, 3, 4, 4, 5)) + 9,
    ),
    "in a list": (
        "(array)v = {p.R / 8, 0}; v[1] = p.A / 7; p.V = sum(v) + v[1];",
        RED / 8 + 2 * NIR / 7,
        RED // 8 + 2 * (NIR // 7),
    ),
    "converted": (INDEX + "p.V = 1000 * single(n) > 100;", NDVI > 0.1, NDVI > 0.1),
    "truncated on purpose": ("p.V = int(p.R / 7);", RED // 7, RED // 7),
    "as an integer": ("p.V = p.x / 8 % 2 + (p.x / 8 == 3);", *[X // 8 % 2 + (X // 8 == 3)] * 2),
    "as a place": ("p.V = in[p.x / 2, p.y].R;", *[RED[:, X[0] // 2]] * 2),
}


@pytest.mark.parametrize("name", QUOTIENTS)
def test_only_an_integer_gets_a_truncated_quotient(run, name):
    body, real, whole = QUOTIENTS[name]
    for sample, expected in ("single", real), ("int32", whole):
        source = f"""a, b > Ratio > r{{ r = a / b; }}
            (image)in > F > (image {sample} grey)out{{ (pixel)p@in{{ {body} }} }}"""
        assert_allclose(run(source, BANDS, flags=["--interpret"]), 1.0 * expected, 1e-6)


def test_a_real_array_gets_the_whole_quotient(run):
    source = "(image)in > F > (array single)m[1]{ m[0] = sum(in.R) / (in.width * in.height); }"
    assert_allclose(run(source, BANDS, flags=["--interpret"]), [RED.mean()], 1e-6)


def test_nan_and_infinity(run, device):
    body = INDEX + "p.V = n < 0 ? NaN : n > 0.5 ? -Inf : n;"
    result = run(
        f"(image)in > F > (image single grey)out{{ (pixel)p@in{{ {body} }} }}",
        BANDS,
        flags=["--device", device],
    )
    assert_allclose(result, np.select([NDVI < 0, NDVI > 0.5], [np.nan, -np.inf], NDVI), 1e-6)


def test_no_output_is_dropped_unasked(kasane, run):
    source = "(image)in > F > (image)same, (image)half{ (pixel)p@in{ half[p] = p / 2; } }"
    assert_array_equal(run(source, BANDS, flags=["--only", "half", "--interpret"]), BANDS // 2)
    kasane.fails("run", "p.ksn", "0.npy", "-o", "o.npy", saying="--only same", status=2)
    kasane.fails("run", "p.ksn", "0.npy", "-o", "o.npy", "--only", "x", saying="'x'", status=2)


@pytest.mark.parametrize(("x", "y", "pattern"), [(0, 0, "RGGB"), (1, 0, "GRBG")])
def test_demosaic(run, examples, photo, device, x, y, pattern):
    raw = photo[..., 1]
    flags = ["--device", device, "--set", f"red_x={x}", "--set", f"red_y={y}"]
    mirrored = np.pad(raw, 2, "reflect")
    expected = cv2.cvtColor(mirrored, getattr(cv2, f"COLOR_Bayer{pattern}2RGB"))[2:-2, 2:-2]
    assert_array_equal(run(examples / "demosaic.ksn", raw, flags=flags), expected)


def test_guided_filter(run, examples, photo, device):
    def mean(image):
        return cv2.blur(image, (9, 9), borderType=cv2.BORDER_REPLICATE)

    grey = photo[..., 1].astype(float)
    variance = mean(grey * grey) - mean(grey) ** 2
    slope = variance / (variance + 25**2)
    expected = mean(slope) * grey + mean((1 - slope) * mean(grey))
    result = run(examples / "guided_filter.ksn", photo[..., 1], flags=["--device", device])
    assert_allclose(result, expected, 0, 0.501)
