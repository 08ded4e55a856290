"""What each recipe achieves on CIFAR-10: as published, and as the benchmarks measured it."""

import json
from importlib import resources
from typing import NamedTuple, TypedDict

from cifar_report.recipe.builtin import RECIPES

MEASURED_FILE = "measured.json"  # the benchmarks write it


class Published(NamedTuple):
    accuracy: float
    what: str


# The tutorials' test accuracies, each from one run.
PUBLISHED = {
    "mlp": Published(0.4843, "Keras notebook, dense layers"),
    "r-baseline": Published(0.6052, "R workflow, first model"),
    "cnn": Published(0.6457, "Keras notebook, first CNN"),
    "cnn-dropout": Published(0.6681, "Keras notebook, dropout"),
    "cnn-batchnorm": Published(0.6958, "Keras notebook, batch norm"),
    "cnn-augmented": Published(0.7154, "Keras notebook, augmented"),
    "medium-article": Published(0.7294, "Medium article (gray)"),
    "r-tuned": Published(0.8015, "R workflow, tuned"),
    "inception": Published(0.895, "Pretrained InceptionV3"),
    "resnet56": Published(0.933, "neon tutorial, ResNet-56"),
}


class RecipeFigures(TypedDict):
    name: str
    description: str
    published: float | None
    colour: float | None
    gray: float | None
    seconds: float
    seconds_estimated: bool


def recipes() -> list[RecipeFigures]:
    """The built-in recipes, with their figures on CIFAR-10.

    Returns
    -------
    list of dict
        For each recipe: its `name` and `description`; its test accuracy as `published`, and as measured in `colour`
        and in `gray`, or None; its `seconds` on two cores; and `seconds_estimated`, which is True if those were
        scaled up from a part of the work.

    Examples
    --------
    >>> [recipe["name"] for recipe in recipes()][:3]
    ['balanced', 'quick', 'best']
    """
    measured = json.loads(resources.files(__package__).joinpath(MEASURED_FILE).read_bytes())
    return [
        RecipeFigures(
            name=name,
            description=recipe.description,
            published=PUBLISHED[name].accuracy if name in PUBLISHED else None,
            colour=measured[name].get("colour"),
            gray=measured[name].get("gray"),
            seconds=measured[name]["seconds"],
            seconds_estimated=measured[name]["seconds_estimated"],
        )
        for name, recipe in RECIPES.items()
    ]
