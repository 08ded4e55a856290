"""How well predictions agree with the truth, as single numbers that suit scikit-learn's `make_scorer`."""

from typing import Literal

import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.metrics import statistics
from cifar_report.metrics.aliases import Classes, Labels
from cifar_report.metrics.statistics import Outcomes
from cifar_report.metrics.tabulate import tabulate
from cifar_report.text import quote

_POWERS = {"linear": 1, "quadratic": 2}


def accuracy(
    y_true: Labels, y_pred: Labels, *, labels: Classes | None = None, sample_weight: ArrayLike | None = None
) -> float:
    """The share of items predicted right.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    float
        From 0 to 1, or NaN with no items.

    Examples
    --------
    >>> accuracy(["cat", "dog"], ["cat", "cat"])
    0.5
    >>> accuracy(["cat", "dog"], ["cat", "cat"], sample_weight=[3, 1])
    0.75
    """
    counts, _ = tabulate(y_true, y_pred, labels, sample_weight)
    return Outcomes.of(counts).accuracy


def kappa(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Cohen's kappa: agreement beyond what the classes' shares give by chance.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    weights : {"linear", "quadratic"}, optional
        For ordered classes: a mistake costs the number of steps between the two classes, or its square. Text
        labels then need their order from `labels` or a Categorical. By default all mistakes cost the same.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    float
        1 for full agreement and 0 for chance. NaN if truth and predictions hold just one class.

    Examples
    --------
    >>> kappa(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
    0.5
    >>> grades = ["mild", "moderate", "severe"]
    >>> round(kappa(grades, ["mild", "severe", "severe"], labels=grades, weights="quadratic"), 3)
    0.8
    """
    if weights is not None and not (isinstance(weights, str) and weights in _POWERS):
        raise InputError("weights must be 'linear' or 'quadratic'. To weigh the items, use sample_weight=.")
    counts, classes = tabulate(y_true, y_pred, labels, sample_weight)
    if weights is None:
        return statistics.kappa(Outcomes.of(counts))
    dtype = getattr(y_true, "dtype", None)
    order_is_given = labels is not None or (
        isinstance(dtype, pd.CategoricalDtype) and list(dtype.categories) == classes
    )
    if len(classes) > 2 and isinstance(classes[0], str) and not order_is_given:
        raise InputError(f"Weighted kappa depends on the order of {quote(classes)}. List them in order in labels=.")
    return statistics.weighted_kappa(counts, _POWERS[weights])


def matthews_correlation(
    y_true: Labels, y_pred: Labels, *, labels: Classes | None = None, sample_weight: ArrayLike | None = None
) -> float:
    """The correlation of truth and prediction.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    float
        From -1 to 1. NaN if the truth or the predictions hold just one class.

    Examples
    --------
    >>> matthews_correlation(["cat", "dog"], ["dog", "cat"])
    -1.0
    """
    counts, _ = tabulate(y_true, y_pred, labels, sample_weight)
    return statistics.matthews_correlation(Outcomes.of(counts))
