"""Stereo, wavelets and registration on the sample images, and a program.

python three_jobs.py ASSETS PROGRAMS
"""

import shutil
import sys
from pathlib import Path

import kasane
import numpy as np

assets, programs = map(Path, sys.argv[1:])
print(kasane.info())

left = kasane.imread(assets / "motorcycle_left.png")
right = kasane.imread(assets / "motorcycle_right.png")
errors = kasane.stereo_errors(
    kasane.stereo(left, right, fill=True), kasane.imread(assets / "motorcycle_truth.tif")
)
print(f"stereo: {errors.bad2:.1f}% of the pixels are off by more than 2")
assert errors.bad2 < 10

coefficients = kasane.dwt(left, wavelet="cdf97", levels=5)
restored = kasane.idwt(coefficients, wavelet="cdf97", levels=5)
print(f"wavelets: back to within {np.abs(restored - left).max():.4f}")
assert np.array_equal(restored.round(), left)

reference = kasane.imread(assets / "coffee.png")
found = kasane.register(reference, kasane.imread(assets / "coffee_moved.png"), model="similarity")
print(f"registration: {found}")
assert found.ok

threshold = kasane.load(programs / "threshold.ksn", interpret=not shutil.which("cc"))
assert np.array_equal(threshold(left[..., 0], level=99), 255 * (left[..., 0] > 99))
