"""Each operation gives one result and one verdict, whichever way it is called."""

import json
import subprocess
import warnings

import cv2
import kasane as ks
import numpy as np
import pytest
import tifffile
from kasane._operations import OPERATIONS

MATRIX = [0.99, 0.02, 3.5, -0.02, 0.99, -2.25]
SIDE = {"still": 128, "tiles": 1536, "stream": 128}
BUDGET = {"still": "1G", "tiles": "32M", "stream": "1G"}

# An operation that is not named here takes one image.
INPUTS = {
    "stereo": ["first", "second"],
    "register": ["still", "second"],
    "warp": ["first", "matrix"],
    "remap": ["first", "map"],
    "flow": ["still", "second"],
    "displace": ["first", "field"],
    "denoise": ["real"],  # of integers, the command writes floats and Python integers
    "colourise": ["real"],
    "idwt": ["real"],
    "idwtn": ["real"],
    "dwt_keep": ["real"],
    "dwt_picture": ["real"],
    "fft2": ["complex"],
    "ifft2": ["complex"],
    "irfft2": ["complex"],
    "fftn": ["complex"],
    "ifftn": ["complex"],
    "irfftn": ["complex"],
    "depth": ["real"],
}
OPTIONS = {"depth": {"focal_length": 100, "baseline": 2}}
TILED = {
    "colourise",
    "convert",
    "remap",
    "displace",
    "warp",
    "register",
    "depth",
    "stereo",
    "denoise",
}


def make_input(kind, photo, form):
    side = SIDE[form]
    scene = cv2.resize(photo, (side + 32, side + 32), interpolation=cv2.INTER_CUBIC)
    scene = cv2.add(scene, np.random.default_rng(0).integers(0, 30, scene.shape, np.uint8))
    if kind == "matrix":
        return np.float32([MATRIX])
    if kind == "map":
        return np.dstack(np.mgrid[:side, :side][::-1]).astype("f4") * np.float32(0.9)
    if kind == "field":
        return make_input("map", photo, form) / -20
    count = 3 if form == "stream" and kind != "still" else 1
    shift = 0 if kind in ("first", "still") else 6
    frames = np.stack([scene[:side, i + shift : i + shift + side] for i in range(count)])
    if kind in ("real", "complex"):
        frames = frames.astype("f4") + 1
    if kind == "complex":
        frames = np.stack([frames, frames[:, ::-1]], -1)
    return frames if count > 1 else frames[0]


def save(folder, kind, array):
    axes = "YXS" if kind in ("map", "field", "complex") else "YX"
    axes = "T" * (array.ndim - len(axes)) + axes
    layout = {"planarconfig": "contig"} if "S" in axes else {}
    path = folder / f"{kind}.tif"
    tifffile.imwrite(path, array, photometric="minisblack", metadata={"axes": axes}, **layout)
    return path


def in_python(name, paths, form, out):
    with warnings.catch_warnings(action="ignore"):
        options = OPTIONS.get(name, {})
        outcome = ks.run(name, *paths, out=out, max_memory=BUDGET[form], device="cpu", **options)
    return outcome.figures | {"ok": outcome.ok}


def in_c(kasane, name, paths, form, out):
    example = kasane.program.with_name("kasane-example-operation")
    options = [f"{key.replace('_', '-')}={value}" for key, value in OPTIONS.get(name, {}).items()]
    words = [example, name, out, *paths, "device=cpu", f"max-memory={BUDGET[form]}", *options]
    report = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return report | {"ok": report["verdict"]}


def by_command(kasane, words, paths, form, status):
    operands = [
        "--matrix=" + ",".join(map(str, MATRIX)) if path.stem == "matrix" else path
        for path in paths
    ]
    flags = "--device=cpu", f"--max-memory={BUDGET[form]}"
    return kasane.json(*words, *operands, *flags, status=status)


def call_each_way(kasane, name, paths, form, status=0):
    """The reports, by interface. Each has written a file of its own name."""
    reports = {
        "python": in_python(name, paths, form, kasane.folder / "python.tif"),
        "c": in_c(kasane, name, paths, form, kasane.folder / "c.tif"),
    }
    if f"\n  {name} " not in kasane.run("--help").stdout:
        return reports
    reports["command"] = by_command(kasane, [name, "-o", "command.tif"], paths, form, status)
    if name != "idwt" and kasane.program.with_name("kasane-view").exists():  # a view of dwt
        view = ["view", name, "--frames=4", "--size=320x200"]
        reports["viewer"] = by_command(kasane, [*view, "-o", "viewer.tif"], paths, form, status)
        reports["viewer, unsaved"] = by_command(kasane, view, paths, form, 0)
    return reports


def assert_same_figures(reports):
    expected = reports["python"]
    for report in reports.values():
        assert report.get("ok", True) == expected["ok"]
        for key in (report.keys() & expected.keys()) - {"tiles"}:
            if isinstance(expected[key], int | float) and report[key] is not None:
                assert report[key] == pytest.approx(expected[key], rel=1e-5, abs=1e-4), key


@pytest.mark.parametrize(
    ("name", "form"),
    [(name, form) for name in OPERATIONS for form in SIDE if form != "tiles" or name in TILED],
)
def test_every_interface_agrees(kasane, gl, photo, name, form):
    kinds = INPUTS.get(name, ["first"])
    paths = [save(kasane.folder, kind, make_input(kind, photo, form)) for kind in kinds]
    reports = call_each_way(kasane, name, paths, form)
    assert reports["python"]["ok"]
    assert_same_figures(reports)
    expected = tifffile.imread(kasane.folder / "python.tif")
    assert np.nanstd(expected) > 0
    for way in reports.keys() - {"python", "viewer, unsaved"}:
        np.testing.assert_array_equal(tifffile.imread(kasane.folder / f"{way}.tif"), expected, way)

    if form == "tiles":
        assert reports["python"].get("tiles", 2) > 1
        in_python(name, paths, "still", kasane.folder / "whole.tif")
        whole = tifffile.imread(kasane.folder / "whole.tif")
        assert np.isclose(expected, whole, rtol=0, atol=1, equal_nan=True).mean() > 0.999


@pytest.mark.parametrize(
    ("name", "form"),
    [*(("stereo", form) for form in SIDE), ("register", "still"), ("register", "stream")],
)
def test_unrelated_images_fail_everywhere(kasane, gl, photo, name, form):
    first, second = (make_input(kind, photo, form) for kind in INPUTS[name])
    noise = np.random.default_rng(1).integers(0, 256, second.shape, np.uint8)
    paths = [save(kasane.folder, "first", first), save(kasane.folder, "second", noise)]
    reports = call_each_way(kasane, name, paths, form, status=3)
    assert not reports["python"]["ok"]
    assert_same_figures(reports)
