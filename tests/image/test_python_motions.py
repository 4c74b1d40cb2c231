"""Saved reports and tracks, applied to other files."""

import csv
import io
import json
import warnings

import cv2
import kasane as ks
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

HEIGHT, WIDTH = 30, 40
TRACK = """\
frame,file,dx,dy,angle,scale,confidence,ok
0,"a, b.tif",0.0000,0.0000,0.00000,1.0000000,1.000,true
1,"a, b.tif",2.2500,-1.5000,0.00000,1.0000000,0.000,false
2,"a, b.tif",-3.0000,0.5000,10.00000,1.1250000,0.900,true
"""


def ramp(*sizes):
    """Every sample says where it is, and any interpolation but the nearest gives that exactly."""
    return np.tensordot([7, 300, 50, 3, 1][-len(sizes) :], np.indices(sizes), 1).astype("f4")


def matrices():
    centre = np.array([WIDTH - 1, HEIGHT - 1]) / 2
    for row in csv.DictReader(io.StringIO(TRACK)):
        turn, shift = np.radians(float(row["angle"])), [float(row["dx"]), float(row["dy"])]
        linear = float(row["scale"]) * np.array(
            [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
        )
        yield np.c_[linear, centre - linear @ centre + shift]


def saved(kasane, name, text, encoding="utf-8"):
    (kasane.folder / name).write_text(text, encoding)
    return kasane.folder / name


def by_command(kasane, array, axes, motion, *flags):
    ks.imwrite(kasane.folder / "in.tif", array, axes=axes)
    kasane.run("warp", "in.tif", "--motion", motion, "-o", "out.tif", *flags)
    return tifffile.imread(kasane.folder / "out.tif")


@pytest.mark.parametrize("axes", ["TYX", "ZYX", "CYX", "TCYX", "TZCYX"])
def test_each_frame_moves_by_its_row(kasane, axes):
    frames = ramp(3, *[2] * (len(axes) - 3), HEIGHT, WIDTH)
    expected = [ks.warp(f, m, axes=axes[1:]) for f, m in zip(frames, matrices(), strict=True)]
    track = saved(kasane, "track.csv", TRACK)
    assert_allclose(by_command(kasane, frames, axes, track), expected, atol=1e-3)
    assert_allclose(ks.warp(frames, track, axes=axes), expected, atol=1e-3)
    assert_array_equal(ks.warp(frames, list(matrices()), axes=axes), expected)


def test_a_track_on_opengl_and_in_tiles(kasane, gl):
    frames = np.random.default_rng(0).random((3, 500, 700), "f4")
    track = saved(kasane, "track.csv", TRACK)
    whole = ks.warp(frames, track, axes="TYX", device="cpu")
    assert_allclose(ks.warp(frames, track, axes="TYX", device="gl"), whole, atol=1e-5)
    flags = "--max-memory=3M", "--threads=1", "--device=cpu"
    assert_array_equal(by_command(kasane, frames, "TYX", track, *flags), whole)


def test_a_track_as_a_spreadsheet_saves_it(kasane):
    frames = ramp(3, HEIGHT, WIDTH)
    expected = ks.warp(frames, saved(kasane, "clean.csv", TRACK), axes="TYX")
    header, *rows = csv.reader(io.StringIO(TRACK))
    rows = [
        [title.upper() for title in header],
        *([f.replace(".", ",") for f in r] for r in rows[::-1]),
    ]
    text = "Drift of cells\r\n" + "".join(";".join(row[::-1]) + "\r\n" for row in rows) + ";;;\r\n"
    for encoding in "utf-8-sig", "utf-16":
        track = saved(kasane, "saved.csv", text, encoding)
        assert_array_equal(ks.warp(frames, track, axes="TYX"), expected)


def test_the_matrix_of_a_track_overrules_its_shift(kasane):
    tilts = [[[1, 0.1, 2], [-0.05, 1, k], [1e-3 * k, 2e-3, 1]] for k in range(2)]
    rows = [f"{k},9,9," + ",".join(map(str, np.ravel(m)[:8])) for k, m in enumerate(tilts)]
    text = "\n".join(["frame,dx,dy,m00,m01,m02,m10,m11,m12,m20,m21", *rows])
    frames = ramp(2, HEIGHT, WIDTH)
    expected = list(map(ks.warp, frames, tilts))
    assert_array_equal(by_command(kasane, frames, "TYX", saved(kasane, "t.csv", text)), expected)


def test_a_track_moves_volumes_in_z(kasane):
    volumes = ramp(2, 9, 2, HEIGHT, WIDTH)
    track = saved(kasane, "track.csv", "frame,dx,dy,dz\n0,0,0,0\n1,1.5,0,-1.25\n")
    moved = by_command(kasane, volumes, "TZCYX", track)
    assert_array_equal(moved[0], volumes[0])
    inner = np.s_[1, 3:, ..., :-3]
    assert_allclose(moved[inner], volumes[inner] + 1.5 - 1.25 * 300, atol=1e-3)
    assert np.isnan(moved[1, 0]).all()
    assert_array_equal(ks.warp(volumes, track, axes="TZCYX"), moved)


def test_a_report_takes_the_depth_of_the_reference(kasane):
    report = {"matrix": [[1, 0, 0], [0, 1, 0]], "dz": 1.5, "z_scale": 2, "ok": True}
    path = saved(kasane, "report.json", json.dumps(report))
    volume = ramp(12, HEIGHT, WIDTH)
    expected = volume[0] + 50 * (1.5 + 2 * np.arange(5))[:, None, None]
    ks.imwrite(kasane.folder / "like.tif", volume[:5], axes="ZYX")
    assert_allclose(by_command(kasane, volume, "ZYX", path, "--like=like.tif"), expected, atol=1e-3)
    assert_allclose(ks.warp(volume, path, expected.shape, axes="ZYX"), expected, atol=1e-3)
    assert_array_equal(ks.warp(volume[3], path), volume[3])  # a projection has no depth


def test_what_stabilize_saves_steadies_the_frames_alike(kasane):
    photo = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (170, 200)), (0, 0), 1.5)
    turns = [cv2.getRotationMatrix2D((20, 30), 1.5 * k, 1) for k in range(3)]
    frames = np.array([cv2.warpAffine(photo, m, (200, 170))[20:-20, 20:-20] for m in turns], "f4")
    ks.imwrite(kasane.folder / "a.tif", frames, axes="TYX")
    kasane.run("stabilize", "a.tif", "-o", "b.tif", "--model=rigid", "--track-out=track.csv")
    again = by_command(kasane, frames, "TYX", "track.csv")
    inner = np.s_[:, 12:-12, 12:-12]
    assert_allclose(again[inner], tifffile.imread(kasane.folder / "b.tif")[inner], atol=0.05)


