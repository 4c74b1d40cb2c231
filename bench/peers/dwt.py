"""How far the wavelet transform is from PyWavelets', on each device and with each shader."""

import runpy
from collections.abc import Iterator
from typing import Any

import kasane
import numpy as np
from compare import ROOT, print_table
from jobs.job import photograph

reference = runpy.run_path(str(ROOT / "tests/wavelet/reference.py"))["coefficients"]


def errors(device: str, shader: str, wavelet: str) -> list[object]:
    options: dict[str, Any] = {"device": device, "wavelet": wavelet, "levels": 5, "shader": shader}
    image = photograph((801, 599) if "53" in wavelet or "97" in wavelet else (800, 608), "8-bit")
    bands = kasane.dwt(image, **options)
    restored = kasane.idwt(bands, **options)
    expected = reference(image, wavelet, 5)
    mismatch = np.abs(bands - expected).max() / np.ptp(expected)
    return [device, shader, wavelet, float(mismatch), float(np.abs(restored - image).max())]


def agreement() -> Iterator[list[object]]:
    cdf = ["cdf97", "cdf53", "int53"]
    orthogonal = ["haar", "db4", "db10", "sym8", "coif3"]
    yield from (errors("cpu", "auto", wavelet) for wavelet in cdf + orthogonal)
    try:
        yield from (errors("gl", "compute", wavelet) for wavelet in cdf + orthogonal)
        yield from (errors("gl", form, wavelet) for form in ("split", "lut") for wavelet in cdf)
    except kasane.DeviceError as failure:
        print(f"\nOpenGL: {failure}")


if __name__ == "__main__":
    print_table(
        "Largest errors at 5 levels of 8-bit data",
        ["device", "shader", "wavelet", "against PyWavelets, of the range", "round trip"],
        agreement(),
    )
