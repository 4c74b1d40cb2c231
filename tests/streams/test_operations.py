"""Each operation gives a stream's frames what it gives the same images one by one."""

import json
import os
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

SHIFT = 5


@pytest.fixture
def views(photo):
    left = np.array([photo[300 + 3 * i : 364 + 3 * i, 200:296] for i in range(4)])
    right = [photo[300 + 3 * i : 364 + 3 * i, 200 + SHIFT : 296 + SHIFT] for i in range(4)]
    return left, np.array(right)


def load(kasane, name):
    return np.load(kasane.folder / name)


@pytest.mark.parametrize("command", [("dwt",), ("dwt", "--keep", 0.1), ("denoise",)])
def test_frames_match_stills(kasane, piped, y4m, clip, device, command):
    piped(y4m.pack(clip), *command, "-", "-o", "out_%d.npy", "--device", device)
    assert len(list(kasane.folder.glob("out_*"))) == len(clip)
    for index in 0, 1, len(clip) - 1:
        np.save(kasane.folder / "one.npy", clip[index])
        kasane.run(*command, "one.npy", "-o", "still.npy", "--device", "cpu")
        assert load(kasane, f"out_{index}.npy") == pytest.approx(
            load(kasane, "still.npy"), abs=0.01
        )


@pytest.mark.parametrize("command", ["convert", "dwt", "denoise", "stereo", "stabilize"])
def test_every_command_keeps_the_rate(piped, y4m, views, command):
    result, _ = piped(y4m.pack(np.dstack(views), "F24000:1001 Cmono"), command, "-", "-o", "-")
    fields, frames = y4m.unpack(result)
    assert (fields["F"], len(frames)) == ("24000:1001", 4)


def test_the_restored_frames_are_a_stream_too(kasane, piped, y4m, clip, device):
    result, _ = piped(y4m.pack(clip), "dwt", "-", "--restored-out", "-", "--device", device)
    assert np.array_equal(y4m.unpack(result)[1], clip)


def test_frames_may_change_shape_and_have_masks(kasane, photo, device):
    frames = [photo[:40, :50], photo[40:80, :50], photo[:30, :33], photo[:30, 40:73]]
    frames = [frame.astype(np.float64) for frame in frames]
    frames[3][5:9, 5:9] = -1
    for index, frame in enumerate(frames):
        nodata = [(42113, "s", 0, "-1")] if index == 3 else []
        tifffile.imwrite(kasane.folder / f"in_{index + 7}.tif", frame, extratags=nodata)
    kasane.run("denoise", "in_%d.tif", "-o", "out_%d.npy", "--sigma", 0, "--device", device)
    frames[3][5:9, 5:9] = np.nan
    for index, frame in enumerate(frames):
        assert np.array_equal(load(kasane, f"out_{index + 7}.npy"), frame, equal_nan=True)
    message = kasane.run("convert", "in_%d.tif", "-o", "out.y4m", status=1).stderr
    assert "float64" in message


def test_frames_in_0_to_1_make_no_black_picture(kasane, clip):
    tifffile.imwrite(kasane.folder / "in.tif", clip / np.float32(255), photometric="minisblack")
    np.save(kasane.folder / "in.npy", clip[0] / np.float32(255))
    np.save(kasane.folder / "bright.npy", clip[0].astype(np.float32))
    kasane.fails("denoise", "in.tif", "-o", "out.y4m", saying="look black")
    kasane.fails("denoise", "in.npy", "-o", "out.png", saying="look black")
    kasane.run("dwt", "in.npy", "-o", "bands.npy")
    np.save(kasane.folder / "bands.npy", load(kasane, "bands.npy"))  # without its note
    kasane.fails("idwt", "bands.npy", "-o", "out.png", "--quiet", saying="look black")
    assert kasane.run("denoise", "bright.npy", "-o", "out.png").stderr == ""


