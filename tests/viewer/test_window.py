"""A real window under Xvfb. Places are those of a window of 900 x 560."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from desktop import drop, set_density
from PIL import Image
from screen import (
    BLUE,
    FAILURE_GROUND,
    GREEN,
    PANES,
    RED,
    SIDEBAR,
    WARNING_GROUND,
    YELLOW,
    area,
    plain,
    shows,
    wait_until,
    where,
)

LEFT_PANE, RIGHT_PANE = np.s_[116:520, 324:604], np.s_[116:520, 612:892]


def row(index):
    return 90 + 24 * index


@pytest.fixture
def small(save, photo):
    return save("small.png", photo[200:296, 300:396])


@pytest.fixture
def quarters(save):
    top, bottom = (
        [plain(colour, 32, 32) for colour in pair] for pair in [(RED, GREEN), (BLUE, YELLOW)]
    )
    return save("quarters.png", np.vstack([np.hstack(top), np.hstack(bottom)]))


def test_the_window_shows_what_renders_offscreen_and_then_sleeps(view, open_window, small):
    window = open_window("dwt", small, "--device=gl")
    pixels = window.wait_for_result()
    view.run("view", "dwt", small, "--device=gl", "--size=900x560", "--screenshot=shot.png")
    assert np.array_equal(pixels[PANES], np.asarray(Image.open(view.folder / "shot.png"))[PANES])
    time.sleep(0.3)
    ticks = window.processor_ticks()
    time.sleep(0.7)
    assert window.processor_ticks() == ticks


def test_settings_by_keyboard_and_mouse(open_window, small):
    window = open_window("dwt", small)
    usual = window.wait_for_result()
    window.keys("Down", "Down", "Left")
    two_levels = window.wait_for_change(usual, RIGHT_PANE)
    window.keys("BackSpace")
    window.wait_for_same(usual)
    window.keys("Return", "2", "Return")
    window.wait_for_same(two_levels)
    window.click(142, row(1))  # auto
    window.wait_for_same(usual)

    window.click(200, row(0))  # the menu of wavelets, and haar in it
    window.wait_for_change(usual)
    window.click(165, 191)
    window.click(270, row(2))  # periodic
    window.drag((188, row(5)), (400, row(5)))  # gain, to its end
    window.keys("g")
    report = window.quit()
    assert "--wavelet haar --border periodic --gain 10 --device gl" in report["command"]


def test_a_refused_setting_leaves_the_last_result(open_window, small):
    window = open_window("stereo", small, small, "--max-disparity=8", "--show=disparity")
    good = window.wait(lambda pixels: pixels[PANES][..., 2].mean() > 50)
    window.click(268, row(9))  # the fragment shader, which this method lacks
    failed = window.wait(shows(FAILURE_GROUND))
    assert np.array_equal(failed[116:400, 316:], good[116:400, 316:])
    window.keys("BackSpace")
    window.wait_for_same(good)


def test_zoom_and_pan_are_linked(open_window, quarters):
    window = open_window("denoise", quarters, "--sigma=0")
    whole = window.wait_for_result()
    window.click(400, 250, button=4, times=8)
    window.rest()
    window.wait(lambda p: where(p[LEFT_PANE], RED).all() and where(p[RIGHT_PANE], RED).all())
    for _ in range(2):
        window.drag((880, 300), (380, 300))
    window.rest()
    window.wait(lambda p: where(p[LEFT_PANE], GREEN).all() and where(p[RIGHT_PANE], GREEN).all())
    window.keys("f")
    window.wait_for_same(whole)


def test_the_other_pane_shows_the_value_under_the_cursor(open_window, save):
    ramp = np.repeat([[100, 101, 100, 100]], 4, axis=0)  # too alike to tell apart in a tag's ground
    window = open_window("denoise", save("ramp.png", ramp), "--sigma=0")
    pixels = window.wait_for_result()
    digits = []
    for x in [340, 410, 480]:
        window.move(x, 300)
        pixels = window.wait_for_change(pixels, RIGHT_PANE)
        digits.append(pixels[316:334, x + 304 : x + 336, 0] > 150)
    assert digits[0].sum() > 20
    assert (digits[0] != digits[2]).sum() < 4 < (digits[0] != digits[1]).sum()


def test_help_passes_modes_and_the_orbit(open_window, save, photo):
    left, right = save("l.png", photo[200:296, 300:428]), save("r.png", photo[200:296, 305:433])
    window = open_window("stereo", left, right, "--max-disparity=12")
    overview = window.wait(lambda pixels: pixels[PANES].max() > 240 and pixels[PANES].mean() > 50)
    window.keys("question")
    window.wait(lambda pixels: pixels[SIDEBAR].mean() < overview[SIDEBAR].mean())
    window.keys("Escape")
    window.wait_for_same(overview)

    window.click(60, 300, button=5, times=20)
    window.click(60, 508)  # the last pass
    window.wait_for_change(overview)
    window.keys("Escape")
    window.wait_for_same(overview)

    window.keys("4")
    scene = window.wait_for_change(overview)
    window.drag((600, 300), (500, 300))
    window.wait_for_change(scene)
    window.keys("f")
    window.wait_for_same(scene)
    window.click(585, 22)  # the tab of the wavelets
    assert window.quit()["command"].startswith("kasane dwt ")


def test_play_pause_step_and_scrub(open_window, save):
    for number, colour in enumerate([RED, GREEN, BLUE]):
        save(f"f{number}.png", plain(colour))
    window = open_window("dwt", "f%d.png")
    seen = set()

    def has_played_all():
        pixels = window.pixels()
        seen.update(colour for colour in [RED, GREEN, BLUE] if shows(colour)(pixels))
        return len(seen) == 3

    wait_until(has_played_all)
    window.keys("space", "Home")
    window.wait(shows(RED))
    for key, colour in [("period", GREEN), ("Right", BLUE), ("period", RED), ("comma", BLUE)]:
        window.keys(key)
        window.wait(shows(colour))
    window.click(550, 508)
    window.wait(shows(GREEN))
    assert window.quit()["frame"] == 1


def test_blink_alternates(open_window, save):
    window = open_window(
        "register", save("a.png", plain(RED)), save("b.png", plain(BLUE)), "--show=blink"
    )
    for colour in [RED, BLUE, RED]:
        window.wait(shows(colour))


def test_dropped_files_and_saving(view, screen, open_window, save):
    window = open_window("denoise", save("denoised.png", plain(RED)))
    window.wait(shows(RED))
    drop(screen, [view.folder / save("héllo wörld.png", plain(BLUE))], 500, 100)
    window.wait(shows(BLUE))
    window.keys("s", "p")
    wait_until((view.folder / "screenshot.png").exists)
    assert shows(BLUE)(np.asarray(Image.open(view.folder / "screenshot.png")))
    assert where(np.asarray(Image.open(view.folder / "denoised-2.png")), BLUE).all()
    assert where(np.asarray(Image.open(view.folder / "denoised.png")), RED).all()

    (view.folder / "notes.txt").write_text("no image")
    drop(screen, [view.folder / "notes.txt"], 500, 100)
    assert shows(BLUE)(window.wait(shows(FAILURE_GROUND)))


def test_the_window_answers_while_a_job_is_stuck(open_window, tmp_path):
    os.mkfifo(tmp_path / "never.y4m")
    window = open_window("dwt", "never.y4m")
    waiting = window.pixels()
    window.keys("h")
    window.wait_for_change(waiting, SIDEBAR)
    window.keys("h", "Down", "Right")
    assert "--wavelet cdf53" in window.quit()["command"]


def test_an_edited_shader_reloads_and_a_broken_one_does_not(open_window, small, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "shaders", tmp_path / "shaders")
    shader = tmp_path / "shaders/wavelet/picture.comp"
    original = shader.read_text()
    window = open_window("dwt", small, "--device=gl", "--shaders=shaders")
    usual = window.wait_for_result()
    shader.write_text(
        "OUTPUT(picture);\n"
        "void main() { store(picture, ivec2(gl_GlobalInvocationID.xy), uvec4(0, 255, 0, 0)); }\n"
    )
    window.wait(shows(GREEN))
    shader.write_text("void main() { nonsense }\n")
    assert shows(GREEN)(window.wait(shows(WARNING_GROUND)))
    (tmp_path / "saved").write_text(original)
    (tmp_path / "saved").replace(shader)
    window.wait_for_same(usual)


def test_a_program_has_sliders_reloads_and_shows_its_errors(open_window, save, tmp_path):
    def write(parameter, statement):
        text = f"{parameter}\n(image)in > P > (image)out{{ (pixel)p@in{{ {statement} }} }}\n"
        (tmp_path / "paint.ksn").write_text(text)

    write("green = 0 in 0..255;", "p.R = 255; p.G = green;")
    window = open_window("run", "paint.ksn", save("black.png", plain(0)))
    window.wait(shows(RED))
    window.drag((140, row(0)), (300, row(0)))
    window.wait(shows(YELLOW))
    write("green = 0 in 0..255;", "p.G = green;")
    window.wait(shows(GREEN))
    write("", "p.B = ;")
    assert shows(GREEN)(window.wait(shows(FAILURE_GROUND)))
    write("", "p.B = 255;")
    assert not shows(FAILURE_GROUND)(window.wait(shows(BLUE)))
    assert "--set" not in window.quit()["command"]


def test_a_dense_screen_scales_the_window_and_the_mouse(screen, open_window, quarters):
    set_density(screen, 192)
    try:
        window = open_window("dwt", quarters, scale=2)
    finally:
        set_density(screen, 96)
    assert area(window.wait_for_result(), YELLOW) > 4 * 135**2
    window.click(270, row(2))
    assert "--border periodic" in window.quit()["command"]


def test_a_missing_input_ends_the_program(view, screen):
    view.fails(
        "view", "dwt", "absent.png", saying="absent.png", env={"DISPLAY": screen.name}, timeout=60
    )


def test_a_stack_by_keyboard_and_mouse(view, open_window):
    levels = np.array([[0, 255], [255, 0], [255, 255]], np.uint16)  # red and green, for each slice
    stack = np.zeros((2, 3, 3, 32, 48), np.uint16)
    stack[:, :, :2] = levels[:, :, None, None]
    stack[1, :, 2] = 255
    metadata = {"axes": "TZCYX", "Ranges": (0, 255) * 3}
    tifffile.imwrite(view.folder / "h.tif", stack, imagej=True, metadata=metadata)
    window = open_window("h.tif")
    window.wait(shows(GREEN))
    for key, colour in [("greater", RED), ("period", (255, 0, 255)), ("v", BLUE), ("o", RED)]:
        window.keys(key)
        window.wait(shows(colour))
    window.click(146, 175)  # yellow
    window.wait(shows(YELLOW))
    window.keys("r", "o", "Home")
    window.wait(shows(RED))
    window.click(690, 480)  # the last slice
    window.wait(shows(YELLOW))
    window.click(23, 225)  # green's switch
    window.wait(shows(RED))

    window.keys("s")
    wait_until((view.folder / "copy.tif").exists)
    assert np.array_equal(tifffile.imread(view.folder / "copy.tif"), stack)
    window.click(233, 22)  # the tab of denoising
    report = window.quit()
    assert report["command"].startswith("kasane denoise h.tif")


def test_dragging_a_limit_changes_the_contrast(open_window, save):
    window = open_window(save("ramp.png", np.repeat([[0, 51, 102, 255]], 4, axis=0)))
    window.wait(shows((51, 51, 51)))
    window.drag((290, 100), (22 + round(272 * 102 / 256), 100))
    window.wait(lambda pixels: shows((128,) * 3)(pixels) or shows((127,) * 3)(pixels))


def test_stabilizing_goes_back_in_time(open_window, save, photo):
    for number in range(4):
        save(f"f{number}.png", photo[200 + 3 * number :, 300:][:96, :96])
    window = open_window("stabilize", "f%d.png", "--time=3")
    last = window.wait_for_result()
    window.keys("comma")
    window.wait_for_change(last, LEFT_PANE)
    report = window.quit()
    assert (report["frame"], report["frames"]) == (2, 3)
    assert report["largest_shift"] == pytest.approx(6, abs=0.1)


def test_a_setting_changes_after_a_pipe_has_ended(open_window):
    frames = b"".join(b"FRAME\n" + bytes([grey]) * 48 * 32 for grey in (60, 120, 200))
    window = open_window("denoise", "-", stdin=subprocess.PIPE)
    window.process.stdin.write(b"YUV4MPEG2 W48 H32 F30:1 Cmono XCOLORRANGE=FULL\n" + frames)
    window.process.stdin.close()
    window.process.stdin = None
    window.wait(shows((200,) * 3))
    window.keys("Down", "Return", "7", "Return", "s")
    wait_until((window.folder / "denoised.png").exists)
    assert (np.asarray(Image.open(window.folder / "denoised.png")) == 200).all()
    report = window.quit()
    assert (report["frame"], report["sigma"]) == (2, 7)
