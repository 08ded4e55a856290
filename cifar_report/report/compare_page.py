"""The page of `compare` and `sweep`."""

from itertools import combinations
from typing import Any

import pandas as pd

from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.scoring import TITLES
from cifar_report.analysis.sentences import about_ids
from cifar_report.analysis.two_classes import positive_first
from cifar_report.report.disagreements import Disagreements
from cifar_report.report.figures.ranking import comparison_charts, left_out
from cifar_report.report.figures.style import Figures
from cifar_report.report.html import csv_uri, render
from cifar_report.report.settings_text import differing_settings
from cifar_report.runs.run import Images

_MOST_RUNS = 12  # in a table with a column for each


def render_comparison(comparison: Comparison, title: str, images: Images | None) -> dict[str, bytes]:
    table, shown = comparison.table, comparison.ranking[:_MOST_RUNS]
    figures = Figures(comparison_charts(comparison, table))
    sensitivity = _sensitivity(comparison)
    is_real = dict(zip(comparison.runs[0].classes, comparison.real_class_differences(shown[1:]), strict=True))
    disagreements = Disagreements(comparison, shown, images)
    downloads = {
        "ranking": table,
        "sensitivity": sensitivity.reset_index(names="Class", allow_duplicates=True),
        "sweep": comparison.groups,
        "resamples": comparison.resamples,
    }
    page = render(
        "compare.html",
        scripts=("compare",),
        title=title,
        comparison=comparison,
        ranking=table.to_dict("records"),
        shown=shown,
        other_pairs=list(combinations(shown[1:], 2)),
        resamples=_spread_over_folds(comparison),
        groups=None if comparison.groups is None else comparison.groups.to_dict("records"),
        sensitivity=list(zip(sensitivity.index, sensitivity.to_numpy()[:, :_MOST_RUNS].tolist(), strict=True)),
        is_real=is_real,
        about_ids=about_ids(comparison.runs[0]),
        settings=differing_settings([comparison.runs[index].info for index in shown]),
        sides=[disagreements.side(*shown[:2]), disagreements.side(*shown[1::-1])],
        content=disagreements.for_script(),
        sheets=disagreements.data.sheets,
        chart=figures.inline,
        left_out=left_out(comparison, table),
        downloads={name: csv_uri(content) for name, content in downloads.items() if content is not None},
    )
    return {"compare.html": page, **figures.files()}


def _sensitivity(comparison: Comparison) -> pd.DataFrame:
    """A row for each class, and a column for each run in the ranking."""
    columns = {}
    for index in comparison.ranking:
        by_class = comparison.runs[index].metrics["by_class"]
        columns[comparison.names[index]] = {label: values["Sensitivity"] for label, values in by_class.items()}
    return pd.DataFrame(columns, index=positive_first(comparison.runs[0]).classes, dtype=float)


def _spread_over_folds(comparison: Comparison) -> list[tuple[str, dict[Any, Any]]]:
    """For each run in the ranking: each statistic's mean, std, min and max."""
    if comparison.resamples is None:
        return []
    by_run = comparison.resamples.drop(columns=["fold", "n"]).rename(columns=TITLES).groupby("run")
    names = [comparison.names[index] for index in comparison.ranking]
    spreads = (by_run.get_group(name).drop(columns="run").agg(["mean", "std", "min", "max"]) for name in names)
    return [(name, spread.to_dict()) for name, spread in zip(names, spreads, strict=True)]
