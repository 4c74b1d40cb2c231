"""kasane stitch, on tiles that are cut at twice the size and averaged, to fall between pixels."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

WIDTH, HEIGHT = 160, 128


@pytest.fixture(scope="module")
def scene(assets):
    photo = np.asarray(Image.open(assets / "motorcycle_left.png").convert("L"), float)
    return np.block([[photo, photo[::-1, ::-1]], [np.roll(photo[::-1], 200, 1), photo[:, ::-1]]])


def halved(image):
    return image.reshape(image.shape[0] // 2, 2, -1, 2).mean(axis=(1, 3))


def cells(columns, rows, order="rows"):
    by_rows = order.endswith("rows")
    lines = [
        [(i, line) if by_rows else (line, i) for i in range(columns if by_rows else rows)]
        for line in range(rows if by_rows else columns)
    ]
    turned = [line[::-1] if "snake" in order and i % 2 else line for i, line in enumerate(lines)]
    return np.concatenate(turned)


def cut(kasane, scene, grid, overlap=0.15, spoil=lambda index, tile: tile):
    """The tiles' names, and their true corners."""
    jitter = np.random.default_rng(1).integers(0, 9, grid.shape)
    corners = np.round(2 * (1 - overlap) * grid * (WIDTH, HEIGHT)).astype(int) + jitter
    names = [f"tile{index:02}.tif" for index in range(len(grid))]
    for index, (x, y) in enumerate(corners):
        tile = spoil(index, halved(scene[y : y + 2 * HEIGHT, x : x + 2 * WIDTH]))
        tifffile.imwrite(kasane.folder / names[index], (200 * tile).astype(np.uint16))
    return names, corners / 2


def places(report):
    return np.array([[tile["x"], tile["y"]] for tile in report["tiles"]])


def errors(report, truth):
    off = places(report) - truth
    return np.hypot(*(off - np.median(off, axis=0)).T)


def inferred(report):
    return [index for index, tile in enumerate(report["tiles"]) if not tile["ok"]]


def test_a_grid_is_placed_and_drawn_between_pixels(kasane, scene, device):
    names, truth = cut(kasane, scene, cells(3, 2))
    report = kasane.json("stitch", *names, "--grid", "3x2", "--device", device, "-o", "out.tif")
    assert [tile["file"] for tile in report["tiles"]] == names
    assert report["device"] == device
    assert inferred(report) == []
    assert errors(report, truth).max() < 0.1
    assert list(places(report).min(axis=0)) == [0, 0]

    mosaic = tifffile.imread(kasane.folder / "out.tif")
    assert mosaic.dtype == np.uint16
    assert mosaic.shape == (report["height"], report["width"])
    x, y = (2 * truth.min(axis=0)).astype(int)
    # Smoothed, because no resampling can undo the tiles' aliasing.
    misfits = []
    for top, left in ((y, x), (y + 1, x), (y, x + 1)):
        expected = halved(scene[top:, left:][: 2 * mosaic.shape[0], : 2 * mosaic.shape[1]])
        misfits.append(
            np.abs(ndimage.gaussian_filter(mosaic / 200 - expected, 1))[9:-9, 9:-9].mean()
        )
    assert misfits[0] < min(misfits[1:]) / 5


@pytest.mark.parametrize("order", ["rows", "columns", "snake-rows", "snake-columns"])
def test_every_order(kasane, scene, order):
    names, truth = cut(kasane, scene, cells(4, 3, order))
    report = kasane.json("stitch", *names, "--grid", "4x3", "--order", order, "-o", "out.png")
    assert errors(report, truth).max() < 0.1


@pytest.mark.parametrize(("true", "given"), [(0.1, 0.1), (0.1, 0.3), (0.4, 0.1), (0.7, "auto")])
def test_the_overlap_is_measured(kasane, scene, true, given):
    names, truth = cut(kasane, scene, cells(4, 3), true)
    report = kasane.json("stitch", *names, "--grid", "4x3", "--overlap", given, "-o", "out.tif")
    assert inferred(report) == []
    assert errors(report, truth).max() < 0.1


@pytest.mark.parametrize("order", ["rows", "snake-columns"])
def test_a_sequence_needs_no_layout(kasane, scene, order):
    names, truth = cut(kasane, scene, cells(4, 3, order), 0.25)
    report = kasane.json("stitch", *names, "-o", "out.tif")
    assert inferred(report) == []
    assert errors(report, truth).max() < 0.1


def test_dust_on_the_sensor_does_not_hold_a_sequence_still(kasane, scene):
    dust = 1 - 0.9 * (np.random.default_rng(2).random((HEIGHT, WIDTH)) < 0.004)
    names, truth = cut(kasane, scene, cells(4, 1), 0.3, lambda _, tile: tile * dust)
    assert errors(kasane.json("stitch", *names, "-o", "out.tif"), truth).max() < 0.2


@pytest.mark.parametrize("layout", [("--grid", "4x3", "--order", "snake-rows"), ()])
@pytest.mark.parametrize("noise", [0, 9])
def test_a_blank_tile_is_placed_from_its_neighbours(kasane, scene, layout, noise):
    blank = np.random.default_rng(3).uniform(0, noise, (HEIGHT, WIDTH))
    grid = cells(4, 3, "snake-rows")
    names, truth = cut(kasane, scene, grid, 0.2, lambda i, tile: blank if i == 6 else tile)
    report = kasane.json("stitch", *names, *layout, "-o", "out.tif")
    assert inferred(report) == [6]
    assert np.delete(errors(report, truth), 6).max() < 0.1
    assert errors(report, truth)[6] < 6
    assert (
        "tile06.tif was inferred" in kasane.run("stitch", *names, *layout, "-o", "out.tif").stderr
    )


