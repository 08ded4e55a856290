"""Which test items matter most, for when there is no room for the images of all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.runs.model import Predictions

GRID = 21  # the tutorials' 3×7
Rows = NDArray[np.intp]


def confidence(predictions: Predictions) -> NDArray[Any]:
    """The probability of each predicted class; 0 without probabilities."""
    if predictions.probabilities is None:
        return np.zeros(len(predictions.ids))
    return predictions.probabilities[np.arange(len(predictions.ids)), predictions.predicted]


def rank_within(groups: NDArray[Any], order: Rows) -> NDArray[np.intp]:
    """For the rows in `order`, how many earlier ones belong to the same group."""
    by_group = np.argsort(groups[order], kind="stable")
    in_groups = groups[order][by_group]
    ranks = np.empty(len(order), np.intp)
    ranks[by_group] = np.arange(len(order)) - np.searchsorted(in_groups, in_groups)
    return ranks


def sample_rows(labels: NDArray[Any]) -> Rows:
    """The first 21 items; or, where items come sorted by class, the first of each class in turn."""
    rows = np.arange(len(labels))
    if np.count_nonzero(np.diff(labels)) < len(np.unique(labels)):
        rows = np.argsort(rank_within(labels, rows), kind="stable")
    return rows[:GRID]


def by_importance(predictions: Predictions, class_count: int) -> Rows:
    """All rows: the report's grids first, then mistakes before right answers, a turn for each cell."""
    actual, wrong = predictions.actual, predictions.actual != predictions.predicted
    surest_first = np.argsort(-confidence(predictions), kind="stable")
    mistakes, unsure = surest_first[wrong[surest_first]], surest_first[::-1]
    turns = rank_within(actual.astype(np.int64) * class_count + predictions.predicted, surest_first)
    by_cell = surest_first[np.argsort(turns, kind="stable")]
    each_class = max(1, min(GRID, 420 // class_count))
    in_order = np.arange(len(actual))
    grids = [in_order, mistakes, unsure] if predictions.probabilities is not None else [in_order, mistakes]
    ordered = np.concatenate(
        [
            sample_rows(actual),
            *(rows[:GRID] for rows in grids),
            *(rows[rank_within(actual, rows) < each_class] for rows in grids),
            by_cell[wrong[by_cell]],
            by_cell,
        ]
    )
    first_place = np.empty(len(actual), np.intp)
    first_place[ordered[::-1]] = np.arange(len(ordered))[::-1]
    return ordered[np.sort(first_place)]
