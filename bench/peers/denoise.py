"""Default denoising beside scikit-image's `denoise_wavelet`, on photographs with added noise."""

from collections.abc import Iterator

import kasane
import numpy as np
from compare import ASSETS, DATA, Array, print_table
from skimage.io import imread
from skimage.restoration import denoise_wavelet

SIGMA = 20


def photographs() -> Iterator[tuple[str, Array]]:
    paths = [ASSETS / f"{name}.png" for name in ("camera", "chelsea", "coffee", "motorcycle_left")]
    for path in paths + (sorted((DATA / "photos").glob("*.jpg")) if DATA else []):
        photo = imread(path)
        # The middle of a large one, which keeps the peer's time within reason.
        top, left = (max((side - 1500) // 2, 0) for side in photo.shape[:2])
        photo = photo[top : top + 1500, left : left + 1500]
        yield path.stem, photo
        if photo.ndim == 3:
            yield f"{path.stem}, grey", photo @ np.array([0.299, 0.587, 0.114])


def psnr(image: Array, truth: Array) -> float:
    return float(10 * np.log10(255**2 / np.mean((image.astype(np.float64) - truth) ** 2)))


def compare(name: str, truth: Array) -> list[object]:
    noisy = (truth + np.random.default_rng(1).normal(0, SIGMA, truth.shape)).astype(np.float32)
    ours = psnr(kasane.denoise(noisy, device="cpu"), truth)
    theirs = psnr(denoise_wavelet(noisy, channel_axis=-1 if noisy.ndim == 3 else None), truth)
    label = f"{name} ({truth.shape[1]}x{truth.shape[0]})"
    return [label, f"{ours:.2f}", f"{theirs:.2f}", f"{ours - theirs:+.2f}"]


if __name__ == "__main__":
    print_table(
        f"Denoising float32 at sigma {SIGMA}",
        ["photograph", "dB", "scikit-image, dB", "gain"],
        (compare(name, truth) for name, truth in photographs()),
    )
