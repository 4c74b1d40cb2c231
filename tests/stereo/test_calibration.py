"""`kasane stereo --calib`: each format, the tables against OpenCV's, and distances to a wall."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import rigs
from numpy.testing import assert_allclose, assert_array_equal
from rigs import FISHEYE, RADIAL, SIZE, WALL, Rig

RATIONAL = [[*each, 0.02, -0.01, 0.004] for each in RADIAL]
TILTED_PRISM = [[*each, 0.002, -0.001, 0.003, 0.001, 0.02, -0.03] for each in RATIONAL]
RIGS = {
    "radial": Rig(),
    "rational": Rig(RATIONAL),
    "prism": Rig(TILTED_PRISM),
    "fisheye": Rig(FISHEYE, fisheye=True),
}
RIG = RIGS["radial"]
POSED = [rigs.opencv, rigs.opencv_xml, rigs.opencv_json, rigs.script]
POSED_IN_METRES = [rigs.kalibr, rigs.euroc, rigs.orb_slam3]
PAIR = "stereo", "left.npy", "right.npy", "-o", "d.npy"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def calib(files):
    return [
        word for pair in zip(["--calib", "--right-calib"], files, strict=False) for word in pair
    ]


def show(frames):
    for name, frame in zip(["left", "right"], frames, strict=True):
        np.save(name, frame)


def match(kasane, files, *options, warning=""):
    done = kasane.run(*PAIR, *calib(files), "--depth-out", "z.npy", "--json", *options)
    assert warning in done.stderr
    assert bool(warning) == bool(done.stderr)
    return json.loads(done.stdout)


def run_whatever_the_verdict(kasane, *words):
    command = [kasane.program, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 3), done.stderr
    return done


def find_tables(kasane, files, *options):
    """Ramps of x and of y, once rectified, are the tables, but for the two pixels at the rim."""
    found = []
    for ramp in np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE)):
        show([ramp, ramp])
        outputs = "--rectified-out", "a.npy", "--right-rectified-out", "b.npy"
        narrow = "--min-disparity", 100, "--max-disparity", 101
        words = *PAIR, *calib(files), *outputs, *narrow, *options
        report = json.loads(run_whatever_the_verdict(kasane, *words, "--json").stdout)
        found.append([np.load("a.npy"), np.load("b.npy")])
    return np.stack(found, -1), report


def assert_table(table, expected):
    inside = ((expected > 1) & (expected < np.subtract(SIZE, 2))).all(-1)
    assert inside.mean() > 0.5
    assert_allclose(table[inside], expected[inside], atol=1e-3)


def projection(report, side):
    focal, centre = report["focal_length"], report["centre_x"] + side * report["disparity_offset"]
    return np.array([[focal, 0, centre], [0, focal, report["centre_y"]], [0, 0, 1]])


def read_cloud():
    body = Path("c.ply").read_bytes().split(b"end_header\n")[1]
    return np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])["xyz"]


def assert_wall(rotation):
    """The cloud, turned back into the left camera's own axes, lies on the wall."""
    ahead = read_cloud() @ rotation @ rigs.NORMAL
    assert len(ahead) > 0.6 * np.prod(SIZE)
    assert abs(np.median(ahead) / WALL - 1) < 0.005
    assert np.mean(abs(ahead / WALL - 1) < 0.03) > 0.9


@pytest.mark.parametrize(
    ("lens", "write"),
    [(lens, write) for lens in ("radial", "fisheye") for write in POSED + POSED_IN_METRES]
    + [("rational", rigs.opencv), ("prism", rigs.opencv)],
)
def test_r_and_t_give_opencvs_tables(kasane, lens, write):
    rig = RIGS[lens]
    tables, report = find_tables(kasane, write(rig))
    for side in 0, 1:
        assert_table(tables[side], rig.table(side, rig.rectify()[side], projection(report, side)))
    assert report["baseline"] == pytest.approx(np.linalg.norm(rig.T))
    assert report.get("baseline_unit") == ("m" if write in POSED_IN_METRES else None)
    assert np.isfinite(tables).all(), "the view has empty corners"
    assert np.minimum(tables, np.subtract(SIZE, 1) - tables).min() < 0.5, "the view could be wider"


