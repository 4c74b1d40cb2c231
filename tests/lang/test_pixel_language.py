"""Quotients, NaN, bands and iteration in the pixel language, and the examples that need them."""

import cv2
import numpy as np
import pytest
import tifffile
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from skimage.morphology import reconstruction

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


def test_canny(run, examples, assets, device):
    grey = cv2.imread(str(assets / "chelsea.png"), cv2.IMREAD_GRAYSCALE)[70:170, 100:330]
    flags = ["--device", device, "--set", "low=30", "--set", "high=250"]
    expected = cv2.Canny(grey, 30, 250)
    assert (expected > 0).sum() > 2 * (cv2.Canny(grey, 250, 250) > 0).sum()
    assert_array_equal(run(examples / "canny.ksn", grey, flags=flags), expected)


@pytest.mark.parametrize("sample", ["uint8", "float32"])
def test_reconstruction(run, examples, device, sample):
    mask = cv2.blur(RANDOM.random((70, 203)) * 255, (3, 3)).astype(sample)
    marker = mask * (RANDOM.random(mask.shape) < 0.001)
    result = run(examples / "reconstruct.ksn", marker, mask, flags=["--device", device])
    assert_array_equal(result, reconstruction(marker, mask).astype(sample), strict=True)


def repeated(body, outputs="(image)out"):
    return f"""k = 1 in 0..9;
        (image)in > Step > {outputs}{{ {body} }}
        (image)in > F > (image)out{{ in > converge(Step) > out; }}"""


def settled(step, state):
    while not np.array_equal(state, following := step(state), equal_nan=True):
        state = following
    return state


def shifted(image, dx, dy):
    y, x = np.indices(image.shape[:2])
    return image[np.clip(y + dy, 0, y.max()), np.clip(x + dx, 0, x.max())]


NOISE = RANDOM.integers(0, 256, (53, 270, 3), np.uint8)
HOLES = np.where(RANDOM.random((53, 270)) < 0.99, np.nan, NOISE[..., 0]).astype(np.float32)
ROUNDS = {
    # The result of this one depends on the order, so each round must see only the last.
    "fills holes": (
        "(pixel)p@in{ if (isnan(p.V)) p.V = isnan(p[3, 0].V) ? p[-1, -2].V : p[3, 0].V; }",
        HOLES,
        lambda a: np.where(
            np.isnan(a),
            np.where(np.isnan(shifted(a, 3, 0)), shifted(a, -1, -2), shifted(a, 3, 0)),
            a,
        ),
    ),
    "in colour, with a parameter": (
        "(pixel)p@in{ p = min(p, p[-1, 1] + k, p[1, 0] + k); }",
        NOISE,
        lambda a: np.minimum(a, np.minimum(shifted(a, -1, 1), shifted(a, 1, 0)).astype(int) + 1),
    ),
    "not local": (
        "top = max(in); (pixel)p@in{ if (p.V == top && top > 240) p.V = p.x % 99; }",
        NOISE[..., 0],
        lambda a: np.where((a == a.max()) & (a > 240), np.arange(270) % 99, a),
    ),
}


@pytest.mark.parametrize("name", ROUNDS)
def test_rounds(run, device, name):
    body, image, step = ROUNDS[name]
    assert_array_equal(run(repeated(body), image, flags=["--device", device]), settled(step, image))


def test_two_images_change_together(run, device):
    source = """(image)cost, (image)label, step > Claim > (image)cheaper, (image)owner{
            (pixel)p@cost{
                wins = p[-1, 0].V + step < p.V;
                cheaper[p] = wins ? p[-1, 0] + step : p;
                owner[p] = wins ? label[p.x - 1, p.y] : label[p];
            }
        }
        (image)a, (image)b > F > (image)out{ a, b > converge(Claim, 2) > cost, out; }"""
    cost, label = NOISE[..., 0], NOISE[..., 1]
    x = np.arange(270)
    offers = np.where(x <= x[:, None], cost[:, None, :] + 2 * (x[:, None] - x), 999)
    nearest = 269 - offers[..., ::-1].argmin(2)
    result = run(source, cost, label, flags=["--device", device])
    assert_array_equal(result, np.take_along_axis(label, nearest, 1))


def test_rounds_that_never_end(kasane, device):
    (kasane.folder / "p.ksn").write_text(repeated("(pixel)p@in{ p = 255 - p; }"))
    np.save(kasane.folder / "a.npy", NOISE[:4, :4, 0])
    saying = "p.ksn:3: Step still changes its images after 4112 rounds"
    kasane.fails("run", "p.ksn", "a.npy", "-o", "o.npy", "--device", device, saying=saying)
    assert not (kasane.folder / "o.npy").exists()


@pytest.mark.parametrize(
    ("source", "saying"),
    [
        (repeated("", "(image int16)out"), "keep the size, type and channels of 'in'"),
        (repeated("", "(image)a, (image)b"), "take one for each"),
        (repeated("in > denoise > out;"), "cannot use denoise"),
        (repeated("").replace("(Step)", "(Walk)"), "expected a function of this program"),
        (repeated("").replace("(Step)", "(Step, 1)"), "expected 1 input(s)"),
    ],
)
def test_what_cannot_be_repeated(kasane, source, saying):
    (kasane.folder / "p.ksn").write_text(source)
    np.save(kasane.folder / "a.npy", NOISE)
    assert saying in kasane.run("run", "p.ksn", "a.npy", "-o", "o.npy", status=1).stderr


