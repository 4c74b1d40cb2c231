"""The viewer shows, reports and saves what the command gives."""

import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image
from screen import ONE_PANE, PANE, render

QUICK = "--size=320x200"
PROGRAM = "(image)in > Blur > (image)out{ (pixel)p@in{ p.V = sum(around(p, 3, 3)) / 9; } }\n"


def write_video(path, frames):
    header = f"YUV4MPEG2 W{frames[0].shape[1]} H{frames[0].shape[0]} F30:1 Cmono XCOLORRANGE=FULL\n"
    path.write_bytes(header.encode() + b"".join(b"FRAME\n" + each.tobytes() for each in frames))


@pytest.fixture
def series(view, photo):
    """Four drifting frames and their right views: as stacks, as videos and as files."""
    sides = [
        np.stack([photo[200 + 2 * i :, 300 + i + shift :, 1][:150, :200] for i in range(4)])
        for shift in (0, 5)
    ]
    for name, frames in zip("ab", sides, strict=True):
        tifffile.imwrite(view.folder / f"{name}.tif", frames, imagej=True, metadata={"axes": "TYX"})
        write_video(view.folder / f"{name}.y4m", frames)
        for number, frame in enumerate(frames):
            Image.fromarray(frame).save(view.folder / f"{name}{number}.png")
    (view.folder / "blur.ksn").write_text(PROGRAM)
    return sides[0]


@pytest.mark.parametrize("form", [".tif", ".y4m", "%d.png"])
@pytest.mark.parametrize(
    "words",
    [
        "denoise a@",
        "stereo a@ b@",
        "register a0.png b@",
        "stabilize a@",
        "flow a@",
        "dwt a@",
        "run blur.ksn a@",
    ],
)
def test_a_stream_has_the_command_s_figures_and_file(view, contents, series, words, form):
    words = [*words.replace("@", form).split(), "--device=cpu"]
    expected = view.json(*words, "-o", "written.tif")
    shown = view.json("view", *words, "--frames=9", QUICK)
    assert shown["frame"] == 3
    shared = shown.keys() & expected.keys()
    assert {key: shown[key] for key in shared} == {key: expected[key] for key in shared}
    assert shown["ok"]
    saved = view.json("view", *words, "--frames=1", QUICK, "-o", "saved.tif")
    assert saved.items() >= expected.items()
    assert contents(view.folder / "saved.tif") == contents(view.folder / "written.tif")


@pytest.mark.parametrize("canvas", ["first", "all"])
def test_a_jump_in_time_follows_the_track(view, series, device, canvas):
    flags = ["stabilize", "a.y4m", f"--device={device}", f"--canvas={canvas}"]
    view.run(*flags, "-o", "steady%d.png")
    expected = np.asarray(Image.open(view.folder / "steady3.png"))
    report = render(view, *flags, "--time=3", QUICK)[1]
    assert report["largest_shift"] == pytest.approx(np.hypot(6, 3), abs=0.05)
    view.run("view", *flags, "--time=3", "--frames=1", QUICK, "-o", "last.png")
    assert np.array_equal(np.asarray(Image.open(view.folder / "last.png")), expected)


@pytest.mark.parametrize("source", ["a.y4m", "a.tif", "a%d.png", "-"])
def test_a_picture_gets_the_frame_that_is_shown(view, series, source):
    view.run("denoise", "a2.png", "-o", "written.png")
    with (view.folder / "a.y4m").open() as video:
        view.run("view", "denoise", source, "--frames=3", QUICK, "-o", "saved.png", stdin=video)
    saved, written = (Image.open(view.folder / f"{name}.png") for name in ("saved", "written"))
    assert np.array_equal(np.asarray(saved), np.asarray(written))


def test_a_pipe_ends_on_its_last_frame(view, series):
    with subprocess.Popen(["cat", view.folder / "a.y4m"], stdout=subprocess.PIPE) as feed:
        pixels, report = render(view, "-", "--frames=9", "--size=532x340", stdin=feed.stdout)
    assert report["frame"] == 3
    assert np.array_equal(pixels[PANE][..., 0], series[3])


def test_a_list_of_files_is_a_series(view, series):
    names = [f"a{number % 4}.png" for number in range(12)]
    assert view.json("view", "stabilize", *names, "--frames=12", QUICK)["matched"] == 12


