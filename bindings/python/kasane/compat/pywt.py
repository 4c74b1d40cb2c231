"""PyWavelets' discrete and stationary transforms, with its signatures, layouts, types and modes.

    from kasane.compat import pywt

Each transform also takes Kasane's `device`, `threads` and their like, as keywords. The stationary
transforms take any size.
"""

from __future__ import annotations

import typing
from typing import Any

from .._dwtn import bank_of, filters_of
from .._keywords import DwtOptions
from ._bands import MODES, bank_for, taps_of
from ._decimated import (
    dwt,
    dwt2,
    dwt_coeff_len,
    dwt_max_level,
    dwtn,
    idwt,
    idwt2,
    idwtn,
    wavedec,
    wavedec2,
    wavedecn,
    waverec,
    waverec2,
    waverecn,
)
from ._stationary import iswt, iswt2, iswtn, swt, swt2, swt_max_level, swtn

__all__ = [
    "Modes", "Wavelet", "dwt", "dwt2", "dwt_coeff_len", "dwt_max_level", "dwtn", "idwt", "idwt2",
    "idwtn", "iswt", "iswt2", "iswtn", "swt", "swt2", "swt_max_level", "swtn", "wavedec",
    "wavedec2", "wavedecn", "wavelist", "waverec", "waverec2", "waverecn",
]  # fmt: skip

Modes = type("Modes", (), {"modes": list(MODES)} | {mode: mode for mode in MODES})


class Wavelet:
    """One of wavelist(), or four filters of your own. PyWavelets' own objects serve too."""

    def __init__(self, name: str = "", filter_bank: Any = None) -> None:
        bank = bank_for(name) if filter_bank is None else bank_of(filter_bank)
        self.name = name
        self.filter_bank = tuple(filters_of(bank).tolist())
        self.dec_lo, self.dec_hi, self.rec_lo, self.rec_hi = self.filter_bank
        self.dec_len = self.rec_len = taps_of(bank)


def wavelist(family: str | None = None, kind: str = "all") -> list[str]:
    names = typing.get_args(typing.get_type_hints(DwtOptions)["wavelet"])
    shared = names[names.index("haar") :] if kind != "continuous" else ()
    return [name for name in shared if family in (None, name.rstrip("0123456789."))]
