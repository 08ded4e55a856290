"""Finds the columns of true and predicted labels, by name or by content. It never guesses between two."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import check_class_count
from cifar_report.labels.spelling import folded
from cifar_report.predictions.evidence import beats_chance, sample_labels, share_among
from cifar_report.tables import roles
from cifar_report.tables.reading import Column, key_of
from cifar_report.text import quote

_NUMBER_ENDINGS = ("id", "ids", "idx", "index")
# Names that are as usual for a prediction as for the truth.
EITHER_KEYS = {stem + end for stem in ("label", "labels", "class") for end in ("", "name", *_NUMBER_ENDINGS)}
EITHER_KEYS |= {"target", "targets", "y"}
TRUTH_KEYS = roles.TRUTH_KEYS | EITHER_KEYS | {"true" + end for end in _NUMBER_ENDINGS}
PREDICTED_KEYS = roles.PREDICTED_KEYS | {stem + end for stem in ("pred", "predicted") for end in _NUMBER_ENDINGS}
MODEL_WORDS = re.compile(r"pred|hat|guess|output|model|decision|response|top|argmax|second")

_VERDICT_KEY = re.compile(r"(is)?(correct|right|wrong|error|hit|match|ok)")
_MOSTLY = 0.9


def listing(columns: Sequence[Column]) -> str:
    return quote((column.name for column in columns), 20)


def chosen_column(columns: list[Column], name: str, keyword: str) -> Column:
    """The column that the user named with an option."""
    found = [column for column in columns if column.name == name]
    found = found or [column for column in columns if column.key == key_of(name)]
    if not found:
        kind = "column or file" if keyword == "truth" else "column"
        raise InputError(f"{option(keyword)} names {name!r}, which is no {kind}. The columns are {listing(columns)}.")
    if len(found) > 1:
        raise InputError(f"Several columns are named {name!r}. Rename all but one.")
    return found[0]


def with_keys(columns: list[Column], keys: Collection[str]) -> list[Column]:
    return [column for column in columns if column.key in keys and not column.has_fractions]


def only_one(candidates: list[Column], others: list[Column], keyword: str) -> Column | None:
    """The one column for a role. Of several that say the same, as label and label_name do, the one like `others`."""
    if len(candidates) < 2:
        return next(iter(candidates), None)
    if not all(_say_the_same(candidates[0], column) for column in candidates[1:]):
        have_one_name = len({column.name for column in candidates}) == 1
        way_out = "Rename all but one." if have_one_name else f"Choose one with {option(keyword)}."
        raise InputError(f"Several columns could be the {keyword} labels: {listing(candidates)}. {way_out}")
    names = [column for column in candidates if column.numbers is None and _is_echoed(column, others)]
    numbers = [column for column in candidates if column.numbers is not None]
    return [*names, *numbers, *candidates][0]


def holding_classes(columns: list[Column], known: Column) -> list[Column]:
    """The columns whose values are the classes of the `known` one."""
    known_labels = sample_labels(known)
    found = []
    for column in columns:
        if column.has_fractions or _VERDICT_KEY.fullmatch(column.key):
            continue
        labels = sample_labels(column)
        shared = max(share_among(labels, set(known_labels)), share_among(known_labels, set(labels)))
        if shared < _MOSTLY or not (labels == known_labels).any():
            continue
        # Small numbers, or True and False, fill many a column that has nothing to do with the classes.
        are_telling = column.numbers is None and not set(labels) <= {"true", "false", "yes", "no", ""}
        if are_telling or beats_chance(labels, known_labels):
            found.append(column)
    return found


def labels_in(column: Column) -> pd.Categorical:
    """A column's labels. A factor keeps its levels, in their order."""
    coded = column.coded
    what = f"Column {column.name!r}" if column.name else "The list of labels"
    if not len(coded.dictionary):
        raise InputError(f"{what} is empty. Fill it in, or name another column.")
    try:
        check_class_count(max(len(coded.dictionary), len(column.levels or ())))
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if column.has_fractions and len(coded.dictionary) > max(10, len(coded) / 2):
        raise InputError(f"{what} holds scores, not classes. Give the labels instead.")
    labels = pd.Categorical.from_codes(pc.fill_null(coded.indices, -1).to_numpy(), coded.dictionary.to_pylist())
    if column.levels and set(labels.categories) <= set(column.levels):
        return labels.set_categories(list(dict.fromkeys(filter(None, column.levels))))
    return labels


def _say_the_same(first: Column, second: Column) -> bool:
    """Whether they are equal, or one numbers the names of the other."""
    if (first.numbers is None) == (second.numbers is None):
        return bool(first.texts().equals(second.texts()))
    first_codes, second_codes = (pc.fill_null(column.coded.indices, -1).to_numpy() for column in (first, second))
    return np.array_equal(first_codes, second_codes)  # codes are given out in order of appearance


def _is_echoed(column: Column, others: list[Column]) -> bool:
    """Whether another column holds its labels, or is named for one."""
    classes = set(sample_labels(column)) - {""}
    if any(folded(other.name).endswith(tuple(classes)) and other.has_fractions for other in others):
        return True
    return any(other.numbers is None and share_among(sample_labels(other), classes) > 0.5 for other in others)
