"""Gives the labels of arrays their class names, by one reading for all splits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.codes import Coded, encode
from cifar_report.labels.spelling import sort_names
from cifar_report.text import quote


def name_labels(labels: Mapping[str, Any], classes: list[str] | None) -> dict[str, list[str]]:
    """Each split's labels as names. The columns of one-hot rows are the classes, in order."""
    coded = {split: encode(given, f"y_{split}") for split, given in labels.items()}
    for split, each in coded.items():
        if (each.codes < 0).any():
            raise InputError(f"y_{split} has missing labels. Label those images, or leave them out.")
    found = {each.values[code] for each in coded.values() if not each.by_position for code in np.unique(each.codes)}
    name_of = _read_values(found, classes)
    named = {}
    for split, each in coded.items():
        if each.by_position:
            names: list[Any] = _column_names(each, f"y_{split}", classes, set(name_of.values()))
        else:
            names = [name_of.get(value) for value in each.values]
        named[split] = [names[code] for code in each.codes.tolist()]
    return named


def _read_values(values: set[Any], classes: list[str] | None) -> dict[Any, str]:
    as_names = {value: str(value) for value in values}
    if classes is None or not all(isinstance(value, int) for value in values):
        return as_names
    readings = {"names": as_names} if set(as_names.values()) <= set(classes) else {}
    for first in (0, 1):
        if all(first <= value < first + len(classes) for value in values):
            readings[f"positions from {first}"] = {value: classes[value - first] for value in values}
    shown = quote(sorted(values), 6)
    if not readings:
        raise InputError(
            f"The labels {shown} are neither names of the {len(classes)} classes nor positions among them. "
            f"Number every split alike, and list each class in {option('classes')}."
        )
    reading, *others = readings.values()
    if any(other != reading for other in others):
        raise InputError(
            f"The labels {shown} could be {' or '.join(readings)} in the classes {quote(classes, 6)}. "
            "Give them as text: y.astype(str) for names, or numpy.array(classes, str)[y] for positions from 0."
        )
    return reading


def _column_names(one_hot: Coded, argument: str, classes: list[str] | None, in_other_splits: set[str]) -> list[str]:
    width = len(one_hot.values)
    numbers = [str(column) for column in range(width)]
    names = classes or (numbers if in_other_splits <= set(numbers) else sort_names(in_other_splits))
    if len(names) != width:
        raise InputError(
            f"{argument} has {width} columns, but the classes are {quote(names)}. Give every split plain labels."
        )
    return names