def test_a_video_must_end_with_its_track(kasane):
    frames = ramp(4, HEIGHT, WIDTH).astype("u1")
    track = saved(kasane, "track.csv", TRACK)
    for count in 2, 3, 4:
        with warnings.catch_warnings(action="ignore"):
            ks.imwrite(kasane.folder / f"{count}.y4m", frames[:count], axes="TYX")
    kasane.run("warp", "3.y4m", "--motion", track, "-o", "out.tif")
    assert_array_equal(
        tifffile.imread(kasane.folder / "out.tif"), ks.warp(frames[:3], track, axes="TYX")
    )
    kasane.fails("warp", "4.y4m", "--motion", track, "-o", "b.tif", saying="ends after 3 frames")


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("", "neither a report"),
        ("frame,dx,dy\n", "has no frames"),
        ("frame,dx,dy\n0,0,0\n1,1,1\n", "the track has 2 frames, but .* has 3"),
        ("frame,dx,dy\n0,0,0\n1,1,1\n3,1,1\n", "line 4: .* a row is missing"),
        ("frame,dx,dy\n0,0,0\n1,1,1\n1,1,1\n", "line 4: frame 1 has a row already"),
        ("frame,dx,dy\n0,0,0\n1,,1\n2,1,1\n", "line 3: .*dx"),
        ("frame,dx,dy\n0,0,0\n1,1e300,1\n2,1,1\n", "line 3: dx"),
        ("frame,dx,dy,m00,m01\n0,0,0,1,0\n", "lacks its column m02"),
        ('{"matrix": [[1, 0, 0], [0, 1, 0]], "ok": false}', "no reliable match"),
        ('{"matrix": [[1, 0, 0], [0, 1, 0]], "dz": "deep"}', "not a report"),
        ('{"frames": 3}', "not a report"),
    ],
)
def test_a_bad_file_is_named(kasane, text, saying):
    with pytest.raises((ValueError, ks.FormatError), match=saying):
        ks.warp(ramp(3, HEIGHT, WIDTH), saved(kasane, "motion", text), axes="TYX")
