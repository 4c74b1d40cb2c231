"""Functions that are made from the declarations of operations."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._apply import apply
from ._arrays import is_path
from ._options import spelt_out
from ._tasks import NEW, OPERATIONS, Client, Operation, perform
from ._wavelet_options import recalled

_ON_COEFFICIENTS = "idwt", "idwtn", "dwt_keep", "dwt_picture"


class Outcome:
    """What run() gives. Each result and figure is also an attribute.

    `results` has the outputs that were made, and `figures` what the command's --json prints.
    `ok` is the verdict, and `frames` the number of planes.
    """

    def __init__(
        self, results: dict[str, Any], figures: dict[str, Any], ok: bool, frames: int
    ) -> None:
        self.results, self.figures, self.ok, self.frames = results, figures, ok, frames

    def __getattr__(self, name: str) -> Any:
        for known in (self.__dict__.get("results", {}), self.__dict__.get("figures", {})):
            if name in known:
                return known[name]
        raise AttributeError(f"the outcome has no result or figure {name!r}")

    def __repr__(self) -> str:
        figures = {"ok": self.ok} | self.figures
        shown = [*self.results, *(f"{name}={value!r}" for name, value in figures.items())]
        return f"<kasane.Outcome {', '.join(shown)}>"


def _signature(operation: Operation) -> inspect.Signature:
    kind = inspect.Parameter
    needed = [port.keyword for port in operation.inputs if not port.optional]
    named = [port.keyword for port in operation.inputs if port.optional]
    named += map(operation.out_keyword, range(len(operation.outputs)))
    named += ["dtype"] * any(port.any_type for port in operation.outputs)
    return inspect.Signature(
        [kind(name, kind.POSITIONAL_OR_KEYWORD) for name in needed]
        + [kind(name, kind.KEYWORD_ONLY, default=None) for name in (*named, "client")]
        + [kind("options", kind.VAR_KEYWORD)]
    )


def _bind(
    operation: Operation, inputs: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[list[Any], list[Any], dict[str, Any]]:
    """The inputs, the outs, and the other arguments."""
    try:
        given = _signature(operation).bind(*inputs, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"{operation.name}(): {error}") from None
    outs = [given.get(operation.out_keyword(i)) for i in range(len(operation.outputs))]
    return [given.get(port.keyword) for port in operation.inputs], outs, {"options": {}} | given


def _outcome(operation: Operation, inputs: list[Any], outs: list[Any], given: Any) -> Outcome:
    outs = [
        NEW if out is True or (out is None and not port.optional) else out
        for port, out in zip(operation.outputs, outs, strict=True)
    ]
    client, dtype = given.get("client"), given.get("dtype")
    report = perform(operation, inputs, outs, given["options"], client, dtype=dtype)
    results = zip((port.keyword for port in operation.outputs), report.results, outs, strict=True)
    figures = zip(operation.figures, report.figures, strict=True)
    return Outcome(
        {name: result for name, result, out in results if out is not None},
        {name: np.array(v) if type(v) is list else v for name, v in figures if v is not None},
        report.ok,
        report.frames,
    )


def run(operation: str, /, *inputs: Any, client: Client | None = None, **keywords: Any) -> Outcome:
    """Runs the operation of this name as its command does, with all its results and its verdict.

    The inputs that it needs go by position, and the others by name. The first result goes to `out`
    and any other NAME to `NAME_out`. True there asks for an optional result as a new array.
    """
    if operation not in OPERATIONS:
        raise ValueError(f"there is no operation {operation!r}; there are {', '.join(OPERATIONS)}")
    if operation in _ON_COEFFICIENTS and inputs:
        known, _ = recalled(inputs[0], keywords, warns=operation.startswith("idwt"))
        if "along" in known and operation != "idwtn":
            if operation != "idwt" or not is_path(inputs[0]):
                raise ValueError(f"run({operation!r}) cannot take this transform: see idwt()")
            operation = "idwtn"
        keywords = known
    chosen = OPERATIONS[operation]
    return _outcome(chosen, *_bind(chosen, inputs, {"client": client, **keywords}))


def _docstring(operation: Operation) -> str:
    first = operation.outputs[0]
    gives = f"Returns `{first.keyword}`. run({operation.name!r}, ...) also gives the verdict."
    if first.optional:
        gives = f"Returns an Outcome with the figures {', '.join(operation.figures)}."
    entries = [(port.keyword, port.help) for port in operation.inputs]
    entries += [
        (operation.out_keyword(i), f"an array or a path for `{port.keyword}`: {port.help}")
        for i, port in enumerate(operation.outputs)
    ]
    listed = "\n".join(f"{name}\n    {text}" for name, text in entries)
    details = textwrap.fill(operation.details or "", 96)
    parts = f"{operation.summary}.", details, gives, f"Parameters\n----------\n{listed}"
    return "\n\n".join(filter(None, parts))


def function_of(operation: Operation) -> Callable[..., Any]:
    """It gives the first result, or an Outcome if that is optional."""

    def function(*positional: Any, **keywords: Any) -> Any:
        inputs, outs, given = _bind(operation, positional, keywords)
        if operation.outputs[0].optional:
            return _outcome(operation, inputs, outs, given)
        rest = given["options"], given.get("client"), given.get("dtype")
        return apply(operation, inputs, outs[0], *rest, extras=outs[1:])

    function.__name__ = function.__qualname__ = operation.name.replace("-", "_")
    function.__module__ = "kasane"
    function.__doc__ = _docstring(operation)
    function.__signature__ = _signature(operation)  # type: ignore[attr-defined]
    return spelt_out(function, operation.options)


def missing_functions(known: Mapping[str, object]) -> dict[str, Callable[..., Any]]:
    """For the operations that have a command, but no function of their own."""
    public = [each for each in OPERATIONS.values() if not each.auxiliary]
    made = [function_of(each) for each in public if each.name.replace("-", "_") not in known]
    return {function.__name__: function for function in made}
