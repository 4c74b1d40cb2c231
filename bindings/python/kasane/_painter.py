"""A mosaic whose tiles have been placed, and which draws its parts here or on a cluster."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from . import _arrays, _core, _metadata, _sources
from ._arrays import ELEMENTS, Array, Image
from ._axes import Form, Part
from ._options import only
from ._sources import Samples

if TYPE_CHECKING:
    from distributed import Client

SOURCES = "flat", "dark", "align_to"
SIDE = 2048  # of the areas that are drawn one at a time


class Piece(NamedTuple):  # ks_tile
    path: bytes | None
    x: float = 0
    y: float = 0
    ok: bool = True
    series: int = 0
    angle: float = 0
    z: float = 0
    image: Image | None = None
    stack: Samples | None = None


class Layout(NamedTuple):  # of ks_stitch_options
    columns: int
    rows: int
    positioned: bool
    numbered: bool = False
    order: int = -1  # that of the keyword


@dataclass(frozen=True)
class Plan:
    pieces: list[Piece]
    layout: Layout
    arrays: list[Samples | None]  # for SOURCES, where those are no files
    options: dict[str, Any]
    findings: bytes = b""


class Painter:
    """Places the tiles, unless the plan has findings. Its own plan then has them."""

    def __init__(self, plan: Plan) -> None:
        tiles = tuple((*piece[:-1], _sources.describe(piece.stack)) for piece in plan.pieces)
        arrays = tuple(map(_sources.describe, plan.arrays))
        found = _core.new_mosaic(tiles, plan.layout, arrays, plan.findings, dict(plan.options))
        self._handle, form, self._groups, notes, placed, self.ok, findings = found[:7]
        self.distortion, self.placement = found[7:]
        self.form = Form(*form)
        self.dtype = ELEMENTS[self.form.element]
        self.axes, self.metadata = _metadata.from_engine(notes[1])
        pieces = [
            Piece(*own, given.image, given.stack)
            for own, given in zip(placed, plan.pieces, strict=True)
        ]
        self.plan = replace(plan, pieces=pieces, findings=findings)
        self._settings = only("context", plan.options)

    def parts(self, side: int = _core.MAX_SIDE) -> list[Part]:
        times, slices, _, height, width = self.form.sizes
        return [
            Part(plane, band, bands, y, x, min(side, height - y), min(side, width - x))
            for plane in range(times * slices)
            for band, bands in self._groups
            for y in range(0, height, side)
            for x in range(0, width, side)
        ]

    def draw(self, part: Part, into: Array | None = None) -> Array:
        """As YXC."""
        if into is None:
            into = _arrays.empty((part.height, part.width, part.bands), self.dtype)
        _core.draw_mosaic(self._handle, part, into, self._settings)
        return into

    def write(self, positions: Any, path: Any, rows: Rows | None = None) -> None:
        names = (None if name is None else os.fsencode(name) for name in (positions, path))
        _core.write_mosaic(self._handle, next(names), next(names), rows, self._settings)

    def write_layout(self, path: Any) -> None:
        _core.write_layout(self._handle, os.fsencode(path), self._settings)


Work: TypeAlias = Callable[[Painter, Part], Any]


class Rows:
    """Gives the writer of a file its rows, from the blocks of Painter.parts(SIDE)."""

    def __init__(self, blocks: Iterator[Array]) -> None:
        self._blocks = blocks
        self._left: list[Array] = []

    def read(self, raw_part: Any, masked: bool) -> Array:
        part = Part(*raw_part)
        while sum(map(len, self._left)) < part.height:
            self._left.append(np.hstack(list(islice(self._blocks, -(-part.width // SIDE)))))
        rows = np.concatenate(self._left) if len(self._left) > 1 else self._left[0]
        self._left = [rows[part.height :]] if len(rows) > part.height else []
        return rows[: part.height]


class _Crew:
    """On a worker: a painter for each thread, which lasts from task to task."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._painters: dict[int, Painter] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Crew, (self._plan,)

    def run(self, work: Work, part: Part) -> Any:
        from ._cluster import on_this_worker

        thread = threading.get_ident()
        if thread not in self._painters:
            options = on_this_worker(self._plan.options, threads=1)
            self._painters[thread] = Painter(replace(self._plan, options=options))
        return work(self._painters[thread], part)


def _for_workers(client: Client, plan: Plan) -> Plan:
    """They have other folders."""
    from ._cluster import for_workers

    options = for_workers(client, plan.options)
    for name in SOURCES:
        if name in options and os.fsdecode(options[name]).lower() != "auto":
            options[name] = os.path.abspath(options[name])
    pieces = [p._replace(path=p.path and os.path.abspath(p.path)) for p in plan.pieces]
    return replace(plan, pieces=pieces, options=options)


def each_area(painter: Painter, work: Work, client: Client | None) -> Generator[Any, None, None]:
    """What the work gives for each of painter.parts(SIDE). A cluster may repeat it."""
    parts = painter.parts(SIDE)
    if client is None:
        yield from map(functools.partial(work, painter), parts)
        return
    from ._cluster import in_order

    progress = painter.plan.options.get("progress")
    crew = client.submit(_Crew, _for_workers(client, painter.plan), pure=False)
    tasks = ((_Crew.run, (crew, work, part)) for part in parts)
    results = in_order(client, "stitch", tasks, 2 * max(sum(client.nthreads().values()), 1))
    try:
        for done, result in enumerate(results, 1):
            if progress:
                progress("blending", done / len(parts))
            yield result
    finally:
        results.close()
