"""kasane.dem, alone and on a Dask cluster of real processes on this machine."""

import inspect
import multiprocessing
import os
import signal
import subprocess
import sys

import kasane as package
import numpy as np
import pyproj
import pytest
import rasterio.shutil
from conftest import bands, heights_over, same_model
from distributed import Client, LocalCluster


def test_it_gives_what_the_command_gives(kasane, pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--crs", "EPSG:6676", "--region", "138.727,35.358,138.732,35.362", "--fill"]
    report = kasane.json("dem", *pair, "-o", "command.tif", *options)
    tasks = []
    for crs in (6676, pyproj.CRS(6676)):
        model = package.dem(
            *pair,
            "python.tif",
            crs=crs,
            region=(138.727, 35.358, 138.732, 35.362),
            fill=True,
            preview_out=tmp_path / "p.png",
            progress=lambda task, fraction: tasks.append((task, fraction)),
        )
        known = {name: value for name, value in model._asdict().items() if value is not None}
        assert known | {"heights": "ellipsoid"} == pytest.approx(report)
        assert same_model("python.tif", "command.tif")
    assert {("matching tiles", 1), ("writing the model", 1)} <= set(tasks)
    assert sorted(os.listdir()) == ["command.tif", "p.png", "python.tif"]


def test_failures_are_exceptions(pair, triplet, assets, tmp_path):
    out = tmp_path / "dem.tif"
    with pytest.raises(package.FormatError, match="no RPC"):
        package.dem(pair[0], assets / "camera.png", out)
    with pytest.raises(ValueError, match="max_height 1 is not above min_height 2"):
        package.dem(*pair, out, min_height=2, max_height=1)
    with pytest.raises(ValueError, match="would replace the input"):
        package.dem(*pair, pair[1])
    with pytest.raises(ValueError, match="is a satellite image"):
        package.dem(*triplet)
    with pytest.raises(TypeError, match="two or more images"):
        package.dem(*pair)
    with pytest.raises(TypeError, match="did you mean 'resolution'"):
        package.dem(*pair, out, resolutoin=3)
    with pytest.warns(package.KasaneWarning, match="nothing matched"):
        assert not package.dem(*pair, out, min_height=600, max_height=700).ok
    assert not list(tmp_path.iterdir())
    assert inspect.signature(package.dem).parameters["largest_hole"].default == 64


def test_gdal_is_loaded_only_for_terrain():
    script = "import kasane; print('libgdal' in open('/proc/self/maps').read())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_without_the_systems_gdal_rasterios_serves(kasane, pair, usual, tmp_path):
    """It is another version than the one that Kasane was built with."""
    absent = {"KASANE_GDAL_LIBRARY": "absent.so"}
    kasane.fails("dem", *pair, "-o", "dem.tif", env=absent, saying="terrain needs GDAL")
    script = f"import sys, kasane; kasane.dem(*sys.argv[1:], 'dem.tif', align_to='{usual}')"
    command = [sys.executable, "-c", script, *pair]
    subprocess.run(command, cwd=tmp_path, env=os.environ | absent, check=True)
    assert np.nanmedian(abs(heights_over(tmp_path / "dem.tif", usual) - bands(usual))) < 0.01


@pytest.mark.parametrize("setting", [{}, {"GDAL_NUM_THREADS": "2"}])
def test_in_a_forked_child(pair, usual, tmp_path, setting):
    """The parent leaves GDAL's pool of threads behind, which also decodes compressed tiles."""
    packed = [tmp_path / path.name for path in pair]
    for path, copy in zip(pair, packed, strict=True):
        rasterio.shutil.copy(path, copy, compress="deflate", tiled=True, blockysize=64)
    script = """if True:
        import os, signal, sys, kasane
        kasane.dem(*sys.argv[1:], "parent.tif", threads=2)
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        signal.alarm(120)
        kasane.dem(*sys.argv[1:], "child.tif", threads=2)
    """
    command = [sys.executable, "-c", script, *packed]
    subprocess.run(command, cwd=tmp_path, env=os.environ | setting, check=True)
    assert same_model(tmp_path / "child.tif", usual)


def test_a_cluster_that_loses_a_worker_gives_the_same_model(pair, triplet, tmp_path):
    options = {"tile_size": 128, "confidence": True}
    alone = package.dem(*pair, tmp_path / "alone.tif", **options)
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        workers = client.run(os.getpid)
        killed = []

        def kill_a_busy_worker(task, fraction):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and not killed:
                os.kill(workers[busy[0]], signal.SIGKILL)
                killed.append(fraction)

        shared = package.dem(
            *pair, tmp_path / "shared.tif", client=client, progress=kill_a_busy_worker, **options
        )
        assert 0 < killed[0] < 1
        assert shared == alone
        assert same_model(tmp_path / "shared.tif", tmp_path / "alone.tif")

        options["align_to"] = tmp_path / "alone.tif"
        alone = package.dem(*triplet, tmp_path / "three.tif", **options)
        assert package.dem(triplet, tmp_path / "shared.tif", client=client, **options) == alone
        assert same_model(tmp_path / "shared.tif", tmp_path / "three.tif")
        assert not list(tmp_path.glob("*.parts"))

        (tmp_path / "cut.tif").write_bytes(pair[1].read_bytes()[:100_000])
        with pytest.raises(OSError, match=r"cannot read .*cut\.tif"):
            package.dem(
                pair[0], tmp_path / "cut.tif", tmp_path / "no.tif", client=client, **options
            )


def claim(claims, leave):
    from kasane._cluster import claim_gpu

    claims.put(claim_gpu((0, 2)))
    leave.wait()


def test_workers_of_one_machine_take_its_gpus_in_turn(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    forking = multiprocessing.get_context("fork")
    claims, leave = forking.Queue(), forking.Event()
    workers = [forking.Process(target=claim, args=(claims, leave), daemon=True) for _ in range(4)]
    for worker in workers:
        worker.start()
    taken = sorted(claims.get(timeout=60) for _ in workers)
    leave.set()
    for worker in workers:
        worker.join()
    assert taken == [0, 0, 2, 2]
