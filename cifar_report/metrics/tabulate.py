"""Matches true and predicted labels by name, and counts the pairs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count, class_list, positions, sort_labels
from cifar_report.labels.codes import CHUNK, Coded, encode, kind_of, numeric_rows
from cifar_report.metrics.aliases import Classes, Codes, Floats, Labels
from cifar_report.text import quote


def tabulate(
    y_true: Labels, y_pred: Labels, labels: Classes | None, sample_weight: ArrayLike | None = None
) -> tuple[NDArray[Any], list[Any]]:
    """The counts, with predictions in rows as in caret, and the classes in order."""
    classes = None if labels is None else class_list(labels)
    actual, predicted = encode(y_true, "y_true", classes), encode(y_pred, "y_pred", classes)
    check_lengths(len(actual.codes), len(predicted.codes), "y_pred")
    with_missing = _count_pairs(predicted, actual)
    counts = with_missing[1:, 1:]
    if dropped := int(with_missing[0].sum() + with_missing[1:, 0].sum()):
        warn_dropped(dropped, len(actual.codes))
    in_truth = _occurring(actual.values, with_missing[:, 1:].sum(axis=0))
    in_predictions = _occurring(predicted.values, counts.sum(axis=1))
    if classes is None:
        classes = _find_classes(actual, in_truth, predicted, in_predictions)
    else:
        check_listed(in_truth, classes, "y_true")
        check_listed(in_predictions, classes, "y_pred")
    if "" in classes:
        raise InputError("A label is the empty string. Give that class a name, or mark it missing with None.")
    if sample_weight is not None:
        weights = _checked_weights(sample_weight, len(actual.codes))
        counts = whole_if_possible(_count_pairs(predicted, actual, weights)[1:, 1:])
    return realign(counts, predicted.values, actual.values, classes), classes


def whole_if_possible(table: NDArray[Any]) -> NDArray[Any]:
    """Whole counts as integers, which is how they print."""
    return table if (table % 1).any() or table.sum() > 2**53 else table.astype(np.int64)


def _checked_weights(sample_weight: ArrayLike, items: int) -> Floats:
    weights = numeric_rows(sample_weight, "sample_weight")
    if weights.ndim != 1 or not 0 <= weights.min(initial=0) <= weights.max(initial=0) < np.inf:
        raise InputError("sample_weight must have one number for each item, none negative or missing.")
    check_lengths(items, len(weights), "sample_weight")
    return weights


def class_positions(labels: Labels, argument: str, classes: list[Any]) -> Codes:
    """Where each item's label stands in `classes`, or -1 if it has none."""
    coded = encode(labels, argument, classes)
    check_listed(occurring_labels(coded), classes, argument)
    return np.append(positions(coded.values, classes), -1)[coded.codes]


def occurring_labels(coded: Coded) -> list[Any]:
    totals = np.bincount(coded.codes.astype(np.intp) + 1, minlength=len(coded.values) + 1)
    return _occurring(coded.values, totals[1:])


def realign(counts: NDArray[Any], rows: Sequence[Any], columns: Sequence[Any], classes: list[Any]) -> NDArray[Any]:
    """Put a table's rows and columns in the order of `classes`, with zeros for those it lacks."""
    for axis, names in enumerate((rows, columns)):
        if list(names) != classes:
            source = positions(classes, names)
            counts = counts.take(source, axis) if len(names) else np.zeros((len(classes),) * 2, counts.dtype)
            counts.swapaxes(0, axis)[source < 0] = 0
    return counts


def check_lengths(truth: int, other: int, argument: str) -> None:
    if truth != other:
        raise InputError(f"y_true has {truth:,} items and {argument} has {other:,}. They must pair up.")


def check_listed(found: Sequence[Any], classes: Sequence[Any], argument: str) -> None:
    listed = set(classes)
    if unknown := [label for label in found if label not in listed]:
        raise InputError(
            f"{argument} has {quote(unknown)}, not among the classes {quote(classes)}. List every class in labels=."
        )


def check_positions(found: Sequence[Any], width: int) -> None:
    """Unnamed columns stand for the classes 0, 1, 2 and so on, and for no others."""
    if unknown := [label for label in found if label not in range(width)]:
        raise InputError(
            f"The {width} columns have no names, so they stand for the classes 0 to {width - 1}, "
            f"but the labels include {quote(unknown)}. Name the columns' classes, in order, with labels=."
        )


def warn_dropped(dropped: int, total: int) -> None:
    warnings.warn(f"Dropped {dropped:,} of {total:,} pairs with a missing label.", stacklevel=4)


def _count_pairs(rows: Coded, columns: Coded, weights: Floats | None = None) -> NDArray[Any]:
    """Cross-tabulate two codings. Missing labels count in an extra first row and column."""
    height, width = len(rows.values) + 1, len(columns.values) + 1
    step = max(CHUNK, height * width)

    def count(start: int) -> NDArray[Any]:
        cells = np.multiply(rows.codes[start : start + step], width, dtype=np.intp, casting="unsafe")
        np.add(cells, columns.codes[start : start + step], out=cells, dtype=np.intp, casting="unsafe")
        cells += width + 1
        return np.bincount(cells, None if weights is None else weights[start : start + step], height * width)

    counts = count(0)
    for start in range(step, len(rows.codes), step):
        counts += count(start)
    return counts.reshape(height, width)


def _occurring(values: Sequence[Any], totals: NDArray[np.int64]) -> list[Any]:
    return [values[index] for index in np.flatnonzero(totals).tolist()]


def _find_classes(actual: Coded, in_truth: list[Any], predicted: Coded, in_predictions: list[Any]) -> list[Any]:
    reference = list(actual.values) if actual.declared else in_truth
    if predicted.by_position:
        check_positions(in_truth, len(predicted.values))
    if actual.by_position:
        check_positions(in_predictions, len(actual.values))
    if actual.by_position and predicted.by_position and actual.values != predicted.values:
        raise InputError(f"y_true has {len(actual.values)} columns and y_pred has {len(predicted.values)}.")
    true_kind, predicted_kind = kind_of(reference, "y_true"), kind_of(in_predictions, "y_pred")
    if true_kind and predicted_kind and true_kind != predicted_kind:
        raise InputError(
            f"y_true holds {true_kind} ({quote(reference, 3)}) and y_pred holds {predicted_kind} "
            f"({quote(in_predictions, 3)}), which can never match. Convert one to the other's type."
        )
    known = set(reference)
    joining = [label for label in in_predictions if label not in known]
    offered = predicted.values if predicted.declared else in_predictions
    if len(reference) > 1 and offered and known.isdisjoint(offered):
        raise InputError(
            f"y_true ({quote(reference, 5)}) and y_pred ({quote(in_predictions, 5)}) share no label. "
            "Name the classes alike in both; or, if this is right, list them all in labels=."
        )
    check_class_count(len(reference) + len(joining))
    if actual.declared:
        return reference + sort_labels(joining)
    if predicted.declared and known <= set(predicted.values):
        return list(predicted.values)
    return sort_labels(reference + joining)
