"""Stereo pairs are full of outlines, at which few vectors may be wrong."""

import flow_scenes as scenes
import kasane as ks
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("name", "least", "most"), [("stereo", 0.6, 0.02), ("kitti", 0.7, 0.01), ("eth3d", 0.58, 0.003)]
)
def test_few_known_vectors_are_wrong(data, name, least, most):
    pairs = map(scenes.stereo, (data / name).glob("*/"))
    shares = [scenes.stereo_shares(ks.flow(*p[:2], device="cpu"), p.truth) for p in pairs]
    right, wrong = np.mean(shares, axis=0)
    assert right > least and wrong < most
