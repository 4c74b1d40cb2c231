"""The transform along any axes, stationary, and with other filters: from Python and the command."""

import pickle
import subprocess

import kasane as ks
import numpy as np
import pytest
import pywt
import reference
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("error::kasane.KasaneWarning")
STACK = np.random.default_rng(2).integers(0, 4096, (4, 7, 2, 10, 37), np.uint16)
IMAGE = STACK.reshape(70, 296)[:, :83]


def assert_near(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected.astype(float)).max() <= 1e-5 * np.ptp(expected)


@pytest.mark.parametrize("wavelet", ["cdf97", "int53", "db4", "bior3.3"])
@pytest.mark.parametrize("along", ["X", "Y", "T", "ZYX", "ZX", "TZCYX"])
def test_any_axes_match_the_reference(along, wavelet, device):
    levels = 2 if along == "T" else 3
    expected = reference.coefficients(STACK, wavelet, levels, list(map("TZCYX".index, along)))
    for axes in ("TZCYX", "TZYXC", "XYZCT"):
        order = list(map("TZCYX".index, axes))
        stack = STACK.transpose(order)
        bands = ks.dwt(stack, axes=axes, along=along, wavelet=wavelet, device=device)
        (assert_array_equal if wavelet == "int53" else assert_near)(
            bands, expected.transpose(order)
        )
        assert_array_equal(ks.idwt(bands, dtype="u2", device=device), stack)


@pytest.mark.parametrize("wavelet", ["cdf97", "int53", "db2"])
@pytest.mark.parametrize("along", ["X", "ZYX"])
def test_a_volume_that_is_taken_in_parts(along, wavelet):
    """Each thread has a few slices at a time, unless there are too few to go round."""
    volume = np.random.default_rng(3).integers(0, 4096, (77, 85, 93), np.uint16)
    options = {"axes": "ZYX", "along": along, "wavelet": wavelet, "device": "cpu"}
    bands = ks.dwt(volume, threads=2, **options)
    assert_near(bands, reference.coefficients(volume, wavelet, 3, list(map("ZYX".index, along))))
    assert_array_equal(bands, ks.dwt(volume, threads=16, **options))
    assert_array_equal(bands, ks.dwt(volume[None], **options | {"axes": "TZYX"})[0])
    assert_array_equal(ks.idwt(bands, dtype="u2", threads=2, device="cpu"), volume)


@pytest.mark.parametrize("wavelet", ["bior1.3", "bior2.2", "bior3.9", "rbio5.5", "bior6.8"])
def test_biorthogonal_wavelets_of_an_image(wavelet, device):
    bands = ks.dwt(IMAGE, wavelet=wavelet, device=device)
    assert_near(bands, reference.coefficients(IMAGE, wavelet, 3))
    assert_near(ks.idwt(bands, device=device), IMAGE)
    if wavelet[4] in "13":
        with pytest.raises(ValueError, match="not symmetric"):
            ks.dwt(IMAGE, wavelet=wavelet, border="mirror")
        return
    mirrored = ks.dwt(IMAGE, wavelet=wavelet, border="mirror", device=device)
    assert_near(mirrored, ks.dwt(IMAGE, filters=pywt.Wavelet(wavelet), border="mirror"))
    assert_near(ks.idwt(mirrored, device=device), IMAGE)


def test_signals_batches_and_volumes_need_no_axes():
    batch = ks.dwt(IMAGE, along="x", wavelet="db2")
    assert_array_equal(ks.dwt(IMAGE[5], wavelet="db2"), batch[5])
    assert_near(ks.idwt(batch[5]), IMAGE[5])
    volume = STACK[0, :, 0]
    bands = ks.dwt_bands(ks.dwt(volume[:6, :, :36], along="ZYX", wavelet="db2", levels=1))
    expected = pywt.dwtn(volume[:6, :, :36], "db2", "periodization")
    assert_near(bands[1, "HHL"], expected["add"])
    with pytest.raises(ValueError, match="no Z axis"):
        ks.dwt(volume, along="Z")


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (70, 83)])
@pytest.mark.parametrize("wavelet", ["cdf97", "haar", "sym8", "rbio2.4"])
def test_the_stationary_transform_inverts_at_any_size(wavelet, shape, device):
    image = IMAGE[: shape[0], : shape[1]]
    bands = ks.swt(image, wavelet=wavelet, device=device)
    assert bands.shape == ({1: 4}.get(image.size, 10), *shape)
    assert_allclose(ks.iswt(bands, device=device), image, atol=0.01)


