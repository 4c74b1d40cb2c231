"""The promises about files, held against every command that takes images."""

import json
import resource
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image

MEASURING = {
    "stereo": ["stereo", "--max-disparity", "15"],
    "register": ["register"],
    "stitch": ["stitch"],
    "stabilize": ["stabilize"],
}
FILTERING = {
    "convert": ["convert"],
    "dwt": ["dwt"],
    "denoise": ["denoise"],
    "run": ["run", "p.ksn"],
}
each_command = pytest.mark.parametrize("name", [*MEASURING, *FILTERING])


def words(name, first, second):
    """A filter gets the second file alone."""
    if name in MEASURING:
        return [*MEASURING[name], first, second, "--device", "cpu"]
    return [*FILTERING[name], second, "--device", "cpu", *["--interpret"] * (name == "run")]


@pytest.fixture
def pair(convert, assets):
    photo = np.asarray(Image.open(assets / "camera.png"))
    views = photo[100:196, 180:308], photo[100:196, 187:315]
    for name, view in zip(("a.png", "b.png"), views, strict=True):
        Image.fromarray(view).save(name)
    Path("p.ksn").write_text("(image)in > F > (image single)out{ (pixel)p@in{ p.V = p.V / 2.0; } }")
    return views


def save(name, pixels):
    if name.endswith(".npy"):
        np.save(name, pixels)
    else:
        Image.fromarray(pixels).save(name, format="PNG")
    return name


def measure(kasane, name, first, second):
    """How far the second view lies from the first."""
    dense = ["--fill"] if name == "stereo" else []
    report = kasane.json(*words(name, first, second), "-o", "out.tif", *dense)
    if name == "stereo":
        return tifffile.imread("out.tif")
    if name == "stitch":
        return report["tiles"][1]["x"], report["tiles"][1]["y"]
    return (report["dx"], report["dy"]) if name == "register" else report["largest_shift"]


KINDS = {
    "colour": lambda view: np.dstack([view] * 3),
    "alpha": lambda view: np.dstack([view] * 3 + [np.full_like(view, 255)]),
    "16 bits": lambda view: view * np.uint16(257),
    "12 bits in 16": lambda view: view * np.uint16(16),
}


@pytest.mark.parametrize("name", MEASURING)
def test_a_pair_of_two_kinds_measures_the_same(kasane, pair, name):
    clean = measure(kasane, name, "a.png", "b.png")
    for kind, change in KINDS.items():
        first, second = save("c.png", change(pair[0])), save("d.png", change(pair[1]))
        for files in (first, "b.png"), ("a.png", second), (first, second):
            errors = np.abs(np.subtract(measure(kasane, name, *files), clean))
            assert errors.mean() < 0.01, kind
            assert errors.max() < 0.1, kind  # rounding may tip a median of disparities


def test_a_mosaic_has_the_widest_kind_of_its_tiles(kasane, pair):
    tifffile.imwrite("c.tif", KINDS["alpha"](pair[1]) * np.uint16(257), extrasamples=[2])
    kasane.run("stitch", "a.png", "c.tif", "-o", "m.tif")
    mosaic = tifffile.imread("m.tif")
    assert_allclose(mosaic[:96, :128] / 257, KINDS["alpha"](pair[0]), atol=0.5)


@each_command
def test_how_the_numbers_are_stored_changes_nothing(kasane, pair, name):
    kasane.run(*words(name, "a.png", "b.png"), "-o", "clean.tif")
    clean = np.nan_to_num(tifffile.imread("clean.tif"))
    for files in [
        (save("左 目.JPG", pair[0]), save("右 目.tif", pair[1])),
        [save(f"{i}.npy", np.asfortranarray(view, float)) for i, view in enumerate(pair)],
        [save(f"{i} .npy", view.astype(np.int64)) for i, view in enumerate(pair)],
    ]:
        kasane.run(*words(name, *files), "-o", "結果 1.TIF")
        result = np.nan_to_num(tifffile.imread("結果 1.TIF"))  # outside a frame, integers have 0
        assert_allclose(
            result.clip(0, 255) if clean.itemsize == 1 else result,
            clean,
            atol=0.51 if clean.itemsize == 1 else 1e-3,
        )


def limited(limit, value):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (value, value))

    return apply


@each_command
def test_an_earlier_output_outlives_every_failure(kasane, pair, name):
    Path("out.tif").write_text("earlier")
    Path("cut.png").write_bytes(Path("b.png").read_bytes()[:-20])
    Path("vast.pgm").write_text("P5 70000 70000 255\n")
    for second, saying, how in [
        ("cut.png", "cut off", {}),
        ("vast.pgm", "past the limit", {"preexec_fn": limited(resource.RLIMIT_CPU, 2)}),
        ("b.png", "File too large", {"preexec_fn": limited(resource.RLIMIT_FSIZE, 500)}),
    ]:
        kasane.fails(*words(name, "a.png", second), "-o", "out.tif", saying=saying, **how)
    assert Path("out.tif").read_text() == "earlier"
    Path("link.png").symlink_to("b.png")
    command = words(name, "a.png", "b.png")
    kasane.fails(*command, "-o", "link.png", saying="would replace", status=2)
    Path("b.png").rename("0.png")
    kasane.fails(*words(name, "a.png", "0.png"), "-o", "%d.png", saying="would replace", status=2)


