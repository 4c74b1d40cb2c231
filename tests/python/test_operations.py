"""Each operation gives what the command gives, or what is known to be true."""

from fractions import Fraction

import kasane as ks
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal


def save(kasane, **arrays):
    for name, array in arrays.items():
        np.save(kasane.folder / f"{name}.npy", array)
    return [f"{name}.npy" for name in arrays]


def test_stereo_is_the_command(kasane, pair):
    mask = np.ones(pair[0].shape, int)
    mask[:9] = 0
    truth = np.where(mask, np.float32(5.5), np.nan)
    files = save(kasane, left=pair[0], right=pair[1], mask=mask, truth=truth)
    flags = "--max-disparity 15 --no-fill --vertical-search 1 --nodata 30 --mask mask.npy"
    outputs = "-o d.npy --confidence-out c.npy --vertical-out v.npy --truth truth.npy"
    report = kasane.json("stereo", *files[:2], *flags.split(), *outputs.split())
    maps = [np.load(kasane.folder / f"{name}.npy") for name in "dcv"]

    options = dict(max_disparity=15, fill=False, vertical_search=1, nodata=30, mask=mask)
    match = ks.stereo_match(*pair, **options)
    assert_array_equal([match.disparity, match.confidence, match.vertical], maps)
    assert match.ok
    assert match.matched == pytest.approx(report["matched"], abs=1e-4)
    assert abs(np.nanmedian(match.disparity) - 5) < 0.1
    errors = ks.stereo_errors(match.disparity, np.where(pair[0] == 30, np.nan, truth))
    assert errors == pytest.approx([report[key] for key in errors._fields], abs=1e-3)

    outs = np.zeros((3, *mask.shape))
    ks.stereo(*pair, **options, out=outs[0], confidence_out=outs[1], vertical_out=outs[2])
    assert_array_equal(outs, maps)


def test_stereo_says_when_nothing_matches(pair):
    with pytest.warns(ks.KasaneWarning, match="almost nothing matches"):
        assert not ks.stereo_match(np.zeros((40, 60)), np.zeros((40, 60)), max_disparity=9).ok
    with pytest.raises(ValueError, match="differ in size"):
        ks.stereo(pair[0], pair[1][1:])


def test_maps_in_each_form_rectify(pair):
    y, x = np.indices(pair[0].shape, "f4")
    fixed = np.dstack([x + 1, y]).astype("i2"), np.full(x.shape, 16, "u2")
    for table in (np.dstack([x + 1.5, y]), (x + 1.5, y), fixed):
        assert_allclose(ks.remap(x, table, interpolation="linear")[:, :-2], x[:, :-2] + 1.5)
        disparity = ks.stereo(*pair, right_map=table, max_disparity=15)
        assert abs(np.nanmedian(disparity) - 6.5) < 0.3
    with pytest.raises(ValueError, match="no map by itself"):
        ks.remap(x, x)


def test_depth_and_clouds(tmp_path):
    calibration = "cam0=[100 0 2; 0 100 1; 0 0 1]\ndoffs=1\nbaseline=3\nndisp=64\n"
    (tmp_path / "calib.txt").write_text(calibration)
    camera, max_disparity = ks.read_calibration(tmp_path / "calib.txt", (1, 3))
    assert max_disparity == 63
    depth = ks.depth([[2, 5, -4]], **camera)
    assert_allclose(depth, [[100, 50, np.nan]])
    ks.write_point_cloud(tmp_path / "a.ply", depth, [[1, 2, 3]], **camera)
    assert b"element vertex 2\n" in (tmp_path / "a.ply").read_bytes()
    low, high, unknown = ks.colourise(depth, 100, 50)[0].sum(axis=1)
    assert high > low > unknown == 0


