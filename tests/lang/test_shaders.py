"""What only the shaders do: wide integers, sums by atomics, tiles and narrow storage."""

import math
import re
import shutil
import subprocess

import numpy as np
import pytest
from test_languages import COLOUR, EXAMPLES, GREY, VOLUME, array, pixel, windows

RANDOM = np.random.default_rng(3)
SHORTS = RANDOM.integers(-32768, 32768, (21, 70, 3), np.int16)
GL = ["--device", "gl"]


@pytest.fixture
def glsl(kasane):
    """The stand-alone shader of a source text or a file, for these inputs."""

    def call(source, *inputs):
        if isinstance(source, str):
            text, source = source, kasane.folder / ("p.m" if "function" in source else "p.ksn")
            source.write_text(text)
        names = [f"{index}.npy" for index in range(len(inputs))]
        for name, given in zip(names, inputs, strict=True):
            np.save(kasane.folder / name, given)
        kasane.run("compile", source, *names, "--emit", "glsl", "-o", "p.comp")
        return (kasane.folder / "p.comp").read_text()

    return call


def has_doubles(text):
    return re.search(r"double|Double|dvec|\dlf", re.sub("//.*", "", text)) is not None


@pytest.mark.parametrize("name", [*EXAMPLES, "hough_lines.ksn"])
def test_no_example_has_doubles(glsl, examples, name):
    inputs = EXAMPLES[name][0] if name in EXAMPLES else [GREY]
    accepted = {"equalise.ksn": ["uint8"], "unsharp.ksn": ["uint8", "uint16"]}
    for element in accepted.get(name, ["uint8", "uint16", "float32"]):
        assert not has_doubles(glsl(examples / name, *(a.astype(element) for a in inputs)))


ORDINARY = [
    array("sin(a * 0.1) + tan(a * pi) + acos(a / 70000) + mod(a, 0.3) + hypot(a, 1e-3)"),
    array("single(a .^ 3 - mean(a(:)) * sum(sum(a .* a)))"),
    array("uint8(round(double(uint8(a)) / 3 + 0.25))"),
    pixel("(array)t = {0.1, 0.2, 0.3, 0.4, 0.7}; (pixel)p@in{ p.V = t[p.x % 5] * p.V; }"),
    pixel("(pixel)p@in{ k@1..99{ n[p.x] += p.V * 0.1 * k; } }", "(array)n[140]"),
    pixel("(pixel)p@in{ n[p.x] = max(n[p.x], sqrt(p.V)); }", "(array)n[140]"),
]


@pytest.mark.parametrize("source", ORDINARY, ids=range(len(ORDINARY)))
def test_no_ordinary_program_has_doubles(kasane, glsl, source):
    for element in ["uint8", "float32", "uint16"]:
        text = glsl(source, GREY.astype(element))
        assert not has_doubles(text)
    for index in range(text.count("#if PASS") if shutil.which("glslangValidator") else 0):
        subprocess.run(
            ["glslangValidator", "-l", f"-DPASS={index}", "p.comp"], cwd=kasane.folder, check=True
        )


def test_a_shader_has_only_the_functions_that_it_calls(glsl):
    def functions(value):
        return set(re.findall(r"^\w+ (\w+)\(", glsl(array(value), GREY).split("#if PASS")[1], re.M))

    assert functions("single(a) / 4") == {"main"}
    assert functions("sqrt(a)") == {"rough_quotient", "rough_root", "split", "root", "main"}
    assert has_doubles(glsl(array("single(sqrt(double(a)))"), GREY))


WIDE = {
    "sums": "a + b - c * 65536 * 65536",
    "extremes": "min(a, b) + max(b, c) + abs(a - b) + abs(b)",
    "comparisons": "(a < b) + 2 * (a >= c) + 4 * (a == a * (p.x % 2)) + 8 * (b <= p.G)",
    "quotients": "a / b + a % (c + 1) + b / 1000 + a / c",
    "shifts": "(a >> 7) + a / 4096 + (a >> 35) + a % 8589934592",
    "bits": "(a & b) + (a | c) - (a ^ b)",
    "reals": "int64(single(a) * 0.37) / 2 + int64(single(b)) / 4",
    "index": "in[b, p.y].R",
    "table": "t[p.x % 5] + c",
}


