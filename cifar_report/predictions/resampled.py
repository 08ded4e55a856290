"""Resampled predictions, from caret's savePredictions, tidymodels' collect_predictions, or a column of folds."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.labels.spelling import sort_names
from cifar_report.metrics import auc
from cifar_report.predictions.record import Predictions
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.join import Rows
from cifar_report.tables.reading import Column
from cifar_report.text import quote

_ITEM_NAMES = ("rowIndex", ".row", "row_ids")  # caret, tidymodels, mlr3
_FOLD_KEYS = ("fold", "folds", "kfold", "cvfold", "foldid", "resample")
_REPEAT_KEYS = ("repeat", "rep", "repetition")
_ON_TRAINING_ITEMS = ("Apparent", "AllData")  # what a bootstrap adds for its .632 estimate


def claim_resampling(sheet: Sheet) -> Sheet:
    """Put the resamples' names in `sheet.folds`, and R's numbers for the items in `sheet.ids`."""
    by_name = {column.name: column for column in sheet.columns}
    item = next((by_name[name] for name in _ITEM_NAMES if name in by_name), None)
    parts = [column for column in sheet.columns if column.key in _FOLD_KEYS and not column.has_fractions][:1]
    if parts and not sheet.is_ours:
        parts += [column for column in sheet.columns if column.key in _REPEAT_KEYS][:1]
    if item is not None and not sheet.is_ours:
        sheet.ids = sheet.ids or item
        sheet.is_from_r = True
        names = {".row": ("id", "id2"), "row_ids": ("iteration",)}.get(item.name, ())
        parts = parts or [by_name[name] for name in names if name in by_name]
    if not parts or any(column.texts().filter(sheet.rows >= 0).null_count for column in parts):
        return sheet
    names = pc.binary_join_element_wise(*(column.texts() for column in parts), pa.scalar(".", pa.large_string()))
    folds = Column(parts[0].name, names)
    if len(folds.coded.dictionary) > 1 or sheet.is_from_r:
        sheet.folds = folds
        sheet.use(*parts, role="resamples")
    is_training = pc.is_in(names, pa.array(_ON_TRAINING_ITEMS, names.type)).to_numpy(False)
    if is_training.any() and not is_training.all():
        sheet.say(f"Left out the {is_training.sum():,} rows that a model predicted for its own training items.")
        return sheet.take(np.flatnonzero(~is_training))
    return sheet


def fold_labels(sheet: Sheet) -> pd.Categorical | None:
    """Each row's resample, with the names in sorted order."""
    if sheet.folds is None:
        return None
    names = sheet.folds.coded.dictionary.to_pylist()
    folds = pd.Categorical.from_codes(pc.fill_null(sheet.folds.coded.indices, -1).to_numpy(), names)
    return folds.reorder_categories(sort_names(names))


def choose_model(sheet: Sheet, rows: Rows, answers: Predictions, folds: NDArray[Any]) -> Rows:
    """Which of the answers are the best tuning value's. `rows` are their rows in the sheet.

    caret's train chooses by the mean over the resamples: of accuracy, or of the AUC with twoClassSummary.
    """
    slots = pd.DataFrame({"item": answers.ids, "fold": folds}).groupby(["item", "fold"]).ngroup().to_numpy()
    everything = np.arange(len(rows))
    if slots.max() + 1 == len(rows):
        return everything
    models_at_most = np.bincount(slots).max()
    values = {}
    for column in sheet.columns:
        texts = pd.Series(pc.fill_null(column.texts().take(rows), "NA").to_numpy(False))
        if texts.nunique() <= models_at_most and texts.groupby(slots).nunique().max() > 1:
            values[column] = column.name + " = " + texts
    if not values:
        return everything
    first, *others = values.values()
    models = first.str.cat(others, sep=", ") if others else first
    in_model = pd.Series(everything).groupby(models, sort=False)
    if models_at_most != in_model.ngroups:
        return everything  # the columns do not explain the repeats, which the caller refuses

    if np.bincount(folds).max() <= models_at_most:  # leave-one-out is judged on all items at once
        folds = np.zeros_like(folds)
    parts = {str(name): members.to_numpy() for name, members in in_model}
    accuracies = pd.Series({name: _mean_accuracy(answers.take(part), folds[part]) for name, part in parts.items()})
    areas = pd.Series({name: _mean_auc(answers.take(part), folds[part]) for name, part in parts.items()})
    measure, means = ("AUC", areas) if areas.notna().all() else ("accuracy", accuracies)
    best = str(means.idxmax())
    text = (
        f"Of the {len(parts)} models in {sheet.name}, took the one with {best}, which has the best mean {measure} over "
        f"the resamples ({means[best]:.3f}). Choosing on these same folds flatters it a little."
    )
    if tied := [name for name in means.index if name != best and np.isclose(means[name], means[best], 0, 1e-12)]:
        text += f" It ties with {quote(tied, 3)}, and caret would take the simplest."
    if accuracies[best] < accuracies.max():
        text += f" By accuracy, {accuracies.idxmax()} would win. For another model, keep only its rows."
    sheet.say(text)
    sheet.use(*values)
    return parts[best]


def _mean_accuracy(answers: Predictions, folds: NDArray[Any]) -> float:
    return float(pd.Series(answers.right).groupby(folds).mean().mean())


def _mean_auc(answers: Predictions, folds: NDArray[Any]) -> float:
    """NaN unless there are scores for two classes. Folds that lack a class are passed over, as in caret."""
    if answers.probabilities is None or answers.probabilities.shape[1] != 2:
        return np.nan
    parts = [(answers.actual[rows], answers.probabilities[rows, 0]) for rows in rows_by_fold(folds).values()]
    areas = [auc(actual, score, positive=0)["AUC"] for actual, score in parts if np.ptp(actual)]
    return float(np.mean(areas)) if areas else np.nan


def rows_by_fold(folds: NDArray[Any]) -> dict[int, Rows]:
    """The rows of each fold's number, in the order of those numbers."""
    order = np.argsort(folds, kind="stable")
    numbers, starts = np.unique(folds[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
