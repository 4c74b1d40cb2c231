"""`kasane dwt` and `kasane idwt`, against PyWavelets."""

import numpy as np
import pytest
import pywt
import reference
import tifffile
from PIL import Image
from skimage import io

ORTHOGONAL = ["haar"] + [
    f"{family}{order}"
    for family, first, last in [("db", 1, 10), ("sym", 2, 10), ("coif", 1, 5)]
    for order in range(first, last + 1)
]


@pytest.fixture
def photo(assets):
    return io.imread(assets / "chelsea.png")


def apply(kasane, command, array, *options):
    np.save(kasane.folder / "in.npy", array)
    kasane.run(command, "in.npy", "-o", "out.npy", *options)
    return np.load(kasane.folder / "out.npy")


def check_both_ways(kasane, image, expected, *options):
    bands = apply(kasane, "dwt", image, *options)
    exact = expected.dtype == np.int64
    assert bands.dtype == (np.int32 if exact else np.float32)
    assert bands.shape == image.shape
    assert np.abs(bands - expected).max() <= (0 if exact else 1e-5 * np.ptp(expected))
    restored = apply(kasane, "idwt", bands, *options)
    assert restored.shape == image.shape
    assert np.abs(restored - image).max() <= (0 if exact else 2e-3)


@pytest.mark.parametrize("wavelet", ["cdf97", "cdf53", "int53", "db4"])
@pytest.mark.parametrize(
    ("height", "width", "levels"), [(300, 451, 9), (1, 77, 7), (77, 1, 2), (2, 3, 2), (64, 64, 3)]
)
def test_any_size_matches_the_reference(kasane, photo, wavelet, height, width, levels):
    image = photo[:height, :width]
    expected = reference.coefficients(image, wavelet, levels)
    check_both_ways(kasane, image, expected, "--wavelet", wavelet, "--levels", levels)


@pytest.mark.parametrize("shader", ["compute", "split", "lut"])
@pytest.mark.parametrize("wavelet", ["cdf97", "cdf53", "int53"])
def test_every_form_matches_the_reference(kasane, gl, photo, wavelet, shader):
    image = photo[:203, :, 1].astype(np.int32 if wavelet == "int53" else np.float32)
    expected = reference.coefficients(image, wavelet, 3)
    options = ["--wavelet", wavelet, "--device", "gl", "--shader", shader]
    check_both_ways(kasane, image, expected, *options)


@pytest.mark.parametrize(
    ("wavelet", "where"), [(name, "cpu") for name in ORTHOGONAL] + [("db10", "gl")]
)
@pytest.mark.filterwarnings("ignore:Level value")
def test_orthogonal_wavelets_match_wavedec2(kasane, request, photo, wavelet, where):
    if where == "gl":
        request.getfixturevalue("gl")
    image = photo[:136, :200, 1].astype(np.float32)
    expected, _ = pywt.coeffs_to_array(pywt.wavedec2(image, wavelet, "periodization", level=3))
    check_both_ways(kasane, image, expected, "--wavelet", wavelet, "--device", where)


def test_everything_works_on_gl_for_an_image_wider_than_a_texture(kasane, gl, photo):
    width = kasane.json("info")["gl"]["max_texture_size"] + 1
    np.save(kasane.folder / "in.npy", np.resize(photo.astype(np.float32), (9, width)))
    on_gl, on_cpu = (
        kasane.json("dwt", "in.npy", "-o", "out.png", "--keep", 0.1, "--device", device)
        for device in ("gl", "cpu")
    )
    assert on_gl["device"] == "gl"
    assert on_gl["psnr"] == pytest.approx(on_cpu["psnr"], abs=1e-3)


@pytest.mark.parametrize("wavelet", ["cdf97", "int53"])
@pytest.mark.parametrize("suffix", ["tif", "pfm"])
@pytest.mark.parametrize("highest", [255, 300, 65535])
def test_a_png_comes_back_as_it_was(kasane, photo, wavelet, suffix, highest):
    image = np.rint(photo[..., 0] / photo[..., 0].max() * highest)
    image = image.astype(np.uint8 if highest == 255 else np.uint16)
    io.imsave(kasane.folder / "in.png", image, check_contrast=False)
    kasane.run("dwt", "in.png", "-o", f"bands.{suffix}", "--wavelet", wavelet)
    kasane.run("idwt", f"bands.{suffix}", "-o", "out.png")
    restored = io.imread(kasane.folder / "out.png")
    assert restored.dtype == image.dtype
    assert np.array_equal(restored, image)


@pytest.mark.parametrize("suffix", ["npy", "tif", "pfm"])
def test_coefficients_say_how_they_were_made(kasane, photo, suffix):
    image = photo[:90, :131, 0].astype(np.uint16)  # dark: only the note knows of its 16 bits
    io.imsave(kasane.folder / "in.png", image, check_contrast=False)
    bands = f"bands.{suffix}"
    made = ["--wavelet", "cdf53", "--levels", 5, "--border", "periodic"]
    kasane.run("dwt", "in.png", "-o", bands, *made)
    for flags in ([], made, ["--levels", "auto"]):
        assert kasane.run("idwt", bands, "-o", "out.png", *flags).stderr == ""
        restored = io.imread(kasane.folder / "out.png")
        assert restored.dtype == np.uint16
        assert np.array_equal(restored, image)
    for flag in (["--wavelet", "cdf97"], ["--levels", 3], ["--border", "mirror"]):
        kasane.fails("idwt", bands, "-o", "x.png", *flag, saying=f"made with {flag[0]}", status=2)
    read = {"npy": lambda path: np.load(path, mmap_mode="r"), "tif": tifffile.imread}
    plain = read.get(suffix, Image.open)(kasane.folder / bands)
    assert np.array_equal(plain, apply(kasane, "dwt", image, *made))