@pytest.mark.parametrize("name", WIDE)
def test_wide_integers(run, gl, name):
    source = pixel(
        "(array)t = {-1, 5000000000, 7, -70000000000, 0};"
        "(pixel)p@in{ a = p.R * p.G * p.B * p.R; b = p.G * p.B * (p.R % 9); c = p.B % 50;"
        f"n[p.y, p.x] = {WIDE[name]}; }}",
        "(array int64)n[in.height, in.width]",
    )
    np.testing.assert_array_equal(
        run(source, SHORTS, flags=GL), run(source, SHORTS, flags=["--interpret"])
    )


def test_sines_of_any_size(run, gl):
    sizes = np.exp2(RANDOM.uniform(-20, 127, 3000)) * RANDOM.choice([-1, 1], 3000)
    angles = np.r_[sizes, np.arange(-500, 500) * np.pi / 2, np.inf, np.nan].astype(np.float32)
    with np.errstate(invalid="ignore"):
        for name in ("sin", "cos"):
            expected = getattr(np, name)(angles.astype(float))
            np.testing.assert_allclose(run(array(f"{name}(a)"), angles, flags=GL), expected, 2e-7)


def binned(statement, bins, element="single"):
    return pixel(f"(pixel)p@in{{ i = p.x % {bins}; {statement}; }}", f"(array {element})n[{bins}]")


@pytest.mark.parametrize("bins", [7, 2000], ids=["shared", "global"])
def test_a_sum_of_floats_is_rounded_once(run, gl, bins):
    scales = np.exp2(np.arange(2100) % bins % 7 * 30 - 100)
    terms = (RANDOM.normal(size=(40, 2100)) ** 3 * scales).astype(np.float32)
    expected = [math.fsum(terms[:, i::bins].ravel()) for i in range(bins)]
    for order in (terms, terms[::-1]):
        sums = run(binned("n[i] += p.V", bins), order, flags=GL)
        np.testing.assert_array_equal(sums, np.float32(expected))


def test_sums_that_are_not_ordinary(run, gl):
    inf, nan = np.inf, np.nan
    columns = [(0, 0), (5, -5), (inf, 1), (-inf, -inf), (inf, -inf), (nan, inf), (3e38, 3e38)]
    terms = np.tile(np.float32(columns).T, (300, 1))
    sums = run(binned("n[i] += p.V", 7), terms, flags=GL)
    np.testing.assert_array_equal(sums, [0, 0, inf, -inf, nan, nan, inf])


@pytest.mark.parametrize("bins", [7, 5000], ids=["shared", "global"])
@pytest.mark.parametrize(
    ("statement", "element"),
    [
        ("n[i] = min(n[i], p.R)", "int32"),
        ("n[i] = max(n[i], p.R + 2147483000)", "uint32"),
        ("n[i] = -abs(p.R) - 1", "int32"),
        ("n[i] = min(n[i], p.R * 0.1)", "single"),
        ("n[i] = -sqrt(p.R)", "single"),
        ("n[i] += p.R * p.G * p.B", "int64"),
    ],
)
def test_scatters_agree_with_the_cpu(run, gl, statement, element, bins):
    source = binned(statement, bins, element)
    np.testing.assert_array_equal(
        run(source, SHORTS, flags=GL), run(source, SHORTS, flags=["--interpret"])
    )


def traffic(kasane, source, image):
    """Dispatches, and bytes for each pixel."""
    np.save(kasane.folder / "in.npy", image)
    report = kasane.json("run", source, "in.npy", "-o", "o.npy", *GL, "--profile")
    steps = [step for step in report["profile"] if step.get("dispatches")]
    pixels = image.shape[0] * image.shape[1]
    return sum(s["dispatches"] for s in steps), sum(s["bytes"] for s in steps) / pixels


