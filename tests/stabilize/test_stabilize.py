"""kasane stabilize, on frames with a known motion."""

import csv

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

SIDE = 128


@pytest.fixture(scope="module")
def photo(assets):
    return np.asarray(Image.open(assets / "motorcycle_left.png").convert("L"), np.float32)


def view(scene, x, y):
    """Averaged over 2 x 2, so that an odd corner moves the frame by half a pixel."""
    return scene[y : y + 2 * SIDE, x : x + 2 * SIDE].reshape(SIDE, 2, SIDE, 2).mean(axis=(1, 3))


def save(kasane, frames):
    tifffile.imwrite(kasane.folder / "in.tif", np.array(frames), photometric="minisblack")


def read_track(kasane):
    with open(kasane.folder / "track.csv", newline="") as file:
        return list(csv.DictReader(file))


def stabilize(kasane, *flags, columns=("dx", "dy"), **options):
    report = kasane.json(
        "stabilize", "in.tif", "-o", "out.tif", "--track-out", "track.csv", *flags, **options
    )
    return report, np.array([[float(row[name]) for name in columns] for row in read_track(kasane)])


def test_frames_are_moved_onto_the_first(kasane, photo, device):
    corners = np.array([[200, 100], [203, 98], [209, 107], [190, 111]])
    frames = [(200 * view(photo, x, y)).astype(np.uint16) for x, y in corners]
    save(kasane, frames)
    report, track = stabilize(kasane, "--device", device)
    assert (report["frames"], report["matched"], report["device"]) == (4, 4, device)
    assert track == pytest.approx((corners[0] - corners) / 2, abs=0.03)
    steady = tifffile.imread(kasane.folder / "out.tif")
    assert steady.dtype == np.uint16
    assert np.array_equal(steady[0], frames[0])
    # Smoothed, because no resampling can undo the frames' aliasing.
    half_a_pixel_off = 200 * view(photo, 201, 100)
    misfits = [
        np.abs(ndimage.gaussian_filter(frame - frames[0].astype(float), 1))[12:-12, 12:-12].mean()
        for frame in (*steady, half_a_pixel_off)
    ]
    assert max(misfits[:-1]) < misfits[-1] / 5


def test_a_long_drift_through_a_changing_scene(kasane):
    random = np.random.default_rng(1)
    corners = np.cumsum(random.integers(0, 7, (300, 2)), axis=0)
    scenes = ndimage.gaussian_filter(random.normal(size=(7, 1250, 1250)).astype("f4"), (0, 2, 2))
    frames = []
    for index, (x, y) in enumerate(corners):
        scene, fade = divmod(index, 50)
        before, after = view(scenes[scene], x, y), view(scenes[scene + 1], x, y)
        frames.append(before + (after - before) * np.float32(fade / 50))
    frames[120] = 0 * frames[120]
    save(kasane, frames)
    # The frames are 19 MiB.
    report, track = stabilize(kasane, "--max-memory", "4M", "--threads", 1)
    assert report["matched"] == 299
    assert [row["frame"] for row in read_track(kasane) if row["ok"] == "false"] == ["120"]
    corners[120] = corners[119]
    assert track == pytest.approx((corners[0] - corners) / 2, abs=0.15)


@pytest.mark.parametrize(("model", "growth"), [("rigid", 1), ("similarity", 1.03)])
def test_turning_and_growing(kasane, photo, model, growth):
    truth = [(1.5 * i, -1.0 * i, 11.0 * i, growth**i) for i in range(15)]
    y, x = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    frames = []
    for dx, dy, angle, scale in truth:
        back = (x - dx + 1j * (y - dy)) / (scale * np.exp(1j * np.radians(angle))) + 370 + 250j
        frames.append(ndimage.map_coordinates(photo, (back.imag, back.real)))
    save(kasane, frames)
    flags = ("--model", model, "--canvas", "common")
    _, track = stabilize(kasane, *flags, columns=("dx", "dy", "angle", "scale"))
    assert (np.abs(track - truth) < (0.05, 0.05, 0.05, 0.001)).all()
    steady = tifffile.imread(kasane.folder / "out.tif")
    assert np.abs(steady - steady[0]).mean() < 2


