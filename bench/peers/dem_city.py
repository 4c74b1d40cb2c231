"""A city of known heights on a rendered scene: blocks and towers, with walls and cast shadows."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from dem_scene import Array, Scene, View, fractal, look_up

PLOT = 64  # pixels: a building and its streets
SUN = (0.5, -0.9)  # pixels east and south that a shadow reaches for each metre
STEP = 0.8  # metres by which a ray descends


@dataclass(frozen=True)
class City(Scene):
    pixel: float = 0.5
    base: float = 10
    relief: float = 15
    views: tuple[View, ...] = (View(-4), View(14, turn=3))
    noise: float = 6
    tallest: float = 110  # metres

    @cached_property
    def roofs(self) -> tuple[Array, Array]:
        """For each ground pixel, the height of its building and the grey of its roof, or zeros."""
        random = np.random.default_rng(self.seed + 20)
        heights, greys = np.zeros((2, self.side, self.side), np.float32)
        for y in range(PLOT // 2, self.side, PLOT):
            for x in range(PLOT // 2, self.side, PLOT):
                is_tower = random.random() < 0.12
                height = random.uniform(*((40, self.tallest) if is_tower else (4, 25)))
                box = cv2.boxPoints(
                    ((x, y), tuple(random.uniform(26, 46, 2)), random.uniform(10, 25))
                )
                cv2.fillConvexPoly(heights, np.int32(box), height)
                cv2.fillConvexPoly(greys, np.int32(box), random.uniform(600, 1300))
        return heights, greys

    def building(self, x: Array, y: Array) -> Array:
        return look_up(self.roofs[0], x, y, 1, cv2.INTER_NEAREST)

    def ground_height(self, x: Array, y: Array) -> Array:
        heights: Array = super().ground_height(x, y) + self.building(x, y)
        return heights

    @cached_property
    def texture(self) -> Array:
        """Roofs and streets have patches that are almost plain."""
        heights, greys = self.roofs
        contrast = np.exp(0.45 * fractal(self.side, 40, 80, 0, self.seed + 21))
        grain = fractal(self.side, 1.5, 25, 0.4, self.seed + 1)
        levels = np.where(greys > 0, greys, 750) + 45 * contrast * grain / grain.std()
        shaded = np.zeros(heights.shape, bool)
        for rise in np.arange(1, self.tallest):
            moved = np.roll(heights, (round(SUN[1] * rise), round(SUN[0] * rise)), (0, 1))
            shaded |= moved > heights + rise
        lit: Array = np.where(shaded, 150 + 0.3 * levels, levels).astype(np.float32)
        return lit

    def levels_seen(self, view: View, rows: slice, texture: Array) -> Array:
        """Each pixel is the mean of four rays. Walls have storeys."""
        fine = replace(view, zoom=2 * view.zoom)
        ray = self.rays(fine, slice(2 * rows.start, 2 * rows.stop))
        top = np.array(self.terrain.max() + self.tallest, np.float32)
        heights = np.full_like(ray(top)[0], top)
        for _ in range(int((top - self.terrain.min()) / STEP) + 1):
            heights -= STEP * (heights > self.ground_height(*ray(heights)))
        on_wall = self.ground_height(*ray(heights)) > heights + STEP
        x, y = ray(np.where(on_wall, heights, self.ground_height(*ray(heights))))
        wall = 600 + 90 * np.cos(2 * heights) + 60 * np.cos(0.9 * (x + y))
        levels = np.where(on_wall, wall, look_up(texture, x, y, 1, cv2.INTER_LINEAR))
        means: Array = cv2.resize(levels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return means
