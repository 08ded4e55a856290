"""`cifar-report ensemble`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import finish, show_classes


@click.command("ensemble")
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True)
@click.option(
    "--method",
    type=click.Choice(["mean", "vote"]),
    default="mean",
    show_default=True,
    help="Average the probabilities, or count votes.",
)
@options.new_run
def command(as_json: bool, open_report: bool, **given: Any) -> None:
    """Combine runs into one, with its own report."""
    from cifar_report.workflow.ensemble import ensemble

    finish(lambda: ensemble(**given), show_classes, as_json=as_json, open_report=open_report)
