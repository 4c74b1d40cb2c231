"""Stereo against OpenCV's fastest semi-global mode, and block matching against StereoBM."""

from functools import partial
from typing import Any

import cv2
import kasane
import numpy as np
from compare import Array, Call

from .job import ALL_ROUTES, Command, Job, Operation, describe, kinds, photograph, sizes

# For each pixel and disparity: a cost of four bytes, five steps on each of three paths, a choice.
SGM_OPERATIONS = 4 + 3 * 5 + 1

SCRIPT = """import cv2
views = [cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in ("left.png", "right.png")]
matcher = cv2.StereoSGBM.create(0, 128, 3, 36, 144, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
cv2.imwrite("theirs.pfm", matcher.compute(*views).astype("f4") / 16)"""


def opencv_matcher(name: str, disparities: int) -> Any:
    """A checked one has the filters and settings that give the lowest error on Middlebury."""
    count = -(-disparities // 16) * 16
    if name.startswith("SGBM"):
        mode = cv2.STEREO_SGBM_MODE_HH if "HH" in name else cv2.STEREO_SGBM_MODE_SGBM_3WAY
        checks = (0, 63, 15, 200, 1) if "checked" in name else (0, 0, 0, 0, 0)
        return cv2.StereoSGBM.create(0, count, 3, 36, 144, *checks, mode)
    matcher = cv2.StereoBM.create(count, 7)
    if "checked" in name:
        matcher.setPreFilterCap(15)
        matcher.setDisp12MaxDiff(0)
        matcher.setSpeckleWindowSize(100)
        matcher.setSpeckleRange(16)
    return matcher


def grey_bytes(view: Array) -> Array:
    """All that OpenCV's matchers are fast on."""
    if view.ndim == 3:
        return np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY))
    scale = 1 / 257 if view.dtype == np.uint16 else 1
    return view if view.dtype == np.uint8 else np.asarray(cv2.convertScaleAbs(view, alpha=scale))


def stereo(size: tuple[int, int, int] = (1242, 375, 128), kind: str = "8-bit", **flags: Any) -> Job:
    views = [photograph(size, kind, f"motorcycle_{side}") for side in ("left", "right")]
    result = np.ones(size[1::-1], np.float32)
    options: dict[str, Any] = flags | {"max_disparity": size[2] - 1}

    def peer(name: str) -> Call:
        matcher = opencv_matcher(name, size[2])
        return lambda: matcher.compute(*map(grey_bytes, views))

    family = "StereoBM" if "method" in flags else "SGBM 3WAY"
    return Job(
        f"{describe(views[0])}, {size[2]} disparities",
        partial(kasane.stereo, *views, device="cpu", **options),
        {name: peer(name) for name in (family, f"{family} checked")},
        traffic=2 * views[0].nbytes + result.nbytes,
        arithmetic=0 if "method" in flags else result.size * size[2] * SGM_OPERATIONS,
        c=lambda engine: engine.bind(
            "ks_stereo", *views, result, engine.options("stereo", **options)
        ),
        command=Command(
            {"left.png": views[0], "right.png": views[1]},
            "stereo left.png right.png -o ours.pfm --max-disparity=127",
            SCRIPT,
        ),
    )


LARGE = {"large": {"size": (1920, 1080, 256)}}
OPERATIONS = {
    "stereo": Operation(
        stereo,
        ALL_ROUTES,
        sizes((160, 120, 16), (1009, 751, 97), (1920, 1080, 256))
        | kinds("16-bit", "float", "colour"),
    ),
    "stereo best": Operation(partial(stereo, quality="best"), inputs=LARGE),
    "stereo block": Operation(partial(stereo, method="block"), inputs=LARGE),
    "stereo block zncc": Operation(
        partial(stereo, method="block", cost="zncc"), inputs=LARGE | kinds("16-bit")
    ),
}
