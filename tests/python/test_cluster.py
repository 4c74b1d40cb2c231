"""A Dask cluster of real processes on this machine gives what one process gives."""

import dataclasses
import os
from pathlib import Path
from unittest import mock

import cv2
import dask.array as da
import h5py
import kasane as ks
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

TURN = [[0.99, -0.1, 30], [0.1, 0.99, -20]]
BLUR = "(image)in > B > (image)out{ (pixel)p@in{ p = (p[-1, 0] + p[1, 2]) / 2; } }"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with mock.patch.dict(os.environ):  # Dask sets OMP_NUM_THREADS in this process
        yield from connected(tmp_path_factory.mktemp("dask"))


def connected(folder):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
    )
    with cluster, Client(cluster, set_as_default=False) as connection:
        yield connection


@pytest.fixture(scope="module")
def noisy(photo):
    """Its noise grows to the right, so windows that estimated their own would disagree."""
    noise = np.random.default_rng(0).normal(size=photo.shape) * np.linspace(1, 30, 512)
    return (photo + noise).astype("f4")


def test_windows_share_one_survey(client, noisy):
    steps = []
    shared = ks.run("denoise", noisy, client=client, progress=lambda _, done: steps.append(done))
    assert steps == [0.25, 0.5, 0.75, 1]
    alone = ks.run("denoise", noisy)
    assert shared.figures == alone.figures
    assert_allclose(shared.denoised, alone.denoised, atol=0.05)


def test_an_array_that_lies_on_the_cluster(client, noisy):
    """The client is not the default one."""
    lazy = da.from_array(noisy, 200) + 0
    expected = ks.denoise(lazy, client=client)
    assert_array_equal(ks.denoise(client.persist(lazy), client=client), expected)


def test_stereo_has_the_same_verdict(client, photo):
    left, right = photo[:300, :-7], photo[:300, 7:]
    mask = np.indices(left.shape)[0] > 40
    alone, shared = (ks.stereo_match(left, right, mask=mask, client=c) for c in (None, client))
    assert shared.tiles > 1
    assert (shared.ok, shared.max_disparity) == (True, alone.max_disparity)
    assert shared.matched == pytest.approx(alone.matched, abs=0.005)
    assert np.mean(np.isclose(shared.disparity, alone.disparity, atol=0.1, equal_nan=True)) > 0.99
    with pytest.warns(ks.KasaneWarning, match="almost nothing matches"):
        assert not ks.stereo_match(0 * left, 0 * left, max_disparity=9, client=client).ok


