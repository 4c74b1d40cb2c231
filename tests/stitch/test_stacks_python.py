"""Tiles with many channels and slices are aligned on one channel, and drawn whole."""

import kasane as ks
import numpy as np
import pytest
import tifffile
from PIL import Image

NAMES = ["DAPI", "FITC", "TRITC", "Cy5", "Cy7"]


@pytest.fixture(scope="module")
def scene(assets):
    """ZCYX. Only the second channel has anything to align by."""
    photo = np.asarray(Image.open(assets / "camera.png")).astype("u2")[100:300, :400] * 100
    whole = np.arange(1, 16, dtype="u2").reshape(3, 5, 1, 1) * np.ones_like(photo)
    whole[:, 1] += photo
    return whole


def cut(scene):
    return [scene[..., :240], scene[..., 160:]]


def save(folder, tiles):
    paths = [folder / f"{i}.ome.tif" for i in range(len(tiles))]
    for path, tile in zip(paths, tiles, strict=True):
        names = {"Name": NAMES[: tile.shape[1]]}
        metadata = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Channel": names}
        tifffile.imwrite(path, tile, photometric="minisblack", metadata=metadata)
    return paths


@pytest.mark.parametrize("flags", [("--channel", "FITC"), ("--max-memory", "16M")])
def test_files(kasane, scene, flags):
    paths = save(kasane.folder, cut(scene))
    report = kasane.json("stitch", *paths, "-o", "m.ome.tif", "--interpolation", "nearest", *flags)
    assert report["tiles"][1]["x"] == pytest.approx(160, abs=0.05)
    with tifffile.TiffFile(kasane.folder / "m.ome.tif") as file:
        assert file.series[0].axes == "ZCYX"
        np.testing.assert_array_equal(file.asarray(), scene)
        assert 'PhysicalSizeX="0.5"' in file.ome_metadata
        assert 'Name="Cy7"' in file.ome_metadata


def test_tiles_that_differ_are_named(kasane, scene):
    first, second = cut(scene)
    paths = save(kasane.folder, [first, second[:, :4]])
    kasane.fails("stitch", *paths, "-o", "m.tif", saying="1.ome.tif has 1, 3, 4 and uint16")


@pytest.mark.parametrize("axes", ["ZCYX", "YXC"])
def test_arrays(scene, axes):
    def view(array):
        return array if axes == "ZCYX" else np.moveaxis(array[0], 0, -1)

    tiles = [view(tile) for tile in cut(scene)]
    mosaic = ks.stitch(tiles, axes=axes, channel=1, interpolation="nearest")
    assert mosaic.ok
    np.testing.assert_array_equal(mosaic.image, view(scene))


def test_python_draws_files_of_stacks(tmp_path, scene):
    paths = save(tmp_path, cut(scene))
    assert ks.stitch(paths, out=tmp_path / "m.ome.tif", interpolation="nearest").ok
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "m.ome.tif"), scene)
    image = ks.stitch(paths, interpolation="nearest").image
    np.testing.assert_array_equal(image, scene)
    assert list(image.channel_names) == NAMES
