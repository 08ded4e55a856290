"""Numbers that only look like a score for each class: top-k scores, top-k classes, or a confusion matrix."""

import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.predictions.evidence import are_sorted, differ_within_rows, sample_rows, share_among
from cifar_report.predictions.score_columns import Scores
from cifar_report.predictions.scores import sum_to
from cifar_report.predictions.sheet import Sheet


def checked_scores(
    sheet: Sheet, scores: Scores, truth: pd.Categorical, known_labels: set[str], *, has_answers: bool
) -> Scores | None:
    """The scores, unless their content shows that they are something else."""
    values = scores.values[sample_rows(len(scores.values))]
    values = values[np.isfinite(values).all(axis=1)]
    width = values.shape[1]
    if width == 1 or not len(values):
        return scores
    is_named = scores.classes is not None and not all(map(str.isdigit, scores.classes))
    many_classes = max(width, len(truth.categories)) > 2
    if not is_named and not sheet.is_ours and many_classes and len(values) >= 10 and are_sorted(values):
        if has_answers:
            sheet.say("The scores were not used, as they are sorted by rank and not by class.")
            return None
        raise InputError(
            "Every row of scores falls from its highest to its lowest, so they are sorted by rank and not by class. "
            "Save a score for each class, or add a column headed 'predicted'."
        )
    if has_answers or (values % 1).any() or values.min() < 0 or values.max() <= 1 or sum_to(values, 100).all():
        return scores
    if is_named and len(truth) <= width and not pd.Index(truth).has_duplicates:
        raise InputError(
            f"{sheet.name} looks like a confusion matrix. Give a row for each cell, headed actual,predicted,count."
        )
    are_labels = share_among(values.astype(int).astype(str).ravel(), known_labels) > 0.5
    if not is_named and are_labels and len(values) >= 10 and differ_within_rows(values):
        raise InputError(
            f"The rows of {sheet.name} seem to list each item's likeliest classes, and not their scores. "
            "Keep only the first choice, or add a header row such as file,top1,top2."
        )
    return scores
