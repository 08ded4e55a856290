"""The figures of `compare` and `sweep`, and which runs each leaves out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.finding import listed
from cifar_report.report.figures.style import (
    BLUE,
    FAINT,
    HEIGHT,
    MAX_CHART_ROWS,
    SERIES,
    class_rows,
    legend_above,
    new_axes,
    percent_ticks,
)

_CURVES = {"accuracy": "Training accuracy", "val_accuracy": "Validation accuracy"}


def comparison_charts(comparison: Comparison, table: pd.DataFrame) -> Iterator[tuple[str, Axes, str]]:
    top = table.head(MAX_CHART_ROWS)
    axes = class_rows([f"{rank}. {name}" for rank, name in enumerate(top["run"], 1)], least_height=HEIGHT)
    axes.hlines(top.index, top["lower"], top["upper"], BLUE)
    seaborn.scatterplot(x=top["accuracy"].to_numpy(), y=np.arange(len(top)), ax=axes, color=BLUE, linewidth=0)
    axes.set_xlabel("Test accuracy")
    yield "ranking", axes, "Each run's accuracy with its interval"
    if len(timed := top[top["seconds"] > 0]) > 1:
        yield "time", _against_time(timed), "Accuracy against time taken"
    for column, label in _CURVES.items():
        if histories := _histories(comparison, column):
            yield column.replace("_", "-"), _curves(histories, column, label), f"{label} of each run in each epoch"


def left_out(comparison: Comparison, table: pd.DataFrame) -> dict[str, str]:
    """For each chart, a sentence on the runs that it lacks; empty if it has all."""
    top = table.head(MAX_CHART_ROWS)
    beyond = f"Only the best {len(top)} of {len(table)} runs are drawn." if len(top) < len(table) else ""

    def note(is_drawn: Any, lacking: str) -> str:
        names = top["run"][~np.asarray(is_drawn)]
        return f"Left out, having no {lacking}: {listed(names, 12)}. {beyond}" if len(names) else beyond

    notes = {"ranking": beyond, "time": note(top["seconds"] > 0, "training time")}
    for column, lacking in (("accuracy", "epochs"), ("val_accuracy", "validation accuracy by epoch")):
        notes[column.replace("_", "-")] = note(np.isin(top.index + 1, list(_histories(comparison, column))), lacking)
    return notes


def _histories(comparison: Comparison, column: str) -> dict[int, pd.DataFrame]:
    """By the place in the ranking."""
    histories = enumerate((comparison.runs[index].history for index in comparison.ranking[:MAX_CHART_ROWS]), 1)
    return {rank: history for rank, history in histories if history is not None and column in history}


def _against_time(timed: pd.DataFrame) -> Axes:
    axes = new_axes(left=0.8)
    seaborn.scatterplot(timed, x="seconds", y="accuracy", ax=axes, color=BLUE, linewidth=0, s=45)
    for rank, seconds, accuracy in zip(timed.index + 1, timed["seconds"], timed["accuracy"], strict=True):
        axes.annotate(str(rank), (seconds, accuracy), (5, 3), textcoords="offset points")
    if timed["seconds"].max() > 20 * timed["seconds"].min():
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.1)
    axes.set(xlabel="Seconds", ylabel="Test accuracy")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.yaxis.set_major_formatter(percent_ticks())
    return axes


def _curves(histories: dict[int, pd.DataFrame], column: str, label: str) -> Axes:
    axes = new_axes(left=0.8)
    for place, (rank, history) in enumerate(histories.items()):
        look: dict[str, Any] = {"color": FAINT, "linewidth": 0.8, "marker": ".", "zorder": 1.6}
        if place < len(SERIES):
            look = {"color": SERIES[place], "marker": "os^D"[place], "label": f"Run {rank}"}
        axes.plot(history["epoch"], history[column], markersize=3.5, **look)
    axes.set(xlabel="Epoch", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(percent_ticks())
    legend_above(axes)
    return axes