@pytest.mark.parametrize(
    ("lens", "write"),
    [(lens, write) for lens in RIGS for write in (rigs.opencv_sample, rigs.ros)]
    + [("radial", write) for write in (rigs.ros_topic, rigs.ost, rigs.orb_slam2, rigs.kitti)],
)
def test_a_files_own_rectification_is_kept(kasane, lens, write):
    rig = RIGS[lens]
    tables, report = find_tables(kasane, write(rig))
    *rotations, left, right, _ = rig.rectify(0)
    for side, P in enumerate([left, right]):
        assert_table(tables[side], rig.table(side, rotations[side], P))
        assert_allclose(projection(report, side), P[:, :3], atol=1e-4)
    assert report["baseline"] == pytest.approx(np.linalg.norm(rig.T))
    assert report.get("baseline_unit") == (None if write is rigs.opencv_sample else "m")


@pytest.mark.parametrize("lens", ["radial", "fisheye"])
def test_a_wall_is_at_its_distance(kasane, lens, device):
    rig = RIGS[lens]
    show(rig.frames())
    match(kasane, rigs.kalibr(rig), "--cloud-out", "c.ply", "--device", device)
    assert_wall(rig.rectify()[0])


@pytest.mark.parametrize("options", [(), ("--max-disparity", 15)])
@pytest.mark.parametrize("write", [rigs.ros, rigs.kalibr])
def test_converging_cameras_see_disparities_below_zero(kasane, write, options):
    rig = Rig(turn=(0.01, 0.2, 0), shift=(-0.11, 0, 0.011))
    show(rig.frames())
    report = match(kasane, write(rig), "--cloud-out", "c.ply", *options)
    assert report["disparity_offset"] > 25
    assert np.nanmedian(np.load("d.npy")) < -10
    assert_wall(rig.rectify()[0])


@pytest.mark.parametrize("below", [1, -1])
@pytest.mark.parametrize("write", [rigs.ros, rigs.kalibr])
def test_an_upright_rig_is_turned(kasane, write, below):
    rig = Rig(shift=(0.004, -0.11 * below, 0.002))
    show(rig.frames())
    report = match(kasane, write(rig), "--cloud-out", "c.ply")
    assert (report["height"], report["width"]) == SIZE
    assert_wall(np.array([[0, below, 0], [-below, 0, 0], [0, 0, 1]]) @ rig.rectify()[0])


@pytest.mark.parametrize(("write", "order"), [(rigs.kalibr, "1,0"), (rigs.opencv, "2,1")])
def test_a_second_camera_on_the_left(kasane, write, order):
    rig = Rig(shift=(0.11, 0.004, 0.002))
    show(reversed(list(rig.frames())))
    files = write(rig)
    kasane.fails(*PAIR, *calib(files), saying="right camera stands on the left")
    match(kasane, files, "--calib-cameras", order, "--cloud-out", "c.ply")
    assert_wall(rig.rectify()[0])


def test_the_view_can_be_chosen(kasane):
    """A wide view has empty corners, and no ghost where the polynomial turns back."""
    rig = Rig(([-0.3, 0, 0, 0, 0],) * 2)
    tables, report = find_tables(kasane, rigs.kalibr(rig), "--focal-length", 50)
    assert report["focal_length"] == 50
    expected = rig.table(0, rig.rectify()[0], projection(report, 0))
    middle = np.s_[55:105, 95:145]
    assert_table(tables[0][middle], expected[middle])
    assert (abs(expected[80, 30] - [120, 80]) < 60).all()
    assert np.isnan(tables[0][80, :60]).all()


def test_a_round_fisheye_is_cut_to_110_degrees(kasane):
    rig = Rig(FISHEYE, True, K=[np.array([[50.0, 0, 120], [0, 50, 80], [0, 0, 1]])] * 2)
    report = find_tables(kasane, rigs.kalibr(rig))[1]
    assert 2 * np.degrees(np.arctan(SIZE[0] / 2 / report["focal_length"])) == pytest.approx(110)


def rectified_frames(rig):
    *rotations, left, right, _ = rig.rectify(0)
    for side, (frame, P) in enumerate(zip(rig.frames(), [left, right], strict=True)):
        yield cv2.remap(frame, rig.table(side, rotations[side], P), None, cv2.INTER_CUBIC)


