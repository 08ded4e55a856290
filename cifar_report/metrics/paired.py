"""Whether two models differ, judged on the same items."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cifar_report.metrics.aliases import Floats, Labels
from cifar_report.metrics.argument_checks import boolean_pair, check_share
from cifar_report.metrics.beta_limits import Beta, lower_distribution, solve_rising
from cifar_report.metrics.group_sums import Groups, sum_of_squares


class _Evidence(NamedTuple):
    wins: float  # what the first model's wins are worth as independent items
    losses: float
    disagreement: Beta  # gives the lower limits of the share of items that are net wins or losses
    agreement: Beta  # the same for the other items


@dataclass(frozen=True)
class PairedTest:
    """The result of `mcnemar_test`.

    Attributes
    ----------
    only_a, only_b : int
        How many items only the first, or only the second, model gets right.
    n : int
        The number of items.
    level : float
        The confidence level of `lower` and `upper`.

    Examples
    --------
    >>> test = mcnemar_test([True] * 8, [False] * 6 + [True] * 2)
    >>> test.only_a, test.only_b, test.difference, test.lower > 0
    (6, 0, 0.75, True)
    """

    only_a: int
    only_b: int
    n: int
    level: float
    _evidence: _Evidence = field(repr=False)

    @property
    def p_value(self) -> float:
        """float: The two-sided p-value for equal accuracy."""
        fewer, more = sorted([self._evidence.wins, self._evidence.losses])
        return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0

    @property
    def difference(self) -> float:
        """float: The first model's accuracy minus the second's."""
        return (self.only_a - self.only_b) / self.n

    @cached_property
    def lower(self) -> float:
        """float: The lower confidence limit of `difference`."""
        return _lower_limit(self._evidence, self.level)

    @cached_property
    def upper(self) -> float:
        """float: The upper confidence limit of `difference`."""
        swapped = self._evidence._replace(wins=self._evidence.losses, losses=self._evidence.wins)
        return -_lower_limit(swapped, self.level)


def mcnemar_test(
    a_right: ArrayLike, b_right: ArrayLike, *, level: float = 0.95, groups: Labels | None = None
) -> PairedTest:
    """The exact, two-sided McNemar test of whether two models are equally accurate.

    With groups, each group's wins and losses are netted, and the counts are divided by their design effect
    (Rao and Scott, 1992). Their chi-squared statistic is then (sum of nets)² / (sum of squared nets): that of
    Durkalski and others (2003), but with each item weighing the same, as it does in an accuracy.

    Parameters
    ----------
    a_right, b_right : boolean array-likes of shape (n,)
        Whether each model got each item right.
    level : float, default 0.95
        The confidence level of the limits.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.

    Returns
    -------
    PairedTest
        `p_value`, and the `difference` in accuracy with its limits `lower` and `upper`. They exclude 0
        exactly when the test rejects.

    Examples
    --------
    >>> a_right, b_right = [True] * 8, [False] * 6 + [True] * 2
    >>> round(mcnemar_test(a_right, b_right).p_value, 5)
    0.03125
    >>> round(mcnemar_test(a_right, b_right, groups=[1, 1, 2, 2, 3, 3, 4, 4]).p_value, 5)
    0.25
    """
    check_share(level, "level")
    a, b = boolean_pair(a_right, b_right, "predicted == actual for each model")
    grouping = Groups.of(groups, len(a))
    nets = grouping.sums(a.astype(np.int8) - b)
    wins, losses = float(nets[nets > 0].sum()), abs(float(nets[nets < 0].sum()))
    design_effect = sum_of_squares(nets) / (wins + losses) if nets.any() else 1.0
    share = (wins + losses) / len(a)
    variance = sum_of_squares(np.abs(nets) - share * grouping.sizes) / len(a) ** 2
    evidence = _Evidence(
        wins=wins / design_effect,
        losses=losses / design_effect,
        disagreement=lower_distribution(share, variance, grouping.effective),
        agreement=lower_distribution(1 - share, variance, grouping.effective),
    )
    return PairedTest(int(np.count_nonzero(a & ~b)), int(np.count_nonzero(b & ~a)), len(a), level, evidence)


def _lower_limit(evidence: _Evidence, level: float) -> float:
    """The difference is (share of disagreements) × (2 × share of them won - 1).

    Each share's exact limit is a quantile of a beta distribution; this is that quantile of their product
    (the melded interval of Fay and Lumbard, 2021).
    """
    tail = (1 - level) / 2
    if not evidence.wins:
        return float(evidence.agreement.quantile(tail)) - 1
    won = Beta(evidence.wins, evidence.losses + 1)
    gains = won.chance_below(0.5) < tail
    quantiles = (np.arange(200) + 0.5) / 200
    share = evidence.disagreement.quantile(quantiles) if gains else 1 - evidence.agreement.quantile(quantiles)

    def chance_below(difference: float) -> float:
        return float(won.chance_below((difference / share + 1) / 2).mean())

    return solve_rising(chance_below, tail, 0, 1) if gains else solve_rising(chance_below, tail, -1, 0)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction for many comparisons, as R's `p.adjust`.

    Parameters
    ----------
    p_values : array-like of shape (tests,)
        The p-value of each test. NaN stays NaN, and does not count as a test.

    Returns
    -------
    ndarray of shape (tests,)
        The corrected p-values, in the same order.

    Examples
    --------
    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    p = np.asarray(p_values, np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = p.copy()
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
