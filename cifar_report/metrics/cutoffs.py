"""Chooses a threshold with enough margin that a target also holds on new data."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Booleans, Label, Labels
from cifar_report.metrics.argument_checks import check_share
from cifar_report.metrics.cutoff_search import Promise, Search, search_precision, search_rate
from cifar_report.metrics.group_sums import Groups
from cifar_report.metrics.score_matrix import match_scores
from cifar_report.text import quote

_STATISTICS = ("sensitivity", "specificity", "precision")


@dataclass(frozen=True)
class ChosenThreshold:
    """The result of `choose_threshold`.

    Attributes
    ----------
    threshold : float
        An item is called positive when its score is at least this. For probabilities it lies from 0 to 1.
    promised : bool
        Whether the target holds on new data with the confidence asked for. If not, `threshold` is the most
        cautious cut that is of any use.
    achieved : float
        The statistic at `threshold`, on the items that were given.
    items_needed : int
        The fewest relevant items, in groups like these, that could promise the target: positives for
        sensitivity, negatives for specificity, and items called positive for precision. If there are that
        many and nothing is promised, the scores fall short, not the count.

    Examples
    --------
    >>> chosen = choose_threshold([0, 1, 1], [0.25, 0.75, 0.9], positive=1, statistic="sensitivity", target=0.95)
    >>> chosen
    ChosenThreshold(threshold=0.5, promised=False, achieved=1.0, items_needed=45)
    """

    threshold: float
    promised: bool
    achieved: float
    items_needed: int


def choose_threshold(
    y_true: Labels,
    scores: ArrayLike,
    *,
    positive: Label,
    statistic: Literal["sensitivity", "specificity", "precision"],
    target: float,
    groups: Labels | None = None,
    confidence: float = 0.9,
    new_items: int | None = None,
) -> ChosenThreshold:
    """The boldest threshold at which a statistic will still reach its target on new data.

    For sensitivity and specificity the cut is an order statistic, as in a tolerance limit. For precision, cuts
    are tested in a fixed sequence from the highest down. Use items that the model was not trained on.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    scores : array-like of shape (n, classes) or (n,)
        A column for each class, or the score of `positive` alone. Higher means more likely.
    positive : label
        The class to set against all others.
    statistic : {"sensitivity", "specificity", "precision"}
        What must reach the target.
    target : float
        The least value that it should have, between 0 and 1.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.
    confidence : float, default 0.9
        How often the target should hold.
    new_items : int, optional
        The size of the set that the threshold will be judged on: its true negatives for specificity, and its
        true positives otherwise. The target then also holds for the rate observed on that set.

    Returns
    -------
    ChosenThreshold
        The `threshold`, and whether the target can be `promised`.

    Examples
    --------
    >>> y_true = np.repeat(["well", "ill"], 200)
    >>> scores = np.concatenate([np.linspace(0, 0.7, 200), np.linspace(0.3, 1, 200)])
    >>> chosen = choose_threshold(y_true, scores, positive="ill", statistic="sensitivity", target=0.9)
    >>> chosen.promised, chosen.achieved
    (True, 0.93)
    """
    if statistic not in _STATISTICS:
        raise InputError(f"statistic must be one of {quote(_STATISTICS)}; got {statistic!r}.")
    check_share(target, "target")
    check_share(confidence, "confidence", 0.9)
    if new_items is not None and new_items < 1:
        raise InputError(f"new_items must be at least 1; got {new_items!r}.")
    scored = match_scores(y_true, scores, None, positive)
    values, is_positive = scored.against_rest(positive)
    grouping = Groups.of(groups, len(scored.kept)).among(scored.kept)
    relevant = ~is_positive if statistic == "specificity" else is_positive
    if not relevant.any():
        lacking = "other than" if statistic == "specificity" else "of the class"
        raise InputError(f"A threshold for {statistic} needs items {lacking} {positive!r}, and y_true has none.")

    promise = Promise(target, 1 - confidence, new_items)
    if statistic == "precision":
        found = search_precision(values, is_positive, grouping, promise)
        return _result(found, found.cut, is_positive[values >= found.cut])
    if statistic == "sensitivity":
        found = search_rate(values[relevant], grouping.among(relevant), promise)
        threshold = _halfway_down(found.cut, values[~relevant])
        return _result(found, threshold, values[relevant] >= threshold)
    # Specificity is the sensitivity of the other side, with the scores reversed.
    found = search_rate(-values[relevant], grouping.among(relevant), promise)
    just_above = np.nextafter(-found.cut, np.inf)
    threshold = max(-_halfway_down(found.cut, -values[~relevant]), just_above)
    if threshold > 1 and values.min() >= 0 and values.max() <= 1:  # too many negatives have a probability of 1
        threshold, found = 1.0, found._replace(promised=False)
    return _result(found, threshold, values[relevant] < threshold)


def _halfway_down(cut: Any, others: NDArray[Any]) -> Any:
    """Move a cut halfway to the other side's next score, which adds margin at no cost on these items."""
    below = others[others < cut]
    return (cut + below.max()) / 2 if len(below) else cut


def _result(found: Search, threshold: Any, successes: Booleans) -> ChosenThreshold:
    return ChosenThreshold(float(threshold), found.promised, float(successes.mean()), found.items_needed)
