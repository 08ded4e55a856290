"""A statistic of each class against the rest: for all classes, for one, or as an average."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.labels.classes import position_of
from cifar_report.metrics import statistics
from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.prevalence import Prevalence, prevalence_by_class
from cifar_report.metrics.statistics import BY_CLASS, Outcomes
from cifar_report.metrics.tabulate import tabulate

Average: TypeAlias = Literal["macro", "micro", "weighted"] | None


def class_statistic(
    name: str,
    y_true: Labels,
    y_pred: Labels,
    labels: Classes | None,
    positive: Label | None,
    average: Average,
    sample_weight: ArrayLike | None,
    prevalence: Prevalence = None,
) -> float | pd.Series:
    if average not in (None, "macro", "micro", "weighted"):
        raise InputError(f"average must be 'macro', 'micro' or 'weighted'; got {average!r}.")
    if average is not None and positive is not None:
        raise InputError("Pass positive= for one class or average= for all, not both.")
    counts, classes = tabulate(y_true, y_pred, labels, sample_weight)
    outcomes, column = Outcomes.of(counts), BY_CLASS.index(name)
    if average == "micro":
        if prevalence is not None:
            raise InputError("Pooled counts have no class to give a prevalence. Use average='macro'.")
        outcomes = Outcomes(*(part.sum(keepdims=True) for part in outcomes))
    if isinstance(prevalence, float | int):
        if positive is None:
            raise InputError("A single prevalence needs positive=, to say whose it is.")
        if len(classes) > 2:
            prevalence = dict.fromkeys(classes, prevalence)  # only the positive class's value is returned
    shares = prevalence_by_class(prevalence, classes, positive)
    values = statistics.class_statistics(outcomes, shares)[:, column]
    if positive is not None:
        return float(values[position_of(positive, classes, "positive")])
    if average is None:
        return pd.Series(values, classes, name=name)
    if name == "F1":  # caret leaves these undefined, and skipping them would reward a missed class
        values[(outcomes.tp == 0) & (outcomes.fp + outcomes.fn > 0)] = 0
    weights = (outcomes.tp + outcomes.fn if average == "weighted" else 1) * ~np.isnan(values)
    return float(np.nan_to_num(values) @ weights / weights.sum()) if weights.any() else np.nan
