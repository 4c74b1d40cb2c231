"""Small read-only pictures."""

from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def frozen(array):
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


@pytest.fixture(scope="session")
def photo(assets):
    import kasane

    return frozen(kasane.imread(assets / "camera.png"))


@pytest.fixture(scope="session")
def small(photo):
    return frozen(photo[100:164, 200:280])


@pytest.fixture(scope="session")
def pair(photo):
    """Every disparity is 5."""
    return frozen(photo[120:184, 200:296]), frozen(photo[120:184, 205:301])


@pytest.fixture(scope="session")
def programs():
    return ROOT / "examples/programs"
