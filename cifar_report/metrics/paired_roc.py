"""Whether two models' areas under the ROC curve differ, judged on the same items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Booleans, Classes, Label, Labels
from cifar_report.metrics.argument_checks import check_share
from cifar_report.metrics.differences import Difference
from cifar_report.metrics.group_sums import Groups, sum_of_squares
from cifar_report.metrics.placements import AreaDeviations, area_deviations
from cifar_report.metrics.score_matrix import Scored, match_scores


@dataclass(frozen=True)
class RocTest(Difference):
    """The result of `roc_test`.

    Attributes
    ----------
    difference, lower, upper, p_value : float
        The first AUC minus the second, its confidence limits, and the two-sided p-value.
    auc_a, auc_b : float
        Each model's AUC.
    z : float
        The difference in standard errors.

    Examples
    --------
    >>> test = roc_test([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], [0.1, 0.4, 0.35, 0.8], positive=1)
    >>> test.auc_a, test.auc_b, test.difference
    (1.0, 0.75, 0.25)
    """

    auc_a: float
    auc_b: float
    z: float


def roc_test(
    y_true: Labels,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    positive: Label,
    labels: Classes | None = None,
    level: float = 0.95,
    groups: Labels | None = None,
) -> RocTest:
    """DeLong's paired test of two AUCs, as pROC's `roc.test`.

    With groups the variance is Obuchowski's (1997), and Student's t takes the place of the normal distribution.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    scores_a, scores_b : array-likes of shape (n, classes) or (n,)
        Each model's scores: a column for each class, or the score of `positive` alone. Higher means more likely.
    positive : label
        The class to set against all others.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    level : float, default 0.95
        The confidence level of the limits.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.

    Returns
    -------
    RocTest
        The limits and the p-value are NaN if the positives, or the others, are a single item or group.

    Examples
    --------
    >>> test = roc_test([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], [0.1, 0.4, 0.35, 0.8], positive=1)
    >>> round(test.z, 4), round(test.p_value, 4)
    (0.7071, 0.4795)
    """
    check_share(level, "level")
    first, second = (match_scores(y_true, scores, labels, positive) for scores in (scores_a, scores_b))
    paired = first.kept & second.kept
    grouping = Groups.of(groups, len(paired)).among(paired)
    a, b = (_deviations(scored, positive, paired, grouping) for scored in (first, second))
    auc_a, auc_b = a.placements.area, b.placements.area
    difference = auc_a - auc_b
    standard_error = np.sqrt(sum_of_squares(a.deviations - b.deviations))
    with np.errstate(divide="ignore"):
        z = 0.0 if difference == standard_error == 0 else float(difference / standard_error)
    if grouping.are_single_items:
        p_value, multiple = 2 * special.ndtr(-abs(z)), special.ndtri((1 + level) / 2)
    else:
        freedom = max(a.effective_groups - 1, 1)
        p_value, multiple = 2 * special.stdtr(freedom, -abs(z)), special.stdtrit(freedom, (1 + level) / 2)
    margin = float(multiple * standard_error)
    return RocTest(difference, difference - margin, difference + margin, float(p_value), auc_a, auc_b, z)


def _deviations(scored: Scored, positive: Label, paired: Booleans, groups: Groups) -> AreaDeviations:
    scores, is_positive = (values[paired[scored.kept]] for values in scored.against_rest(positive))
    if is_positive.all() or not is_positive.any():
        raise InputError(f"An AUC needs items of the class {positive!r} and items of another, scored by both models.")
    return area_deviations(scores, is_positive, groups)
