"""Elevation models: beside `s2p` and `cars`, `growth` with size, and `devices` for GL against CPU.

Each is the whole command, from files to a file. With no argument, all of them run.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from compare import DATA, PROGRAM, ROOT, THREADS, Array, print_table
from dem_city import City
from dem_scene import Scene

PAPER = Scene(3962, 4200, pixel=5, relief=4000, base=0)
TENTH = Scene(1253, 1328, pixel=5, relief=1265, base=0)  # of the pixels, with the same slopes
S2P = ROOT / "build/s2p"
CARS = ROOT / "build/cars"

# s2p needs an older NumPy than the other peers, and its packages build with what is installed.
S2P_INSTALLS = (
    "setuptools<70 wheel numpy<1.24",
    "numpy<1.24 scipy pyproj rasterio utm beautifulsoup4 lxml plyfile ransac requests cffi",
    "--no-build-isolation --pre numpy<1.24 rpcm srtm4 plyflatten",
    "--no-build-isolation --no-deps s2p==1.0b25",
)

Rows = Iterator[Sequence[object]]
Words = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # resident in the largest process, at its peak


def run(words: Words) -> Cost:
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        subprocess.run(["time", "-f%M", "-o", peak.name, *words], check=True, capture_output=True)
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def in_turns(commands: Mapping[str, Words], rounds: int) -> dict[str, Cost]:
    runs = zip(*([run(words) for words in commands.values()] for _ in range(rounds)), strict=True)
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, costs in zip(commands, runs, strict=True)
    }


def kasane(pair: Sequence[Path], out: Path, *options: str) -> Words:
    return [PROGRAM, "dem", *pair, "-o", out, f"--threads={THREADS}", "--device=cpu", *options]


def install(home: Path, steps: Sequence[str]) -> None:
    """A peer's own Python environment, unless it is there."""
    if not (home / "bin" / home.name).exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for words in steps:
            subprocess.run([home / "bin/pip", "install", "--quiet", *words.split()], check=True)


def cars(pair: Sequence[Path], folder: Path, **more: object) -> Words:
    """With its defaults, but for the datum and `more`. The model is cars/dsm/dsm.tif."""
    install(CARS, ["cars==1.3.*"])
    settings = {
        "input": {"sensors": {path.stem: {"image": str(path)} for path in pair}},
        "orchestrator": {"mode": "multiprocessing", "nb_workers": THREADS},
        "output": {"directory": str(folder / "cars"), "resolution": 0.5, "geoid": False},
    } | more
    (folder / "cars.json").write_text(json.dumps(settings))
    return [CARS / "bin/cars", folder / "cars.json"]


def s2p(pair: Sequence[Path], folder: Path) -> Words:
    """Its default matcher, on four tiles so that no core is idle. It takes a minute."""
    install(S2P, S2P_INSTALLS)
    settings = {
        "images": [{"img": str(path)} for path in pair],
        "out_dir": str(folder / "s2p"),
        "full_img": True,
        "dsm_resolution": 0.5,
        "tile_size": 512,
        "max_processes": THREADS,
    }
    (folder / "s2p.json").write_text(json.dumps(settings))
    return [S2P / "bin/s2p", folder / "s2p.json"]


def on_one_grid(path: Path, other: Path) -> tuple[Array, Array]:
    with rasterio.open(path) as one, rasterio.open(other) as two:
        return one.read(1, window=one.window(*two.bounds), boundless=True, masked=True).filled(
            np.nan
        ), two.read(1)


def real(name: str) -> Path:
    if not DATA:
        sys.exit(f"This needs satellite/{name} in the folder that KASANE_TEST_DATA names")
    return DATA / "satellite" / name


def agreement(path: Path, reference: Path) -> tuple[float, float, float]:
    """The median and the NMAD of the differences, and the percentage of the reference's cells."""
    ours, theirs = on_one_grid(path, reference)
    apart = (ours - theirs)[np.isfinite(ours - theirs)].astype(float)
    median = float(np.median(apart))
    covered = 100 * apart.size / np.isfinite(theirs).sum()
    return median, 1.4826 * float(np.median(abs(apart - median))), covered


def print_agreement(
    title: str, costs: Mapping[str, Cost], models: Sequence[Path], truth: Path
) -> None:
    print_table(
        f"{title}, against the model in s2p's test data",
        ("", "seconds", "MiB", "median m", "NMAD m", "% of its cells"),
        (
            (name, *costs[name], *agreement(path, truth))
            for name, path in zip(costs, models, strict=True)
        ),
    )


