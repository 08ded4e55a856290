"""Progress on standard error: plain lines, and a bar when a terminal is watching."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from cifar_report.text import printable

_verbose = ContextVar("verbose", default=True)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class Notice(NamedTuple):
    """Something that a reader of files has to say. It is shown in the terminal and kept for the report."""

    text: str
    is_warning: bool = False

    def show(self) -> None:
        if self.is_warning:
            warn(self.text)
        else:
            note(self.text)


def note(text: str, *, first: bool = False) -> None:
    """`first` puts it before the lines that are `held_back`."""
    if _verbose.get():
        _write(text, first=first)


def warn(text: str) -> None:
    """Shown even when progress is not."""
    _write("Warning: " + text)


def _write(text: str, *, first: bool = False) -> None:
    from tqdm import tqdm

    if (lines := _held.get()) is not None:
        lines.insert(0 if first else len(lines), text)
    else:
        tqdm.write(printable(text), file=sys.stderr)


@contextmanager
def held_back() -> Iterator[None]:
    """Lines wait until the block ends, so that one which is known only then can still come first."""
    lines: list[str] = []
    token = _held.set(lines)
    try:
        yield
    finally:
        _held.reset(token)
        for line in lines:
            _write(line)


def bar(description: str, total: float) -> Any:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left"
    return tqdm(
        desc=description,
        total=total,
        bar_format=layout,
        leave=False,
        disable=not has_terminal(),
        smoothing=0.05,
    )


def duration(seconds: float) -> str:
    if seconds < 99.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5970 else f"{seconds / 3600:.1f} h"


@contextmanager
def verbosity(verbose: bool) -> Iterator[None]:
    token = _verbose.set(verbose)
    try:
        yield
    finally:
        _verbose.reset(token)


def has_terminal() -> bool:
    return _verbose.get() and sys.stderr.isatty()


class Stopwatch:
    """Times the stages of a command."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[stage] = round(self.seconds.get(stage, 0) + now - self._last, 3)
        self._last = now
