"""Pairs predictions with true labels that came apart from them: by id, or else by order."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import special

from cifar_report.errors import InputError
from cifar_report.predictions.evidence import beats_chance
from cifar_report.predictions.identity import complete_ids, counts_rows, id_candidates, is_counter
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.join import Rows, find_rows, join_by_id, require_unique
from cifar_report.tables.reading import Column
from cifar_report.tables.roles import PATH_KEYS
from cifar_report.text import quote

# One file may lack what the other has of an id: a decimal point, the folders, or the ending.
_OMISSIONS = (r"\.0+$", r"^.*[/\\]", r"\.[A-Za-z][A-Za-z0-9]{1,3}$")
_BY_ID = "Give both an id column, or put them in one table."
_ORDERS_DIFFER = f"The orders of the predictions and the labels differ. {_BY_ID}"
_FEWEST_TO_JUDGE = 20


def pair(sheet: Sheet, truth: Sheet) -> Sheet:
    """The predictions' rows, each with its true label; then a row for each item that only the truth has."""
    own_ids, their_ids = _id_columns(sheet, truth)
    if own_ids and their_ids:
        sheet, truth = _join(sheet, truth, own_ids, their_ids)
    else:
        _require_same_length(sheet, truth)
        sheet.say(f"Paired {sheet.name} with {truth.name} by the order of their rows, as they share no ids.")
    sheet.truth, sheet.truth_is_apart = truth.truth, True
    sheet.beside_truth = [column for column in truth.columns if not counts_rows(column)]
    sheet.notices += truth.notices
    sheet.roles += [f"{role} of {truth.name}" for role in truth.roles]
    return sheet


def check_order(sheet: Sheet, actual: NDArray[Any], predicted: NDArray[Any]) -> None:
    """Rows in the wrong order look like a model that guesses. Refuse where the labels show that it is no such model."""
    if len(actual) < _FEWEST_TO_JUDGE or beats_chance(actual, predicted) or np.mean(actual == predicted) > 0.75:
        return
    symptom = f"Paired by their order, {sheet.name} and the true labels agree no better than chance"
    if _have_same_counts(actual, predicted):
        raise InputError(f"{symptom}, yet they count each class alike. {_ORDERS_DIFFER}")
    if beats_chance(predicted[:-1], predicted[1:]) and not beats_chance(actual[:-1], actual[1:]):
        raise InputError(f"{symptom}, and only the predictions are sorted by class. {_ORDERS_DIFFER}")
    sheet.warn(f"{symptom}. Check that neither was shuffled, as a data loader may do.")


def _have_same_counts(actual: NDArray[Any], predicted: NDArray[Any]) -> bool:
    """Whether the classes' counts are closer than those of 1 in 50 guessers that knew the classes' shares."""
    size = max(actual.max(), predicted.max()) + 1
    counts = np.array([np.bincount(labels, minlength=size) for labels in (actual, predicted)])
    first, second = counts[:, counts.any(axis=0)]
    chi_square = np.sum((np.abs(first - second) + 0.5) ** 2 / (first + second))
    return bool(special.chdtr(len(first) - 1, chi_square) < 0.02)


def _id_columns(sheet: Sheet, truth: Sheet) -> tuple[list[Column], list[Column]]:
    own = [column for column in id_candidates(sheet.columns) if column is not sheet.bare_column]
    theirs = id_candidates(truth.columns)
    for first, second in product(_unique_columns(sheet, own), _unique_columns(truth, theirs)):
        is_new = first not in own or second not in theirs
        if is_new and (first.key == second.key or (first.numbers is None and _overlap([first], [second]))):
            own += [first] if first not in own else []
            theirs += [second] if second not in theirs else []
    for counter, other in (*product(own, theirs), *product(theirs, own)):
        if counts_rows(counter) and is_counter(other) and _is_shuffled(other, counter):
            raise InputError(
                f"{sheet.name} and {truth.name} number their rows in different orders, and could be paired by those "
                "numbers or by order. Head both columns 'id' for the first, or remove one for the second."
            )
    real_own, real_theirs = ([c for c in side if not counts_rows(c)] for side in (own, theirs))
    # A table's own index can only match another's, and one that repeats is no id.
    if all(map(is_counter, real_own)) != all(map(is_counter, real_theirs)) and not _overlap(real_own, real_theirs):
        return [], []
    return [column for column in real_own if column.is_unique or not is_counter(column)], real_theirs


