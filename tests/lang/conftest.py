import os

import numpy as np
import pytest
from PIL import Image

os.environ["KASANE_VERIFY_IR"] = "1"


@pytest.fixture(scope="session")
def examples(assets):
    return assets.parent / "examples/programs"


@pytest.fixture(scope="session")
def photo(assets):
    return np.array(Image.open(assets / "chelsea.png").convert("RGB"))[90:114, 100:250]


@pytest.fixture
def run(kasane):
    """Runs a source text or a file on arrays, and returns its output."""

    def call(source, *inputs, flags=()):
        if isinstance(source, str):
            text, source = source, kasane.folder / ("p.m" if "function" in source else "p.ksn")
            source.write_text(text)
        for index, array in enumerate(inputs):
            np.save(kasane.folder / f"{index}.npy", array)
        kasane.run(
            "run", source, *(f"{i}.npy" for i in range(len(inputs))), "-o", "out.npy", *flags
        )
        return np.load(kasane.folder / "out.npy")

    return call
