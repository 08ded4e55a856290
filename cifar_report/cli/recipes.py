"""`cifar-report recipes`."""

import json

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import say, say_table
from cifar_report.progress import duration


@click.command("recipes")
@options.as_json
def command(as_json: bool) -> None:
    """List the recipes, with their accuracy and the time to expect."""
    from cifar_report.recipe.catalogue import recipes

    if as_json:
        say(json.dumps(recipes(), indent=1))
        return
    rows = [
        [
            recipe["name"],
            *("-" if recipe[key] is None else f"{recipe[key]:.1%}" for key in ("published", "colour", "gray")),
            duration(recipe["seconds"]),
            recipe["description"],
        ]
        for recipe in recipes()
    ]
    say_table([["Recipe", "Published", "Colour", "Gray", "Time", ""], *rows], left=(0, 5))
    say("\nTest accuracy on CIFAR-10: as published, and as we measured it in colour and in gray.")
    say("Times are for two cores of a recent AMD EPYC; an older laptop may take several times as long.")
