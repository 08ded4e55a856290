"""`cifar-report sweep`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.compare import show
from cifar_report.cli.run import training_options
from cifar_report.errors import RunError


@click.command("sweep", options_metavar="[OPTIONS] --recipe")
@click.argument("more_recipes", metavar="NAME...", nargs=-1)
@click.option("--recipe", multiple=True, required=True, metavar="NAME...", help="The recipes to try.")
@click.option(
    "--seeds", type=int, default=1, show_default=True, metavar="N", help="Run each with the seeds 0 to N - 1."
)
@click.option("--grayscale", is_flag=True, help="Train in gray.")
@click.option("--colour", "--color", "colour", is_flag=True, help="Train in colour; with --grayscale, both.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
@training_options
@options.out("For the runs and the page.  [default: reports/sweep]")
@options.page
def command(
    recipe: tuple[str, ...],
    more_recipes: tuple[str, ...],
    grayscale: bool,
    colour: bool,
    no_augment: bool,
    images: bool,
    as_json: bool,
    open_report: bool,
    **given: Any,
) -> None:
    """Run several recipes and seeds, and pick the best on validation data."""
    from cifar_report.workflow.sweep import sweep

    comparison = sweep(
        [name for listed in (*recipe, *more_recipes) for name in listed.split(",")],
        grayscale=[True, False] if grayscale and colour else grayscale,
        augment=False if no_augment else None,
        images=None if images else False,
        **given,
    )
    show(comparison, as_json=as_json, open_report=open_report)
    if comparison.failures:
        raise RunError(f"Some runs failed: {', '.join(comparison.failures)}. The same command tries just those again.")
