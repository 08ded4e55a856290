"""Whole numbers as labels may be names, or positions from 0 or from 1; and unnamed scores may be any class's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.spelling import sort_names
from cifar_report.predictions.evidence import beats_chance
from cifar_report.text import quote

Codes = NDArray[np.intp]


def classes_of_columns(sides: list[pd.Categorical], highest: Codes, width: int, levels: list[str] | None) -> list[str]:
    """The classes of score columns whose names do not tell.

    `sides` are the true labels and any predicted ones, and `highest` is each row's highest column.
    """
    labels = {label for side in sides for label in side.categories}
    numbers = [str(number) for number in range(width)]
    if labels <= set(numbers) and {numbers[0], numbers[-1]} <= labels and len(labels) * 2 > width:
        return numbers
    if len(sides) > 1 and (shown := _shown_by_predictions(sides[1], highest, labels, width)):
        return shown
    # A factor's levels, unless the scores fit sorted names better, as scikit-learn's would.
    if levels and len(levels) == width:
        hits = [np.sum(np.array(order, object)[highest] == sides[0]) for order in (levels, sort_names(levels))]
        if hits[0] >= hits[1]:
            return levels
    raise InputError(
        f"Cannot tell which class each of the {width} score columns is, as the labels are "
        f"{quote(sort_names(labels))} and not just 0 to {width - 1}. "
        f"List the classes in the columns' order with {option('classes')}."
    )


def _shown_by_predictions(predicted: pd.Categorical, highest: Codes, labels: set[str], width: int) -> list[str] | None:
    """If a column is highest just where one class is predicted, it is that class's."""
    answered = predicted.codes >= 0
    pairs = pd.DataFrame({"column": highest[answered], "label": predicted[answered]})
    commonest = pairs.value_counts().reset_index().drop_duplicates("column")
    commonest = commonest[commonest["count"] > 0]
    owners = dict(zip(commonest["column"], commonest["label"], strict=True))
    left_over = labels - set(owners.values())
    if commonest["count"].sum() < 0.95 * len(pairs) or len(labels) != width or len(left_over) > 1:
        return None
    classes = [owners.get(column) or next(iter(left_over), "") for column in range(width)]
    return classes if set(classes) == labels else None


def names_for_numbers(
    sides: list[set[str]], classes: list[str], labelled: pd.Categorical, highest: Codes | None
) -> tuple[dict[str, str], str | None]:
    """What each number stands for among the listed classes, and a note if it is a position.

    Where several readings fit, the one wins under which `labelled` follows the `highest` scores.
    """
    numbers = {label for side in sides if all(map(str.isdigit, side)) for label in side}
    readings: dict[int | None, dict[str, str]] = {}
    for first in (None, 0, 1):
        names = {name if first is None else str(first + place): name for place, name in enumerate(classes)}
        if numbers <= names.keys() and (reading := {n: names[n] for n in numbers}) not in readings.values():
            readings[first] = reading
    unknown = set().union(*sides) - set(classes) - (numbers if readings else set())
    if unknown:
        raise InputError(
            f"The labels include {quote(sorted(unknown))}, not among the classes {quote(classes)}. "
            f"Use those names, or list all of yours with {option('classes')} and without {option('data')}."
        )
    if len(readings) > 1 and highest is not None:
        likeliest = np.array(classes, object)[highest]
        hits = {
            first: np.mean(np.asarray(labelled.rename_categories(reading), object) == likeliest)
            for first, reading in readings.items()
        }
        best, runner_up = sorted(hits, key=hits.__getitem__, reverse=True)[:2]
        if hits[best] - hits[runner_up] > 0.25:
            readings = {best: readings[best]}
    if None in readings:
        return {}, None
    if len(readings) > 1:
        raise InputError(
            f"The labels {quote(sort_names(numbers), 5)} could count the classes from 0 or from 1. "
            f"Write the classes' names instead, or leave out {option('classes')} and {option('data')}."
        )
    ((first, reading),) = readings.items()
    return reading, f"Labels were read as positions among the classes, counted from {first}."


def refuse_shifted_numbers(truth: pd.Categorical, predicted: pd.Categorical) -> None:
    """R and MATLAB count from 1, and argmax from 0."""
    if not all(label.isdecimal() and len(label) < 10 for label in (*truth.categories, *predicted.categories)):
        return
    both = (truth.codes >= 0) & (predicted.codes >= 0)
    if not both.any():
        return
    actual, answers = (side.categories.astype(int).to_numpy()[side.codes[both]] for side in (truth, predicted))
    shift = actual.min() - answers.min()
    if {actual.min(), answers.min()} != {0, 1} or actual.max() - answers.max() != shift:
        return
    if np.mean(actual == answers + shift) > np.mean(actual == answers) and beats_chance(actual, answers + shift):
        raise InputError(
            f"The true labels run from {actual.min()} to {actual.max()}, and the predictions from {answers.min()} "
            f"to {answers.max()}. Count both from 0, or both from 1."
        )
