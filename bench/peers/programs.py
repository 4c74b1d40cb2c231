"""Programs against Halide and a hand-written SAD loop, the gain of each optimisation, and the time
to compile. Arguments narrow it to some examples, or to "flow", "steps" or "start"."""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import programs_halide
from compare import ASSETS, THREADS, print_table, side_by_side
from PIL import Image as Picture

from engine import PROGRAM, ROOT, TYPES, Array, Engine, Image, view

EXAMPLES = ROOT / "examples/programs"
WIDTH, HEIGHT = 3840, 2400
AT_THE_LIMIT = 1.3  # times a plain copy of the same bytes
WITH_HALIDE = (
    "greyscale",
    "threshold",
    "box_blur",
    "gaussian",
    "bilateral",
    "prewitt",
    "median",
    "unsharp",
    "harris",
    "equalise",
    "integral_image",
    "cfar",
    "projection",
)


class Resource(ctypes.Structure):
    """ks_resource."""

    _fields_ = tuple((name, ctypes.c_int) for name in ("id", "width", "height", "channels", "type"))


class ArrayType(ctypes.Structure):
    """ks_array_type."""

    _fields_ = (("rank", ctypes.c_int), ("size", ctypes.c_int * 3), ("element", ctypes.c_int))


class GraphArray(ctypes.Structure):
    """ks_graph_array."""

    _fields_ = (("type", ArrayType), ("resource", Resource))


class Shape(ctypes.Structure):
    """ks_shape."""

    _fields_ = tuple((name, ctypes.c_int) for name in ("width", "height", "channels", "type"))


class Program:
    """An example, planned for these inputs. Calling it fills `result`."""

    def __init__(
        self, engine: Engine, name: str, inputs: Sequence[Array], **options: object
    ) -> None:
        self.library, self.inputs, self.graph = engine.library, inputs, ctypes.c_void_p()
        self.library.ks_graph_input.restype = Resource
        self.library.ks_array_shape.restype = Shape
        program, given, made = ctypes.c_void_p(), (GraphArray * 8)(), (GraphArray * 8)()
        switches = engine.options("program", tuned=False, **options)
        engine.call("ks_program_load", bytes(source_of(name)), switches, ctypes.byref(program))
        engine.call("ks_graph_create", ctypes.byref(self.graph))
        for port, array in zip(given, inputs, strict=False):
            port.type = ArrayType(array.ndim, array.shape, TYPES.index(array.dtype.name))
            port.resource = self.library.ks_graph_input(
                self.graph, b"input", ctypes.byref(self.image(array, port.type))
            )
        self.library.ks_graph_program_arrays(self.graph, program, given, made)
        self.result = aligned(
            np.zeros(made[0].type.size[: made[0].type.rank], TYPES[made[0].type.element])
        )
        self.library.ks_graph_output(
            self.graph, made[0].resource, ctypes.byref(self.image(self.result, made[0].type))
        )
        if self():
            raise RuntimeError(self.library.ks_context_message(engine.context).decode())

    def image(self, array: Array, kind: ArrayType) -> Image:
        shape = self.library.ks_array_shape(kind)
        return view(array.reshape(shape.height, shape.width, shape.channels))

    def __call__(self) -> int:
        return int(self.library.ks_graph_run(self.graph))


def source_of(name: str) -> Path:
    return next(EXAMPLES.glob(f"{name}.*"))


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line, as the images of both libraries do."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy: Array = (
        memory[-memory.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    )
    copy[...] = array
    return copy


