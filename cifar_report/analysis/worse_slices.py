"""Whether a slice is really worse than the other items."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report import metrics
from cifar_report.analysis.chance import LEVEL
from cifar_report.analysis.slices import slice_rows
from cifar_report.runs.run import Run

_LEAST_GAP = 0.03


class WorseSlice(NamedTuple):
    column: str
    value: str
    statistic: str
    inside: float
    outside: float


def worse_slices(run: Run) -> list[WorseSlice]:
    """Those that are worse than the rest beyond luck, after Holm's correction over all slices and statistics."""
    right, groups = run.test.right, run.test_groups
    candidates, p_values = [], []
    for column in run.info.settings.by or ():
        slices = slice_rows(run.test_items, column)
        for value, rows in slices.items():
            inside = np.zeros(len(right), bool)
            inside[rows] = True
            for statistic, counted in _shares(run):
                if inside[counted].all() or not inside[counted].any():
                    continue
                test = metrics.subgroup_test(
                    right[counted], inside[counted], groups=None if groups is None else groups[counted]
                )
                shares = right[counted & inside].mean(), right[counted & ~inside].mean()
                candidates.append(WorseSlice(column, value, statistic, *shares))
                p_values.append(test.p_value)
    real = [each for each, p in zip(candidates, metrics.holm(p_values), strict=True) if p < LEVEL]
    worse = [each for each in real if each.outside - each.inside >= _LEAST_GAP]
    return sorted(worse, key=lambda each: each.inside - each.outside)


def _shares(run: Run) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Statistics that are a share of right answers, with the items that each counts.

    With two classes, accuracy would differ between slices that merely have different shares of positives.
    """
    if (positive := run.metrics["positive"]) is None:
        yield "accuracy", np.ones(len(run.test.ids), bool)
    else:
        is_positive = run.test.actual == run.classes.index(positive)
        yield "sensitivity", is_positive
        yield "specificity", ~is_positive
