"""Two real Pléiades pairs."""

import numpy as np
import pytest
from conftest import bands, heights_over


def test_reunion_agrees_with_s2p(kasane, data, tmp_path):
    folder = data / "satellite/reunion"
    report = kasane.json("dem", folder / "img_01.tif", folder / "img_02.tif", "-o", "dem.tif")
    assert (report["crs"], report["resolution"]) == ("EPSG:32740", 0.5)
    assert report["pointing_error"] == pytest.approx(0.7, abs=0.1)
    theirs = bands(folder / "ref_dsm.tif")[0]
    apart = heights_over(tmp_path / "dem.tif", folder / "ref_dsm.tif") - theirs
    apart = apart[np.isfinite(apart)]
    assert apart.size >= 0.95 * np.isfinite(theirs).sum()
    assert abs(np.median(apart)) <= 0.2
    assert 1.4826 * np.median(abs(apart - np.median(apart))) <= 0.35


@pytest.mark.parametrize("order", [1, -1])
def test_ventoux_lies_at_the_heights_of_its_tie_points(kasane, data, tmp_path, order):
    images = sorted((data / "satellite/ventoux").glob("*_image.tif"))[::order]
    report = kasane.json("dem", *images, "-o", "dem.tif")
    assert report["pointing_error"] == pytest.approx(4.8, abs=0.15)
    heights = bands(tmp_path / "dem.tif")
    assert np.isfinite(heights).sum() > 60_000
    assert np.nanpercentile(heights, [1, 97]) == pytest.approx([512, 562], abs=4)
    assert 500 < report["lowest"] < report["highest"] < 580
