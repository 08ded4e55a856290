"""Tests cuts in order, from the most cautious on, for as long as they can promise a target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics.aliases import Booleans, Codes, Floats
from cifar_report.metrics.beta_limits import Beta, distribution_of_sum, lower_distribution
from cifar_report.metrics.group_sums import Groups, sum_of_squares

_MOST_PRECISION_CUTS = 400
_STARTS = 3


class Promise(NamedTuple):
    target: float
    risk: float  # the chance of missing the target that is allowed
    new_items: int | None


class Search(NamedTuple):
    cut: Any  # a score, in the scores' own type
    promised: bool
    items_needed: int


def search_rate(scores: NDArray[Any], groups: Groups, promise: Promise) -> Search:
    """The highest cut that the target's share of new items like these will reach."""
    items = len(scores)
    order = np.argsort(-scores)
    codes = groups.codes[order]
    reached = _ends_of_ties(scores[order])[::-1]  # how many items reach each cut, from the lowest cut up
    shares = reached / items
    squares = _running_squares(codes, np.ones(items))[reached - 1]
    with_sizes = np.cumsum(groups.sizes[codes])[reached - 1]
    variances = (squares - 2 * shares * with_sizes + shares**2 * sum_of_squares(groups.sizes)) / items**2
    rates = lower_distribution(shares, variances, groups.effective)

    def fails(rate: Beta, items: float) -> bool:
        if promise.new_items is None:
            return _risk(rate, promise.target) > promise.risk
        required = math.ceil(round(promise.target * promise.new_items, 9))
        return _risk_on_new_items(rate, items, promise.target, promise.new_items, required) > promise.risk

    passing = bisect_left(range(len(reached)), True, key=lambda cut: fails(_one_of(rates, cut), items))
    group_size = items / groups.effective
    groups_needed = _fewest(lambda count: not fails(Beta(count, 1), count * group_size))
    cut = scores[order[reached[max(passing - 1, 0)] - 1]]
    return Search(cut, passing > 0, _whole(groups_needed * group_size))


def search_precision(scores: NDArray[Any], is_positive: Booleans, groups: Groups, promise: Promise) -> Search:
    """The lowest cut above which the target's share of new items will be positive.

    The highest cuts call few items, and one mistake among them would end a single sequence of tests. So the
    sequence has several starts. Each brings an equal part of the risk, and parts add up until a test fails
    (the fallback procedure of Wiens, 2003).
    """
    order = np.argsort(-scores)
    codes, hits = groups.codes[order], is_positive[order].astype(np.float64)
    positives = hits.sum()
    called = _spread_out(_ends_of_ties(scores[order]), positives / promise.target)
    shares = np.cumsum(hits)[called - 1] / called
    hit_squares, miss_squares, size_squares = (
        _running_squares(codes, values)[called - 1] for values in (hits, 1 - hits, np.ones(len(hits)))
    )
    squares = (1 - shares) * hit_squares + shares * miss_squares - shares * (1 - shares) * size_squares
    called_groups = called**2 / size_squares
    rates = lower_distribution(shares, squares / called**2, called_groups)

    def risk(rate: Beta, items: float) -> float:
        if promise.new_items is None:
            return _risk(rate, promise.target)
        # The number called among the new items is only known roughly, so round the requirement up on average.
        new_calls = promise.new_items * min(items / positives, 1)
        required = min(promise.target * new_calls + 0.5, new_calls)
        return _risk_on_new_items(rate, items, promise.target, new_calls, required)

    part = promise.risk / _STARTS
    group_size = positives / groups.among(is_positive).effective
    groups_needed = _fewest(lambda count: risk(Beta(count, 1), count * group_size) <= part)
    last_start = max(groups_needed, positives / group_size / 2)
    start_sizes = np.geomspace(groups_needed, last_start, _STARTS) - 1e-9
    starts = np.searchsorted(np.maximum.accumulate(called_groups), start_sizes).tolist()

    chosen, allowed = None, 0.0
    for cut in range(len(called)):
        allowed += part * starts.count(cut)
        if allowed and risk(_one_of(rates, cut), called[cut]) <= allowed:
            chosen = cut
        else:
            allowed = 0.0
    safest = int(np.argmax(rates.quantile(promise.risk)))
    last_called = order[called[safest if chosen is None else chosen] - 1]
    return Search(scores[last_called], chosen is not None, _whole(groups_needed * group_size))


def _risk(rate: Beta, target: float) -> float:
    """The chance that the true rate is below the target."""
    return float(rate.chance_below(target))


def _risk_on_new_items(rate: Beta, items: float, target: float, new_items: float, required: float) -> float:
    """The greater of `_risk` and the beta-binomial chance of fewer than `required` successes in `new_items`."""
    worth = (rate.successes + rate.failures - 1) / items  # of an item in a group, beside an independent one
    if not rate.successes or worth <= 0:
        return 1.0
    # There are too few successes when the rate is below the required-th smallest of that many uniform numbers.
    one_minus_that_number = Beta((new_items - required) * worth + 1, required * worth)
    return max(_risk(rate, target), distribution_of_sum(rate, one_minus_that_number)(1))


def _one_of(rates: Beta, index: int) -> Beta:
    return Beta(rates.successes[index], rates.failures[index])


def _ends_of_ties(ordered: NDArray[Any]) -> Codes:
    """How many items there are up to the end of each run of equal scores."""
    return np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))


def _spread_out(counts: Codes, most: float) -> Codes:
    """Some of the rising `counts` up to about `most`: all the small ones, and the larger at even ratios."""
    wanted = np.geomspace(1, max(most, 1), _MOST_PRECISION_CUTS).round()
    return counts[np.unique(np.minimum(np.searchsorted(counts, wanted), len(counts) - 1))]


def _running_squares(codes: Codes, values: Floats) -> Floats:
    """After each item, the sum over groups of the square of the group's total so far."""
    totals = pd.Series(values).groupby(codes, sort=False).cumsum().to_numpy()
    return np.cumsum(totals**2 - (totals - values) ** 2)


def _fewest(is_enough: Callable[[int], bool]) -> int:
    return 1 + bisect_left(range(1, 2**30), True, key=is_enough)


def _whole(items: float) -> int:
    return math.ceil(round(items, 6))