@each_command
def test_pages_are_never_one_image(kasane, pair, name):
    tifffile.imwrite(
        "pages.tif", np.stack(pair), photometric="minisblack", metadata={"axes": "TYX"}
    )
    kasane.fails(*words(name, "pages.tif", "pages.tif"), "-o", "out.pfm", saying="2 pages")


def test_claims_are_refused_under_a_cap(kasane, convert):
    """Sizes within the limits, in files too small to hold them."""
    runs = struct.pack("<2s8xIIiiHHI20x2x2B", b"BM", 54, 40, 60000, 60000, 1, 8, 1, 0, 1)
    screen = b"GIF89a" + struct.pack("<HH3x", 12000, 12000) + b",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"
    tifffile.imwrite("tiles", np.zeros((16, 16), "u1"), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile("tiles", mode="r+") as file:
        file.pages[0].tags["TileWidth"].overwrite(1 << 15)
        file.pages[0].tags["TileLength"].overwrite(1 << 15)
    for data, saying in [
        (runs, "past the limit"),
        (screen, "past the limit"),
        (Path("tiles").read_bytes(), "past the limit"),
        (b"P5 60000 60000 255\n", "cut off"),
        (b"YUV4MPEG2 W60000 H60000 Cmono\nFRAME\n", "cut off"),
        (b"YUV4MPEG2 W70000 H70000 Cmono\nFRAME\n", "limit"),
    ]:
        Path("a").write_bytes(data)
        cap = limited(resource.RLIMIT_CPU, 2)
        assert saying in convert.refuse("a", "a.tif", "--max-memory", "1M", preexec_fn=cap)


def test_the_limits_of_ranges_and_programs(kasane, pair):
    kasane.fails(
        "stereo",
        "a.png",
        "b.png",
        "-o",
        "d.tif",
        "--max-disparity",
        10**9,
        saying="max-disparity",
        status=2,
    )
    Path("long.ksn").write_text(" " * (1 << 18) + Path("p.ksn").read_text())
    kasane.fails("run", "long.ksn", "a.png", "-o", "d.tif", saying="past the limit")


def y4m(frames):
    return b"YUV4MPEG2 W128 H96 Cmono\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)


@pytest.mark.parametrize("output", ["out.y4m", "out.tif"])
def test_a_kill_leaves_the_earlier_output(kasane, pair, output):
    Path(output).write_text("earlier")
    before = set(Path().iterdir())
    command = [kasane.program, "convert", "-", "-o", output]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(y4m(pair * 100))  # more than a pipe holds, so frames have been written
        process.kill()
    assert Path(output).read_text() == "earlier"
    assert set(Path().iterdir()) == before


def test_a_broken_video_goes_beside_the_earlier_one(kasane, pair):
    Path("out.y4m").write_text("earlier")
    Path("in.y4m").write_bytes(y4m(pair))
    full_disk = limited(resource.RLIMIT_FSIZE, 20000)
    kasane.fails("convert", "in.y4m", "-o", "out.y4m", saying="too large", preexec_fn=full_disk)
    Path("in.y4m").write_bytes(y4m(pair * 2)[:-9])
    for name in "out.partial.y4m", "out.partial2.y4m":
        assert name in kasane.run("convert", "in.y4m", "-o", "out.y4m", status=1).stderr
        assert Path(name).read_bytes().count(b"FRAME\n") == 3
    assert Path("out.y4m").read_text() == "earlier"


def test_what_is_changed_or_left_over_is_said(kasane, pair):
    np.save("signed.npy", pair[0].astype("i2") - 128)
    assert "clamps values" in kasane.run("denoise", "signed.npy", "-o", "out.png").stderr
    Path("in.y4m").write_bytes(y4m(pair))
    Path("2.png").touch()
    assert "2.png follows the last" in kasane.run("convert", "in.y4m", "-o", "%d.png").stderr


def test_a_program_keeps_what_is_missing_in_any_input(kasane, convert):
    Path("p.m").write_text("function r = f(a, b)\nr = a + b;")
    for name, row in ("a.tif", [-9, 1, 2]), ("b.tif", [1, -9, 2]):
        tifffile.imwrite(name, np.float32([row]), extratags=[(42113, "s", 0, "-9")])
    words = ["run", "p.m", "a.tif", "b.tif", "-o", "out.npy", "--interpret"]
    kasane.run(*words)
    assert_allclose(np.load("out.npy"), [[np.nan, np.nan, 4]])
    kasane.run(*words, "--missing", "stored")
    assert_allclose(np.load("out.npy"), [[-8, -8, 4]])


def test_what_is_missing_stays_out_of_windows_and_totals(kasane, convert):
    heights = np.full((7, 9), -9999, np.float32)
    heights[2:5, 1:6] = np.arange(15).reshape(3, 5)
    tifffile.imwrite("a.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    np.save("a.npy", heights[2:5, 1:6])
    Path("p.ksn").write_text(
        "(image)in > F > (image)out{ (pixel)p@in{ p = sum(around(p, 3, 3)); } }"
    )
    kasane.run("run", "p.ksn", "a.tif", "-o", "holed.npy", "--interpret")
    kasane.run("run", "p.ksn", "a.npy", "-o", "cropped.npy", "--interpret")
    expected = np.pad(np.load("cropped.npy"), ((2, 2), (1, 3)), constant_values=np.nan)
    assert_allclose(np.load("holed.npy"), expected)
    Path("p.m").write_text("function r = f(a)\nr = Min(a);")
    words = ["run", "p.m", "a.tif", "-o", "least.npy", "--interpret"]
    kasane.fails(*words, saying="--missing")
    kasane.run(*words, "--missing", "nearest")
    assert np.load("least.npy") == 0


def test_no_frames_are_dropped_from_the_longer_stream(kasane, pair):
    Path("p.m").write_text("function r = f(a, b)\nr = a - b;")
    Path("a.y4m").write_bytes(y4m(pair))
    Path("b.y4m").write_bytes(y4m(pair * 2))
    kasane.fails("run", "p.m", "a.y4m", "b.y4m", "-o", "d.tif", "--interpret", saying="in length")


@pytest.mark.parametrize("name", ["register", "stitch", "stabilize"])
def test_opaque_alpha_does_not_stand_in_the_way_of_jpeg(kasane, pair, name):
    views = pair[0][:-5], pair[1][5:]
    output = "%d.jpg" if name == "stabilize" else "1.jpg"
    results = []
    for kind in "colour", "alpha":
        files = [save(f"{i}.png", KINDS[kind](view)) for i, view in enumerate(views)]
        kasane.run(*words(name, *files), "-o", output)
        results.append(Path("1.jpg").read_bytes())
    assert results[0] == results[1]


def test_floats_are_aligned_into_a_picture(kasane, pair):
    kasane.run("register", "a.png", "b.png", "-o", "clean.png")
    kasane.run("register", "a.png", save("b.npy", pair[1].astype(float)), "-o", "out.png")
    assert_allclose(np.asarray(Image.open("out.png")), np.asarray(Image.open("clean.png")), atol=1)


def test_a_mosaic_keeps_pixels_whose_last_band_is_zero(kasane, pair):
    tiles = [np.dstack([view, np.where(view > 30, view, 0)]) for view in pair]
    for name, tile in zip(("a.tif", "b.tif"), tiles, strict=True):
        tifffile.imwrite(name, tile, photometric="minisblack", extrasamples=[0])
    kasane.run("stitch", "a.tif", "b.tif", "-o", "m.npy", "--interpolation", "nearest")
    assert np.array_equal(np.load("m.npy")[:, :128], tiles[0])


def test_standard_input_is_an_input(kasane, pair):
    with open("a.png") as file:
        kasane.fails("denoise", "-", "-o", "a.png", stdin=file, saying="would replace", status=2)


def test_a_header_replaces_only_a_generated_one(kasane, pair):
    for _ in range(2):
        kasane.run("compile", "p.ksn", "-o", "p.c")
    Path("mine.h").write_text("int mine(void);\n")
    kasane.fails("compile", "p.ksn", "-o", "mine.c", saying="would replace mine.h", status=2)
    kasane.fails("compile", "p.ksn", "-o", "-", saying="name the C file", status=2)
    assert kasane.run("compile", "p.ksn", "--emit", "glsl", "-o", "-").stdout.startswith("#version")


def test_a_declared_type_does_not_clip_the_input(kasane, pair):
    Path("p.ksn").write_text("(image uint16)in > F > (image)out{ (pixel)p@in{ p = p; } }")
    kasane.run("run", "p.ksn", "a.png", "-o", "out.npy", "--interpret")
    for kind in "i1", "u4", "f4":
        name = save("a.npy", pair[0].astype(kind))
        assert "to fit uint16" in kasane.run("run", "p.ksn", name, "-o", "b.npy", status=1).stderr


def test_names_stay_text(kasane, pair):
    name = '=重"ね\\\n*?,'
    Path("b.png").rename(name)
    report = kasane.run(
        "stitch", "a.png", name, "-o", "m.tif", "--json", "--positions-out", "p.csv"
    )
    assert json.loads(report.stdout)["tiles"][1]["file"] == name
    assert '\n"./=重""ね\\\n*?,",' in Path("p.csv").read_text()
    Path("*").mkdir()
    Path("p.ksn").rename("*/\n#error .ksn")
    for emit, output in ("c", "x??=é y.c"), ("glsl", "p.comp"):
        kasane.run("compile", "*/\n#error .ksn", "--emit", emit, "-o", output)
        assert "\n#error" not in Path(output).read_text()
    subprocess.run(["cc", "-fsyntax-only", "x??=é y.c"], check=True)
    Path("p.m").write_text("function r = f(a)\nr = a * Parameter('a */ b', 2, [0, 9]);")
    done = kasane.run("compile", "p.m", "--emit", "c", "-o", "p.c", status=1)
    assert "letters, digits" in done.stderr
