"""Whether a model's confidence in its predictions matches how often they are right."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Booleans, Classes, Codes, Floats, Label, Labels
from cifar_report.metrics.score_matrix import Scored, match_probabilities

BINS = 15


def calibration_curve(
    y_true: Labels,
    probabilities: ArrayLike,
    *,
    bins: int = BINS,
    labels: Classes | None = None,
    positive: Label | None = None,
    predicted: Labels | None = None,
) -> pd.DataFrame:
    """Accuracy against confidence, which is the probability of the predicted class.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    bins : int, default 15
        The number of equally wide bins from 0 to 1.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    positive : label, optional
        With one probability an item, the class that it belongs to.
    predicted : array-like of shape (n,), optional
        The predicted labels, if a threshold or a vote made them. The default is the most probable class.

    Returns
    -------
    DataFrame
        A row for each bin that has items: their mean `confidence`, their `accuracy` and their `count`.

    Examples
    --------
    >>> calibration_curve([1, 1, 1, 0], [0.75, 0.75, 0.75, 0.75], positive=1)
       confidence  accuracy  count
    0        0.75      0.75      4
    """
    return binned(match_probabilities(y_true, probabilities, labels, positive, predicted), bins)


def calibration_error(
    y_true: Labels,
    probabilities: ArrayLike,
    *,
    bins: int = BINS,
    labels: Classes | None = None,
    positive: Label | None = None,
    predicted: Labels | None = None,
) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy over the bins.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    bins : int, default 15
        The number of equally wide bins from 0 to 1.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    positive : label, optional
        With one probability an item, the class that it belongs to.
    predicted : array-like of shape (n,), optional
        The predicted labels, if a threshold or a vote made them. The default is the most probable class.

    Returns
    -------
    float
        From 0, which is best, to 1. Each bin weighs as much as it has items.

    Examples
    --------
    >>> calibration_error([1, 1, 0, 0], [0.75, 0.75, 0.75, 0.75], positive=1)
    0.25
    """
    return mean_gap(binned(match_probabilities(y_true, probabilities, labels, positive, predicted), bins))


def coverage_curve(
    y_true: Labels,
    probabilities: ArrayLike,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    predicted: Labels | None = None,
) -> pd.DataFrame:
    """How accuracy changes as the least confident predictions are set aside.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    positive : label, optional
        With one probability an item, the class that it belongs to.
    predicted : array-like of shape (n,), optional
        The predicted labels, if a threshold or a vote made them. The default is the most probable class.

    Returns
    -------
    DataFrame
        A row for each distinct confidence, from the highest down: that `threshold`, the share of items at
        least so confident (`coverage`), and the `accuracy` on them.

    Examples
    --------
    >>> coverage_curve([1, 0], [0.9, 0.6], positive=1)
       threshold  coverage  accuracy
    0        0.9       0.5       1.0
    1        0.6       1.0       0.5
    """
    confidence, right = confidence_and_right(match_probabilities(y_true, probabilities, labels, positive, predicted))
    order = np.argsort(-confidence)
    confidence = confidence[order]
    kept = np.append(np.flatnonzero(np.diff(confidence)) + 1, len(order))  # ties stand or fall together
    accuracy = np.cumsum(right[order])[kept - 1] / kept
    return pd.DataFrame({"threshold": confidence[kept - 1], "coverage": kept / len(order), "accuracy": accuracy})


def confidence_and_right(scored: Scored) -> tuple[Floats, Booleans]:
    choice = scored.scores.argmax(axis=1) if scored.predicted is None else scored.predicted
    return scored.scores_of(choice), choice == scored.actual


def bin_numbers(confidence: Floats, bins: int) -> Codes:
    if bins < 1:
        raise InputError(f"bins must be at least 1; got {bins!r}.")
    return np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], confidence)


def binned(scored: Scored, bins: int = BINS) -> pd.DataFrame:
    confidence, right = confidence_and_right(scored)
    bin_of = bin_numbers(confidence, bins)
    count = np.bincount(bin_of)
    used = count > 0
    mean_confidence = np.bincount(bin_of, confidence)[used] / count[used]
    accuracy = np.bincount(bin_of, right)[used] / count[used]
    return pd.DataFrame({"confidence": mean_confidence, "accuracy": accuracy, "count": count[used]})


def mean_gap(curve: pd.DataFrame) -> float:
    return float(np.average((curve["confidence"] - curve["accuracy"]).abs(), weights=curve["count"]))
