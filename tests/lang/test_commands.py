"""run, compile and tune in use: errors, limits, streams, the cache and stand-alone code."""

import ctypes
import os
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

HEAD = "(image)in > F > (image)out{\n"
ERRORS = [
    ("p.ksn", HEAD + "  (pixel)p@in{ p.V = 1 }\n}", "2:24: expected ';'"),
    ("p.ksn", HEAD + "  (pixel)p@in{ p.Q = 1; }\n}", "expected R, G, B, A or V"),
    ("p.ksn", HEAD + "\t(pixel)p@in{ p.V = gain; }}", "2:21: expected a variable"),
    ("p.ksn", HEAD + "(pixel)p@in{ s = 1; i@0..8{ s *= p.V; } p.V = s; }}", "over 64 bits"),
    ("p.ksn", HEAD + "s = 0; (pixel)p@in{ s += p.V; p.V = s; }}", "running total"),
    ("p.ksn", HEAD + "in > F > out; }", "may not call itself"),
    ("p.ksn", HEAD + "in > stabilize > out; }", "stereo, dwt, "),
    ("p.ksn", HEAD + "in > rfft2(levels = 2) > out; }", "rfft2 has no options"),
    ("p.ksn", HEAD + "in > stereo > out; }", "expected 2 image(s) for stereo"),
    ("p.ksn", HEAD + "in, in > remap > out; }", "expected 2 channel(s) for the map"),
    ("p.ksn", HEAD + "x = " + "(" * 500, "nest at most"),
    ("p.ksn", HEAD + "x = 1" + "+1" * 5000 + ";}", "at most 1000 operators"),
    (
        "p.m",
        "function r = f(a)\nType({[4, 4], 'uint8'}, a);\nr = a;",
        "2:6: Type declares a size of 4x4",
    ),
    ("p.m", "function r = f(a)\nType('single', a);\nr = a;", "declares float32, but a is uint8"),
    ("p.m", "function r = f(a)\nr = a + [1 2];", "2:7: expected arrays of one size"),
    ("p.m", "function r = f(a)\nr = f(a) + f(a);", "nest at most"),
    ("p.m", "function r = f(a)\nif a(1) > 0\nr = 1;\nend", "may have no value"),
    (
        "p.m",
        "function r = f(a)\nr = 0;\n" + "for k = 1:999\n" * 3 + "r = r + k; end; end; end",
        "must be independent",
    ),
]


@pytest.fixture
def grey(kasane, photo):
    np.save(kasane.folder / "in.npy", photo[..., 1])
    return photo[..., 1].copy()


@pytest.mark.parametrize(("name", "text", "saying"), ERRORS, ids=[row[2] for row in ERRORS])
def test_an_error_points_at_its_cause(kasane, grey, name, text, saying):
    (kasane.folder / name).write_text(text)
    message, line, caret = kasane.run(
        "run", name, "in.npy", "-o", "o.npy", status=1
    ).stderr.splitlines()
    assert saying in message
    row, column = map(int, re.search(rf"{name}:(\d+):(\d+): ", message).groups())
    assert line[caret.index("^") :][:5] == text.splitlines()[row - 1][column - 1 :][:5]
    assert not (kasane.folder / "o.npy").exists()


def test_damaged_programs_never_crash(kasane, examples):
    choose = random.Random(2)
    for _ in range(int(os.environ.get("KASANE_RANDOM_PROGRAMS", "8")) * 10):
        source = choose.choice(sorted(examples.iterdir()))
        words = re.findall(r"\w+|\s+|.", source.read_text())
        for _ in range(choose.randint(1, 2)):
            at = choose.choice([i for i, word in enumerate(words) if word.strip()])
            alike = [word for word in words if word.isidentifier() == words[at].isidentifier()]
            words[at] = choose.choice([*alike, "0", "1e99", "99999999", "-1"])
        (kasane.folder / source.name).write_text("".join(words))
        command = [
            kasane.program,
            "compile",
            source.name,
            "--emit",
            choose.choice(["c", "glsl", "mex"]),
            "-o",
            "o.c",
        ]
        done = subprocess.run(
            command, cwd=kasane.folder, capture_output=True, timeout=20, check=False
        )
        assert done.returncode == 0 or done.stderr.startswith(b"kasane compile: "), "".join(words)