def test_later_frames_are_not_clipped_to_the_depth_of_the_first(kasane, clip):
    rising = np.float32([clip[0], clip[0] * 100.0])
    tifffile.imwrite(kasane.folder / "in.tif", rising, photometric="minisblack")
    (kasane.folder / "p.m").write_text("function r = f(a)\nr = a;")
    for words in [
        ("denoise", "in.tif", "-o"),
        ("dwt", "in.tif", "--restored-out"),
        ("run", "p.m", "in.tif", "--interpret", "-o"),
    ]:
        assert "made the pictures 8-bit" in kasane.run(*words, "%d.png", status=1).stderr


def test_a_video_refuses_a_frame_of_another_size(kasane, y4m, photo):
    for index, side in enumerate([32, 32, 48]):
        Image.fromarray(photo[:side, :side]).save(kasane.folder / f"in_{index}.png")
    assert "frame 2 is 48x48" in kasane.run("dwt", "in_%d.png", "-o", "out.y4m", status=1).stderr
    assert len(y4m.unpack((kasane.folder / "out.y4m").read_bytes())[1]) == 2


@pytest.mark.parametrize("wavelet", ["cdf97", "haar"])
def test_bands_do_not_flicker_even_after_a_black_start(piped, y4m, photo, wavelet):
    calm = photo[100:228, 100:228] // 2
    flash = calm.copy()
    flash[96:, 96:] = np.random.default_rng(1).choice([0, 255], (32, 32))
    stream = y4m.pack([0 * calm, calm, flash])
    _, (_, before, after) = y4m.unpack(
        piped(stream, "dwt", "-", "-o", "-", "--wavelet", wavelet)[0]
    )
    for corner in np.s_[:6, :6], np.s_[64:96, 64:96]:
        assert np.array_equal(before[corner], after[corner])
    assert before[:16, :16].mean() == pytest.approx(calm.mean(), abs=2)
    assert 5 < before[64:, 64:].mean() < 128


def test_stereo_from_two_streams_or_one(kasane, piped, y4m, views, device):
    flags = ("--max-disparity", 15, "--vertical-offset", 0, "--fill", "--device", device)
    for name, frames in zip(("left", "right"), views, strict=True):
        (kasane.folder / f"{name}.y4m").write_bytes(y4m.pack(frames))
        np.save(kasane.folder / f"{name}.npy", frames[-1])
    more = ("--confidence-out", "sure.tif", "--depth-out", "depth.tif")
    rig = ("--focal-length", 100, "--baseline", 1)
    report = kasane.json("stereo", "left.y4m", "right.y4m", "-o", "two.tif", *flags, *more, *rig)
    assert (report["frames"], report["ok"], report["device"]) == (4, True, device)
    piped(y4m.pack(np.dstack(views)), "stereo", "-", "-o", "one.tif", *flags)
    kasane.run("stereo", "left.npy", "right.npy", "-o", "still.npy", *flags[:5])
    two, one, sure, depth = (
        tifffile.imread(kasane.folder / f"{name}.tif") for name in ("two", "one", "sure", "depth")
    )
    assert np.array_equal(one, two)
    assert two[-1] == pytest.approx(load(kasane, "still.npy"), abs=1e-4)
    assert np.median(two, axis=(1, 2)) == pytest.approx(SHIFT, abs=0.1)
    assert np.median(depth) == pytest.approx(100 / SHIFT, rel=0.02)
    assert np.median(sure) > 0.3


def test_disparity_colours_do_not_flicker(piped, y4m, photo):
    left = photo[300:396, 200:328]
    flat = photo[300:396, 204:332]
    near = np.vstack([flat[:64], photo[364:396, 214:342]])
    stream = y4m.pack([np.hstack([left, right]) for right in (flat, near)])
    _, pictures = y4m.unpack(piped(stream, "stereo", "-", "-o", "-", "--max-disparity", 15)[0])
    assert np.median(pictures[0][:48]) == np.median(pictures[1][:48])
    assert np.median(pictures[1][72:]) > np.median(pictures[0][72:]) + 50