def test_wavelets_are_the_command(kasane, small):
    files = save(kasane, image=small)
    report = kasane.json("dwt", *files, "-o", "c.npy", "--wavelet", "db2", "--levels", 2)
    options = dict(wavelet="db2", levels=2)
    coefficients = ks.dwt(small, **options)
    assert_array_equal(coefficients, np.load(kasane.folder / "c.npy"))
    assert_array_equal(ks.idwt(coefficients, dtype="u1", **options), small)
    bands = ks.dwt_bands(coefficients, **options)
    energies = ks.dwt_energy(coefficients, **options)
    assert len(bands) == len(energies) == len(report["bands"]) == 7
    for level, band, energy, _ in energies:
        assert energy == pytest.approx(np.square(bands[level, band], dtype=float).sum(), rel=1e-4)
    kept = ks.dwt_keep(coefficients.astype(float), 0.25, **options)
    assert np.count_nonzero(kept) == pytest.approx(small.size / 4, abs=9)
    kasane.run("dwt", *files, "-o", "c.png", "--gain", 2)
    assert_array_equal(ks.dwt_picture(ks.dwt(small), gain=2), ks.imread(kasane.folder / "c.png"))

    whole = ks.dwt(small, wavelet="int53")
    assert whole.dtype == ks.idwt(whole, wavelet="int53").dtype == np.int32
    assert_array_equal(ks.idwt(whole, wavelet="int53"), small)


def test_denoise_is_the_command(kasane, small):
    noisy = small + np.random.default_rng(0).normal(0, 20, small.shape).astype("f4")
    report = kasane.json("denoise", *save(kasane, noisy=noisy), "-o", "clean.npy")
    assert_array_equal(ks.denoise(noisy), np.load(kasane.folder / "clean.npy"))
    assert ks.estimate_noise(noisy) == pytest.approx([report["sigma"]], abs=1e-3)


@pytest.mark.parametrize("shape", [(12, 20), (7, 13), (1, 1)])
def test_fourier_transforms_are_numpys(shape):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape))
    for plane in (real, real + 1j * imaginary, np.asfortranarray(real + 1j, ">c8")):
        assert_allclose(ks.fft2(plane), np.fft.fft2(plane), atol=1e-4)
        assert_allclose(ks.ifft2(plane), np.fft.ifft2(plane), atol=1e-5)
    assert_allclose(ks.rfft2(real), np.fft.rfft2(real), atol=1e-4)
    assert_allclose(ks.irfft2(np.fft.rfft2(real), shape), real, atol=1e-5)
    assert ks.fft_fast_size(1001) == 1008


def test_register_is_the_command(kasane, photo):
    reference = photo[100:228, 180:308]
    moving = ks.warp(photo, [[0.98, -0.17, 195], [0.17, 0.98, 92]], reference.shape)
    files = save(kasane, a=reference, b=moving)
    report = kasane.json("register", *files, "--model", "similarity", "-o", "back.npy")
    found = ks.register(reference, moving, model="similarity")
    assert found.ok is True
    for key in ("dx", "dy", "angle", "scale", "matrix", "confidence", "uncertainty", "correlation"):
        assert_allclose(getattr(found, key), report[key], atol=1e-4)
    assert_array_equal(ks.warp(moving, found), np.load(kasane.folder / "back.npy"))
    assert ks.Tracker(reference, model="similarity")(moving) == found
    assert ks.register(reference, photo[300:428, :128]).ok is False


def test_masks_choose_what_is_registered(photo):
    reference, moving = photo[100:228, 150:350], photo[103:231, 148:348].copy()
    moving[:, 70:] = reference[:, 70:]
    mask = np.indices(moving.shape)[1] < 66
    for masks in (mask, mask * 0.5, np.dstack([mask] * 3)):
        found = ks.register(reference, moving, moving_mask=masks)
        assert (round(found.dx), round(found.dy)) == (2, -3)
    assert ks.register(reference, np.ma.MaskedArray(moving, ~mask)) == found


def test_patches_have_records(photo):
    found = ks.register_patches(photo[100:228, 150:350], photo[101:229, 148:348], (64, 96))
    assert found.shape == (2, 2)
    assert found.ok.all()
    assert_allclose([found.dx, -2 * found.dy, found.matrix[..., 0, 2]], 2, atol=0.1)


