"""Images on the GPU give what host arrays give on OpenGL, without crossing the bus."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("gl")


@pytest.mark.parametrize("kind", ["u1", "i2", "u4", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_there_and_back(kind, channels):
    array = np.random.default_rng(0).integers(0, 200, (5, 7, *channels)).astype(kind)[::-1]
    image = pickle.loads(pickle.dumps(ks.to_gpu(array)))
    assert (image.shape, image.dtype) == (array.shape, array.dtype)
    assert_array_equal(image.numpy(), array)


def chain(left, right, threshold, **options):
    """Each step, as it is made."""
    yield (bands := ks.dwt(left, levels=1, **options))
    yield (restored := ks.idwt(bands, levels=1, dtype="u1", **options))
    yield (moved := ks.warp(restored, [[1, 0, 0.5], [0, 1, 0]], **options))
    yield threshold(moved, level=60, **options)
    yield threshold(moved, level=90, **options)
    matching = dict(method="block", coarse_levels=0, max_disparity=7, vertical_offset=0)
    yield (disparity := ks.stereo(restored, right, **matching, **options))
    yield ks.depth(disparity, focal_length=10, baseline=1, **options)
    yield ks.rfft2(restored, **options)


def test_a_chain_stays_on_the_gpu(pair, programs):
    threshold = ks.load(programs / "threshold.ksn")
    expected = list(chain(*pair, threshold, device="gl"))
    steps = chain(*map(ks.to_gpu, pair), threshold, profile=True)
    for result, host in zip(steps, expected, strict=True):
        run = ks.last_run()
        assert run.device == "gl"
        assert run.seconds
        assert "readback" not in run.seconds
        assert isinstance(result, ks.GpuImage)
        assert_allclose(result, host, rtol=1e-6)


def test_out_on_either_side(small, programs):
    image = ks.to_gpu(small)
    threshold = ks.load(programs / "threshold.ksn")
    for operation in (lambda *a, **k: ks.dwt(*a, levels=1, **k), threshold):
        expected = operation(small, device="gl")
        for out in (np.zeros_like(expected, order="F"), ks.to_gpu(0 * expected)):
            assert operation(image, out=out) is out
            assert_array_equal(out, expected)
    with pytest.raises(ValueError, match="overlaps"):
        threshold(image, out=image)
    with pytest.raises(ValueError, match="numpy"):
        ks.dwt(image, device="cpu")


def test_the_driver_can_be_checked():
    checks = ks.check("stitch")
    assert checks
    assert all(check.ok and check.fault is None for check in checks)
    assert {check.name.partition(",")[0] for check in checks} == {"blend", "corrections"}
    with pytest.raises(ValueError, match="stitch"):
        ks.check("stich")


def test_other_functions_read_it_back(pair):
    assert ks.register(*map(ks.to_gpu, pair)) == ks.register(*pair)


def test_threads_take_turns_and_images_outlive_the_cache(small):
    kept = ks.to_gpu(small)
    ks.release_memory()

    def round_trip(offset):
        bands = ks.dwt(ks.to_gpu(small // 2 + offset), levels=1)
        return ks.idwt(bands, levels=1, dtype="u1").numpy() - offset

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(round_trip, range(16))), [small // 2] * 16)
    assert ks.dwt(kept, levels=1, out=ks.to_gpu(small.astype("f4"))).numpy().any()
