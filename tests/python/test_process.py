"""Threads, processes, pickles and Ctrl-C."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SLOW = """(image)in > Slow > (image)out{ (pixel)p@in{
    (box)b = around(p, 151, 151); sum = 0.0;
    (pixel)q@b{ sum += sqrt(abs(q.V - p.V)); }
    p.V = sum; } }"""


def work(image, program, tracker):
    return ks.dwt(image), ks.stereo(image, image, max_disparity=7), program(image), tracker(image)


def assert_same(results, expected):
    for result, known in zip(results, expected, strict=True):
        for array, known_array in zip(result[:3], known[:3], strict=True):
            assert_array_equal(array, known_array)
        assert result[3] == known[3]


@pytest.fixture(scope="module")
def jobs(photo, programs):
    tools = ks.load(programs / "threshold.ksn"), ks.Tracker(photo[100:200, 200:300])
    jobs = [(photo[100 + n : 200 + n % 2 + n, 200:300], *tools) for n in range(6)]
    return jobs, [work(*job) for job in jobs]


def test_threads_share_programs_and_trackers(jobs):
    with ThreadPoolExecutor(4) as pool:
        assert_same(pool.map(lambda job: work(*job), jobs[0] * 3), jobs[1] * 3)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(method, jobs, photo):
    ks.dwt(photo, threads=2)  # leaves OpenMP's threads waiting
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same(pool.starmap_async(work, jobs[0]).get(60), jobs[1])
        assert pool.apply_async(ks.dwt, [photo], {"threads": 2}).get(60).any()
        with pytest.raises(FileNotFoundError, match="nothing"):
            pool.apply_async(ks.imread, ["nothing.png"]).get(60)


def in_child(check):
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_forked_child_uses_what_it_inherits_and_spoils_no_file(jobs, small, tmp_path):
    writers = [ks.FrameWriter(tmp_path / "a.tif")]
    writers[0].write(small)

    def check():
        assert_same([work(*jobs[0][0])], jobs[1][:1])
        with pytest.raises(RuntimeError, match="parent process"):
            writers[0].write(small)
        writers.clear()

    in_child(check)
    writers.pop().write(small)  # dropping it closes it
    assert ks.probe(tmp_path / "a.tif").pages == 2


@pytest.mark.usefixtures("gl")
def test_opengl_is_refused_after_a_fork_rather_than_hanging(small):
    image = ks.to_gpu(small)

    def check():
        assert ks.dwt(small).any()
        with pytest.raises(ks.DeviceError, match="spawn"):
            ks.dwt(small, device="gl")
        with pytest.raises(RuntimeError, match="parent process"):
            image.numpy()

    in_child(check)
    assert_array_equal(image, small)


def test_pickles_need_no_files(tmp_path, pair):
    (tmp_path / "f.m").write_text("function b = f(a, k)\nb = a + k;\nend", encoding="utf-8-sig")
    pickled = pickle.dumps(ks.load(tmp_path / "f.m", set={"k": 2}, interpret=True))
    (tmp_path / "f.m").unlink()
    assert pickle.loads(pickled)([1.0, 2.0]).tolist() == [3, 4]
    match = ks.stereo_match(*pair, max_disparity=9)
    assert_array_equal(pickle.loads(pickle.dumps(match)).confidence, match.confidence)


def test_the_gil_is_free_during_a_call(photo):
    """The other thread can run only while this one is inside the engine."""
    start, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: start.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        start.set()
        assert any(ks.dwt(photo, threads=1) is not None and ran.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize(("given", "used"), [(None, "2000"), ("77", "77")])
def test_threads_spin_briefly_unless_told_otherwise(given, used):
    env = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    env |= {"OMP_DISPLAY_ENV": "verbose"} | ({"GOMP_SPINCOUNT": given} if given else {})
    script = "import os, kasane; print(os.environ.get('GOMP_SPINCOUNT'))"
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert f"GOMP_SPINCOUNT = '{used}'" in done.stderr
    assert done.stdout.strip() == str(given)


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="it maps terabytes")
@pytest.mark.parametrize("stacks", [{}, {"OMP_STACKSIZE": "100M"}])
def test_threads_that_do_not_fit_in_the_address_space_are_left_out(stacks):
    script = """if True:
        import resource, numpy as np, kasane as ks
        image = np.random.default_rng(0).integers(0, 255, (1500, 1500), np.uint8)
        source = "(image)in > B > (image)out{ (pixel)p@in{ p.V = sqrt(p.V * p[9, 1].V); } }"
        def work(threads):
            options = {"threads": threads, "device": "cpu"}
            return ks.load("b.ksn", text=source, **options)(image), ks.dwt(image, **options)
        expected = work(1)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20, resource.RLIM_INFINITY))
        assert all(map(np.array_equal, work(64), expected))
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | stacks, check=True)


def test_progress_may_stop_a_job(pair):
    def stop(task, fraction):
        raise LookupError(task)

    with pytest.raises(LookupError, match="matching"):
        ks.stitch(pair, grid=(2, 1), progress=stop)


@pytest.mark.parametrize("name", ["sgm", "block", "compiled", "interpreted"])
def test_ctrl_c_stops_a_call(name):
    """Each call would take seconds. That it was cut short shows in `out`, not on a clock."""
    image = np.random.default_rng(0).integers(0, 255, (4000, 2100), np.uint8)
    if name in ("sgm", "block"):
        out = np.full(image.shape, -1, "f4")
        options = dict(method=name, max_disparity=2000, vertical_offset=0, coarse_levels=0)

        def call():
            ks.stereo(image, image, out=out, threads=1, **options)
    else:
        program = ks.load("slow.ksn", text=SLOW, interpret=name == "interpreted", threads=2)
        image = image[:, :256] if name == "compiled" else image[:64, :64]
        out = np.zeros_like(image)

        def call():
            program(image, out=out)

    before = out.copy()
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert (out == before).mean() > 0.5
    assert ks.dwt(image[:64, :64]).any()
