"""Rows that are not test items: totals under the table, training rows, and counts of items."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.predictions.columns import PREDICTED_KEYS, TRUTH_KEYS
from cifar_report.predictions.evidence import sample_labels
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column, key_of
from cifar_report.tables.roles import SPLIT_KEYS, split_named
from cifar_report.text import quote

_LAST_ROWS = 12
_SUMMARY_KEY = re.compile(
    r"(grand|overall|macro|micro|weighted|balanced|total|mean|test)?"
    r"(total|sum|count|mean|average|avg|median|std|overall|accuracy|acc|correct|errors?|precision|recall|f1(score)?|"
    r"sensitivity|specificity|kappa|auc)"
)
_FLAG_KEYS = {  # the split of the rows that are marked, and of the others
    **dict.fromkeys(("isvalid", "isval", "isvalidation"), ("validation", "train")),
    "istest": ("test", "train"),
    **dict.fromkeys(("istrain", "istraining"), ("train", "test")),
}
_RUN_KEYS = ("model", "modelname", "classifier", "learner", "learnerid", "method", "epoch", "seed", "run")


def without_summary_rows(sheet: Sheet, label_names: Collection[str]) -> Sheet:
    """Leave out totals and statistics that a spreadsheet has under its items."""
    keys = {*TRUTH_KEYS, *PREDICTED_KEYS, *map(key_of, label_names)}
    labels = [column for column in sheet.columns if column.key in keys and not column.take([0]).has_fractions]
    if sheet.is_ours or not labels:
        return sheet
    last_rows = range(max(len(sheet) - _LAST_ROWS, 2), len(sheet))
    summaries = [row for row in last_rows if _is_summary(sheet, labels, row)]
    if not summaries:
        return sheet
    titles = [next(filter(None, _cells(sheet.columns, row))) for row in summaries]
    sheet.say(f"Left out the summary under the table in {sheet.name}: {quote(titles)}.")
    return sheet.take(np.setdiff1d(np.arange(len(sheet)), summaries))


def _is_summary(sheet: Sheet, labels: list[Column], row: int) -> bool:
    cells = list(filter(None, _cells(labels, row)))
    words = [cell for cell in cells if _as_column(cell).numbers is None]
    numbers = [cell for cell in cells if cell not in words]
    if len(words) > 1:
        return False
    has_title = any(_SUMMARY_KEY.fullmatch(key_of(cell)) for cell in _cells([*sheet.columns[:2], *labels], row))
    # In any language, a word beside a rate is no pair of labels.
    if not (has_title or (words and any(_as_column(number).has_fractions for number in numbers))):
        return False
    uses = Counter(_uses(labels, cells))
    is_new = [uses[cell] == cells.count(cell) for cell in words or numbers]
    has_scores = any(column.name.endswith(word) and column not in labels for word in words for column in sheet.columns)
    return (any(is_new) or not cells) and not has_scores


def _uses(labels: list[Column], cells: list[str]) -> list[str]:
    wanted = pa.array(cells, pa.large_string())
    return [cell for column in labels for cell in column.texts().filter(pc.is_in(column.texts(), wanted)).to_pylist()]


def _cells(columns: list[Column], row: int) -> list[str]:
    return [column.take([row]).texts()[0].as_py() or "" for column in columns]


def _as_column(cell: str) -> Column:
    return Column("", pa.array([cell], pa.large_string()))


def only_held_out(sheet: Sheet) -> Sheet:
    """Where a column gives each row's split, keep the test rows; failing those, the validation rows."""
    assert sheet.truth is not None
    classes = set(sample_labels(sheet.truth))
    for column in (*sheet.beside_truth, *sheet.columns):
        if not (splits := _splits_in(column, classes)):
            continue
        answered = pc.unique(column.texts().filter(sheet.rows >= 0)).drop_null().to_pylist()
        present = {splits[value] for value in answered}
        wanted = next((split for split in ("test", None, "validation") if split in present), "train")
        if wanted == "train":
            sheet.warn(f"The column {column.name!r} says that these are training items, which flatter a model.")
        values = [value for value, split in splits.items() if split == wanted]
        is_kept = pc.is_in(column.texts(), pa.array(values, pa.large_string())).to_numpy(False)
        if is_kept.all() or not is_kept.any():
            continue
        sheet.say(
            f"Scored the {is_kept.sum():,} rows whose {column.name!r} is {quote(values)}, "
            f"and left out the other {np.sum(~is_kept):,}."
        )
        return sheet.take(np.flatnonzero(is_kept))
    return sheet


def _splits_in(column: Column, classes: set[str]) -> dict[str, str | None]:
    """The split that each value stands for, if this is a column of splits. None for a name such as "holdout"."""
    if column.key in _FLAG_KEYS:
        marked, unmarked = _FLAG_KEYS[column.key]
        values = column.coded.dictionary.to_pylist()
        return {value: marked if value.lower() in ("1", "1.0", "true", "yes") else unmarked for value in values}
    if column.name.startswith("user_") or column.numbers is not None:
        return {}
    is_named = column.key in (*SPLIT_KEYS, "phase", "stage", "dataset")
    sample = set(sample_labels(column)) - {""}
    if sample & classes or not (is_named or all(map(split_named, sample))):
        return {}
    splits = {value: split_named(value, anywhere=True) for value in column.coded.dictionary.to_pylist()}
    return splits if any(splits.values()) else {}


def refuse_pooled_runs(sheet: Sheet, actual: NDArray[np.int32]) -> None:
    """Without ids, several models' answers for the same items would pass for more items."""
    for column in sheet.columns:
        if column.key not in _RUN_KEYS:
            continue
        runs = pd.Series(actual).groupby(pc.fill_null(column.coded.indices, -1).to_numpy())
        if 1 < runs.ngroups <= len(actual) / 10 and len({labels.to_numpy().tobytes() for _, labels in runs}) == 1:
            raise InputError(
                f"{sheet.name} lists the same true labels for each of {runs.ngroups} values of {column.name!r}. "
                "Keep the rows of one; or, if they are different items, add an id column."
            )