def test_a_repeating_pattern_goes_by_the_grid(kasane):
    cell = ndimage.gaussian_filter(
        np.random.default_rng(4).uniform(0, 255, (48, 48)), 2, mode="wrap"
    )
    names, truth = cut(kasane, np.tile(cell, (20, 30)), cells(3, 3), 0.2)
    report = kasane.json("stitch", *names, "--grid", "3x3", "--overlap", 0.2, "-o", "out.tif")
    assert errors(report, truth).max() < 0.1


def test_soft_features_are_found_in_noise(kasane):
    random = np.random.default_rng(6)
    soft = ndimage.gaussian_filter(random.normal(size=(600, 800)), 10)
    names, truth = cut(
        kasane,
        150 + 20 * soft / soft.std(),
        cells(3, 2),
        0.4,
        lambda _, tile: tile + random.normal(0, 10, tile.shape),
    )
    report = kasane.json("stitch", *names, "--grid", "3x2", "-o", "out.tif")
    assert inferred(report) == []
    assert errors(report, truth).max() < 0.5


def test_without_any_match_the_tiles_stay_on_the_grid(kasane, scene):
    names, _ = cut(kasane, 0 * scene, cells(2, 2))
    report = kasane.json(
        "stitch", *names, "--grid", "2x2", "--overlap", 0.25, "-o", "out.tif", status=3
    )
    assert inferred(report) == [0, 1, 2, 3]
    assert places(report).tolist() == [[0, 0], [120, 0], [0, 96], [120, 96]]


def test_a_change_of_brightness_leaves_no_seam(kasane, scene):
    names, _ = cut(kasane, scene / 8, cells(2, 1), 0.3)
    kasane.run("stitch", *names, "-o", "even.tif")
    cut(kasane, scene / 8, cells(2, 1), 0.3, lambda index, tile: tile + 100 * index)
    kasane.run("stitch", *names, "-o", "uneven.tif")
    even, uneven = (tifffile.imread(kasane.folder / name) for name in ("even.tif", "uneven.tif"))
    ramp = (uneven[HEIGHT // 2] - even[HEIGHT // 2].astype(float)) / 200
    assert ramp[[0, -1]] == pytest.approx([0, 100], abs=0.1)
    assert np.abs(np.diff(ramp)).max() < 3


def test_transparent_pixels_are_left_out(kasane, assets):
    photo = np.array(Image.open(assets / "coffee.png").convert("RGBA"))
    left, right = photo[:, :350].copy(), photo[:, 250:]
    left[100:150, 280:330] = 0
    Image.fromarray(left).save(kasane.folder / "left.png")
    Image.fromarray(right).save(kasane.folder / "right.png")
    kasane.run("stitch", "left.png", "right.png", "-o", "out.png")
    assert np.array_equal(Image.open(kasane.folder / "out.png"), photo)


def test_a_team_of_threads_finds_what_one_does(kasane):
    scene = np.random.default_rng(6).uniform(0, 1, (560, 560)).astype(np.float32)
    names = [f"tile{index:02}.tif" for index in range(25)]
    for name, (column, row) in zip(names, cells(5, 5), strict=True):
        tifffile.imwrite(kasane.folder / name, scene[row * 100 :, column * 100 :][:128, :128])
    for threads in (1, 3):
        kasane.run("stitch", *names, "--grid", "5x5", "--threads", threads, "-o", f"{threads}.tif")
    alone, together = (tifffile.imread(kasane.folder / f"{threads}.tif") for threads in (1, 3))
    assert np.array_equal(alone, together)
    assert np.allclose(alone, scene[:528, :528], atol=0.02)


def test_a_mosaic_larger_than_memory_is_streamed(kasane):
    scene = np.random.default_rng(5).uniform(0, 1, (6000, 900)).astype(np.float32)
    names = []
    for index, (column, row) in enumerate(cells(3, 20)):
        names.append(f"tile{index:02}.tif")
        tifffile.imwrite(kasane.folder / names[-1], scene[row * 280 :, column * 280 :][:320, :320])
    flags = ("--grid", "3x20", "--max-memory", "12M", "--threads", 16)
    kasane.run("stitch", *names, *flags, "-o", "out.tif")
    with tifffile.TiffFile(kasane.folder / "out.tif") as file:
        assert not (file.pages[0].is_tiled or file.is_bigtiff)  # ImageJ opens neither
        assert file.pages[0].nbytes > 12 << 20
        assert np.array_equal(file.asarray(), scene[:5640, :880])


@pytest.mark.parametrize(
    ("flags", "status", "saying"),
    [
        (("--grid", "3x2"), 2, "has 6 tiles, but 4 are given"),
        (("--grid", "four"), 2, "such as 5x4"),
        (("--grid", "2x2", "--overlap", "10"), 2, "overlap must be"),
        (("--overlap", "0.1"), 2, "needs a grid"),
        (("--pixel-size", "2"), 2, "--positions"),
        (("absent.tif",), 1, "absent.tif"),
        (("--max-memory", "100K"), 1, "max-memory"),
        (("--positions-out", "tile00.tif"), 2, "would replace"),
        (("--positions-out", "absent/places.csv"), 1, "absent/places.csv"),
    ],
)
def test_mistakes_are_named(kasane, scene, flags, status, saying):
    names, _ = cut(kasane, scene, cells(2, 2))
    kasane.fails("stitch", *names, *flags, "-o", "out.tif", status=status, saying=saying)