def test_one_frame_without_a_match_spoils_the_verdict_but_not_the_next_frame(view, series):
    noise = np.random.default_rng(1).integers(0, 255, (150, 200), np.uint8)
    Image.fromarray(noise).save(view.folder / "b1.png")
    done = view.run("view", "register", "a0.png", "b%d.png", "--frames=4", QUICK)
    assert "ok: false" in done.stdout
    assert done.stderr == ""


def test_a_small_budget_gives_tiles(view, contents, photo, device):
    image = np.tile(photo[..., 1], (3, 2))[:1125, :1000].astype(np.uint16) * 100
    tifffile.imwrite(view.folder / "a.tif", image)
    (view.folder / "blur.ksn").write_text(PROGRAM)
    flags = ["run", "blur.ksn", "a.tif", f"--device={device}"]
    shown = [ONE_PANE, "--show=outputs"]
    whole = render(view, *flags, *shown)[0]
    tiled, report = render(view, *flags, *shown, "--max-memory=3M", "-o", "saved.tif")
    assert report["tiles"] > 1
    assert np.array_equal(tiled[PANE], whole[PANE])
    view.run(*flags, "--max-memory=3M", "-o", "written.tif")
    assert contents(view.folder / "saved.tif") == contents(view.folder / "written.tif")


def test_every_mode_works_on_its_samples(view):
    listed = view.run("help", "view").stdout.split("\n\n")[2]
    names = [line.split()[0] for line in listed.splitlines()]
    assert {"convert", "denoise", "dwt", "register", "run", "stabilize", "stereo"} <= set(names)
    for name in names:
        assert view.json("view", name, "--frames=2", QUICK)["ok"]


def test_the_passes_of_a_survey_can_be_shown(view, series, device):
    flags = ["register", "a0.png", "b0.png", f"--device={device}", "--size=740x306"]
    passes = [row["pass"] for row in render(view, *flags, "--profile")[1]["profile"]]
    computing = [name for name in passes if name not in ("upload", "readback", "download")]
    assert len(computing) > 1
    for name in computing:
        report = render(view, *flags, f"--pass={name}", "--cursor=0,0")[1]
        assert report["cursor"][-1]["pane"].startswith(name)
        assert report["dx"] == pytest.approx(-5, abs=0.05)


def test_the_command_s_own_files_are_taken_and_written(view, series):
    Image.fromarray(np.uint8(255 * (np.arange(200) > 100) * np.ones((150, 1)))).save(
        view.folder / "m.png"
    )
    words = ["stereo", "a0.png", "b0.png", "--mask=m.png", "--no-fill"]
    view.run(*words, "-o", "written.npy", "--confidence-out=sure.npy")
    flags = ["-o", "saved.npy", "--confidence-out=also.npy", "--graph=g.dot"]
    view.run("view", *words, "--frames=1", QUICK, *flags)
    assert np.isnan(np.load(view.folder / "saved.npy")[:, :100]).all()
    assert (view.folder / "also.npy").read_bytes() == (view.folder / "sure.npy").read_bytes()
    assert "semi-global" in (view.folder / "g.dot").read_text()


def test_a_mosaic_is_shown_and_saved_as_the_command_makes_it(view, contents, photo):
    corners = [(0, 3), (130, 0), (2, 101), (133, 98)]
    for number, (x, y) in enumerate(corners):
        Image.fromarray(photo[200 + y :, 300 + x :, 1][:130, :170]).save(
            view.folder / f"{number}.png"
        )
    rows = (f"{number}.png,{number % 2 * 130},{number // 2 * 100}\n" for number in range(4))
    (view.folder / "stage.csv").write_text("".join(rows))
    words = ["stitch", "--positions=stage.csv", "--device=cpu"]
    expected = view.json(*words, "-o", "written.tif")
    shown = render(view, *words, QUICK, "--show=mosaic", "--cursor=200,150")[1]
    assert shown.items() >= expected.items()
    assert shown["cursor"][0]["value"] == photo[350, 500, 1]
    view.run("view", *words, "--frames=1", QUICK, "-o", "saved.tif")
    assert contents(view.folder / "saved.tif") == contents(view.folder / "written.tif")
