"""Pairs true labels with the columns of a score matrix, by name."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, position_of, positions, sort_labels
from cifar_report.labels.codes import are_probabilities, column_names, encode, kind_of, numeric_rows
from cifar_report.metrics.aliases import Booleans, Classes, Codes, Floats, Label, Labels
from cifar_report.metrics.tabulate import (
    check_lengths,
    check_listed,
    check_positions,
    class_positions,
    occurring_labels,
    warn_dropped,
)
from cifar_report.text import quote


class Scored(NamedTuple):
    actual: Codes  # the column of each item's true class
    scores: NDArray[Any]  # (items, classes)
    classes: list[Any]
    predicted: Codes | None  # the column of each item's predicted class, if predictions were given
    kept: Booleans  # which of the given items these are

    def scores_of(self, columns: Codes) -> Floats:
        """Each item's score in its own one of `columns`."""
        return self.scores[np.arange(len(columns)), columns].astype(np.float64)

    def against_rest(self, positive: Label) -> tuple[NDArray[Any], Booleans]:
        """Each item's score for `positive`, and whether it is of that class."""
        column = position_of(positive, self.classes, "positive")
        return np.ascontiguousarray(self.scores[:, column]), self.actual == column

    def in_order(self, classes: list[Any]) -> "Scored":
        """The same, with the columns in the order of `classes`."""
        if classes == self.classes:
            return self
        if set(classes) != set(self.classes):
            raise InputError(
                f"The scores' columns are {quote(self.classes)}, but the classes are {quote(classes)}. "
                "Give a column for each class."
            )
        moved_to = positions(self.classes, classes)
        predicted = None if self.predicted is None else moved_to[self.predicted]
        return Scored(moved_to[self.actual], self.scores[:, np.argsort(moved_to)], classes, predicted, self.kept)


def match_scores(
    y_true: Labels,
    scores: ArrayLike,
    labels: Classes | None,
    positive: Label | None = None,
    predicted: Labels | None = None,
) -> Scored:
    """One score an item is that of `positive`. It becomes two columns: all other classes, then `positive`."""
    classes = column_names(scores) or (None if labels is None else class_list(labels))
    matrix = numeric_rows(scores, "The scores")
    if matrix.ndim not in (1, 2):
        raise InputError(f"The scores must have a row for each item; got shape {matrix.shape}.")
    single = matrix.ndim == 1 or matrix.shape[1] == 1
    truth = encode(y_true, "y_true", None if single and labels is None else classes)
    check_lengths(len(truth.codes), len(matrix), "the scores")
    found = occurring_labels(truth)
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
    chosen = None
    if predicted is not None:
        chosen = (
            _positive_or_not(predicted, found, positive) if single else class_positions(predicted, "predicted", classes)
        )
        check_lengths(len(actual), len(chosen), "predicted")
        usable &= chosen >= 0
    if matrix.size and np.isnan(matrix.min()):
        usable &= ~np.isnan(matrix).any(axis=1)
    if not usable.any():
        raise InputError("No item has both a true label and its scores.")
    if not usable.all():
        warn_dropped(int((~usable).sum()), len(usable))
        actual, matrix = actual[usable], matrix[usable]
        chosen = None if chosen is None else chosen[usable]
    return Scored(actual, matrix, classes, chosen, usable)


def _positive_or_not(predicted: Labels, true_labels: list[Any], positive: Label) -> Codes:
    coded = encode(predicted, "predicted")
    kind_of(true_labels + occurring_labels(coded), "y_true with predicted")
    return np.array([*(value == positive for value in coded.values), -1], np.intp)[coded.codes]


def match_probabilities(
    y_true: Labels,
    scores: ArrayLike,
    labels: Classes | None,
    positive: Label | None = None,
    predicted: Labels | None = None,
) -> Scored:
    scored = match_scores(y_true, scores, labels, positive, predicted)
    if not are_probabilities(scored.scores):
        raise InputError(
            "These are not probabilities: each must lie between 0 and 1, and each row sum to 1. "
            "For logits, apply scipy.special.softmax(logits, axis=1) first."
        )
    return scored