def test_the_range_follows_a_scene_that_leaves_it(kasane, piped, y4m, device):
    scene = np.random.default_rng(1).integers(0, 256, (64, 200), np.uint8)
    shifts = [20, 20, 40, 4]
    pairs = [np.hstack([scene[:, :128], scene[:, d : d + 128]]) for d in shifts]
    stream = y4m.pack([*pairs, 0 * pairs[0]])
    report, _ = piped(stream, "stereo", "-", "-o", "d.tif", "--json", "--device", device)
    found = np.nanmedian(tifffile.imread(kasane.folder / "d.tif")[:4], axis=(1, 2))
    assert found == pytest.approx(shifts, abs=0.2)
    assert json.loads(report)["max_disparity"] < 50  # a blank frame widens nothing


def test_a_range_that_is_symmetric_widens_like_any_other(kasane, piped, y4m):
    scene = np.random.default_rng(1).integers(0, 256, (64, 200), np.uint8)
    left = scene[:, 30:158]
    apart = np.vstack([scene[:32, 14:142], scene[32:, 46:174]])
    np.save(kasane.folder / "apart.npy", np.hstack([left, apart]))
    still = kasane.json("stereo", "apart.npy", "--side-by-side", "-o", "d.npy")
    assert still["min_disparity"] == -still["max_disparity"]
    stream = y4m.pack([np.hstack([left, right]) for right in (scene[:, 32:160], apart)])
    piped(stream, "stereo", "-", "-o", "d.tif")
    last = tifffile.imread(kasane.folder / "d.tif")[1]
    assert [np.nanmedian(last[:32]), np.nanmedian(last[32:])] == pytest.approx([-16, 16], abs=0.2)


