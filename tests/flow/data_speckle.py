"""Samples of the DIC Challenge, where pyvale's errors at window 31 are 0.0195 and 0.035."""

import flow_scenes as scenes
import kasane as ks
import numpy as np
import pytest


@pytest.mark.parametrize(("sample", "most"), [(14, 0.019), (15, 0.03)])
def test_the_error_is_below_pyvale_s(data, sample, most):
    pair = scenes.speckle(data / "dic", sample)
    misses = ks.flow(*pair[:2], window=31, step=10, device="cpu") - pair.truth[::10, ::10]
    assert np.sqrt((misses[2:-2, 2:-2] ** 2).sum(axis=2).mean()) < most
