"""Results go to standard output; progress, warnings and errors to standard error."""

import logging
import re
import sys
from typing import NoReturn

import click

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a class or file name cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match.group())[1:-1], text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def fail(message: str, *, status: int) -> NoReturn:
    say("Error: " + " ".join(message.splitlines()), err=True)
    sys.exit(status)


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), err=True)


def show_progress() -> None:
    """Show what the package logs under `cifar_report`."""
    logger = logging.getLogger("cifar_report")
    logger.handlers = [_ToTerminal()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
