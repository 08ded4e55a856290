"""caret's tables of statistics over a range of thresholds."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.labels.codes import numeric_rows
from cifar_report.metrics.aliases import Booleans, Classes, Floats, Label, Labels
from cifar_report.metrics.group_sums import Groups
from cifar_report.metrics.placements import split
from cifar_report.metrics.score_matrix import match_probabilities
from cifar_report.metrics.statistics import BY_CLASS, Outcomes, class_statistics

_STATISTICS = pd.Index([*BY_CLASS, "Accuracy", "Kappa", "J", "Dist"])


@np.errstate(invalid="ignore", divide="ignore")
def thresholder(
    y_true: Labels,
    probabilities: ArrayLike,
    thresholds: ArrayLike,
    *,
    positive: Label,
    labels: Classes | None = None,
    folds: Labels | None = None,
) -> pd.DataFrame:
    """The statistics of `positive` at each of several thresholds, as caret's `thresholder`.

    As in caret, an item is called positive when its probability is above the threshold, not equal to it.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    thresholds : array-like of shape (thresholds,)
        The thresholds to try, from 0 to 1.
    positive : label
        The class to set against all others.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    folds : array-like of shape (n,), optional
        The resample that each prediction is from: caret's `Resample` column. Each statistic is then a mean
        over the folds where it is defined. By default all items are pooled.

    Returns
    -------
    DataFrame
        A row for each distinct `prob_threshold`, in rising order: the 11 statistics of `ConfusionMatrix.by_class`,
        "Accuracy", "Kappa", Youden's "J", and "Dist", the distance to the ROC plot's best corner.

    Examples
    --------
    >>> table = thresholder([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], [0.2, 0.5], positive=1)
    >>> table[["prob_threshold", "Sensitivity", "Specificity"]]
       prob_threshold  Sensitivity  Specificity
    0             0.2          1.0          0.5
    1             0.5          0.5          1.0
    """
    cuts = _distinct_cuts(thresholds, "thresholds")
    scored = match_probabilities(y_true, probabilities, labels, positive)
    scores, is_positive = scored.against_rest(positive)
    members: list[Booleans | slice] = [slice(None)]
    if folds is not None:
        resamples = Groups.of(folds, len(scored.kept), "folds").among(scored.kept)
        members = [resamples.codes == fold for fold in range(resamples.count)]
    by_fold = np.array([_statistics(_outcomes(scores[fold], is_positive[fold], cuts, "right")) for fold in members])
    means = np.nansum(by_fold, axis=0) / np.count_nonzero(~np.isnan(by_fold), axis=0)
    return pd.DataFrame(np.column_stack([cuts, means]), columns=_STATISTICS.insert(0, "prob_threshold"))


@np.errstate(invalid="ignore", divide="ignore")
def lift(
    y_true: Labels,
    probabilities: ArrayLike,
    *,
    positive: Label,
    labels: Classes | None = None,
    cuts: int | ArrayLike | None = None,
) -> pd.DataFrame:
    """How many of the positives are found by testing the most probable items, as the `data` of caret's `lift`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    positive : label
        The class to set against all others.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    cuts : int or array-like, optional
        How many evenly spaced cuts to make, or the cuts themselves. The default is each distinct probability.
        1 and 0 are always among them.

    Returns
    -------
    DataFrame
        A row for each of `cuts`, from 1 down. Of the `n` items with at least that probability, `events` are
        positive. `Sn` and `Sp` are sensitivity and specificity, `EventPct` is precision in percent, and `lift`
        is precision over prevalence. A gain chart plots `CumEventPct` against `CumTestedPct`.

    Examples
    --------
    >>> lift([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], positive=1, cuts=[0.5])[["cuts", "n", "events", "lift"]]
       cuts  n  events  lift
    0   1.0  0       0   NaN
    1   0.5  1       1   2.0
    2   0.0  4       2   1.0
    """
    scores, is_positive = match_probabilities(y_true, probabilities, labels, positive).against_rest(positive)
    if isinstance(cuts, int | np.integer):
        cuts = np.linspace(0, 1, max(cuts, 2))
    inner = scores if cuts is None else _distinct_cuts(cuts, "cuts")
    rising = np.unique(np.concatenate([[0.0, 1.0], inner]))
    tp, fp, fn, tn = (counts[::-1] for counts in _outcomes(scores, is_positive, rising, "left"))
    tested, found, precision = tp + fp, tp / (tp + fn), tp / (tp + fp)
    table = {
        "cuts": rising[::-1],
        "events": tp,
        "n": tested,
        "Sn": found,
        "Sp": tn / (tn + fp),
        "EventPct": np.where(tested > 0, 100 * precision, 0),
        "CumEventPct": 100 * found,
        "lift": precision / is_positive.mean(),
        "CumTestedPct": tested * (100 / len(scores)),
    }
    return pd.DataFrame(table, copy=False)


def _distinct_cuts(cuts: ArrayLike, argument: str) -> Floats:
    values = np.unique(numeric_rows(cuts, argument))
    if not len(values) or not 0 <= values[0] <= values[-1] <= 1:
        raise InputError(f"{argument} must be probabilities from 0 to 1, such as [0.3, 0.5].")
    return values


def _outcomes(scores: NDArray[Any], is_positive: Booleans, cuts: Floats, side: Literal["left", "right"]) -> Outcomes:
    """The counts at each cut. A score equal to the cut is called positive on the "left" side only."""
    positives, negatives = split(scores, is_positive)
    fn, tn = _count_below(positives, cuts, side), _count_below(negatives, cuts, side)
    return Outcomes(len(positives) - fn, len(negatives) - tn, fn, tn)


def _count_below(scores: NDArray[Any], cuts: Floats, side: Literal["left", "right"]) -> NDArray[Any]:
    ordered = np.sort(scores)
    if len(cuts) <= len(scores):
        return np.searchsorted(ordered, cuts, side)
    # Look up the fewer among the more.
    first_cut_above = np.searchsorted(cuts, ordered, "right" if side == "left" else "left")
    return np.bincount(first_cut_above, minlength=len(cuts) + 1)[:-1].cumsum()


def _statistics(outcomes: Outcomes) -> Floats:
    """A row for each cut, a column for each name in _STATISTICS."""
    tp, fp, fn, tn = outcomes
    of_class = class_statistics(outcomes)
    sensitivity, specificity = of_class[:, 0], of_class[:, 1]
    accuracy = (tp + tn) / (tp + fp + fn + tn)
    kappa = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    distance = np.hypot(1 - sensitivity, 1 - specificity)
    return np.column_stack([of_class, accuracy, kappa, sensitivity + specificity - 1, distance])