@pytest.mark.parametrize(
    ("name", "dispatches", "size"),
    [
        ("box_blur.ksn", 1, 2),
        ("gaussian.ksn", 1, 2),
        ("harris.ksn", 1, 5),
        ("integral_image.m", 2, 13),
    ],
)
def test_dispatches_and_bytes(kasane, gl, examples, name, dispatches, size):
    image = np.tile(GREY, (6, 4))[:64, :512]
    assert traffic(kasane, examples / name, image) == (dispatches, pytest.approx(size, abs=0.01))


@pytest.mark.parametrize(("element", "size"), [("int8", 1), ("uint16", 2), ("int16", 2)])
def test_a_stored_stage_is_narrow(kasane, gl, element, size):
    scan = f"s = Scan(@(t, e) {element}(t + e - 130), 0, a);"
    (kasane.folder / "p.m").write_text(array("uint8(s(end:-1:1, :) + 99)", scan))
    assert traffic(kasane, "p.m", GREY) == (2, 2 + 2 * size)
    kasane.run("run", "p.m", "in.npy", "-o", "cpu.npy", "--interpret")
    np.testing.assert_array_equal(*(np.load(kasane.folder / n) for n in ("o.npy", "cpu.npy")))


@pytest.mark.parametrize("shape", [(1, 1), (1, 150), (70, 1), (17, 65)], ids=str)
@pytest.mark.parametrize("flags", [[], ["--no-fuse"]], ids=["tiles", "stored"])
def test_stencils_of_stencils(run, gl, shape, flags):
    source = pixel(
        "(image int8)low; (image)mid;"
        "(pixel)p@in{"
        "  low[p] = {median(around(p, 3, 3).R) - 128, p[4, -2].G - p.B, p[0, 9].B / 2}; }"
        "(pixel)p@low{ s = 0; (pixel)q@around(p, 5, 3){ s += q * (q.dx + 3); }"
        "  mid[p] = s / 9 + 99; }"
        "(pixel)p@mid{ p = max(p[-3, 1], p[1, 2]) - low[p] + p[0, -1] / 2; }"
    )
    image = RANDOM.integers(0, 256, (*shape, 3), np.uint8)
    np.testing.assert_array_equal(
        run(source, image, flags=GL + flags), run(source, image, flags=["--interpret"])
    )


def test_a_wide_window(run, gl, examples):
    blurred = run(examples / "box_blur.ksn", COLOUR, flags=[*GL, "--set", "radius=15"])
    sums = np.dstack([windows(COLOUR[..., c], 31).sum((2, 3)) for c in range(3)])
    np.testing.assert_array_equal(blurred, (sums + 480) // 961)


def test_a_volume_is_tiled_plane_by_plane(run, gl):
    source = array("Map(@Median, MExtract(a, [0, -1, -1], 1, Size(a), [1, 3, 3]))")
    expected = [np.median(windows(plane, 3), (2, 3)) for plane in VOLUME[:5]]
    np.testing.assert_array_equal(run(source, VOLUME[:5], flags=GL), expected)


@pytest.mark.parametrize("blocks", [1, 7], ids=["a block", "no binding left"])
def test_tables(run, gl, blocks):
    counts = "".join(
        f"(array)c{i}[9]; (pixel)p@in{{ c{i}[p.V % {i + 2}] += 1; }}" for i in range(blocks)
    )
    total = " + ".join(f"c{i}[p.x % 9]" for i in range(blocks))
    source = pixel(
        f"{counts} (array)whole = {{3, -1, 4, -1, 5}}; (array)real = {{0.1, 2.7, -9.3, 0.7, 1e3}};"
        f"(pixel)p@in{{ n[p.y] += whole[p.V % 5] * ({total}) + int(real[p.x % 5] * p.V); }}",
        "(array int32)n[12]",
    )
    np.testing.assert_array_equal(
        run(source, GREY, flags=GL), run(source, GREY, flags=["--interpret"])
    )
