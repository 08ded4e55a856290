"""Confidence limits of the statistics that follow from probabilities."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from cifar_report.metrics import probabilities, reliability
from cifar_report.metrics.aliases import Floats
from cifar_report.metrics.beta_limits import Limits, mean_limits
from cifar_report.metrics.group_sums import Groups, sum_of_squares
from cifar_report.metrics.placements import AREAS, area_deviations
from cifar_report.metrics.score_matrix import Scored

TOP_K = (2, 5)


class ScoreLimits(NamedTuple):
    overall: dict[str, Limits]
    by_class: dict[str, Limits]
    areas: Floats  # a row for each class, a column for each name in AREAS


def score_limits(scored: Scored, groups: Groups, level: float) -> ScoreLimits:

    def of_mean(values: Any, most: float) -> Limits:
        return mean_limits(values.mean(), groups.variance_of_mean(values), groups.effective, level, most=most)

    classes = len(scored.classes)
    losses = probabilities.log_losses(scored)
    # The loss has no useful bound. A calibrated model loses log(n) about once in n items, seen here or not.
    worst_loss = max(losses.max(), np.log(groups.effective + 1))
    macro_auc, class_auc, areas = _auc_limits(scored, groups, level)
    overall = {
        "log_loss": of_mean(losses, worst_loss),
        "brier_score": of_mean(probabilities.squared_errors(scored), 1 if classes == 2 else 2),
        "calibration_error": _calibration_limits(scored, groups, level),
        "auc": macro_auc,
    }
    if top_k := [k for k in TOP_K if k < classes]:
        ahead = probabilities.classes_ahead(scored)
        overall |= {f"top_{k}_accuracy": of_mean(ahead < k, 1) for k in top_k}
    return ScoreLimits(overall, {"auc": class_auc}, areas)


def _calibration_limits(scored: Scored, groups: Groups, level: float) -> Limits:
    """Noise in each bin's gap adds to the error, so the lower limit gives up what noise would add on average."""
    confidence, right = reliability.confidence_and_right(scored)
    bin_of = reliability.bin_numbers(confidence, reliability.BINS)
    gaps = right - confidence
    bin_gaps = np.bincount(bin_of, gaps, reliability.BINS)
    signed = gaps * np.where(bin_gaps < 0, -1, 1)[bin_of]  # their mean is the calibration error
    limits = mean_limits(signed.mean(), groups.variance_of_mean(signed), groups.effective, level, least=-1)

    # A group's part of a bin's gap deviates from what its size leads one to expect.
    parts = sparse.csr_array((gaps, (bin_of, groups.codes)), shape=(reliability.BINS, groups.count))
    per_item = bin_gaps / len(gaps)
    squares = parts.multiply(parts).sum(axis=1) - 2 * per_item * (parts @ groups.sizes)
    squares += per_item**2 * sum_of_squares(groups.sizes)
    standard_errors = np.sqrt(np.maximum(squares, 0)) / len(gaps)
    from_noise = np.sqrt(2 / np.pi) * standard_errors.sum()
    return Limits(limits.estimate, max(limits.lower - from_noise, 0.0), limits.upper)


def _auc_limits(scored: Scored, groups: Groups, level: float) -> tuple[Limits, Limits, Floats]:
    """The limits of the mean AUC over the classes that have one, those of each class's, and its AREAS."""
    classes = len(scored.classes)
    statistics = np.full((classes, len(AREAS)), np.nan)
    variances, group_counts = np.full((2, classes), np.nan)
    total_deviations = np.zeros(groups.count)
    for column in range(classes):
        is_positive = scored.actual == column
        if is_positive.any() and not is_positive.all():
            found = area_deviations(scored.scores[:, column], is_positive, groups)
            statistics[column] = found.placements.statistics()
            variances[column] = sum_of_squares(found.deviations)
            group_counts[column] = found.effective_groups
            total_deviations += found.deviations
    areas = statistics[:, 0]
    by_class = _area_limits(areas, variances, group_counts, level)
    defined = np.count_nonzero(~np.isnan(areas))
    if not defined:
        return Limits(np.nan, np.nan, np.nan), by_class, statistics
    macro_variance = sum_of_squares(total_deviations) / defined**2
    # One group of the rarest class moves that class's AUC, and a little of each other's.
    macro_groups = min(groups.effective, (defined - 1) * np.nanmin(group_counts))
    return _area_limits(np.nanmean(areas), macro_variance, macro_groups, level), by_class, statistics


def _area_limits(area: Any, variance: float | Floats, group_count: Any, level: float) -> Limits:
    margin = special.ndtri((1 + level) / 2) * np.sqrt(variance)
    lower, upper = np.clip([area - margin, area + margin], 0, 1)
    # Normal limits alone, which are pROC's, are too narrow for a small class, few groups or an area near 1.
    skewed = mean_limits(area, variance, group_count, level)
    return Limits(area, np.minimum(lower, skewed.lower), np.maximum(upper, skewed.upper))
