"""What every command shares: usage, reports, profiles, graphs, devices and tuning."""

import json
import re
import shutil
import subprocess

import pytest

# No EGL driver can be found, as on a server without one.
NO_OPENGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}


@pytest.fixture
def transform(assets):
    return ("dwt", assets / "camera.png", "-o", "bands.npy")


def test_every_command_has_help(kasane):
    commands = re.findall(r"^  (\w+) ", kasane.run("--help").stdout, re.MULTILINE)
    assert {"info", "convert", "stereo", "dwt", "idwt", "register", "bench"} <= set(commands)
    for command in set(commands) - {"view"}:
        assert "--max-memory" in kasane.run(command, "--help").stdout


def test_wrong_usage_exits_with_2(kasane, transform):
    for arguments, saying in (
        (("frobnicate",), "not a command"),
        (transform[:2], "-o"),
        (("dwt", "-o", "x.npy"), "too few"),
        ((*transform, "extra"), "'extra'"),
        ((*transform, "--flavour"), "'--flavour'"),
        ((*transform, "-x"), "'-x'"),
        ((*transform, "--threads"), "needs a value"),
        ((*transform, "--threads", "0"), "1..1024"),
    ):
        kasane.fails(*arguments, saying=saying, status=2)


def test_an_output_may_not_replace_an_input(kasane, assets):
    shutil.copy(assets / "camera.png", kasane.folder / "a.png")
    (kasane.folder / "link.png").symlink_to("a.png")
    for output in "./a.png", "link.png":
        kasane.fails("dwt", "a.png", "-o", output, saying="would replace", status=2)
    kasane.fails(
        "dwt", "a.png", "-o", "b.png", "--graph", "a.png", saying="would replace", status=2
    )
    assert (kasane.folder / "a.png").read_bytes() == (assets / "camera.png").read_bytes()


def test_a_dash_is_standard_output_for_text_too(kasane, assets):
    done = kasane.run("dwt", assets / "camera.png", "-o", "a.npy", "--graph", "-")
    assert done.stdout.startswith("digraph")
    assert not (kasane.folder / "-").exists()


def test_the_profile_and_the_graph_show_the_passes(kasane, assets, device):
    pair = (assets / "camera.png",) * 2
    options = ("--max-disparity", 3, "--device", device, "--profile", "--graph", "g.dot")
    report = kasane.json("stereo", *pair, "-o", "d.npy", *options)
    assert report["device"] == device
    times = {row["pass"]: row["ms"] for row in report["profile"]}
    assert times["census"] > 0
    assert ("upload" in times) == (device == "gl")
    drawing = subprocess.run(
        ["dot", "-Tplain", kasane.folder / "g.dot"], capture_output=True, text=True, check=True
    )
    assert "semi-global matching" in drawing.stdout


def test_the_profile_counts_what_the_shaders_move(kasane, assets, device):
    picture = assets / "camera.png"
    report = kasane.json("dwt", picture, "-o", "c.npy", "--device", device, "--profile")
    counts = {
        row["pass"]: (row["dispatches"], row["bytes"])
        for row in report["profile"]
        if "bytes" in row
    }
    if device == "cpu":
        assert not counts
    else:  # bytes in and floats out; then floats both ways, on a quarter and a sixteenth
        assert counts["dwt: level 1"] == (1, 512 * 512 * (1 + 4))
        assert counts["dwt: coarser levels"] == (2, (256 * 256 + 128 * 128) * (4 + 4))


def test_without_opengl_only_gl_fails(kasane, transform):
    assert kasane.json("info", env=NO_OPENGL)["gl"] is None
    assert kasane.json(*transform, env=NO_OPENGL)["device"] == "cpu"
    kasane.fails(*transform, "--device", "gl", saying="OpenGL", env=NO_OPENGL)


@pytest.mark.parametrize("device", ["cpu", "auto", "gl"])
def test_only_a_gl_run_loads_a_driver(kasane, gl, transform, device):
    done = kasane.run(*transform, "--device", device, env={"LD_DEBUG": "files"})
    assert ("libEGL_" in done.stderr) == (device == "gl")


def test_the_instruction_set_can_be_chosen(kasane, transform):
    best = kasane.json("info", "--device", "cpu")["cpu"]["isa"]
    assert kasane.json("info", "--device", "cpu", env={"KASANE_ISA": best})["cpu"]["isa"] == best
    kasane.fails(*transform, saying="KASANE_ISA", status=2, env={"KASANE_ISA": "mmx"})


def test_a_result_that_cannot_be_printed_is_a_failure(kasane):
    with open("/dev/full", "w") as full:
        done = subprocess.run([kasane.program, "info", "--device", "cpu"], stdout=full, check=False)
    assert done.returncode == 1


def test_check_reports_the_driver_and_each_outcome(kasane, gl):
    report = kasane.json("check", "warp", "stitch")
    assert report["gl"]["renderer"] and report["system"]
    assert {row["operation"] for row in report["checks"]} == {"warp", "stitch"}
    assert (report["passed"], report["failed"]) == (len(report["checks"]), 0)
    lines = kasane.run("check", "warp").stdout
    assert re.search(r"renderer: .*\nok .* warp: cubic.*failed: 0\n$", lines, re.DOTALL)
    kasane.fails("check", "wrap", "--json", saying=" warp ", status=2)
    kasane.fails("check", "--device", "cpu", saying="reference", status=2)
    kasane.fails("check", saying="OpenGL", env=NO_OPENGL)


def test_the_benchmark_carries_on_past_a_failing_row(kasane):
    arguments = ("bench", "copy", "fft", "--quick", "--device", "cpu", "--max-memory", "400K")
    rows = kasane.json(*arguments, status=1)["rows"]
    assert ["max-memory" in row.get("error", "") for row in rows] == [False, True, False, False]


def test_the_benchmark_runs_every_row(kasane):
    rows = kasane.json("bench", "--quick", "--device", "cpu")["rows"]
    assert {"copy", "stereo", "dwt", "register"} <= {row["operation"] for row in rows}
    assert all(row["ms"] > 0 for row in rows)
    kasane.fails("bench", "nothing", saying="stereo", status=2)


def test_tuning_is_remembered_and_a_damaged_file_is_ignored(kasane, gl, transform):
    cache = {"XDG_CACHE_HOME": str(kasane.folder / "cache")}
    report = kasane.json("tune", env=cache)
    file = kasane.folder / "cache/kasane/tuning.json"
    chosen = {trial["knob"]: trial["candidate"] for trial in report["trials"] if trial["chosen"]}
    assert json.loads(file.read_text()) == {report["renderer"]: chosen}

    def steps():
        profile = kasane.json(*transform, "--device", "gl", "--profile", env=cache)["profile"]
        return [row["pass"] for row in profile]

    (knob,) = (trial["knob"] for trial in report["trials"] if trial["candidate"] == "split")
    file.write_text(json.dumps({report["renderer"]: {knob: "split"}}))
    drawn = steps()
    file.write_text("[1, 2")
    assert steps() != drawn
