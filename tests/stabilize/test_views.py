"""What the output of kasane stabilize shows: its reference, and a view that follows a pan."""

import csv
import subprocess
from itertools import pairwise

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

WIDTH, HEIGHT, FRAMES = 128, 96, 100
JITTER = np.random.default_rng(0).integers(-3, 4, (FRAMES, 2))
PAN = np.array([(10 + 4 * i, 200) for i in range(FRAMES)]) + JITTER


@pytest.fixture(scope="module")
def photo(assets):
    return np.asarray(Image.open(assets / "motorcycle_left.png").convert("L")).clip(20)


def save(kasane, photo, corners):
    frames = np.array([photo[y : y + HEIGHT, x : x + WIDTH] for x, y in corners])
    tifffile.imwrite(kasane.folder / "in.tif", frames, photometric="minisblack")


def y4m(photo, corners):
    frames = (photo[y : y + HEIGHT, x : x + WIDTH].tobytes() for x, y in corners)
    return b"FRAME\n".join([b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % (WIDTH, HEIGHT), *frames])


def output(kasane):
    return tifffile.imread(kasane.folder / "out.tif")


def steps(frames):
    """From each frame to the next, in x and y, by a least-squares fit of the middle's gradient."""
    frames = ndimage.gaussian_filter(frames.astype(float), (0, 1.5, 1.5))
    found = []
    for before, after in pairwise(frames):
        step = np.array([4.0, 0.0])
        for _ in range(6):
            moved = ndimage.shift(after, step[::-1], order=1)
            terms = [part[16:-16, 16:-16].ravel() for part in (*np.gradient(moved), moved - before)]
            step += np.linalg.lstsq(np.column_stack(terms[1::-1]), terms[2])[0]
        found.append(step)
    return np.array(found)


def shifts(kasane):
    with open(kasane.folder / "track.csv", newline="") as file:
        return np.array([(float(row["dx"]), float(row["dy"])) for row in csv.DictReader(file)])


def test_smoothing_keeps_a_pan_and_crops_to_fit(kasane, photo):
    save(kasane, photo, PAN)
    kasane.run("stabilize", "in.tif", "-o", "out.tif", "--smooth", 1, "--track-out", "track.csv")
    frames = output(kasane)
    assert frames.min() > 0
    assert (np.array(frames.shape[1:]) >= (HEIGHT - 10, WIDTH - 10)).all()
    assert not (np.array(frames.shape[1:]) % 2).any()
    assert np.abs(steps(frames) - (4, 0)).max() < 0.3
    assert shifts(kasane) == pytest.approx(PAN[0] - PAN, abs=0.1)


def test_a_sudden_pan_is_followed_rather_than_cropped_away(kasane, photo):
    save(kasane, photo, [(10 + 30 * np.clip(i - 10, 0, 12), 200) for i in range(32)])
    kasane.run("stabilize", "in.tif", "-o", "out.tif", "--smooth", 2)
    assert output(kasane).min() > 0
    assert output(kasane).shape[2] >= 0.68 * WIDTH


def test_by_default_a_pan_turns_no_frame_black(kasane, photo):
    save(kasane, photo, PAN)
    assert "follows the motion" in kasane.run("stabilize", "in.tif", "-o", "out.tif").stderr
    frames = output(kasane)
    assert frames.shape == (FRAMES, HEIGHT, WIDTH)
    assert (frames == 0).mean(axis=(1, 2)).max() < 0.08
    assert np.abs(steps(frames) - (4, 0)).max() < 0.3
    kasane.run("stabilize", "in.tif", "-o", "out.tif", "--canvas", "first")
    assert not output(kasane)[-1].any()


@pytest.mark.parametrize(("flags", "blackest"), [((), 0.35), (("--smooth", 1), 0)])
def test_a_pan_through_a_pipe(kasane, photo, flags, blackest):
    (kasane.folder / "in.y4m").write_bytes(y4m(photo, PAN))
    with subprocess.Popen(["cat", kasane.folder / "in.y4m"], stdout=subprocess.PIPE) as feed:
        kasane.run("stabilize", "-", "-o", "out.tif", *flags, stdin=feed.stdout)
    frames = output(kasane)
    assert (frames == 0).mean(axis=(1, 2)).max() <= blackest
    assert (frames[50:] == 0).mean(axis=(1, 2)).max() < 0.1
    assert steps(frames[50:]).std(axis=0).max() < np.diff(JITTER, axis=0).std() / 5


def test_a_frame_or_a_file_as_the_reference(kasane, photo):
    corners = PAN[:6]
    save(kasane, photo, corners)
    command = ("stabilize", "in.tif", "-o", "out.tif", "--track-out", "track.csv", "--reference")
    kasane.run(*command, 4)
    assert shifts(kasane) == pytest.approx(corners[4] - corners, abs=0.03)
    assert np.array_equal(output(kasane)[4], tifffile.imread(kasane.folder / "in.tif")[4])

    Image.fromarray(photo[190:310, :180]).save(kasane.folder / "wide.png")
    kasane.run(*command, "wide.png", "--axes", "TYX", "--interpolation", "nearest")
    assert shifts(kasane) == pytest.approx((0, 190) - corners, abs=0.03)
    assert ((output(kasane) == photo[190:310, :180]).sum(axis=(1, 2)) == WIDTH * HEIGHT).all()


def test_references_that_will_not_do(kasane, photo, assets):
    save(kasane, photo, PAN[:4])
    command = ("stabilize", "in.tif", "-o", "out.tif", "--reference")
    kasane.fails(*command, 4, saying="the frames are 0 to 3", status=2)
    kasane.fails(*command, "absent.png", saying="absent.png")
    kasane.fails(*command, 1, "--smooth", 1, saying="takes no frame or image", status=2)
    report = kasane.json(*command, assets / "camera.png", status=3)
    assert report["matched"] == 0
    kasane.fails(*command, "out.tif", saying="would replace", status=2)
