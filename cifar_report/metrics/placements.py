"""The area under a ROC curve, and how far each item or group of items moves it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.metrics.aliases import Booleans, Codes, Floats
from cifar_report.metrics.group_sums import Groups, effective_count

AREAS = ("AUC", "AUC Lower", "AUC Upper", "AUC Variance", "Average Precision")


def split(values: NDArray[Any], chosen: Booleans) -> tuple[NDArray[Any], NDArray[Any]]:
    """The chosen values and the others. On a mixed mask, `compress` is far quicker than indexing."""
    return values.compress(chosen), values.compress(~chosen)


class Placements(NamedTuple):
    """DeLong's placements: the share of the other side that an item is ranked rightly against. A tie is half."""

    of_positives: Floats
    of_negatives: Floats  # constant between two positives, so given once for each such stretch
    stretches: Codes  # how many negatives each stretch holds
    negatives_below: Codes  # for each positive
    positive_scores: NDArray[Any]

    @classmethod
    def of(cls, positives: NDArray[Any], negatives: NDArray[Any]) -> "Placements":
        """Both sides must be sorted."""
        m, n = len(positives), len(negatives)
        below = np.searchsorted(negatives, positives)
        not_above = below.copy()
        tied = np.flatnonzero(negatives.take(below, mode="clip") == positives)
        not_above[tied] = np.searchsorted(negatives, positives[tied], "right")
        stretches = np.diff(np.sort(np.concatenate([[0], below, not_above, [n]]), kind="stable"))
        return cls((below + not_above) / (2 * n), 1 - np.arange(2 * m + 1) / (2 * m), stretches, below, positives)

    @property
    def area(self) -> float:
        return float(self.of_positives.mean())

    def statistics(self) -> list[float]:
        """The values named in AREAS."""
        m, n, area = len(self.of_positives), self.stretches.sum(), self.area
        variance = np.nan
        if m > 1 and n > 1:
            among_negatives = self.stretches @ (self.of_negatives - area) ** 2 / (n - 1)
            variance = self.of_positives.var(ddof=1) / m + among_negatives / n
        margin = special.ndtri(0.975) * np.sqrt(variance)
        lower, upper = np.clip([area - margin, area + margin], 0, 1)
        found = m - np.searchsorted(self.positive_scores, self.positive_scores)
        average_precision = (found / (found + n - self.negatives_below)).mean()
        return [area, lower, upper, variance, average_precision]


def area_statistics(positives: NDArray[Any], negatives: NDArray[Any]) -> list[float]:
    """The values named in AREAS, from the sorted scores of each side."""
    if not len(positives) or not len(negatives):
        return [np.nan] * len(AREAS)
    return Placements.of(positives, negatives).statistics()


class AreaDeviations(NamedTuple):
    placements: Placements
    deviations: Floats  # one for each group; their squares sum to the area's variance
    effective_groups: float  # on the side that has fewer


def area_deviations(scores: NDArray[Any], is_positive: Booleans, groups: Groups) -> AreaDeviations:
    """Sum the placements within groups (Obuchowski, 1997). For single items this gives DeLong's variance.

    Both sides must have items. The deviations are NaN if one side lies in a single group.
    """
    scores = np.ascontiguousarray(scores)
    order = np.argsort(scores)
    positive_in_order = is_positive[order]
    positives, negatives = split(order, positive_in_order)
    placements = Placements.of(*split(scores.take(order), positive_in_order))
    area = placements.area

    positive_sizes = groups.sums(is_positive)
    negative_sizes = groups.sizes - positive_sizes
    of_items = np.empty(len(scores))
    of_items[positives] = (placements.of_positives - area) * _weight(positive_sizes)
    of_items[negatives] = np.repeat((placements.of_negatives - area) * _weight(negative_sizes), placements.stretches)
    effective_groups = min(effective_count(positive_sizes), effective_count(negative_sizes))
    return AreaDeviations(placements, groups.sums(of_items), effective_groups)


def _weight(sizes: Floats) -> float:
    """An item's weight in the mean of its side, with the correction that a sample variance has."""
    count = np.count_nonzero(sizes > 0)
    return float(np.sqrt(count / (count - 1)) / sizes.sum()) if count > 1 else np.nan
