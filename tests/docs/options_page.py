"""Makes docs/options.md from the programs' option tables and the package's signatures."""

import inspect
import json
import os
import re
import subprocess
from pathlib import Path

import kasane

PAGE = Path(__file__).parents[2] / "docs/options.md"
OPENING = """# Options

<!-- Made from the option tables by scripts/guides --refresh. Edit the tables, not this page. -->

This page lists every command with its options, as `kasane COMMAND --help` does. A default of `auto`
means that Kasane chooses. `--no-name` turns off the flag `--name`.

The Python column has the keyword for the same option. There `auto` is `None`, and a flag is `True`
or `False`. Most options without a keyword name files that Python takes or returns as arrays: see
[python.md](python.md)."""
# Any other command has the function of its name, and perhaps NAME_match.
FUNCTIONS = {"run": ["load"], "compile": ["load", "Program.compile"], "tune": ["tune", "load"]}


def commands_of(program):
    """Each command by its name, with its options by theirs."""
    environment = os.environ | {"KASANE_HELP_FORMAT": "json"}
    commands = {}
    for topic in [], ["dem"], ["view"]:
        printed = subprocess.check_output([program, *topic, "--help"], env=environment)
        for entry in map(json.loads, printed.splitlines()):
            if "command" in entry:
                options = {}
                commands[entry["command"]] = entry | {"options": options}
            else:
                options[entry["name"]] = entry
    return commands


def keywords_of(command):
    """The keywords of each function that does the command's work."""
    keywords = {}
    for name in FUNCTIONS.get(command, [command, f"{command}_match"]):
        function = kasane
        for part in name.split("."):
            function = getattr(function, part, None)
        if function:
            keywords[name] = inspect.signature(function).parameters
    if command == "run":
        keywords["Program.__call__"] = [row.keyword for row in kasane._options.TABLES["run"]]
    return keywords


def escaped(text):
    """Markdown shows it as it is. Flags and quoted commands become code."""
    parts = re.split(r"(`[^`]*`|--[a-z][\w-]*|\S*_\S*[\w}])", " ".join(text.split()))
    parts[::2] = [re.sub(r"[|<*]", r"\\\g<0>", part) for part in parts[::2]]
    parts[1::2] = [f"`{part.strip('`')}`" for part in parts[1::2]]
    return "".join(parts)


def row(option, keywords):
    keyword = option["name"].replace("-", "_")
    takers = [name for name, known in keywords.items() if keyword in known]
    python = f"`{keyword}`" if takers else ""
    if takers and takers[0] != next(iter(keywords)):
        python += f" in `{takers[0]}`"
    flag = f"{option['flag']} {option['value']}".strip().replace("|", r"\|")
    values = option["range"].replace("|", ", ").replace("..", " to ")
    default = {"true": "on", "false": "off"}.get(option["default"], option["default"])
    return f"| `{flag}` | {escaped(option['help'])} | {values} | {default} | {python} |"


def table(options, keywords):
    heading = ["| option | meaning | values | default | Python |", "|---|---|---|---|---|"]
    return "\n".join(heading + [row(option, keywords) for option in options]) if options else ""


def section(name, command, common):
    keywords = keywords_of(name)
    functions = ", ".join(f"`kasane.{function}`" for function in keywords)
    return [
        f"## {name}",
        f"```\nkasane {name}{command['usage']}\n```",
        f"{escaped(command['summary'])}." + (f" In Python: {functions}." if keywords else ""),
        escaped(command["details"] or ""),
        table([each for key, each in command["options"].items() if key not in common], keywords),
    ]


def text(program):
    commands = commands_of(program)
    common = commands["info"]["options"]
    # The viewer's own options are those that it adds to a command's.
    window = commands["view convert"]["options"].items()
    view = commands["view"]
    view["options"] = {
        key: each for key, each in window if key not in commands["convert"]["options"]
    }
    view["details"] += " It also takes the options of the operation's command."
    names = sorted(name for name in commands if " " not in name)
    parts = [OPENING, " · ".join(f"[{name}](#{name})" for name in names), "## Every command"]
    parts.append(table(list(common.values()), keywords_of("info")))
    for name in names:
        parts += section(name, commands[name], common)
    return "\n\n".join(filter(None, parts)) + "\n"
