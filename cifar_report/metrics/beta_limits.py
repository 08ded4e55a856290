"""Confidence limits for a share, or any bounded mean, whose items come in groups.

Clopper and Pearson's lower limit is a quantile of the beta distribution that the items give once one failure
is added. Korn and Graubard (1998) allow for groups by counting the items at their effective number. That alone
is too sure when mistakes come in rare bad groups, since a sample often holds none. So here the added failure is
a whole group, as in the intervals of Fay and Feuer (1997). For single items, or for copies of single items,
the limits are exactly Clopper and Pearson's.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cifar_report.metrics.aliases import Floats

# The points and weights of an integral over quantiles. Even steps of z reach far into both tails.
_Z = np.linspace(-8, 8, 161)
_QUANTILES = special.ndtr(_Z)
_WEIGHTS = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


class Limits(NamedTuple):
    """Numbers, or arrays with a value for each class."""

    estimate: Any
    lower: Any
    upper: Any


class Beta(NamedTuple):
    """A beta distribution, or an array of them. With no successes, all of its mass is at 0."""

    successes: Any
    failures: Any

    def quantile(self, share: float | Floats) -> Any:
        return np.where(self.successes == 0, 0.0, special.betaincinv(self.successes, self.failures, share))

    def chance_below(self, value: float | Floats) -> Any:
        inside = special.betainc(self.successes, self.failures, np.clip(value, 0, 1))
        return np.where(self.successes == 0, np.greater_equal(value, 0), inside)

    @property
    def variance(self) -> Any:
        total = self.successes + self.failures
        return self.successes * self.failures / (total**2 * (total + 1))


@np.errstate(invalid="ignore", divide="ignore")
def lower_distribution(share: ArrayLike, variance: ArrayLike, groups: ArrayLike) -> Beta:
    """The distribution whose quantiles are a share's lower limits. `groups` is their effective count."""
    share, variance, groups = np.clip(share, 0, 1), np.maximum(variance, 0), np.asarray(groups)
    kept = groups / (groups + 1)  # the weight of the real groups, beside the added one
    mean = share * kept
    total_variance = kept**2 * variance + kept * (share / (groups + 1)) ** 2
    effective_items = np.where(share > 0, mean * (1 - mean) / total_variance, groups + 1)
    return Beta(mean * effective_items, (1 - mean) * effective_items)


@np.errstate(invalid="ignore", divide="ignore")
def mean_limits(mean: Any, variance: Any, groups: Any, level: float, least: float = 0.0, most: float = 1.0) -> Limits:
    """Limits for the mean of values that lie between `least` and `most`. NaN where the mean is."""
    tail, span = (1 - level) / 2, np.float64(most - least)
    share = (mean - least) / span
    lower = lower_distribution(share, variance / span**2, groups).quantile(tail)
    upper = 1 - lower_distribution(1 - share, variance / span**2, groups).quantile(tail)
    return Limits(mean, least + span * lower, least + span * upper)


def distribution_of_sum(first: Beta, second: Beta) -> Callable[[float], float]:
    """A function that gives the chance that the sum of two independent betas is at most some value."""
    # Integrating over the narrower one keeps the integrand smooth.
    narrow, wide = sorted((first, second), key=lambda beta: float(beta.variance))
    points = narrow.quantile(_QUANTILES)
    return lambda value: float(wide.chance_below(value - points) @ _WEIGHTS)


def solve_rising(function: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Where a rising function reaches `target`, by bisection. scipy.optimize is slow to import."""
    for _ in range(40):
        middle = (low + high) / 2
        if function(middle) < target:
            low = middle
        else:
            high = middle
    return (low + high) / 2
