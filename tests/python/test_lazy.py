"""Arrays that are not in memory are read and written by region."""

import dask.array as da
import h5py
import kasane as ks
import numpy as np
import pytest
import xarray
import zarr
from numpy.testing import assert_allclose, assert_array_equal

NOISE = 100
TURN = [[0.99, -0.1, 30], [0.1, 0.99, -20]]
BLUR = "(image)in > B > (image)out{ (pixel)p@in{ p = (p[-1, 0] + p[1, 2]) / 2; } }"


class Counted:
    """Can only be sliced, and notes how many samples go through."""

    def __init__(self, array, failure=None):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.failure, self.sizes = failure, []

    def __getitem__(self, index):
        self.sizes.append(self.array[index].size)
        if self.failure and len(self.sizes) == 2:
            raise self.failure
        return self.array[index]

    def __setitem__(self, index, block):
        assert self[index].shape == block.shape
        self.array[index] = block


@pytest.fixture(scope="module")
def scene(photo):
    noise = np.random.default_rng(0).normal(900, NOISE, (1024, 1536))
    return (np.tile(photo, (2, 3)).astype("u2") * 40 + noise).astype("u2")


TILED = {
    "denoise": ks.denoise,
    "warp": lambda a, **k: ks.warp(a, TURN, **k),
    "depth": lambda a, **k: ks.depth(a, focal_length=9, baseline=2, **k),
    "program": lambda a, **k: ks.load("b.ksn", text=BLUR)(a, **k),
}


@pytest.mark.parametrize("name", TILED)
def test_a_budget_bounds_what_is_read_and_written(name, scene):
    expected = TILED[name](scene)
    given, out = Counted(scene), Counted(np.zeros_like(expected))
    assert TILED[name](given, out=out, max_memory="10M", device="cpu") is out
    seams = NOISE / 20 if name == "denoise" else 0
    assert_allclose(out.array, expected, atol=seams)
    assert max(given.sizes + out.sizes) < 0.6 * scene.size
    assert sum(given.sizes) < 4 * scene.size
    assert sum(out.sizes) == scene.size


def test_stereo_takes_a_lazy_pair_in_tiles(scene):
    left, right = Counted(scene[:, :-5]), Counted(scene[:, 5:])
    match = ks.stereo_match(left, right, max_disparity=15, max_memory="24M")
    assert match.ok
    assert np.mean(abs(match.disparity - 5) < 1) > 0.98
    assert max(left.sizes + right.sizes) < 0.6 * scene.size


def test_a_large_array_is_never_read_whole_even_without_a_budget():
    given = Counted(np.broadcast_to(np.uint8(7), (30_000, 30_000)), LookupError())
    with pytest.raises(LookupError):
        ks.warp(given, TURN, out=zarr.zeros(given.shape, dtype="u1"))
    assert max(given.sizes) < given.array.size / 20


def stored(kind, array, folder, name):
    if kind == "zarr":
        return zarr.create_array(folder / name, data=array, chunks=(2, 1, 30, 50))
    if kind == "h5py":
        return h5py.File(folder / name, "w").create_dataset("a", data=array, chunks=True)
    if kind == "dask":
        return da.from_array(array, chunks=(1, 2, 40, 40))
    if kind == "xarray":
        return xarray.DataArray(array)
    np.save(folder / f"{name}.npy", array.astype(">u2" if kind == "swapped map" else "u2"))
    return np.load(folder / f"{name}.npy", "r+")


@pytest.mark.parametrize("kind", ["zarr", "h5py", "dask", "xarray", "map", "swapped map"])
def test_each_kind_serves_as_input_and_as_out(kind, scene, tmp_path):
    stack = scene[:192, :160].reshape(3, 2, 64, 80).copy()
    expected = ks.denoise(stack, axes="TCYX")
    given, out = stored(kind, stack, tmp_path, "in"), stored(kind, 0 * stack, tmp_path, "out")
    assert_array_equal(ks.denoise(given, axes="TCYX"), expected)
    assert ks.denoise(given, axes="TCYX", out=out) is out
    assert_array_equal(np.asarray(out), expected)
    ks.imwrite(tmp_path / "a.tif", given, axes="TCYX")
    assert ks.convert(tmp_path / "a.tif", out) == 3
    assert_array_equal(np.asarray(out), stack)


def test_names_of_dimensions_are_axes(scene):
    stack = scene[:128, :160].reshape(2, 2, 64, 80)
    expected = ks.dwt(stack, axes="CZYX")
    labelled = xarray.DataArray(stack, dims=("band", "z", "y", "x"))
    named = zarr.create_array({}, data=stack, dimension_names=list("czyx"))
    for given in labelled, named:
        assert ks.dwt(given).axes == "CZYX"
        assert_array_equal(ks.dwt(given), expected)


@pytest.mark.parametrize("dtype", ["?", "f2", ">i4", "i8"])
def test_types_that_the_engine_lacks(dtype, small):
    image = (small // 64).astype(dtype)
    assert_array_equal(
        ks.warp(Counted(image), TURN, fill=0), ks.warp(image, TURN, fill=0), strict=True
    )
    out = Counted(np.zeros(image.shape, dtype))
    assert_array_equal(ks.denoise(small, out=out).array, ks.denoise(small, dtype=dtype))


def test_long_labels_are_kept_or_refused(device):
    labels = np.arange(2**40, 2**40 + 600).reshape(20, 30)
    options = dict(interpolation="nearest", device=device)
    assert_array_equal(ks.warp(Counted(labels), np.eye(3), **options), labels, strict=True)
    with pytest.raises(ValueError, match="past 2"):
        ks.warp(Counted(labels << 20), np.eye(3), **options)


@pytest.mark.parametrize("failure", [KeyError("a chunk"), MemoryError("mine"), KeyboardInterrupt()])
def test_their_exceptions_come_through(failure, small, tmp_path, device):
    stack = np.array([small] * 4)
    for given, out in (
        (Counted(stack, failure), tmp_path / "a.tif"),
        (stack, Counted(0 * stack, failure)),
    ):
        with pytest.raises(type(failure)) as caught:
            ks.warp(given, TURN, axes="TYX", out=out, device=device)
        assert caught.value is failure
    assert not list(tmp_path.iterdir())


def test_tiles_do_not_read_what_they_wrote(scene, tmp_path):
    stack = scene[:128, :160].reshape(2, 2, 64, 80).astype("f4")
    first, dataset = (stored(kind, stack, tmp_path, kind) for kind in ("zarr", "h5py"))
    for given, out in (
        (first, first),
        (first, zarr.open_array(tmp_path / "zarr")),
        (da.from_zarr(first), first),
        (dataset, dataset.file["a"]),
    ):
        with pytest.raises(ValueError, match="also an input"):
            ks.denoise(given, axes="TCYX", out=out)
    assert_array_equal(ks.dwt(first, axes="TCYX", out=first)[:], ks.dwt(stack, axes="TCYX"))

    np.save(tmp_path / "a.npy", scene)
    maps = [np.load(tmp_path / "a.npy", mode) for mode in ("r", "r+")]
    assert_array_equal(ks.warp(maps[0], TURN, out=maps[1], max_memory="2M"), ks.warp(scene, TURN))


def test_a_wrong_out_is_refused(small):
    for out, error, saying in (
        (zarr.zeros((9, 9), dtype="f4"), ValueError, "must have the shape"),
        (zarr.zeros(small.shape, dtype="u1"), TypeError, "must be float32"),
    ):
        with pytest.raises(error, match=saying):
            ks.dwt(small, out=out)