def test_frames_that_are_rectified_already(kasane):
    frames = list(rectified_frames(RIG))
    show(frames)
    R1, _, P1, P2, Q = RIG.rectify(0)
    odometry = f"P0: {rigs.words(P1)}\nP1: {rigs.words(P2)}\nTr_velo_cam {rigs.words(P1)}\n"
    for files, *options in (
        (rigs.ros(RIG), "--no-rectify"),
        (rigs.opencv_sample(RIG)[1:], "--no-rectify"),
        ([rigs.store("q.yml", Q=Q)],),
        ([rigs.save("calib.txt", odometry)],),
    ):
        match(kasane, files, *options, "--cloud-out", "c.ply", "--rectified-out", "a.npy")
        assert_array_equal(np.load("a.npy"), frames[0])
        assert_wall(R1)
    kasane.fails(*PAIR, "--calib", "extrinsics.yml", saying="intrinsics")
    kasane.fails(*PAIR, *calib(rigs.kalibr(RIG)), "--no-rectify", saying="focal-length", status=2)


def test_maps_of_the_users_take_only_the_rectified_cameras(kasane):
    show(RIG.frames())
    R1, R2, P1, P2, _ = RIG.rectify(0)
    np.save("a", RIG.table(0, R1, P1))
    np.save("b", RIG.table(1, R2, P2))
    maps = "--left-map", "a.npy", "--right-map", "b.npy"
    match(kasane, rigs.ros(RIG), *maps, "--cloud-out", "c.ply")
    assert_wall(R1)


def test_kitti_goes_by_the_frames_size_and_colour(kasane):
    files = rigs.kitti(RIG, (230, 120))
    show(RIG.frames())
    raw = match(kasane, files, "--rectified-out", "a.npy", "--right-rectified-out", "b.npy")
    assert (raw["width"], raw["height"]) == (230, 120)
    frames = np.load("a.npy"), np.load("b.npy")
    show(frames)
    rectified = match(kasane, files, "--rectified-out", "a.npy")
    assert_array_equal(np.load("a.npy"), frames[0])
    assert_array_equal(projection(rectified, 1), projection(raw, 1))
    assert rectified["baseline"] == raw["baseline"]
    show(np.dstack([frame] * 3) for frame in frames)
    assert match(kasane, files)["baseline"] == pytest.approx(2 * raw["baseline"])
    assert match(kasane, files, "--calib-cameras", "0,1")["baseline"] == raw["baseline"]


def test_frames_of_another_size(kasane):
    frames = list(RIG.frames())
    show(cv2.resize(frame, None, fx=2, fy=2) for frame in frames)
    for files in rigs.kalibr(RIG), rigs.ros(RIG):
        match(kasane, files, "--cloud-out", "c.ply", warning="taken for scaled")
        assert_wall(RIG.rectify()[0])
    kasane.fails(*PAIR, *calib(rigs.opencv(RIG)), saying="not 480x320")
    show(frame[:150] for frame in frames)
    kasane.fails(*PAIR, *calib(files), saying="is for images of 240x160, not 240x150")
    show(frame[:156, :234] for frame in frames)
    kasane.fails(*PAIR, *calib(files), saying="not 234x156")
    show([frames[0], frames[1][::2, ::2]])
    kasane.fails(*PAIR, *calib(files), saying="differ in size")


def test_cameras_of_two_resolutions(kasane):
    left, right = RIG.frames()
    show([left, cv2.resize(right, None, fx=2, fy=2)])
    doubled = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ RIG.K[1]
    files = rigs.euroc(Rig(K=[RIG.K[0], doubled]))
    rigs.save(files[1], Path(files[1]).read_text().replace("[240, 160]", "[480, 320]"))
    match(kasane, files, "--cloud-out", "c.ply")
    assert_wall(RIG.rectify()[0])


@pytest.mark.parametrize("size", ["width=960\nheight=650", "width=960"])
def test_a_middlebury_set_may_be_cropped_a_little(kasane, size):
    frames = list(rectified_frames(RIG))
    show(frames)
    text = f"cam0=[700 0 480; 0 700 320; 0 0 1]\ndoffs=8\nbaseline=110\nndisp=128\n{size}"
    report = match(kasane, [rigs.save("calib.txt", text)], "--rectified-out", "a.npy")
    assert_array_equal(np.load("a.npy"), frames[0])
    assert_array_equal(projection(report, 1)[:2], [[175, 0, 121.625], [0, 175, 79.625]])
    assert (report["min_disparity"], report["max_disparity"]) == (0, 31)
    assert report["baseline_unit"] == "mm"


def test_four_coefficients_are_ambiguous(kasane):
    rig = RIGS["fisheye"]
    show(rig.frames())
    files = rigs.opencv(Rig(FISHEYE))
    assert "names no model" in run_whatever_the_verdict(kasane, *PAIR, *calib(files)).stderr
    match(kasane, files, "--lens", "fisheye", "--cloud-out", "c.ply")
    assert_wall(rig.rectify()[0])


