"""The figures of statistics with intervals, for classes and slices, and of each fold's statistics."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cifar_report.analysis.scoring import TITLES, estimate
from cifar_report.report.figures.style import BLUE, FAINT, MAX_CHART_ROWS, ORANGE, class_rows, legend_above
from cifar_report.runs.run import Run

MOST_SLICE_CHARTS = 6
Estimates = Sequence[Mapping[str, Any]]  # for each row: its `value`, `lower` and `upper`

_LOOKS = ((BLUE, "o"), (ORANGE, "s"))


def interval_rows(names: list[str], statistics: Mapping[str, Estimates]) -> Axes:
    """A row for each name, with a point and a line for each of one or two statistics."""
    axes = class_rows(names, least_height=2.2)
    offsets = [0.0] if len(statistics) == 1 else [-0.13, 0.13]
    for (name, estimates), (colour, marker), offset in zip(statistics.items(), _LOOKS, offsets, strict=False):
        table = pd.DataFrame(estimates, dtype=float)
        rows = np.arange(len(names)) + offset
        axes.hlines(rows, table["lower"], table["upper"], colour, linewidth=1.4)
        axes.plot(table["value"], rows, marker, color=colour, markersize=5.5, label=TITLES[name])
    left, right = axes.get_xlim()
    axes.set_xlim(max(left, -0.02), min(right, 1 + 0.02 * (1 - left)))
    legend_above(axes)
    return axes


def subgroup_charts(run: Run) -> Iterator[tuple[str, Axes, str]]:
    if folds := run.metrics.get("folds"):
        yield "folds", _folds(folds), "Each statistic in each fold, and its mean"
    columns = list(run.metrics.get("slices", {}).items())[:MOST_SLICE_CHARTS]
    for number, (column, slices) in enumerate(columns, 1):
        yield f"slices-{number}", _slices(run, slices), f"Statistics by {column}, with intervals"


def _slices(run: Run, slices: dict[str, Any]) -> Axes:
    positive = run.metrics["positive"]
    shown = ["accuracy"] if positive is None else ["sensitivity", "specificity"]
    names = list(slices)
    if len(names) > MAX_CHART_ROWS:
        values = np.array([slices[name]["statistics"][shown[0]]["value"] for name in names], float)
        names = [names[index] for index in np.argsort(values, kind="stable")[:MAX_CHART_ROWS]]
    axes = interval_rows(names, {key: [slices[name]["statistics"][key] for name in names] for key in shown})
    for key, (colour, _) in zip(shown, _LOOKS, strict=False):
        axes.axvline(estimate(run.metrics, key, positive)["value"], color=colour, linestyle="--", linewidth=0.9)
    return axes


def _folds(folds: dict[str, Any]) -> Axes:
    table = pd.DataFrame(folds["each"].values(), dtype=float)[list(folds["mean"])]
    axes = class_rows([TITLES[name] for name in table], least_height=2.4)
    axes.xaxis.set_major_formatter("{x:g}")
    spread = np.linspace(-0.15, 0.15, len(table))  # so that equal values do not hide each other
    rows = np.arange(len(table.columns))
    axes.plot(table.to_numpy().ravel(), np.add.outer(spread, rows).ravel(), "o", color=FAINT, ms=4.5, label="A fold")
    axes.plot(table.mean(), rows, "|", color=BLUE, markersize=20, markeredgewidth=2.5, label="Mean")
    legend_above(axes)
    return axes
