"""Satellite pairs rendered from known terrain, for the tests and the benchmark of `kasane dem`.

Ground positions are in pixels east and south of the scene's centre, and linear in longitude and
latitude. Each camera is an exact RPC with perspective and a bent scan line, yet has a closed-form
inverse, so a ray meets the terrain after a few fixed-point steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyproj
import rasterio
from numpy.typing import NDArray
from rasterio.rpc import RPC

Array = NDArray[Any]

METRES_PER_DEGREE = 111_195
ORBIT = 700e3  # metres
BEND = 2e-7  # rows for each column squared
TERRAIN_STEP = 4  # pixels between the terrain's nodes


def fractal(side: int, finest: float, coarsest: float, slope: float, seed: int) -> Array:
    """Octaves of smooth noise, each `2 ** slope` times as strong as the next finer one."""
    random = np.random.default_rng(seed)
    total = np.zeros((side, side), np.float32)
    size = finest
    while size <= coarsest:
        nodes = random.standard_normal((int(side / size) + 2,) * 2, np.float32)
        total += size**slope * cv2.resize(nodes, (side, side), interpolation=cv2.INTER_CUBIC)
        size *= 2
    return total


def look_up(image: Array, x: Array, y: Array, step: float, interpolation: int) -> Array:
    centre = (len(image) - 1) / 2
    maps = [np.asarray(axis / step + centre, np.float32) for axis in (x, y)]
    found: Array = cv2.remap(image, maps[0], maps[1], interpolation, borderMode=cv2.BORDER_REFLECT)
    return found


@dataclass(frozen=True)
class View:
    tilt: float  # degrees from straight down
    turn: float = 0  # of the image's rows from east, in degrees
    zoom: float = 1
    error: float = 0  # pixels by which the stated model is wrong, across the epipolar line
    lead: float = 0  # and along it


@dataclass(frozen=True)
class Scene:
    width: int = 640
    height: int = 560
    pixel: float = 2.5  # metres
    base: float = 300  # the lowest height, in metres
    relief: float = 250
    azimuth: float = 100  # of the cameras' tilt, in degrees from east towards south
    views: tuple[View, ...] = (View(-4), View(22, turn=3))
    centre: tuple[float, float] = (138.73, 35.36)
    noise: float = 3  # on a texture of about 100
    seed: int = 1

    @property
    def height_per_pixel(self) -> float:
        first, second = (math.tan(math.radians(view.tilt)) for view in self.views[:2])
        return self.pixel / abs(second - first)

    @property
    def middle(self) -> float:
        return self.base + self.relief / 2

    @property
    def side(self) -> int:
        return int(1.1 * math.hypot(self.width, self.height))

    @cached_property
    def terrain(self) -> Array:
        nodes = self.side // TERRAIN_STEP
        surface = fractal(nodes, 4, nodes / 5, 1.15, self.seed)
        half = min(self.width, self.height) // (2 * TERRAIN_STEP)
        seen = surface[nodes // 2 - half : nodes // 2 + half, nodes // 2 - half : nodes // 2 + half]
        heights: Array = self.base + (surface - seen.min()) * (self.relief / np.ptp(seen))
        return heights

    @cached_property
    def texture(self) -> Array:
        grain = fractal(self.side, 1.5, 100, 0.25, self.seed + 1)
        levels: Array = 800 + grain * (100 / grain.std())
        return levels

    def ground_height(self, x: Array, y: Array) -> Array:
        return look_up(self.terrain, x, y, TERRAIN_STEP, cv2.INTER_LINEAR)

    @property
    def degrees_per_pixel(self) -> tuple[float, float]:
        latitude = self.pixel / METRES_PER_DEGREE
        return latitude / math.cos(math.radians(self.centre[1])), -latitude

    def axes(self, view: View) -> tuple[Array, Array]:
        """From ground to image, and the image's shift for each metre of height."""
        turn, azimuth = math.radians(view.turn), math.radians(self.azimuth)
        rotation = view.zoom * np.array(
            [[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]]
        )
        lean = math.tan(math.radians(view.tilt)) / self.pixel
        return rotation, rotation @ [lean * math.cos(azimuth), lean * math.sin(azimuth)]

    def size(self, view: View) -> tuple[int, int]:
        return round(self.width * view.zoom), round(self.height * view.zoom)

    def camera(self, view: View) -> RPC:
        """Terms 1 to 3 are longitude, latitude and height; 4 to 9 are their products."""
        rotation, lean = self.axes(view)
        scale, height_scale = self.side / 2, max(self.relief / 2, 100)
        column, row = (np.array([*rotation[i], lean[i] * height_scale / scale]) for i in (0, 1))
        pairs = [(0, 1), (0, 2), (1, 2), (0, 0), (1, 1), (2, 2)]
        bend = [BEND * scale * column[i] * column[j] * (1 if i == j else 2) for i, j in pairs]
        across = self.axes(View(90 / 2, view.turn))[1] * self.pixel
        width, height = self.size(view)
        return RPC(
            long_off=self.centre[0],
            lat_off=self.centre[1],
            long_scale=scale * self.degrees_per_pixel[0],
            lat_scale=-scale * self.degrees_per_pixel[1],
            height_off=self.middle,
            height_scale=height_scale,
            samp_off=(width - 1) / 2 - view.error * across[1] + view.lead * across[0],
            line_off=(height - 1) / 2 + view.error * across[0] + view.lead * across[1],
            samp_scale=scale,
            line_scale=scale,
            samp_num_coeff=north_up([0, *column]),
            line_num_coeff=north_up([0, *row, *bend]),
            samp_den_coeff=north_up([1, 0, 0, -height_scale / ORBIT]),
            line_den_coeff=north_up([1]),
        )

    def rays(self, view: View, rows: slice) -> Callable[[Array], tuple[Array, Array]]:
        """Gives the ground positions under the rays of some rows, where those have a height."""
        rotation, lean = (np.asarray(part, np.float32) for part in self.axes(view))
        back = np.linalg.inv(rotation)
        width, height = self.size(view)
        column, row = np.meshgrid(
            np.arange(width, dtype=np.float32) - (width - 1) / 2,
            np.arange(height, dtype=np.float32)[rows] - (height - 1) / 2,
        )

        def at(heights: Array) -> tuple[Array, Array]:
            above = heights - self.middle
            flat = column * (1 - above / ORBIT)
            u, v = flat - lean[0] * above, row - BEND * flat * flat - lean[1] * above
            return back[0, 0] * u + back[0, 1] * v, back[1, 0] * u + back[1, 1] * v

        return at

    def levels_seen(self, view: View, rows: slice, texture: Array) -> Array:
        ray = self.rays(view, rows)
        ground = ray(np.array(self.middle, np.float32))
        for _ in range(11):
            ground = ray(self.ground_height(*ground))
        return look_up(texture, *ground, 1, cv2.INTER_LANCZOS4)

    def render(self, side: int) -> Array:
        """12-bit samples. Each image has another gain and offset."""
        view = self.views[side]
        width, height = self.size(view)
        texture = self.texture
        if view.zoom < 1:
            texture = cv2.GaussianBlur(texture, (0, 0), 0.4 / view.zoom)
        random = np.random.default_rng(self.seed + 2 + side)
        image = np.empty((height, width), np.uint16)
        for top in range(0, height, 32):
            rows = slice(top, top + 32)
            levels = self.levels_seen(view, rows, texture)
            levels += self.noise * random.standard_normal(levels.shape, np.float32)
            image[rows] = np.rint(levels * (1 - 0.2 * side) + 60 * side).clip(1, 4095)
        return image

    def save(self, side: int, path: Path, image: Array | None = None, **creation: Any) -> Path:
        """A GeoTIFF with the camera in its tags. An image of several bands has them first."""
        bands = np.array(self.render(side) if image is None else image, ndmin=3)
        count, height, width = bands.shape
        camera = self.camera(self.views[side])
        with rasterio.open(
            path, "w", "GTiff", width, height, count, dtype=bands.dtype, rpcs=camera, **creation
        ) as file:
            file.write(bands)
        return path

    def save_pair(self, folder: Path, **creation: Any) -> list[Path]:
        """a.tif and b.tif, and so on if there are more views."""
        names = (folder / f"{chr(ord('a') + side)}.tif" for side in range(len(self.views)))
        return [self.save(side, path, **creation) for side, path in enumerate(names)]

    def ground_of_cells(self, path: Path) -> tuple[Array, Array]:
        """The ground position of each cell of a GeoTIFF; every 16th goes through PROJ."""
        with rasterio.open(path) as file:
            crs, transform, (height, width) = file.crs, file.transform, file.shape
        nodes = np.meshgrid(*(16.0 * np.arange(n // 16 + 2) + 0.5 for n in (width, height)))
        to_degrees = pyproj.Transformer.from_crs(pyproj.CRS(crs.to_wkt()), 4326, always_xy=True)
        places = to_degrees.transform(*(transform @ nodes))
        x, y = np.meshgrid(*(np.arange(n, dtype=np.float32) / 16 for n in (width, height)))
        east, south = (
            cv2.remap(np.float32(((place - centre + 180) % 360 - 180) / step), x, y, 1)
            for place, centre, step in zip(places, self.centre, self.degrees_per_pixel, strict=True)
        )
        return east, south

    def errors(self, path: Path) -> Array:
        """A model's heights less the terrain's, in pixels of parallax; NaN where it has none."""
        with rasterio.open(path) as file:
            heights = file.read(1, masked=True).filled(np.nan)
        errors: Array = heights - self.ground_height(*self.ground_of_cells(path))
        return errors / self.height_per_pixel


def north_up(terms: list[float]) -> list[float]:
    """Twenty coefficients, from some that take the second axis to run south."""
    signs = [1, 1, -1, 1, -1, 1, -1, 1, 1, 1]
    return [float(a * b) for a, b in zip(terms, signs, strict=False)] + [0.0] * (20 - len(terms))