def test_stitch_arrays_and_files(photo, tmp_path):
    scene = photo[100:260, 150:310]
    corners = [(0, 0), (64, 0), (0, 64), (64, 64)]
    tiles = [scene[y : y + 96, x : x + 96] for x, y in corners]
    mosaic = ks.stitch(tiles, grid=(2, 2), overlap=0.3)
    assert mosaic.ok
    assert_allclose([tile[1:3] for tile in mosaic.tiles], corners, atol=0.05)
    assert_allclose(mosaic.image, scene, atol=2)
    exact = ks.stitch(np.array(tiles), positions=np.multiply(corners, 2), pixel_size=2, align=False)
    assert_array_equal(exact.image, scene)

    paths = [tmp_path / f"{index}.png" for index in range(4)]
    for path, tile in zip(paths, tiles, strict=True):
        ks.imwrite(path, tile)
    written = dict(out=tmp_path / "all.tif", positions_out=tmp_path / "places.csv")
    assert ks.stitch(paths, grid="2x2", overlap=0.3, **written).tiles[3].file == str(paths[3])
    assert_array_equal(ks.imread(tmp_path / "all.tif"), mosaic.image)
    assert_allclose(ks.stitch(positions=tmp_path / "places.csv").image, scene, atol=2)
    with pytest.raises(ValueError, match="would replace the input"):
        ks.stitch(paths, grid=(2, 2), out=paths[1])


def labels_of(dtype):
    random = np.random.default_rng(1)
    if dtype == "f8":
        return random.random((70, 90))
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (70, 90), dtype)


@pytest.mark.parametrize("dtype", ["u4", "i4", "u8", "i8", "f8"])
def test_the_nearest_pixel_keeps_its_value(dtype, device):
    labels = labels_of(dtype)
    options = dict(interpolation="nearest", device="cpu" if dtype == "f8" else device)
    expected = np.full_like(labels, 2**24 + 1)
    expected[:-2, 3:] = labels[2:, :-3]
    moved = ks.warp(labels, [[1, 0, -3.25], [0, 1, 1.75]], fill=2**24 + 1, **options)
    assert_array_equal(moved, expected, strict=True)
    holed = np.ma.masked_array(labels, np.eye(70, 90))
    turned = ks.remap(holed, np.dstack(np.mgrid[:90, :70]).astype("f4"), **options)
    assert_array_equal(turned.mask, holed.mask.T)
    assert_array_equal(turned.filled(0), holed.filled(0).T, strict=True)


@pytest.mark.parametrize("matrix", [[[1, 0, 2], [0, 1, 1]], [[0.5, 0.25, 2], [0, 0.5, 1]]])
def test_a_nearest_double_that_is_not_finite_is_missing(matrix):
    image = labels_of("f8").astype("f4").reshape(70, 45, 2)
    image[9, 9, 1], image[20, 20, 0] = np.nan, np.inf
    options = dict(interpolation="nearest", fill=-1, device="cpu")
    narrow, wide = (ks.warp(image.astype(dtype), matrix, **options) for dtype in ("f4", "f8"))
    assert_array_equal(wide, narrow)


@pytest.mark.parametrize("dtype", ["u4", "i4", "f8"])
def test_a_mosaic_of_nearest_pixels_keeps_their_values(dtype, device):
    labels = labels_of(dtype)
    holed = np.ma.masked_array(labels[:, 30:].copy(), np.eye(70, 60) * (np.arange(60) < 20))
    holed.data[holed.mask] = 7
    options = dict(align=False, interpolation="nearest", device=device)
    mosaic = ks.stitch([labels[:, :60], holed], positions=[(0, 0), (30.25, 0)], **options)
    assert_array_equal(mosaic.image, labels, strict=True)


