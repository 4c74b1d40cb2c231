"""A calibration from Python gives what it gives the command."""

from pathlib import Path

import kasane as ks
import numpy as np
import pytest
import rigs
from numpy.testing import assert_allclose, assert_array_equal

RIG = rigs.Rig()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def frames():
    return list(RIG.frames())


def keywords(files):
    return dict(zip(["calib", "right_calib"], map(Path, files), strict=False))


@pytest.mark.parametrize("shift", [RIG.shift, (0, -0.11, 0)])
def test_a_match_is_the_commands(kasane, shift):
    rig = rigs.Rig(shift=shift)
    frames, files = list(rig.frames()), rigs.ros(rig)
    np.save("l", frames[0])
    np.save("r", frames[1])
    flags = f"--calib {files[0]} --right-calib {files[1]} --max-depth 1.5 --cloud-out c.ply"
    flags += " -o d.npy --depth-out z.png --rectified-out a.npy"
    report = kasane.json("stereo", "l.npy", "r.npy", *flags.split())

    calib = keywords(files)
    match = ks.stereo_match(*frames, **calib, max_depth=1.5)
    assert match.ok
    assert 0.2 < np.isfinite(match.depth).mean() < 0.7
    assert_array_equal(match.disparity, np.load("d.npy"))
    assert_array_equal(match.rectified, np.load("a.npy"))
    assert_array_equal(ks.depth_to_millimetres(match.depth, "m"), ks.imread("z.png"))
    assert match.camera == pytest.approx({name: report[name] for name in match.camera})
    for camera in match.camera, calib:
        ks.write_point_cloud("p.ply", match.depth, match.rectified, **camera)
        assert Path("p.ply").read_bytes() == Path("c.ply").read_bytes()
        assert_array_equal(ks.depth(match.disparity, **camera), match.depth)
    read = ks.read_calibration(files[0], match.depth.shape, right_calib=files[1])
    assert read == (match.camera, None)

    depth, confidence = np.empty((2, *match.depth.shape), np.float32)
    outs = {"depth_out": depth, "confidence_out": confidence}
    assert_array_equal(ks.stereo(*frames, **calib, **outs, max_depth=1.5), match.disparity)
    assert_array_equal(depth, match.depth)
    assert_array_equal(confidence, match.confidence)


def test_without_a_camera_there_is_no_depth(frames):
    match = ks.stereo_match(frames[0], frames[0])
    assert match.depth is match.rectified is match.camera is None


def test_a_stack_of_frames(frames):
    calib = keywords(rigs.kalibr(RIG)) | {"max_disparity": 31}
    match = ks.stereo_match(*(np.stack([frame] * 2) for frame in frames), axes="TYX", **calib)
    assert match.depth.shape == match.rectified.shape == (2, *frames[0].shape)
    assert_array_equal(match.disparity[0], ks.stereo(*frames, **calib))


def test_frames_on_the_gpu(frames, gl):
    calib = keywords(rigs.kalibr(RIG)) | {"max_disparity": 31}
    depth = ks.depth(ks.stereo(*map(ks.to_gpu, frames), **calib), calib=calib["calib"]).numpy()
    assert np.nanmedian(abs(depth - ks.stereo_match(*frames, **calib).depth)) < 0.01


def test_pixels_that_are_not_square():
    P = np.array([[100.0, 0, 1, 0], [0, 50, 0.5, 0], [0, 0, 1, 0]])
    rigs.store("p.yml", P1=P, P2=P - [0, 0, 0, 1] * np.array([[30], [0], [0]]))
    camera = ks.read_calibration("p.yml", (2, 3)).camera
    ks.write_point_cloud("p.ply", ks.depth(np.full((2, 3), 3.0), **camera), **camera)
    assert_allclose(np.frombuffer(Path("p.ply").read_bytes()[-12:], "<f4"), [0.1, 0.1, 10], 1e-6)


def test_mistakes(frames):
    left, right = rigs.ros(RIG)
    with pytest.raises(ValueError, match="only one camera"):
        ks.stereo(*frames, calib=left)
    with pytest.raises(ValueError, match="240x160, not 240x100"):
        ks.stereo(frames[0][:100], frames[1][:100], calib=left, right_calib=right)
    with pytest.raises(ValueError, match="focal_length"):
        ks.stereo(*frames, min_depth=1)
    with pytest.raises(ValueError, match=right):
        ks.write_point_cloud(right, frames[0], calib=left, right_calib=right)
    with pytest.raises(ValueError, match="baseline_unit"):
        ks.depth_to_millimetres(frames[0], "feet")
