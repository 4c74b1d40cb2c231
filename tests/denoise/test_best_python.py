"""The best quality, on stills, volumes and video."""

import kasane as ks
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scenes import cells, noisy, photographed, psnr

BEST = {"quality": "best", "device": "cpu"}


@pytest.fixture
def camera(assets):
    return ks.imread(assets / "camera.png")


def panning(camera, dx, dy, count=5, side=96):
    return np.array([camera[90 + dy * i :, 150 + dx * i :][:side, :side] for i in range(count)])


def test_a_photograph_comes_near_bm3d(camera):
    truth = camera[64:448, 64:448]
    by_bm3d = 29.93  # the bm3d package, 4.0.3, on this very noise
    assert psnr(ks.denoise(noisy(truth, 25), **BEST), truth) > by_bm3d - 0.4


def test_colour_gains_and_keeps_its_alpha_and_what_that_hides(assets):
    truth = ks.imread(assets / "coffee.png")[100:228, 200:328]
    image = np.dstack([noisy(truth, 20), np.full(truth.shape[:2], 255, np.float32)])
    image[:20, :, 3] = 0
    fast, best = (ks.denoise(image, colour=True, alpha=True, quality=q) for q in ("fast", "best"))
    assert psnr(best[20:, :, :3], truth[20:]) > psnr(fast[20:, :, :3], truth[20:]) + 1
    assert_array_equal(best[:20], image[:20])
    assert_array_equal(best[..., 3], image[..., 3])


@pytest.mark.parametrize("motion", [(0, 0), (11, -9)])
def test_frames_help_each_other_however_the_camera_pans(camera, motion):
    truth = panning(camera, *motion, side=160)
    film = noisy(truth, 20)
    together = ks.denoise(film, axes="TYX", **BEST)
    assert psnr(together[2], truth[2]) > psnr(ks.denoise(film[2], **BEST), truth[2]) + 1.3


def test_a_cut_and_repeated_frames_do_little_harm(camera):
    truth = np.array([camera[100:196, 200:296]] * 3 + [camera[300:396, 250:346]] * 3)
    film = noisy(truth, 20)[[0, 0, 0, 3, 3, 3]]
    together, apart = (ks.denoise(film, axes="TYX", neighbours=n, **BEST) for n in (None, 0))
    assert psnr(together, truth) > psnr(apart, truth) - 0.5


def test_a_volume_gains_by_its_third_axis_and_times_stay_apart():
    truth = 8 * cells((9, 64, 64), 6, 9) + 0.5
    series = photographed(np.array([truth, truth[::-1]]))
    result = ks.denoise(series, axes="TZYX", **BEST)
    by_slice = ks.denoise(series[0], axes="ZYX", neighbours=0, **BEST)
    assert psnr(result[0], truth) > psnr(by_slice, truth) + 1.5
    assert_array_equal(result[1], ks.denoise(series[1], axes="ZYX", **BEST))


def test_missing_voxels_stay_and_do_not_spread():
    volume = noisy(100 * cells((5, 48, 48), 3, 9), 10)
    volume[2, 10:20, 10:30] = np.nan
    hidden = np.zeros(volume.shape, bool)
    hidden[1, 30:] = True
    results = [
        ks.denoise(np.ma.array(np.where(hidden, fill, volume), mask=hidden), axes="ZYX", **BEST)
        for fill in (np.float32(0), np.float32(1e4))
    ]
    assert_array_equal(results[1].mask, hidden)
    assert_array_equal(np.isnan(results[1].data), np.isnan(volume))
    assert_array_equal(results[1].data[hidden], 1e4)
    assert_array_equal(results[0].data[~hidden], results[1].data[~hidden])


def as_y4m(film):
    header = f"YUV4MPEG2 W{film.shape[2]} H{film.shape[1]} F25:1 Cmono XCOLORRANGE=FULL\n"
    return header.encode() + b"".join(b"FRAME\n" + frame.tobytes() for frame in film)


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_pipe_gives_the_same_as_an_array(kasane, camera, count):
    film = noisy(panning(camera, 5, 2, count, 64), 10).clip(0, 255).astype(np.uint8)
    (kasane.folder / "in.y4m").write_bytes(as_y4m(film))
    with open(kasane.folder / "in.y4m", "rb") as pipe:
        words = "denoise - -o %d.png --quality best --neighbours 1 --device cpu"
        kasane.run(*words.split(), stdin=pipe)
    written = [ks.imread(path) for path in sorted(kasane.folder.glob("*.png"))]
    assert_array_equal(written, ks.denoise(film, axes="TYX", neighbours=1, **BEST))


def test_a_sequence_may_change_its_size(kasane, camera):
    frames = [noisy(camera[:side, :side], 10).clip(0, 255).astype("u1") for side in (40, 40, 56)]
    for number, frame in enumerate(frames):
        ks.imwrite(kasane.folder / f"in{number}.png", frame)
    kasane.run("denoise", "in%d.png", "-o", "out%d.png", "--quality", "best", "--device", "cpu")
    assert_array_equal(ks.imread(kasane.folder / "out2.png"), ks.denoise(frames[2], **BEST))


def test_tiles_of_a_film_in_a_file_hardly_differ_from_the_whole(kasane, camera):
    scene = np.tile(camera, (2, 1))
    film = noisy(np.array([scene[9 * i :, 4 * i :][:1000, :96] for i in range(3)]), 15)
    np.save(kasane.folder / "in.npy", film)
    words = "denoise in.npy -o out.npy --axes TYX --quality best --device cpu --max-memory 8M"
    kasane.run(*words.split())
    tiled = np.load(kasane.folder / "out.npy")
    assert 0 < np.abs(tiled - ks.denoise(film, axes="TYX", **BEST)).max() < 0.1


def test_a_cluster_gives_the_same(camera):
    film = noisy(panning(camera, 3, 5, 3, 140), 15)
    options = {"axes": "TYX", "neighbours": 1, **BEST}
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        shared = ks.denoise(film, client=client, **options)
    assert_allclose(shared, ks.denoise(film, **options), atol=0.1)


def test_the_devices_agree_on_a_masked_volume_in_colour(gl):
    volume = noisy(np.stack([100 * cells((3, 24, 32), 3, 6) + 50] * 3, axis=-1), 10).astype("u1")
    masked = np.ma.array(volume, mask=np.broadcast_to(volume[..., :1] == 50, volume.shape))
    results = [
        ks.denoise(masked, axes="ZYXC", quality="best", dtype="f4", device=d) for d in ("gl", "cpu")
    ]
    assert_allclose(results[0].data, results[1].data, atol=0.3)
    assert_array_equal(results[0].mask, masked.mask)