def test_parameters(kasane, run, examples, grey, device):
    result = run(examples / "threshold.ksn", grey, flags=["--set", "level=90", "--device", device])
    np.testing.assert_array_equal(result, (grey > 90) * 255)
    for setting, saying in (
        ("level=300", "from 0 to 255"),
        ("gain=1", "it has level"),
        ("level", "NAME="),
    ):
        kasane.fails(
            "run",
            examples / "threshold.ksn",
            "in.npy",
            "-o",
            "x.npy",
            "--set",
            setting,
            saying=saying,
            status=2,
        )
    source = "\ufefffunction r = f(a, b)\r\n  r = a * b + Parameter('c', 0, [0 9]);\r\nend\r\n"
    result = run(source, grey, flags=["--set", "b=0.5", "--set", "c=7", "--device", device])
    np.testing.assert_array_equal(result, (grey + 1) // 2 + 7)


@pytest.mark.parametrize("flag", ["--pipeline", "--no-pipeline"])
def test_a_stream_remembers_its_last_frame(kasane, examples, photo, device, flag):
    frames = [np.roll(photo, shift, 1) for shift in range(4)]
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(kasane.folder / f"in{index}.png")
    (kasane.folder / "mean.ksn").write_text(
        HEAD + "(image)last = previous(out); (pixel)p@in{ p = (p + last[p]) / 2; }}"
    )
    for source, name in ((examples / "frame_difference.ksn", "moved"), ("mean.ksn", "mean")):
        assert (
            kasane.json("run", source, "in%d.png", "-o", f"{name}%d.npy", "--device", device, flag)[
                "frames"
            ]
            == 4
        )
    last = mean = np.zeros(photo.shape, int)
    for index, frame in enumerate(frames):
        mean = (frame + mean) // 2
        np.testing.assert_array_equal(
            np.load(kasane.folder / f"moved{index}.npy"), abs(frame - last)
        )
        np.testing.assert_array_equal(np.load(kasane.folder / f"mean{index}.npy"), mean)
        last = frame.astype(int)


def test_an_operation_is_a_stage(kasane, run, grey, device):
    invert = "(image)a > Invert > (image)b{ (pixel)p@a{ p = 255 - p; } }\n"
    result = run(
        invert + HEAD + "in > Invert | dwt(levels = 2, wavelet = haar) | Invert > out; }",
        grey,
        flags=["--device", device],
    )
    np.save(kasane.folder / "inverse.npy", 255 - grey)
    kasane.run("dwt", "inverse.npy", "-o", "bands.npy", "--levels", 2, "--wavelet", "haar")
    np.testing.assert_allclose(result, 255 - np.load(kasane.folder / "bands.npy"), atol=1e-3)


def test_any_operation_is_a_stage_with_the_options_of_its_tables(kasane, run, grey):
    exact = "(image)in > F > (image single)out{"
    spectrum = run(exact + "in > rfft2 > out; }", grey.astype(np.float32), flags=["--interpret"])
    expected = np.fft.rfft2(grey)
    np.testing.assert_allclose(spectrum @ [1, 1j], expected, atol=1e-5 * abs(expected).max())
    kept = run(exact + "in > dwt(levels = 2, keep = 0.25) > out; }", grey, flags=["--interpret"])
    kasane.run("dwt", "in.npy", "-o", "kept.npy", "--levels", 2, "--keep", 0.25)
    np.testing.assert_array_equal(kept, np.load(kasane.folder / "kept.npy"))


def test_a_stage_keeps_the_type_of_its_input(run, grey):
    source = "(image)in > F > (image single)out{ in > denoise(sigma = 9) > out; }"
    rounded, real = (run(source, grey.astype(kind)) for kind in (np.int16, np.float32))
    assert (real != real.round()).any()
    np.testing.assert_array_equal(rounded, rounded.round())
    np.testing.assert_allclose(rounded, real, atol=0.501)


def test_the_cache(kasane, examples, grey):
    cache = kasane.folder / "cache"

    def explain(output="o.npy", **options):
        env = {"XDG_CACHE_HOME": str(cache)} | options.pop("env", {})
        return kasane.run(
            "run",
            examples / "gaussian.ksn",
            "in.npy",
            "-o",
            output,
            "--explain",
            env=env,
            **options,
        )

    assert "needs a C compiler" in explain(env={"CC": "no-such-compiler"}, status=1).stderr
    with ThreadPoolExecutor() as pool:
        first, *_ = pool.map(explain, [f"{n}.npy" for n in range(3)])
    assert "separable" in first.stdout
    (library,) = (cache / "kasane/programs").iterdir()
    assert library.parent.stat().st_mode & 0o77 == 0
    assert "from the cache" in explain().stdout
    library.write_bytes(library.read_bytes()[:5000])
    assert "from the cache" not in explain().stdout
    library.parent.chmod(0o777)
    assert "from the cache" not in explain().stdout


def test_the_cache_drops_what_was_unused_for_longest(kasane, examples, grey):
    env = {"XDG_CACHE_HOME": str(kasane.folder / "cache")}
    folder = kasane.folder / "cache/kasane/programs"
    kasane.run("run", examples / "threshold.ksn", "in.npy", "-o", "o.npy", env=env)
    (used,) = folder.iterdir()
    os.utime(used, (0, 0))
    for age, name in enumerate(["new.so", "middle.so", "old.so", "tuned.schedule"]):
        (folder / name).touch()
        os.truncate(folder / name, 30 << 20)
        os.utime(folder / name, (0, 1000 - age))
    for name in ("threshold.ksn", "gaussian.ksn"):
        kasane.run("run", examples / name, "in.npy", "-o", "o.npy", env=env)
    kept = {path.name for path in folder.iterdir()}
    assert len(kept) == 5
    assert kept > {used.name, "new.so", "middle.so", "tuned.schedule"}
    assert "old.so" not in kept


@pytest.mark.parametrize(
    ("options", "temporary", "is_kept"), [("noexec", "$PWD/cache", True), ("size=4k", "", False)]
)
def test_a_cache_that_is_noexec_or_full(kasane, run, grey, options, temporary, is_kept):
    """The mount is in a namespace of the test's own. Each side of `denoise` is a library."""
    program = kasane.folder / "two.ksn"
    program.write_text(
        "(image)a > Flip > (image)b{ (pixel)p@a{ p.V = 255 - p.V; } }\n"
        "(image)a > Halve > (image)b{ (pixel)p@a{ p.V = p.V / 2; } }\n"
        + HEAD
        + "in > Flip > flipped; flipped > denoise > clean; clean > Halve > out; }"
    )
    (kasane.folder / "cache").mkdir()
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = f"mount -t tmpfs -o {options} tmpfs cache"
    if subprocess.run([*shell, mount], cwd=kasane.folder, check=False).returncode:
        pytest.skip("this user cannot mount")
    script = f'{mount}; export XDG_CACHE_HOME=$PWD/cache TMPDIR={temporary}; "$@"; "$@"'
    arguments = ["run", program, "in.npy", "-o", "kept.npy", "--explain"]
    command = [*shell, script, "sh", kasane.program, *arguments, "--device", "cpu"]
    printed = subprocess.check_output(command, cwd=kasane.folder, text=True)
    assert ("from the cache" in printed) == is_kept
    expected = run(program, grey, flags=["--interpret"])
    np.testing.assert_array_equal(np.load(kasane.folder / "kept.npy"), expected)


def test_threads_and_tiles_change_nothing(run, examples, photo):
    large = np.tile(photo[..., 0], (9, 70))
    for name in ("harris.ksn", "integral_image.m", "equalise.ksn"):
        plain = run(examples / name, large, flags=["--no-fuse", "--no-parallel"])
        np.testing.assert_array_equal(run(examples / name, large, flags=["--threads", 3]), plain)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("median.ksn", (300, 7, 3)),
        ("equalise.ksn", (256, 4)),
        ("integral_image.m", (257, 3)),
        ("projection.m", (300, 1)),
        ("prewitt.m", (256, 16)),
    ],
)
def test_narrow_images_are_transposed(kasane, run, examples, name, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = run(examples / name, image, flags=["--interpret"])
    arguments = [examples / name, "0.npy", "-o", "fast.npy", "--device", "cpu", "--explain"]
    assert "transposed" in kasane.run("run", *arguments).stdout
    np.testing.assert_array_equal(np.load(kasane.folder / "fast.npy"), expected)


def test_tuning_is_remembered(kasane, examples, grey):
    env = {"XDG_CACHE_HOME": str(kasane.folder / "cache")}
    trials = kasane.json("tune", examples / "threshold.ksn", "in.npy", "--device", "cpu", env=env)[
        "trials"
    ]
    assert {"cost model", "lanes", "tile-width"} <= {trial["knob"] for trial in trials}
    report = kasane.json(
        "run", examples / "threshold.ksn", "in.npy", "-o", "o.npy", "--explain", env=env
    )
    assert "tuning found" in report["explanation"]


def test_c_stands_alone_at_any_size(kasane, run, examples, grey):
    kasane.run("compile", examples / "unsharp.ksn", "--emit", "c", "-o", "sharp.c")
    flags = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", "-fopenmp", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "sharp.c", "-o", "sharp.so"], cwd=kasane.folder, check=True)
    unsharp = ctypes.CDLL(str(kasane.folder / "sharp.so")).Unsharp
    for image in (grey, grey[:2, :3].copy()):
        result = np.empty_like(image)
        assert unsharp(image.ctypes, result.ctypes, *image.shape[::-1], 12) == 0
        np.testing.assert_array_equal(
            result, run(examples / "unsharp.ksn", image, flags=["--interpret"])
        )
    assert unsharp(grey.ctypes, result.ctypes, 3, 2, 99) == -1


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="no glslangValidator")
@pytest.mark.parametrize("name", ["harris.ksn", "equalise.ksn", "hough_lines.ksn", "cfar.m"])
def test_glsl_stands_alone(kasane, examples, grey, name):
    np.save(kasane.folder / "in.npy", grey[0] if name == "cfar.m" else grey)
    kasane.run(
        "compile",
        examples / name,
        *["in.npy"] * (name != "harris.ksn"),
        "--emit",
        "glsl",
        "-o",
        "p.comp",
    )
    for index in range((kasane.folder / "p.comp").read_text().count("#if PASS")):
        subprocess.run(
            ["glslangValidator", "-l", f"-DPASS={index}", "p.comp"], cwd=kasane.folder, check=True
        )
