"""`cifar-report run`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import finish, show_classes

training_options = options.together(
    click.option(
        "--data",
        metavar="NAME|PATH",
        help="cifar10, cifar100, digits, a CIFAR archive or folder, a folder of class folders, a manifest or an .npz "
        "file.  [default: $CIFAR_REPORT_DATA, else cifar10]",
    ),
    click.option("--epochs", type=int, metavar="N", help="At most this many.  [default: the recipe's]"),
    click.option("--patience", type=int, metavar="N", help="Stop after N epochs with no lower validation loss."),
    click.option("--batch-size", type=int, metavar="N", help="Images in each step.  [default: the recipe's]"),
    click.option(
        "--validation",
        type=float,
        metavar="SHARE",
        help="Training images held back.  [default: the recipe's]",
    ),
    click.option("--train-size", type=int, metavar="N", help="Use only N images for training and validation."),
    click.option("--test-size", type=int, metavar="N", help="Use only N test images."),
    click.option("--image-size", type=int, metavar="N", help="Fit images to N×N pixels.  [default: 32]"),
    click.option("--flip/--no-flip", default=None, help="Use mirror images.  [default: only for CIFAR]"),
    click.option("--weights", metavar="DIR", help="A pretrained recipe's weights.  [default: from huggingface.co]"),
    click.option("--no-augment", is_flag=True, help="Train on the images just as they are."),
)


@click.command("run")
@click.option("--grayscale", is_flag=True, help="Convert the images to gray.")
@click.option("--recipe", metavar="NAME", help="See: cifar-report recipes.  [default: balanced]")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same predictions.  [default: 0]")
@training_options
@click.option("--resume", is_flag=True, help="Go on with the unfinished run in --out, with its own options.")
@options.new_run
def command(grayscale: bool, no_augment: bool, images: bool, as_json: bool, open_report: bool, **given: Any) -> None:
    """Train a classifier, score it, and write its report."""
    from cifar_report.workflow.run import run

    # A flag that was not given is None, so that --resume keeps what the run began with.
    flags: dict[str, Any] = {
        "grayscale": grayscale or None,
        "augment": False if no_augment else None,
        "images": None if images else False,
    }
    finish(lambda: run(**given, **flags), show_classes, as_json=as_json, open_report=open_report)
