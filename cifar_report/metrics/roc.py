"""One class against the rest: ROC and precision-recall curves, and the areas under them.

Two plain sorts serve every result, several times faster than scikit-learn's stable argsort.
"""

from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.metrics.aliases import Classes, Codes, Label, Labels
from cifar_report.metrics.placements import AREAS, area_statistics, split
from cifar_report.metrics.score_matrix import Scored, match_scores


@overload
def auc(y_true: Labels, scores: ArrayLike, *, positive: None = None, labels: Classes | None = None) -> pd.DataFrame: ...
@overload
def auc(y_true: Labels, scores: ArrayLike, *, positive: Label, labels: Classes | None = None) -> pd.Series: ...
def auc(
    y_true: Labels, scores: ArrayLike, *, positive: Label | None = None, labels: Classes | None = None
) -> pd.DataFrame | pd.Series:
    """The area under each class's ROC curve with DeLong's 95% interval, as in pROC, and its average precision.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    scores : array-like of shape (n, classes) or (n,)
        A column for each class, or the score of `positive` alone. Higher means more likely.
    positive : label, optional
        The one class to judge. The default is all. It is needed with one score an item.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.

    Returns
    -------
    DataFrame or Series
        "AUC", "AUC Lower", "AUC Upper", "AUC Variance" and "Average Precision": a row for each class, or a
        Series for `positive`. The interval takes the items as independent; `confidence_limits` allows for groups.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], positive=1)["AUC"].item()
    0.75
    """
    scored = match_scores(y_true, scores, labels, positive)
    if positive is None:
        rows = [area_statistics(*sorted_sides(scored, name)) for name in scored.classes]
        return pd.DataFrame(rows, scored.classes, AREAS)
    return pd.Series(area_statistics(*sorted_sides(scored, positive)), AREAS, name=positive)


def roc_curve(y_true: Labels, scores: ArrayLike, *, positive: Label, labels: Classes | None = None) -> pd.DataFrame:
    """Sensitivity and specificity when scores from each threshold up count as `positive`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    scores : array-like of shape (n, classes) or (n,)
        A column for each class, or the score of `positive` alone. Higher means more likely.
    positive : label
        The class to set against all others.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.

    Returns
    -------
    DataFrame
        `threshold`, `sensitivity` and `specificity`: a row for infinity, then one for each distinct score.

    Examples
    --------
    >>> roc_curve([0, 1, 1], [0.2, 0.2, 0.9], positive=1)
       threshold  sensitivity  specificity
    0        inf          0.0          1.0
    1        0.9          0.5          1.0
    2        0.2          1.0          0.0
    """
    thresholds, tp, fp = counts_by_threshold(match_scores(y_true, scores, labels, positive), positive)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame({"threshold": thresholds, "sensitivity": tp / tp[-1], "specificity": 1 - fp / fp[-1]})


def precision_recall_curve(
    y_true: Labels, scores: ArrayLike, *, positive: Label, labels: Classes | None = None
) -> pd.DataFrame:
    """Precision and recall when scores from each threshold up count as `positive`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    scores : array-like of shape (n, classes) or (n,)
        A column for each class, or the score of `positive` alone. Higher means more likely.
    positive : label
        The class to set against all others.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.

    Returns
    -------
    DataFrame
        `threshold`, `precision` and `recall`: a row for each distinct score, from the highest down.

    Examples
    --------
    >>> precision_recall_curve([0, 1], [0.2, 0.9], positive=1)
       threshold  precision  recall
    0        0.9        1.0     1.0
    1        0.2        0.5     1.0
    """
    counts = counts_by_threshold(match_scores(y_true, scores, labels, positive), positive)
    thresholds, tp, fp = (column[1:] for column in counts)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame({"threshold": thresholds, "precision": tp / (tp + fp), "recall": tp / tp[-1]})


def sorted_sides(scored: Scored, positive: Label) -> tuple[NDArray[Any], NDArray[Any]]:
    """The scores for `positive` of the items of that class, and of the others, each sorted."""
    positives, negatives = split(*scored.against_rest(positive))
    return np.sort(positives), np.sort(negatives)


def counts_by_threshold(scored: Scored, positive: Label) -> tuple[NDArray[Any], Codes, Codes]:
    """Infinity and each distinct score, from the highest down, with the true and false positives at each."""
    sides = sorted_sides(scored, positive)
    thresholds = np.append(np.unique(np.concatenate(sides)), np.inf)
    tp, fp = (len(side) - np.searchsorted(side, thresholds) for side in sides)
    return thresholds[::-1], tp[::-1], fp[::-1]
