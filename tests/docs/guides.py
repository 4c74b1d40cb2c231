"""Follows a guide as its reader would."""

import contextlib
import io
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/guides"
PAGES = sorted(set(FOLDER.glob("*.md")) - {FOLDER / "README.md"})


def run_block(language, code, program):
    if language == "sh":
        environment = os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}"}
        return subprocess.check_output(["sh", "-ec", code], env=environment, text=True)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return printed.getvalue()


def follow(page, folder, program):
    """Runs each block of code. Returns each block of text, with what the code before it printed."""
    outputs, printed = [], ""
    with contextlib.chdir(folder):
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M):
            if language == "text":
                outputs.append((block, printed))
            else:
                printed = run_block(language, block, program)
    return outputs


def pictures_of(page):
    return re.findall(r'["(]images/([\w.]+)', page.read_text())
