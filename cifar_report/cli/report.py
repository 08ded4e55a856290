"""`cifar-report report`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import finish


@click.command("report")
@click.argument("run")
@options.page
def command(as_json: bool, open_report: bool, **given: Any) -> None:
    """Write a run's report again, from its folder alone."""
    from cifar_report.workflow.report import write_report

    finish(lambda: write_report(**given), lambda _: None, as_json=as_json, open_report=open_report)
