"""`cifar-report evaluate`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import finish, say


@click.command("evaluate")
@click.argument("file")
@click.option("--truth", metavar="COLUMN|FILE", help="The true labels.")
@click.option("--predicted", metavar="COLUMN", help="The predicted labels.")
@click.option("--scores", metavar="PREFIX|COLUMN", help="What the score columns' names start with.")
@click.option("--classes", metavar="FILE", help="Class names, one a line, in the order of the score columns.")
@click.option("--positive", metavar="CLASS", help="The positive one of two classes; a single score is its.")
@click.option("--data", metavar="NAME|PATH", help="Show this data set's test images and class names.")
@click.option("--images", "image_root", metavar="ROOT", help="Show the photos that the file's path column names.")
@options.new_run
def command(as_json: bool, open_report: bool, **given: Any) -> None:
    """Print caret's statistics and write the report for any model's predictions.

    FILE is a CSV or other delimited table, or an .npy file with --truth.
    """
    from cifar_report.workflow.evaluate import evaluate

    finish(
        lambda: evaluate(**given),
        lambda run: say(run.confusion_matrix.to_text().removesuffix("\n")),
        as_json=as_json,
        open_report=open_report,
    )
