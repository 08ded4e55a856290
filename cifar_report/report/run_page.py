"""The report of one run."""

from dataclasses import asdict
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from cifar_report import metrics
from cifar_report.analysis import sentences
from cifar_report.analysis.findings import find
from cifar_report.analysis.scoring import TITLES, class_table, estimate
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.recipe.catalogue import PUBLISHED
from cifar_report.report import cards
from cifar_report.report.figures import charts, curves, style
from cifar_report.report.heatmap import heatmap
from cifar_report.report.html import csv_uri, render
from cifar_report.report.pictures import image_uri
from cifar_report.runs.run import Run

_PRINTOUT_CLASSES = 100
_LISTED_MISTAKES = 5_000
_LISTED_LEAKS = 10_000
_LISTED_FOLDS = 200
_LANDMARKS = ("r-baseline", "cnn-augmented", "medium-article", "r-tuned", "inception", "resnet56")


def render_report(run: Run) -> dict[str, bytes]:
    """report.html and the figures, by their names in the run folder."""
    matrix, shown = run.confusion_matrix, cards.Items(run)
    figures = style.Figures(charts.run_charts(run, matrix))
    small = len(run.classes) <= _PRINTOUT_CLASSES
    mistakes = _mistakes(run, shown)
    page = render(
        "report.html",
        scripts=("report.js",),
        run=run,
        info=run.info,
        training=run.info.training,
        classes=run.classes,
        overall=run.metrics["overall"],
        scores=run.metrics.get("probabilities"),
        accuracy=estimate(run.metrics, "accuracy"),
        by_class=class_table(run).to_dict("index"),
        titles=TITLES,
        about_threshold=sentences.about_threshold(run),
        about_folds=sentences.about_folds(run),
        leaks=_leaks(run),
        findings=find(run, matrix),
        standing=_standing(run),
        heatmap=heatmap(matrix),
        confusions=_confusions(run, shown),
        printout=matrix.to_text("everything") if small else None,
        items=shown,
        sheets=shown.sheets,
        grids=shown.grids(),
        mistakes=mistakes,
        samples=_samples(run),
        coverage=_coverage(run),
        settings=flattened(run.info.settings.given()),
        chart=figures.inline,
        downloads={
            name: csv_uri(table)
            for name, table in (_tables(run, matrix, square=small) | {"mistakes": mistakes}).items()
        },
        limits={
            "cell": cards.IMAGES_A_CELL,
            "chart": style.MAX_CHART_ROWS,
            "curve": curves.CURVE_ITEMS,
            "printout": _PRINTOUT_CLASSES,
            "folds": _LISTED_FOLDS,
        },
    )
    return {
        "report.html": page,
        **figures.files(),
    }


def flattened(settings: dict[str, Any]) -> dict[str, str]:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            parts = (
                f"{k} ({shown(v)})" if isinstance(v, dict) else k if v is True else f"{k} {shown(v)}"
                for k, v in value.items()
                if v
            )
            return ", ".join(parts).replace("_", " ") or "none"
        if isinstance(value, list):
            return "/".join(map(shown, value))
        return (
            {True: "yes", False: "no"}[value]
            if isinstance(value, bool)
            else f"{value:g}"
            if isinstance(value, float)
            else str(value)
        )

    return {name.replace("_", " "): shown(value) for name, value in settings.items() if value is not None}


def _standing(run: Run) -> list[tuple[float, str, bool]]:
    """(accuracy, what, whether it is this run), the best first."""
    if run.info.data.benchmark != "cifar10":
        return []
    recipe = run.info.training.recipe if run.info.training else None
    others = [(*result, False) for name, result in PUBLISHED.items() if name in (*_LANDMARKS, recipe)]
    return sorted([(run.accuracy, "This run", True), *others], reverse=True)


def _confusions(run: Run, shown: cards.Items) -> list[dict[str, Any]]:
    pairs = []
    for pair in run.metrics["most_confused"]:
        cell = run.classes.index(pair["actual"]), run.classes.index(pair["predicted"])
        pairs.append({**pair, "cell": cell, "examples": shown.examples(*cell, count=4)})
    return pairs


def _mistakes(run: Run, shown: cards.Items) -> pd.DataFrame:
    test, names = run.test, np.array(run.classes, object)
    rows = shown.listed[(test.actual != test.predicted)[shown.listed]][:_LISTED_MISTAKES]
    return pd.DataFrame(
        {"id": test.ids[rows], "actual": names[test.actual[rows]], "predicted": names[test.predicted[rows]]}
    )


def _samples(run: Run) -> dict[str, list[tuple[str, str]]]:
    """Grids of (picture, class)."""
    if run.images is None or run.images.train is None or run.images.train_labels is None:
        return {}
    grids = {"original": run.images.train, "augmented": run.images.augmented}
    if run.info.training and run.info.training.grayscale and np.ptp(run.images.train, axis=3).any():
        grids["gray"] = to_grayscale(run.images.train)
    names = [run.classes[label] for label in run.images.train_labels]
    return {
        kind: list(zip(map(image_uri, grid), names, strict=True)) for kind, grid in grids.items() if grid is not None
    }


def _leaks(run: Run) -> list[dict[str, Any]]:
    """Each test item that had a twin in training; the first ones with the pictures of both."""
    pairs = run.info.data.leaks.pairs() if run.info.data.leaks else {}
    pictured = [] if run.images is None or run.images.leaks is None else list(run.images.leaks)
    return [
        {"test": test, "train": train, "relation": relation, "pictures": None if both is None else map(image_uri, both)}
        for (test, (train, relation)), both in zip_longest(pairs.items(), pictured)
    ]


def _slice_table(run: Run) -> pd.DataFrame:
    rows = []
    for column, slices in run.metrics["slices"].items():
        for value, each in slices.items():
            row = {"column": column, "value": value, "n": each["n"]}
            for name, figure in each["statistics"].items():
                row |= {name: figure["value"], f"{name}_lower": figure["lower"], f"{name}_upper": figure["upper"]}
            rows.append(row)
    return pd.DataFrame(rows)


def _coverage(run: Run) -> list[dict[str, float]]:
    if run.test.probabilities is None:
        return []
    curve = metrics.coverage_curve(run.test.actual, run.test.probabilities, predicted=run.test.predicted)
    reached = [(bar, curve[curve["threshold"] >= bar]) for bar in (0, 0.5, 0.8, 0.9, 0.99)]
    return [{**rows.iloc[-1].to_dict(), "threshold": bar} for bar, rows in reached if len(rows)]


def _tables(run: Run, matrix: metrics.ConfusionMatrix, *, square: bool) -> dict[str, pd.DataFrame]:
    tables = {
        "classes": class_table(run).reset_index(names="Class"),
        "confusions": matrix.most_confused(10_000),
        "class-counts": pd.DataFrame({"class": run.classes, **run.info.data.counts}),
    }
    if square:
        tables["confusion-matrix"] = matrix.table.T.reset_index(names="Actual / Predicted", allow_duplicates=True)
    if run.history is not None:
        tables["history"] = run.history
    if run.info.training:
        tables["layers"] = pd.DataFrame(map(asdict, run.info.training.layers))
    if leaks := _leaks(run):
        tables["twins"] = pd.DataFrame(leaks[:_LISTED_LEAKS]).drop(columns="pictures")
    if folds := run.metrics.get("folds"):
        tables["folds"] = pd.DataFrame(folds["each"], dtype=float).T.reset_index(names="fold")
    if "slices" in run.metrics:
        tables["slices"] = _slice_table(run)
    return tables
