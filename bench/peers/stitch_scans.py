"""Seeded scans that invite a wrong place: few features, blank tiles, dust and repeating texture.

A scene is drawn at twice the tiles' resolution, so their true places are halves of pixels.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from compare import Array
from numpy.random import Generator
from scipy import ndimage

Shape = tuple[int, int]
LAYOUTS = ("none", "grid", "overlap", "positions")


class Scan(NamedTuple):
    tiles: list[Array]
    truth: Array
    layouts: dict[str, dict[str, Any]]  # the keywords that give each of LAYOUTS


def texture(random: Generator, shape: Shape, grain: float) -> Array:
    field = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), grain, mode="wrap")
    return np.asarray(field / field.std())


def spots(random: Generator, shape: Shape, spacing: float, radii: tuple[float, float]) -> Array:
    """Gaussian spots of heights from 0.3 to 1, one in each square of `spacing` on average."""
    image = np.zeros(shape, np.float32)
    for _ in range(round(shape[0] * shape[1] / spacing**2)):
        radius = random.uniform(*radii)
        y, x = random.uniform(0, shape)
        rows, columns = (
            np.arange(max(int(at - 4 * radius), 0), min(int(at + 4 * radius) + 1, end))
            for at, end in zip((y, x), shape, strict=True)
        )
        squares = (rows[:, None] - y) ** 2 + (columns - x) ** 2
        image[np.ix_(rows, columns)] += random.uniform(0.3, 1) * np.exp(-squares / 2 / radius**2)
    return image


def sparse(random: Generator, shape: Shape) -> Array:
    """Beads of one size, from under one to about five in an overlap."""
    radius = random.uniform(2, 6)
    beads = spots(random, shape, random.uniform(70, 170), (radius, radius))
    return 20 + random.uniform(80, 600) * beads


def round_sample(random: Generator, shape: Shape) -> Array:
    y, x = np.ogrid[: shape[0], : shape[1]]
    inside = np.hypot(y - shape[0] / 2, x - shape[1] / 2) < random.uniform(0.3, 0.5) * min(shape)
    cells = spots(random, shape, random.uniform(25, 60), (3, 8))
    return np.asarray(20 + inside * (random.uniform(0, 60) + 300 * cells))


def repeating(random: Generator, shape: Shape) -> Array:
    """A lattice: perfect, with a few specks, or under a texture that does not repeat."""
    cell = texture(random, tuple(random.integers(20, 130, 2)), random.uniform(2, 4))
    lattice = np.pad(cell, [(0, shape[i] - cell.shape[i]) for i in (0, 1)], "wrap")
    specks = 4 * spots(random, shape, 110, (3, 6))
    own = (0, specks, 0.4 * texture(random, shape, 2))[random.integers(3)]
    return np.asarray(np.maximum(600 + 100 * (lattice + own), 0))


def ruled(random: Generator, shape: Shape) -> Array:
    """Paper out of focus, with ruled lines and broad strokes."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    period = random.uniform(90, 200)
    across = (y + random.uniform(-0.03, 0.03) * x) % period - period / 2
    lines = np.exp(-((across / random.uniform(4, 9)) ** 2))
    coarse = texture(random, (shape[0] // 8 + 1, shape[1] // 8 + 1), random.uniform(3, 6))
    field = ndimage.zoom(coarse, 8, order=1)[: shape[0], : shape[1]]
    strokes = np.exp(-(((field - 1) / 0.4) ** 2))
    return np.asarray(900 * (1 - 0.25 * lines) * (1 - random.uniform(0.15, 0.5) * strokes))


def dusty(random: Generator, shape: Shape) -> Array:
    tissue = 300 + 15 * texture(random, shape, random.uniform(2, 6))
    return (sparse(random, shape), round_sample(random, shape), tissue)[random.integers(3)]


def textured(random: Generator, shape: Shape) -> Array:
    return np.asarray(np.maximum(600 + 100 * texture(random, shape, random.uniform(2, 6)), 0))


def mesh(random: Generator, shape: Shape) -> Array:
    """Soft waves or a chessboard of any period and angle, over all or a part of a texture."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    wave = 2 * np.pi / random.uniform(20, 160) * np.exp(1j * random.choice([0, random.random()]))
    across, down = np.sin(x * wave.real + y * wave.imag), np.sin(y * wave.real - x * wave.imag)
    lattice = (across + down, np.tanh(4 * across * down))[random.integers(2)]
    beside = x < random.choice([0, 0.45]) * shape[1]
    return np.where(beside, textured(random, shape), 600 + 120 * lattice)


SCENES: dict[str, Callable[[Generator, Shape], Array]] = {
    "sparse": sparse,
    "round": round_sample,
    "dust": dusty,
    "repeating": repeating,
    "ruled": ruled,
    "mesh": mesh,
    "turned": textured,
}


def camera(random: Generator, shape: Shape, dirty: bool) -> tuple[Array, Array]:
    """The gain and the offset of each pixel: vignetting, dust, hot pixels, rows and columns."""
    y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    gain = 1 - random.uniform(0, 0.17) * (x**2 + y**2)
    offset = np.full(shape, 100.0)
    if dirty:
        gain = gain * np.exp(-spots(random, shape, random.uniform(25, 70), (0.7, 4)))
        offset += random.uniform(0, 2000) * (random.random(shape) < random.uniform(0, 1e-3))
        for size in (shape, shape[1], (shape[0], 1)):
            offset += random.normal(0, random.uniform(0, 4), size)
    return gain, offset


def turns_of(random: Generator, count: int) -> Array:
    """Degrees: each tile's own, or a random walk about their mean."""
    own = random.normal(0, 10 ** random.uniform(-1.7, -0.3), count)
    return (own, own.cumsum() - own.cumsum().mean())[random.integers(2)]


def scan(kind: str, seed: int) -> Scan:
    random = np.random.default_rng([seed, list(SCENES).index(kind)])
    size = random.integers(160, 257, 2)
    grid = random.integers(3, 6, 2)
    overlap, jitter = random.uniform(0.1, 0.25), np.full(2, random.uniform(1, 5))
    if kind == "ruled":  # a strip, moved by hand
        size, overlap = size + 160, overlap + 0.3
        grid, jitter = np.array([8, 1]), np.array([50.0, 12.0])
    if kind == "turned":  # a strip or two, of tiles that are turned against each other
        overlap, grid = overlap + 0.1, np.array([10, random.choice([1, 1, 2])])
    order = str(random.choice(["rows", "columns", "snake-rows", "snake-columns"]))
    along = int(order.endswith("columns"))
    line, place = np.divmod(np.arange(grid.prod()), grid[along])
    place = np.where((line % 2 == 1) & ("snake" in order), grid[along] - 1 - place, place)
    stage = np.stack([line, place] if along else [place, line], 1) * (1 - overlap) * size
    turn = random.uniform(-0.015, 0.015)
    truth = stage @ [[1, turn], [-turn, 1]] + random.uniform(-1, 1, stage.shape) * jitter
    corners = np.round(2 * (truth - truth.min(axis=0))).astype(int)
    scene = SCENES[kind](random, tuple(corners.max(axis=0) + 2 * size)[::-1])
    dirty = kind == "dust" or (kind == "round" and seed % 2 == 1)
    gain, offset = camera(random, (size[1], size[0]), dirty)
    tiles = []
    turns = turns_of(random, len(corners)) if kind == "turned" else np.zeros(len(corners))
    for (x, y), degrees in zip(corners, turns, strict=True):
        seen = scene[y : y + 2 * size[1], x : x + 2 * size[0]]
        if degrees:
            seen = ndimage.rotate(seen, degrees, reshape=False, order=1, mode="nearest")
        light = gain * sum(seen[i::2, j::2] for i in (0, 1) for j in (0, 1)) / 4
        tiles.append((random.poisson(light) + offset).astype(np.uint16))
    given = {"grid": tuple(grid.tolist()), "order": order}
    guess = overlap + random.choice([0, 0.04, -0.04])
    keywords: list[dict[str, Any]] = [{}, given, {**given, "overlap": guess}, {"positions": stage}]
    return Scan(tiles, corners / 2, dict(zip(LAYOUTS, keywords, strict=True)))


def errors_of_ok(tiles: list[Any], truth: Array) -> Array:
    """How far each tile that is ok lies from its true place, once the mosaic is laid on those."""
    off = (np.array([(tile.x, tile.y) for tile in tiles]) - truth)[[tile.ok for tile in tiles]]
    return np.asarray(np.hypot(*(off - np.median(off, axis=0)).T)) if len(off) else np.zeros(0)
