"""The example programs in Halide, each as it is written and with a schedule by hand.

The autoschedulers get the algorithm that Kasane gets. The hand schedule may also restate it, as an
expert would: in separable passes, and in the narrowest types.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import halide as hl  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np
from compare import Array

AUTOSCHEDULERS = ("Mullapudi2016", "Adams2019", "Li2018")
BINOMIAL = (1, 4, 6, 4, 1)
x, y, inner = hl.Var("x"), hl.Var("y"), hl.Var("inner")


def func(value: Any) -> Any:
    made = hl.Func()
    made[x, y] = value
    return made


def total(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)


def in_strips(out: Any, hand: bool, *rings: Any, lanes: int = 64) -> Any:
    """Parallel strips of rows, vectorised, with a sliding window for each producer."""
    if hand:
        out.split(y, y, inner, 64).parallel(y).vectorize(x, lanes)
        for ring in rings:
            ring.store_at(out, y).compute_at(out, inner).vectorize(x, lanes)
    return out


def edged(image: Any) -> Any:
    return hl.BoundaryConditions.repeat_edge(image)


def weighted(image: Any, weights: Sequence[int], hand: bool) -> tuple[Any, list[Any]]:
    """The rounded mean under a window that is the product of the weights."""
    source, taps = edged(image), list(enumerate(weights, -(len(weights) // 2)))
    scale = sum(weights) ** 2
    if not hand:
        terms = (hl.u16(source[x + i, y + j]) * (u * v) for j, v in taps for i, u in taps)
        return hl.u8((total(terms) + scale // 2) / scale), []
    columns = func(total(hl.u16(source[x, y + j]) * v for j, v in taps))
    return hl.u8((total(columns[x + i, y] * u for i, u in taps) + scale // 2) / scale), [columns]


def greyscale(hand: bool, image: Any) -> Any:
    return in_strips(func(hl.u8(total(hl.u16(image[c, x, y]) for c in range(3)) / 3)), hand)


def threshold(hand: bool, image: Any) -> Any:
    return in_strips(func(hl.select(image[x, y] > 128, hl.u8(255), hl.u8(0))), hand)


def box_blur(hand: bool, image: Any) -> Any:
    mean, rings = weighted(image, [1] * 5, hand)
    return in_strips(func(mean), hand, *rings)


def gaussian(hand: bool, image: Any) -> Any:
    mean, rings = weighted(image, BINOMIAL, hand)
    return in_strips(func(mean), hand, *rings)


def unsharp(hand: bool, image: Any) -> Any:
    mean, rings = weighted(image, BINOMIAL, hand)
    pixel = hl.i16(image[x, y])
    sharp = pixel + ((pixel - hl.i16(mean)) * 12 >> 3)
    return in_strips(func(hl.u8(hl.clamp(sharp, 0, 255))), hand, *rings)


def bilateral(hand: bool, image: Any) -> Any:
    source = func(hl.f32(edged(image)[x, y]))
    r = hl.RDom([(-3, 7), (-3, 7)])
    other = source[x + r.x, y + r.y]
    step = other - source[x, y]
    power = hl.f32(-0.125) * (r.x * r.x + r.y * r.y) + hl.f32(-0.5 / 625) * step * step
    sums = func((hl.f32(0), hl.f32(0)))
    sums[x, y] = (sums[x, y][0] + hl.exp(power) * other, sums[x, y][1] + hl.exp(power))
    out = in_strips(func(hl.u8(sums[x, y][0] / sums[x, y][1] + 0.5)), hand, source)
    if hand:
        sums.compute_at(out, x).vectorize(x).update().reorder(x, r.x, r.y).vectorize(x)
    return out


def prewitt(hand: bool, image: Any) -> Any:
    source = func(hl.i16(edged(image)[x, y]))
    across = total(source[x + 1, y + j] - source[x - 1, y + j] for j in (-1, 0, 1))
    down = total(source[x + i, y + 1] - source[x + i, y - 1] for i in (-1, 0, 1))
    return in_strips(func(hl.u8(hl.min((hl.abs(across) + hl.abs(down) + 1) / 2, 255))), hand)


def median(hand: bool, image: Any) -> Any:
    def middle(a: Any, b: Any, c: Any) -> Any:
        return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))

    source = edged(image)
    column = [source[x, y + j] for j in (-1, 0, 1)]
    low, mid, high = (func(order(*column)) for order in (hl.min, middle, hl.max))
    lows, mids, highs = ([f[x + i, y] for i in (-1, 0, 1)] for f in (low, mid, high))
    return in_strips(func(middle(hl.max(*lows), middle(*mids), hl.min(*highs))), hand)


def harris(hand: bool, image: Any) -> Any:
    source, taps = func(hl.i16(edged(image)[x, y])), ((-1, 1), (0, 2), (1, 1))
    gx = func(total((source[x + 1, y + j] - source[x - 1, y + j]) * w for j, w in taps))
    gy = func(total((source[x + i, y + 1] - source[x + i, y - 1]) * w for i, w in taps))
    products = [func(hl.i32(u[x, y]) * v[x, y]) for u, v in ((gx, gx), (gx, gy), (gy, gy))]
    near = [(i, j) for j in (-1, 0, 1) for i in (-1, 0, 1)]
    a, b, c = (hl.f32(total(f[x + i, y + j] for i, j in near)) for f in products)
    out = func((a * c - b * b - hl.f32(0.04) * (a + c) * (a + c)) * hl.f32(1e-8))
    return in_strips(out, hand, gx, gy, *products, lanes=32)


def equalise(hand: bool, image: Any) -> Any:
    width, height = image.width(), image.height()
    r, level = hl.RDom([(0, width), (0, height)]), hl.RDom([(1, 255)])
    counts, below, levels = hl.Func(), hl.Func(), hl.Func()
    counts[x] = 0
    counts[hl.i32(image[r.x, r.y])] += 1
    below[x] = counts[x]
    below[level.x] = below[level.x - 1] + counts[level.x]
    levels[x] = hl.u8(hl.i64(below[x]) * 255 / (width * height))
    if hand:
        below.update().unscheduled()
        strip, row, part = hl.RVar("strip"), hl.RVar("row"), hl.Var("part")
        parts = counts.update().split(r.y, strip, row, height // 8).rfactor(strip, part)
        parts.compute_root().update().parallel(part)
        for stage in (counts, below, levels):
            stage.compute_root()
    return in_strips(func(levels[hl.i32(image[x, y])]), hand)


def integral_image(hand: bool, image: Any) -> Any:
    along, down = hl.RDom([(1, image.width() - 1)]), hl.RDom([(1, image.height() - 1)])
    rows = func(hl.u32(image[x, y]))
    rows[along.x, y] += rows[along.x - 1, y]
    out = func(rows[x, y])
    out[x, down.x] += out[x, down.x - 1]
    if hand:
        rows.compute_at(out, y).vectorize(x, 64).update().unscheduled()
        out.parallel(y, 32).vectorize(x, 16)
        out.update().split(x, x, inner, 960).reorder(inner, down.x, x).vectorize(
            inner, 16
        ).parallel(x)
    return out


def cfar(hand: bool, power: Any) -> Any:
    source = hl.BoundaryConditions.repeat_edge(power)
    around = total(source[x + i] for i in (*range(-17, -1), *range(2, 18)))
    out = hl.Func()
    out[x] = hl.f32(10 / np.log(10)) * hl.log(32 * power[x] / around)
    return out.vectorize(x, 32).parallel(x, 2048) if hand else out


def projection(hand: bool, volume: Any) -> Any:
    ray = hl.RDom([(0, volume.dim(2).extent())])
    out = func(hl.u16(0))
    out[x, y] = hl.max(out[x, y], volume[x, y, ray.x])
    if hand:
        out.vectorize(x, 32)
        out.update().split(y, y, inner, 4).reorder(x, inner, ray.x, y).vectorize(x, 32).parallel(y)
    return out


PROGRAMS = {
    define.__name__: define
    for define in (
        *(greyscale, threshold, box_blur, gaussian, bilateral, prewitt, median, unsharp, harris),
        *(equalise, integral_image, cfar, projection),
    )
}
TARGETS = {"avx2": "x86-64-linux-sse41-avx-avx2-fma-f16c", "sse4.2": "x86-64-linux-sse41"}


@functools.cache
def load(autoscheduler: str) -> None:
    name = f"libautoschedule_{autoscheduler.lower()}.so"
    hl.load_plugin(str(next(Path(hl.__file__).parent.rglob(name))))


def build(
    name: str, scheduler: str, source: Array, result: Array, threads: int, isa: str
) -> Callable[[], object]:
    """A call that fills `result`. `scheduler` is "hand", or an autoscheduler."""
    image = hl.Buffer(source)
    target = hl.Target(TARGETS[isa]) if isa in TARGETS else hl.get_host_target()
    target = target.with_feature(hl.TargetFeature.NoAsserts).with_feature(hl.TargetFeature.JIT)
    out = PROGRAMS[name](scheduler == "hand", image)
    sizes = [(0, side) for side in reversed(result.shape)]
    pipeline = hl.Pipeline(out)
    if scheduler == "hand":
        for axis, (first, side) in zip(out.args(), sizes, strict=True):
            out.bound(axis, first, side)
    else:
        load(scheduler)
        out.set_estimates(sizes)
        pipeline.apply_autoscheduler(
            target, hl.AutoschedulerParams(scheduler, {"parallelism": str(threads)})
        )
    return functools.partial(pipeline.compile_to_callable([], target), hl.Buffer(result))