def test_every_frame_of_a_stream_says_how_it_was_made(kasane, photo):
    frames = np.array([photo[:40, :50], photo[40:80, :50]])
    tifffile.imwrite(kasane.folder / "in.tif", frames, photometric="rgb")
    kasane.run("dwt", "in.tif", "-o", "bands%d.npy", "--wavelet", "db2", "--levels", 2)
    kasane.run("idwt", "bands1.npy", "-o", "out.png")
    assert np.array_equal(io.imread(kasane.folder / "out.png"), photo[40:80, :50])


def test_what_is_assumed_of_a_bare_array_is_said(kasane, assets):
    kasane.run("dwt", assets / "camera.png", "-o", "bands.pfm", "--wavelet", "haar")
    kasane.run("convert", assets / "camera.png", "-o", "bands.pfm")  # its note goes with it
    done = kasane.run("idwt", "bands.pfm", "-o", "out.png")
    assert "assuming wavelet=cdf97 levels=3 border=mirror" in done.stderr


def test_a_png_shows_the_bands_and_cannot_be_inverted(kasane, assets, photo):
    kasane.run("dwt", assets / "chelsea.png", "-o", "bands.png", "--levels", 2)
    picture = io.imread(kasane.folder / "bands.png")
    assert picture.shape == photo.shape
    assert np.corrcoef(picture[:75, :113].ravel(), photo[::4, ::4].ravel())[0, 1] > 0.97
    finest = picture[151:, 227:]
    magnitudes = np.abs(reference.coefficients(photo, "cdf97", 2)[151:, 227:])
    assert np.corrcoef(finest.ravel(), magnitudes.ravel())[0, 1] > 0.9
    assert 20 < finest.mean() < 80
    kasane.fails("idwt", "bands.png", "-o", "out.png", saying="is a picture")


def test_each_bands_energy_is_reported(kasane, assets):
    report = kasane.json("dwt", assets / "chelsea.png", "-o", "bands.npy")
    bands = np.load(kasane.folder / "bands.npy").astype(np.float64)
    assert (report["wavelet"], report["levels"], len(report["bands"])) == ("cdf97", 3, 10)
    for band in report["bands"]:
        values = bands[band["y"] :, band["x"] :][: band["height"], : band["width"]]
        assert band["energy"] == pytest.approx(np.sum(values**2), rel=1e-5)
    assert sum(band["share"] for band in report["bands"]) == pytest.approx(1)
    assert "LL3" in kasane.run("dwt", assets / "chelsea.png", "--energy").stdout


def test_keeping_the_largest_reports_the_psnr(kasane, assets, photo):
    outputs = ["-o", "kept.npy", "--restored-out", "restored.npy"]
    report = kasane.json("dwt", assets / "chelsea.png", "--levels", 5, "--keep", 0.02, *outputs)
    kept = np.load(kasane.folder / "kept.npy")
    restored = np.load(kasane.folder / "restored.npy")
    assert report["kept"] == np.count_nonzero(kept) == round(0.02 * photo.size)
    assert report["psnr"] == pytest.approx(reference.psnr(restored, photo), abs=1e-6)
    assert np.array_equal(restored, apply(kasane, "idwt", kept, "--levels", 5))

    # The largest as they are stored, without their bands' weights, make a worse picture.
    bands = apply(kasane, "dwt", photo, "--levels", 5)
    bands[np.abs(bands) < np.quantile(np.abs(bands), 0.98)] = 0
    assert report["psnr"] > reference.psnr(apply(kasane, "idwt", bands, "--levels", 5), photo) + 1


def test_nan_stays_near_and_is_reported(kasane, photo):
    image = photo[..., 0].astype(np.float32)
    image[100, 100] = np.nan
    np.save(kasane.folder / "in.npy", image)
    done = kasane.run("dwt", "in.npy", "-o", "bands.npy", "--levels", 1)
    assert np.isnan(np.load(kasane.folder / "bands.npy")).sum() == 81
    assert "81 coefficients are unknown" in done.stderr


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--levels", 10], "at most 9"),
        (["--levels", 99], "at most 9"),
        (["--wavelet", "db99"], "db99"),
        (["--wavelet", "db4", "--border", "mirror"], "not symmetric"),
        (["--wavelet", "db4", "--shader", "split"], "use compute"),
        (["--keep", 0], "above 0"),
    ],
)
def test_wrong_usage_names_its_cause(kasane, assets, options, saying):
    kasane.fails("dwt", assets / "chelsea.png", "-o", "out.npy", *options, saying=saying, status=2)


def test_coefficients_of_the_wrong_type_are_refused(kasane, assets):
    kasane.run("dwt", assets / "camera.png", "-o", "bands.npy", "--wavelet", "int53")
    np.save(kasane.folder / "bands.npy", np.load(kasane.folder / "bands.npy"))
    kasane.fails("idwt", "bands.npy", "-o", "out.png", "--quiet", saying="int53")
