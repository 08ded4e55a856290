"""Which test items matter most, for when there is no room for the images of all."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.images import Pixels
from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Images

GRID = 21  # the tutorials' 3×7
_THUMBNAIL_BYTES = 64 * 2**20
Rows = NDArray[np.intp]


def probability_of(predictions: Predictions, labels: NDArray[Any]) -> NDArray[Any]:
    """Each item's probability for its entry in `labels`; 0 without probabilities."""
    if predictions.probabilities is None:
        return np.zeros(len(predictions.ids))
    return predictions.probabilities[np.arange(len(predictions.ids)), labels]


def rank_within(groups: NDArray[Any], order: Rows) -> NDArray[np.intp]:
    """For the rows in `order`, how many earlier ones belong to the same group."""
    by_group = _stable_order(groups[order])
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


class Selection:
    """The orders in which the report shows items."""

    def __init__(self, predictions: Predictions, class_count: int) -> None:
        self._predictions, self._class_count = predictions, class_count
        self._wrong = predictions.actual != predictions.predicted
        self.confidence = probability_of(predictions, predictions.predicted)
        self.truth_probability = probability_of(predictions, predictions.actual)
        self._surest_first = np.argsort(-self.confidence, kind="stable")
        self.each_class = max(1, min(GRID, 420 // class_count))
        self.cells = predictions.actual.astype(np.int64) * class_count + predictions.predicted

    @cached_property
    def grids(self) -> dict[str, Rows]:
        """For each grid, its first 21 rows, followed by more for readers who filter by class."""
        actual = self._predictions.actual
        mistakes = self._surest_first[self._wrong[self._surest_first]]
        orders = {"sample": np.arange(len(actual)), "mistakes": mistakes}
        if self._predictions.probabilities is not None:
            orders |= {"unsure": self._surest_first[::-1], "suspects": self._suspects(mistakes)}
        grids = {}
        for name, rows in orders.items():
            first = sample_rows(actual) if name == "sample" else rows[:GRID]
            grids[name] = pd.unique(np.concatenate([first, rows[rank_within(actual, rows) < self.each_class]]))
        return grids

    @cached_property
    def turns(self) -> NDArray[np.intp]:
        """Each row's place within its cell of the confusion matrix, the surest first."""
        turns = np.empty(len(self.cells), np.intp)
        turns[self._surest_first] = rank_within(self.cells, self._surest_first)
        return turns

    @cached_property
    def ranked(self) -> Rows:
        """All rows: those of the grids, then mistakes before right answers, with a turn for each cell."""
        by_turn = _stable_order(self.turns)
        grids = self.grids.values()
        return pd.unique(
            np.concatenate([*(rows[:GRID] for rows in grids), *grids, by_turn[self._wrong[by_turn]], by_turn])
        )

    def _suspects(self, mistakes: Rows) -> Rows:
        """Confident learning (Northcutt, Jiang and Chuang, 2021): an item may be mislabelled if the model is
        surer of another class than it is, on average, of that class's own items."""
        actual, predicted = self._predictions.actual, self._predictions.predicted
        totals, counts = (np.bincount(actual, weights, self._class_count) for weights in (self.truth_probability, None))
        usual = np.where(counts > 0, totals / np.maximum(counts, 1), np.inf)
        rows = mistakes[self.confidence[mistakes] >= np.maximum(usual[predicted[mistakes]], 0.5)]
        return rows[np.argsort(self.truth_probability[rows], kind="stable")]


def _stable_order(keys: NDArray[Any]) -> Rows:
    """NumPy sorts narrow integers several times faster."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def keep_thumbnails(test: Predictions, class_count: int, read: Callable[[NDArray[Any]], Pixels]) -> Images:
    """The thumbnails that a run folder keeps. `read` gives those of some rows of `test`."""
    ranked = Selection(test, class_count).ranked
    rows = np.sort(ranked[: _THUMBNAIL_BYTES // read(ranked[:GRID])[0].nbytes])
    return Images(rows, read(rows))