def test_the_stationary_bands_hold_every_shift_of_the_decimated(device):
    image = IMAGE[:64, :80]
    low, *details = pywt.swt2(image, "db4", 2, trim_approx=True)
    bands = ks.dwt_bands(ks.swt(image, wavelet="db4", levels=2, device=device))
    assert_near(bands[2, "LL"], low)
    assert_near(bands[1, "LH"], details[1][0])
    mirrored, decimated = (
        ks.swt(IMAGE, levels=1, device=device),
        ks.dwt_bands(ks.dwt(IMAGE, levels=1)),
    )
    assert_near(mirrored[1, ::2, 1::2], decimated[1, "HL"])


def test_a_long_signal_at_every_level(device):
    signal = np.resize(STACK, 20011)
    for wavelet in ("cdf53", "db2"):
        assert_near(ks.iswt(ks.swt(signal, wavelet=wavelet, levels=15, device=device)), signal)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_nan_spreads_only_as_far_as_the_filters_reach(dtype, device):
    signal = np.ones(3001, dtype)
    signal[[100, 1501]] = np.nan, np.inf
    low, high = ks.compat.pywt.dwt(signal, "bior4.4", device=device)
    assert (np.sum(~np.isfinite(low)), np.sum(~np.isfinite(high))) == (5 + 4, 4 + 3)


def test_threads_change_nothing():
    volume = np.resize(STACK, (30, 70, 130))
    for call in ks.dwt, ks.swt:
        assert_array_equal(
            *(call(volume, along="ZYX", levels=1, device="cpu", threads=n) for n in (1, 3))
        )


def test_coefficients_remember_their_options():
    bands = ks.dwt(IMAGE, wavelet="db4", levels=4)
    assert bands.options == {"wavelet": "db4", "levels": 4}
    for same in (
        bands,
        bands.copy(),
        np.copy(bands),
        bands * 1.0,
        bands.astype(float),
        np.where(bands != 0, bands, 0),
        pickle.loads(pickle.dumps(bands)),
        ks.dwt_keep(bands, 1),
        ks.swt(np.dstack([IMAGE] * 2), wavelet="db2")[..., 1],
        ks.dwt(np.dstack([IMAGE] * 3), **bands.options)[..., 1],
    ):
        assert_near(ks.idwt(same), IMAGE)
    assert type(ks.idwt(bands, wavelet="DB4", levels=4, border="periodic")) is np.ndarray
    assert len(ks.dwt_bands(bands)) == len(ks.dwt_energy(bands)) == 13
    assert_array_equal(ks.dwt_picture(bands), ks.dwt_picture(np.asarray(bands), **bands.options))
    for wrong in ({"wavelet": "cdf97"}, {"levels": 3}, {"along": "X"}, {"stationary": True}):
        with pytest.raises(ValueError, match=f"made with {min(wrong)}"):
            ks.idwt(bands, **wrong)
    for bare in np.asarray(bands), bands[:35, :42]:
        with pytest.warns(ks.KasaneWarning, match="do not say how"):
            ks.idwt(bare)
    assert_near(
        ks.idwt(bands[:35, :42], wavelet="db4", levels=3),
        ks.dwt(IMAGE, wavelet="db4", levels=1)[:35, :42],
    )
    with pytest.raises(ValueError, match="only the decimated"):
        ks.dwt_keep(ks.swt(IMAGE), 0.5)


@pytest.mark.parametrize("name", ["bands.npy", "bands.tif"])
@pytest.mark.parametrize("options", [{}, {"along": "Y"}, {"stationary": True}], ids=str)
def test_imread_recalls_the_note(tmp_path, name, options):
    ks.dwt(IMAGE, wavelet="db4", levels=2, out=tmp_path / name, **options)
    assert_near(ks.idwt(ks.imread(tmp_path / name) * 1.0), IMAGE)


@pytest.mark.parametrize("shape", [(30, 20), (6, 30, 20)])
def test_imread_takes_floats_that_are_no_coefficients(tmp_path, shape):
    image = np.ones(shape, np.float32)
    tifffile.imwrite(tmp_path / "a.tif", image, description=b"5 \xb5m", metadata=None)
    assert_array_equal(ks.imread(tmp_path / "a.tif"), image)
    np.save(tmp_path / "a.npy", stack := np.ones((7, 9, 30, 20), np.float32))
    assert_array_equal(ks.imread(tmp_path / "a.npy", axes="TZYX"), stack)


