"""Two Sentinel-2 crops, ten days apart, whose georeferencing disagrees by about two pixels."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window
from scipy import ndimage, optimize


def fine_detail(image):
    return ndimage.gaussian_filter(image, 0.7) - ndimage.gaussian_filter(image, 3)


@pytest.fixture(scope="module")
def offset(data):
    """In metres: where the detail of the overlap correlates best, by SciPy alone."""
    with rasterio.open(data / "sentinel/may.tif") as may:
        first = fine_detail(may.read(1)[100:, :550].astype(float))
    with rasterio.open(data / "sentinel/june.tif") as june:
        second = fine_detail(june.read(1)[:600, 150:].astype(float))
    spectrum, inner = np.fft.fft2(second), np.s_[20:-20, 20:-20]

    def misfit(shift):
        back = np.fft.ifft2(ndimage.fourier_shift(spectrum, -shift)).real
        return -np.corrcoef(first[inner].ravel(), back[inner].ravel())[0, 1]

    down, right = optimize.minimize(misfit, [1.5, -1], method="Powell", tol=1e-3).x
    return 10 * right, -10 * down


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:32632", "EPSG:4326", "EPSG:3857"])
def test_the_offset_is_found_and_corrected(kasane, data, tmp_path, offset, program, crs):
    if crs != "EPSG:32633" and not program.with_name("kasane-dem").exists():
        pytest.skip("built without GDAL")
    exactly = dict(crs=crs, resampling=Resampling.cubic, tolerance=1e-6, nodata=0)
    with (
        rasterio.open(data / "sentinel/june.tif") as june,
        WarpedVRT(june, **exactly) as warped,
        rasterio.open(tmp_path / "b.tif", "w", **warped.meta | {"driver": "GTiff"}) as file,
    ):
        file.write(warped.read())
    may = data / "sentinel/may.tif"
    for resample in "--resample", "--no-resample":
        found = kasane.json("register", may, "b.tif", resample, "-o", "c.tif")
        assert (found["map_dx"], found["map_dy"]) == pytest.approx(offset, abs=0.7)
        left = kasane.json("register", may, "c.tif")
        assert (left["map_dx"], left["map_dy"]) == pytest.approx((0, 0), abs=0.4)


def test_a_thin_strip_does_not_slide_along_an_edge(kasane, data, tmp_path):
    """These eight columns match a little at the wrong place, and nowhere else."""
    x, y = 287, 24
    cuts = {"may": (x - 192, y + 100, 0, 0), "june": (x + 150, y, -47.6, -13.5)}
    for name, (left, top, east, north) in cuts.items():
        with rasterio.open(data / f"sentinel/{name}.tif") as scene:
            window = Window(left, top, 200, 300)
            label = (
                Affine.translation(east, north) @ scene.transform @ Affine.translation(left, top)
            )
            cut = scene.meta | dict(width=200, height=300, transform=label)
            with rasterio.open(tmp_path / f"{name}.tif", "w", **cut) as file:
                file.write(scene.read(window=window))
    kasane.run("register", "may.tif", "june.tif", status=3)
