"""Stacks of any axes and bands, in arrays and in files."""

import inspect
import pickle
import tracemalloc

import kasane as ks
import numpy as np
import pytest
import tifffile
from kasane._operations import function_of
from kasane._tasks import OPERATIONS
from numpy.testing import assert_allclose, assert_array_equal

TURN = [[0.99, -0.1, 3], [0.1, 0.99, -2]]
NAMES = ("DAPI", "GFP <&>")
BLUR = "(image)in > B > (image)out{ (pixel)p@in{ p = (p[-1, 0] + p[1, 2]) / 2; } }"

ON_PLANES = {
    "denoise": ks.denoise,
    "dwt": lambda a, **k: ks.dwt(a, levels=2, **k),
    "idwt": lambda a, **k: ks.idwt(a, levels=2, **k),
    "dwt_keep": lambda a, **k: ks.dwt_keep(a, 0.3, levels=2, **k),
    "warp": lambda a, **k: ks.warp(a, TURN, (30, 44), **k),
    "remap": lambda a, **k: ks.remap(a, np.dstack(np.mgrid[:20, :30]) + 0.5, **k),
    "depth": lambda a, **k: ks.depth(a, focal_length=9, baseline=2, **k),
    "fft2": ks.fft2,
    "rfft2": ks.rfft2,
    "irfft2": ks.irfft2,
    "program": lambda a, **k: ks.load("b.ksn", text=BLUR, interpret=True)(a, **k),
}


def plane_by_plane(function, stack):
    return (
        np.array([plane_by_plane(function, s) for s in stack])
        if stack.ndim > 2
        else function(stack)
    )


@pytest.fixture(scope="module")
def cells(photo):
    """TZCYX. Only the second channel drifts, by (-2, 1) a frame."""
    frames = [
        [
            [photo[300:364, 200 + z : 280 + z], photo[120 - t : 184 - t, 180 + 2 * t : 260 + 2 * t]]
            for z in range(2)
        ]
        for t in range(3)
    ]
    return np.array(frames, "u2") * 9


@pytest.fixture
def hyperstack(cells, tmp_path):
    path = tmp_path / "h.ome.tif"
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2.0}
    tifffile.imwrite(path, cells, metadata={"axes": "TZCYX", "Channel": {"Name": NAMES}, **sizes})
    return path


@pytest.mark.parametrize("name", ON_PLANES)
@pytest.mark.parametrize("axes", ["TZCYX", "TZYXC", "XCTYZ"])
def test_any_order_of_axes_gives_each_planes_result(name, axes):
    stack = np.random.default_rng(0).integers(1, 999, (2, 3, 5, 24, 36)).astype("u2")
    order = ["TZCYX".index(axis) for axis in axes]
    expected = plane_by_plane(ON_PLANES[name], stack).transpose(order)
    for given in stack.transpose(order), stack.transpose(order).copy():
        result = ON_PLANES[name](given, axes=axes)
        assert_array_equal(np.asarray(result), expected, strict=True)
        assert result.axes == axes
    out = np.zeros_like(expected, order="F")
    assert ON_PLANES[name](given, axes=axes.lower(), out=out) is out
    assert_array_equal(out, expected)


@pytest.mark.parametrize("bands", [1, 5, 9])
def test_three_axes_are_yxc_with_any_number_of_bands(small, bands):
    stack = np.dstack([np.roll(small, band) for band in range(bands)])
    for name in ["denoise", "warp"] + ["program"] * (bands > 1):
        apart = np.dstack([ON_PLANES[name](stack[..., band]) for band in range(bands)])
        assert_array_equal(ON_PLANES[name](stack), apart, strict=True)
    assert ks.stereo(stack, stack, max_disparity=3).shape == small.shape
    assert ks.estimate_noise(stack) == tuple(
        ks.estimate_noise(b)[0] for b in stack.transpose(2, 0, 1)
    )
    moved = np.roll(stack, 2, 1)
    for found in ks.register(stack, moved), ks.Tracker(stack)(moved):
        assert found.dx == pytest.approx(2, abs=0.1)