def test_an_out_that_remembers_is_brought_up_to_date():
    out = np.empty_like(ks.dwt(IMAGE, wavelet="db4"), int)
    assert ks.dwt(IMAGE, wavelet="int53", levels=2, axes="XY", out=out) is out
    assert_array_equal(ks.idwt(out.astype("i4")), IMAGE)


def test_coefficients_on_the_gpu_remember_too(gl):
    bands = ks.dwt(ks.to_gpu(IMAGE), wavelet="db4", levels=1)
    assert_near(ks.idwt(bands).numpy(), IMAGE)
    assert_near(ks.idwt(bands.numpy()), IMAGE)


@pytest.mark.parametrize("nodata", [0, np.nan, -3e38])
@pytest.mark.parametrize("options", [{}, {"along": "X"}, {"stationary": True}])
def test_a_mask_survives(options, nodata):
    hidden = IMAGE % 7 == 0
    image = np.ma.MaskedArray(np.where(hidden, np.float32(nodata), IMAGE), hidden)
    restored = ks.idwt(ks.dwt(image, **options))
    assert_array_equal(restored.mask, hidden)
    assert_allclose(restored.data, image.data, atol=0.01)


def test_the_mask_of_a_file_survives(tmp_path):
    ks.imwrite(tmp_path / "a.tif", np.ma.MaskedArray(IMAGE.astype("f4"), IMAGE % 7 == 0))
    restored = ks.idwt(ks.dwt(tmp_path / "a.tif"), dtype="u2")
    assert_array_equal(restored.mask, IMAGE % 7 == 0)
    assert_array_equal(restored.compressed(), IMAGE[IMAGE % 7 != 0])


def save_with_nodata(path, nodata):
    """Two bands, with holes in different places."""
    bands = np.dstack([IMAGE, IMAGE[::-1]])
    hidden = bands % 7 == 0
    samples = np.where(hidden, np.float32(nodata), bands)
    tags = [(42113, "s", 0, str(nodata))]
    tifffile.imwrite(path, samples, photometric="minisblack", planarconfig="contig", extratags=tags)
    return bands, hidden


@pytest.mark.parametrize(("nodata", "suffix"), [(-9999, "npy"), (np.nan, "tif"), (-3e38, "tif")])
@pytest.mark.parametrize("flags", [[], ["--along=X"], ["--stationary"]])
def test_a_file_of_coefficients_keeps_the_mask(kasane, flags, nodata, suffix):
    bands, hidden = save_with_nodata(kasane.folder / "a.tif", nodata)
    name = kasane.folder / f"bands.{suffix}"
    assert kasane.run("dwt", "a.tif", "-o", name, *flags).stderr == ""
    assert kasane.run("idwt", name, "-o", "b.tif").stderr == ""
    written = np.ma.masked_invalid(tifffile.imread(kasane.folder / "b.tif"))
    for restored in written, ks.idwt(name):
        assert_array_equal(restored.mask, hidden)
        assert_near(restored.compressed(), bands[~hidden])


def test_a_mask_of_other_coefficients_is_not_used(kasane, device):
    for name, step in ("a", 5), ("b", 7):
        image = np.ma.MaskedArray(IMAGE, IMAGE % step == 3)
        ks.dwt(image, out=kasane.folder / f"{name}.pfm", device=device)
    assert_array_equal(ks.idwt(kasane.folder / "b.pfm", device=device).mask, image.mask)
    (kasane.folder / "b.pfm.kasane-mask.tif").replace(kasane.folder / "a.pfm.kasane-mask.tif")
    for name in "a.pfm", "b.pfm":
        assert "not marked" in kasane.run("idwt", name, "-o", "out.tif").stderr
        assert_near(tifffile.imread(kasane.folder / "out.tif"), IMAGE)


def test_a_restored_image_keeps_its_holes(kasane, device):
    bands, hidden = save_with_nodata(kasane.folder / "a.tif", -3e38)
    kasane.run("dwt", "a.tif", "--restored-out", "b.tif", "--device", device)
    restored = np.ma.masked_less(tifffile.imread(kasane.folder / "b.tif"), -1e38)
    assert_array_equal(restored.mask, hidden)
    assert_near(restored.compressed(), bands[~hidden])


