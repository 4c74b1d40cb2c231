"""Rotation-invariant phase-only correlation written with torch.fft: the peer of `--model rigid`.

It has the paper's stages (FFT, POL, POC, ROT, POC), tries both half turns, fits the peak model, and
never waits for the host. Images, windows and grids are on the device beforehand. It does none of
Kasane's checking of candidates or refinement. Kasane searches a 1024x1024 pair at half size, so the
second row does that too.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 1024
ANGLE, DX, DY = -143.0, 12.0, -7.0
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
REPEATS = 100 if DEVICE.type == "cuda" else 3


def sample(images: Tensor, grid: Tensor) -> Tensor:
    return functional.grid_sample(images[:, None], grid, align_corners=True)[:, 0]


class Correlation:
    """Phase-only correlation of images of one shape, under a window."""

    def __init__(self, window: Tensor) -> None:
        self.window = window
        height, width = window.shape
        down = torch.cos(math.pi * torch.fft.fftfreq(height, device=DEVICE))
        across = torch.cos(math.pi * torch.fft.rfftfreq(width, device=DEVICE))
        self.weight = torch.outer(down, across) ** 8
        self.size = torch.tensor([width, height], device=DEVICE)
        self.steps = torch.tensor([[-1, 0], [0, -1], [0, 0], [0, 0], [1, 0], [0, 1]], device=DEVICE)

    def spectra(self, images: Tensor) -> Tensor:
        spectra: Tensor = torch.fft.rfft2(images * self.window)
        return spectra

    def peak(self, references: Tensor, moving: Tensor) -> tuple[Tensor, Tensor]:
        """Which of the reference spectra matches best, and at what shift."""
        height, width = self.window.shape
        cross = torch.sgn(moving * references.conj()) * self.weight
        surface = torch.fft.irfft2(cross, (height, width)).flatten()
        best = surface.argmax()[None]
        layer = best // (height * width)
        place = torch.cat([best % width, best // width % height])
        around = (place + self.steps) % self.size
        values = surface[(layer * height + around[:, 1]) * width + around[:, 0]]
        before, top, after = values.view(3, 2)
        shift = place + top * (after - before) / (2 * (top * top - after * before))
        return layer, (shift + self.size / 2) % self.size - self.size / 2


class Rigid:
    def __init__(self, side: int) -> None:
        hann = torch.hann_window(side, device=DEVICE)
        radial = torch.hann_window(side // 2, device=DEVICE)
        self.side = side
        self.images = Correlation(torch.outer(hann, hann))
        self.maps = Correlation(radial.expand(side, -1))
        angles = math.pi * (torch.arange(side, device=DEVICE)[:, None] / side - 0.5)
        radii = side * torch.linspace(0.025, 0.35, side // 2, device=DEVICE)
        columns = radii * torch.cos(angles) / (side // 2)
        rows = (radii * torch.sin(angles) + side // 2) / (side - 1)
        self.polar = (2 * torch.stack([columns, rows], -1) - 1).expand(2, -1, -1, -1)
        axis = torch.linspace(-1, 1, side, device=DEVICE)
        self.points = torch.complex(*torch.meshgrid(axis, axis, indexing="xy"))

    def turned(self, image: Tensor, angle: Tensor) -> Tensor:
        grid = torch.view_as_real(self.points * torch.exp(-1j * angle))
        return sample(image[None], grid[None])[0]

    def register(self, pair: Tensor) -> Tensor:
        """The angle in degrees, dx and dy."""
        binning = pair.shape[-1] // self.side
        pair = functional.avg_pool2d(pair, binning) if binning > 1 else pair
        spectra = self.images.spectra(pair)
        maps = sample(torch.fft.fftshift(torch.log1p(spectra.abs()), dim=-2), self.polar)
        polar_spectra = self.maps.spectra(maps - maps.mean(dim=1, keepdim=True))
        angle = self.maps.peak(polar_spectra[:1], polar_spectra[1])[1][1:] * math.pi / self.side
        turned = self.turned(pair[0], angle)
        guesses = self.images.spectra(torch.stack([turned, turned.flip(0, 1)]))
        half_turns, shift = self.images.peak(guesses, spectra[1])
        return torch.cat([(angle.rad2deg() + 180 * half_turns + 180) % 360 - 180, shift * binning])


def make_pair() -> Tensor:
    torch.manual_seed(1)
    noise = torch.randn(1, SIDE + 4, SIDE + 4, device=DEVICE)
    reference = functional.avg_pool2d(functional.avg_pool2d(noise, 3, 1), 3, 1)[0]
    turned = Rigid(SIDE).turned(reference, torch.tensor(math.radians(ANGLE), device=DEVICE))
    return torch.stack([reference, turned.roll((int(DY), int(DX)), (0, 1))])


def milliseconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    for _ in range(REPEATS):
        if DEVICE.type == "cuda":
            events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
            events[0].record()
            call()
            events[1].record()
            torch.cuda.synchronize()
            times.append(events[0].elapsed_time(events[1]))
        else:
            start = time.perf_counter()
            call()
            times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def report(pair: Tensor, side: int) -> None:
    rigid = Rigid(side)
    angle, dx, dy = rigid.register(pair).tolist()
    if abs(angle - ANGLE) > 0.1 or math.hypot(dx - DX, dy - DY) > 0.5:
        sys.exit(f"torch.fft found the wrong motion: {angle:.3f} degrees, ({dx:.2f}, {dy:.2f})")
    label = f"rigid, {SIDE}x{SIDE}, searched at {side}x{side}"
    print(f"{label:<64}{milliseconds(lambda: rigid.register(pair)):8.3f} ms", flush=True)
    if DEVICE.type == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            rigid.register(pair)
        print(f"{label + ', as a CUDA graph':<64}{milliseconds(graph.replay):8.3f} ms", flush=True)


def main() -> None:
    where = torch.cuda.get_device_name() if DEVICE.type == "cuda" else "the CPU (no GPU found)"
    print(f"torch.fft {torch.__version__} on {where}")
    pair = make_pair()
    for side in (SIDE, SIDE // 2):
        report(pair, side)


if __name__ == "__main__":
    main()
