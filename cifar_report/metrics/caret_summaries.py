"""The summaries that caret's `trainControl` works out for each resample, under caret's names."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.matrix import confusion_matrix
from cifar_report.metrics.placements import area_statistics
from cifar_report.metrics.probabilities import log_losses
from cifar_report.metrics.roc import sorted_sides
from cifar_report.metrics.score_matrix import match_probabilities, match_scores
from cifar_report.metrics.statistics import Outcomes, kappa
from cifar_report.metrics.tabulate import tabulate
from cifar_report.text import quote

_OF_CLASSES = [
    "F1",
    "Sensitivity",
    "Specificity",
    "Pos Pred Value",
    "Neg Pred Value",
    "Precision",
    "Recall",
    "Detection Rate",
    "Balanced Accuracy",
]
_LEAST_PROBABILITY = 1e-15  # in caret's log loss


def post_resample(y_true: Labels, y_pred: Labels, *, labels: Classes | None = None) -> pd.Series:
    """Accuracy and kappa, as caret's `postResample` gives them for classes.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.

    Returns
    -------
    Series
        "Accuracy" and "Kappa".

    Examples
    --------
    >>> post_resample(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"]).to_dict()
    {'Accuracy': 0.75, 'Kappa': 0.5}
    """
    outcomes = Outcomes.of(tabulate(y_true, y_pred, labels)[0])
    return pd.Series({"Accuracy": outcomes.accuracy, "Kappa": kappa(outcomes)})


def two_class_summary(
    y_true: Labels,
    y_pred: Labels,
    probabilities: ArrayLike,
    *,
    labels: Classes | None = None,
    positive: Label | None = None,
) -> pd.Series:
    """AUC, sensitivity and specificity, as caret's `twoClassSummary`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    probabilities : array-like of shape (n, 2) or (n,)
        A column for each class, by name or in the order of the classes; or the probability of `positive` alone.
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    positive : label, optional
        The positive class. The default is the first, as in caret. It is needed with one probability an item.

    Returns
    -------
    Series
        "ROC", "Sens" and "Spec".

    Examples
    --------
    >>> y_true, y_pred = ["ill", "ill", "well", "well"], ["ill", "well", "well", "well"]
    >>> two_class_summary(y_true, y_pred, [0.9, 0.3, 0.4, 0.1], positive="ill").to_dict()
    {'ROC': 0.75, 'Sens': 0.5, 'Spec': 1.0}
    """
    matrix = confusion_matrix(y_true, y_pred, labels, positive)
    if len(matrix.labels) != 2:
        raise InputError(f"There are more than two classes: {quote(matrix.labels)}. Use multi_class_summary.")
    scored = match_scores(y_true, probabilities, matrix.labels, positive)
    area = area_statistics(*sorted_sides(scored, matrix.positive))[0]
    rates = matrix.by_class.iloc[matrix.labels.index(matrix.positive)]
    return pd.Series({"ROC": area, "Sens": rates["Sensitivity"], "Spec": rates["Specificity"]})


def multi_class_summary(
    y_true: Labels, y_pred: Labels, probabilities: ArrayLike | None = None, *, labels: Classes | None = None
) -> pd.Series:
    """Overall statistics and means over the classes, as caret's `multiClassSummary`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    probabilities : array-like of shape (n, classes), optional
        A column for each class: by name in a DataFrame, and otherwise in the order of the classes.
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.

    Returns
    -------
    Series
        "logLoss", "AUC" and "prAUC" if there are probabilities; then "Accuracy", "Kappa", "Mean_F1",
        "Mean_Sensitivity" and seven more means. As in caret, a mean is NaN if any class's value is, and two
        classes give the first one's values without "Mean_".

    Examples
    --------
    >>> summary = multi_class_summary(["ant", "ant", "bee", "cat"], ["ant", "bee", "bee", "cat"])
    >>> summary[["Accuracy", "Mean_Sensitivity"]].round(3).to_dict()
    {'Accuracy': 0.75, 'Mean_Sensitivity': 0.833}
    """
    matrix = confusion_matrix(y_true, y_pred, labels)
    summary = {}
    if probabilities is not None:
        scored = match_probabilities(y_true, probabilities, matrix.labels)
        areas = [_both_areas(*sorted_sides(scored, name)) for name in scored.classes]
        summary["logLoss"] = log_losses(scored, _LEAST_PROBABILITY).mean()
        summary["AUC"], summary["prAUC"] = pd.DataFrame(areas).mean()
    overall = matrix.overall
    summary |= {"Accuracy": overall["Accuracy"], "Kappa": overall["Kappa"]}
    by_class = matrix.by_class[_OF_CLASSES].to_numpy()
    prefix, values = ("", by_class[0]) if len(matrix.labels) == 2 else ("Mean_", by_class.mean(axis=0))
    summary |= {prefix + name.replace(" ", "_"): value for name, value in zip(_OF_CLASSES, values, strict=True)}
    return pd.Series(summary)


def _both_areas(positives: NDArray[Any], negatives: NDArray[Any]) -> tuple[float, float]:
    """The areas under the ROC and precision-recall curves, from the sorted scores of each side.

    The second is that of R's MLmetrics: trapezoids, starting from the highest score and not from zero recall.
    """
    m, n = len(positives), len(negatives)
    if not m or not n:
        return np.nan, np.nan
    tp_from, tp_above = (m - np.searchsorted(positives, positives, side) for side in ("left", "right"))
    fp_from, fp_above = (n - np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    called_above = tp_above + fp_above
    heights = (tp_from / (tp_from + fp_from) + tp_above / np.maximum(called_above, 1)) / 2
    return 1 - (fp_from + fp_above).mean() / (2 * n), heights[called_above > 0].sum() / m
