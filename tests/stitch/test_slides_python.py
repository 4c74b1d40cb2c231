"""From a scan to a slide: the layout that the files give, and the pyramids."""

import dataclasses
import itertools
import json

import kasane as ks
import numpy as np
import omeschema
import pytest
import slides
import tifffile
import xmlschema
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from slides import NAMES, PIXEL, places

GRID, TILE = (4, 3), (192, 256)


@pytest.fixture(scope="module")
def scene():
    return slides.specimen(slides.size_for(GRID, TILE), 5)


@pytest.fixture(scope="module")
def scan(scene):
    return slides.scan(scene, GRID, TILE, shading=slides.vignette(TILE))


@pytest.fixture(scope="module")
def schema():
    return xmlschema.XMLSchema(omeschema.get_ome_schema_path(), allow="local")


def halved(image):
    even = np.pad(image, [(0, 0), (0, image.shape[1] % 2), (0, image.shape[2] % 2)], "edge")
    return np.nanmean(even.reshape(len(even), even.shape[1] // 2, 2, -1, 2), (2, 4))


def test_a_scan_becomes_a_slide(kasane, scene, scan, schema):
    scan.save(kasane.folder / "scan.ome.tif")
    flags = "--channel", "FITC", "--flat", "auto", "-o", "slide.ome.tif"
    report = kasane.json("stitch", "scan.ome.tif", *flags)
    assert [tile["series"] for tile in report["tiles"]] == list(range(12))
    assert scan.errors(places(report)).max() < 0.1
    with tifffile.TiffFile(kasane.folder / "slide.ome.tif") as file:
        schema.validate(file.ome_metadata)
        assert 'PhysicalSizeXUnit="µm"' in file.ome_metadata  # Bio-Formats cannot read &#181;
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        levels = [level.asarray() for level in file.series[0].levels]
        assert all(level.keyframe.is_tiled for level in file.series[0].levels)
    assert [channel["Name"] for channel in pixels["Channel"]] == NAMES
    assert pixels["PhysicalSizeX"] == pixels["PhysicalSizeY"] == PIXEL
    assert pixels["Plane"][0]["PositionX"] == pytest.approx(
        9000 - PIXEL * places(report)[0, 0], abs=PIXEL
    )
    assert len(levels) == 3
    for finer, coarser in itertools.pairwise(levels):
        assert_allclose(coarser, halved(finer), atol=0.5)
    origin = np.median(scan.corners - places(report), axis=0)
    for drawn, truth in zip(levels[0], scene, strict=True):
        assert slides.shading_left(drawn, truth, origin) < 0.02
    assert_array_equal(ks.imread(kasane.folder / "slide.ome.tif", pyramid_level=2), levels[2])


@pytest.mark.parametrize(
    ("unit", "factor"), [("mm", 1e-3), ("reference frame", 1), ("pixel", 1 / PIXEL)]
)
def test_positions_have_units(tmp_path, scan, unit, factor):
    mosaic = ks.stitch(scan.save(tmp_path / "s.ome.tif", unit, factor), align=False)
    assert_allclose(places(mosaic), scan.stage, atol=1e-6)
    assert mosaic.series == list(range(12))


def test_every_time_and_slice_is_drawn_within_a_budget(kasane, scan, schema):
    gains = np.arange(1, 5).reshape(2, 2, 1, 1, 1)
    tiles = scan.tiles[:, None, None, :2] // gains.astype("u2")
    dataclasses.replace(scan, tiles=tiles).save(kasane.folder / "s.ome.tif", compression="zlib")
    report = kasane.json("stitch", "s.ome.tif", "--max-memory", "8M", "-o", "m.ome.tif")
    with tifffile.TiffFile(kasane.folder / "m.ome.tif") as file:
        schema.validate(file.ome_metadata)
        assert file.series[0].axes == "TZCYX"
        image = file.asarray()
        assert_allclose(file.series[0].levels[1].asarray()[1, 1], halved(image[1, 1]), atol=0.5)
    plain = ks.stitch(scan.tiles[:, :2], axes="CYX", positions=places(report), align=False).image
    assert_allclose(image, plain / gains, atol=3)


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_plain_tiles_make_a_pyramid_too(tmp_path, assets, schema, dtype):
    photo = ks.imread(assets / "coffee.png")[:399, :599]
    photo = photo if dtype == "u1" else np.asarray(photo[..., 0], dtype)
    pair = [photo[:, :350], photo[9:, 250:]]
    given = {"positions": [(0, 0), (250, 9)], "align": False}
    ks.stitch(pair, out=tmp_path / "m.ome.tif", **given)
    with tifffile.TiffFile(tmp_path / "m.ome.tif") as file:
        schema.validate(file.ome_metadata)
        fine, coarse = (np.atleast_3d(level.asarray()) for level in file.series[0].levels[:2])
    assert_array_equal(fine.squeeze(), ks.stitch(pair, **given).image)
    assert_allclose(np.moveaxis(coarse, 2, 0), halved(np.moveaxis(fine, 2, 0)), atol=0.5)


def test_the_label_is_no_tile(kasane, scan):
    label = np.zeros((1, 1, 50, 70), "u2")
    tiles = [*label, *scan.tiles[:, :1]]
    mixed = slides.Scan(tiles, scan.corners, np.vstack([[-9000 / PIXEL] * 2, scan.stage]))
    mixed.save(kasane.folder / "s.ome.tif")
    done = kasane.run("stitch", "s.ome.tif", "-o", "m.tif", "--json")
    assert "1 of its 13 series" in done.stderr
    assert scan.errors(places(json.loads(done.stdout))).max() < 0.1


def test_files_bring_their_own_positions(tmp_path, scan):
    order = np.random.default_rng(0).permutation(12)
    for i in order:
        slides.Scan(scan.tiles[i, None, :1], None, scan.stage[i, None]).save(
            tmp_path / f"{i}.ome.tif"
        )
    mosaic = ks.stitch([tmp_path / f"{i}.ome.tif" for i in order], align=False)
    assert_allclose(places(mosaic), scan.stage[order], atol=1e-6)


def test_a_set_with_a_file_for_each_position(kasane, scan):
    def image(i, x, y):
        return (
            f'<Image ID="Image:{i}"><StageLabel Name="p" X="{x}" Y="{y}"/><Pixels ID="Pixels:{i}" '
            'DimensionOrder="XYCZT" Type="uint16" SizeX="256" SizeY="192" SizeC="2" SizeZ="1" '
            'SizeT="1" PhysicalSizeX="1" PhysicalSizeY="1"><TiffData IFD="0" PlaneCount="2">'
            f'<UUID FileName="p{i}.ome.tif">urn:uuid:{i}</UUID></TiffData></Pixels></Image>'
        )

    text = f"<OME>{''.join(image(i, *place) for i, place in enumerate(scan.stage))}</OME>"
    names = [f"p{i}.ome.tif" for i in range(12)]
    for name, tile in zip(names, scan.tiles, strict=True):
        tifffile.imwrite(kasane.folder / name, tile[:2], description=text, metadata=None)
    for given in (names[3:4], sorted(names)):
        assert scan.errors(places(kasane.json("stitch", *given, "-o", "m.tif"))).max() < 0.1
    kasane.fails("stitch", names[0], "-o", names[7], saying="would replace an input")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("s_r{row}_c{col}.tif", ()),
        ("c1_TileX{col:03}Y{row:03}.tif", ()),
        ("Pos_{col}_{row}_a.tif", ("--names", "Pos_{col}_{row}")),
        ("t1_p{n}.tif", ("--grid", "4x3")),
    ],
)
def test_names_tell_the_cells_of_a_grid_with_holes(kasane, scan, name, flags):
    kept = [1, 2, 3, 4, 6, 7, 8, 9, 10]
    names = {name.format(col=i % 4 + 8, row=i // 4, n=i + 1): i for i in kept}
    for file, i in names.items():
        tifffile.imwrite(kasane.folder / file, scan.tiles[i, 0])
    report = kasane.json("stitch", *sorted(names), *flags, "-o", "m.tif")
    found = dataclasses.replace(scan, corners=scan.corners[[names[n] for n in sorted(names)]])
    assert report["matched"] == len(kept)
    assert found.errors(places(report)).max() < 0.1


@pytest.mark.parametrize("grid", [None, GRID])
@pytest.mark.parametrize("name", ["t{}.tif", "Pos{}/image.tif"])
def test_numbers_that_are_sorted_as_text(tmp_path, scan, name, grid):
    paths = [tmp_path / name.format(i + 1) for i in range(len(scan.tiles))]
    for path, tile in zip(paths, scan.tiles, strict=True):
        path.parent.mkdir(exist_ok=True)
        tifffile.imwrite(path, tile[0])
    for key in str, lambda path: str(path).replace(".", "").replace("/", ""):  # as locales sort
        mosaic = ks.stitch(sorted(paths, key=key), grid=grid)
        assert [tile.file for tile in mosaic.tiles] == list(map(str, paths))
        assert scan.errors(places(mosaic)).max() < 0.1


def test_none_is_a_missing_tile(scan):
    tiles = [None if i in (0, 6) else tile[0] for i, tile in enumerate(scan.tiles)]
    found = dataclasses.replace(scan, corners=np.delete(scan.corners, (0, 6), 0))
    assert found.errors(places(ks.stitch(tiles, grid=GRID))).max() < 0.1
    with pytest.raises(ValueError, match="needs a grid"):
        ks.stitch(tiles)


@pytest.mark.parametrize("table", ["p.csv", "p.txt"])
def test_saved_places_draw_the_same(kasane, scan, table):
    dataclasses.replace(scan, tiles=scan.tiles[:, :2]).save(kasane.folder / "s.ome.tif")
    kasane.run("stitch", "s.ome.tif", "-o", "a.tif", "--positions-out", table)
    kasane.run("stitch", "--positions", table, "--no-align", "-o", "b.tif")
    kasane.run("stitch", "s.ome.tif", "--positions", table, "--no-align", "-o", "c.tif")
    first, *others = (tifffile.imread(kasane.folder / f"{name}.tif") for name in "abc")
    assert_allclose(others, [first] * 2, atol=1)


def test_ome_zarr(tmp_path, scan):
    path, out = scan.save(tmp_path / "s.ome.tif"), tmp_path / "m.ome.zarr"
    for flat in (None, "auto"):  # the second replaces the first
        assert ks.stitch(path, flat=flat, out=out).image is None
    group = zarr.open_group(out, mode="r")
    assert_array_equal(group["0"][0, :, 0], ks.stitch(path, flat="auto").image)
    assert_allclose(group["1"][0, :, 0], halved(group["0"][0, :, 0]), atol=0.5)
    (pyramid,) = group.attrs["multiscales"]
    assert pyramid["axes"][-1] == {"name": "x", "type": "space", "unit": "micrometer"}
    assert pyramid["datasets"][1]["coordinateTransformations"][0]["scale"][3:] == [2 * PIXEL] * 2
    assert [channel["label"] for channel in group.attrs["omero"]["channels"]] == NAMES
    with pytest.raises(ValueError, match="would replace an input"):
        ks.stitch(path, align_to=group["0"], out=out)
    (tmp_path / "own.zarr").mkdir()
    (tmp_path / "own.zarr/notes").touch()
    with pytest.raises(FileExistsError):
        ks.stitch(path, out=tmp_path / "own.zarr")
    assert {entry.name for entry in tmp_path.iterdir()} == {"s.ome.tif", "m.ome.zarr", "own.zarr"}


@pytest.mark.parametrize(
    ("flags", "status", "saying"),
    [
        (("--no-align",), 2, "needs positions"),
        (("--names", "r{row}"), 2, "{col} and {row}"),
        (("--names", "{col}-{row}"), 1, "a0.tif has nothing like"),
        (("--distortion", "1%"), 2, "distortion must be"),
        (("small.tif", "--flat", "auto"), 1, "a0.tif and small.tif differ in size"),
        (("--dark", "auto"), 2, "take a file"),
        (("--flat", "small.tif"), 1, "small.tif is 9x9, but a0.tif is 256x192"),
        (("--flat", "two.tif"), 1, "one for each of the tiles' 1 channels, not 2"),
        (("--flat", "a0.tif", "--dark", "a0.tif"), 1, "no brighter than the dark"),
        (("--align-to", "absent.tif"), 1, "absent.tif"),
    ],
)
def test_mistakes_are_named(kasane, scan, flags, status, saying):
    images = {"a0": scan.tiles[0, 0], "a1": scan.tiles[1, 0], "two": scan.tiles[0, :2]}
    for name, image in (images | {"small": np.ones((9, 9), "u2")}).items():
        tifffile.imwrite(kasane.folder / f"{name}.tif", image)
    kasane.fails("stitch", "a0.tif", "a1.tif", *flags, "-o", "m.tif", status=status, saying=saying)
