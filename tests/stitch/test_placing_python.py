"""Where tiles are placed when the layout is unknown or wrong, or the scene invites a mistake."""

import sys
import time
from pathlib import Path

import kasane as ks
import numpy as np
import pytest
import tifffile
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[2] / "bench/peers"))

from stitch_scans import errors_of_ok, scan, spots, texture

pytestmark = pytest.mark.filterwarnings("ignore:the place of")

WIDTH, HEIGHT = 120, 80


def grid_of(columns, rows, step=(100, 64)):
    return np.array([(column, row) for row in range(rows) for column in range(columns)]) * step


def cut(corners, seed=0):
    """Tiles of a rich texture within 2 pixels of those corners, and their true places."""
    random = np.random.default_rng(seed)
    truth = (corners - corners.min(axis=0) + random.uniform(0, 4, corners.shape)).astype(int)
    scene = texture(random, tuple(np.add(truth.max(axis=0)[::-1], (HEIGHT, WIDTH))), 1.2)
    return [scene[y : y + HEIGHT, x : x + WIDTH] for x, y in truth], truth


def assert_placed(mosaic, truth, within=0.1):
    errors = errors_of_ok(mosaic.tiles, truth)
    assert len(errors) == len(truth)
    assert errors.max() < within


@pytest.mark.parametrize(
    ("kind", "seed", "least_ok"),
    [
        ("sparse", 0, 11),
        ("sparse", 4, 20),
        ("sparse", 3006, 0),
        ("round", 3, 12),
        ("dust", 0, 12),
        ("dust", 4044, 16),
        ("repeating", 4, 12),
        ("repeating", 9, 0),
        ("repeating", 2043, 0),
        ("ruled", 1, 8),
        ("ruled", 1049, 4),
    ],
)
def test_no_tile_that_is_ok_is_out_of_place(kind, seed, least_ok):
    tiles, truth, layouts = scan(kind, seed)
    for layout in layouts.values():
        errors = errors_of_ok(ks.stitch(tiles, device="cpu", **layout).tiles, truth)
        assert len(errors) >= least_ok
        assert errors.max(initial=0) < 1


@pytest.mark.parametrize("count", [20, 18])
@pytest.mark.parametrize("snakes", [False, True])
def test_a_sequence_is_found_to_be_a_grid(count, snakes):
    corners = grid_of(5, 4).reshape(4, 5, 2)
    if snakes:
        corners[1::2] = corners[1::2, ::-1]
    tiles, truth = cut(corners.reshape(-1, 2)[:count])
    mosaic = ks.stitch(tiles)
    assert mosaic.grid == (5, 4, "snake-rows" if snakes else "rows")
    assert_placed(mosaic, truth)


def test_rows_of_unlike_lengths_are_joined():
    spans = [(2, 5), (1, 6), (0, 7), (0, 7), (1, 7), (2, 4)]
    cells = [(column, row) for row, span in enumerate(spans) for column in range(*span)]
    tiles, truth = cut(np.array(cells) * (100, 64))
    assert_placed(ks.stitch(tiles), truth)


def test_the_work_grows_with_the_tiles():
    seconds = []
    for side in (8, 24):
        tiles, truth = cut(grid_of(side, side))
        start = time.process_time()
        mosaic = ks.stitch(tiles, threads=1, device="cpu")
        seconds.append(time.process_time() - start)
        assert_placed(mosaic, truth)
    assert seconds[1] < 2 * 9 * seconds[0]


@pytest.mark.parametrize(
    ("across", "down", "names"),
    [
        (1, -1j, ("right", "up")),
        (-1, 1j, ("left", "down")),
        (-1, -1j, ("left", "up")),
        (1j, 1, ("down", "right")),
        (-1j, 1, ("up", "right")),
        (1j, -1, ("down", "left")),
        (-1j, -1, ("up", "left")),
    ],
)
@pytest.mark.parametrize("given", ["positions", "grid"])
def test_the_stage_is_found_from_the_overlaps(across, down, names, given):
    stage = grid_of(4, 3, (100, 64) if across.real else (64, 100))
    turned = (stage @ (across, down)) * np.exp(1j * np.radians(2))
    tiles, truth = cut(np.stack([turned.real, turned.imag], 1))
    with pytest.warns(Warning, match="flipped" if across.real else "swapped"):
        mosaic = ks.stitch(tiles, **{given: stage if given == "positions" else (4, 3)})
    assert_placed(mosaic, truth)
    assert mosaic.stage[:2] == names
    assert mosaic.stage.angle == pytest.approx(2, abs=0.5)