def test_workers_rectify_as_this_process_does(client, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rig = cv2.FileStorage("rig.yml", cv2.FILE_STORAGE_WRITE)
    camera, lens = (
        np.array([[400.0, 0, 250], [0, 400, 150], [0, 0, 1]]),
        np.array([[-0.2, 0, 0, 0]]),
    )
    parts = dict(
        M1=camera, D1=lens, M2=camera, D2=lens, R=np.eye(3), T=np.array([[-0.1], [0], [0]])
    )
    for name, matrix in parts.items():
        rig.write(name, matrix)
    rig.release()
    pair, options = (
        (photo[:300, :-7], photo[:300, 7:]),
        dict(calib=Path("rig.yml"), rectified_out=True),
    )
    alone, shared = (ks.run("stereo", *pair, client=c, **options) for c in (None, client))
    assert shared.tiles > 1
    assert np.mean(alone.rectified != pair[0]) > 0.5
    assert_array_equal(shared.rectified, alone.rectified)


@pytest.mark.parametrize("kind", ["numpy", "zarr", "memory", "h5py", "dask", "file"])
def test_each_kind_of_array_at_both_ends(client, kind, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stack = np.array([photo[:300], photo[200:500]])
    expected = ks.warp(stack, TURN, axes="CYX")

    def make(name, array):
        if kind == "file":
            ks.imwrite(f"{name}.tif", array, axes="CYX")
            return f"{name}.tif"
        if kind in ("zarr", "memory"):
            return zarr.create_array(
                name if kind == "zarr" else {}, data=array, chunks=(1, 100, 90)
            )
        if kind == "h5py":
            return h5py.File(name, "w").create_dataset("a", data=array)
        return da.from_array(array, chunks=170).persist() if kind == "dask" else array

    out = ks.warp(make("in", stack), TURN, axes="CYX", out=make("out", 0 * stack), client=client)
    assert_array_equal(ks.imread(out) if kind == "file" else np.asarray(out), expected)


@pytest.mark.parametrize(
    ("layout", "by_workers"),
    [
        ({"chunks": (1, 100, 90)}, True),
        ({"chunks": (1, 50, 50), "shards": (1, 200, 200)}, True),
        ({"chunks": (2, 100, 90)}, False),
    ],
)
def test_no_two_workers_write_one_chunk(client, layout, by_workers, photo, tmp_path, monkeypatch):
    stack = np.array([photo, photo.T])
    out = zarr.create_array(tmp_path / "a", shape=stack.shape, dtype="u1", **layout)
    here, areas = [], []
    write, needs = zarr.Array.__setitem__, ks._core.job_needs
    monkeypatch.setattr(zarr.Array, "__setitem__", lambda *given: here.append(write(*given)))
    monkeypatch.setattr(
        ks._core, "job_needs", lambda *given: areas.append(given[1]) or needs(*given)
    )
    ks.warp(stack, TURN, axes="TYX", out=out, client=client)
    assert_array_equal(out[:], ks.warp(stack, TURN, axes="TYX"))
    assert bool(here) != by_workers
    sides = layout.get("shards", layout["chunks"])[1:]
    assert len(set(areas)) > 1
    assert not by_workers or not np.any(np.array(areas)[:, :2] % sides)


def test_planes_of_an_operation_without_tiles(client, photo):
    stack = photo[:192, :240].reshape(3, 64, 48, 5)
    for call in ks.dwt, ks.rfft2:
        assert_array_equal(call(stack, axes="TYXC", client=client), call(stack, axes="TYXC"))


def test_a_series_is_measured_here_and_moved_there(client, photo):
    frames = [np.ma.masked_less(photo[100 - t : 300, 180 + 2 * t : 400], 9) for t in range(3)]
    alone, shared = (ks.stabilize(frames, canvas="all", client=c) for c in (None, client))
    assert (shared.track, shared.origin, shared.ok) == (alone.track, alone.origin, True)
    assert_array_equal(shared.frames.mask, alone.frames.mask)
    assert_array_equal(shared.frames.data, alone.frames.data)
    out = np.zeros_like(photo)
    found = ks.register(photo, np.roll(photo, 3, 1), out=out, client=client)
    assert dataclasses.astuple(found)[:2] == pytest.approx((3, 0), abs=0.01)
    assert_array_equal(out, ks.warp(np.roll(photo, 3, 1), found))


def test_programs_and_maps(client, photo, programs):
    holed = np.ma.masked_equal(np.dstack([photo, photo.T]), 200)
    blur = ks.load("b.ksn", text=BLUR, interpret=True)
    shared, alone = blur(holed, client=client, max_memory="600K"), blur(holed)
    assert_array_equal(shared.mask, alone.mask)
    assert_array_equal(shared.compressed(), alone.compressed())
    places = np.dstack(np.mgrid[:300, :400]).astype("f4") * 1.1
    assert_array_equal(ks.remap(photo, places, client=client), ks.remap(photo, places))
    with pytest.raises(ValueError, match="remembers earlier frames"):
        ks.load(programs / "frame_difference.ksn")(photo, client=client)


def test_a_failure_leaves_no_file(client, photo, tmp_path):
    with pytest.raises(MemoryError, match="max_memory"):
        ks.dwt(photo, out=tmp_path / "a.tif", client=client, max_memory="100K")

    def stop(task, fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ks.warp(photo, TURN, out=tmp_path / "a.tif", client=client, progress=stop)
    assert not list(tmp_path.iterdir())
    ks.convert(np.array([photo] * 2), tmp_path / "a.y4m", axes="TYX")
    with pytest.raises(ValueError, match="a video is decoded in order"):
        ks.dwt(tmp_path / "a.y4m", client=client)


def test_a_mosaic_is_drawn_by_the_workers(client, photo, tmp_path, monkeypatch):
    """It is wider than the areas that they draw."""
    scene = np.tile(photo[:90].astype("u2"), (2, 1, 9)) * np.array([[[50]], [[90]]], "u2")
    shading = 1 - 0.3 * np.linspace(-1, 1, 600) ** 2
    starts = range(0, 4001, 500)
    monkeypatch.chdir(tmp_path)
    for x in starts:
        ks.imwrite(f"{x}.tif", (scene[..., x : x + 600] * shading).astype("u2"), axes="CYX")
    job = [f"{x}.tif" for x in starts]
    given = {"positions": [(x, 0.3 * (x % 3)) for x in starts], "align": False, "flat": "auto"}
    alone = ks.stitch(job, **given).image
    assert_array_equal(ks.stitch(job, client=client, **given).image, alone)
    for name in ("m.ome.tif", "m.zarr"):
        ks.stitch(job, out=name, client=client, **given)
    assert_array_equal(ks.imread("m.ome.tif"), alone)
    levels = zarr.open_group("m.zarr", mode="r")
    assert_array_equal(levels["0"][0, :, 0], alone)
    means = alone[:, :80, :4592].reshape(2, 5, 16, -1, 16).mean((2, 4))
    assert_allclose(levels["4"][0, :, 0, :5, :287], means, atol=2)
