"""How far a prediction can be trusted, at the observed or a given prevalence."""

import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.averaging import Average, class_statistic
from cifar_report.metrics.prevalence import Prevalence


def pos_pred_value(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    prevalence: Prevalence = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The chance that an item given the class has it.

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
    prevalence : float or mapping, optional
        The share of `positive` where the model will be used, or each class's. The default is that in `y_true`.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    Series or float
        A value for each class, NaN where undefined; or one number, with `positive` or `average`.

    Examples
    --------
    >>> pos_pred_value(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="dog", prevalence=0.2)
    0.3333333333333333
    """
    return class_statistic("Pos Pred Value", y_true, y_pred, labels, positive, average, sample_weight, prevalence)


def neg_pred_value(
    y_true: Labels,
    y_pred: Labels,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
    average: Average = None,
    prevalence: Prevalence = None,
    sample_weight: ArrayLike | None = None,
) -> float | pd.Series:
    """The chance that an item not given the class lacks it.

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
    prevalence : float or mapping, optional
        The share of `positive` where the model will be used, or each class's. The default is that in `y_true`.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.

    Returns
    -------
    Series or float
        A value for each class, NaN where undefined; or one number, with `positive` or `average`.

    Examples
    --------
    >>> neg_pred_value(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"], positive="dog")
    1.0
    """
    return class_statistic("Neg Pred Value", y_true, y_pred, labels, positive, average, sample_weight, prevalence)