def _unique_columns(sheet: Sheet, candidates: list[Column]) -> list[Column]:
    """Under any name, a column is the id if it tells the rows apart, and the other source has it too."""
    named = [column for column in sheet.columns if column.name and column not in candidates]
    return [*candidates, *(c for c in named if len(sheet) > 2 and not c.has_fractions and c.is_unique)]


def _is_shuffled(column: Column, counter: Column) -> bool:
    numbers, in_order = np.asarray(column.numbers), np.asarray(counter.numbers)
    return not np.array_equal(numbers, in_order) and np.array_equal(np.sort(numbers), in_order)


def _overlap(own: list[Column], theirs: list[Column]) -> bool:
    """Whether most values of a column of the predictions are in one of the truth's."""
    shared = (pc.is_in(first.texts(), second.texts()) for first, second in product(own, theirs))
    return any(is_shared.true_count > len(is_shared) / 2 for is_shared in shared)


def _join(sheet: Sheet, truth: Sheet, own: list[Column], theirs: list[Column]) -> tuple[Sheet, Sheet]:
    own_column, their_column, rows = _matching_rows(sheet, truth, own, theirs)
    sheet.say(f"Joined {sheet.name} with {truth.name} by id.")
    if (rows < 0).any():
        unknown = own_column.texts().filter(rows < 0)
        sheet.warn(f"{truth.name} lacks {len(unknown):,} of the ids, such as {quote(unknown[:3].to_pylist())}.")
    unanswered = np.setdiff1d(np.arange(len(truth)), rows)
    ids = pa.concat_arrays([own_column.texts(), their_column.texts().take(unanswered)])
    place = sheet.columns.index(own_column)
    if len(unanswered):
        sheet = sheet.take(np.append(np.arange(len(sheet)), np.full(len(unanswered), -1)))
    sheet.ids = sheet.columns[place] = Column(own_column.name, ids)
    sheet.is_joined = True
    if their_column.key not in PATH_KEYS or own_column.key in PATH_KEYS:
        truth.use(their_column)
    return sheet, truth.take(np.append(rows, unanswered))


def _matching_rows(sheet: Sheet, truth: Sheet, own: list[Column], theirs: list[Column]) -> tuple[Column, Column, Rows]:
    """The first two columns of which one has all the other's ids, and each prediction's row in the truth."""
    pairs = sorted(product(own, theirs), key=lambda pair: (is_counter(pair[0]), pair[0].key != pair[1].key))
    for own_column, their_column in pairs:
        own_forms, their_forms = _forms(own_column, sheet.name), _forms(their_column, truth.name)
        for own_ids, their_ids in zip(own_forms, their_forms, strict=False):
            if not pd.Index(their_ids, dtype=object).is_unique:
                break
            rows = find_rows(own_ids, their_ids)
            if (rows >= 0).all() or len(np.unique(rows[rows >= 0])) == len(their_ids):
                return own_column, their_column, rows
    own_ids, their_ids = (column.texts().to_numpy(False) for column in pairs[0])
    require_unique(their_ids, truth.name)
    way_out = "Correct the ids; or, if the rows are in one order, remove the ids from one of them."
    return *pairs[0], join_by_id(own_ids, their_ids, (sheet.name, truth.name), way_out, "ids")


def _forms(column: Column, source: str) -> Iterator[NDArray[np.object_]]:
    """The ids as they are, and then ever shorter, for as long as those that differed still do."""
    ids = pc.replace_substring(complete_ids(column, source), "\\", "/")
    yield ids.to_numpy(False)
    distinct = pc.count_distinct(ids)
    for omitted in _OMISSIONS:
        shorter = pc.replace_substring_regex(ids, omitted, "")
        if pc.count_distinct(shorter) == distinct:
            ids = shorter
        yield ids.to_numpy(False)


def _require_same_length(sheet: Sheet, truth: Sheet) -> None:
    if len(sheet) == len(truth):
        return
    way_out = _BY_ID
    if abs(len(sheet) - len(truth)) == 1:
        way_out = "If just one has a header row, give both one: 'predicted' above predictions, and 'label' above truth."
    raise InputError(
        f"There are {len(sheet):,} rows in {sheet.name}, but {len(truth):,} labels in {truth.name}, "
        f"and no ids to pair them by. {way_out}"
    )
