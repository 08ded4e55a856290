"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def out(meaning: str = "Output folder.  [default: a new one in reports/]") -> Decorator:
    return click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help=meaning)


overwrite = click.option("--overwrite", is_flag=True, help="Replace what an earlier command wrote to --out.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON instead of text.")
page = together(
    click.option("--title", help="The page's title."),
    click.option(
        "--no-images",
        "images",
        is_flag=True,
        flag_value=False,
        default=True,
        help="Keep every image of the data out of the output.",
    ),
    click.option("--open", "open_report", is_flag=True, help="Open the page in a browser."),
    as_json,
)
new_run = together(
    out(),
    overwrite,
    page,
    click.option(
        "--require",
        multiple=True,
        metavar="RULE",
        help="Exit with status 3 unless, say, 'accuracy>=0.9' or 'sensitivity[cat]>=0.8' holds. Repeatable.",
    ),
)
