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
from cifar_report.runs.schema import Audit, AuditEntry, Problem

GRID = 21  # the tutorials' 3×7
_FEW_A_GRID, _MORE_A_GRID = 70, 420  # shared among the classes
AUDIT_PICTURES = 24  # for each kind of problem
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
        self.surest_first = np.argsort(-self.confidence, kind="stable")
        self.cells = predictions.actual.astype(np.int64) * class_count + predictions.predicted

    @cached_property
    def lists(self) -> dict[str, Rows]:
        """The rows of each of the report's grids, in order."""
        actual = self._predictions.actual
        mistakes = self.surest_first[self._wrong[self.surest_first]]
        sample = pd.unique(np.concatenate([sample_rows(actual), np.arange(len(actual))]))
        lists = {"sample": sample, "mistakes": mistakes}
        if self._predictions.probabilities is not None:
            lists["unsure"] = self.surest_first[::-1]
        return lists

    @cached_property
    def turns(self) -> NDArray[np.intp]:
        """Each row's place within its cell of the confusion matrix, the surest first."""
        turns = np.empty(len(self.cells), np.intp)
        turns[self.surest_first] = rank_within(self.cells, self.surest_first)
        return turns

    @cached_property
    def ranked(self) -> Rows:
        """All rows: the start of each grid, a few of each class, every mistake, and only then the other right answers.

        The cells of the confusion matrix take turns.
        """
        starts = [rows[:GRID] for rows in self.lists.values()]
        by_turn = _stable_order(self.turns)
        mistakes = by_turn[self._wrong[by_turn]]
        few, more = self._of_each_class(_FEW_A_GRID), self._of_each_class(_MORE_A_GRID)
        return pd.unique(np.concatenate([*starts, few, mistakes, more, by_turn]))

    @property
    def is_in_a_grid(self) -> NDArray[np.bool_]:
        """Whether a row is among the first of a grid, for readers who filter by class too."""
        is_shown = np.zeros(len(self.cells), bool)
        is_shown[self._of_each_class(_MORE_A_GRID)] = True
        for rows in self.lists.values():
            is_shown[rows[:GRID]] = True
        return is_shown

    @cached_property
    def _places_in_class(self) -> list[NDArray[np.intp]]:
        return [rank_within(self._predictions.actual, rows) for rows in self.lists.values()]

    def _of_each_class(self, in_a_grid: int) -> Rows:
        each = max(1, min(GRID, in_a_grid // self._class_count))
        grids = zip(self.lists.values(), self._places_in_class, strict=True)
        return np.concatenate([rows[places < each] for rows, places in grids])


def _stable_order(keys: NDArray[Any]) -> Rows:
    """NumPy sorts narrow integers several times faster."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def keep_thumbnails(test: Predictions, class_count: int, read: Callable[[NDArray[Any]], Pixels]) -> Images:
    """The thumbnails that a run folder keeps. `read` gives those of some rows of `test`."""
    ranked = Selection(test, class_count).ranked
    rows = np.sort(ranked[: _THUMBNAIL_BYTES // read(ranked[:GRID])[0].nbytes])
    return Images(rows, read(rows))


def audit_entries(audit: Audit, problem: Problem) -> list[AuditEntry]:
    """As the report lists them: a pair of look-alikes only once."""
    entries = [entry for entry in audit.entries if entry.problem == problem]
    if problem != "look-alike":
        return entries
    return list({frozenset((entry.id, entry.suggestion)): entry for entry in entries}.values())


def pictured_in_audit(audit: Audit) -> NDArray[np.object_]:
    """The ids whose thumbnails the audit's section shows."""
    ids = [entry.id for entry in audit_entries(audit, "label")[:AUDIT_PICTURES]]
    ids += [entry.id for entry in audit_entries(audit, "outlier")[:AUDIT_PICTURES]]
    for pair in audit_entries(audit, "look-alike")[:AUDIT_PICTURES]:
        ids += [pair.id, pair.suggestion]
    return pd.unique(np.array(ids, object))
