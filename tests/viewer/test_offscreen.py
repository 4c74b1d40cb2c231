"""--frames and --screenshot, and the viewer's side of the command line."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from screen import (
    BLUE,
    GREEN,
    NO_DISPLAY,
    ONE_PANE,
    PANE,
    RED,
    WARNING_GROUND,
    YELLOW,
    area,
    plain,
    render,
    where,
)


@pytest.fixture
def pair(save, photo):
    """The upper half lies 4 pixels further left in the right image, the lower half 12."""
    right = np.vstack([photo[200:275, 304:504], photo[275:350, 312:512]])
    save("both.png", np.hstack([photo[200:350, 300:500], right]))
    return save("left.png", photo[200:350, 300:500]), save("right.png", right)


def test_shaders_are_430_core():
    shaders = Path(__file__).parents[2] / "viewer/shaders"
    for vertex in sorted(shaders.glob("*.vert")):
        subprocess.run(["glslangValidator", "-l", vertex, vertex.with_suffix(".frag")], check=True)
    assert len(list(shaders.iterdir())) == 2 * len(list(shaders.glob("*.vert"))) > 0


def test_no_arguments_show_the_samples(view, kasane, assets):
    pixels, report = render(view)
    assert pixels.shape == (800, 1280, 3)
    assert "motorcycle_left.png" in report["command"]
    assert report["bad2"] < 13  # the occlusions are unknown
    pair = (assets / f"motorcycle_{side}.png" for side in ("left", "right"))
    kasane.run("stereo", *pair, "-o", "map.npy")
    errors = np.load(kasane.folder / "map.npy") - tifffile.imread(assets / "motorcycle_truth.tif")
    assert report["mean_error"] == pytest.approx(np.nanmean(np.abs(errors)), rel=1e-4)
    for pane in [np.s_[120:410, 340:780], np.s_[460:750, 340:780]]:  # the photograph, and the 3-D
        red, green, _ = pixels[pane].astype(int).transpose(2, 0, 1)
        assert ((red > 150) & (green < 50)).sum() > 1000, "no red motorcycle"


def test_the_pane_holds_the_picture_that_the_command_writes(view, device, pair):
    flags = [pair[0], "--wavelet=db2", "--levels=1", "--gain=2", f"--device={device}"]
    pixels, report = render(view, "dwt", *flags, "--show=pyramid", ONE_PANE)
    view.run("dwt", *flags, "-o", "bands.png")
    same = where(pixels[PANE], np.asarray(Image.open(view.folder / "bands.png")))
    assert report["device"] == device
    for y, x in [(0, 0), (0, 100), (75, 0), (75, 100)]:
        assert same[y + 4 : y + 20, x + 4 : x + 28].mean() < 0.5, "no label"
        same[y + 4 : y + 20, x + 4 : x + 40] = True
    assert same.all()


def test_disparity_and_its_error_follow_the_legend(view, device, pair):
    truth = np.full((150, 200), 4, np.float32)
    np.save(view.folder / "truth.npy", truth)
    flags = ["stereo", *pair, "--max-disparity=16", f"--device={device}", "--truth=truth.npy"]
    pixels, report = render(view, *flags, "--show=disparity", ONE_PANE)
    assert report["bad2"] == pytest.approx(50, abs=3)
    # A quarter and three quarters of the way along the colour map.
    assert np.median(pixels[130:180, 360:500], (0, 1)) == pytest.approx((110, 32, 157), abs=8)
    assert np.median(pixels[200:250, 360:500], (0, 1)) == pytest.approx((249, 162, 60), abs=8)
    if device == "cpu":
        error = render(view, *flags, "--size=740x492")[0][302:452, 532:732]
        assert np.median(error[10:60], (0, 1)) == pytest.approx((16, 14, 88), abs=20)
        assert np.median(error[90:140], (0, 1)) == pytest.approx((250, 248, 170), abs=1)


def test_registration_overlays_to_grey_and_peaks_at_the_shift(view, save, photo):
    images = save("a.png", photo[200:350, 300:500]), save("b.png", photo[210:360, 280:480])
    pixels, report = render(view, "register", *images, "--show=overlay", ONE_PANE)
    assert (report["dx"], report["dy"]) == pytest.approx((20, -10), abs=0.05)
    assert np.ptp(pixels[PANE][15:, :175].astype(int), axis=-1).max() <= 3
    pixels, _ = render(view, "register", *images, "--show=difference", ONE_PANE)
    assert np.abs(pixels[PANE][15:, :175] - 127.5).max() < 8
    surface = render(view, "register", *images, "--show=surface", "--size=740x306")[0]
    lightness = surface[116:266, 532:732].sum(axis=-1)
    peak = np.unravel_index(lightness.argmax(), lightness.shape)
    assert peak == pytest.approx((75 - 10, 100 + 20), abs=2)


def test_registration_sees_through_the_cameras_pattern(view, device, photo):
    random = np.random.default_rng(1)
    hot = 3000 * (random.random((150, 200)) < 0.01)
    for name, (y, x) in dict(a=(200, 300), b=(210, 280)).items():
        frame = photo[y : y + 150, x : x + 200, 1] + hot
        np.save(view.folder / f"{name}.npy", frame.astype(np.uint32) * 20001)
    for interpolation in "linear", "nearest":
        words = ["register", "a.npy", "b.npy", f"--interpolation={interpolation}"]
        words += [f"--device={device}"]
        report = view.json("view", *words, "--frames=1", "--size=320x200", "-o", "saved.npy")
        assert (report["dx"], report["dy"]) == pytest.approx((20, -10), abs=0.1)
        view.run(*words, "-o", "written.npy")
        saved, written = (np.load(view.folder / f"{name}.npy") for name in ("saved", "written"))
        np.testing.assert_array_equal(saved, written)


def test_missing_pixels_do_not_count_in_a_total(view):
    tifffile.imwrite(view.folder / "a.tif", np.eye(9, dtype="u1"), extratags=[(42113, "s", 0, "0")])
    (view.folder / "total.m").write_text("function y = total(x)\n  y = sum(x);\nend\n")
    words = ("run", "total.m", "a.tif", "-o", "b.npy")
    view.fails(*words, saying="would count")
    view.fails("view", *words, "--frames=1", saying="would count")


def test_no_match_is_said_and_not_saved(view, save):
    noise = np.random.default_rng(1).integers(0, 255, (2, 64, 64))
    images = save("a.png", noise[0]), save("b.png", noise[1])
    assert area(render(view, "register", *images, "--size=800x500")[0], WARNING_GROUND) > 1000
    assert not view.json("view", "register", *images, "--frames=1", "-o", "c.png", status=3)["ok"]
    assert not (view.folder / "c.png").exists()


@pytest.mark.parametrize(
    ("flags", "output"),
    [
        (["stereo", "left.png", "right.png", "--no-fill", "--method=block"], "it's.npy"),
        (["stereo", "both.png", "--max-disparity=15"], "halves.npy"),
        (["dwt", "left.png", "--wavelet=int53", "--levels=2"], "a b.npy"),
        (["denoise", "left.png", "--sigma=12.5"], "clean.png"),
        (["register", "left.png", "left.png", "--interpolation=linear"], "aligned.png"),
    ],
)
def test_the_command_line_reproduces_the_result(view, contents, pair, flags, output):
    report = view.json("view", *flags, "--frames=1", "--size=320x200", "-o", output)
    saved = contents(view.folder / output)
    (view.folder / output).unlink()
    view.run(*shlex.split(report["command"])[1:])
    assert contents(view.folder / output) == saved


def test_a_long_command_line_is_whole(view, pair):
    frames = ["./" * 1000 + str(pair[0])] * 12
    report = view.json("view", "stabilize", *frames, "--frames=1", "--size=320x200")
    assert shlex.split(report["command"])[2:14] == frames


@pytest.mark.parametrize(
    "words",
    [
        "denoise 0.tif",
        "register 0.tif 1.tif",
        "stereo 0.tif 1.tif --max-disparity=8",
        "run blur.ksn 0.tif",
    ],
)
def test_a_saved_map_keeps_its_place_and_its_holes(view, contents, photo, words):
    for side in range(2):
        pixels = np.maximum(photo[200:328, 300 + 4 * side : 460 + 4 * side, 1], 1)
        pixels[50:56, 70:80] = 0
        tie_point = (33922, "d", 6, (0, 0, 0, 360000 + side, 7650000, 0))
        nodata = (42113, "s", 0, "0")
        tifffile.imwrite(view.folder / f"{side}.tif", pixels, extratags=[tie_point, nodata])
    (view.folder / "blur.ksn").write_text(
        "(image)in > Blur > (image)out{ (pixel)p@in{ p.V = sum(around(p, 3, 3)) / 9; } }\n"
    )
    view.run("view", *words.split(), "--frames=1", "--size=320x200", "-o", "saved.tif")
    view.run(*words.split(), "-o", "written.tif")
    with tifffile.TiffFile(view.folder / "saved.tif") as saved:
        assert saved.pages[0].tags.valueof(33922)[3] == 360000
    assert contents(view.folder / "saved.tif") == contents(view.folder / "written.tif")


def test_a_program_s_result_is_the_command_s(view, pair, device):
    (view.folder / "gain.ksn").write_text(
        "gain = 1.0 in 0..4;\n"
        "(image)in > Gain > (image single)out{ (pixel)p@in{ p = p * gain; } }\n"
    )
    flags = ["run", "gain.ksn", pair[0], "--set", "gain=2.5", f"--device={device}"]
    report = view.json("view", *flags, "--frames=1", "--size=320x200", "-o", "gained.npy")
    expected = 2.5 * np.asarray(Image.open(view.folder / pair[0]))
    assert np.array_equal(np.load(view.folder / "gained.npy"), expected)
    assert "--set gain=2.5" in report["command"]
    view.fails("view", *flags, "--set=gain=9", "--frames=1", status=2, saying="gain")


def test_the_sample_program_runs_and_a_wrong_one_is_quoted(view):
    assert "sample.ksn" in view.json("view", "run", "--frames=1", "--size=320x200")["command"]
    (view.folder / "bad.ksn").write_text("(image)in > Bad > (image)out{ (pixel)p@in{ p = ; } }\n")
    lines = view.run("view", "run", "bad.ksn", "--frames=1", status=1).stderr.splitlines()
    assert "bad.ksn:1:" in lines[0]
    assert lines[1][lines[2].index("^")] == ";"


def test_a_saved_picture_keeps_its_missing_pixels(view, pair):
    grey = Image.open(view.folder / pair[0]).convert("L")
    grey.save(view.folder / "holes.tif", tiffinfo={42113: str(grey.getpixel((0, 0)))})  # nodata
    view.run("view", "denoise", "holes.tif", "--frames=1", "--size=320x200", "-o", "clean.png")
    alpha = np.asarray(Image.open(view.folder / "clean.png"))[..., 1]
    assert np.array_equal(alpha == 0, np.asarray(grey) == grey.getpixel((0, 0)))


def test_a_sample_s_option_can_be_overruled_even_by_an_abbreviation(view):
    report = view.json("view", "register", "--mod", "shift", "--frames=1", "--size=320x200")
    assert (report["angle"], report["scale"]) == (0, 1)


def test_frames_advance_and_stop_at_the_end(view, save, device):
    for number, colour in enumerate([RED, GREEN, BLUE]):
        save(f"f{number}.png", plain(colour))
    save("f3.png", plain(YELLOW, 30, 50))
    for frames, frame, colour in [(3, 2, BLUE), (100, 3, YELLOW)]:
        flags = ["--frames", frames, "--device", device, "--size=640x400", "--show=restored"]
        pixels, report = render(view, "dwt", "f%d.png", *flags)
        assert report["frame"] == frame
        assert area(pixels, colour) > 5000  # the source and what is restored
        assert area(pixels, GREEN) == 0


def test_a_video_on_standard_input(view):
    frames = "".join("FRAME\n" + letter * 32 * 24 for letter in "AZz")
    video = "YUV4MPEG2 W32 H24 F30:1 Cmono XCOLORRANGE=FULL\n" + frames
    pixels, _ = render(view, "denoise", "-", "--frames=2", "--size=640x400", input=video)
    assert area(pixels, [ord("Z")] * 3) > 20000


def test_text_is_drawn_at_the_screen_s_density(view, pair):
    def edge_pixels(pixels):
        grey = pixels[: len(pixels) // 8, :, 1]
        return ((grey > 60) & (grey < 130)).mean()

    usual, _ = render(view, "dwt", pair[0], "--size=800x320")
    dense, _ = render(view, "dwt", pair[0], "--size=800x320", "--scale=2")
    assert dense.shape == (640, 1600, 3)
    names = np.s_[:, 130:400], np.s_[:, 260:800]
    assert edge_pixels(dense[names[1]]) < 0.75 * edge_pixels(usual[names[0]])


def test_a_pass_can_be_shown(view, device, pair):
    flags = ["dwt", pair[0], f"--device={device}", "--size=740x306", "--profile"]
    pixels, report = render(view, *flags, "--pass=band picture")
    assert "band statistics" in [entry["pass"] for entry in report["profile"]]
    assert (pixels[116:266, 324:524] == np.asarray(Image.open(view.folder / pair[0]))).all()
    view.run("dwt", pair[0], f"--device={device}", "-o", "bands.png")
    assert (pixels[116:266, 532:732] == np.asarray(Image.open(view.folder / "bands.png"))).all()
    stretched = render(view, *flags, "--pass=dwt")[0][116:266, 532:732]
    view.run("dwt", pair[0], "-o", "bands.npy")
    unclipped = (stretched > 0) & (stretched < 255)
    coefficients = np.load(view.folder / "bands.npy")
    assert np.corrcoef(stretched[unclipped], coefficients[unclipped])[0, 1] > 0.999


@pytest.mark.parametrize(
    ("arguments", "status", "saying"),
    [
        (["dwt"], 1, "--frames N --screenshot FILE"),
        (["sharpen"], 2, "'sharpen' is not an operation"),
        (["dwt", "--levels=0"], 2, "levels must be"),
        (["dwt", "--flavour"], 2, "see 'kasane view dwt --help'"),
        (["dwt", "--show=all"], 2, "bands|pyramid"),
        (["dwt", "--size=big"], 2, "size must be"),
        (["dwt", "--frames=1", "--pass=blur"], 2, "no pass is called 'blur'"),
        (["dwt", "absent.png", "--screenshot=shot.png"], 1, "absent.png"),
        (["dwt", "left.png", "--screenshot=left.png"], 2, "would replace the input"),
        (["dwt", "left.png", "--screenshot=a.png", "-o", "a.png"], 2, "two outputs"),
        (["register", "left.png"], 2, "REFERENCE MOVING"),
        (["stereo", "left.png", "right.png", "--window=4", "--frames=1"], 2, "must be odd"),
    ],
)
def test_refusals(view, pair, arguments, status, saying):
    view.fails("view", *arguments, status=status, saying=saying, env=NO_DISPLAY)


def test_help_has_the_operation_s_options(view):
    assert "stereo" in view.run("help", "view").stdout
    assert "--max-disparity" in view.run("view", "stereo", "--help").stdout


def test_the_command_needs_neither_the_viewer_nor_glfw(kasane):
    assert "glfw" not in subprocess.check_output(["ldd", kasane.program], text=True)
    kasane.program = shutil.copy(kasane.program, kasane.folder)
    libraries = {"LD_LIBRARY_PATH": os.path.dirname(os.environ.get("KASANE_LIBRARY", ""))}
    kasane.fails("view", saying="kasane-view", env=libraries)
