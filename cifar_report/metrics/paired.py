"""Whether two models differ, judged on the same items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.errors import InputError
from cifar_report.metrics.statistics import exact_interval


@dataclass(frozen=True)
class PairedTest:
    only_a: int  # items that only the first model gets right
    only_b: int
    n: int
    level: float

    @property
    def p_value(self) -> float:
        return min(1.0, 2 * float(special.bdtr(min(self.only_a, self.only_b), self.only_a + self.only_b, 0.5)))

    @property
    def difference(self) -> float:
        """The first model's accuracy minus the second's. `lower` and `upper` are its limits."""
        return (self.only_a - self.only_b) / self.n

    @cached_property
    def lower(self) -> float:
        return _lower_limit(self.only_a, self.only_b, self.n, self.level)

    @cached_property
    def upper(self) -> float:
        return -_lower_limit(self.only_b, self.only_a, self.n, self.level)


def mcnemar_test(a_right: Any, b_right: Any, *, level: float = 0.95) -> PairedTest:
    """The exact, two-sided McNemar test, from whether each model got each item right.

    The interval excludes 0 exactly when the test rejects.

    >>> mcnemar_test([True] * 8, [False] * 6 + [True] * 2).p_value
    0.03125
    """
    a, b = np.asarray(a_right), np.asarray(b_right)
    if a.dtype != bool or b.dtype != bool or a.shape != b.shape or a.ndim != 1 or not len(a):
        raise InputError("Give two equally long lists of booleans, such as predicted == actual for each model.")
    return PairedTest(int(np.count_nonzero(a & ~b)), int(np.count_nonzero(b & ~a)), len(a), level)


def _lower_limit(wins: int, losses: int, n: int, level: float) -> float:
    """The difference is (share of disagreements) × (2 × share of them won - 1).

    Each share's exact limit is a quantile of a beta distribution; this is that quantile of their product
    (the melded interval of Fay and Lumbard, 2021).
    """
    tail, disagreements = (1 - level) / 2, wins + losses
    gains = wins > 0 and special.betainc(wins, losses + 1, 0.5) < tail
    quantiles = (np.arange(200) + 0.5) / 200
    if gains:
        share = special.betaincinv(disagreements, n - disagreements + 1, quantiles)
    elif disagreements == n:
        share = np.ones(1)
    else:
        share = special.betaincinv(disagreements + 1, n - disagreements, quantiles)
    if not wins:
        return -float(exact_interval(np.array(losses), np.array(n), level)[1])
    low, high = (0.0, 1.0) if gains else (-1.0, 0.0)
    for _ in range(40):
        middle = (low + high) / 2
        chance_below = special.betainc(wins, losses + 1, np.clip((middle / share + 1) / 2, 0, 1)).mean()
        low, high = (middle, high) if chance_below < tail else (low, middle)
    return (low + high) / 2


def holm(p_values: Any) -> NDArray[np.float64]:
    """Holm's correction for many comparisons, as R's p.adjust."""
    p = np.asarray(p_values, np.float64)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return adjusted
