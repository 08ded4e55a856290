"""Each statistic as a plain function of labels, fit for scikit-learn's `make_scorer`.

The per-class ones return a Series with a value for each class. With `positive=` they return that
class's value, and with `average=` one of:

- "macro": the mean over the classes where the statistic is defined
- "weighted": the same, weighted by each class's true items
- "micro": the statistic of the pooled counts
"""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.labels.classes import position_of
from cifar_report.metrics import statistics
from cifar_report.metrics.matrix import Prevalence, prevalence_by_class
from cifar_report.metrics.statistics import BY_CLASS, Outcomes
from cifar_report.metrics.tabulate import tabulate

Labels = Iterable[Any] | None
Average = Literal["macro", "micro", "weighted"] | None


def accuracy(y_true: Any, y_pred: Any, *, labels: Labels = None) -> float:
    """The share of items predicted right."""
    counts, _ = tabulate(y_true, y_pred, labels)
    return float(counts.trace() / counts.sum()) if counts.any() else np.nan


def kappa(y_true: Any, y_pred: Any, *, labels: Labels = None) -> float:
    """Cohen's kappa: agreement beyond what the class shares give by chance."""
    return statistics.kappa(Outcomes.of(tabulate(y_true, y_pred, labels)[0]))


def matthews_correlation(y_true: Any, y_pred: Any, *, labels: Labels = None) -> float:
    """The correlation of truth and prediction, from -1 to 1."""
    return statistics.matthews_correlation(Outcomes.of(tabulate(y_true, y_pred, labels)[0]))


def sensitivity(
    y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None
) -> Any:
    """TP / (TP + FN).

    >>> sensitivity(["cat", "cat", "dog"], ["cat", "dog", "dog"], positive="cat")
    0.5
    """
    return _by_class("Sensitivity", y_true, y_pred, labels, positive, average)


def specificity(
    y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None
) -> Any:
    """TN / (TN + FP)."""
    return _by_class("Specificity", y_true, y_pred, labels, positive, average)


def precision(y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None) -> Any:
    """TP / (TP + FP)."""
    return _by_class("Precision", y_true, y_pred, labels, positive, average)


def recall(y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None) -> Any:
    """Sensitivity by its other name."""
    return _by_class("Recall", y_true, y_pred, labels, positive, average)


def f1(y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None) -> Any:
    """The harmonic mean of precision and recall. In averages, a class with only mistakes counts as 0."""
    return _by_class("F1", y_true, y_pred, labels, positive, average)


def balanced_accuracy(
    y_true: Any, y_pred: Any, *, labels: Labels = None, positive: Any = None, average: Average = None
) -> Any:
    """caret's: (sensitivity + specificity) / 2. scikit-learn's is `sensitivity(average="macro")`."""
    return _by_class("Balanced Accuracy", y_true, y_pred, labels, positive, average)


def pos_pred_value(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Labels = None,
    positive: Any = None,
    average: Average = None,
    prevalence: Prevalence = None,
) -> Any:
    """The chance that an item given the class has it, at the observed or the given prevalence."""
    return _by_class("Pos Pred Value", y_true, y_pred, labels, positive, average, prevalence)


def neg_pred_value(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Labels = None,
    positive: Any = None,
    average: Average = None,
    prevalence: Prevalence = None,
) -> Any:
    """The chance that an item not given the class lacks it, at the observed or the given prevalence."""
    return _by_class("Neg Pred Value", y_true, y_pred, labels, positive, average, prevalence)


def _by_class(
    name: str,
    y_true: Any,
    y_pred: Any,
    labels: Labels,
    positive: Any,
    average: Average,
    prevalence: Prevalence = None,
) -> Any:
    if average not in (None, "macro", "micro", "weighted"):
        raise InputError(f"average must be 'macro', 'micro' or 'weighted'; got {average!r}.")
    if average is not None and positive is not None:
        raise InputError("Pass positive= for one class or average= for all, not both.")
    counts, classes = tabulate(y_true, y_pred, labels)
    outcomes, column = Outcomes.of(counts), BY_CLASS.index(name)
    if average == "micro":
        if prevalence is not None:
            raise InputError("Pooled counts have no class to give a prevalence. Use average='macro'.")
        outcomes = Outcomes(*(part.sum(keepdims=True) for part in outcomes))
    if isinstance(prevalence, float | int):
        if positive is None:
            raise InputError("A single prevalence needs positive=, to say whose it is.")
        if len(classes) > 2:
            prevalence = dict.fromkeys(classes, prevalence)  # only the positive class's value is returned
    shares = prevalence_by_class(prevalence, classes, positive)
    values = statistics.class_statistics(outcomes, shares)[:, column]
    if positive is not None:
        return float(values[position_of(positive, classes, "positive")])
    if average is None:
        return pd.Series(values, classes, name=name)
    if name == "F1":  # caret leaves these undefined, and skipping them would reward a missed class
        values[(outcomes.tp == 0) & (outcomes.fp + outcomes.fn > 0)] = 0
    weights = (outcomes.tp + outcomes.fn if average == "weighted" else 1) * ~np.isnan(values)
    return float(np.nan_to_num(values) @ weights / weights.sum()) if weights.any() else np.nan