@pytest.mark.parametrize(("model", "tilt"), [("affine", 0), ("homography", 1e-4)])
@pytest.mark.parametrize(("noise", "most"), [(0, 0.05), (40, 0.25)])
def test_stretching_and_tilting(kasane, photo, model, tilt, noise, most):
    random = np.random.default_rng(3)
    scales = np.array([[0.004, 0.004, 1], [0.004, 0.004, 1], [tilt / 3, tilt / 3, 0]])
    truth = np.eye(3) + np.cumsum([0 * scales, *(scales * random.normal(size=(11, 3, 3)))], axis=0)
    points = np.array([*np.mgrid[:192, :192][::-1], np.ones((192, 192))])
    frames = []
    for matrix in truth:
        x, y, w = np.tensordot(np.linalg.inv(matrix), points, 1)
        frames.append(ndimage.map_coordinates(photo, (y / w + 150, x / w + 280)))
    save(kasane, (frames + noise * random.normal(size=np.shape(frames))).astype(np.float32))
    columns = [f"m{row}{column}" for row in range(3) for column in range(3)][:8]
    report, track = stabilize(kasane, "--model", model, "--canvas", "common", columns=columns)
    assert report["matched"] == 12
    corners = points[:, ::191, ::191].reshape(3, 4)
    found, true = np.column_stack([track, np.ones(12)]).reshape(-1, 3, 3) @ corners, truth @ corners
    assert np.sqrt(np.mean((found / found[:, 2:] - true / true[:, 2:])[:, :2] ** 2)) < most
    steady = ndimage.gaussian_filter(tifffile.imread(kasane.folder / "out.tif"), (0, 3, 3))
    assert np.abs(steady - steady[0]).mean() < 0.3 + noise / 8


def test_canvases(kasane, photo):
    corners = [(200, 100), (230, 90), (190, 104)]
    save(kasane, [photo[y : y + SIDE, x : x + SIDE] for x, y in corners])
    stabilize(kasane, "--canvas", "common", "--interpolation", "nearest")
    assert (tifffile.imread(kasane.folder / "out.tif") == photo[104:218, 230:318]).all()
    stabilize(kasane, "--canvas", "all", "--interpolation", "nearest")
    steady = tifffile.imread(kasane.folder / "out.tif")
    assert ((steady == photo[90:232, 190:358]).sum(axis=(1, 2)) == SIDE * SIDE).all()


def test_a_sequence_keeps_its_numbers_and_its_names_stay_text(kasane, assets):
    photo = Image.open(assets / "coffee.png")
    for number in (7, 8, 9):
        photo.crop((number, 0, number + 200, 200)).save(kasane.folder / f'=a,"b"{number}.png')
    kasane.run("stabilize", '=a,"b"%d.png', "-o", "out%d.png", "--track-out", "track.csv")
    assert [row["file"] for row in read_track(kasane)] == [f'./=a,"b"{n}.png' for n in (7, 8, 9)]
    steady = np.asarray(Image.open(kasane.folder / "out9.png"))
    assert np.array_equal(steady[:, 2:], np.asarray(photo)[:200, 9:207])
    flags = ("-o", "out.tif", "--track-out", '=a,"b"8.png')
    kasane.fails("stabilize", '=a,"b"%d.png', *flags, saying="would replace", status=2)


def test_a_video(kasane, photo):
    save(kasane, [photo[100 : 100 + SIDE, x : x + SIDE].astype(np.uint8) for x in (200, 204, 197)])
    kasane.run("convert", "in.tif", "-o", "in.y4m")
    kasane.run("stabilize", "in.y4m", "-o", "out.y4m", "--canvas", "common")
    kasane.run("convert", "out.y4m", "-o", "out.tif")
    steady = tifffile.imread(kasane.folder / "out.tif")
    assert steady.shape == (3, SIDE, SIDE - 7)
    assert np.abs(steady - photo[100 : 100 + SIDE, 204 : 197 + SIDE]).max() <= 1


def test_unrelated_frames_are_unreliable(kasane):
    save(kasane, np.random.default_rng(2).integers(0, 255, (5, SIDE, SIDE), np.uint8))
    report, track = stabilize(kasane, status=3)
    assert report["matched"] == 1
    assert not track.any()


def test_a_failure_leaves_no_track(kasane, photo):
    save(kasane, [photo[:SIDE, :SIDE]] * 2)
    kasane.fails("stabilize", "in.tif", "-o", "out.png", "--track-out", "t.csv", saying="one image")
