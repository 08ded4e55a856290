"""Writes commands that can be pasted into this system's shell."""

import shlex
import sys
from collections.abc import Iterable

import mslex


def command_line(words: Iterable[object]) -> str:
    """Our command with these arguments. cmd.exe would take POSIX's single quotes for part of a path."""
    quoting = mslex if sys.platform == "win32" else shlex
    return " ".join(quoting.quote(str(word)) for word in ["cifar-report", *words])


def path_argument(path: object) -> str:
    """A path that cannot be taken for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)
