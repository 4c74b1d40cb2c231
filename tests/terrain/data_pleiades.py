"""Real Pléiades pairs, and a triplet."""

import numpy as np
import pytest
import rasterio
from conftest import bands, heights_over

# East and north, half the side in cells, and the height over the street.
ROOFS = [
    (315438.75, 4161770.75, 16, 38),
    (315469.75, 4161769.25, 16, 38),
    (315501.25, 4161871.25, 9, 30),
]


def against(path, reference):
    """The median and the NMAD of the differences, and the share of the reference's cells."""
    theirs = bands(reference)[0]
    apart = heights_over(path, reference) - theirs
    apart = apart[np.isfinite(apart)]
    median = np.median(apart)
    return median, 1.4826 * np.median(abs(apart - median)), apart.size / np.isfinite(theirs).sum()


def test_reunion_agrees_with_s2p(kasane, data, tmp_path):
    folder = data / "satellite/reunion"
    report = kasane.json("dem", folder / "img_01.tif", folder / "img_02.tif", "-o", "dem.tif")
    assert (report["crs"], report["resolution"]) == ("EPSG:32740", 0.5)
    assert report["pointing_error"] == pytest.approx(0.7, abs=0.1)
    median, nmad, share = against(tmp_path / "dem.tif", folder / "ref_dsm.tif")
    assert share >= 0.99
    assert abs(median) <= 0.2
    assert nmad <= 0.35


def test_the_marseille_triplet_agrees_with_s2p(kasane, data, tmp_path):
    folder = data / "satellite/marseille"
    images = sorted(folder.glob("img_*.tif"))
    for options, bias in (([], 0.2), (["--align-to", folder / "ref_dsm.tif"], 0.05)):
        assert kasane.json("dem", *images, "-o", "dem.tif", *options)["disagreement"] < 1
        median, nmad, share = against(tmp_path / "dem.tif", folder / "ref_dsm.tif")
        assert share >= 0.995
        assert abs(median) < bias
        assert nmad <= 0.5


def test_the_towers_of_turkey_have_their_roofs(kasane, data, tmp_path):
    report = kasane.json("dem", *sorted((data / "satellite/turkey").glob("*.tif")), "-o", "dem.tif")
    assert report["pointing_error"] < 0.1
    with rasterio.open(tmp_path / "dem.tif") as file:
        heights = file.read(1)
        for east, north, half, height in ROOFS:
            row, column = file.index(east, north)
            roof = heights[row - half : row + half, column - half : column + half]
            ground = np.nanpercentile(heights[row - 60 : row + 60, column - 60 : column + 60], 25)
            assert np.isfinite(roof).mean() >= 0.8
            assert np.nanmedian(roof) - ground == pytest.approx(height, abs=2)


@pytest.mark.parametrize("order", [1, -1])
def test_ventoux_lies_at_the_heights_of_its_tie_points(kasane, data, tmp_path, order):
    images = sorted((data / "satellite/ventoux").glob("*_image.tif"))[::order]
    report = kasane.json("dem", *images, "-o", "dem.tif")
    assert report["pointing_error"] == pytest.approx(4.8, abs=0.15)
    heights = bands(tmp_path / "dem.tif")
    assert np.isfinite(heights).sum() > 60_000
    assert np.nanpercentile(heights, [1, 97]) == pytest.approx([512, 562], abs=4)
    assert 500 < report["lowest"] < report["highest"] < 580
