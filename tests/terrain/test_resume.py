"""Tiles are repeatable jobs, and a stopped run resumes from them."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from conftest import bands, same_model

SMALL = ("--tile-size", 128)


@pytest.fixture(scope="module")
def whole(program, pair, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "dem.tif"
    subprocess.run([program, "dem", *pair, "-o", path, *map(str, SMALL)], check=True)
    return path


def freeze_after_tiles(run, folder):
    """The run is frozen whenever the test is not looking."""
    while len(list(folder.glob("*tile"))) < 3:
        assert run.poll() is None
        run.send_signal(signal.SIGCONT)
        time.sleep(0.002)
        run.send_signal(signal.SIGSTOP)


def stop_midway(kasane, *images, by=signal.SIGKILL):
    """Returns the finished tiles."""
    words = [kasane.program, "dem", *images, "-o", "dem.tif", "--threads", 1, *SMALL]
    with subprocess.Popen([*map(str, words)], cwd=kasane.folder) as run:
        freeze_after_tiles(run, kasane.folder / "dem.tif.parts")
        run.send_signal(by)
        run.send_signal(signal.SIGCONT)
    assert run.returncode in (-by, 128 + by)
    assert not (kasane.folder / "dem.tif").exists()
    return sorted(kasane.folder.glob("dem.tif.parts/*tile"))


@pytest.mark.parametrize("by", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes(kasane, pair, whole, tmp_path, by):
    finished = stop_midway(kasane, *pair, by=by)
    os.truncate(finished[0], finished[0].stat().st_size - 1)
    with finished[1].open("r+b") as tile:
        tile.seek(finished[1].stat().st_size // 2)
        byte = tile.read(1)[0]
        tile.seek(-1, os.SEEK_CUR)
        tile.write(bytes([byte ^ 1]))
    report = kasane.json("dem", *pair, "-o", "dem.tif", *SMALL)
    assert report["resumed_tiles"] == len(finished) - 2
    assert same_model(tmp_path / "dem.tif", whole)
    assert [path.name for path in tmp_path.iterdir()] == ["dem.tif"]


@pytest.mark.parametrize(
    "options", [["--cost", "zncc"], ["--heights", "egm96"], ["--crs", "EPSG:6676"]]
)
def test_tiles_of_other_options_are_not_used(kasane, pair, tmp_path, options):
    stop_midway(kasane, *pair)
    assert kasane.json("dem", *pair, "-o", "dem.tif", *SMALL, *options)["resumed_tiles"] == 0
    assert not (tmp_path / "dem.tif.parts").exists()


def test_tiles_serve_the_same_files_under_other_names(kasane, pair, tmp_path):
    """As other nodes see them: with other numbers and dates, in another folder."""
    finished = stop_midway(kasane, *pair)
    copies = [shutil.copy(path, tmp_path) for path in pair]
    assert kasane.json("dem", *copies, "-o", "dem.tif", *SMALL)["resumed_tiles"] == len(finished)


def test_a_run_that_finishes_leaves_the_tiles_to_one_that_has_not(kasane, pair, whole, tmp_path):
    words = ["dem", *pair, "--work-folder", "work", "--threads", 1, *SMALL]
    slow_words = [kasane.program, *words, "-o", "slow.tif"]
    with subprocess.Popen([*map(str, slow_words)], cwd=tmp_path) as slow:
        freeze_after_tiles(slow, tmp_path / "work")
        try:
            assert kasane.json(*words, "-o", "fast.tif")["resumed_tiles"] >= 3
        finally:
            slow.send_signal(signal.SIGCONT)
    assert slow.returncode == 0
    assert same_model(tmp_path / "slow.tif", whole)
    assert same_model(tmp_path / "fast.tif", whole)
    assert not list((tmp_path / "work").iterdir())


def test_tiles_of_other_pixels_are_not_used(kasane, scene, pair, whole, tmp_path):
    """Even if the file keeps its name, its size and its date."""
    second = scene.save(1, tmp_path / "b.tif", bands(pair[1])[:, ::-1])
    stop_midway(kasane, pair[0], second)
    before = second.stat()
    shutil.copyfile(pair[1], second)
    os.utime(second, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert second.stat().st_size == before.st_size
    assert kasane.json("dem", pair[0], second, "-o", "dem.tif", *SMALL)["resumed_tiles"] == 0
    assert same_model(tmp_path / "dem.tif", whole)


@pytest.mark.parametrize(
    "options", [["--threads", 1], ["--threads", 5], ["--threads", 5, "--max-memory", "25M"]]
)
def test_threads_and_memory_change_nothing(kasane, pair, whole, tmp_path, options):
    kasane.run("dem", *pair, "-o", "dem.tif", *SMALL, *options)
    assert same_model(tmp_path / "dem.tif", whole)


def test_a_small_budget_takes_smaller_tiles(kasane, pair, whole, tmp_path):
    kasane.run("dem", *pair, "-o", "dem.tif", "--max-memory", "12M")
    assert same_model(tmp_path / "dem.tif", whole)
