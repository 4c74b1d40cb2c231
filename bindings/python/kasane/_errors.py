"""The engine's failures as exceptions, and its warnings as warnings. The extensions call these."""

import difflib
import errno
import inspect
import os
import re
import sys
import warnings
from types import FrameType
from typing import Any


class FormatError(OSError, ValueError):
    """A file is damaged, cut off or of an unknown kind."""


class ProgramError(ValueError):
    """An error in a program's source. The message shows the line, with a caret."""


class DeviceError(RuntimeError):
    """OpenGL is missing or has failed."""


class KasaneWarning(UserWarning):
    """The call went through, but its result may not be what was meant."""


_EXCEPTIONS: dict[str | None, type[Exception]] = {
    "io": OSError,
    "format": FormatError,
    "memory": MemoryError,
    "device": DeviceError,
    "cancelled": RuntimeError,
}


def _system_error(message: str) -> OSError:
    """FileNotFoundError and its kin, from the cause that ends the message."""
    for code in errno.errorcode:
        if message.endswith(": " + os.strerror(code)):
            return OSError(code, message)
    return OSError(message)


def exception(kind: str | None, text: bytes, excerpt: bytes | None) -> Exception:
    message = text.decode(errors="backslashreplace")
    if excerpt:
        return ProgramError(f"{message}\n{excerpt.decode(errors='replace').rstrip()}")
    if kind == "io":
        return _system_error(message)
    if kind in ("option", "memory"):
        from ._options import keyword_of_flag

        message = re.sub(r"(?<!')\b[a-z-]+", lambda m: keyword_of_flag(m[0]), message)
    return _EXCEPTIONS.get(kind, ValueError)(message)


def unknown_keyword(function: str, keyword: str) -> TypeError:
    called: Any = sys.modules["kasane"]
    for name in function.replace("-", "_").split("."):
        called = getattr(called, name, None)
    known = inspect.signature(called).parameters if callable(called) else ()
    close = difflib.get_close_matches(keyword, known, 1)
    hint = f"; did you mean {close[0]!r}?" if close else ""
    return TypeError(f"{function}() got an unexpected keyword argument {keyword!r}{hint}")


def warn(text: bytes) -> None:
    """Blames the first caller outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(text.decode(errors="backslashreplace"), KasaneWarning, stacklevel=level)