def test_a_stack_is_not_copied(cells):
    stack = np.tile(cells.astype("f4"), (4, 1, 1, 1, 1)).transpose(2, 0, 1, 3, 4)[..., ::-1, 3:]
    out = np.empty(stack.shape, "f4")
    ks.dwt(stack, axes="CTZYX", out=out)
    ks.release_memory()
    tracemalloc.start()
    ks.dwt(stack[:1, :2], axes="CTZYX", out=out[:1, :2], max_memory=4 * stack[0, 0].nbytes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < stack[:1, :2].nbytes / 4


def test_wrong_axes_are_refused(cells):
    for axes, saying in (("TYX", "cannot be TYX"), ("TTCYX", "each once"), ("QZCYX", "may have")):
        with pytest.raises(ValueError, match=saying):
            ks.denoise(cells, axes=axes)
    with pytest.raises(ValueError, match="must be one plane"):
        ks.Tracker(cells, axes="TZCYX")


def test_tiles_may_have_any_bands():
    scene = np.random.default_rng(0).random((9, 14, 5), "f4")
    mosaic = ks.stitch([scene[:, :9], scene[:, 5:]], positions=[(0, 0), (5, 0)], align=False)
    assert mosaic.image == pytest.approx(scene, abs=1e-6)


def test_a_mosaic_has_the_axes_of_its_tiles(hyperstack):
    scene = ks.imread(hyperstack)[0, 0]
    mosaic = ks.stitch([scene[..., :50], scene[..., 30:]], positions=[(0, 0), (30, 0)], align=False)
    assert (mosaic.image.axes, mosaic.image.channel_names) == ("CYX", NAMES)
    assert mosaic.shape == scene.shape
    assert_array_equal(mosaic.image, scene)


def test_a_map_in_a_file_may_have_any_type(tmp_path):
    ks.imwrite(tmp_path / "a.tif", np.ma.masked_equal(np.uint16([[2, 0, 4]]), 0))
    assert_array_equal(ks.depth(tmp_path / "a.tif", focal_length=4, baseline=1), [[2, np.nan, 1]])


def test_pairs_of_stacks_are_matched_plane_by_plane(pair):
    left, right = (np.array([[side, side[::-1]]] * 2) for side in pair)
    options = dict(max_disparity=9, vertical_offset=0)
    match = ks.stereo_match(left, right, axes="TCYX", channel=1, **options)
    assert match.disparity.axes == "TYX"
    assert_array_equal(match.disparity, [ks.stereo(left[0, 1], right[0, 1], **options)] * 2)
    assert ks.colourise(match.disparity, 0, 9).shape == (2, *pair[0].shape, 3)


def test_each_band_of_a_stack_has_its_own_mask(cells):
    hidden = np.zeros(cells.shape, bool)
    hidden[1, 0, 1, 20:30, 30:50] = True
    stack = np.ma.MaskedArray(cells, hidden)
    for name in "denoise", "warp", "program":
        result = ON_PLANES[name](stack, axes="TZCYX")
        for place in (1, 0, 1), (1, 0, 0):
            alone = ON_PLANES[name](stack[place])
            assert_array_equal(np.ma.getmaskarray(result[place]), np.ma.getmaskarray(alone))
            assert_array_equal(result[place].compressed(), alone.compressed())


def test_a_file_is_read_whole_and_remembered(hyperstack, cells, tmp_path):
    info, stack = ks.probe(hyperstack), ks.imread(hyperstack)
    assert (info.axes, info.shape, info.pages) == ("TZCYX", cells.shape, 12)
    assert info.metadata.spacing == {"Z": 2, "Y": 0.25, "X": 0.25}
    assert pickle.loads(pickle.dumps(info)).metadata == info.metadata
    assert_array_equal(np.asarray(stack), cells, strict=True)
    clean = ks.denoise(pickle.loads(pickle.dumps(stack)))
    assert (clean.axes, clean.channel_names) == ("TZCYX", NAMES)
    assert_array_equal(clean, plane_by_plane(ks.denoise, cells))
    assert_array_equal(ks.denoise(hyperstack), clean)
    ks.imwrite(tmp_path / "a.ome.tif", clean)
    with tifffile.TiffFile(tmp_path / "a.ome.tif") as file:
        assert file.series[0].axes == "TZCYX"
        assert_array_equal(file.asarray(), clean)
    assert ks.probe(tmp_path / "a.ome.tif").metadata.channel_names == NAMES


def test_an_array_follows_its_axes(hyperstack):
    stack = ks.imread(hyperstack)
    for made, axes, names in (
        (stack[0], "ZCYX", NAMES),
        (stack[:, 1, ::-1, 5:], "TCYX", NAMES[::-1]),
        (stack[..., 1, :, :], "TZYX", None),
        (stack[:, :, [1]], "TZCYX", NAMES[1:]),
        (np.moveaxis(stack, 2, -1)[1], "ZYXC", NAMES),
        (stack.swapaxes(1, 2), "TCZYX", NAMES),
        (stack.max(axis=0) / 2, "ZCYX", NAMES),
        (next(iter(stack[:, 0])), "CYX", NAMES),
        (stack.max(axis=1), None, None),
        (stack.reshape(6, 2, 64, 80), None, None),
    ):
        assert (made.axes, made.channel_names) == (axes, names)
    with pytest.raises(ValueError, match="no longer be told"):
        ks.denoise(stack[0].max(axis=0))


@pytest.mark.parametrize("channel", [1, "GFP <&>", "gfp <&>"])
def test_one_channel_steadies_them_all(hyperstack, cells, channel):
    for given in ks.imread(hyperstack), hyperstack, list(ks.imread(hyperstack)):
        steady = ks.stabilize(given, channel=channel)
        assert_allclose([(m.dx, m.dy) for m in steady.track], [(0, 0), (-2, 1), (-4, 2)], atol=0.05)
        assert steady.frames.axes == "TZCYX"
        assert_array_equal(steady.frames[2], ks.warp(cells[2], steady.track[2], axes="ZCYX"))
    with pytest.raises(ValueError, match="no channel 'RFP': it has 'DAPI'"):
        ks.stabilize(ks.imread(hyperstack), channel="RFP")


def test_frames_may_differ_in_size_and_be_masked(photo):
    frames = [photo[100:180, 200:290], np.ma.masked_less(photo[102:170, 197:300], 9)]
    steady = ks.stabilize(frames)
    assert (round(steady.track[1].dx), round(steady.track[1].dy)) == (3, -2)
    expected = ks.warp(frames[1], steady.track[1], frames[0].shape)
    assert_array_equal(steady.frames[1].mask, expected.mask)
    assert_array_equal(steady.frames[1].compressed(), expected.compressed())


def test_metadata_goes_from_file_to_file(hyperstack, cells, tmp_path):
    known = ks.probe(hyperstack).metadata
    paths = [tmp_path / f"{name}.ome.tif" for name in "abcd"]
    assert ks.denoise(hyperstack, out=paths[0]) == paths[0]
    ks.imwrite(paths[1], cells, like=hyperstack)
    ks.imwrite(paths[2], cells, axes="TZCYX", metadata=known)
    assert ks.stabilize_files(hyperstack, paths[3], channel=1).frames == 3
    for path in paths:
        assert (ks.probe(path).axes, ks.probe(path).metadata) == ("TZCYX", known)
    ks.imwrite(paths[0], ks.imread(hyperstack)[1, :, ::-1], like=hyperstack, spacing={"Z": 3})
    changed = ks.probe(paths[0]).metadata
    assert (changed.spacing, changed.channel_names) == (known.spacing | {"Z": 3}, NAMES[::-1])


def test_metadata_is_written_as_others_read_it(cells, tmp_path):
    path = tmp_path / "a.tif"
    rulers = dict(spacing={"X": 0.5, "Y": 0.5, "Z": 3}, units=dict.fromkeys("ZYX", "µm"))
    ks.imwrite(path, cells[0].transpose(1, 0, 2, 3), axes="CZYX", **rulers)
    with tifffile.TiffFile(path) as file:
        assert (file.series[0].axes, file.imagej_metadata["spacing"]) == ("ZCYX", 3)
        assert file.pages[0].get_resolution() == (2, 2)
        assert_array_equal(file.asarray(), cells[0])

    placed = ks.Metadata(transform=(500, 2, 0, 900, 0, -2), epsg=32740, nodata=0)
    bands = np.ma.masked_less(np.dstack(cells[:, 0].reshape(6, 64, 80)), 300)
    ks.imwrite(path, bands.filled(0), metadata=placed, channel_names=list("abcdef"))
    assert ks.probe(path).metadata == placed.with_names("abcdef")
    assert_array_equal(ks.imread(path).mask, bands.mask)
    for wrong, saying in (
        ({"channel_names": ["a"]}, "each of 6"),
        ({"spacing": {"x": 1}}, "go by"),
    ):
        with pytest.raises(ValueError, match=saying):
            ks.imwrite(path, bands, **wrong)


def test_a_video_becomes_an_array(small, tmp_path):
    frames = np.array([small, small[::-1], small // 2])
    assert ks.convert(frames, tmp_path / "a.y4m", axes="TYX") == 3
    assert_array_equal(ks.imread(tmp_path / "a.y4m"), frames)
    assert_array_equal(
        ks.dwt(tmp_path / "a.y4m", out=np.zeros(frames.shape)), ks.dwt(frames, axes="TYX")
    )
    for count in 2, 4:
        with pytest.raises(ValueError, match=f"{count} frames"):
            ks.dwt(tmp_path / "a.y4m", out=np.zeros((count, *small.shape)))


def test_no_result_replaces_a_file_that_is_read(small, tmp_path):
    path, other = tmp_path / "a.npy", tmp_path / "b.npy"
    np.save(path, small)
    for call in (
        lambda: ks.denoise(path, out=path),
        lambda: ks.denoise(np.load(path, "r"), out=path),
        lambda: ks.denoise(path, out=np.load(path, "r+")),
        lambda: ks.stereo(small, small, mask=path, confidence_out=path),
        lambda: ks.stereo(small, small, out=other, confidence_out=other),
    ):
        with pytest.raises(ValueError, match=r"would replace|two outputs"):
            call()
    assert_array_equal(np.load(path), small)
    assert not other.exists()


def test_nothing_is_written_without_a_match(photo, tmp_path):
    reference, out = photo[100:228, 180:308], tmp_path / "a.tif"
    assert not ks.register(reference, photo[300:428, :128], out=out).ok
    assert not out.exists()
    moving = photo[103:231, 178:306]
    assert_array_equal(ks.warp(moving, ks.register(reference, moving, out=out)), ks.imread(out))


def test_programs_take_files_and_remember_along_time(programs, small, tmp_path):
    frames = np.array([small, small, small // 2])
    difference = ks.load(programs / "frame_difference.ksn", interpret=True)
    assert_array_equal(difference(frames, axes="TYX"), list(difference.stream(frames)))
    with pytest.raises(TypeError, match="call the program on the stack"):
        next(difference.stream([ks.dwt(frames, axes="CYX")]))
    total = ks.load("f.m", text="function t = f(a, k)\nt = Sum(a) * k;", interpret=True)
    ks.imwrite(tmp_path / "a.png", small)
    assert_array_equal(total(tmp_path / "a.png", 2), total(small, 2), strict=True)
    assert total(frames, k=1, axes="TYX").tolist() == frames.sum((1, 2)).tolist()
    assert total(np.ma.masked_less(small, 99), k=1, missing="stored") == small.sum()


def test_a_declaration_is_enough_for_a_function(pair, kasane):
    public = [name for name, operation in OPERATIONS.items() if not operation.auxiliary]
    assert all(callable(getattr(ks, name.replace("-", "_"))) for name in public)
    stereo, register = (function_of(OPERATIONS[name]) for name in ("stereo", "register"))
    assert_array_equal(stereo(*pair, max_disparity=9), ks.stereo(*pair, max_disparity=9))
    assert {"left_map", "depth_out", "baseline", "client"} < {*inspect.signature(stereo).parameters}
    assert "the left image" in stereo.__doc__
    assert "max_disparity : int | None" in stereo.__doc__
    with pytest.raises(TypeError, match="missing a required argument: 'right'"):
        stereo(pair[0])

    found = register(*pair, out=True)
    assert_array_equal(found.matrix, ks.register(*pair).matrix)
    assert_array_equal(found.aligned, ks.warp(pair[1], found.matrix))
    np.save(kasane.folder / "a.npy", pair[0])
    outcome = pickle.loads(pickle.dumps(ks.run("denoise", kasane.folder / "a.npy")))
    assert outcome.ok
    assert outcome.sigma == pytest.approx(
        kasane.json("denoise", "a.npy", "-o", "b.npy")["sigma"], abs=1e-3
    )
    assert_array_equal(outcome.denoised, ks.denoise(pair[0]))


@pytest.mark.parametrize("count", [2, 4, 6])
def test_imread_masks_nodata_in_each_band(tmp_path, count):
    bands = np.random.default_rng(0).integers(0, 4, (20, 30, count), np.int16)
    tifffile.imwrite(
        tmp_path / "a.tif",
        bands,
        photometric="minisblack",
        planarconfig="contig",
        extratags=[(42113, "s", 0, "3")],
    )
    assert_array_equal(ks.imread(tmp_path / "a.tif").mask, bands == 3)
