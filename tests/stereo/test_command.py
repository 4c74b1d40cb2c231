"""`kasane stereo` on the motorcycle pair, as people use it."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

RANGE = ("--max-disparity", 63)
WINDOW = np.s_[120:280, 200:520]  # small enough for a software renderer


@pytest.fixture(scope="module")
def scene(assets):
    left, right = (
        np.array(Image.open(assets / f"motorcycle_{side}.png")) for side in ("left", "right")
    )
    return left, right, tifffile.imread(assets / "motorcycle_truth.tif")


@pytest.fixture(scope="module")
def grey(scene):
    return [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in scene[:2]]


def match(kasane, left, right, *options, status=0):
    np.save(kasane.folder / "left.npy", left)
    np.save(kasane.folder / "right.npy", right)
    report = kasane.json("stereo", "left.npy", "right.npy", "-o", "d.npy", *options, status=status)
    return np.load(kasane.folder / "d.npy"), report


def bad(disparity, truth, limit=2):
    known = np.isfinite(truth)
    return 100 * np.mean(~(abs(disparity[known] - truth[known]) <= limit))


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ("", 7),
        ("--quality best", 6),
        ("--quality best --cell-size 1", 5),
        ("--cell-size 1", 7),
        ("--cost zncc", 8),
        ("--cost census-template", 7.5),
        ("--method block", 7.5),
        ("--method block --cost zncc", 9),
        ("--method block --cost census-template", 11),
    ],
)
def test_every_method_matches_the_truth(kasane, assets, scene, options, most):
    truth = ("--truth", assets / "motorcycle_truth.tif")
    disparity, report = match(kasane, *scene[:2], *RANGE, *truth, "--fill", *options.split())
    assert disparity.dtype == np.float32
    assert np.isfinite(disparity).all()
    assert bad(disparity, scene[2]) < most
    assert report["bad2"] == pytest.approx(bad(disparity, scene[2]))
    assert report["bad1"] == pytest.approx(bad(disparity, scene[2], 1))
    assert report["mean_error"] == pytest.approx(np.nanmean(abs(disparity - scene[2])), rel=1e-4)
    assert len(np.unique(disparity % 1)) > 256


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--quality best",
        "--quality best --cell-size 1 --fill",
        "--vertical-search 1 --no-fill",
        "--method block --shader fragment",
        "--method block --cost zncc",
    ],
)
def test_opengl_agrees_with_the_cpu(kasane, gl, scene, options):
    pair = [view[WINDOW] for view in scene[:2]]
    on_cpu, _ = match(kasane, *pair, *RANGE, *options.split(), "--device", "cpu")
    on_gl, report = match(kasane, *pair, *RANGE, *options.split(), "--device", "gl")
    assert report["device"] == "gl"
    assert np.mean(~np.isclose(on_gl, on_cpu, rtol=0, atol=0.05, equal_nan=True)) < 0.005


@pytest.mark.parametrize("shift", [0, -90, 230])
def test_the_range_is_estimated_wherever_it_lies(kasane, scene, shift):
    left, right, truth = scene
    kept = np.s_[:, max(-shift, 0) : 741 - max(shift, 0)]
    moved = np.s_[:, max(shift, 0) : 741 + min(shift, 0)]
    disparity, report = match(kasane, left[kept], right[moved], "--fill")
    seen = np.arange(disparity.shape[1]) - (truth[kept] + shift)
    truth = np.where((seen >= 0) & (seen < disparity.shape[1]), truth[kept] + shift, np.nan)
    assert report["min_disparity"] <= np.nanmin(truth) + 1
    assert report["max_disparity"] >= np.nanmax(truth)
    assert report["max_disparity"] - report["min_disparity"] < 130
    assert bad(disparity, truth) < 11


@pytest.mark.parametrize("options", ["", "--method block --cost zncc"])
def test_the_type_and_the_gain_do_not_matter(kasane, grey, options):
    left, right = (view[WINDOW] for view in grey)
    expected, _ = match(kasane, left, right, *RANGE, *options.split())
    for pair in (
        (left.astype("u2") + 60000, right.astype("u2") * 257),
        (left.astype("f4") / 1024, right.astype("f8") * 16 - 1e4),
    ):
        found, _ = match(kasane, *pair, *RANGE, *options.split())
        assert np.mean(abs(found - expected) > 0.5) < 0.01


@pytest.mark.parametrize("options", ["--fill --quality best", "--fill --method block --cost zncc"])
def test_missing_pixels_never_count(kasane, grey, scene, options):
    missing = np.zeros(grey[0].shape, bool)
    missing[200:260, 300:400] = missing[::37, ::41] = True
    Image.fromarray(~missing).save(kasane.folder / "mask.png")
    left, right = (view.astype("f4") for view in grey)
    expected, _ = match(kasane, np.where(missing, np.nan, left), right, *RANGE, *options.split())
    assert np.array_equal(np.isnan(expected), missing)
    assert bad(expected, np.where(missing, np.nan, scene[2])) < 10
    for rubbish, flags in (
        (np.random.default_rng(0).uniform(0, 1e4, left.shape), ("--mask", "mask.png")),
        (-9999, ("--nodata", -9999)),
        (-3.4e38, ()),
    ):
        spoilt = np.where(missing, rubbish, left).astype("f4")
        found, _ = match(kasane, spoilt, right, *RANGE, *options.split(), *flags)
        np.testing.assert_array_equal(found, expected)


def test_confidence_tells_good_matches_from_bad(kasane, scene):
    disparity, _ = match(kasane, *scene[:2], *RANGE, "--no-fill", "--confidence-out", "c.npy")
    confidence = np.load(kasane.folder / "c.npy")
    assert 0.05 < np.isnan(disparity).mean() < 0.2
    assert (confidence[np.isnan(disparity)] == 0).all()
    assert 0 <= confidence.min() < confidence.max() <= 1
    doubtful = bad(disparity, np.where((confidence > 0) & (confidence < 0.3), scene[2], np.nan))
    assert doubtful > 5 * bad(disparity, np.where(confidence > 0.6, scene[2], np.nan))


def test_a_smaller_speckle_size_keeps_more(kasane, grey):
    options = (*RANGE, "--method", "block", "--coarse-levels", 0, "--no-fill", "--speckle-size")
    kept = [np.isfinite(match(kasane, *grey, *options, size)[0]).sum() for size in (0, 1, 2, 500)]
    assert kept[0] == kept[1] > kept[2] > kept[3]


def test_a_vertical_misalignment_is_found_and_corrected(kasane, scene):
    left, right, truth = scene
    turned = cv2.warpAffine(
        right, np.float32([[1, 0, 0], [0.004, 1, 1]]), (741, 500), flags=cv2.INTER_CUBIC
    )
    disparity, report = match(kasane, left, turned, "--fill")
    assert report["vertical_offset"] == pytest.approx(1 + 0.004 * 340, abs=0.2)
    assert report["vertical_tilt"] == pytest.approx(0.004, abs=0.001)
    assert bad(disparity, truth) < 8
    assert (
        bad(
            match(kasane, left, turned, *RANGE, "--fill", "--vertical-offset", 0, status=3)[0],
            truth,
        )
        > 20
    )


@pytest.mark.parametrize("method", ["sgm", "block"])
def test_a_vertical_search_finds_each_pixels_row(kasane, scene, method):
    left, right, truth = scene
    uneven = np.vstack([np.roll(right, 3, 0)[:250], np.roll(right, -2, 0)[250:]])
    options = ("--method", method, "--vertical-search", 4, "--vertical-out", "v.npy")
    disparity, _ = match(kasane, left, uneven, *RANGE, "--fill", *options)
    vertical = np.load(kasane.folder / "v.npy")
    # An upright edge matches at any row, and the shelves at the top have many.
    for rows, offset in (vertical[:240], 3), (vertical[260:], -2):
        assert np.median(rows) == offset
        assert np.mean(abs(rows - offset) <= 1) > 0.85
    assert bad(disparity, truth) < 10


def test_raw_frames_are_rectified_from_any_of_opencvs_tables(kasane, scene, device):
    left, right, _ = (np.ascontiguousarray(view[WINDOW]) for view in scene)
    expected, _ = match(kasane, left, right, *RANGE)
    y, x = np.mgrid[:160, :320].astype("f4")
    raw = cv2.remap(right, x[:, ::-1] - 0.25, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    map_x, map_y = 318.75 - x, y
    tables = (
        (np.dstack([map_x, map_y]),),
        (map_x, map_y),
        cv2.convertMaps(map_x, map_y, cv2.CV_16SC2),
    )
    results = []
    for table in tables:
        for name, array in zip(("a.npy", "b.npy"), table, strict=False):
            np.save(kasane.folder / name, array)
        flags = ("--right-map", "a.npy", "--right-map2", "b.npy")[: 2 * len(table)]
        results.append(match(kasane, left, raw, *RANGE, *flags, "--device", device)[0])
        np.testing.assert_array_equal(results[-1], results[0])
    assert np.mean(abs(results[0] - expected) > 1) < 0.1


CALIBRATION = """cam0=[1990 0 623; 0 1990 510; 0 0 1]
cam1=[1990 0 685; 0 1990 510; 0 0 1]
doffs=62
baseline=193.001
width=1482
height=1000
ndisp=128
"""


@pytest.mark.parametrize(
    "spelling",
    [str, lambda text: "\ufeff# 校正\r\n" + text.replace("=", " = ").replace("\n", "\r\n\r\n")],
)
def test_a_calibration_gives_depth_and_a_cloud(kasane, scene, spelling):
    (kasane.folder / "calib.txt").write_bytes(spelling(CALIBRATION).encode())
    options = ("--calib", "calib.txt", "--depth-out", "z.npy", "--cloud-out", "c.ply", "--no-fill")
    disparity, report = match(kasane, *scene[:2], *options)
    assert report["max_disparity"] == 63
    depth = np.load(kasane.folder / "z.npy")
    np.testing.assert_allclose(depth, 995 * 193.001 / (disparity + 31), rtol=1e-5)

    header, body = (kasane.folder / "c.ply").read_bytes().split(b"end_header\n")
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])
    y, x = np.nonzero(np.isfinite(depth))
    assert f"element vertex {len(x)}\n".encode() in header
    rays = np.stack([(x - 311.25) / 995, (y - 254.75) / 995, np.ones(len(x))], 1)
    np.testing.assert_allclose(points["xyz"], rays * depth[y, x, None], rtol=1e-5)
    np.testing.assert_array_equal(points["rgb"], scene[0][y, x])


def test_kitti_is_written_and_read_on_request(kasane, scene):
    disparity, _ = match(kasane, *scene[:2], *RANGE, "--no-fill")
    pair = ("stereo", "left.npy", "right.npy", *RANGE, "--no-fill")
    kasane.run(*pair, "-o", "k.png", "--kitti")
    coded = np.array(Image.open(kasane.folder / "k.png"))
    assert np.array_equal(coded == 0, np.isnan(disparity))
    assert np.nanmax(abs(coded / 256 - disparity)) <= 1 / 256
    assert kasane.json(*pair, "-o", "d.npy", "--kitti", "--truth", "k.png")["mean_error"] < 0.002
    kasane.fails(*pair, "-o", "e.npy", "--truth", "k.png", saying="--kitti", status=2)
    kasane.run(*pair, "-o", "picture.png")
    picture = np.array(Image.open(kasane.folder / "picture.png"))
    assert np.array_equal(picture.max(2) == 0, np.isnan(disparity))


@pytest.mark.parametrize("options", ["", "--quality best --vertical-offset 0.3", "--method block"])
def test_tiles_leave_no_seam(kasane, grey, options):
    pair = [np.tile(view, (2, 1)) for view in grey]
    whole, _ = match(kasane, *pair, *RANGE, *options.split())
    tiled, report = match(
        kasane, *pair, *RANGE, *options.split(), "--max-memory", "12M", "--threads", 1
    )
    assert report["tiles"] > 3
    assert np.mean(abs(tiled - whole) > 1) < 0.005


@pytest.mark.parametrize("method", ["sgm", "block"])
def test_degenerate_pairs_give_a_result_or_a_reason(kasane, grey, method):
    left, right = (view[WINDOW] for view in grey)
    assert abs(match(kasane, left, left, "--fill", "--method", method)[0]).max() < 0.5
    for hopeless in np.full_like(left, 7), np.full(left.shape, np.nan), left[:1, :1]:
        disparity, report = match(kasane, hopeless, hopeless, "--method", method, status=3)
        assert np.isnan(disparity).all()
        assert not report["ok"]
    match(kasane, left, grey[1][-160:, :320], "--method", method, status=3)
    assert np.nanmedian(match(kasane, right, left, "--method", method, status=3)[0]) < -20
    done = kasane.run(
        "stereo", "left.npy", "right.npy", "-o", "d.npy", *RANGE, "--method", method, status=3
    )
    assert "swapped" in done.stderr


def test_mistakes_are_named(kasane, assets):
    pair = (
        "stereo",
        assets / "motorcycle_left.png",
        assets / "motorcycle_right.png",
        "-o",
        "d.png",
    )
    kasane.fails(*pair[:2], assets / "coffee.png", *pair[3:], saying="741x500, the right 600x400")
    kasane.fails(*pair, "--mask", assets / "coffee.png", saying="must be 741x500")
    kasane.fails(*pair, "--calib", assets / "README.md", saying="calib.txt")
    kasane.fails(*pair, "--confidence-out", "c.xyz", saying="c.xyz")
    for options, saying in (
        ("--min-disparity 9 --max-disparity 3", "less than"),
        ("--min-disparity 800 --max-disparity 900", "do not overlap"),
        ("--method block --window 4", "odd"),
        ("--shader fragment", "block"),
        ("--depth-out z.npy", "--baseline"),
        ("--confidence-out ./d.png", "two outputs"),
    ):
        kasane.fails(*pair, *options.split(), saying=saying, status=2)
