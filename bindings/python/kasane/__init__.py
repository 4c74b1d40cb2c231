"""Kasane measures things in images, on the GPU or the CPU: depth, motion, and detail at each scale.

Images are NumPy arrays of rows x columns (x channels), with colour as RGB; `axes` names other axes.
Operations also read and write files, and arrays of Zarr, Dask and h5py. Samples keep their type and
their values. The keywords of an operation are the flags of the `kasane` command.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _threads as _threads
from . import compat as compat
from ._channels import DeclaredArray
from ._coefficients import Coefficients
from ._core import VERSION as __version__
from ._errors import DeviceError, FormatError, KasaneWarning, ProgramError
from ._fft import fft2, fft_fast_size, fftn, ifft2, ifftn, irfft2, irfftn, rfft2, rfftn
from ._files import FileInfo, convert, imread, imwrite, probe
from ._flow import FlowMatch, flow, flow_match
from ._frames import Frames, FrameWriter
from ._gpu import GpuImage, to_gpu
from ._machine import Check, Run, check, info, last_run, release_memory, tune
from ._metadata import Channel, Metadata
from ._operations import Outcome, missing_functions, run
from ._programs import Code, Parameter, Program, load
from ._register import Registration, Tracker, register, register_patches
from ._stabilize import Drift, Stabilized, Stabilizer, stabilize, stabilize_files
from ._stereo import (
    Calibration,
    StereoErrors,
    StereoMatch,
    colourise,
    depth,
    depth_to_millimetres,
    read_calibration,
    stereo,
    stereo_errors,
    stereo_match,
    write_point_cloud,
)
from ._stitch import Mosaic, Tile, stitch
from ._warp import remap, warp
from ._wavelets import (
    BandEnergy,
    denoise,
    dwt,
    dwt_bands,
    dwt_energy,
    dwt_keep,
    dwt_picture,
    estimate_noise,
    idwt,
    iswt,
    swt,
)

__all__ = [
    "BandEnergy",
    "Calibration",
    "Channel",
    "Check",
    "Code",
    "Coefficients",
    "DeclaredArray",
    "DeviceError",
    "Drift",
    "FileInfo",
    "FlowMatch",
    "FormatError",
    "FrameWriter",
    "Frames",
    "GpuImage",
    "KasaneWarning",
    "Metadata",
    "Mosaic",
    "Outcome",
    "Parameter",
    "Program",
    "ProgramError",
    "Registration",
    "Run",
    "Stabilized",
    "Stabilizer",
    "StereoErrors",
    "StereoMatch",
    "Tile",
    "Tracker",
    "__version__",
    "check",
    "colourise",
    "convert",
    "denoise",
    "depth",
    "depth_to_millimetres",
    "dwt",
    "dwt_bands",
    "dwt_energy",
    "dwt_keep",
    "dwt_picture",
    "estimate_noise",
    "fft2",
    "fft_fast_size",
    "fftn",
    "flow",
    "flow_match",
    "idwt",
    "ifft2",
    "ifftn",
    "imread",
    "imwrite",
    "info",
    "irfft2",
    "irfftn",
    "iswt",
    "last_run",
    "load",
    "probe",
    "read_calibration",
    "register",
    "register_patches",
    "release_memory",
    "remap",
    "rfft2",
    "rfftn",
    "run",
    "stabilize",
    "stabilize_files",
    "stereo",
    "stereo_errors",
    "stereo_match",
    "stitch",
    "swt",
    "to_gpu",
    "tune",
    "warp",
    "write_point_cloud",
]  # fmt: skip

_made = missing_functions(globals())
globals().update(_made)
__all__ += list(_made)
del missing_functions

# These two load GDAL, which takes time and may be absent, so `import *` leaves them out.
if TYPE_CHECKING:
    from ._terrain import ElevationModel as ElevationModel
    from ._terrain import dem as dem

    def __getattr__(name: str) -> Callable[..., Any]:
        """The functions that are made from the declarations of operations."""
else:

    def __getattr__(name: str) -> object:
        if name not in ("dem", "ElevationModel"):
            raise AttributeError(f"module 'kasane' has no attribute {name!r}")
        try:
            from . import _terrain
        except ImportError as error:
            raise AttributeError(
                f"kasane.{name} needs GDAL: install it (on Debian, libgdal-dev and proj-data), "
                f"and then Kasane again from its source ({error})"
            ) from error
        return getattr(_terrain, name)