@pytest.mark.parametrize("fault", ["masked", "swapped", "unrelated"])
def test_a_stream_is_judged_as_a_still_is(kasane, views, fault):
    left, right = views[0][0].astype(np.float32), views[1][0].astype(np.float32)
    if fault == "masked":
        left[:56] = np.nan
    elif fault == "swapped":
        left, right = np.roll(right, -15, axis=1), left
    else:
        left, right = np.random.default_rng(1).random((2, 64, 96), np.float32)
    for index in range(2):
        np.save(kasane.folder / f"left_{index}.npy", left)
        np.save(kasane.folder / f"right_{index}.npy", right)
    flags = ("-o", "d.tif", "--min-disparity=0", "--max-disparity=15", "--json")
    still, stream = (
        subprocess.run(
            [kasane.program, "stereo", f"left_{n}.npy", f"right_{n}.npy", *flags],
            cwd=kasane.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        for n in ("0", "%d")
    )
    assert (stream.returncode, stream.stderr) == (still.returncode, still.stderr)
    assert json.loads(stream.stdout)["matched"] == json.loads(still.stdout)["matched"]
    assert ("swapped" in still.stderr) == (fault == "swapped")


def test_a_side_by_side_still_is_a_pair(kasane, contents, views):
    left, right = views[0][0], views[1][0]
    arrays = dict(left=left, right=right, both=np.hstack([left, right]))
    for name, array in (arrays | dict(truth=np.full(left.shape, SHIFT, np.float32))).items():
        np.save(kasane.folder / f"{name}.npy", array)
    flags = ("--truth", "truth.npy", "--nodata", left[9, 9])
    pair = kasane.json("stereo", "left.npy", "right.npy", "-o", "a.png", *flags)
    assert kasane.json("stereo", "both.npy", "--side-by-side", "-o", "b.png", *flags) == pair
    assert contents(kasane.folder / "a.png") == contents(kasane.folder / "b.png")


def test_a_mask_serves_every_frame(kasane, piped, y4m, views):
    mask = np.ones((64, 96), np.uint8)
    mask[20:30, 40:50] = 0
    np.save(kasane.folder / "mask.npy", mask)
    piped(y4m.pack(np.dstack(views)), "stereo", "-", "-o", "d.tif", "--fill", "--mask", "mask.npy")
    assert (np.isnan(tifffile.imread(kasane.folder / "d.tif")) == (mask == 0)).all()


@pytest.mark.parametrize("fill", ["--fill", "--no-fill"])
def test_missing_pixels_do_not_count_as_unmatched(kasane, views, fill):
    left = views[0][0].astype(np.float32)
    left[:40] = np.nan
    np.save(kasane.folder / "left.npy", left)
    np.save(kasane.folder / "right.npy", views[1][0].astype(np.float32))
    flags = ("-o", "d.npy", "--max-disparity", 15, fill)
    assert kasane.json("stereo", "left.npy", "right.npy", *flags)["matched"] > 0.6


def test_stereo_inputs_that_do_not_pair(kasane, y4m, views):
    (kasane.folder / "left.y4m").write_bytes(y4m.pack(views[0]))
    (kasane.folder / "short.y4m").write_bytes(y4m.pack(views[1][:3]))
    (kasane.folder / "odd.y4m").write_bytes(y4m.pack(views[1][:, :, :95]))
    for index in range(4):
        np.save(kasane.folder / f"right_{index}.npy", views[1][index])
    kasane.fails("stereo", "odd.y4m", "-o", "d.y4m", saying="even width")
    kasane.fails("stereo", "left.y4m", "odd.y4m", "-o", "d.y4m", saying="differ in size")
    kasane.fails("stereo", "right_0.npy", "-o", "d.npy", saying="too few", status=2)
    kasane.fails(
        "stereo", "left.y4m", "right_%d.npy", "-o", "right_%01d.npy", saying="replace", status=2
    )
    done = kasane.run("stereo", "left.y4m", "short.y4m", "-o", "d.y4m", status=1)
    assert "the second breaks off after 3 frames" in done.stderr
    assert len(y4m.unpack((kasane.folder / "d.y4m").read_bytes())[1]) == 3


def test_one_program_may_feed_both_pipes(kasane, y4m):
    """With frames larger than a pipe holds."""
    scene = np.random.default_rng(1).integers(0, 256, (300, 4000), np.uint8)
    paths = [kasane.folder / side for side in ("left", "right")]
    for path in paths:
        os.mkfifo(path)
    flags = ("--max-disparity", "3", "--vertical-offset", "0", "--device", "cpu")
    command = [kasane.program, "stereo", *paths, "-o", kasane.folder / "d.y4m", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        with open(paths[0], "wb") as left, open(paths[1], "wb") as right:
            for pipe in left, right:
                pipe.write(y4m.pack([scene]))
                pipe.flush()
        assert b"frames: 1" in process.communicate(timeout=60)[0]


def test_stabilize_steadies_a_video(kasane, piped, y4m, clip, device):
    stream = y4m.pack(clip)
    _, frames = y4m.unpack(piped(stream, "stabilize", "-", "-o", "-", "--device", device)[0])
    assert np.abs(frames.astype(int) - clip[0])[:, 10:, 6:].mean() < 0.5
    result, message = piped(stream, "stabilize", "-", "-o", "-", "--canvas", "all", status=1)
    assert "only once" in message
    assert result == b""


def test_stabilize_reads_a_file_twice_for_its_canvas(kasane, ffmpeg, y4m, clip):
    (kasane.folder / "in.y4m").write_bytes(y4m.pack(clip))
    ffmpeg("-i in.y4m -c:v ffv1 in.mkv")
    for name in "in.y4m", "in.mkv":
        report = kasane.json("stabilize", name, "-o", "out.y4m", "--canvas", "all")
        assert (report["frames"], report["width"], report["height"]) == (5, 100, 72)


@pytest.mark.parametrize("budget", ["14M", "16M", "18M"])
def test_frames_in_tiles_leave_room_to_survey_the_next(kasane, budget):
    scene = np.random.default_rng(2).integers(0, 256, (2, 1024, 1030), np.uint8)
    for name, frames in ("l.tif", scene[..., :1024]), ("r.tif", scene[..., 6:]):
        tifffile.imwrite(kasane.folder / name, np.tile(frames, (5, 1, 1)), metadata={"axes": "TYX"})
    report = kasane.json("stereo", "l.tif", "r.tif", "-o", "d.tif", "--max-memory", budget)
    assert (report["frames"], report["ok"], report["tiles"] > 1) == (10, True, True)
