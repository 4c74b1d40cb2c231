"""kasane.register() on stacks with slices. The specimen is a sum of Gaussian blobs, which can be
sampled anywhere."""

import json
import subprocess

import kasane
import numpy as np
import pytest
import tifffile

SHAPE = 16, 64, 72
SHIFT = 2.3, -4.6, 5.25  # z, y and x
_RANDOM = np.random.default_rng(1)
BLOBS = _RANDOM.uniform((-8, -15, -15), (26, 80, 88), (1500, 3))


def specimen(shift=(0, 0, 0), shape=SHAPE, z_step=1, angle=0):
    """What lies at p in the reference lies at p + shift, once it is turned about the centre."""
    turn = np.exp(1j * np.radians(angle))
    centre = (SHAPE[2] - 1 + 1j * (SHAPE[1] - 1)) / 2
    flat = centre + turn * (BLOBS[:, 2] + 1j * BLOBS[:, 1] - centre)
    places = np.stack([BLOBS[:, 0], flat.imag, flat.real], 1) + shift
    axes = np.arange(shape[0]) * z_step, np.arange(shape[1]), np.arange(shape[2])
    z, y, x = (
        np.exp(-(((a - p[:, None]) / 1.3) ** 2) / 2) for a, p in zip(axes, places.T, strict=True)
    )
    return np.einsum("nz,ny,nx->zyx", z, y, x, optimize=True).astype("f4")


def shift_of(found):
    return found.dz, found.dy, found.dx


def assert_aligned(aligned, known):
    assert np.isfinite(aligned).mean() > known
    truth, inside = specimen(), np.isfinite(aligned)
    errors = (aligned - truth)[inside]
    slopes = np.stack(np.gradient(truth), -1)[inside]
    assert np.abs(np.linalg.lstsq(slopes, errors)[0]).max() < 0.04  # its shift, in voxels
    assert errors.std() < 0.1 * truth.std()


def save(path, volume, **spacing):
    metadata = kasane.Metadata(spacing=spacing, units=dict.fromkeys(spacing, "µm"))
    kasane.imwrite(path, volume, axes="ZYX", metadata=metadata)
    return path


@pytest.mark.parametrize("slices", [10, 16, 21])
def test_volumes_are_measured_and_moved_in_z(slices):
    aligned = np.empty(SHAPE, "f4")
    found = kasane.register(specimen(), specimen(SHIFT, (slices, 60, 80)), axes="ZYX", out=aligned)
    assert found.ok
    assert shift_of(found) == pytest.approx(SHIFT, abs=0.03)
    assert (found.physical_dz, found.unit, found.z_scale) == (None,) * 3
    assert_aligned(aligned, 0.35)
    assert np.isnan(aligned[slices - 2 :]).all()


def test_each_time_has_its_own_shift_for_all_bands():
    times = [specimen(SHIFT), specimen((-1.5, 1, 0))]
    series = np.stack([np.stack([volume, 2 * volume], 1) for volume in times])
    aligned = np.empty_like(series)
    reference = np.stack([specimen()] * 2, 1)[None]
    found = kasane.register(reference, series, axes="TZCYX", out=aligned)
    assert shift_of(found) == pytest.approx((-1.5, 1, 0), abs=0.03)
    for time in aligned:
        assert_aligned(time[:, 1] / 2, 0.6)


@pytest.mark.parametrize("z_step", [1, 0.5])
def test_the_command_reports_the_files_units(program, tmp_path, z_step):
    a = save(tmp_path / "a.tif", specimen(), X=0.2, Y=0.2, Z=1.5)
    moving = specimen(SHIFT, (int(18 / z_step), 64, 72), z_step)
    b = save(tmp_path / "b.tif", moving, X=0.2, Y=0.2, Z=1.5 * z_step)
    words = [program, "register", a, b, "-o", tmp_path / "c.tif", "--json"]
    found = json.loads(subprocess.check_output(words))
    assert found["dz"] == pytest.approx(SHIFT[0] / z_step, abs=0.03 / z_step)
    assert found.get("z_scale", 1) == pytest.approx(1 / z_step)
    physical = [found[f"physical_d{axis}"] for axis in "zyx"]
    assert physical == pytest.approx(np.multiply(SHIFT, (1.5, 0.2, 0.2)), rel=0.01)
    assert found["unit"] == "µm"
    assert_aligned(np.asarray(kasane.imread(tmp_path / "c.tif")), 0.7)
    assert kasane.probe(tmp_path / "c.tif").metadata.spacing["Z"] == pytest.approx(1.5)


