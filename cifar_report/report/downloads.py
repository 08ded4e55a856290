"""The tables that a run's report offers as CSV. Those of test items are made by its script."""

from dataclasses import asdict

import pandas as pd

from cifar_report.analysis.label_audit import audit_of
from cifar_report.analysis.scoring import class_table, unanswered_items
from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs.run import Run
from cifar_report.runs.store import audit_table

MOST_ROWS = 10_000


def run_tables(run: Run, matrix: ConfusionMatrix, *, square: bool) -> dict[str, pd.DataFrame]:
    data = run.info.data
    tables = {
        "classes": class_table(run).reset_index(names="Class"),
        "confusions": matrix.most_confused(MOST_ROWS),
        "class-counts": pd.DataFrame({"class": run.classes, **data.counts}),
    }
    if square:
        tables["confusion-matrix"] = matrix.table.T.reset_index(names="Actual / Predicted", allow_duplicates=True)
    if run.history is not None:
        tables["history"] = run.history
    if run.info.training:
        tables["layers"] = pd.DataFrame(map(asdict, run.info.training.layers))
    if folds := run.metrics.get("folds"):
        tables["folds"] = pd.DataFrame(folds["each"], dtype=float).T.reset_index(names="fold")
    if "slices" in run.metrics:
        tables["slices"] = _slice_table(run)
    twins = [(test, *twin) for test, twin in data.leaks.pairs().items()] if data.leaks else []
    faults = {
        "audit": audit_table(audit_of(run)),
        "twins": pd.DataFrame(twins, columns=["test", "train", "relation"]),
        "unanswered": unanswered_items(run)[["id"]],
        "blank": pd.DataFrame({"id": data.blank}),
        "broken": pd.DataFrame(data.broken, columns=["id", "problem"]),
    }
    return tables | {name: table.head(MOST_ROWS) for name, table in faults.items() if len(table)}


def _slice_table(run: Run) -> pd.DataFrame:
    rows = []
    for column, slices in run.metrics["slices"].items():
        for value, each in slices.items():
            row = {"column": column, "value": value, "n": each["n"]}
            for name, figure in each["statistics"].items():
                row |= {name: figure["value"], f"{name}_lower": figure["lower"], f"{name}_upper": figure["upper"]}
            rows.append(row)
    return pd.DataFrame(rows)
