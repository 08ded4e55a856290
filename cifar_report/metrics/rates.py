"""The rates of a diagnostic test, as plain functions of labels that suit scikit-learn's `make_scorer`."""

import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.averaging import Average, class_statistic


def sensitivity(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The share of a class's items that are found: TP / (TP + FN).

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
    >>> sensitivity(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="cat")
    0.5
    """
    return class_statistic("Sensitivity", y_true, y_pred, labels, positive, average, sample_weight)


def specificity(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The share of the other classes' items that are not given the class: TN / (TN + FP).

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
    >>> specificity(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"]).to_dict()
    {'cat': 1.0, 'dog': 0.5}
    """
    return class_statistic("Specificity", y_true, y_pred, labels, positive, average, sample_weight)


def balanced_accuracy(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The mean of sensitivity and specificity, as in caret. scikit-learn's is `sensitivity(average="macro")`.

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
    >>> balanced_accuracy(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="cat")
    0.75
    """
    return class_statistic("Balanced Accuracy", y_true, y_pred, labels, positive, average, sample_weight)
