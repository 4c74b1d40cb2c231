"""No band is alpha, and no bands are mixed as colour, unless that is declared."""

import pickle

import kasane as ks
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

RGB, GREY = tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK


def noisy(shape, dtype="u2"):
    return np.random.default_rng(0).integers(1, 200, shape).astype(dtype)


def marks(path):
    with tifffile.TiffFile(path) as file:
        return file.pages[0].photometric, tuple(file.pages[0].extrasamples)


def with_sparse_band(photo, channels):
    """The last is 0 nearly everywhere, as photon counts are."""
    return np.dstack([photo] * (channels - 1) + [photo > 200]).astype("u2")


@pytest.fixture(params=[2, 4])
def transparent(request, tmp_path, small):
    pixels = np.dstack([small, small[::-1], small, small][: request.param])
    pixels[..., -1] = 255
    pixels[:, :20, -1] = 0
    Image.fromarray(pixels).save(tmp_path / "transparent.png")
    return ks.imread(tmp_path / "transparent.png")


@pytest.mark.parametrize(
    ("channels", "dtype", "said", "expected"),
    [
        (2, "u1", {}, (GREY, (0,))),
        (2, "u1", {"alpha": True}, (GREY, (2,))),
        (3, "u1", {}, (RGB, ())),
        (3, "u1", {"colour": False}, (GREY, (0, 0))),
        (3, "u2", {}, (GREY, (0, 0))),
        (3, "u2", {"alpha": True}, (GREY, (0, 2))),
        (3, "f4", {"colour": True}, (RGB, ())),
        (4, "u1", {}, (RGB, (0,))),
        (4, "u1", {"alpha": True}, (RGB, (2,))),
        (4, "u2", {}, (GREY, (0, 0, 0))),
    ],
)
def test_a_tiff_says_what_its_channels_are(kasane, tmp_path, channels, dtype, said, expected):
    ks.imwrite(tmp_path / "a.tif", noisy((40, 50, channels), dtype), **said)
    read = ks.imread(tmp_path / "a.tif")
    ks.imwrite(tmp_path / "b.tif", read)
    ks.imwrite(tmp_path / "c.tif", np.asarray(read), like=tmp_path / "a.tif")
    ks.imwrite(tmp_path / "d.tif", ks.warp(read, np.eye(3)))
    kasane.run("denoise", "a.tif", "-o", "e.tif")
    kasane.run("dwt", "a.tif", "-o", "f.tif")
    kasane.run("idwt", "f.tif", "-o", "g.tif")
    kasane.run("register", "a.tif", "b.tif", "-o", "h.tif")
    kasane.run("stabilize", "a.tif", "b.tif", "-o", "i.tif")
    assert [marks(tmp_path / f"{name}.tif") for name in "abcdefghi"] == [expected] * 9


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("RGB_ALPHA", (RGB, (2,))), ("RGB", (RGB, (0,))), ("STAINS", (GREY, (0, 0, 0)))],
)
def test_a_pam_goes_by_its_tuple_type(kasane, tmp_path, kind, expected):
    header = f"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 65535\nTUPLTYPE {kind}\nENDHDR\n"
    (tmp_path / "a.pam").write_bytes(header.encode() + bytes(8))
    kasane.run("convert", "a.pam", "-o", "a.tif")
    assert marks(tmp_path / "a.tif") == expected


def test_flags_overrule_each_file_of_a_stream(kasane, tmp_path):
    for index in range(2):
        ks.imwrite(tmp_path / f"{index}.png", noisy((8, 8, 4), "u1"), alpha=True)
    kasane.run("convert", "%d.png", "-o", "%d.tif", "--no-alpha", "--no-colour")
    assert marks(tmp_path / "0.tif") == marks(tmp_path / "1.tif") == (GREY, (0, 0, 0))


def test_pictures_lose_no_band_silently(tmp_path):
    bands = noisy((8, 8, 2), "u1")
    with pytest.warns(ks.KasaneWarning, match="takes the last band for alpha"):
        ks.imwrite(tmp_path / "a.png", bands)
    assert_array_equal(ks.imread(tmp_path / "a.png"), bands)
    with pytest.warns(ks.KasaneWarning, match="for red, green and blue"):
        ks.imwrite(tmp_path / "a.png", noisy((8, 8, 3)), colour=False)
    with pytest.raises(ValueError, match="cannot hold 2 bands"):
        ks.imwrite(tmp_path / "a.jpg", bands)
    with pytest.raises(ValueError, match="two bands and alpha"):
        ks.imwrite(tmp_path / "a.png", noisy((8, 8, 3)), alpha=True)
    left_out = pytest.warns(ks.KasaneWarning, match="last of 2 bands is left out")
    with left_out, ks.FrameWriter(tmp_path / "a.y4m") as writer:
        writer.write(bands)


@pytest.mark.filterwarnings("error")
def test_a_transparent_png_stays_transparent(transparent, tmp_path, device):
    ks.imwrite(tmp_path / "again.png", transparent)
    assert_array_equal(Image.open(tmp_path / "again.png"), transparent)
    disparity = ks.stereo(transparent, transparent, max_disparity=7, device=device)
    assert np.isnan(disparity[:, :20]).all()
    for image in transparent, ks.to_gpu(transparent) if device == "gl" else transparent.copy():
        denoised = ks.denoise(image, sigma=20, device=device)
        ks.imwrite(tmp_path / "denoised.png", denoised)
        assert_array_equal(np.asarray(denoised)[:, :20], transparent[:, :20])
        assert_array_equal(np.asarray(denoised)[..., -1], transparent[..., -1])


