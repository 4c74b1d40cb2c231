"""Shading, exposure, distortion and further cycles."""

import kasane as ks
import numpy as np
import pytest
import slides
import tifffile
from numpy.testing import assert_allclose
from slides import places

GRID, TILE = (4, 3), (192, 256)
SHADING = slides.vignette(TILE, 0.3, (0.1, -0.05))


@pytest.fixture(scope="module")
def scene():
    return slides.specimen(slides.size_for(GRID, TILE), 2, seed=1)


def stitched(scan, **options):
    return ks.stitch(scan.tiles, axes="CYX", positions=scan.stage, **options)


def shading_left(scan, mosaic, scene, offset=0):
    origin = np.median(scan.corners - places(mosaic), axis=0)
    pairs = zip(mosaic.image, scene, strict=True)
    return max(slides.shading_left(band - float(offset), truth, origin) for band, truth in pairs)


def test_flat_and_dark_frames(kasane, scene, device):
    """Each channel has its own, and no polynomial is like them."""
    flats = np.array([SHADING, SHADING[::-1]]) * np.where(np.arange(256) // 40 % 2, 0.8, 1)
    dark = np.where(np.arange(192)[:, None] // 30 % 2, 900, 300) * np.ones(TILE)
    scan = slides.scan(scene, GRID, TILE, shading=flats, dark=dark)
    scan.save(kasane.folder / "s.ome.tif")
    tifffile.imwrite(kasane.folder / "flat.tif", (20000 * flats + dark).astype("u2"))
    tifffile.imwrite(kasane.folder / "dark.tif", dark.astype("u2"))
    tifffile.imwrite(kasane.folder / "profile.tif", flats.astype("f4"))
    mosaic = stitched(scan, flat=flats, dark=dark, device="cpu")
    assert shading_left(scan, mosaic, scene) < 0.015
    ks.stitch(
        kasane.folder / "s.ome.tif", flat=flats, dark=dark, positions_out=kasane.folder / "p.csv"
    )
    for name, level in ("flat.tif", flats[0].mean()), ("profile.tif", 1):
        flags = "--flat", name, "--dark", "dark.tif", "--device", device, "-o", "m.tif"
        kasane.run("stitch", "--positions", "p.csv", "--no-align", *flags)
        assert_allclose(tifffile.imread(kasane.folder / "m.tif"), level * mosaic.image, 2e-3, 3)


@pytest.mark.parametrize("offset", [0, 2000])
def test_shading_is_estimated_for_each_channel(scene, offset):
    bell = 0.65 ** (1 - slides.vignette(TILE, 1))
    scan = slides.scan(scene, GRID, TILE, shading=np.array([SHADING, bell]), dark=offset)
    assert shading_left(scan, stitched(scan), scene, offset) > 0.15
    assert shading_left(scan, stitched(scan, flat="auto"), scene, offset) < 0.02


def test_a_clipped_channel_is_named(scene):
    scan = slides.scan(scene * np.array([[[1]], [[1000]]]), (2, 1), TILE)
    with pytest.warns(ks.KasaneWarning, match="channel 1 is black or clipped"):
        assert stitched(scan, flat="auto", channel=0).image[1, 50, 50] == 65535


def test_colour_is_corrected_and_alpha_is_not(assets):
    photo = np.asarray(ks.imread(assets / "coffee.png"), float)
    corners = [(x, y) for y in (0, 150) for x in (0, 170, 340)]
    light = [photo[y : y + 192, x : x + 256] * SHADING[..., None] * 0.8 for x, y in corners]
    tiles = [np.dstack([tile.round(), np.full(TILE, 255)]).astype("u1") for tile in light]
    image = ks.stitch(tiles, positions=corners, align=False, flat="auto", alpha=True).image
    assert_allclose(image[..., :3], 0.8 * SHADING.mean() * photo[:342, :596], 0.02, 1.5)
    assert (image[..., 3] == 255).all()


def test_even_tiles_stay_as_they_are(scene):
    scan = slides.scan(scene, GRID, TILE)
    corrected = stitched(scan, flat="auto", distortion="auto")
    assert corrected.distortion == 0
    assert_allclose(corrected.image, stitched(scan).image, 0.01, 1)


@pytest.mark.parametrize("exposures", [0.97 ** np.arange(12), 1 + 0.2 * np.cos(np.arange(12) ** 2)])
def test_exposure_is_evened_out(scene, exposures):
    scan = slides.scan(scene, GRID, TILE, exposures=exposures)
    assert shading_left(scan, stitched(scan), scene) > 0.1
    assert shading_left(scan, stitched(scan, even_exposure=True), scene) < 0.02


def test_each_time_has_its_own_exposures(scene):
    flicker = 1 + 0.2 * np.cos(np.arange(12) ** 2)
    scans = [slides.scan(scene[:1], GRID, TILE, exposures=e) for e in (flicker, 1 / flicker)]
    movie = np.stack([scan.tiles[:, 0] for scan in scans], 1)
    mosaic = ks.stitch(movie, axes="TYX", positions=scans[0].stage, even_exposure=True)
    assert shading_left(scans[0], mosaic, scene[[0, 0]]) < 0.02


@pytest.mark.parametrize("distortion", [-0.02, 0.008])
def test_distortion_is_estimated(scene, distortion):
    scan = slides.scan(scene[:1], GRID, TILE, distortion=distortion)
    mosaic = stitched(scan, distortion="auto")
    assert mosaic.distortion == pytest.approx(distortion, abs=5e-4)
    assert scan.errors(places(mosaic)).max() < 0.1
    assert slides.worst_shift(scene[0], mosaic.image, (scan.corners - places(mosaic)).mean(0)) < 0.1
    assert_allclose(stitched(scan, distortion=mosaic.distortion).image, mosaic.image, atol=1)


@pytest.mark.parametrize(("angle", "shift"), [(0.5, 14 - 9j), (-4, 90 + 60j)])
def test_a_further_cycle_lies_on_the_first(kasane, scene, angle, shift):
    """Only their first channels are alike."""
    other = np.array([0.6 * scene[0], scene[1, ::-1]])
    slides.scan(scene, GRID, TILE, shading=SHADING).save(kasane.folder / "1.ome.tif")
    moved = {"seed": 2, "shading": SHADING, "angle": angle, "shift": shift}
    slides.scan(other, GRID, TILE, **moved).save(kasane.folder / "2.ome.tif")
    kasane.run("stitch", "1.ome.tif", "-o", "a.ome.tif")
    again = "stitch", "2.ome.tif", "--channel", "DAPI", "--align-to", "a.ome.tif"
    report = kasane.json(*again, "--positions-out", "p.csv", "-o", "b.ome.tif")
    assert report["matched"] == 12
    assert report["angle"] == pytest.approx(angle, abs=0.005)
    kasane.run(*again, "--positions", "p.csv", "--no-align", "-o", "c.ome.tif")
    first, second, redrawn = (tifffile.imread(kasane.folder / f"{name}.ome.tif") for name in "abc")
    assert first.shape == second.shape
    assert slides.worst_shift(first[0], second[0]) < 0.1
    assert np.mean(np.abs(redrawn - second.astype(int)) > 1) < 1e-5  # where a tile just ends
    saved = "--positions", "p.csv", "--no-align", "-o", "d.tif"
    kasane.fails("stitch", *saved, status=2, saying="--align-to")


def test_a_budget_has_only_the_middle_of_a_tile_sought(scene):
    scan = slides.scan(scene[:1], (1, 1), (500, 800), angle=0.5)
    mosaic = stitched(scan, align_to=scene[0], max_memory="20M")
    assert slides.worst_shift(scene[0], mosaic.image) < 0.1


def test_another_slide_is_not_taken_for_the_first(scene):
    scan = slides.scan(scene[:1], GRID, TILE)
    with pytest.warns(ks.KasaneWarning, match="12 of 12 tiles were not found"):
        assert not stitched(scan, align_to=scene[0, ::-1]).ok
