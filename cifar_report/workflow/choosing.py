"""The recipe of a run that names none: a pretrained network for photos, and our own for tiny images."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cifar_report import progress
from cifar_report.datasets.dataset import Dataset
from cifar_report.errors import RunError
from cifar_report.keywords import option
from cifar_report.networks.pretrained import hub
from cifar_report.recipe.builtin import FOR_PHOTOS, FOR_TINY_IMAGES, MEDIUM
from cifar_report.workflow.jobs import chosen_recipe, colour_of, options_for_epochs
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.preparing import DataPreparer

_LARGEST_TINY_SIDE = 64


class Choice(NamedTuple):
    recipe: str
    reason: str
    alert: str | None = None


def load_and_choose(options: RunOptions) -> tuple[RunOptions, DataPreparer, list[str]]:
    """Says first of all which recipe runs. Returns options that name it, the data, and any alerts for the report."""
    if options.recipe is not None:
        _announce(options, "")
        return options, DataPreparer(options), []
    if isinstance(options.data, str):  # a built-in set, whose download may take a while
        options = replace(options, recipe=FOR_TINY_IMAGES)
        _announce(options, ", since the images are tiny")
        return options, DataPreparer(options), []
    with progress.held_back():
        data = DataPreparer(options)
        choice = choose_recipe(options, data.whole)
        options = replace(options, recipe=choice.recipe)
        _announce(options, f", since {choice.reason}")
    if choice.alert:
        progress.warn(choice.alert)
    return options, data, [choice.alert] if choice.alert else []


def choose_recipe(options: RunOptions, data: Dataset) -> Choice:
    if data.natural_size(np.arange(len(data.items))) <= _LARGEST_TINY_SIDE:
        return Choice(FOR_TINY_IMAGES, "the images are tiny")
    needs_training = options_for_epochs(options) + ([option("flip", True)] if options.flip else [])
    if needs_training and options.weights is None:
        return Choice(FOR_TINY_IMAGES, f"{FOR_PHOTOS}, the default for photos, has no use for {needs_training[0]}")
    try:
        hub.weights_file(FOR_PHOTOS, options.weights)
    except RunError as error:
        alert = f"This run trained {FOR_TINY_IMAGES} from scratch. {FOR_PHOTOS} does far better on photos. {error}"
        return Choice(FOR_TINY_IMAGES, f"the weights of {FOR_PHOTOS} could not be had", alert)
    return Choice(FOR_PHOTOS, "these are photos")


def _announce(options: RunOptions, reason: str) -> None:
    recipe = chosen_recipe(options.recipe)
    text = f"Recipe {recipe.name}, in {colour_of(options)}{reason}. {recipe.description}"
    # People who came for the article's network should learn at once that the default is another.
    is_cifar = isinstance(options.data, str | Path) and "cifar" in Path(options.data).name.lower()
    if is_cifar and recipe is not MEDIUM:
        text += f" For the Medium article's own network: {option('recipe', MEDIUM.name)}"
    progress.note(text, first=True)