def test_what_keeps_a_declaration(transparent, programs):
    kept = [
        transparent[2:, ::2],
        transparent.astype("f4") / 2,
        pickle.loads(pickle.dumps(transparent)),
        ks.idwt(ks.dwt(transparent)),
        ks.stabilize([transparent] * 2).frames[1],
        ks.stitch([transparent], positions=[(0, 0)]).image,
        ks.load(programs / "gaussian.ksn")(transparent),
        ks.denoise(np.ma.masked_equal(transparent, 7)).data,
        ks.denoise(np.asarray(transparent), alpha=True),
    ]
    assert [image.alpha for image in kept] == [True] * len(kept)
    assert not transparent[..., :-1].alpha
    assert type(transparent.max()) is np.uint8
    assert type(ks.denoise(np.asarray(transparent), dtype="f4")) is np.ndarray


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_each_band_is_denoised_on_its_own(small, device, channels):
    bands = noisy((*small.shape, channels), "f4") * np.arange(1, channels + 1, dtype="f4")
    bands[..., 0] += 9 * small.astype("f4")
    bands[10:20, 10:20, -1] = np.nan
    apart = np.dstack([ks.denoise(band, device="cpu") for band in np.moveaxis(bands, 2, 0)])
    assert_allclose(ks.denoise(bands, device=device), apart, atol=0.01)
    assert len(ks.estimate_noise(bands)) == channels


@pytest.mark.parametrize("channels", [2, 4])
def test_a_band_of_zeros_hides_nothing(photo, pair, device, channels):
    scene = with_sparse_band(photo[100:228, 200:400], channels)
    mosaic = ks.stitch([scene[:, :128], scene[:, 72:]], positions=[(0, 0), (70, 0)], device=device)
    assert_allclose(mosaic.image[2:126, 2:198], scene[2:126, 2:198], atol=1)
    sides = [with_sparse_band(side, channels) for side in pair]
    match = ks.stereo_match(*sides, max_disparity=15, quality="best", device=device)
    assert np.mean(abs(match.disparity - 5) < 1) > 0.9


def test_channel_picks_what_is_measured(kasane, tmp_path, photo, device):
    """The first band moves by 3, and the second by 7."""
    first = np.dstack([photo[100:196, 200:328], photo[300:396, 200:328]])
    second = np.dstack([photo[100:196, 203:331], photo[300:396, 207:335]])
    for channel, shift in enumerate((3, 7)):
        options = {"channel": channel, "device": device}
        assert ks.register(first, second, **options).dx == pytest.approx(-shift, abs=0.05)
        disparity = ks.stereo(first, second, max_disparity=15, **options)
        assert np.nanmedian(disparity) == pytest.approx(shift, abs=0.1)
        tiles = ks.stitch([first, second], positions=[(0, 0), (5, 0)], **options).tiles
        assert tiles[1].x - tiles[0].x == pytest.approx(shift, abs=0.05)

    np.save(tmp_path / "a.npy", first)
    np.save(tmp_path / "b.npy", second)
    kasane.run("stabilize", "a.npy", "b.npy", "-o", "%d.npy", "--channel", 1, "--device", device)
    assert_allclose(np.load(tmp_path / "1.npy")[2:-2, 9:-2], second[2:-2, 2:-9], atol=3)
    kasane.fails("register", "a.npy", "b.npy", "--channel", 2, saying="no channel 2")
    with pytest.raises(ValueError, match="no channel 2"):
        ks.register(first, second, channel=2)


def test_flags_do_not_speak_of_masks(kasane, tmp_path, pair):
    for name, side in zip("lr", pair, strict=True):
        np.save(tmp_path / f"{name}.npy", side)
    mask = np.full((*pair[0].shape, 2), 255, "u1")
    mask[:9, :, 1] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    flags = "--max-disparity 15 --mask mask.png --no-alpha --fill"
    kasane.run("stereo", "l.npy", "r.npy", "-o", "d.npy", *flags.split())
    assert_array_equal(np.isnan(np.load(tmp_path / "d.npy")), mask[..., 1] == 0)


TWICE = """(image)in > Twice > (image)out{
    (image)t;
    (pixel)p@t{ p += in[p]; }
    (pixel)p@in{ p = t[p] * 2; }
}"""
GREY_OF = "(image)in > Grey > (image grey)out{ (pixel)p@in{ p.V = in[p].V; } }"


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_programs_take_every_band(programs, device, channels):
    bands = noisy((20, 30, channels))
    blur = ks.load(programs / "gaussian.ksn", device=device)
    assert_array_equal(blur(bands), np.dstack([blur(band) for band in np.moveaxis(bands, 2, 0)]))
    assert_array_equal(blur(bands, alpha=True)[..., -1], bands[..., -1])
    assert_array_equal(ks.load("twice.ksn", text=TWICE, device=device)(bands), 2 * bands)
    grey = ks.load("grey.ksn", text=GREY_OF, device=device)
    assert_allclose(grey(bands), bands.mean(2), atol=0.5)
    if channels > 2:
        assert_allclose(grey(bands, colour=True), bands[..., :3] @ [0.299, 0.587, 0.114], atol=0.51)