def test_wide_tiles_fade_into_each_other_as_narrow_ones_do(pair):
    options = dict(positions=[(0, 0), (50, 20)], align=False, interpolation="nearest", fill=9)
    narrow, wide = (ks.stitch(np.array(pair, dtype), **options).image for dtype in ("f4", "f8"))
    assert_allclose(wide, narrow, atol=1e-4)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ks.stitch(positions="p.csv", positions_out="p.csv", align=False),
        lambda: ks.stitch(positions="p.csv", out="link.tif", align=False),
        lambda: ks.stitch(positions="p.csv", out="new.tif", positions_out="./new.tif", align=False),
        lambda: ks.stabilize_files("%d.tif", "new.tif", track_out="./new.tif"),
        lambda: ks.stabilize_files("%d.tif", track_out="link.tif"),
        lambda: ks.stabilize_files(iter(["0.tif", "1.tif"]), "%d.tif"),
        lambda: ks.convert("%d.tif", "link.tif"),
        lambda: ks.imwrite("link.tif", np.eye(3), like="1.tif"),
    ],
)
def test_no_output_replaces_an_input_or_another_output(call, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "0.tif", "1.tif":
        ks.imwrite(name, small)
    (tmp_path / "link.tif").symlink_to("1.tif")
    (tmp_path / "p.csv").write_text("file,x,y,well\n0.tif,0,0,A1\n1.tif,60,0,A2\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=r"would replace|two outputs"):
        call()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("canvas", ["first", "all", "common"])
def test_stabilize_in_memory_as_between_files(canvas, photo, tmp_path):
    frames = [photo[120 - step : 216 - step, 180 + 2 * step : 276 + 2 * step] for step in range(3)]
    with ks.FrameWriter(tmp_path / "in.tif") as writer:
        for frame in frames:
            writer.write(frame)
    paths = [tmp_path / name for name in ("in.tif", "out.tif", "track.csv")]
    drift = ks.stabilize_files(*paths[:2], track_out=paths[2], canvas=canvas, fill=7)
    steady = ks.stabilize(ks.Frames(paths[0]), canvas=canvas, fill=7)
    assert drift.ok
    assert steady.ok
    assert len(paths[2].read_text().splitlines()) == 4
    assert_array_equal(steady.frames, list(ks.Frames(paths[1])))
    assert_allclose([(m.dx, m.dy) for m in steady.track], [(0, 0), (-2, 1), (-4, 2)], atol=0.05)
    assert list(map(ks.Stabilizer(), frames)) == steady.track


def test_files_and_their_failures(assets, tmp_path):
    image = ks.imread(assets / "chelsea.png")
    assert ks.probe(assets / "chelsea.png") == ("PNG", image.shape, np.uint8, False, 1)
    assert image[..., 0].mean() > image[..., 2].mean()
    image[0] = 0
    ks.imwrite(bytes(tmp_path / "ねこ") + b"\xff.npy", image[::-2])
    assert_array_equal(np.load(next(tmp_path.iterdir())), image[::-2])

    with pytest.raises(FileNotFoundError, match=r"nothing\.png"):
        ks.imread(tmp_path / "nothing.png")
    (tmp_path / "cut.png").write_bytes((assets / "chelsea.png").read_bytes()[:999])
    with pytest.raises(ks.FormatError, match=r"cut\.png"):
        ks.imread(tmp_path / "cut.png")
    with pytest.raises(ValueError, match=r"a\.png"):
        ks.imwrite(tmp_path / "a.png", image / 255)
    with pytest.raises(ValueError, match="null"):
        ks.imread("a\0.png")
    assert len(list(tmp_path.iterdir())) == 2


def test_video(small, tmp_path):
    frames = [small + np.uint8(step) for step in range(3)]
    with ks.FrameWriter(tmp_path / "a.y4m", rate=30000 / 1001) as writer:
        for frame in frames:
            writer.write(frame)
    with ks.Frames(tmp_path / "a.y4m") as video:
        assert (video.rate, video.expected) == (Fraction(30000, 1001), 3)
        assert_array_equal(list(video), frames)
        video.seek(1)
        assert_array_equal(next(video), frames[1])
        with pytest.raises(ValueError, match="replace"):
            ks.FrameWriter(tmp_path / "a.y4m", like=video)
    with pytest.raises(ValueError, match="closed"):
        next(video)
    assert ks.convert(tmp_path / "a.y4m", tmp_path / "f%d.png") == 3
    assert_array_equal(list(ks.Frames(sorted(tmp_path.glob("f*.png")))), frames)

    with pytest.raises(KeyError), ks.FrameWriter(tmp_path / "half.tif") as writer:
        writer.write(small)
        raise KeyError
    assert not (tmp_path / "half.tif").exists()


def test_programs(kasane, programs, small):
    kasane.run("run", programs / "prewitt.m", *save(kasane, image=small), "-o", "edges.npy")
    edges = ks.load(programs / "prewitt.m", device="cpu")
    assert_array_equal(edges(small), np.load(kasane.folder / "edges.npy"))
    assert "prewitt for" in edges.explain(small)
    assert "prewitt" in edges.compile(name="edges").header
    assert "#version 430" in edges.compile(small, emit="glsl").text

    threshold = ks.load(programs / "threshold.ksn", set={"level": 50}, interpret=True)
    assert threshold.parameters["level"] == ("level", 50, 0, 255, True)
    assert_array_equal(threshold(small, level=np.uint8(90)), 255 * (small > 90))
    assert_array_equal(threshold(small), 255 * (small > 50))
    assert_array_equal(threshold(small.T), 255 * (small.T > 50))
    with pytest.raises(TypeError, match="did you mean 'level'"):
        threshold(small, levl=3)
    with pytest.raises(ValueError, match="from 0 to 255"):
        threshold(small, level=300)
    with pytest.raises(ks.ProgramError, match=r"a\.m:2:\d+: .*\n.*b = a \+;\n *\^"):
        ks.load("a.m", text="function b = f(a)\nb = a +;\nend")


def test_programs_on_any_arrays():
    text = "function [b, total] = f(a, k)\nb = a * k;\ntotal = Sum(a);\nend"
    scale = ks.load("f.m", text=text, interpret=True)
    for a in (np.arange(5.0), np.arange(60).reshape(2, 5, 6), np.array([[1 + 2j, 3]])):
        for k in (2, 3, 2):
            for b, total in (scale(a, k=k), scale(a, k)):
                assert_array_equal(b, a * k)
                assert total == a.sum()
    with pytest.raises(TypeError, match=r"takes 2 input\(s\) \(a, k\), not 1"):
        scale(a)


def test_a_repeated_call_heeds_what_has_changed(programs, small):
    program = ks.load(programs / "gaussian.ksn", device="cpu")
    image = np.ascontiguousarray(small)
    expected, other = program(image), image[::-1].copy()
    assert_array_equal(program(other), expected[::-1])
    assert_array_equal(program(other, out=other), expected[::-1])
    assert_array_equal(program(image, out=np.empty(image.shape)), expected)
    assert_array_equal(program(image.T.copy()), expected.T)
    with pytest.raises(ValueError, match="must have the shape"):
        program(image.T.copy(), out=other[1:])


def test_only_a_stream_remembers(programs, small, device):
    difference = ks.load(programs / "frame_difference.ksn", interpret=True, device=device)
    for frame in small, np.ma.masked_less(small, 99):
        with pytest.raises(TypeError, match=r"previous\(\).*stream\(\)"):
            difference(frame)
    assert_array_equal(list(difference.stream([small, small])), [small, 0 * small])


def test_files_pass_on_their_georeferencing(small, tmp_path):
    tags = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0))]
    tifffile.imwrite(tmp_path / "map.tif", small, extratags=tags)
    ks.imwrite(tmp_path / "a.tif", small // 2, like=tmp_path / "map.tif")
    ks.convert(tmp_path / "map.tif", tmp_path / "b.tif")
    for name in ("a.tif", "b.tif"):
        with tifffile.TiffFile(tmp_path / name) as file:
            assert file.pages[0].tags[33922].value == tags[1][3]