def test_other_models_act_in_the_plane_beside_a_shift_in_z():
    aligned = np.empty(SHAPE, "f4")
    moving = specimen(SHIFT, angle=12)
    found = kasane.register(specimen(), moving, axes="ZYX", model="rigid", out=aligned)
    assert (*shift_of(found), found.angle) == pytest.approx((*SHIFT, 12), abs=0.03)
    assert_aligned(aligned, 0.6)


def test_a_single_plane_is_found_among_the_slices():
    plane = specimen((-6.3, *SHIFT[1:]), (1, 64, 72))[0]
    found = kasane.register(specimen(), plane, axes="ZYX")
    assert (found.ok, found.dz) == (True, None)
    assert (found.best_slice, found.dy, found.dx) == pytest.approx((6.3, *SHIFT[1:]), abs=0.15)

    aligned = np.empty(SHAPE, "f4")
    found = kasane.register(specimen().mean(0), specimen((0, 3, -2)), axes="ZYX", out=aligned)
    assert (found.ok, found.dz, found.best_slice) == (True, None, None)
    assert_aligned(aligned, 0.85)


def test_stacks_without_depth_are_matched_by_their_means():
    found = kasane.register(specimen()[:2], specimen((0, 3, -2))[:2], axes="ZYX")
    assert shift_of(found) == (None, pytest.approx(3, abs=0.02), pytest.approx(-2, abs=0.02))

    flat = [np.repeat(specimen(shift)[:1], n, 0) for shift, n in (((0, 0, 0), 4), ((0, 3, -2), 6))]
    aligned = np.empty_like(flat[1])
    with pytest.warns(Warning, match="no shift in z"):
        found = kasane.register(*flat, axes="ZYX", out=aligned)
    assert (found.ok, found.dz) == (True, None)
    assert np.nanmax(np.abs(aligned - flat[0][0])) < 0.02


@pytest.mark.filterwarnings("ignore:no shift in z")
@pytest.mark.parametrize("slices", [3, 4, 5])
def test_few_slices_give_the_right_dz_or_none(slices):
    for dz in 0, 0.4, 1.3:
        pair = (specimen(shift, (slices, 64, 72)) for shift in ((0, 0, 0), (dz, 3, -2)))
        found = kasane.register(*pair, axes="ZYX")
        assert found.dx == pytest.approx(-2, abs=0.1)
        assert found.dz == pytest.approx(dz, abs=0.05) or (found.dz is None and slices - dz < 3)


def test_unnamed_pages_are_times_and_that_is_said(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, specimen()[:5], photometric="minisblack")
    with pytest.warns(Warning, match="give the axes ZYX"):
        assert kasane.register(path, path).dz is None
    assert kasane.register(path, path, axes="ZYX").dz == pytest.approx(0, abs=0.01)


def test_unrelated_volumes_and_planes_are_no_match():
    other = specimen()[::-1, ::-1].copy()
    assert not kasane.register(specimen(), other, axes="ZYX").ok
    assert not kasane.register(specimen(), other[5], axes="ZYX").ok


def test_a_cluster_resamples_in_z_too():
    distributed = pytest.importorskip("distributed")
    pair = specimen(), specimen(SHIFT, (12, 64, 72))
    here, there = np.empty((2, *SHAPE), "f4")
    kasane.register(*pair, axes="ZYX", out=here)
    here_only = dict(host="127.0.0.1", protocol="tcp://", dashboard_address="127.0.0.1:0")
    with distributed.Client(processes=False, n_workers=1, **here_only) as client:
        kasane.register(*pair, axes="ZYX", out=there, client=client)
    assert np.isfinite(here).any()
    np.testing.assert_array_equal(here, there)
