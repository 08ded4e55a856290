"""Matches up labels and score columns with one list of classes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import check_class_count, positions
from cifar_report.labels.spelling import describe_respelling, folded, sort_names, unify_spelling
from cifar_report.predictions.answers import Found
from cifar_report.predictions.numbering import classes_of_columns, names_for_numbers, refuse_shifted_numbers
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import GAPS
from cifar_report.text import quote

_NO_LABEL = ("-1", "255")  # often mark an item to ignore, but may be classes
_TRUTH_VALUES = {"false": "0", "true": "1"}
_NUMBER_PREFIX = re.compile(r"^(LABEL_|X)")


@dataclass
class Matched:
    """A value for each row of the sheet. Labels are positions in the classes, or -1."""

    classes: list[str]
    actual: NDArray[np.int32]
    predicted: NDArray[np.int32] | None
    scores: NDArray[Any] | None  # a column for each class, or just one
    owner: int | None  # the class for which a single score column is named


def match(sheet: Sheet, found: Found, listed: list[str] | None, positive: str | None) -> Matched:
    """`listed` holds the classes if the user or a data set named them."""
    assert sheet.truth is not None
    scores, headers = (found.scores.values, found.scores.classes or []) if found.scores else (None, [])
    width = 0 if scores is None else scores.shape[1]
    sides = [side for side in (found.truth, found.predicted) if side is not None]
    if len(sides) == 2:
        sides = [_as_numbers(sides[0], sides[1]), _as_numbers(sides[1], sides[0])]
    if width > 1:
        sides = [_without_gaps(side, headers, width) for side in sides]
    sides, headers = _respell(sheet, sides, headers, listed or (headers if width > 1 else []))
    highest = scores.argmax(axis=1) if scores is not None and width > 1 and not headers else None
    if listed:
        if highest is not None and len(listed) != width:
            raise InputError(
                f"There are {width} score columns, but {len(listed)} classes are named. Name one for each."
            )
        groups = [set(headers), *(set(side.categories) for side in sides)]
        names, note = names_for_numbers(groups, listed, sides[-1], highest)
        sides = [_renamed(side, names) for side in sides]
        headers = [names.get(header, header) for header in headers]
        if note:
            sheet.say(note)
    if len(sides) == 2:
        _require_overlap(*sides)
        refuse_shifted_numbers(*sides)
    if not (listed or headers):
        _refuse_stray_text(sides[0])

    levels = list(sides[0].categories) if sheet.truth.levels else None
    labels = {label for side in sides for label in side.categories}
    if scores is not None and width > 1:
        if highest is not None:
            headers = listed or classes_of_columns(sides, highest, width, levels)
        classes = listed or (levels if levels and set(levels) == set(headers) else headers)
        sides = [side.remove_unused_categories() if not labels <= set(headers) else side for side in sides]
        _require_scores({*classes, *(label for side in sides for label in side.categories)}, headers)
        scores = scores if headers == classes else scores[:, positions(classes, headers)]
    else:
        if positive and len(labels) == 1 and folded(positive) not in map(folded, labels):
            labels.add(positive)
        classes = listed or [*(levels or ()), *sort_names(labels - set(levels or ()))]
    check_class_count(len(classes))
    if len(classes) < 2:
        raise InputError(
            f"There must be at least two classes; found {quote(classes) or 'none'}. List them with {option('classes')}."
        )
    codes = [np.append(positions(list(side.categories), classes), -1).astype(np.int32)[side.codes] for side in sides]
    owner = classes.index(headers[0]) if len(headers) == 1 and headers[0] in classes else None
    return Matched(classes, codes[0], codes[1] if len(codes) > 1 else None, scores, owner)


def _as_numbers(side: pd.Categorical, other: pd.Categorical) -> pd.Categorical:
    """Beside numbered classes, True is 1, and Hugging Face's LABEL_2 or R's X2 is 2."""
    if not all(folded(label).isdigit() for label in other.categories):
        return side
    numbers = {label: _TRUTH_VALUES.get(folded(label)) or _NUMBER_PREFIX.sub("", label) for label in side.categories}
    return _renamed(side, numbers) if all(map(str.isdigit, numbers.values())) else side


def _without_gaps(side: pd.Categorical, headers: list[str], width: int) -> pd.Categorical:
    """For a quoted NA, or a label such as -1, only the lack of a score column shows that it is no class."""
    has_spare_label = len(side.categories) > width or (headers and "0" in headers)
    gaps = {*(GAPS if headers else ()), *(_NO_LABEL if has_spare_label and width < 255 else ())} - set(headers)
    return side.remove_categories([label for label in side.categories if label in gaps])


def _respell(
    sheet: Sheet, sides: list[pd.Categorical], headers: list[str], declared: list[str]
) -> tuple[list[pd.Categorical], list[str]]:
    """Gives the labels and the score columns one name for each class, and says what it changed."""
    counts = [{label: max(count, 1) for label, count in side.value_counts().items()} for side in sides]
    spelling = unify_spelling([*counts, dict.fromkeys(headers, 1)] if headers else counts, declared)
    for note in describe_respelling(spelling):
        sheet.say(note)
    return [_renamed(side, spelling) for side in sides], [spelling[name] for name in headers]


def _renamed(side: pd.Categorical, names: dict[str, str]) -> pd.Categorical:
    codes, categories = pd.factorize(np.array([names.get(label, label) for label in side.categories], object))
    return pd.Categorical.from_codes(np.append(codes, -1)[side.codes], categories)


def _require_overlap(truth: pd.Categorical, predicted: pd.Categorical) -> None:
    if len(truth.categories) > 1 and not set(truth.categories) & set(predicted.categories):
        raise InputError(
            f"The true labels ({quote(truth.categories, 4)}) and the predictions ({quote(predicted.categories, 4)}) "
            f"share no class. Name them alike; or, if one side numbers the classes, list them with {option('classes')}."
        )


def _refuse_stray_text(truth: pd.Categorical) -> None:
    """One word in a column of numbers is a row of units or totals."""
    words = [label for label in truth.categories if not label.lstrip("-").isdigit() or label == "-"]
    if len(words) == 1 and len(truth.categories) > 2 and (truth == words[0]).sum() == 1:
        raise InputError(
            f"The true labels are numbers, but one is {words[0]!r}. Remove that row, or pass {option('classes')}."
        )


def _require_scores(classes: set[str], headers: list[str]) -> None:
    if unscored := sorted(classes - set(headers)):
        raise InputError(
            f"There is no score column for {quote(unscored)}. Add one, or correct the label or {option('classes')}."
        )