def beside_s2p(folder: Path) -> None:
    pair = sorted(real("reunion").glob("img_*.tif"))
    costs = in_turns({"Kasane": kasane(pair, folder / "dem.tif"), "s2p": s2p(pair, folder)}, 1)
    models = folder / "dem.tif", folder / "s2p/dsm.tif"
    print_agreement("Réunion", costs, models, real("reunion") / "ref_dsm.tif")


def city_rows(folder: Path) -> Rows:
    city = City(800, 800, seed=2)
    pair = rendered(city, folder)
    # CARS finds nothing at its coarser scales here, so it skips them and is given the range.
    heights = {"min_elevation_offset": -30, "max_elevation_offset": 160}
    peer = cars(
        pair,
        folder,
        subsampling={"advanced": {"resolutions": [1]}},
        surface_modeling={"applications": {"all": {"dense_matching": heights}}},
    )
    costs = in_turns({"Kasane": kasane(pair, folder / "dem.tif"), "CARS": peer}, 1)
    for name, path in zip(costs, (folder / "dem.tif", folder / "cars/dsm/dsm.tif"), strict=True):
        x, y = city.ground_of_cells(path)
        inner = np.maximum(abs(x), abs(y)) < 340
        errors = abs(city.errors(path)) * city.height_per_pixel
        towers = errors[inner & (city.building(x, y) >= 40)]
        shares = (errors[inner] < 1, errors[inner] > 3, towers < 1)
        yield name, *costs[name], *(100 * share.mean() for share in shares)


def beside_cars(folder: Path) -> None:
    truth = real("marseille") / "ref_dsm.tif"
    three = sorted(real("marseille").glob("img_*.tif"))
    models = [folder / name for name in ("2.tif", "cars/dsm/dsm.tif", "3.tif", "aligned.tif")]
    commands = {
        "Kasane, one pair": kasane(three[1::-1], models[0]),
        "CARS, one pair": cars(three[1::-1], folder),
        "Kasane, all three": kasane(three, models[2]),
        "and --align-to": kasane(three, models[3], f"--align-to={truth}"),
    }
    print_agreement("Marseille", in_turns(commands, 1), models, truth)
    (folder / "city").mkdir()
    print_table(
        "A rendered city",
        ("", "seconds", "MiB", "% within 1 m", "% beyond 3 m", "% of towers within 1 m"),
        city_rows(folder / "city"),
    )


def rendered(scene: Scene, folder: Path) -> list[Path]:
    folder /= str(scene.width)
    if not folder.exists():
        folder.mkdir()
        scene.save_pair(folder)
    return sorted(folder.iterdir())


def growth_rows(folder: Path) -> Rows:
    scenes = {f"{scene.width}x{scene.height}": scene for scene in (TENTH, PAPER)}
    commands = {
        name: kasane(rendered(scene, folder), folder / f"{name}.tif")
        for name, scene in scenes.items()
    }
    for name, cost in in_turns(commands, 3).items():
        errors = abs(scenes[name].errors(folder / f"{name}.tif"))
        errors = errors[np.isfinite(errors)].astype(float)
        yield name, scenes[name].relief, *cost, np.median(errors), 100 * np.mean(errors > 1)


def growth(folder: Path) -> None:
    print_table(
        "Rendered terrain; errors are in pixels of parallax",
        ("pair", "relief m", "seconds", "MiB", "median error", "% over 1"),
        growth_rows(folder),
    )


def device_rows(folder: Path) -> Rows:
    for method, cost in (("block", "zncc"), ("block", "census"), ("sgm", "census")):
        for device in ("cpu", "gl"):
            options = f"--method={method}", f"--cost={cost}", f"--device={device}"
            run(kasane(rendered(PAPER, folder), folder / f"{device}.tif", *options))
        gl, cpu = on_one_grid(folder / "gl.tif", folder / "cpu.tif")
        either = np.isfinite(gl) | np.isfinite(cpu)
        gl, cpu = gl[either].astype(float), cpu[either].astype(float)
        apart = abs(gl - cpu)
        differ, beyond = np.mean(np.rint(gl) != np.rint(cpu)), np.mean(~(apart <= 2))
        yield f"{method}, {cost}", 100 * differ, 100 * beyond, np.nanmean(apart)


def devices(folder: Path) -> None:
    print_table(
        "OpenGL against the CPU. A cell that only one has counts in both shares",
        ("matching", "% that differ in whole metres", "% beyond 2 m", "mean difference m"),
        device_rows(folder),
    )


if __name__ == "__main__":
    parts = {"s2p": beside_s2p, "cars": beside_cars, "growth": growth, "devices": devices}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
