"""Progress on standard error: plain lines, and a bar when a terminal is watching."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from cifar_report.text import printable

_verbose = ContextVar("verbose", default=True)


def note(text: str) -> None:
    if _verbose.get():
        _write(text)


def warn(text: str) -> None:
    """Shown even when progress is not."""
    _write("Warning: " + text)


def _write(text: str) -> None:
    from tqdm import tqdm

    tqdm.write(printable(text), file=sys.stderr)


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
