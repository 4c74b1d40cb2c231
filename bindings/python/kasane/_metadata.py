"""What a file says beside its samples."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ._axes import ORDER
from ._channels import Names

_CONVENTIONS: list[Literal["imagej", "ome"] | None] = [None, "imagej", "ome"]
_CURVE_SIZE = 5


@dataclass(frozen=True)
class Channel:
    """A sample stands for offset + scale * sample, in `unit`, unless `scale` is None."""

    name: str | None = None
    colour: tuple[int, int, int] | None = None  # at full strength, in 0..255
    lut: bytes | None = field(default=None, repr=False)  # 256 reds, then greens, then blues
    range: tuple[float, float] | None = None  # the samples that are shown darkest and brightest
    scale: float | None = None
    offset: float = 0.0
    unit: str | None = None


@dataclass(frozen=True)
class Metadata:
    """`spacing`, `position` and `units` go by the letter of an axis: {"X": 0.2, "Y": 0.2}."""

    name: str | None = None
    spacing: Mapping[str, float] = field(default_factory=dict)
    position: Mapping[str, float] = field(default_factory=dict)  # of the first sample
    units: Mapping[str, str] = field(default_factory=dict)
    channels: tuple[Channel, ...] = ()  # none, or one for each
    transform: tuple[float, ...] | None = None  # GDAL's six numbers
    epsg: int | None = None
    nodata: float | None = None
    labels: tuple[str | None, ...] = ()  # of each plane, or of each channel of each plane
    info: str | None = field(default=None, repr=False)
    curve: tuple[int, tuple[float, ...]] | None = None  # ImageJ's function, and its coefficients
    convention: Literal["imagej", "ome"] | None = None  # by which a TIFF names its axes

    @property
    def channel_names(self) -> Names:
        names = tuple(channel.name for channel in self.channels)
        return names if any(names) else None

    def with_names(self, names: Iterable[str | None]) -> Metadata:
        given = list(names)
        channels = self.channels if len(self.channels) == len(given) else [Channel()] * len(given)
        renamed = (dataclasses.replace(c, name=n) for c, n in zip(channels, given, strict=True))
        return dataclasses.replace(self, channels=tuple(renamed))


def _text(raw: bytes | None) -> str | None:
    return raw.decode(errors="replace") if raw else None


def _channel(
    name: Any, colour: Any, lut: Any, span: Any, scale: float, offset: float, unit: Any
) -> Channel:
    colour, span = colour if any(colour) else None, span if span[0] != span[1] else None
    return Channel(_text(name), colour, lut, span, scale or None, offset, _text(unit))


def from_engine(notes: tuple[Any, ...]) -> tuple[str, Metadata]:
    """The axes too."""
    axes, convention, name, rulers, _, transform, epsg, bands, curve, *rest = notes
    has_nodata, nodata, labels, info = rest
    by_axis = dict(zip(ORDER, rulers, strict=True))
    return axes, Metadata(
        name=_text(name),
        spacing={axis: ruler[0] for axis, ruler in by_axis.items() if ruler[0]},
        position={axis: ruler[1] for axis, ruler in by_axis.items() if ruler[1]},
        units={axis: unit for axis, ruler in by_axis.items() if (unit := _text(ruler[2]))},
        channels=tuple(_channel(*band) for band in bands),
        transform=transform if any(transform) else None,
        epsg=epsg or None,
        nodata=nodata if has_nodata else None,
        labels=tuple(map(_text, labels)),
        info=_text(info),
        curve=(curve[0], curve[2][: curve[1]]) if curve[1] else None,
        convention=_CONVENTIONS[convention],
    )


def for_engine(axes: str, m: Metadata) -> tuple[Any, ...]:
    if unknown := {*m.spacing, *m.position, *m.units} - set(ORDER):
        raise ValueError(f"spacing, position and units go by T, Z, Y and X, not by {unknown}")
    if not all(0 < step < math.inf for step in m.spacing.values()):
        raise ValueError(f"spacing must be positive numbers, not {dict(m.spacing)}")
    if m.convention not in _CONVENTIONS:
        raise ValueError(f"convention must be one of {_CONVENTIONS}, not {m.convention!r}")
    rulers = [(m.spacing.get(a, 0), m.position.get(a, 0), m.units.get(a, "")) for a in ORDER]
    bands = [
        (c.name, c.colour or (0, 0, 0), c.lut, c.range or (0, 0), c.scale or 0, c.offset, c.unit)
        for c in m.channels
    ]
    function, numbers = m.curve or (0, ())
    curve = function, len(numbers), (*numbers, *[0] * (_CURVE_SIZE - len(numbers)))
    placed = m.transform is not None, (0,) * 6 if m.transform is None else m.transform, m.epsg or 0
    missing = m.nodata is not None, m.nodata or 0
    head = axes, _CONVENTIONS.index(m.convention), m.name, rulers
    return *head, *placed, bands, curve, *missing, list(m.labels), m.info