def input_for(name: str, width: int = WIDTH, height: int = HEIGHT) -> Array:
    photo = np.array(Picture.open(ASSETS / "coffee.png").convert("RGB"))
    tiled = np.tile(photo, (height // len(photo) + 1, width // photo.shape[1] + 1, 1))[
        :height, :width
    ]
    if name == "cfar":
        return aligned(tiled[..., 1].ravel() + np.float32(1))
    if name == "projection":
        return aligned(np.resize(tiled * np.uint16(257), (256, 256, 256)))
    return aligned(tiled if name == "greyscale" else tiled[..., 1])


def copier(engine: Engine, size: int) -> Callable[[], object]:
    """Reads and writes `size` bytes in all, on the engine's threads."""
    source = aligned(np.ones((size // 2 // WIDTH, WIDTH), np.uint8))
    target = aligned(source)
    return lambda: engine.call("ks_image_convert", source, target)


def against_halide(
    engine: Engine, names: Sequence[str], ratios: list[tuple[float, bool]]
) -> Iterator[list[object]]:
    for name in names:
        source = input_for(name)
        ours = Program(engine, name, [source])
        theirs = aligned(ours.result)
        calls: dict[str, Callable[[], object]] = {"ours": ours}
        calls["copy"] = copier(engine, source.nbytes + theirs.nbytes)
        for scheduler in ("hand", *programs_halide.AUTOSCHEDULERS):
            theirs.fill(0)
            calls[scheduler] = programs_halide.build(
                name, scheduler, source, theirs, THREADS, os.environ.get("KASANE_ISA", "")
            )
            calls[scheduler]()
            core = (slice(2, -2),) * theirs.ndim  # Harris repeats the edge of its products
            tolerance = (
                1
                if name == "bilateral"
                else 1e-5 * float(np.ptp(theirs)) * (theirs.dtype.kind == "f")
            )
            np.testing.assert_allclose(
                theirs[core].astype(float), ours.result[core], rtol=0, atol=tolerance
            )
        ms = side_by_side(calls, rounds=3, seconds=0.03)
        best = min(programs_halide.AUTOSCHEDULERS, key=ms.__getitem__)
        limited = ms["ours"] <= AT_THE_LIMIT * ms["copy"]
        ratios.append((ms[best] / ms["ours"], limited))
        yield [
            name,
            ms["ours"],
            ms[best],
            best,
            ms[best] / ms["ours"],
            ms["hand"],
            ms["hand"] / ms["ours"],
            ms["copy"],
            "yes" if limited else "",
        ]


def against_hand_written_sad(engine: Engine, folder: Path) -> Iterator[list[object]]:
    source, library = Path(__file__).with_name("programs_sad.c"), folder / "sad.so"
    subprocess.run(
        ["cc", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", source, "-o", library],
        check=True,
    )
    match_blocks = ctypes.CDLL(str(library)).match_blocks
    for width, height in ((720, 480), (WIDTH, HEIGHT)):
        before = input_for("optical_flow", width, height)
        after = aligned(np.roll(before, (3, -5), (0, 1)))
        ours = Program(engine, "optical_flow", [before, after])
        padded, flow = np.pad(after, 8, "edge"), np.zeros_like(ours.result)
        arguments = (before.ctypes, padded.ctypes, width, height, flow.ctypes)
        ms = side_by_side({"ours": ours, "hand": lambda a=arguments: match_blocks(*a)}, rounds=3)  # type: ignore[misc]
        np.testing.assert_array_equal(flow, ours.result)
        yield [f"{width}x{height}", ms["ours"], ms["hand"], ms["ours"] / ms["hand"]]


def step_by_step(engine: Engine) -> Iterator[list[object]]:
    """Table 2 of Segawa et al., at its sizes."""
    steps = (("windows", "separate", "fuse"), ("parallel",), ("simd", "narrow"), ("sad",))
    frame = input_for("prewitt", 720, 480)
    jobs = {
        "prewitt": [frame],
        "optical_flow": [frame, aligned(frame[::-1])],
        "cfar": [input_for("cfar", 2048, 1)],
        "projection": [input_for("projection")],
    }
    for name, inputs in jobs.items():
        calls = {
            str(taken): Program(
                engine,
                name,
                inputs,
                **{switch: "false" for step in steps[taken:] for switch in step},
            )
            for taken in range(len(steps) + 1)
        }
        plain, *others = side_by_side(calls, rounds=2, seconds=0.02).values()
        yield [name, plain, *(plain / ms for ms in others)]


def start_up(folder: Path) -> Iterator[list[object]]:
    """Whole commands on a small input, less one that only converts it."""

    def milliseconds(*words: object) -> float:
        start = time.perf_counter()
        subprocess.run(
            [str(word) for word in (PROGRAM, *words, "-o", folder / "out.npy", "--device", "cpu")],
            env=os.environ | {"XDG_CACHE_HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return 1e3 * (time.perf_counter() - start)

    path = folder / "in.npy"
    np.save(path, input_for("grey", 160, 32))
    plain = min(milliseconds("convert", path) for _ in range(9))
    for source in sorted(EXAMPLES.iterdir()):
        inputs = [path] * (1 + (source.stem == "optical_flow"))
        if source.stem != "cfar":
            first, *later = (milliseconds("run", source, *inputs) - plain for _ in range(6))
            yield [source.stem, first, min(later)]


def main(wanted: Sequence[str]) -> None:
    os.environ["HL_NUM_THREADS"] = str(THREADS)
    engine = Engine(threads=THREADS)
    ratios: list[tuple[float, bool]] = []
    if names := [name for name in WITH_HALIDE if name in wanted or not wanted]:
        heading = [
            "program",
            "Kasane",
            "autoscheduled",
            "by",
            "ratio",
            "hand schedule",
            "ratio",
            "copy",
            "at the limit",
        ]
        print_table(
            f"{WIDTH}x{HEIGHT} on {THREADS} threads against Halide, ms",
            heading,
            against_halide(engine, names, ratios),
        )
        mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
        print(f"\nGeometric mean over the best autoscheduler: {mean:.2f}")
        if free := [ratio for ratio, limited in ratios if not limited]:
            print(f"Of the {len(free)} not at the limit: {statistics.geometric_mean(free):.2f}")
    with tempfile.TemporaryDirectory() as folder:
        if "flow" in wanted or not wanted:
            print_table(
                "Optical flow against a hand-written SAD loop, ms",
                ["size", "Kasane", "by hand", "times as long"],
                against_hand_written_sad(engine, Path(folder)),
            )
        if "steps" in wanted or not wanted:
            print_table(
                "Speed-up as optimisations are added",
                ["program", "none, ms", "windows", "threads", "SIMD", "SAD"],
                step_by_step(engine),
            )
        if "start" in wanted or not wanted:
            print_table(
                "Added to a command, ms", ["program", "first run", "cached"], start_up(Path(folder))
            )


if __name__ == "__main__":
    main(sys.argv[1:])