def test_a_calibration_that_does_not_fit(kasane):
    frames = list(RIG.frames())
    show(frames)
    match(kasane, rigs.kalibr(Rig(turn=(0.033, -0.03, 0.015))), warning="calibrate the rig again")
    show(frames[::-1])
    assert "does not seem to fit" in kasane.run(*PAIR, *calib(rigs.kalibr(RIG)), status=3).stderr


@pytest.mark.parametrize("write", [rigs.opencv, rigs.opencv_xml, rigs.euroc, rigs.ost, rigs.kitti])
def test_files_as_people_save_them(kasane, write):
    show(RIG.frames())
    files = write(RIG)
    expected = match(kasane, files)
    text = Path(files[0]).read_text()
    remark = "<!-- 較正 -->\n" if write is rigs.opencv_xml else "# 較正 cam0=[1]\n"
    first, rest = text.split("\n", 1)
    typed = f"{first}\n{remark}\n" + rest.replace(", ", ",\t").replace("e-0", "E-0")
    for saved in (
        ("\ufeff" + typed).replace("\n", " \r\n").encode(),
        typed.replace("\n", "\r").encode("shift_jis"),
        typed.rstrip().encode("utf-16"),
        (text.replace(": ", ":\xa0") if files[0].endswith("ml") else text).encode(),
    ):
        Path(files[0]).write_bytes(saved)
        assert match(kasane, files) == expected


def test_mistakes_are_named(kasane):
    show(RIG.frames())
    left, right = rigs.ros(RIG)
    for files, saying in (
        ([left], "only one camera"),
        ([left, left], "baseline is zero"),
        ([right, left], "stands on the left"),
        ([left, *rigs.kalibr(RIG)], "does not describe the other"),
        (rigs.opencv_sample(RIG)[:1], "extrinsics"),
        (rigs.opencv(Rig(shift=(0, 0, 0))), "baseline is zero"),
        (rigs.opencv(Rig(shift=(0, 0.01, 1)), "ahead.yml"), "behind the other"),
        (rigs.opencv(Rig(K=[K.T.copy() for K in RIG.K]), "matlab.yml"), "transposed"),
        ([rigs.save("deep.yaml", "[" * 100_000)], "nested"),
        ([rigs.save("empty.yaml", "")], "no camera matrices"),
        ([rigs.save("cut.xml", "<opencv_storage><M1>")], "XML"),
        (["absent.yaml"], "cannot read absent.yaml"),
    ):
        kasane.fails(*PAIR, *calib(files), saying=saying)
    text = Path(*rigs.kalibr(RIG)).read_text()
    for old, new, saying in (
        ("radtan", "fov", "'fov'"),
        ("pinhole", "omni", "'omni'"),
        ("  rostopic", "  xi: 1.2\n  rostopic", "omnidirectional"),
        ("radtan", "equidistant", "a fisheye has 4"),
        ("180.5", "180,5", "cam0.intrinsics has 5 numbers"),
        ("180.5", ".nan", "'.nan'"),
        ("180.5", "-180.5", "fx and fy > 0"),
        ("- [0.99", "- [0.59", "does not hold a rotation"),
        ("  rostopic", "  intrinsics: [1, 1, 1, 1]\n  rostopic", "twice"),
        ("160]", "160", "camchain.yaml:8"),
        ("  camera_model", "\tcamera_model", "not tabs"),
    ):
        rigs.save("camchain.yaml", text.replace(old, new))
        kasane.fails(*PAIR, "--calib", "camchain.yaml", saying=saying)
    kasane.fails(*PAIR, *calib([left, right]), "--calib-cameras", "2,3", saying="no camera 3")
    for options, saying in (
        (("--right-calib", right), "need --calib"),
        (("--calib", left, "--calib-cameras", "1"), "such as 2,3"),
        (("--min-depth", 1), "depth needs --calib"),
        ((*calib([left, right]), "--min-depth", 2, "--max-depth", 1), "less than"),
        ((*calib([left, right]), "--depth-out", right), right),
    ):
        kasane.fails(*PAIR, *options, saying=saying, status=2)


@pytest.fixture
def motorcycle(assets):
    views = [cv2.imread(str(assets / f"motorcycle_{side}.png"), 0) for side in ("left", "right")]
    show(view[120:280, 200:520] for view in views)
    return "--focal-length", 500, "--baseline", 0.2


def verdict(report):
    return {name: value for name, value in report.items() if name not in ("known", "filled")}


