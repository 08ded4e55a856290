"""The figures that need probabilities: calibration, coverage, ROC, and precision against recall."""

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
    MAX_CHART_ROWS,
    SERIES,
    draw_line,
    legend_above,
    new_axes,
    percent_ticks,
    short,
)
from cifar_report.runs.run import Run

CURVE_ITEMS = 50_000
_CURVE_POINTS = 150


def confidence_charts(run: Run, probabilities: Any) -> Iterator[tuple[str, Axes, str]]:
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

    areas = pd.DataFrame(run.metrics["probabilities"]["by_class"], dtype=float).T.reset_index(drop=True)
    weakest = [
        int(c) for c in areas["AUC"].dropna().sort_values(kind="stable").index[:MAX_CHART_ROWS] if (actual == c).any()
    ]
    roc, precise = _unit_axes("1 − specificity", "Sensitivity"), _unit_axes("Recall", "Precision")
    for rank, column in enumerate(weakest):
        look: dict[str, Any] = {"color": FAINT, "linewidth": 0.7, "zorder": 1.6}
        if rank < 3:  # a leading underscore would hide a name from the legend
            name = short(run.classes[column], 16).replace("_", "\u200b_", 1)
            look = {
                "color": SERIES[rank],
                "linestyle": ("-", "--", "-.")[rank],
                "linewidth": 1.8,
                "label": name,
            }
        is_class, scores = actual == column, probabilities[:, column]
        curve = _thinned(metrics.roc_curve(is_class, scores, positive=True), "specificity", "sensitivity")
        roc.plot(1 - curve["specificity"], curve["sensitivity"], **look)
        curve = _thinned(metrics.precision_recall_curve(is_class, scores, positive=True), "recall", "precision")
        precise.plot(
            [0, *curve["recall"]],
            [curve["precision"].iloc[0], *curve["precision"]],
            drawstyle="steps-pre",
            **look,
        )
    if weakest:
        for name, axes, description in (
            ("roc", roc, "ROC"),
            ("precision-recall", precise, "Precision-recall"),
        ):
            legend_above(axes)
            yield name, axes, f"{description} curve of each class against the rest"


def _unit_axes(x_label: str, y_label: str) -> Axes:
    axes = new_axes(left=0.78)
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(-0.005, 1.005), ylim=(0, 1.01))
    axes.xaxis.set_major_formatter(percent_ticks())
    axes.yaxis.set_major_formatter(percent_ticks())
    return axes


def _thinned(curve: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Points spread evenly along the curve's length, with both ends."""
    points = np.nan_to_num(curve[[x, y]].to_numpy())
    length = np.append(0, np.abs(np.diff(points, axis=0)).sum(axis=1).cumsum())
    return curve.iloc[np.unique(np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS)))]
