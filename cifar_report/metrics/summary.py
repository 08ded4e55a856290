"""Every statistic of one set of predictions, with confidence limits that allow for groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.labels.codes import column_names
from cifar_report.metrics import reliability
from cifar_report.metrics.aliases import Classes, Codes, Label, Labels
from cifar_report.metrics.argument_checks import check_share
from cifar_report.metrics.beta_limits import Limits
from cifar_report.metrics.count_limits import count_limits
from cifar_report.metrics.group_sums import Groups
from cifar_report.metrics.matrix import confusion_matrix
from cifar_report.metrics.placements import AREAS
from cifar_report.metrics.score_limits import TOP_K, score_limits
from cifar_report.metrics.score_matrix import Scored, match_probabilities
from cifar_report.metrics.tabulate import class_positions


def summarize(
    actual: NDArray[np.integer],
    predicted: NDArray[np.integer],
    probabilities: NDArray[np.floating] | None,
    classes: Sequence[str],
    positive: str | None = None,
    *,
    groups: Labels | None = None,
) -> dict[str, Any]:
    """Every statistic as plain Python values, as metrics.json holds them.

    Parameters
    ----------
    actual, predicted : integer arrays of shape (n,)
        Each item's true and predicted class, as positions in `classes`.
    probabilities : array of shape (n, classes), or None
        A column for each of `classes`, in that order.
    classes : sequence of str
        The names of the classes. Some may have no items.
    positive : str, optional
        Of two classes, the positive one. The default is the first, as in caret.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.

    Returns
    -------
    dict
        The keys of `ConfusionMatrix.to_dict` except "table"; "probabilities", if they were given; and "limits".
        Only "limits" allows for groups. It holds "groups" (their number, or None if each item is its own),
        "overall" as {statistic: [lower, upper]}, and the same for each class in "by_class". The statistics
        are those of `confidence_limits`, at 95%.

    Examples
    --------
    >>> actual, predicted = np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1])
    >>> summary = summarize(actual, predicted, None, ["cat", "dog"], groups=[0, 0, 1, 2])
    >>> summary["overall"]["Accuracy"], summary["limits"]["groups"]
    (0.75, 3)
    """
    truth, guesses = (pd.Categorical.from_codes(codes, pd.Index(classes)) for codes in (actual, predicted))
    # No table: it has a million numbers at 1,000 classes, and predictions.csv holds the same.
    summary = confusion_matrix(truth, guesses, positive=positive)._statistics()
    grouping = Groups.of(groups, len(actual))
    overall, by_class = _count_limits(actual, predicted, len(classes), grouping, 0.95)
    if probabilities is not None:
        scored = match_probabilities(actual, probabilities, None, predicted=predicted)
        areas = _add_score_limits(overall, by_class, scored, grouping, 0.95).set_axis(classes)
        summary["probabilities"] = {
            "log_loss": float(overall["log_loss"].estimate),
            "brier_score": float(overall["brier_score"].estimate),
            "calibration_error": reliability.mean_gap(reliability.binned(scored)),
            "top_k_accuracy": {str(k): float(overall[f"top_{k}_accuracy"].estimate) for k in TOP_K if k < len(classes)},
            "macro_auc": float(areas["AUC"].mean()),
            "by_class": areas.to_dict("index"),
        }
    pairs = {name: np.column_stack([limits.lower, limits.upper]).tolist() for name, limits in by_class.items()}
    summary["limits"] = {
        "groups": None if grouping.are_single_items else grouping.count,
        "overall": {name: [float(limits.lower), float(limits.upper)] for name, limits in overall.items()},
        "by_class": {label: {name: pairs[name][row] for name in pairs} for row, label in enumerate(classes)},
    }
    return summary


def confidence_limits(
    y_true: Labels,
    y_pred: Labels,
    probabilities: ArrayLike | None = None,
    *,
    groups: Labels | None = None,
    labels: Classes | None = None,
    level: float = 0.95,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each statistic with two-sided confidence limits that allow for groups of related items.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    probabilities : array-like of shape (n, classes), optional
        A column for each class: by name in a DataFrame, and otherwise in the order of the classes.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    level : float, default 0.95
        The confidence level of the limits.

    Returns
    -------
    overall : DataFrame
        The columns are `estimate`, `lower` and `upper`, with NaN where undefined. The rows are accuracy, kappa
        and matthews_correlation. Probabilities add log_loss, brier_score, calibration_error, auc (the mean over
        the classes), and top_2_accuracy and top_5_accuracy if there are more classes than that.
    by_class : DataFrame
        The same columns, indexed by class and statistic: sensitivity, specificity, pos_pred_value,
        neg_pred_value, precision, recall, f1, balanced_accuracy and, with probabilities, auc.

    Examples
    --------
    Ten patients with three scans each are no more evidence than ten patients, if a patient's scans agree.

    >>> y_true = np.repeat(["ill"] * 5 + ["well"] * 5, 3)
    >>> y_pred = np.repeat(["ill"] * 4 + ["well"] * 6, 3)
    >>> overall, by_class = confidence_limits(y_true, y_pred, groups=np.repeat(range(10), 3))
    >>> overall.loc["accuracy"].round(3).tolist()
    [0.9, 0.555, 0.997]
    >>> by_class.loc["ill", "sensitivity"].round(3).tolist()
    [0.8, 0.284, 0.995]
    """
    check_share(level, "level")
    classes = confusion_matrix(y_true, y_pred, column_names(probabilities) if labels is None else labels).labels
    actual, predicted = class_positions(y_true, "y_true", classes), class_positions(y_pred, "y_pred", classes)
    grouping = Groups.of(groups, len(actual))
    overall, by_class = _count_limits(actual, predicted, len(classes), grouping, level)
    if probabilities is not None:
        scored = match_probabilities(y_true, probabilities, classes, predicted=y_pred).in_order(classes)
        _add_score_limits(overall, by_class, scored, grouping, level)
    values = np.array(list(by_class.values())).transpose(2, 0, 1).reshape(-1, 3)
    rows: Sequence[Sequence[Label]] = [classes, list(by_class)]
    index = pd.MultiIndex.from_product(rows, names=["class", "statistic"])
    return (
        pd.DataFrame(np.array(list(overall.values())), list(overall), Limits._fields),
        pd.DataFrame(values, index, Limits._fields),
    )


def _count_limits(
    actual: Codes, predicted: Codes, classes: int, groups: Groups, level: float
) -> tuple[dict[str, Limits], dict[str, Limits]]:
    labelled = (actual >= 0) & (predicted >= 0)
    return count_limits(actual[labelled], predicted[labelled], classes, groups.among(labelled), level)


def _add_score_limits(
    overall: dict[str, Limits], by_class: dict[str, Limits], scored: Scored, groups: Groups, level: float
) -> pd.DataFrame:
    """Returns each class's areas, which are found on the way."""
    found = score_limits(scored, groups.among(scored.kept), level)
    overall.update(found.overall)
    by_class.update(found.by_class)
    return pd.DataFrame(found.areas, columns=AREAS)
