"""Pairs true labels with the columns of a score matrix, by name."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, position_of, positions, sort_labels
from cifar_report.labels.codes import are_probabilities, column_names, encode, kind_of, numeric_rows
from cifar_report.metrics.tabulate import check_lengths, check_listed, check_positions, warn_dropped
from cifar_report.text import quote


class Scored(NamedTuple):
    actual: NDArray[np.intp]  # the column of each item's true class
    scores: NDArray[Any]  # (items, classes)
    classes: list[Any]


def match_scores(y_true: Any, scores: Any, labels: Iterable[Any] | None, positive: Any = None) -> Scored:
    """One score an item is that of `positive`. It becomes two columns: all other classes, then `positive`."""
    classes = column_names(scores) or (None if labels is None else class_list(labels))
    matrix = numeric_rows(scores, "The scores")
    if matrix.ndim not in (1, 2):
        raise InputError(f"The scores must have a row for each item; got shape {matrix.shape}.")
    single = matrix.ndim == 1 or matrix.shape[1] == 1
    truth = encode(y_true, "y_true", None if single and labels is None else classes)
    check_lengths(len(truth.codes), len(matrix), "the scores")
    occurs = np.bincount(truth.codes.astype(np.intp) + 1, minlength=len(truth.values) + 1)[1:]
    found = [truth.values[index] for index in np.flatnonzero(occurs).tolist()]
    if single:
        kind_of(found, "y_true")
        if positive is None:
            raise InputError(f"With one score an item, say whose it is: positive= one of {quote(sort_labels(found))}.")
        position_of(positive, list(truth.values) if truth.declared else found, "positive")
        column_of = np.array([value == positive for value in truth.values], np.intp)
        matrix, classes = np.column_stack([1 - matrix, matrix]), [None, positive]
    else:
        if classes is None:
            classes = list(range(matrix.shape[1]))
            check_positions(found, len(classes))
        if len(classes) != matrix.shape[1]:
            raise InputError(f"The scores have {matrix.shape[1]} columns, but labels= names {len(classes)} classes.")
        check_listed(found, classes, "y_true")
        column_of = positions(truth.values, classes)
    actual = np.append(column_of, -1)[truth.codes]
    usable = actual >= 0
    if matrix.size and np.isnan(matrix.min()):
        usable &= ~np.isnan(matrix).any(axis=1)
    if not usable.any():
        raise InputError("No item has both a true label and its scores.")
    if not usable.all():
        warn_dropped(int((~usable).sum()), len(usable))
        actual, matrix = actual[usable], matrix[usable]
    return Scored(actual, matrix, classes)


def match_probabilities(y_true: Any, scores: Any, labels: Iterable[Any] | None, positive: Any = None) -> Scored:
    scored = match_scores(y_true, scores, labels, positive)
    if not are_probabilities(scored.scores):
        raise InputError(
            "These are not probabilities: each must lie between 0 and 1, and each row sum to 1. "
            "For logits, apply scipy.special.softmax(logits, axis=1) first."
        )
    return scored
