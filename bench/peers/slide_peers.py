"""slide_peers.py NAME SCAN FOLDER: a peer stitches the scan on its first channel into a pyramid.

Prints the tiles' corners and the seconds as JSON. Those leave out the imports and the start of
ASHLAR's Java. slide.py runs it in the peers' own Python.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def ashlar(scan: str, folder: str) -> Callable[[], Any]:
    from ashlar import reg
    from ashlar.scripts.ashlar import process_axis_flip

    def run() -> Any:
        reader = reg.BioformatsReader(scan)
        process_axis_flip(reader, False, True)
        aligner = reg.EdgeAligner(reader, channel=0, do_make_thumbnail=False)
        aligner.run()
        mosaic = reg.Mosaic(aligner, aligner.mosaic_shape)
        reg.PyramidWriter([mosaic], f"{folder}/ashlar.ome.tif").run()
        return aligner.positions[:, ::-1]

    return run


def multiview(scan: str, folder: str) -> Callable[[], Any]:
    import tifffile
    from multiview_stitcher import fusion, msi_utils, registration, spatial_image_utils

    def run() -> Any:
        views, stage = [], []
        with tifffile.TiffFile(scan) as file:
            images = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]
            for series, image in zip(file.series, images, strict=True):
                pixel, plane = image["Pixels"]["PhysicalSizeX"], image["Pixels"]["Plane"][0]
                stage.append((plane["PositionX"], plane["PositionY"]))
                view = spatial_image_utils.get_sim_from_array(
                    series.asarray(),
                    dims=["c", "y", "x"],
                    scale={"y": pixel, "x": pixel},
                    translation={"y": plane["PositionY"], "x": plane["PositionX"]},
                    transform_key="stage",
                )
                views.append(msi_utils.get_msim_from_sim(view, scale_factors=[]))
        moves = registration.register(
            views,
            reg_channel_index=0,
            transform_key="stage",
            new_transform_key="found",
            pre_registration_pruning_method="keep_axis_aligned",
        )
        fusion.fuse(
            [msi_utils.get_sim_from_msim(view) for view in views],
            transform_key="found",
            output_chunksize=2048,
            output_zarr_url=f"{folder}/multiview.ome.zarr",
            zarr_options={"ome_zarr": True, "overwrite": True},
        )
        return (np.array([np.squeeze(move)[1::-1, 2] for move in moves]) + stage) / pixel

    return run


job = {"ASHLAR": ashlar, "multiview-stitcher": multiview}[sys.argv[1]](*sys.argv[2:])
start = time.perf_counter(), time.process_time()
corners = job().tolist()
seconds = time.perf_counter() - start[0], time.process_time() - start[1]
print("\n" + json.dumps({"corners": corners, "seconds": seconds}))