@pytest.mark.parametrize("suffix", ["npy", "tif"])
@pytest.mark.parametrize(
    "flags",
    [
        ["--along=ZYX"],
        ["--along=xt", "--wavelet=int53"],
        ["--along=C"],
        ["--stationary"],
        ["--stationary", "--along=T"],
    ],
)
def test_the_command_inverts_by_the_note(kasane, flags, suffix, device):
    tifffile.imwrite(kasane.folder / "in.tif", STACK, imagej=True)
    name = kasane.folder / f"bands.{suffix}"
    kasane.run("dwt", "in.tif", "-o", name, *flags, "--device", device)
    options = {key: value or True for key, _, value in (flag[2:].partition("=") for flag in flags)}
    expected = ks.dwt(STACK, axes="TZCYX", **options)
    if "stationary" in options:
        expected = np.concatenate(expected.swapaxes(0, 1))
    assert_near(ks.imread(name), expected)
    assert kasane.run("idwt", name, "-o", "out.tif", "--device", device).stderr == ""
    assert_near(tifffile.imread(kasane.folder / "out.tif"), STACK)
    assert_near(ks.idwt(name), STACK)
    kasane.fails("idwt", name, "-o", "x.tif", "--along=Z", saying="made with --along", status=2)


@pytest.mark.parametrize("options", [{"wavelet": "db3"}, {"stationary": True, "levels": 2}])
def test_files_from_python_have_the_note(kasane, assets, options):
    photo = ks.imread(assets / "chelsea.png")[:90, :131, 1]
    ks.dwt(photo, out=kasane.folder / "bands.tif", **options)
    assert_near(ks.idwt(kasane.folder / "bands.tif"), photo)
    assert kasane.run("idwt", "bands.tif", "-o", "out.png").stderr == ""
    assert_array_equal(ks.imread(kasane.folder / "out.png"), photo)


def test_run_follows_what_coefficients_record(tmp_path):
    bands = ks.dwt(IMAGE, wavelet="db4", levels=2)
    ks.dwt(IMAGE, wavelet="db4", levels=2, out=tmp_path / "bands.npy")
    for given in bands, tmp_path / "bands.npy":
        assert_near(ks.run("idwt", given).image, IMAGE)
        assert_array_equal(ks.run("dwt_keep", given, keep=0.1).kept, ks.dwt_keep(bands, 0.1))
        with pytest.raises(ValueError, match="made with wavelet=db4"):
            ks.run("idwt", given, wavelet="haar")
    ks.dwt(IMAGE, along="X", out=tmp_path / "rows.npy")
    assert_near(ks.run("idwt", tmp_path / "rows.npy").image, IMAGE)


@pytest.mark.parametrize("channels", [2, 3])
def test_a_stationary_tiff_keeps_the_channels_last(assets, tmp_path, channels):
    photo = ks.imread(assets / "chelsea.png")[:40, :50, :channels]
    ks.swt(photo, out=tmp_path / "bands.tif")
    assert_near(ks.idwt(tmp_path / "bands.tif"), photo)
    ks.idwt(tmp_path / "bands.tif", out=tmp_path / "photo.tif")
    assert_near(tifffile.imread(tmp_path / "photo.tif"), photo)


def test_the_operation_in_c_refuses_other_options(kasane):
    bands, out = kasane.folder / "bands.npy", kasane.folder / "out.npy"
    ks.dwt(IMAGE, wavelet="db4", out=bands)
    words = [kasane.program.with_name("kasane-example-operation"), "idwt", out, bands]
    assert b"made with wavelet=db4" in subprocess.run(words, capture_output=True).stderr
    assert not out.exists()
    subprocess.run([*words, "wavelet=db4"], capture_output=True, check=True)
    assert_near(np.load(out), IMAGE)


@pytest.mark.parametrize("flags", [[], ["--along=X"]])
@pytest.mark.parametrize(("channels", "colour", "alpha"), [(2, 0, 1), (3, 1, 0), (4, 1, 1)])
def test_an_npy_file_of_coefficients_keeps_colour_and_alpha(kasane, channels, colour, alpha, flags):
    picture = np.dstack([IMAGE + c for c in range(channels)])
    ks.imwrite(kasane.folder / "a.png", picture, colour=bool(colour), alpha=bool(alpha))
    kasane.run("dwt", "a.png", "-o", "bands.npy", *flags)
    for name in "b.png", "b.tif":
        assert kasane.run("idwt", "bands.npy", "-o", name).stderr == ""
        restored = ks.imread(kasane.folder / name)
        assert (restored.colour, restored.alpha) == (colour, alpha)
        assert_near(restored, picture)


