"""Results go to standard output; errors to standard error."""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NoReturn

import click

from cifar_report.text import display_width, pad_left, pad_right, printable


def say(text: str, *, aside: bool = False) -> None:
    """`aside` keeps the text out of standard output, where a program may be reading."""
    click.echo(printable(text), err=aside)


def fail(message: str, *, status: int) -> NoReturn:
    click.echo("Error: " + printable(" ".join(message.splitlines())), err=True)
    sys.exit(status)


def say_table(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> None:
    """The columns in `left` are aligned left, and the others right."""
    cells = [[printable(cell).replace("\n", r"\n") for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = ((pad_right if index in left else pad_left)(cell, widths[index]) for index, cell in enumerate(row))
        click.echo("  ".join(padded).rstrip())


def say_json(content: object) -> None:
    from cifar_report.runs.store import to_json

    click.echo(to_json(content), nl=False)


def point_to(page: Path, *, aside: bool, open_it: bool) -> None:
    say(f"Report: {page}", aside=aside)
    if open_it:
        click.launch(page.resolve().as_uri())
