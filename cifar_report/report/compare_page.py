"""The page of `compare` and `sweep`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.scoring import TITLES
from cifar_report.analysis.selection import probability_of
from cifar_report.report.cards import card_of
from cifar_report.report.figures import style
from cifar_report.report.figures.style import (
    BLUE,
    FAINT,
    MAX_CHART_ROWS,
    SERIES,
    class_rows,
    legend_above,
    new_axes,
    percent_ticks,
)
from cifar_report.report.html import csv_uri, render
from cifar_report.report.pictures import Sheets, pack
from cifar_report.report.run_page import flattened
from cifar_report.runs.run import Images

_MOST_RUNS = 12  # in a table with a column for each
_EXAMPLES = 14


def render_comparison(comparison: Comparison, title: str, images: Images | None) -> dict[str, bytes]:
    table, shown = comparison.table, comparison.ranking[:_MOST_RUNS]
    figures = style.Figures(_charts(comparison, table))
    sensitivity = pd.DataFrame(
        {
            comparison.names[i]: {c: v["Sensitivity"] for c, v in comparison.runs[i].metrics["by_class"].items()}
            for i in comparison.ranking
        },
        index=comparison.runs[0].classes,
        dtype=float,
    )
    disagreements, sheets = _disagreements(comparison, images)
    downloads = {
        "ranking": table,
        "sensitivity": sensitivity.reset_index(names="Class", allow_duplicates=True),
    }
    downloads |= {} if comparison.groups is None else {"sweep": comparison.groups}
    downloads |= {} if comparison.resamples is None else {"resamples": comparison.resamples}
    page = render(
        "compare.html",
        title=title,
        comparison=comparison,
        ranking=table.to_dict("records"),
        shown=shown,
        resamples=_spread_over_folds(comparison),
        groups=None if comparison.groups is None else comparison.groups.to_dict("records"),
        sensitivity=list(zip(sensitivity.index, sensitivity.to_numpy()[:, :_MOST_RUNS].tolist(), strict=True)),
        settings=_differing_settings(comparison, shown),
        disagreements=disagreements,
        sheets=sheets,
        chart=figures.inline,
        downloads={name: csv_uri(content) for name, content in downloads.items()},
    )
    return {"compare.html": page, **figures.files()}


def _charts(comparison: Comparison, table: pd.DataFrame) -> Iterator[tuple[str, Axes, str]]:
    top = table.head(MAX_CHART_ROWS)
    axes = class_rows([f"{rank}. {name}" for rank, name in enumerate(top["run"], 1)], least_height=style.HEIGHT)
    axes.hlines(top.index, top["lower"], top["upper"], BLUE)
    seaborn.scatterplot(x=top["accuracy"].to_numpy(), y=np.arange(len(top)), ax=axes, color=BLUE, linewidth=0)
    axes.set_xlabel("Test accuracy")
    yield "ranking", axes, "Each run's accuracy with its interval"

    if len(timed := table[table["seconds"] > 0]) > 1:
        axes = new_axes(left=0.8)
        seaborn.scatterplot(timed, x="seconds", y="accuracy", ax=axes, color=BLUE, linewidth=0, s=45)
        for rank, seconds, accuracy in zip(
            timed.index[:MAX_CHART_ROWS], timed["seconds"], timed["accuracy"], strict=False
        ):
            axes.annotate(str(rank + 1), (seconds, accuracy), (5, 3), textcoords="offset points")
        if timed["seconds"].max() > 20 * timed["seconds"].min():
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.1)
        axes.set(xlabel="Seconds", ylabel="Test accuracy")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.yaxis.set_major_formatter(percent_ticks())
        yield "time", axes, "Accuracy against time taken"

    histories = [
        (rank, h)
        for rank, i in enumerate(comparison.ranking[:MAX_CHART_ROWS], 1)
        if (h := comparison.runs[i].history) is not None
    ]
    for column, label in (("accuracy", "Training accuracy"), ("val_accuracy", "Validation accuracy")):
        if curves := [(rank, history) for rank, history in histories if column in history]:
            axes = new_axes(left=0.8)
            for place, (rank, history) in enumerate(curves):
                look: dict[str, Any] = {"color": FAINT, "linewidth": 0.8, "marker": ".", "zorder": 1.6}
                if place < len(SERIES):
                    look = {"color": SERIES[place], "marker": "os^D"[place], "label": f"Run {rank}"}
                axes.plot(history["epoch"], history[column], markersize=3.5, **look)
            axes.set(xlabel="Epoch", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
            axes.yaxis.set_major_formatter(percent_ticks())
            legend_above(axes)
            yield column.replace("_", "-"), axes, f"{label} of each run in each epoch"


def _spread_over_folds(comparison: Comparison) -> list[tuple[str, dict[Any, Any]]]:
    """For each run in the ranking: each statistic's mean, std, min and max."""
    if comparison.resamples is None:
        return []
    by_run = comparison.resamples.drop(columns=["fold", "n"]).rename(columns=TITLES).groupby("run")
    names = [comparison.names[index] for index in comparison.ranking]
    spreads = (by_run.get_group(name).drop(columns="run").agg(["mean", "std", "min", "max"]) for name in names)
    return [(name, spread.to_dict()) for name, spread in zip(names, spreads, strict=True)]


def _differing_settings(comparison: Comparison, shown: list[int]) -> list[tuple[str, list[str]]]:
    settings = [flattened(comparison.runs[index].info.settings.given()) for index in shown]
    rows = [
        (name, [each.get(name) or "–" for each in settings]) for name in {name: 0 for each in settings for name in each}
    ]
    return [(name, values) for name, values in rows if len(set(values)) > 1]


def _disagreements(comparison: Comparison, images: Images | None) -> tuple[list[dict[str, Any]], Sheets]:
    """The best run against each other one, both ways: the items that the wrong one was surest of."""
    best, classes = comparison.ranking[0], comparison.runs[0].classes
    stored = np.full(len(comparison.right[0]), -1)
    if images is not None:
        stored[images.test_rows] = np.arange(len(images.test_rows))
    sides = []
    for other in comparison.ranking[1:_MOST_RUNS]:
        for winner, loser in ((best, other), (other, best)):
            wrong = comparison.tests[loser]
            rows = np.flatnonzero(comparison.right[winner] & ~comparison.right[loser])
            sure = probability_of(wrong, wrong.predicted)
            sides.append(
                (
                    other,
                    winner,
                    loser,
                    len(rows),
                    rows[np.lexsort((-sure[rows], stored[rows] < 0))][:_EXAMPLES],
                )
            )
    pictured = [row for row in dict.fromkeys(row for side in sides for row in side[4].tolist()) if stored[row] >= 0]
    sheets = Sheets() if images is None else pack(images.test, stored[pictured])
    number = {row: place for place, row in enumerate(pictured[: sheets.count])}
    return [
        {
            "other": other,
            "winner": winner,
            "loser": loser,
            "total": total,
            "cards": [
                card_of(comparison.tests[loser], classes, row, sheets.place(number.get(row, -1)))
                for row in rows.tolist()
            ],
        }
        for other, winner, loser, total, rows in sides
    ], sheets
