"""Programs over stacks, streams and images that outgrow their budget."""

import numpy as np
import pytest
import tifffile
from PIL import Image

RANDOM = np.random.default_rng(3)
HEAD = "(image)in > F > (image)out{\n"


def difference(frames):
    frames = frames.astype(int)
    return abs(frames - np.concatenate([0 * frames[:1], frames[:-1]]))


def test_each_slice_and_band_has_its_own_history(kasane, examples, device):
    cells = RANDOM.integers(0, 4000, (3, 2, 2, 9, 20), np.uint16)
    metadata = {"axes": "TZCYX", "spacing": 0.5, "unit": "um"}
    tifffile.imwrite(kasane.folder / "h.tif", cells, imagej=True, metadata=metadata)
    kasane.run("run", examples / "frame_difference.ksn", "h.tif", "-o", "d.tif", "--device", device)
    with tifffile.TiffFile(kasane.folder / "d.tif") as made:
        assert made.series[0].axes == "TZCYX"
        assert made.imagej_metadata["spacing"] == 0.5
        np.testing.assert_array_equal(made.asarray(), difference(cells))


def test_colour_and_a_band_beside_it_keep_their_histories(kasane, examples):
    frames = RANDOM.integers(0, 256, (3, 9, 20, 5), np.uint8)
    np.save(kasane.folder / "in.npy", frames)
    words = ["in.npy", "--axes", "TYXC", "--colour", "-o", "d.npy", "--interpret"]
    kasane.run("run", examples / "frame_difference.ksn", *words)
    np.testing.assert_array_equal(np.load(kasane.folder / "d.npy"), difference(frames))


@pytest.mark.parametrize("metadata", [None, {"axes": "ZYX"}])
def test_pages_and_slices_without_times_are_frames(kasane, examples, metadata):
    frames = RANDOM.integers(0, 256, (5, 9, 20), np.uint8)
    tifffile.imwrite(kasane.folder / "in.tif", frames, imagej=bool(metadata), metadata=metadata)
    kasane.run("run", examples / "frame_difference.ksn", "in.tif", "-o", "d.tif", "--interpret")
    np.testing.assert_array_equal(tifffile.imread(kasane.folder / "d.tif"), difference(frames))


def test_a_long_last_axis_is_bands_only_for_an_image(run, examples):
    scene = RANDOM.integers(0, 4000, (9, 20, 7), np.uint16)
    flags = ["--interpret"]
    bands = [run(examples / "gaussian.ksn", scene[..., band], flags=flags) for band in range(7)]
    np.testing.assert_array_equal(
        run(examples / "gaussian.ksn", scene, flags=flags), np.dstack(bands)
    )
    np.testing.assert_array_equal(run(examples / "projection.m", scene, flags=flags), scene.max(0))


def test_a_still_and_an_array_stand_beside_every_band_and_frame(kasane, device):
    frames = RANDOM.integers(0, 200, (3, 2, 9, 20), np.uint8)
    dark, table = RANDOM.integers(0, 50, (9, 20), np.uint8), RANDOM.permutation(256)
    tifffile.imwrite(kasane.folder / "in.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    Image.fromarray(dark).save(kasane.folder / "dark.png")
    np.save(kasane.folder / "table.npy", table)
    (kasane.folder / "p.ksn").write_text(
        "(image)dark, (image)in, (array)table > F > (image)out{"
        "(pixel)p@dark{ p.V = table[in[p].V + p.V]; } }"
    )
    for stack, expected in ("in.tif", frames), ("one.tif", frames[0]):
        tifffile.imwrite(kasane.folder / "one.tif", frames[0], imagej=True)
        words = ["p.ksn", "dark.png", stack, "table.npy", "-o", "o.tif", "--device", device]
        kasane.run("run", *words)
        np.testing.assert_array_equal(
            tifffile.imread(kasane.folder / "o.tif"), table[expected + dark]
        )


def test_a_pixel_is_missing_where_it_is_in_any_input(kasane, device):
    planes = RANDOM.integers(0, 4, (2, 3, 9, 20)).astype(np.float32)
    for name, frames in zip(("a.tif", "b.tif"), planes, strict=True):
        tags = [(42113, "s", 0, "0")]
        tifffile.imwrite(kasane.folder / name, frames, photometric="minisblack", extratags=tags)
    (kasane.folder / "p.m").write_text("function [s, d] = f(a, b)\ns = a + b;\nd = a - b;")
    kasane.run("run", "p.m", "a.tif", "b.tif", "-o", "{}.npy", "--device", device)
    a, b = np.where(planes == 0, np.nan, planes)
    np.testing.assert_array_equal(np.load(kasane.folder / "s.npy"), a + b)
    np.testing.assert_array_equal(np.load(kasane.folder / "d.npy"), a - b)


def test_a_program_needs_no_input(run):
    source = "n > F > (image)out[n, 2]{ (pixel)p@out{ p.V = p.x; } }"
    ramp = run(source, flags=["--set", "n=5", "--interpret"])
    np.testing.assert_array_equal(ramp, [range(5)] * 2)


@pytest.fixture
def large(kasane):
    """Of 8 MiB, with a hole."""
    image = RANDOM.integers(1, 60000, (2000, 2100), np.uint16)
    image[300:1500, 500:700] = image[::7, 1000] = 0
    tifffile.imwrite(kasane.folder / "in.tif", image, extratags=[(42113, "s", 0, "0")])
    return image


@pytest.mark.parametrize("missing", ["auto", "stored"])
def test_tiles_are_compiled_once_and_change_nothing(kasane, examples, large, missing):
    words = ["run", examples / "harris.ksn", "in.tif", "--missing", missing, "--no-fuse"]
    env = {"XDG_CACHE_HOME": str(kasane.folder / "cache")}
    assert kasane.json(*words, "-o", "cut.tif", "--max-memory", "12M", env=env)["tiles"] > 4
    assert len(list((kasane.folder / "cache/kasane/programs").iterdir())) == 1
    kasane.run(*words, "-o", "whole.tif")
    cut, whole = (tifffile.imread(kasane.folder / name) for name in ("cut.tif", "whole.tif"))
    np.testing.assert_array_equal(cut, whole)
    np.testing.assert_array_equal(np.isnan(cut), (large == 0) & (missing == "auto"))


def test_a_program_that_needs_the_whole_image_says_why(kasane, large):
    (kasane.folder / "p.ksn").write_text(HEAD + "top = max(in);\n(pixel)p@in{ p = top - p; } }")
    words = ["run", "p.ksn", "in.tif", "-o", "o.tif", "--max-memory", "6M"]
    kasane.fails(*words, saying="F cannot run on tiles, because line 2 loops over the image")