def test_a_video_along_time(kasane):
    frames = (STACK[0, :, 0, :, :36] >> 4).astype("u1")
    header = b"YUV4MPEG2 W36 H10 F25:1 Cmono XCOLORRANGE=FULL\n"
    (kasane.folder / "in.y4m").write_bytes(
        header + b"".join(b"FRAME\n" + f.tobytes() for f in frames)
    )
    kasane.run("dwt", "in.y4m", "-o", "bands.tif", "--along", "T")
    assert_near(ks.imread(kasane.folder / "bands.tif"), ks.dwt(frames, axes="TYX", along="T"))


def test_a_filter_bank_of_the_callers(kasane):
    wavelet = pywt.Wavelet("db20")
    text = "\ufeff# db20\r\n" + "\r\n".join(map(str, wavelet.filter_bank)) + "\r\n\r\n"
    (kasane.folder / "bank.txt").write_bytes(text.encode())
    np.savetxt(kasane.folder / "other.txt", pywt.Wavelet("db2").filter_bank)
    np.save(kasane.folder / "in.npy", IMAGE)
    kasane.run("dwt", "in.npy", "-o", "bands.npy", "--filters", "bank.txt")
    expected = reference.coefficients(IMAGE, "db20", 3)
    assert_near(np.load(kasane.folder / "bands.npy"), expected)
    for given in (
        {"wavelet": wavelet},
        {"filters": wavelet.filter_bank},
        {"filters": kasane.folder / "bank.txt"},
    ):
        assert_near(bands := ks.dwt(IMAGE, **given), expected)
        assert_near(ks.idwt(bands), IMAGE)
    kasane.run("idwt", "bands.npy", "-o", "out.npy", "--filters", "bank.txt")
    assert_near(np.load(kasane.folder / "out.npy"), IMAGE)
    inverse = "idwt", "bands.npy", "-o", "x.npy"
    kasane.fails(*inverse, saying="give its file", status=2)
    kasane.fails(*inverse, "--filters", "other.txt", saying="another filter bank", status=2)
    with pytest.warns(ks.KasaneWarning, match="does not reconstruct"):
        ks.dwt(IMAGE, filters=np.round(wavelet.filter_bank, 2))


@pytest.mark.parametrize(
    "text",
    [
        "0,5;0,5\n-0,5;0,5\n1;1\n1;-1\n",
        '"0,5","0,5"\n"-0,5","0,5"\n"1","1"\n"1","-1"\n',
        "[0.5,0.5;\n-0.5,0.5;\n1,1;\n1,-1];\n",
    ],
)
def test_a_bank_as_spreadsheets_and_matlab_write_it(tmp_path, text):
    (tmp_path / "bank.csv").write_text(text)
    expected = ks.dwt(IMAGE, filters=[[0.5, 0.5], [-0.5, 0.5], [1, 1], [1, -1]])
    assert_array_equal(ks.dwt(IMAGE, filters=tmp_path / "bank.csv"), expected)


@pytest.mark.parametrize(
    ("flags", "saying", "status"),
    [
        (["--along=ZYX"], "no Z axis", 2),
        (["--along=XX"], "each once", 2),
        (["--along=X", "--levels=12"], "at most 9", 2),
        (["--along=X", "--keep=0.1"], "only coefficients", 2),
        (["--stationary", "--wavelet=int53"], "no stationary form", 2),
        (["--stationary", "--wavelet=haar", "--border=mirror"], "not symmetric", 2),
        (["--filters=short.txt"], "four lines", 1),
        (["--filters=words.txt"], "filter 2", 1),
    ],
)
def test_wrong_usage_names_its_cause(kasane, assets, flags, saying, status):
    (kasane.folder / "short.txt").write_text("1 1\n1 -1\n")
    (kasane.folder / "words.txt").write_text("1 1\none two\n")
    kasane.fails(
        "dwt", assets / "camera.png", "-o", "out.npy", *flags, saying=saying, status=status
    )
