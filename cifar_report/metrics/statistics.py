"""The formulas, on counts. Whatever is undefined comes out as NaN."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.metrics.aliases import Floats

OVERALL = (
    "Accuracy",
    "Kappa",
    "AccuracyLower",
    "AccuracyUpper",
    "AccuracyNull",
    "AccuracyPValue",
    "McnemarPValue",
)
BY_CLASS = (
    "Sensitivity",
    "Specificity",
    "Pos Pred Value",
    "Neg Pred Value",
    "Precision",
    "Recall",
    "F1",
    "Prevalence",
    "Detection Rate",
    "Detection Prevalence",
    "Balanced Accuracy",
)
WITH_INTERVALS = BY_CLASS[:4]


class Outcomes(NamedTuple):
    """Each class against all others."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @classmethod
    def of(cls, counts: NDArray[Any]) -> "Outcomes":
        tp = counts.diagonal().astype(np.float64)
        predicted, actual = counts.sum(axis=1), counts.sum(axis=0)
        fp = predicted - tp
        tn = np.maximum(actual.sum() - actual - fp, 0)  # sums of weights can round to just below 0
        return cls(tp, fp, actual - tp, tn)

    @property
    def n(self) -> np.float64:
        return (self.tp + self.fn).sum()

    @property
    def accuracy(self) -> float:
        return float(self.tp.sum() / self.n) if self.n else np.nan

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """Each class's share of the predictions, and of the truth."""
        return (self.tp + self.fp) / self.n, (self.tp + self.fn) / self.n


@np.errstate(invalid="ignore", divide="ignore")
def class_statistics(outcomes: Outcomes, prevalence: Floats | None = None) -> Floats:
    """A row for each class, a column for each name in BY_CLASS."""
    tp, fp, fn, tn = outcomes
    n = tp + fp + fn + tn
    sensitivity, specificity, precision = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)
    share = (tp + fn) / n if prevalence is None else prevalence
    return np.array(
        [
            sensitivity,
            specificity,
            *_predictive_values(sensitivity, specificity, share),
            precision,
            sensitivity,
            2 * precision * sensitivity / (precision + sensitivity),
            share,
            tp / n,
            (tp + fp) / n,
            (sensitivity + specificity) / 2,
        ]
    ).T


def _predictive_values(sensitivity: Floats, specificity: Floats, share: Floats) -> tuple[Floats, Floats]:
    found, cleared = sensitivity * share, specificity * (1 - share)
    return found / (found + (1 - specificity) * (1 - share)), cleared / ((1 - sensitivity) * share + cleared)


@np.errstate(invalid="ignore", divide="ignore")
def overall_statistics(counts: NDArray[Any], outcomes: Outcomes) -> Floats:
    """The values named in OVERALL."""
    n, correct = outcomes.n, outcomes.tp.sum()
    lower = upper = null = p_value = np.nan
    if n > 0 and n % 1 == 0 and correct % 1 == 0:
        lower, upper = exact_interval(correct, n)
        null = (outcomes.tp + outcomes.fn).max() / n
        p_value = special.betainc(correct, n - correct + 1, null) if correct else 1.0
    return np.array([correct / n, kappa(outcomes), lower, upper, null, p_value, _symmetry_p_value(counts)])


@np.errstate(invalid="ignore", divide="ignore")
def kappa(outcomes: Outcomes) -> float:
    tp, fp, fn, _ = outcomes
    n = outcomes.n
    # R sums in extended precision. Without it, a kappa of exactly 0 gets another rounding error than R's.
    by_chance = np.float64((((tp + fp) / n) * ((tp + fn) / n)).sum(dtype=np.longdouble))
    return float((tp.sum() / n - by_chance) / (1 - by_chance))


@np.errstate(invalid="ignore", divide="ignore")
def weighted_kappa(counts: NDArray[Any], power: int) -> float:
    """A mistake costs the number of steps between the two classes, to that power (Cohen, 1968)."""
    steps = np.arange(len(counts), dtype=np.float64)
    costs = np.abs(np.subtract.outer(steps, steps)) ** power
    by_chance = counts.sum(axis=1) @ costs @ counts.sum(axis=0) / counts.sum()
    return float(1 - np.einsum("ij,ij", costs, counts) / by_chance)


def agreement_z_score(accuracy: float, actual: Floats, predicted: Floats, n: float) -> float:
    """Kappa in standard errors, were the predictions independent of the truth (Fleiss, Cohen and Everitt, 1969)."""
    by_chance = actual @ predicted
    variance = (by_chance + by_chance**2 - (actual * predicted) @ (actual + predicted)) / n
    return float((accuracy - by_chance) / np.sqrt(variance)) if variance > 1e-18 else 0.0


@np.errstate(invalid="ignore", divide="ignore")
def matthews_correlation(outcomes: Outcomes) -> float:
    n, predicted, actual = outcomes.n, outcomes.tp + outcomes.fp, outcomes.tp + outcomes.fn
    spread = np.sqrt((predicted @ (n - predicted)) * (actual @ (n - actual)))
    return float((outcomes.tp.sum() * n - predicted @ actual) / spread) if spread else np.nan


def _symmetry_p_value(counts: NDArray[Any]) -> float:
    """McNemar's test for two classes, Bowker's for more."""
    k = len(counts)
    if not (counts[0, 1:] + counts[1:, 0]).all():  # one empty pair decides it, and large tables have many
        return np.nan
    upper = np.triu_indices(k, 1)
    above, below = counts[upper].astype(np.float64), counts.T[upper].astype(np.float64)
    difference = np.abs(above - below)
    if k == 2 and difference[0]:
        difference -= 1
    return float(special.chdtrc(k * (k - 1) / 2, (difference**2 / (above + below)).sum()))


def exact_interval(successes: Any, trials: Any, level: float = 0.95) -> tuple[Any, Any]:
    """Clopper and Pearson's limits for a share. NaN with no trials."""
    tail, failures = (1 - level) / 2, trials - successes
    lower = np.where(successes > 0, special.betaincinv(successes, failures + 1, tail), 0.0)
    upper = np.where(failures > 0, special.betaincinv(successes + 1, failures, 1 - tail), 1.0)
    return np.where(trials > 0, lower, np.nan), np.where(trials > 0, upper, np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def class_intervals(outcomes: Outcomes, prevalence: Floats | None, level: float) -> Floats:
    """A row for each class: the lower and upper limit of each name in WITH_INTERVALS."""
    tp, fp, fn, tn = outcomes
    if prevalence is None:
        lower, upper = _shared_intervals([tp, tn, tp, tn], [fn, fp, fp, fn], level)
    else:
        lower, upper = _shared_intervals([tp, tn], [fn, fp], level)
        # Predictive values rise with both rates, and two limits at √level hold together at `level`.
        joint = _shared_intervals([tp, tn], [fn, fp], np.sqrt(level))
        predictive = [_predictive_values(se, sp, prevalence) for se, sp in joint]
        lower, upper = np.vstack([lower, predictive[0]]), np.vstack([upper, predictive[1]])
    return np.stack([lower.T, upper.T], axis=2).reshape(len(tp), -1)


def _shared_intervals(successes: list[Floats], failures: list[Floats], level: float) -> tuple[Floats, Floats]:
    """Quantiles are slow and many classes have equal counts, so each distinct pair is worked out once."""
    pairs, where = np.unique(np.ravel(successes) + 1j * np.ravel(failures), return_inverse=True)
    lower, upper = exact_interval(pairs.real, pairs.real + pairs.imag, level)
    return lower[where].reshape(len(successes), -1), upper[where].reshape(len(successes), -1)
