"""The option tables, for type checkers. Written by _options.write_keywords()."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Literal, TypedDict

from numpy.typing import ArrayLike


class ContextOptions(TypedDict, total=False):
    device: Literal["auto", "gl", "cpu"]
    gpu: int | None
    threads: int | None
    max_memory: int | str
    profile: bool
    alpha: bool | None
    colour: bool | None
    channel: int | str | None
    axes: str | None
    series: int | None
    pyramid_level: int
    progress: Callable[[str, float], object] | None


class StereoOptions(ContextOptions, total=False):
    method: Literal["sgm", "block"]
    cost: Literal["census", "zncc", "census-template"]
    quality: Literal["fast", "best"]
    min_disparity: int | None
    max_disparity: int | None
    vertical_search: int
    fill: bool | None
    min_confidence: float
    cell_size: int | None
    shader: Literal["auto", "compute", "fragment"]
    window: int | None
    coarse_levels: int | None
    speckle_size: int | None
    running_sums: bool
    vertical_offset: float | None
    vertical_tilt: float
    vertical_stretch: float


class CameraOptions(ContextOptions, total=False):
    calib: str | PathLike[str] | None
    right_calib: str | PathLike[str] | None
    calib_cameras: str | None
    lens: Literal["auto", "pinhole", "fisheye"]
    rectify: bool | None
    focal_length: float | None
    focal_length_y: float | None
    baseline: float | None
    baseline_unit: Literal["auto", "m", "cm", "mm", "in"]
    disparity_offset: float | None
    centre_x: float | None
    centre_y: float | None
    min_depth: float | None
    max_depth: float | None


class DwtOptions(ContextOptions, total=False):
    wavelet: Literal[
        "cdf97", "cdf53", "int53", "haar", "db1", "db2", "db3", "db4", "db5", "db6", "db7", "db8",
        "db9", "db10", "sym2", "sym3", "sym4", "sym5", "sym6", "sym7", "sym8", "sym9", "sym10",
        "coif1", "coif2", "coif3", "coif4", "coif5", "bior1.1", "bior1.3", "bior1.5", "bior2.2",
        "bior2.4", "bior2.6", "bior2.8", "bior3.1", "bior3.3", "bior3.5", "bior3.7", "bior3.9",
        "bior4.4", "bior5.5", "bior6.8", "rbio1.1", "rbio1.3", "rbio1.5", "rbio2.2", "rbio2.4",
        "rbio2.6", "rbio2.8", "rbio3.1", "rbio3.3", "rbio3.5", "rbio3.7", "rbio3.9", "rbio4.4",
        "rbio5.5", "rbio6.8"
    ]  # fmt: skip
    levels: int | None
    border: Literal["auto", "mirror", "periodic"]
    shader: Literal["auto", "compute", "split", "lut"]


class DenoiseOptions(ContextOptions, total=False):
    sigma: float | None
    method: Literal["adaptive", "bayes", "visu"]
    threshold: Literal["soft", "hard"]
    spins: int
    wavelet: Literal[
        "cdf97", "cdf53", "int53", "haar", "db1", "db2", "db3", "db4", "db5", "db6", "db7", "db8",
        "db9", "db10", "sym2", "sym3", "sym4", "sym5", "sym6", "sym7", "sym8", "sym9", "sym10",
        "coif1", "coif2", "coif3", "coif4", "coif5", "bior1.1", "bior1.3", "bior1.5", "bior2.2",
        "bior2.4", "bior2.6", "bior2.8", "bior3.1", "bior3.3", "bior3.5", "bior3.7", "bior3.9",
        "bior4.4", "bior5.5", "bior6.8", "rbio1.1", "rbio1.3", "rbio1.5", "rbio2.2", "rbio2.4",
        "rbio2.6", "rbio2.8", "rbio3.1", "rbio3.3", "rbio3.5", "rbio3.7", "rbio3.9", "rbio4.4",
        "rbio5.5", "rbio6.8"
    ]  # fmt: skip
    levels: int | None
    noise: Literal["auto", "gaussian", "poisson"]
    quality: Literal["fast", "best"]
    neighbours: int | None
    gain: float | None
    offset: float
    read_noise: float


class RegisterOptions(ContextOptions, total=False):
    model: Literal["shift", "rigid", "similarity", "affine", "homography"]
    max_shift: float | None
    expected_dx: float
    expected_dy: float
    min_confidence: float
    search_size: int | None
    max_residual: float


class WarpOptions(ContextOptions, total=False):
    interpolation: Literal["cubic", "linear", "nearest"]
    fill: float | None


class StitchOptions(ContextOptions, total=False):
    order: Literal["rows", "columns", "snake-rows", "snake-columns"]
    overlap: float | None
    max_shift: float | None


class SlideOptions(ContextOptions, total=False):
    align: bool
    flat: ArrayLike | str | PathLike[str] | None
    dark: ArrayLike | str | PathLike[str] | None
    even_exposure: bool
    distortion: float | Literal["auto"] | None
    align_to: ArrayLike | str | PathLike[str] | None


class FlowOptions(ContextOptions, total=False):
    window: int
    step: int
    max_shift: float | None
    min_confidence: float
    finite_strain: bool
    against: Literal["reference", "previous", "first"]
    map_units: bool | None


class ProgramOptions(ContextOptions, total=False):
    windows: bool
    separate: bool
    narrow: bool
    fuse: bool
    parallel: bool
    simd: bool
    sad: bool
    tuned: bool
    interpret: bool


class StabilizeOptions(ContextOptions, total=False):
    model: Literal["shift", "rigid", "similarity", "affine", "homography", "elastic"]
    reference: ArrayLike | str | PathLike[str] | None
    smooth: float
    max_shift: float | None
    canvas: Literal["first", "all", "common", "auto"]
    window: int


class EmitOptions(ContextOptions, total=False):
    emit: Literal["c", "glsl", "mex"]
    type: Literal["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
    channels: int | None


class RunOptions(ContextOptions, total=False):
    missing: Literal["auto", "nearest", "stored"]


class GeoreferencingOptions(ContextOptions, total=False):
    georeferencing: bool
    resample: bool


class DemOptions(ContextOptions, total=False):
    resolution: float | None
    heights: Literal["ellipsoid", "egm96"]
    crs: object
    region: str | Sequence[float] | None
    confidence: bool
    fill: bool
    largest_hole: int
    preview_out: str | PathLike[str] | None
    ortho_out: str | PathLike[str] | None
    cloud_out: str | PathLike[str] | None
    align_to: str | PathLike[str] | None
    rpc_out: str | PathLike[str] | None
    method: Literal["sgm", "block"]
    cost: Literal["census", "zncc", "census-template"]
    shader: Literal["auto", "compute", "fragment"]
    min_height: float | None
    max_height: float | None
    max_pointing_error: int
    band: int | None
    nodata: float | None
    tile_size: int | None
    work_folder: str | PathLike[str] | None
