"""Precision, recall and F1, as plain functions of labels that suit scikit-learn's `make_scorer`."""

import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.averaging import Average, class_statistic


def precision(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The share of the items given a class that have it: TP / (TP + FP).

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    positive : label, optional
        The one class whose value to return. The default is all.
    average : {"macro", "weighted", "micro"}, optional
        Return the mean over the classes that have a value, that mean weighted by their true items, or the
        statistic of the pooled counts.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    Series or float
        A value for each class, NaN where undefined; or one number, with `positive` or `average`.

    Examples
    --------
    >>> precision(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="cat")
    1.0
    """
    return class_statistic("Precision", y_true, y_pred, labels, positive, average, sample_weight)


def recall(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """Sensitivity by its other name: TP / (TP + FN).

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    positive : label, optional
        The one class whose value to return. The default is all.
    average : {"macro", "weighted", "micro"}, optional
        Return the mean over the classes that have a value, that mean weighted by their true items, or the
        statistic of the pooled counts.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    Series or float
        A value for each class, NaN where undefined; or one number, with `positive` or `average`.

    Examples
    --------
    >>> recall(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], average="macro")
    0.75
    """
    return class_statistic("Recall", y_true, y_pred, labels, positive, average, sample_weight)


def f1(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The harmonic mean of precision and recall. In averages, a class with only mistakes counts as 0.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    positive : label, optional
        The one class whose value to return. The default is all.
    average : {"macro", "weighted", "micro"}, optional
        Return the mean over the classes that have a value, that mean weighted by their true items, or the
        statistic of the pooled counts.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    Series or float
        A value for each class, NaN where undefined; or one number, with `positive` or `average`.

    Examples
    --------
    >>> f1(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="dog")
    0.8
    """
    return class_statistic("F1", y_true, y_pred, labels, positive, average, sample_weight)
