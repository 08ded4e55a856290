"""All that metrics.json holds: a run's statistics, and those of its folds, its slices and its unleaked items."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report import metrics
from cifar_report.analysis.slices import slice_rows
from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Run
from cifar_report.tables.items import ids_of, labels_of
from cifar_report.tables.join import find_rows

Summary = dict[str, Any]

TITLES = {
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
}

# Where each statistic stands in a summary, by the name that rules and "limits" give it. None stands for the class.
OVERALL = {
    "accuracy": ("overall", "Accuracy"),
    "kappa": ("overall", "Kappa"),
    "matthews_correlation": ("matthews_correlation",),
    "log_loss": ("probabilities", "log_loss"),
    "brier_score": ("probabilities", "brier_score"),
    "calibration_error": ("probabilities", "calibration_error"),
    "top_2_accuracy": ("probabilities", "top_k_accuracy", "2"),
    "top_5_accuracy": ("probabilities", "top_k_accuracy", "5"),
    "auc": ("probabilities", "macro_auc"),
}
BY_CLASS = {
    "sensitivity": ("by_class", None, "Sensitivity"),
    "specificity": ("by_class", None, "Specificity"),
    "pos_pred_value": ("by_class", None, "Pos Pred Value"),
    "neg_pred_value": ("by_class", None, "Neg Pred Value"),
    "precision": ("by_class", None, "Precision"),
    "recall": ("by_class", None, "Recall"),
    "f1": ("by_class", None, "F1"),
    "balanced_accuracy": ("by_class", None, "Balanced Accuracy"),
    "auc": ("probabilities", "by_class", None, "AUC"),
}


def estimate(summary: Summary, name: str, label: str | None = None) -> dict[str, float]:
    """A statistic's `value`, and its `lower` and `upper` 95% limits. NaN where undefined."""
    value: Any = summary
    for key in OVERALL[name] if label is None else BY_CLASS[name]:
        value = value.get(label if key is None else key) if value else None
    limits = summary["limits"]["overall"] if label is None else summary["limits"]["by_class"].get(label, {})
    numbers = np.array([value, *limits.get(name, (None, None))], float)
    return dict(zip(("value", "lower", "upper"), numbers.tolist(), strict=True))


def score_run(run: Run) -> Summary:
    summary = _summarize(run, run.test, run.test_groups)
    if threshold := run.info.threshold:
        summary["threshold"] = vars(threshold)
    if run.resamples:
        summary["folds"] = _folds(run)
    if run.info.settings.by:
        summary["slices"] = {
            column: {value: _of_rows(run, rows) for value, rows in slice_rows(run.test_items, column).items()}
            for column in run.info.settings.by
        }
    if run.info.data.leaks and (leaked := run.info.data.leaks.pairs()):
        clean = np.flatnonzero(~pd.Index(run.test.ids).isin(list(leaked)))
        summary["without_leaks"] = _of_rows(run, clean) if len(clean) else {"n": 0}
    if unanswered := len(unanswered_items(run)):
        summary["unanswered"] = unanswered
    return summary


def unanswered_items(run: Run) -> pd.DataFrame:
    """The test items that have a true label but no prediction."""
    in_test = run.items[run.items["split"] == "test"]
    if len(in_test) <= len(run.test.ids):
        return in_test.iloc[:0]
    return in_test[find_rows(ids_of(in_test), run.test.ids) < 0]


def with_unanswered_as_mistakes(run: Run) -> Summary:
    """Each is given the other class; or, among several classes, one that no item has. Its true class scores 0."""
    missing, test = unanswered_items(run), run.test
    actual, count = labels_of(missing), len(run.classes)
    classes = run.classes if count == 2 else [*run.classes, " ".join(["none of", *run.classes])]
    predicted = 1 - actual if count == 2 else np.full(len(actual), count)
    probabilities = None
    if test.probabilities is not None:
        wrong = np.arange(len(classes)) != actual[:, None]
        answered = np.pad(test.probabilities, ((0, 0), (0, len(classes) - count)))
        probabilities = np.vstack([answered, wrong / (len(classes) - 1)])
    return metrics.summarize(
        np.append(test.actual, actual),
        np.append(test.predicted, predicted),
        probabilities,
        classes,
        run.info.positive,
        groups=run.groups_of(np.append(test.ids, ids_of(missing))),
    )


def _summarize(run: Run, predictions: Predictions, groups: NDArray[Any] | None) -> Summary:
    actual, predicted, probabilities = predictions.actual, predictions.predicted, predictions.probabilities
    return metrics.summarize(actual, predicted, probabilities, run.classes, run.info.positive, groups=groups)


def _main_statistics(summary: Summary) -> dict[str, dict[str, float]]:
    """Those of TITLES that apply: with two classes, also the positive one's."""
    chosen = {name: estimate(summary, name) for name in ("accuracy", "kappa")}
    if (positive := summary["positive"]) is not None:
        chosen |= {name: estimate(summary, name, positive) for name in ("sensitivity", "specificity")}
    if "probabilities" in summary:
        chosen["auc"] = estimate(summary, "auc", positive)
    return chosen


def _of_rows(run: Run, rows: NDArray[np.intp]) -> Summary:
    summary = _summarize(run, run.test.take(rows), None if run.test_groups is None else run.test_groups[rows])
    return {"n": len(rows), "groups": summary["limits"]["groups"], "statistics": _main_statistics(summary)}


def _folds(run: Run) -> Summary:
    """Each resample's statistics, and their mean and standard deviation, as caret's `train` gives them."""
    each = {}
    for name, predictions in run.resamples.items():
        statistics = _main_statistics(_summarize(run, predictions, None))
        each[name] = {"n": len(predictions.ids), **{key: values["value"] for key, values in statistics.items()}}
    table = pd.DataFrame(each.values()).drop(columns="n")
    return {"count": len(each), "mean": table.mean().to_dict(), "sd": table.std().to_dict(), "each": each}


def class_table(run: Run) -> pd.DataFrame:
    """Each class's statistics under caret's names, with the limits that allow for groups."""
    table = pd.DataFrame(run.metrics["by_class"], dtype=float).T
    names = ["sensitivity", "specificity", "pos_pred_value", "neg_pred_value"]
    if "probabilities" in run.metrics:
        table = table.join(pd.DataFrame(run.metrics["probabilities"]["by_class"], dtype=float).T)
        names.append("auc")
    for name in names:
        limits = np.array([run.metrics["limits"]["by_class"][label][name] for label in run.classes], float)
        table[[f"{BY_CLASS[name][-1]} Lower", f"{BY_CLASS[name][-1]} Upper"]] = limits
    return table.drop(columns="AUC Variance") if run.metrics["limits"]["groups"] and "auc" in names else table
