"""From a microscope's scan to a pyramid, file to file, against OpenCV and tifffile."""

from functools import partial
from pathlib import Path

import kasane
from slide import OVERLAP, write_scan

from . import opencv_motion
from .job import Command, Job, Operation, describe
from .register import PEERS

CHANNELS = 3


def slide(grid: tuple[int, int] = (4, 3), side: int = 900) -> Job:
    tiles = write_scan(Path("scan.ome.tif"), grid, side, CHANNELS).tiles
    arguments = "scan.ome.tif", grid, OVERLAP, "theirs.ome.tif"
    return Job(
        f"{len(tiles)} tiles of {describe(tiles[0].T)}",
        partial(kasane.stitch, "scan.ome.tif", channel=0, out="ours.ome.tif", device="cpu"),
        {"OpenCV and tifffile": partial(opencv_motion.slide, *arguments)},
        traffic=2 * tiles.nbytes,
        command=Command(
            {}, "stitch scan.ome.tif --channel=0 -o ours.ome.tif", f"{PEERS}\nslide{arguments}"
        ),
    )


OPERATIONS = {"slide": Operation(slide, ("command",), {"tiny": {"grid": (9, 7), "side": 300}})}