def test_depth_limits_apply_to_every_output(kasane, motorcycle, device):
    options = *motorcycle, "--max-disparity", 63, "--confidence-out", "c.npy", "--device", device
    whole = match(kasane, [], *options)
    disparity, confidence, depth = (np.load(f"{name}.npy") for name in "dcz")
    near, far = np.nanquantile(depth, [0.45, 0.47], method="nearest").tolist()
    limits = "--min-depth", near, "--max-depth", far
    assert verdict(match(kasane, [], *options, *limits, "--cloud-out", "c.ply")) == verdict(whole)
    kept = (depth >= near) & (depth <= far)
    if device == "gl":  # its division may round the other way
        edge = np.isclose(depth, near, 1e-6) | np.isclose(depth, far, 1e-6)
        kept = np.where(edge, np.isfinite(np.load("d.npy")), kept)
    assert_array_equal(np.load("d.npy"), np.where(kept, disparity, np.nan))
    assert_array_equal(np.load("z.npy"), np.where(kept, depth, np.nan))
    assert_array_equal(np.load("c.npy"), np.where(kept, confidence, 0))
    assert len(read_cloud()) == pytest.approx(kept.sum(), abs=2 * (device == "gl"))


def test_depth_limits_only_widen_the_search(kasane, motorcycle):
    plain = match(kasane, [], *motorcycle)
    limited = match(kasane, [], *motorcycle, "--min-depth", 4, "--max-depth", 5)
    assert verdict(limited) == verdict(plain)
    assert limited["known"] == pytest.approx(np.isfinite(np.load("d.npy")).mean())
    assert match(kasane, [], *motorcycle, "--min-depth", 1)["max_disparity"] == 101
    given = match(kasane, [], *motorcycle, "--min-depth", 1, "--max-disparity", 63)
    assert given["max_disparity"] == 63


@pytest.mark.parametrize(("unit", "baseline", "factor"), [("m", 5, 1000), ("in", 8, 25.4)])
def test_a_depth_png_holds_millimetres(kasane, motorcycle, unit, baseline, factor):
    camera = "--focal-length", 600, "--baseline", baseline
    match(kasane, [], *camera)
    expected = np.nan_to_num(np.floor(np.load("z.npy").astype(float) * factor + 0.5))
    assert unit == "in" or 0.1 < np.mean(expected > 65535) < 0.9
    kasane.run(*PAIR, *camera, "--baseline-unit", unit, "--depth-out", "z.png")
    stored = cv2.imread("z.png", cv2.IMREAD_UNCHANGED)
    assert stored.dtype == np.uint16
    assert_array_equal(stored, np.where(expected > 65535, 0, expected))


def test_a_depth_png_says_when_it_is_of_no_use(kasane, motorcycle):
    show(RIG.frames())
    for options in calib(rigs.opencv(RIG)), [*calib(rigs.kalibr(RIG)), "--baseline", 110]:
        assert "--baseline-unit" in kasane.run(*PAIR, *options, "--depth-out", "z.png").stderr
        assert cv2.imread("z.png", cv2.IMREAD_UNCHANGED).shape == (*SIZE[::-1], 3)
    done = kasane.run(*PAIR, *options, "--baseline-unit", "m", "--depth-out", "z.png")
    assert "leaves out 100%" in done.stderr


def test_a_stream(kasane, device):
    frames = list(RIG.frames())
    for index in range(3):
        cv2.imwrite(f"pair{index}.png", np.hstack(frames))
    words = "stereo", "pair%d.png", "-o", "d%d.npy", *calib(rigs.euroc(RIG)), "--device", device
    report = kasane.json(*words, "--depth-out", "z%d.png", "--rectified-out", "a%d.png")
    assert report["frames"] == 3
    assert len(list(Path().glob("a?.png"))) == 3
    for path in Path().glob("z?.png"):
        depth = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        assert np.median(depth[depth > 0]) == pytest.approx(1000 * WALL, 0.02)
    cv2.imwrite("pair2.png", np.hstack(frames)[:150])
    assert "a frame is 240x150" in kasane.run(*words, status=1).stderr


def test_tiles_are_rectified_as_the_whole_is(kasane):
    show(cv2.resize(frame, None, fx=4, fy=4) for frame in RIG.frames())
    options = rigs.kalibr(RIG), "--rectified-out", "a.npy", "--threads", 1
    match(kasane, *options, warning="scaled")
    whole = np.load("a.npy")
    assert match(kasane, *options, "--max-memory", "30M", warning="scaled")["tiles"] > 1
    assert_array_equal(np.load("a.npy"), whole)
