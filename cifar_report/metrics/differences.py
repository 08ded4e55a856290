"""Tests of a difference between two models' folds, and between a subgroup and the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cifar_report.errors import InputError
from cifar_report.labels.codes import numeric_rows
from cifar_report.metrics.aliases import Booleans, Labels
from cifar_report.metrics.argument_checks import boolean_pair, check_share
from cifar_report.metrics.beta_limits import Beta, distribution_of_sum, lower_distribution, solve_rising
from cifar_report.metrics.group_sums import Groups


@dataclass(frozen=True)
class Difference:
    """The result of `resampled_t_test` or `subgroup_test`. Whatever is undefined is NaN.

    Attributes
    ----------
    difference : float
        The first value minus the second.
    lower, upper : float
        Its confidence limits. They exclude 0 exactly when the test rejects.
    p_value : float
        The two-sided p-value for no difference.

    Examples
    --------
    >>> test = resampled_t_test([0.9, 0.8, 0.7], [0.8, 0.8, 0.8], test_share=1 / 3)
    >>> test.lower < 0 < test.upper, test.p_value > 0.05
    (True, True)
    """

    difference: float
    lower: float
    upper: float
    p_value: float


def resampled_t_test(a: ArrayLike, b: ArrayLike, *, test_share: float, level: float = 0.95) -> Difference:
    """Whether two models differ over the same folds, by the corrected t-test of Nadeau and Bengio (2003).

    Folds share training items, so a plain paired t-test is too sure. If every fold shows the very same
    difference, there is no spread to go by; the p-value is then the sign test's, and the limits agree with it.

    Parameters
    ----------
    a, b : array-likes of shape (folds,)
        A statistic of each model in each fold, over all repeats. A fold where either is NaN is left out.
    test_share : float
        The share of all items that one fold tests on, such as 0.2 for five folds.
    level : float, default 0.95
        The confidence level of the limits.

    Returns
    -------
    Difference
        The mean of `a` minus that of `b`. The limits and the p-value need at least two folds.

    Examples
    --------
    >>> test = resampled_t_test([0.91, 0.93, 0.90, 0.94, 0.92], [0.88, 0.89, 0.89, 0.90, 0.89], test_share=0.2)
    >>> round(test.difference, 3), round(test.p_value, 3)
    (0.03, 0.022)
    """
    check_share(level, "level")
    check_share(test_share, "test_share", 0.2)
    first, second = numeric_rows(a, "a"), numeric_rows(b, "b")
    if first.ndim != 1 or first.shape != second.shape:
        raise InputError(
            f"a and b must each have one number for each fold; got shapes {first.shape} and {second.shape}."
        )
    differences = first.astype(np.float64) - second
    differences = differences[~np.isnan(differences)]
    folds = len(differences)
    mean = float(differences.mean()) if folds else np.nan
    if folds < 2:
        return Difference(mean, np.nan, np.nan, np.nan)
    rounding_error = 4 * np.finfo(first.dtype).eps * np.nanmax(np.abs([first, second]))
    if np.abs(differences).max() <= rounding_error:
        return Difference(0.0, 0.0, 0.0, 1.0)
    if np.ptp(differences) <= rounding_error:
        standard_error = abs(mean / special.stdtrit(folds - 1, max(0.5**folds, 1e-15)))
    else:
        standard_error = differences.std(ddof=1) * np.sqrt(1 / folds + test_share / (1 - test_share))
    margin = float(special.stdtrit(folds - 1, (1 + level) / 2) * standard_error)
    p_value = 2 * float(special.stdtr(folds - 1, -abs(mean) / standard_error))
    return Difference(mean, mean - margin, mean + margin, p_value)


def subgroup_test(
    successes: ArrayLike, inside: ArrayLike, *, level: float = 0.95, groups: Labels | None = None
) -> Difference:
    """Whether the share of successes inside a subgroup differs from that outside it.

    The two shares' confidence distributions are melded (Fay, Proschan and Brittain, 2015). Without groups the
    p-value is twice the smaller one-sided p-value of Fisher's exact test. The two sides are taken as independent,
    which is cautious where a group lies on both and does well or badly on both alike.

    Parameters
    ----------
    successes : boolean array-like of shape (n,)
        Whether each item is a success, such as `predicted == actual`.
    inside : boolean array-like of shape (n,)
        Whether each item is in the subgroup.
    level : float, default 0.95
        The confidence level of the limits.
    groups : array-like of shape (n,), optional
        Each item's group, such as its patient. By default, or where it is missing, an item stands alone.

    Returns
    -------
    Difference
        The share inside minus the share outside. All is NaN if either side has no items.

    Examples
    --------
    >>> test = subgroup_test([False] * 6 + [True] * 14, [True] * 8 + [False] * 12)
    >>> test.difference, round(test.p_value, 4)
    (-0.75, 0.0014)
    """
    check_share(level, "level")
    success, is_inside = boolean_pair(successes, inside, 'predicted == actual and kind == "mono"')
    grouping = Groups.of(groups, len(success))
    if is_inside.all() or not is_inside.any():
        return Difference(np.nan, np.nan, np.nan, np.nan)
    successes_inside, failures_inside = _lower_distributions(success[is_inside], grouping.among(is_inside))
    successes_outside, failures_outside = _lower_distributions(success[~is_inside], grouping.among(~is_inside))
    # The difference plus 1 is the share of successes inside plus the share of failures outside.
    for_lower = distribution_of_sum(successes_inside, failures_outside)
    for_upper = distribution_of_sum(failures_inside, successes_outside)
    tail = (1 - level) / 2
    return Difference(
        difference=float(success[is_inside].mean() - success[~is_inside].mean()),
        lower=solve_rising(for_lower, tail, 0, 2) - 1,
        upper=1 - solve_rising(for_upper, tail, 0, 2),
        p_value=min(1.0, 2 * min(for_lower(1), for_upper(1))),
    )


def _lower_distributions(success: Booleans, groups: Groups) -> tuple[Beta, Beta]:
    """Those of the share of successes, and of the share of failures."""
    share, variance = success.mean(), groups.variance_of_mean(success)
    return lower_distribution(share, variance, groups.effective), lower_distribution(
        1 - share, variance, groups.effective
    )
