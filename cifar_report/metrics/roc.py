"""One class against the rest: ROC and precision-recall curves, and the areas under them.

`scores` is (n, classes) as in `probabilities`, or (n,) for `positive`. Any scores that rank will do.
Two plain sorts serve every result, several times faster than scikit-learn's stable argsort.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from cifar_report.labels.classes import position_of
from cifar_report.metrics.score_matrix import Scored, match_scores

Labels = Iterable[Any] | None
_AREAS = ("AUC", "AUC Lower", "AUC Upper", "AUC Variance", "Average Precision")


def auc(y_true: Any, scores: Any, *, positive: Any = None, labels: Labels = None) -> Any:
    """AUC with DeLong's 95% interval and variance, and average precision.

    A DataFrame with a row for each class, or a Series for `positive`.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], positive=1)["AUC"].item()
    0.75
    """
    scored = match_scores(y_true, scores, labels, positive)
    if positive is not None:
        return pd.Series(_areas(*_sorted_groups(scored, positive)), _AREAS, name=positive)
    return pd.DataFrame([_areas(*_sorted_groups(scored, name)) for name in scored.classes], scored.classes, _AREAS)


def roc_curve(y_true: Any, scores: Any, *, positive: Any, labels: Labels = None) -> pd.DataFrame:
    """Sensitivity and specificity when scores from each threshold up count as `positive`."""
    thresholds, tp, fp = _counts_by_threshold(match_scores(y_true, scores, labels, positive), positive)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame({"threshold": thresholds, "sensitivity": tp / tp[-1], "specificity": 1 - fp / fp[-1]})


def precision_recall_curve(y_true: Any, scores: Any, *, positive: Any, labels: Labels = None) -> pd.DataFrame:
    """Precision and recall when scores from each threshold up count as `positive`."""
    counts = _counts_by_threshold(match_scores(y_true, scores, labels, positive), positive)
    thresholds, tp, fp = (column[1:] for column in counts)
    with np.errstate(invalid="ignore"):
        return pd.DataFrame({"threshold": thresholds, "precision": tp / (tp + fp), "recall": tp / tp[-1]})


def _sorted_groups(scored: Scored, positive: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    column = position_of(positive, scored.classes, "positive")
    scores, is_positive = np.ascontiguousarray(scored.scores[:, column]), scored.actual == column
    return np.sort(scores[is_positive]), np.sort(scores[~is_positive])


def _counts_by_threshold(scored: Scored, positive: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    groups = _sorted_groups(scored, positive)
    thresholds = np.append(np.unique(np.concatenate(groups)), np.inf)
    tp, fp = (len(group) - np.searchsorted(group, thresholds) for group in groups)
    return thresholds[::-1], tp[::-1], fp[::-1]


def _areas(positives: NDArray[Any], negatives: NDArray[Any]) -> list[float]:
    m, n = len(positives), len(negatives)
    if not m or not n:
        return [np.nan] * len(_AREAS)
    below, not_above = np.searchsorted(negatives, positives), np.searchsorted(negatives, positives, "right")
    beaten = (below + not_above) / (2 * n)  # the share of negatives that each positive beats; a tie is half
    area = beaten.mean()
    variance = np.nan
    if m > 1 and n > 1:
        # The same share for each negative is constant between the positives, so count the stretches.
        stretches = np.diff(np.sort(np.concatenate([[0], below, not_above, [n]])))
        losing = 1 - np.arange(2 * m + 1) / (2 * m)
        variance = beaten.var(ddof=1) / m + stretches @ (losing - area) ** 2 / (n - 1) / n
    margin = special.ndtri(0.975) * np.sqrt(variance)
    found = m - np.searchsorted(positives, positives)
    return [
        area,
        *np.clip([area - margin, area + margin], 0, 1),
        variance,
        (found / (found + n - below)).mean(),
    ]
