"""Scans with a known truth: stained tissue under a microscope that has the usual faults."""

from dataclasses import dataclass

import numpy as np
import tifffile
from scipy import ndimage

NAMES = ["DAPI", "FITC", "TRITC", "Cy5", "Cy7"]
PIXEL = 0.65  # µm
MARGIN = 40


def specimen(size, channels=1, seed=0, background=400):
    """CYX. Every stain has its own share of the same nuclei, and a texture of its own."""
    random = np.random.default_rng(seed)
    seeds = random.random(size) < 0.004

    def stain():
        nuclei = ndimage.gaussian_filter(seeds * random.random(size).astype("f4"), 2)
        fibres = ndimage.gaussian_filter(random.standard_normal(size, "f4"), 1.5)
        coarse = random.standard_normal((size[0] // 64 + 2, size[1] // 64 + 2), "f4")
        tissue = np.exp(0.5 * ndimage.zoom(coarse, 64, order=1)[: size[0], : size[1]])
        return background + 2e5 * nuclei + 1500 * tissue * np.exp(2 * fibres)

    return np.array([stain() for _ in range(channels)])


def vignette(tile, depth=0.35, centre=(0, 0)):
    """Falls by `depth` from its centre to as far as a corner is from the tile's."""
    y, x = np.indices(tile) - (np.reshape(tile, (2, 1, 1)) - 1) / 2
    radius = np.hypot(*tile) / 2
    return 1 - depth * ((x / radius - centre[0]) ** 2 + (y / radius - centre[1]) ** 2)


@dataclass
class Scan:
    tiles: np.ndarray  # NCYX
    corners: np.ndarray  # x and y, in the specimen if it is not turned
    stage: np.ndarray  # where they were meant to be, in pixels

    def save(self, path, unit="µm", per_micrometre=1, **keywords):
        with tifffile.TiffWriter(path, ome=True) as file:
            for tile, (x, y) in zip(self.tiles, self.stage * PIXEL + 9000, strict=True):
                count = int(np.prod(tile.shape[:-2]))
                plane = {"PositionX": x * per_micrometre, "PositionY": y * per_micrometre}
                plane |= {"PositionXUnit": unit, "PositionYUnit": unit}
                metadata = {
                    "axes": "TZCYX"[-tile.ndim :],
                    "PhysicalSizeX": PIXEL,
                    "PhysicalSizeY": PIXEL,
                    "Channel": {"Name": NAMES[: tile.shape[-3]]},
                    "Plane": {key: [value] * count for key, value in plane.items()},
                }
                file.write(tile, photometric="minisblack", metadata=metadata, **keywords)
        return path

    def errors(self, places):
        off = np.asarray(places) - self.corners
        return np.hypot(*(off - np.median(off, axis=0)).T)


def size_for(grid, tile, overlap=0.12):
    steps = (np.array(grid[::-1]) - 1) * (1 - overlap)
    return tuple(np.ceil((steps + 1) * tile).astype(int) + 2 * MARGIN)


def scan(scene, grid, tile, overlap=0.12, seed=0, **faults):
    """The faults are `shading`, `dark`, `exposures`, `distortion`, `angle` and `shift`."""
    random = np.random.default_rng(seed)
    cells = np.mgrid[: grid[1], : grid[0]][::-1].reshape(2, -1).T
    stage = cells * (1 - overlap) * tile[::-1]
    corners = MARGIN + stage + random.uniform(-3, 3, stage.shape)
    centre = complex(*tile[::-1]) / 2 - 0.5 - 0.5j
    seen = np.tensordot((1j, 1), np.indices(tile), 1) - centre
    ideal = seen
    for _ in range(8 if faults.get("distortion") else 0):
        ideal = seen / (1 + faults["distortion"] * np.abs(2 * ideal / np.hypot(*tile)) ** 2)
    middle = complex(*scene.shape[:0:-1]) / 2
    turn = np.exp(1j * np.radians(faults.get("angle", 0)))
    splines = [ndimage.spline_filter(band, output="f4", mode="mirror") for band in scene]
    tiles = []
    for corner in corners:
        at = middle + turn * (complex(*corner) + centre + ideal - middle) + faults.get("shift", 0)
        place = at.imag, at.real
        tiles.append(
            [ndimage.map_coordinates(s, place, mode="mirror", prefilter=False) for s in splines]
        )
    light = np.array(tiles) * faults.get("shading", 1)
    light = np.maximum(light * np.reshape(faults.get("exposures", 1), (-1, 1, 1, 1)), 0)
    light += np.sqrt(light) * random.standard_normal(light.shape, "f4") + faults.get("dark", 0)
    return Scan(np.clip(light.round(), 0, 65535).astype("u2"), corners, stage)


def shading_left(mosaic, scene, origin, block=24):
    """The span, about its median, of the mosaic's level over the specimen's in blocks."""
    inner = np.s_[8 : -8 - (len(mosaic) - 16) % block, 8 : -8 - (mosaic.shape[1] - 16) % block]
    truth = ndimage.shift(scene, -origin[::-1], order=1)[: len(mosaic), : mosaic.shape[1]]
    sums = [
        part.reshape(len(part) // block, block, -1, block).sum((1, 3), float)
        for part in (mosaic[inner], truth[inner])
    ]
    ratio = sums[0] / sums[1]
    return np.abs(ratio / np.median(ratio) - 1).max()


def places(result):
    """From the command's report, or from a Mosaic."""
    if isinstance(result, dict):
        return np.array([(tile["x"], tile["y"]) for tile in result["tiles"]])
    return np.array([(tile.x, tile.y) for tile in result.tiles])


def worst_shift(reference, image, origin=(0, 0), block=64):
    """Over the image's blocks that are covered, by least squares on the gradients."""
    truth = ndimage.shift(reference.astype("f4"), -np.array(origin)[::-1])
    first, second = (
        ndimage.gaussian_filter(np.log(np.maximum(part[: len(image), : image.shape[1]], 1)), 1)
        for part in (truth, image.astype("f4"))
    )
    covered = ndimage.minimum_filter(np.minimum(first, second), 13, mode="constant") > 4
    columns = np.dstack([*np.gradient((first + second) / 2), np.ones(first.shape), first - second])
    shifts = []
    for y, x in np.ndindex(*(np.array(first.shape) // block)):
        area = np.s_[y * block : (y + 1) * block, x * block : (x + 1) * block]
        rows = columns[area][covered[area]]
        if len(rows) > block * block // 2:
            shifts.append(np.hypot(*np.linalg.lstsq(rows[:, :3], rows[:, 3])[0][:2]))
    assert len(shifts) > first.size // block**2 // 2
    return max(shifts)
