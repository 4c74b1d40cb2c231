"""What kasane.register() reports beside the motion in the plane."""

import json
import subprocess

import kasane
import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="module")
def grey(assets):
    return kasane.imread(assets / "coffee.png")[..., 1].astype("f4")


def test_paths_are_matched_by_their_georeferencing(grey, tmp_path):
    a, b, c = (tmp_path / f"{name}.tif" for name in "abc")
    for path, x, east in (a, 0, 500000), (b, 185, 500000 + 2 * 185 + 3):
        placed = kasane.Metadata(transform=(east, 2, 0, 4000000, 0, -2), epsg=32631)
        kasane.imwrite(path, grey[:200, x : x + 200], metadata=placed)
    out = np.empty((200, 200), "f4")
    found = kasane.register(a, b, out=out)
    assert (found.map_dx, found.map_dy, found.dx) == pytest.approx((3, 0, -185), abs=0.02)
    assert (found.unit, found.dz, found.matrix.shape) == ("m", None, (2, 3))
    assert np.abs(out[:, 186:] - grey[:200, 186:200]).max() < 1
    assert np.isnan(out[:, :184]).all()

    found = kasane.register(a, b, out=c, resample=False)
    assert found.geotransform == pytest.approx((500370, 2, 0, 4000000, 0, -2), abs=0.02)
    assert kasane.probe(c).metadata.transform == found.geotransform


def test_arrays_have_only_the_motion(grey):
    found = kasane.register(grey[:100, :100], ndimage.shift(grey, (2, 3), order=0)[:100, :100])
    assert (found.dx, found.dy) == pytest.approx((3, 2), abs=0.01)
    assert (found.map_dx, found.unit, found.dz, found.stretch) == (None,) * 4
    assert "None" not in repr(found)


MATRICES = {
    "affine": [[1.04, 0.05, -9], [-0.02, 0.97, 6]],
    "homography": [[1.04, 0.05, -9], [-0.02, 1.01, 6], [1e-4, 8e-5, 1]],
}


def seen_through(matrix, image):
    square = np.vstack([matrix, [0, 0, 1]])[:3]
    y, x = np.mgrid[: image.shape[0], : image.shape[1]]
    u, v, w = np.tensordot(np.linalg.inv(square), [x, y, np.ones_like(x)], 1)
    return ndimage.map_coordinates(image, [v / w, u / w], mode="mirror")


@pytest.mark.parametrize("model", MATRICES)
def test_every_way_in_reports_and_applies_the_whole_matrix(grey, program, tmp_path, model):
    reference = ndimage.gaussian_filter(grey[:300, :400], 1)
    moving = seen_through(MATRICES[model], reference)
    aligned = np.empty_like(reference)
    found = kasane.register(reference, moving, model=model, out=aligned)
    assert found.matrix.shape == np.shape(MATRICES[model])
    assert np.nanmean(np.abs(aligned - reference)) < 0.15
    square = np.vstack([MATRICES[model], [0, 0, 1]])[:3]
    near = square @ [[199.5, 200.5, 199.5], [149.5, 149.5, 150.5], [1, 1, 1]]
    near = near[:2] / near[2]
    assert found.stretch == pytest.approx(np.linalg.cond(near[:, 1:] - near[:, :1]), abs=1e-3)
    np.testing.assert_array_equal(kasane.warp(moving, found), aligned)
    tracked = kasane.Tracker(reference, model=model)(moving)
    np.testing.assert_allclose(tracked.matrix, found.matrix, rtol=1e-5)

    np.save(tmp_path / "a.npy", reference)
    np.save(tmp_path / "b.npy", moving)
    words = [program, "register", "a.npy", "b.npy", "--model", model, "-o", "c.npy", "--json"]
    report = json.loads(subprocess.check_output(words, cwd=tmp_path))
    np.testing.assert_allclose(report["matrix"], found.matrix, rtol=1e-5)
    np.testing.assert_allclose(np.load(tmp_path / "c.npy"), aligned, atol=0.01)
