"""The report of one run."""

from itertools import islice
from typing import Any

import numpy as np

from cifar_report import metrics
from cifar_report.analysis import sentences
from cifar_report.analysis.advice import is_cifar
from cifar_report.analysis.findings import find
from cifar_report.analysis.scoring import TITLES, class_table, estimate
from cifar_report.analysis.two_classes import cut_in_use, cut_table, positive_first
from cifar_report.analysis.weakness import MOST_CLASSES_PRINTED, taken_for
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.recipe.catalogue import PUBLISHED
from cifar_report.report import downloads
from cifar_report.report.audit_section import audit_section
from cifar_report.report.figures import charts, curves, style, subgroups
from cifar_report.report.heatmap import heatmap
from cifar_report.report.html import csv_uri, render
from cifar_report.report.pictures import image_uri
from cifar_report.report.run_items import RIGHT_IMAGES_A_CELL, RunItems
from cifar_report.report.settings_text import settings_of
from cifar_report.runs.run import Run

_LIMITS = {
    "cell": RIGHT_IMAGES_A_CELL,
    "chart": style.MAX_CHART_ROWS,
    "slice_charts": subgroups.MOST_SLICE_CHARTS,
    "curve": curves.CURVE_ITEMS,
    "printout": MOST_CLASSES_PRINTED,
    "folds": 200,
    "twins": 100,
    "files": 1_000,
    "download": downloads.MOST_ROWS,
}
_LANDMARKS = ("r-baseline", "cnn-augmented", "medium-article", "r-tuned", "inception", "resnet56")


def render_report(stored: Run) -> dict[str, bytes]:
    """report.html and the figures, by their names in the run folder."""
    run = positive_first(stored)
    matrix, items = run.confusion_matrix, RunItems(run)
    figures = style.Figures(charts.run_charts(run, matrix))
    has_few_classes = len(run.classes) <= _LIMITS["printout"]
    tables = downloads.run_tables(run, matrix, square=has_few_classes)
    if len(run.classes) == 2 and figures.inline("roc"):
        tables["cuts"] = cut_table(run)
    ensemble = run.info.ensemble
    page = render(
        "report.html",
        scripts=("report", "cut"),
        run=run,
        info=run.info,
        training=run.info.training,
        classes=run.classes,
        positive=run.metrics["positive"],
        overall=run.metrics["overall"],
        scores=run.metrics.get("probabilities"),
        accuracy=estimate(run.metrics, "accuracy"),
        by_class=class_table(run).to_dict("index"),
        taken_for=taken_for(matrix),
        titles=TITLES,
        about_ids=sentences.about_ids(run),
        is_cifar=is_cifar(run),
        cut=cut_in_use(run) if len(run.classes) == 2 else None,
        unit_square=curves.UNIT_SQUARE,
        about_threshold=sentences.about_threshold(run),
        about_folds=sentences.about_folds(run),
        about_best_member=ensemble and ensemble.against_best and sentences.about_best_member(ensemble.against_best),
        twins=_twins(run),
        audit=audit_section(run),
        findings=find(run, matrix),
        standing=_standing(run),
        heatmap=heatmap(matrix),
        confusions=_confusions(run, items),
        printout=stored.confusion_matrix.to_text("everything") if has_few_classes else None,
        items=items,
        content=items.for_script(),
        sheets=items.data.sheets,
        grids=items.grids(),
        samples=_samples(run),
        coverage=_coverage(run),
        settings=settings_of(run.info),
        chart=figures.inline,
        tables=tables,
        downloads={name: csv_uri(table) for name, table in tables.items()},
        limits=_LIMITS,
    )
    return {"report.html": page, **figures.files()}


def _standing(run: Run) -> list[tuple[float, str, bool]]:
    """(accuracy, what, whether it is this run), the best first."""
    if run.info.data.benchmark != "cifar10":
        return []
    recipe = run.info.training.recipe if run.info.training else None
    others = [(*result, False) for name, result in PUBLISHED.items() if name in (*_LANDMARKS, recipe)]
    return sorted([(run.accuracy, "This run", True), *others], reverse=True)


def _confusions(run: Run, items: RunItems) -> list[dict[str, Any]]:
    pairs = []
    for pair in run.metrics["most_confused"]:
        cell = run.classes.index(pair["actual"]), run.classes.index(pair["predicted"])
        pairs.append({**pair, "cell": cell, "examples": items.examples(*cell, count=4)})
    return pairs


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


def _twins(run: Run) -> dict[str, Any]:
    """How many test items had a twin in training, and the first pairs; the very first with the pictures of both."""
    pairs = run.info.data.leaks.pairs() if run.info.data.leaks else {}
    pictured = [] if run.images is None or run.images.leaks is None else list(run.images.leaks)
    first = []
    for place, (test, (train, relation)) in enumerate(islice(pairs.items(), _LIMITS["twins"])):
        pictures = [image_uri(image) for image in pictured[place]] if place < len(pictured) else []
        first.append({"test": test, "train": train, "relation": relation, "pictures": pictures})
    return {"total": len(pairs), "first": first}


def _coverage(run: Run) -> list[dict[str, float]]:
    if run.test.probabilities is None:
        return []
    curve = metrics.coverage_curve(run.test.actual, run.test.probabilities, predicted=run.test.predicted)
    reached = [(bar, curve[curve["threshold"] >= bar]) for bar in (0, 0.5, 0.8, 0.9, 0.99)]
    return [{**rows.iloc[-1].to_dict(), "threshold": bar} for bar, rows in reached if len(rows)]
