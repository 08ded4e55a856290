"""Results go to standard output; errors to standard error."""

import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from cifar_report.errors import RequirementError
from cifar_report.progress import warn
from cifar_report.text import display_width, pad_left, pad_right, printable

if TYPE_CHECKING:
    from cifar_report.runs import Run


def say(text: str) -> None:
    click.echo(printable(text))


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
    """`aside` keeps the line out of standard output, where a program may be reading."""
    click.echo(printable(f"Report: {page}"), err=aside)
    if open_it:
        click.launch(page.resolve().as_uri())


def finish(work: Callable[[], "Run"], show: Callable[["Run"], None], *, as_json: bool, open_report: bool) -> None:
    """Do a command's work and show its run, also when a requirement is not met."""
    unmet = None
    try:
        run = work()
    except RequirementError as error:
        run, unmet = error.result, error
    if as_json:
        say_json(run.metrics)
    else:
        show(run)
    if run.no_better_than_chance:
        null = run.metrics["overall"]["AccuracyNull"]
        warn(
            f"This model is no better than chance: {run.accuracy:.1%} right of {run.metrics['n']:,}, "
            f"and always naming the largest class gets {null:.1%}."
        )
    point_to(run.report_path, aside=as_json or run.info.kind == "evaluated", open_it=open_report)
    if unmet:
        raise unmet


def show_classes(run: "Run") -> None:
    names = ("Sensitivity", "Specificity", "Precision", "F1", "Balanced Accuracy")
    rows = [
        [
            label,
            *(
                "NA" if values[name] is None or values[name] != values[name] else f"{values[name]:.4f}"
                for name in names
            ),
        ]
        for label, values in run.metrics["by_class"].items()
    ]
    say_table([["Class", *names], *rows])
    overall = run.metrics["overall"]
    interval = f"95% interval {overall['AccuracyLower']:.2%} to {overall['AccuracyUpper']:.2%}"
    say(f"\nTest accuracy {run.accuracy:.2%} ({interval}), kappa {overall['Kappa'] or 0:.4f}")
