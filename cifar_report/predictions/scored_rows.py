"""Scores while they are judged, and the test of whether predictions follow one."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics import auc
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column

Array = NDArray[Any]

_NEARLY_A_CUT = 0.95  # the AUC of a score for the predictions


class UnusableScores(Exception):
    """The scores do not belong with the predictions, which are used alone. The message says why."""


@dataclass
class ScoredRows:
    """The rows that have a true label and an answer."""

    sheet: Sheet
    columns: list[Column]
    classes: list[str]
    actual: Array
    scores: Array
    folds: Array | None


def rises_with(score: Array, is_called: Array, folds: Array | None) -> bool:
    """Whether a class is predicted where its score is high: above one cut, a cut for each fold, or nearly so."""
    if is_called.all() or not is_called.any():
        return True
    area = auc(is_called, score, positive=True)["AUC"]
    if area >= _NEARLY_A_CUT or area <= 0.5 or folds is None:
        return bool(area >= _NEARLY_A_CUT)
    lowest_called = pd.Series(score).where(is_called).groupby(folds).min()
    highest_other = pd.Series(score).where(~is_called).groupby(folds).max()
    return not (lowest_called < highest_other).any()