def test_dust_alone_places_no_tile():
    """Two specks lie a step apart, so every pair of neighbours matches, and every loop closes."""
    random = np.random.default_rng(0)
    dust = np.zeros((HEIGHT, WIDTH), np.float32)
    dust[:16, :20] = dust[:16, 100:] = dust[64:, :20] = spots(random, (16, 20), 6, (1, 1))
    tiles = [dust * random.uniform(50, 200) + random.normal(size=dust.shape) for _ in range(9)]
    for count, layout in ((9, {}), (9, {"grid": (3, 3)}), (2, {"positions": grid_of(2, 1)})):
        assert not any(tile.ok for tile in ks.stitch(tiles[:count], **layout).tiles)


def test_large_soft_marks_are_matched_with_uneven_steps():
    random = np.random.default_rng(3)
    paper = 200 - 60 * spots(random, (420, 1700), 70, (12, 24))
    truth = np.array([(0, 5), (150, 30), (450, 12), (620, 0), (900, 22), (1180, 9)])
    tiles = [paper[y:, x:][:384, :512] + random.normal(0, 3, (384, 512)) for x, y in truth]
    for layout in ({}, {"grid": (6, 1)}):
        assert_placed(ks.stitch(tiles, device="cpu", **layout), truth, within=1)


def test_a_tile_that_is_not_ok_is_blended():
    tiles, truth = cut(grid_of(3, 1))
    tiles[2] = np.full_like(tiles[2], 1000)
    mosaic = ks.stitch(tiles, positions=truth)
    assert [tile.ok for tile in mosaic.tiles] == [True, True, False]
    assert np.abs(np.diff(mosaic.image[HEIGHT // 2])).max() < 100


def test_the_picture_shows_each_seam(tmp_path):
    tiles, _ = cut(grid_of(3, 2))
    tiles[5] = np.zeros_like(tiles[5])
    mosaic = ks.stitch(tiles, grid=(3, 2), layout_out=tmp_path / "layout.png")
    picture = np.asarray(Image.open(tmp_path / "layout.png"), int)
    scale = (picture.shape[1] - 24) / mosaic.shape[1]
    middles = 12 + scale * np.array([(t.x + WIDTH / 2, t.y + HEIGHT / 2) for t in mosaic.tiles])
    assert len(mosaic.seams) == 7
    for seam in mosaic.seams:
        assert seam.ok == (seam.second != 5) == (seam.residual < 0.05)
        x, y = np.round(0.75 * middles[seam.first] + 0.25 * middles[seam.second]).astype(int)
        red, green, _ = picture[y, x]
        assert (green - red > 100) == seam.ok


@pytest.fixture(scope="module")
def volumes():
    """Four tiles of 16 slices, at halves of slices, and their corners as x, y and z."""
    scene = 1000 + 200 * texture(np.random.default_rng(1), (44, 150, 190), (3, 1.2, 1.2))
    truth = np.array([(0, 2, 0), (82, 0, 3), (3, 61, 5.5), (80, 64, 2)])
    tiles = [scene[int(2 * z) :: 2, int(y) :, int(x) :][:16, :84, :104] for x, y, z in truth]
    return [tile.astype(np.uint16) for tile in tiles], truth, scene[::2]


def test_volumes_are_placed_and_drawn_in_z(volumes):
    tiles, truth, scene = volumes
    mosaic = ks.stitch(tiles, grid=(2, 2), axes="ZYX")
    assert [tile.ok for tile in mosaic.tiles] == [True] * 4
    assert np.abs([(t.x, t.y, t.z) for t in mosaic.tiles] - truth).max() < 0.1
    assert len(mosaic.image) in (21, 22)
    assert np.abs(mosaic.image[6:16, 4:140, 4:180] - scene[6:16, 4:140, 4:180]).mean() < 5
    assert not mosaic.image[:2, :50, 110:].any()


@pytest.mark.parametrize("table", ["places.csv", "places.txt"])
def test_saved_places_keep_z(kasane, volumes, table):
    tiles, truth, _ = volumes
    names = [f"{index}.tif" for index in range(4)]
    for name, tile in zip(names, tiles, strict=True):
        tifffile.imwrite(kasane.folder / name, tile, imagej=True, metadata={"axes": "ZYX"})
    report = kasane.json("stitch", *names, "-o", "a.ome.tif", "--positions-out", table)
    assert [tile["z"] for tile in report["tiles"]] == pytest.approx(truth[:, 2], abs=0.1)
    kasane.run("stitch", "--positions", table, "--no-align", "-o", "b.ome.tif")
    first, second = (tifffile.imread(kasane.folder / f"{name}.ome.tif") for name in "ab")
    np.testing.assert_allclose(first, second, atol=1)
