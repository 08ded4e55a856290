"""Options that several commands share."""

from pathlib import Path

import click

out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Output folder.  [default: a new one in reports/]",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace what an earlier run wrote to --out.")
title = click.option("--title", help="The report's title.")
no_images = click.option(
    "--no-images",
    "images",
    is_flag=True,
    flag_value=False,
    default=True,
    help="Keep every image of the data out of the output.",
)
open_report = click.option("--open", "open_report", is_flag=True, help="Open the report in a browser.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON instead of text.")
require = click.option(
    "--require",
    multiple=True,
    metavar="RULE",
    help="Exit with status 3 unless, say, 'accuracy>=0.9' or 'sensitivity[cat]>=0.8' holds. Repeatable.",
)
