"""Denoising beside its peers, on photographs with added noise, on one thread.

    python bench/peers/denoise.py [white] [shot] [jpeg] [best] [stacks] [--device gl]

`best` needs the bm3d package, whose licence allows no commercial use, and is left out without it.
"""

import argparse
import importlib.util
import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import kasane
import numpy as np
from compare import ASSETS, DATA, Array, print_table
from PIL import Image
from scipy import ndimage
from skimage.restoration import denoise_wavelet

SIDE = 512
BM3D_SIDE = 320  # which keeps that peer's time within reason
Rows = Iterator[list[object]]
Denoise = Callable[..., Any]


def photographs(side: int = SIDE) -> Iterator[tuple[str, Array]]:
    """The grey middle of each. Large ones are first shrunk, which averages their own noise away."""
    paths = [ASSETS / f"{name}.png" for name in ("camera", "motorcycle_left")]
    scenes = "stereo/aloe", "stereo/dolls", "stereo/q_piano", "kitti/000064", "eth3d/playground_1l"
    paths += (
        [DATA / name / "left.png" for name in scenes] + [DATA / "photos/spacex.jpg"] if DATA else []
    )
    for path in paths:
        picture = Image.open(path).convert("L")
        photo = np.asarray(picture.reduce(max(min(picture.size) // 700, 1)), np.float32)
        top, left = (max((length - side) // 2, 0) for length in photo.shape)
        name = path.parent.name if path.stem == "left" else path.stem
        yield name, photo[top : top + side, left : left + side]


def noisy(truth: Array, sigma: float) -> Array:
    return (truth + np.random.default_rng(1).normal(0, sigma, truth.shape)).astype(np.float32)


def psnr(image: Array, truth: Array) -> float:
    return float(10 * np.log10(255**2 / np.mean((image.astype(np.float64) - truth) ** 2)))


def white(denoise: Denoise) -> Rows:
    yield ["sigma = 20", "dB", "over --noise gaussian", "over scikit-image"]
    for name, truth in photographs():
        image = noisy(truth, 20)
        ours = psnr(denoise(image), truth)
        others = denoise(image, noise="gaussian"), denoise_wavelet(image)
        yield [name, f"{ours:.2f}", *(f"{ours - psnr(other, truth):+.2f}" for other in others)]


def shot(denoise: Denoise) -> Rows:
    cameras = (1, 1, 0, 0), (10, 1, 0, 0), (50, 2, 100, 3), (200, 1, 0, 0)
    yield ["dB over the true parameters (and over gaussian)", *(f"peak {c[0]}" for c in cameras)]
    for name, photo in photographs():
        row: list[object] = [name]
        for peak, gain, offset, read in cameras:
            photons = photo / 255 * peak
            image = noisy(gain * np.random.default_rng(2).poisson(photons) + offset, read)
            ours, told, even = (
                psnr(denoise(image, **options), gain * photons + offset)
                for options in (
                    {},
                    {"gain": gain, "offset": offset, "read_noise": read},
                    {"noise": "gaussian"},
                )
            )
            row.append(f"{ours - told:+.2f} ({ours - even:+.1f})")
        yield row


def jpeg(denoise: Denoise) -> Rows:
    settings = (5, 75), (10, 50), (10, 75), (20, 75), (15, 90)
    yield [
        "dB over the best --sigma (and over gaussian)",
        *(f"sigma {s}, q {q}" for s, q in settings),
    ]
    for name, truth in photographs():
        row: list[object] = [name]
        for sigma, quality in settings:
            file = io.BytesIO()
            samples = np.rint(noisy(truth, sigma)).clip(0, 255).astype(np.uint8)
            Image.fromarray(samples).save(file, "jpeg", quality=quality)
            image = np.asarray(Image.open(file), np.float32)
            ours, even = (psnr(denoise(image, noise=kind), truth) for kind in ("auto", "gaussian"))
            told = max(psnr(denoise(image, sigma=sigma * k / 10), truth) for k in range(5, 17))
            row.append(f"{ours - told:+.2f} ({ours - even:+.1f})")
        yield row


def timed(call: Callable[[], Array]) -> tuple[Array, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def best(denoise: Denoise) -> Rows:
    bm3d = importlib.import_module("bm3d")
    profile = bm3d.BM3DProfile()
    profile.num_threads = 1
    yield ["sigma = 25", "BM3D, dB", "fast", "best", "BM3D, s", "best, ms", "times as fast"]
    for name, truth in photographs(BM3D_SIDE):
        image = noisy(truth, 25)
        theirs, slow = timed(partial(bm3d.bm3d, image / 255, 25 / 255, profile))
        runs = [timed(partial(denoise, image, quality="best")) for _ in range(3)]
        level, quick = psnr(255 * theirs, truth), min(seconds for _, seconds in runs)
        gaps = (f"{psnr(ours, truth) - level:+.2f}" for ours in (denoise(image), runs[0][0]))
        yield [
            name,
            f"{level:.2f}",
            *gaps,
            f"{slow:.1f}",
            f"{1e3 * quick:.0f}",
            f"{slow / quick:.0f}",
        ]


def stacks(denoise: Denoise) -> Rows:
    yield ["sigma = 20, dB", "fast", "best, plane by plane", "best"]
    cases = [
        (
            f"{name}, panning",
            "TYX",
            np.array([ndimage.shift(photo, (-2.3 * i, -9.6 * i))[:192, :192] for i in range(9)]),
        )
        for name, photo in list(photographs(288))[1:4]
    ]
    seeds = np.random.default_rng(0).random((24, 96, 96)) > 1e-4
    balls = 150.0 * (ndimage.distance_transform_edt(seeds) < 8)
    cases += [
        (f"balls, blurred by {blur}", "ZYX", ndimage.gaussian_filter(balls, blur))
        for blur in (0, 1, 2)
    ]
    for name, axes, truth in cases:
        options: tuple[dict[str, Any], ...] = (
            {},
            {"quality": "best", "neighbours": 0},
            {"quality": "best"},
        )
        results = (denoise(noisy(truth, 20), axes=axes, **each) for each in options)
        yield [name, *(f"{psnr(result, truth):.2f}" for result in results)]


if __name__ == "__main__":
    tables = {table.__name__: table for table in (white, shot, jpeg, best, stacks)}
    if not importlib.util.find_spec("bm3d"):
        del tables["best"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    for title in arguments.tables:
        rows = tables[title](partial(kasane.denoise, device=arguments.device, threads=1))
        print_table(f"Denoising: {title}", list(map(str, next(rows))), rows)
