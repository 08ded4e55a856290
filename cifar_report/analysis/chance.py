"""How much evidence a run's items are, and whether it beats chance."""

import numpy as np

from cifar_report.analysis.scoring import estimate
from cifar_report.runs.run import Run

LEVEL = 0.05


def no_better_than_chance(run: Run) -> bool:
    """Whether it neither beats always naming the largest class, nor agrees with the truth beyond luck."""
    if beats_largest_class(run):
        return False
    return not run.confusion_matrix.kappa_z_score * np.sqrt(effective_n(run) / run.metrics["n"]) > 3


def beats_largest_class(run: Run) -> bool:
    overall = run.metrics["overall"]
    if run.metrics["limits"]["groups"]:
        return estimate(run.metrics, "accuracy")["lower"] > overall["AccuracyNull"]
    return overall["AccuracyPValue"] < LEVEL


def effective_n(run: Run) -> float:
    """The number of independent items that would give the accuracy an interval as wide as it has."""
    overall, limits = run.metrics["overall"], estimate(run.metrics, "accuracy")
    narrowing = (overall["AccuracyUpper"] - overall["AccuracyLower"]) / (limits["upper"] - limits["lower"])
    return run.metrics["n"] * min(1.0, narrowing) ** 2
