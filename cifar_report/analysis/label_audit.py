"""Tells likely wrong labels from a model's own mistakes.

A model errs where it is unsure, but a wrong label can hit any item. So the mistakes among its surest answers show
how many labels are wrong, and the rest show how good a judge it is.
"""

import numpy as np

from cifar_report.analysis.selection import probability_of
from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Run
from cifar_report.runs.schema import Audit, AuditEntry

_MIN_ITEMS = 50
# What the model must reach if all labels were right.
_MIN_ACCURACY = 0.92
_MIN_MEAN_SENSITIVITY = 0.88
_MAX_WRONG_LABELS = 0.15  # more sure mistakes than this are put down to the model
_MIN_MARGIN = 0.45  # of another class over the label, as a share of a right answer's usual lead


def audit_of(run: Run) -> Audit:
    """The stored audit; or else that of the scored items."""
    return run.info.audit or with_bad_files(audit_labels(run.test, run.classes), run)


def with_bad_files(audit: Audit, run: Run) -> Audit:
    data = run.info.data
    audit.entries += [AuditEntry(name, "blank", None, "Replace or remove it: all one colour") for name in data.blank]
    audit.entries += [AuditEntry(name, "broken", None, f"Replace or remove it: {why}") for name, why in data.broken]
    return audit


def audit_labels(held_out: Predictions, classes: list[str]) -> Audit:
    """`held_out` are predictions for items that the model did not train on."""
    if held_out.probabilities is None or len(held_out.ids) < _MIN_ITEMS:
        return Audit([], labels_judged=0, too_weak=False)
    likeliest = held_out.probabilities.argmax(axis=1)
    is_right = likeliest == held_out.actual
    top = probability_of(held_out, likeliest)
    lead = _log(top) - _log(np.partition(held_out.probabilities, -2, axis=1)[:, -2])
    margin = _log(top) - _log(probability_of(held_out, held_out.actual))

    is_sure = lead >= np.median(lead)
    if _is_too_weak(held_out.actual, is_right, is_sure):
        return Audit([], len(is_right), too_weak=True)

    rows = np.flatnonzero(margin > _MIN_MARGIN * np.median(lead[is_right]))
    wrong_labels = (np.count_nonzero(~is_right[is_sure]) + 2) / is_sure.mean()  # at most about this many
    rows = rows[np.argsort(-margin[rows], kind="stable")][: round(2 * wrong_labels)]
    entries = [
        AuditEntry(held_out.ids[row], "label", round(float(top[row]), 4), classes[likeliest[row]]) for row in rows
    ]
    return Audit(entries, len(is_right), too_weak=False)


def _is_too_weak(actual: np.ndarray, is_right: np.ndarray, is_sure: np.ndarray) -> bool:
    if is_sure.mean() > 0.9:  # scores that are nearly all alike, such as 0 and 1, cannot show the sure answers
        return True
    sure_errors = 1 - is_right[is_sure].mean()
    standard_error = np.sqrt(sure_errors * (1 - sure_errors) / is_sure.sum())
    right_labels = 1 - np.clip(sure_errors - 1.5 * standard_error, 0, _MAX_WRONG_LABELS)
    counts = np.bincount(actual)
    sensitivities = np.bincount(actual, is_right)[counts > 0] / counts[counts > 0]
    return is_right.mean() < _MIN_ACCURACY * right_labels or sensitivities.mean() < _MIN_MEAN_SENSITIVITY * right_labels


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-30))