def test_a_large_median_in_colour(run, examples, photo, device):
    result = run(examples / "median.ksn", photo, flags=["--device", device, "--set", "side=15"])
    assert_array_equal(result, cv2.medianBlur(photo, 15))


@pytest.mark.parametrize(
    ("sample", "width", "height"), [("int16", 16, 16), ("float32", 15, 15), ("float64", 11, 9)]
)
def test_a_large_median_is_exact(run, device, sample, width, height):
    if (sample, device) == ("float64", "gl"):
        pytest.skip("OpenGL takes no images of doubles")
    ramp = np.linspace(-1, 1, 70)
    image = RANDOM.normal(ramp * 9000, 3000, (18, 70))
    if sample != "int16":
        image *= 10 ** (30 * ramp)
        image[:, 10:22], image[:, 60:], image[0, 30] = 0, np.inf, np.nan
    image = image.astype(sample)
    source = f"""(image)in > F > (image {"single" if sample == "int16" else ""})out{{
        (pixel)p@in{{ p.V = median(around(p, {width}, {height})); }} }}"""
    padded = np.pad(image, [(side // 2, (side - 1) // 2) for side in (height, width)], "edge")
    expected = np.median(sliding_window_view(padded, (height, width)), (2, 3))
    assert_array_equal(run(source, image, flags=["--device", device]), expected)


CUBE = RANDOM.integers(1, 4000, (70, 90, 13)).astype(np.uint16)
WIDE = CUBE.astype(int)


def on_bands(body, output="(image single grey)out"):
    return f"k = 9 in 0..99; (image)in > F > {output}{{ (pixel)p@in{{ {body} }} }}"


OF_BANDS = {
    "an index": (
        on_bands("p.V = (p.band[k] - p.A) / (p.band[k] + p.A);"),
        (WIDE[..., 9] - WIDE[..., 3]) / (WIDE[..., 9] + WIDE[..., 3]),
    ),
    "a neighbour's spectrum": (
        on_bands("s = 0; i@0..in.bands - 1{ s += abs(p.band[i] - p[1, -1].band[i]); } p.V = s;"),
        abs(WIDE - shifted(WIDE, 1, -1)).sum(2),
    ),
    "whole pixels": (
        on_bands("p.V = max(p - p[0, 1]) + p.bands;"),
        (WIDE - shifted(WIDE, 0, 1)).max(2) + 13,
    ),
    "a composite": (
        on_bands("p = {p.band[12], p.V, p.band[p.R % 13]};", "(image colour)out"),
        np.dstack(
            [WIDE[..., 12], WIDE.mean(2).round(), np.take_along_axis(WIDE, WIDE[..., :1] % 13, 2)]
        ),
    ),
    "totals": (on_bands("e@p.band{ out[e.x] += e; }", "(array)out[in.bands]"), WIDE.sum((0, 1))),
}


@pytest.mark.parametrize("name", OF_BANDS)
def test_bands(run, device, name):
    source, expected = OF_BANDS[name]
    assert_allclose(run(source, CUBE, flags=["--device", device]), expected, 1e-6)


@pytest.mark.parametrize("count", [1, 3, 4, 224])
def test_any_number_of_bands(run, count):
    image = RANDOM.integers(0, 999, (5, 3, count), np.uint16)
    source = on_bands("p.V = sum(p.band) + p.band[in.bands - 1];")
    given = image if count > 1 else image[..., 0]
    assert_array_equal(run(source, given, flags=["--interpret"]), image.sum(2) + image[..., -1])


def test_bands_in_tiles_keep_their_place_and_their_holes(kasane, device):
    cube = np.tile(CUBE, (8, 4, 1))
    cube[100:110, 50:70, 11] = 0
    scale, nodata = (33550, "d", 3, (10.0, 10.0, 0.0)), (42113, "s", 0, "0")
    tifffile.imwrite(
        kasane.folder / "in.tif",
        cube,
        planarconfig="contig",
        photometric="minisblack",
        extratags=[scale, nodata],
        tile=(32, 32),
    )
    (kasane.folder / "p.ksn").write_text(on_bands("p.V = p[1, -2].band[5] - p.band[11];"))
    flags = ["--device", device, "--max-memory", "6M"]
    assert kasane.json("run", "p.ksn", "in.tif", "-o", "out.tif", *flags)["tiles"] > 1
    expected = shifted(cube[..., 5], 1, -2) - np.where(cube[..., 11], cube[..., 11], np.nan)
    with tifffile.TiffFile(kasane.folder / "out.tif") as result:
        assert_array_equal(result.asarray(), expected)
        assert result.pages[0].tags[33550].value == scale[3]


@pytest.mark.parametrize(
    ("source", "saying"),
    [
        (on_bands("p.V = p.band[k + 4];"), "from 0 to 12, as the image has 13"),
        (on_bands("p.V = p.band[1];", "(image)out"), "declare it grey or colour"),
    ],
)
def test_bands_that_cannot_be_had(kasane, source, saying):
    (kasane.folder / "p.ksn").write_text(source)
    np.save(kasane.folder / "a.npy", CUBE)
    assert saying in kasane.run("run", "p.ksn", "a.npy", "-o", "o.npy", status=1).stderr
