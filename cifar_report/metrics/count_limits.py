"""Confidence limits of the statistics that follow from true and predicted classes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cifar_report.errors import InputError
from cifar_report.metrics import statistics
from cifar_report.metrics.aliases import Codes, Floats
from cifar_report.metrics.beta_limits import Limits, mean_limits
from cifar_report.metrics.group_sums import Groups, sum_of_squares
from cifar_report.metrics.statistics import Outcomes

# A sum of these picks counts out of (TP, FP, FN, TN).
_TP, _FP, _FN, _TN = np.eye(4)


@np.errstate(invalid="ignore", divide="ignore")
def count_limits(
    actual: Codes, predicted: Codes, classes: int, groups: Groups, level: float
) -> tuple[dict[str, Limits], dict[str, Limits]]:
    """The limits of the overall statistics, and those of each class's."""
    if not len(actual):
        raise InputError("No item has both a true and a predicted label.")
    right = actual == predicted
    tp = np.bincount(actual[right], minlength=classes).astype(np.float64)
    fp = np.bincount(predicted, minlength=classes) - tp
    fn = np.bincount(actual, minlength=classes) - tp
    outcomes = Outcomes(tp, fp, fn, len(actual) - tp - fp - fn)
    overall = {"accuracy": mean_limits(right.mean(), groups.variance_of_mean(right), groups.effective, level)}
    for name, linearise in (("kappa", _linearise_kappa), ("matthews_correlation", _linearise_matthews)):
        estimate, influence = linearise(outcomes)
        overall[name] = _agreement_limits(estimate, influence, actual, predicted, groups, level)
    products = _outcome_products(actual, predicted, outcomes, groups)
    return overall, _class_limits(np.array(outcomes).T, products, level)


class _Influence(NamedTuple):
    """How far one more item moves a statistic: the sum of these parts, up to a constant."""

    if_right: float
    by_predicted: Floats
    by_actual: Floats

    def of(self, predicted: Codes, actual: Codes) -> Floats:
        return self.if_right * (predicted == actual) + self.by_predicted[predicted] + self.by_actual[actual]

    def extremes(self) -> Floats:
        """Some cells' influences, the least and the greatest among them, without making the whole table."""
        ends = [0, 1, -2, -1]
        rows, columns = np.argsort(self.by_predicted)[ends], np.argsort(self.by_actual)[ends]
        diagonal = np.arange(len(self.by_actual))
        return np.append(self.of(rows[:, None], columns), self.of(diagonal, diagonal))


def _linearise_kappa(outcomes: Outcomes) -> tuple[float, _Influence]:
    predicted, actual = outcomes.shares
    kappa = statistics.kappa(outcomes)
    scale = 1 / (1 - predicted @ actual)
    return kappa, _Influence(float(scale), (kappa - 1) * scale * actual, (kappa - 1) * scale * predicted)


def _linearise_matthews(outcomes: Outcomes) -> tuple[float, _Influence]:
    predicted, actual = outcomes.shares
    correlation = statistics.matthews_correlation(outcomes)
    predicted_spread, actual_spread = 1 - predicted @ predicted, 1 - actual @ actual
    scale = 1 / np.sqrt(predicted_spread * actual_spread)
    by_predicted = correlation * predicted / predicted_spread - scale * actual
    by_actual = correlation * actual / actual_spread - scale * predicted
    return correlation, _Influence(float(scale), by_predicted, by_actual)


def _agreement_limits(
    estimate: float, influence: _Influence, actual: Codes, predicted: Codes, groups: Groups, level: float
) -> Limits:
    """Near its estimate the statistic is a mean of the items' influences, which the table's cells bound."""
    if np.isnan(estimate):
        return Limits(np.nan, np.nan, np.nan)
    of_items = influence.of(predicted, actual)
    possible = influence.extremes() - of_items.mean() + estimate
    least, most = possible.min(), possible.max()
    limits = mean_limits(estimate, groups.variance_of_mean(of_items), groups.effective, level, least, most)
    return Limits(estimate, max(limits.lower, -1.0), min(limits.upper, 1.0))


def _outcome_products(actual: Codes, predicted: Codes, outcomes: Outcomes, groups: Groups) -> Floats:
    """Shape (classes, 4, 4): the products of a group's TP, FP, FN and TN with each other, summed over groups."""
    if groups.are_single_items:
        return np.array(outcomes).T[:, :, None] * np.eye(4)
    classes, right = len(outcomes.tp), actual == predicted

    def by_group(codes: Codes, chosen: NDArray[np.bool_]) -> Any:
        cells = codes[chosen], groups.codes[chosen]
        return sparse.csr_array((np.ones(len(cells[0])), cells), shape=(classes, groups.count))

    # TN is not sparse, so the group's size stands in for it until the last step.
    tables = [by_group(actual, right), by_group(predicted, ~right), by_group(actual, ~right)]
    products = np.empty((classes, 4, 4))
    products[:, 3, 3] = sum_of_squares(groups.sizes)
    for row, table in enumerate(tables):
        products[:, row, 3] = products[:, 3, row] = table @ groups.sizes
        for column in range(row + 1):
            products[:, row, column] = products[:, column, row] = table.multiply(tables[column]).sum(axis=1)
    size_to_tn = np.array([_TP, _FP, _FN, _TN - _TP - _FP - _FN])
    return size_to_tn @ products @ size_to_tn.T


def _class_limits(counts: Floats, products: Floats, level: float) -> dict[str, Limits]:
    def covariance(first: Floats, second: Floats) -> Floats:
        return np.einsum("...i,...ij,...j->...", first, products, second)

    def ratio(part: Floats, whole: Floats) -> tuple[Limits, Floats]:
        total = counts @ whole
        share = counts @ part / total
        influence = (part - share[:, None] * whole) / total[:, None]
        groups = total**2 / covariance(whole, whole)
        return mean_limits(share, covariance(influence, influence), groups, level), influence

    sensitivity, on_sensitivity = ratio(_TP, _TP + _FN)
    specificity, on_specificity = ratio(_TN, _TN + _FP)
    precision, _ = ratio(_TP, _TP + _FP)
    neg_pred_value, _ = ratio(_TN, _TN + _FN)
    jaccard, _ = ratio(_TP, _TP + _FP + _FN)  # F1 rises with this share, so it takes its limits from it
    spread = np.sqrt(covariance(on_sensitivity, on_sensitivity) * covariance(on_specificity, on_specificity))
    correlation = np.where(spread > 1e-15, covariance(on_sensitivity, on_specificity) / spread, 0)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "pos_pred_value": precision,
        "neg_pred_value": neg_pred_value,
        "precision": precision,
        "recall": sensitivity,
        "f1": Limits(*(2 * value / (1 + value) for value in jaccard)),
        "balanced_accuracy": _limits_of_average(sensitivity, specificity, np.clip(correlation, 0, 1)),
    }


def _limits_of_average(first: Limits, second: Limits, correlation: Floats) -> Limits:
    """Combine the two margins on each side as standard errors combine (Zou and Donner, 2008)."""

    def margin(a: Floats, b: Floats) -> Floats:
        return np.sqrt(a**2 + b**2 + 2 * correlation * a * b) / 2

    average = (first.estimate + second.estimate) / 2
    below = margin(first.estimate - first.lower, second.estimate - second.lower)
    above = margin(first.upper - first.estimate, second.upper - second.estimate)
    return Limits(average, average - below, average + above)
