"""Signatures, docstrings and types from the engine's option tables.

After a change to a table that core/module.c lists, build, and bring _keywords.py up to date:

    PYTHONPATH=build/python python -c 'import kasane._options as o; o.write_keywords()'
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from . import _core

Function = TypeVar("Function", bound=Callable[..., Any])

_TYPES = {"flag": "bool", "integer": "int", "real": "float", "bytes": "int | str", "text": "str"}
PATH = "str | PathLike[str] | None"
# kasane.dem() turns these into the text that the engine takes.
TERRAIN_FILES = ("preview_out", "ortho_out", "cloud_out", "rpc_out", "work_folder")
_TERRAIN_TYPES = {
    "work_folder": PATH,
    "align_to": PATH,
    "rpc_out": PATH,
    "crs": "object",
    "region": "str | Sequence[float] | None",
}


class Option(NamedTuple):
    keyword: str
    annotation: str
    default: object
    range: str
    help: str


def _option(name: str, kind: str, initial: str, automatic: bool, span: str, text: str) -> Option:
    keyword = name.replace("-", "_")
    if kind == "choice":
        choices = ", ".join(f'"{choice}"' for choice in span.split("|"))
        return Option(keyword, f"Literal[{choices}]", initial, "", text)
    if name == "channel":
        return Option(keyword, "int | str | None", None, "", text)
    if name == "distortion":
        return Option(keyword, 'float | Literal["auto"] | None', None, "", text)
    if name in ("reference", "flat", "dark", "align-to"):  # also an image, or a frame's number
        return Option(keyword, f"ArrayLike | {PATH}", None, "", text)
    if kind == "path":
        return Option(keyword, PATH, None, "", text)
    span = span if kind in ("integer", "real", "bytes") else ""
    if automatic or kind == "text":
        return Option(keyword, f"{_TYPES[kind]} | None", None, span, text)
    value = initial == "true" if kind == "flag" else (float if kind == "real" else int)(initial)
    return Option(keyword, _TYPES[kind], value, span, text)


def options_of(rows: Iterable[tuple[str, str, str, bool, str, str]]) -> list[Option]:
    return [_option(*row) for row in rows]


TABLES = {name: options_of(rows) for name, rows in _core.tables()}
TABLES["context"].append(
    Option(
        "progress",
        "Callable[[str, float], object] | None",
        None,
        "",
        "long jobs call it with their task and the fraction done; an exception stops them",
    )
)


def load_terrain_table() -> None:
    """Not at import, because it loads GDAL."""
    from . import _dem

    TABLES["dem"] = [
        row._replace(annotation=_TERRAIN_TYPES.get(row.keyword, row.annotation))
        for row in options_of(_dem.table())
    ]


def keyword_of_flag(word: str) -> str:
    keyword = word.replace("-", "_")
    from ._tasks import OPERATIONS

    tables = *TABLES.values(), *(operation.options for operation in OPERATIONS.values())
    known = any(row.keyword == keyword for table in tables for row in table)
    return keyword if known else word


def only(table: str, options: Mapping[str, object]) -> dict[str, Any]:
    return {row.keyword: options[row.keyword] for row in TABLES[table] if row.keyword in options}


def _entry(option: Option) -> str:
    span = f", {option.range}" if option.range else ""
    default = "None (auto)" if option.default is None and option.range else repr(option.default)
    return f"{option.keyword} : {option.annotation}{span}, default {default}\n    {option.help}"


def spelt_out(function: Function, own_options: list[Option]) -> Function:
    """Spells out a function's **options, in its signature and its docstring. Adds no wrapper."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    options = own_options + TABLES["context"]
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=kind)
        for name, kind, value, _, _ in options
    ]
    function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
    heading = "Other Parameters\n----------------"
    entries = "\n".join(map(_entry, options))
    function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\n{heading}\n{entries}"
    return function


def documented(*tables: str) -> Callable[[Function], Function]:
    return lambda function: spelt_out(function, [row for name in tables for row in TABLES[name]])


def _field(option: Option) -> str:
    line = f"    {option.keyword}: {option.annotation}"
    if len(line) <= 100:
        return line
    choices = textwrap.fill(option.annotation.removeprefix("Literal[").removesuffix("]"), 92)
    return (
        f"    {option.keyword}: Literal[\n{textwrap.indent(choices, ' ' * 8)}\n    ]  # fmt: skip"
    )


def typed_keywords() -> str:
    """The text of _keywords.py."""
    load_terrain_table()
    parts = [
        '"""The option tables, for type checkers. Written by _options.write_keywords()."""\n\n'
        "from collections.abc import Callable, Sequence\nfrom os import PathLike\n"
        "from typing import Literal, TypedDict\n\nfrom numpy.typing import ArrayLike"
    ]
    for name, table in TABLES.items():
        base = "TypedDict" if name == "context" else "ContextOptions"
        fields = "\n".join(map(_field, table))
        parts.append(f"class {name.title()}Options({base}, total=False):\n{fields}")
    return "\n\n\n".join(parts) + "\n"


def write_keywords() -> None:
    with open(__file__.replace("_options.py", "_keywords.py"), "w") as file:
        file.write(typed_keywords())
