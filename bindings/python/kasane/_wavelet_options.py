"""The options of a wavelet transform: those that are given, and those that coefficients know."""

from __future__ import annotations

from typing import Any

from . import _arrays, _core, _dwtn, _errors
from ._coefficients import DECISIVE, OWN_KEYWORDS, Made, made_of, spelt
from ._dwtn import Options
from ._wavelet_notes import note_of, noted_options


def gathered(options: Options, along: Any, stationary: Any, filters: Any) -> dict[str, Any]:
    """All of a call's keywords, without those of its own that say nothing."""
    given = dict(options)
    if filters is not None and given.get("wavelet") is not None:
        raise ValueError("give wavelet or filters, not both")
    if hasattr(given.get("wavelet"), "filter_bank"):
        filters = given.pop("wavelet")
    own = along if along is None else spelt(along), stationary, filters
    return given | {
        key: value for key, value in zip(OWN_KEYWORDS, own, strict=True) if value is not None
    }


def settled(options: Options, value: Any) -> dict[str, Any]:
    """They have `along` unless they ask for the usual transform of each plane."""
    is_signal = not _arrays.is_path(value) and len(getattr(value, "shape", ())) == 1
    along = options.get("along", "X" if is_signal else "YX")
    if along == "YX" and not options.get("stationary") and "filters" not in options:
        return {key: value for key, value in options.items() if key not in OWN_KEYWORDS}
    return {**options, "along": along}


def decisive(options: Options) -> dict[str, Any]:
    """A bank is kept as it is now, whatever becomes of its file or its lists."""
    kept = {key: options[key] for key in DECISIVE if options.get(key) is not None}
    if "filters" in kept:
        kept["filters"] = _dwtn.filters_of(_dwtn.bank_of(kept["filters"]))
    return kept


def _spelt_out(options: Options, longest: int) -> dict[str, object]:
    return {
        **_core.dwt_resolved(longest, _dwtn.for_engine(options)),
        "along": options.get("along", "YX"),
        "stationary": bool(options.get("stationary")),
        "filters": "filters" in options and _dwtn.bank_of(options["filters"]),
    }


def _noted(path: Any, given: Options) -> dict[str, Any] | None:
    """The engine compares the bank that is given with the checksum in the note."""
    note = note_of(path)
    if note == b"kasane outdated" and not _are_complete(given):
        raise ValueError(f"{path} has changed since its note was written: give wavelet and levels")
    noted = noted_options(note)
    if noted and "filters" in noted:
        if "filters" not in given:
            raise ValueError(f"{path} was made with a filter bank: give it as filters")
        noted["filters"] = given["filters"]
    return noted


def _are_complete(given: Options) -> bool:
    return ("wavelet" in given or "filters" in given) and "levels" in given


def _check_agreement(given: Options, known: Options, longest: int) -> None:
    given = {key: value for key, value in given.items() if str(value) != "auto"}
    before, now = _spelt_out(known, longest), _spelt_out({**known, **given}, longest)
    for key in given:
        replaces_bank = key == "wavelet" and "filters" in known
        if before[key] != now[key] or replaces_bank:
            what = "other filters" if key == "filters" or replaces_bank else f"{key}={before[key]}"
            raise ValueError(f"the coefficients were made with {what}: leave {key} out")


def recalled(
    coefficients: Any, options: Options, warns: bool = False
) -> tuple[dict[str, Any], Made | None]:
    """The options with those that the coefficients, or their file, know. None may contradict."""
    given = {key: options[key] for key in DECISIVE if options.get(key) is not None}
    made = made_of(coefficients)
    known = _noted(coefficients, given) if _arrays.is_path(coefficients) else made and made.options
    if known is None:
        if warns and not _are_complete(given):
            _errors.warn(
                b"the coefficients do not say how they were made, so defaults are assumed: give "
                b"wavelet and levels"
            )
        return settled(options, coefficients), None
    if any(value is not known.get(key) for key, value in given.items()):
        lengths = made.lengths(made.shape, made.axes) if made else [_core.MAX_SIDE]
        _check_agreement(given, known, max(filter(None, lengths)))
    rest = {key: value for key, value in options.items() if key not in DECISIVE}
    if made and made.axes == "XY":  # which an array of two axes does not say
        rest["axes"] = made.axes
    return settled(rest | dict(known), coefficients), made
