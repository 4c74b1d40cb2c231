"""The error over twelve Middlebury scenes, against what OpenCV scores on them."""

import re

import numpy as np
import pytest

BEST_SGBM, BEST_STEREO_BM = 9.6, 10.7


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ("", 0.72 * BEST_SGBM),
        ("--quality best", 0.69 * BEST_SGBM),
        ("--method block", BEST_STEREO_BM),
        ("--method block --cost zncc", 1.1 * BEST_STEREO_BM),
    ],
)
@pytest.mark.parametrize("range_given", [True, False])
def test_bad2(kasane, data, options, most, range_given):
    scores = []
    for scene in (data / "stereo").iterdir():
        count = int(re.findall(r"ndisp=(\d+)", (scene / "meta.txt").read_text())[0])
        limit = ("--max-disparity", count - 1) if range_given else ()
        files = (
            scene / "left.png",
            scene / "right.png",
            "-o",
            "d.npy",
            "--fill",
            "--truth",
            scene / "gt.pfm",
        )
        scores.append(kasane.json("stereo", *files, *limit, *options.split())["bad2"])
    assert len(scores) == 12
    assert np.mean(scores) < most
