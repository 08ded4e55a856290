"""The area under a ROC curve, and how far each item or group of items moves it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.metrics.aliases import Booleans, Codes, Floats
from cifar_report.metrics.group_sums import Groups, effective_count

AREAS = ("AUC", "AUC Lower", "AUC Upper", "AUC Variance", "Average Precision")


class Placements(NamedTuple):
    """DeLong's placements: the share of the other side that an item is ranked rightly against. A tie is half."""

    of_positives: Floats
    of_negatives: Floats  # constant between two positives, so given once for each such stretch
    stretches: Codes  # how many negatives each stretch holds
    negatives_below: Codes  # for each positive

    @classmethod
    def of(cls, positives: NDArray[Any], negatives: NDArray[Any]) -> "Placements":
        """Both sides must be sorted."""
        m, n = len(positives), len(negatives)
        below, not_above = np.searchsorted(negatives, positives), np.searchsorted(negatives, positives, "right")
        stretches = np.diff(np.sort(np.concatenate([[0], below, not_above, [n]])))
        return cls((below + not_above) / (2 * n), 1 - np.arange(2 * m + 1) / (2 * m), stretches, below)


def area_statistics(positives: NDArray[Any], negatives: NDArray[Any]) -> list[float]:
    """The values named in AREAS, from the sorted scores of each side."""
    if not len(positives) or not len(negatives):
        return [np.nan] * len(AREAS)
    return _statistics_of(Placements.of(positives, negatives), positives, len(negatives))


def _statistics_of(placements: Placements, positives: NDArray[Any], n: int) -> list[float]:
    m = len(positives)
    area = placements.of_positives.mean()
    variance = np.nan
    if m > 1 and n > 1:
        among_negatives = placements.stretches @ (placements.of_negatives - area) ** 2 / (n - 1)
        variance = placements.of_positives.var(ddof=1) / m + among_negatives / n
    margin = special.ndtri(0.975) * np.sqrt(variance)
    lower, upper = np.clip([area - margin, area + margin], 0, 1)
    found = m - np.searchsorted(positives, positives)
    average_precision = (found / (found + n - placements.negatives_below)).mean()
    return [area, lower, upper, variance, average_precision]


class AreaDeviations(NamedTuple):
    statistics: list[float]  # the values named in AREAS
    deviations: Floats  # one for each group; their squares sum to the area's variance
    effective_groups: float  # on the side that has fewer

    @property
    def area(self) -> float:
        return float(self.statistics[0])


def area_deviations(scores: NDArray[Any], is_positive: Booleans, groups: Groups) -> AreaDeviations:
    """Sum the placements within groups (Obuchowski, 1997). For single items this gives DeLong's variance.

    Both sides must have items. The deviations are NaN if one side lies in a single group.
    """
    scores = np.ascontiguousarray(scores)
    order = np.argsort(scores)
    positive_in_order = is_positive[order]
    positives, negatives = order[positive_in_order], order[~positive_in_order]
    ordered = np.sort(scores)  # quicker than taking them in order
    positive_scores = ordered[positive_in_order]
    placements = Placements.of(positive_scores, ordered[~positive_in_order])
    statistics = _statistics_of(placements, positive_scores, len(negatives))
    area = statistics[0]

    positive_sizes = np.bincount(groups.codes[positives], minlength=groups.count).astype(np.float64)
    negative_sizes = groups.sizes - positive_sizes
    of_items = np.empty(len(scores))
    of_items[positives] = (placements.of_positives - area) * _weight(positive_sizes)
    of_items[negatives] = np.repeat((placements.of_negatives - area) * _weight(negative_sizes), placements.stretches)
    effective_groups = min(effective_count(positive_sizes), effective_count(negative_sizes))
    return AreaDeviations(statistics, groups.sums(of_items), effective_groups)


def _weight(sizes: Floats) -> float:
    """An item's weight in the mean of its side, with the correction that a sample variance has."""
    count = np.count_nonzero(sizes > 0)
    return float(np.sqrt(count / (count - 1)) / sizes.sum()) if count > 1 else np.nan
