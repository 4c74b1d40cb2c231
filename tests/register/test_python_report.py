"""What kasane.register() reports beside the motion in the plane."""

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
