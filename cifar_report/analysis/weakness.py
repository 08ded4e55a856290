"""Which classes are the weakest. The findings and every chart go by this one order."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.analysis.chance import LEVEL, effective_n
from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs.run import Run

MOST_CLASSES_PRINTED = 100  # caret's printout grows with the square of their number


def sensitivities(run: Run) -> NDArray[np.float64]:
    """NaN for a class with no test item."""
    return np.array([run.metrics["by_class"][name]["Sensitivity"] for name in run.classes], float)


def clearly_weak(run: Run, matrix: ConfusionMatrix) -> list[int]:
    """The classes whose sensitivity is 5 points under the accuracy, and beyond luck; the lowest first."""
    right, totals = matrix.counts.diagonal(), matrix.counts.sum(axis=0)
    rates = sensitivities(run)
    weight = effective_n(run) / run.metrics["n"]
    by_luck = special.betainc((totals - right) * weight, right * weight + 1, 1 - run.accuracy) * len(totals)
    is_weak = (by_luck < LEVEL) & (rates <= run.accuracy - 0.05)
    return [int(label) for label in np.argsort(rates, kind="stable") if is_weak[label]]


def taken_for(matrix: ConfusionMatrix) -> list[tuple[int, int]]:
    """For each class, the other one that it is most often taken for, and how often."""
    found = []
    for actual, answers in enumerate(matrix.counts.T):
        mistakes = np.where(np.arange(len(answers)) == actual, 0, answers)
        found.append((int(mistakes.argmax()), int(mistakes.max())))
    return found


def weakest_first(run: Run, matrix: ConfusionMatrix) -> list[int]:
    """All classes by their sensitivity, but the clearly weak ones before any that may be low by luck."""
    by_sensitivity = np.argsort(sensitivities(run), kind="stable").tolist()
    return list(dict.fromkeys([*clearly_weak(run, matrix), *by_sensitivity]))
