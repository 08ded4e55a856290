"""Every statistic of one set of predictions, as metrics.json holds them."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics.matrix import confusion_matrix
from cifar_report.metrics.probabilities import brier_score, calibration_error, log_loss, top_k_accuracy
from cifar_report.metrics.roc import auc


def summarize(
    actual: NDArray[Any],
    predicted: NDArray[Any],
    probabilities: NDArray[Any] | None,
    classes: list[str],
    positive: str | None = None,
) -> dict[str, Any]:
    """`actual` and `predicted` are positions in `classes`, as are the columns of `probabilities`."""
    truth, guesses = (pd.Categorical.from_codes(codes, pd.Index(classes)) for codes in (actual, predicted))
    summary = confusion_matrix(truth, guesses, positive=positive).to_dict()
    del summary["table"]  # a million numbers at 1,000 classes, and predictions.csv holds the same
    if probabilities is not None:
        areas = auc(actual, probabilities).set_axis(classes)
        summary["probabilities"] = {
            "log_loss": log_loss(actual, probabilities),
            "brier_score": brier_score(actual, probabilities),
            "calibration_error": calibration_error(actual, probabilities),
            "top_k_accuracy": {str(k): top_k_accuracy(actual, probabilities, k=k) for k in (2, 5) if k < len(classes)},
            "macro_auc": float(areas["AUC"].mean()),
            "by_class": areas.to_dict("index"),
        }
    return summary
