"""The figures that need probabilities: calibration, coverage, ROC, and precision against recall."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes

from cifar_report import metrics
from cifar_report.report.figures.style import (
    BLUE,
    FAINT,
    INK,
    SERIES,
    axes_box,
    draw_line,
    legend_above,
    new_axes,
    percent_ticks,
    short,
)
from cifar_report.runs.run import Run

CURVE_ITEMS = 50_000
_CURVE_POINTS = 150
_LEFT, _TOP = 0.78, 1.01  # the margin in inches, and the end of the y axis

_box = axes_box(left=_LEFT)
# Where the square from 0 to 1 lies in these figures, in shares of their size, for the page to place a point in it.
UNIT_SQUARE = {"left": _box[0], "bottom": _box[1], "width": _box[2], "height": _box[3] / _TOP}


def confidence_charts(run: Run, probabilities: Any, weakest: list[int]) -> Iterator[tuple[str, Axes, str]]:
    """`weakest` holds the classes to draw curves for; the first three are named."""
    actual, predicted = run.test.actual, run.test.predicted
    curve = metrics.calibration_curve(actual, probabilities, predicted=predicted)
    axes = _unit_axes("Confidence", "Accuracy")
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle="--", label="Perfect calibration")
    sizes = 14 + 170 * np.sqrt(curve["count"] / curve["count"].sum())
    seaborn.scatterplot(
        curve,
        x="confidence",
        y="accuracy",
        ax=axes,
        color=BLUE,
        s=sizes,
        linewidth=0,
        label="This model",
        legend=False,
        clip_on=False,
        zorder=3,
    )
    legend_above(axes)
    yield "calibration", axes, "Accuracy against confidence"

    if len(actual) > CURVE_ITEMS:
        rows = np.sort(np.random.default_rng(0).choice(len(actual), CURVE_ITEMS, replace=False))
        actual, predicted, probabilities = actual[rows], predicted[rows], probabilities[rows]
    curve = metrics.coverage_curve(actual, probabilities, predicted=predicted)
    axes = _unit_axes("Share of items answered, the surest first", "Accuracy on those")
    curve = _thinned(curve[curve["coverage"] >= min(0.05, curve["coverage"].max())], "coverage", "accuracy")
    draw_line(
        axes,
        curve["coverage"],
        curve["accuracy"],
        color=BLUE,
        linewidth=2,
        marker="o" if len(curve) < 5 else None,
    )
    axes.set_ylim(
        max(0, 1 - 1.2 * max(0.02, 1 - curve["accuracy"].min())),
        1 + 0.03 * max(0.02, 1 - curve["accuracy"].min()),
    )
    yield "coverage", axes, "Accuracy when unsure items are set aside"

    # Of two classes, the second one's curves would only mirror the first's.
    candidates = weakest[:1] if len(run.classes) == 2 else weakest
    weakest = [label for label in candidates if 0 < np.count_nonzero(actual == label) < len(actual)]
    roc, precise = _unit_axes("1 − specificity", "Sensitivity"), _unit_axes("Recall", "Precision")
    for rank, column in enumerate(weakest):
        look: dict[str, Any] = {"color": FAINT, "linewidth": 0.7, "zorder": 1.6}
        if rank < 3:  # a leading underscore would hide a name from the legend
            name = re.sub("^_", "\u200b_", short(run.classes[column], 16))
            look = {
                "color": SERIES[rank],
                "linestyle": ("-", "--", "-.")[rank],
                "linewidth": 1.8,
                "label": name,
            }
        is_class, scores = actual == column, probabilities[:, column]
        curve = _thinned(metrics.roc_curve(is_class, scores, positive=True), "specificity", "sensitivity")
        roc.plot(1 - curve["specificity"], curve["sensitivity"], clip_on=False, **look)
        curve = _thinned(metrics.precision_recall_curve(is_class, scores, positive=True), "recall", "precision")
        precise.plot(
            [0, *curve["recall"]],
            [curve["precision"].iloc[0], *curve["precision"]],
            drawstyle="steps-pre",
            **look,
        )
    if weakest and len(run.classes) == 2:
        _mark_predictions(roc, run)
    if weakest:
        for name, axes, description in (
            ("roc", roc, "ROC"),
            ("precision-recall", precise, "Precision-recall"),
        ):
            legend_above(axes)
            yield name, axes, f"{description} curve of each class against the rest"


def _mark_predictions(roc: Axes, run: Run) -> None:
    rates = run.metrics["by_class"][run.metrics["positive"]]
    look: dict[str, Any] = {"color": INK, "fillstyle": "none", "markersize": 10, "clip_on": False}
    roc.plot(1 - rates["Specificity"], rates["Sensitivity"], "o", label="This run’s predictions", **look)


def _unit_axes(x_label: str, y_label: str) -> Axes:
    axes = new_axes(left=_LEFT)
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, 1), ylim=(0, _TOP))
    axes.xaxis.set_major_formatter(percent_ticks())
    axes.yaxis.set_major_formatter(percent_ticks())
    return axes


def _thinned(curve: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Points spread evenly along the curve's length, with both ends."""
    points = np.nan_to_num(curve[[x, y]].to_numpy())
    length = np.append(0, np.abs(np.diff(points, axis=0)).sum(axis=1).cumsum())
    return curve.iloc[np.unique(np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS)))]
