"""Reads another program's predictions: a table or an .npy file, with the truth in it or beside it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count, class_list
from cifar_report.labels.codes import encode
from cifar_report.labels.spelling import sort_names, unify_spelling
from cifar_report.predictions import columns as named
from cifar_report.predictions.scores import check_score_count
from cifar_report.tables.decoding import read_text
from cifar_report.tables.reading import GAPS, Column, check_rows, key_of, read_table
from cifar_report.tables.roles import ID_KEYS, PREDICTED_KEYS, TRUTH_KEYS

_NUMPY_SAVE = "Save the scores and the labels with numpy.save, one file each, and name the second with --truth."
_WAYS_OUT = {
    **dict.fromkeys((".pt", ".pth", ".pkl", ".pickle", ".npz"), _NUMPY_SAVE),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "Save the data frame with write.csv."),
    **dict.fromkeys((".json", ".jsonl"), "Save a CSV with the columns actual and predicted."),
}


@dataclass
class Found:
    """What a file holds, before it is checked and matched up."""

    truth: pd.Categorical
    predicted: pd.Categorical | None = None
    scores: NDArray[Any] | None = None  # (n, columns)
    score_classes: list[str] | None = None  # from the columns' names; for one column, the class it is named for
    id_columns: list[Column] = field(default_factory=list)  # the likeliest first
    taken: list[str] = field(default_factory=list)  # which columns were used, in words


def find_predictions(
    path: Path, truth: str | Path | None, predicted: str | None, scores: str | None, classes: list[str] | None
) -> Found:
    if way_out := _WAYS_OUT.get(path.suffix.lower()):
        raise InputError(f"{path} is not a text table or an .npy file. {way_out}")
    if path.suffix.lower() != ".npy":
        return _from_table(path, truth, predicted, scores, classes)
    if truth is None:
        raise InputError(f"{path} holds no true labels. Name their file with --truth labels.npy.")
    array, found = _read_array(path), Found(read_labels(Path(truth)))
    columns = array.reshape(len(array), -1)
    whole = array.dtype.kind != "f" or (columns.shape[1] == 1 and not np.nan_to_num(array % 1).any())
    if columns.shape[1] == 1 and whole:
        found.predicted = _labels_of_array(array, path)
    elif array.dtype.kind in "biuf":
        check_score_count(*columns.shape)
        found.scores = np.array(columns, np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)
    else:
        raise InputError(f"{path} holds rows of {array.dtype}. Save labels, or a row of scores for each item.")
    _check_lengths(found.truth, len(array), path)
    return found


def read_classes(given: Any) -> list[str]:
    """A list, a file with a name on each line, or names with commas between them."""
    if isinstance(given, str | Path):
        text = str(given) if "," in str(given) and not is_file(given) else read_text(Path(given)).text
        lines = [line for line in text.splitlines() if line.strip()]
        given = [name.strip().strip('"') for name in (lines[0].split(",") if len(lines) == 1 else lines)]
    classes = class_list(str(name) for name in given if str(name))
    if len(classes) < 2:
        raise InputError("--classes must name at least two classes, one a line.")
    return classes


def read_labels(path: Path) -> pd.Categorical:
    if path.suffix.lower() == ".npy":
        return _labels_of_array(_read_array(path), path)
    columns = read_table(
        path, lambda cells: any(key_of(c) in {*TRUTH_KEYS, "x"} for c in cells), lambda _: True
    ).columns
    columns = [column for column in columns if len(columns) == 1 or column.key not in ID_KEYS]
    column = columns[0] if len(columns) == 1 else named.find_labels(columns, TRUTH_KEYS, None, "--truth")
    if column is None:
        raise InputError(f"Cannot tell the labels in {path}. Keep one column, or head it 'label'.")
    return _labels_of_column(column)


def _from_table(
    path: Path, truth: str | Path | None, predicted: str | None, scores: str | None, classes: list[str] | None
) -> Found:
    keys = TRUTH_KEYS | PREDICTED_KEYS | {key_of(str(name)) for name in (truth, predicted) if name}
    columns = read_table(
        path, lambda cells: any(key_of(cell) in keys for cell in cells), _is_score_row, classes or ()
    ).columns
    columns = [part for column in columns for part in named.unpack_scores(column)]
    if truth is not None and all(column.name != str(truth) for column in columns) and is_file(truth):
        truth_column, found = None, Found(read_labels(Path(truth)))
        _check_lengths(found.truth, len(columns[0].cells), path)
    else:
        others = [column for column in columns if column.name != predicted]
        truth_column = named.find_labels(others, TRUTH_KEYS, None if truth is None else str(truth), "--truth")
        if truth_column is None:
            raise InputError(
                f"Cannot tell the true labels among the columns {named.listing(columns)}. "
                "Name them with --truth, or add a header row such as actual,predicted."
            )
        found = Found(_labels_of_column(truth_column), taken=[f"truth from {truth_column.name!r}"])
    rest = [column for column in columns if column is not truth_column]
    label_column = named.find_labels(rest, PREDICTED_KEYS, predicted, "--predicted")
    if label_column is not None and label_column.has_fractions and len(found.truth.categories) <= 2:
        scores, label_column = label_column.name, None
    if label_column is not None:
        found.predicted = _labels_of_column(label_column)
        found.taken.append(f"predictions from {label_column.name!r}")
        rest = [column for column in rest if column is not label_column]
    labels = found.truth.categories.difference(GAPS)
    in_truth = sort_names(unify_spelling([dict.fromkeys(labels, 1)]).values())
    group = named.find_scores(_score_candidates(rest, classes), classes or in_truth, scores)
    if classes and (group is None or group.classes is None):  # the columns may be named like the labels' numbers
        group = named.find_scores(rest, in_truth, scores)
    if group is not None:
        check_score_count(len(found.truth), len(group.columns))
        found.scores = np.column_stack([column.numbers for column in group.columns if column.numbers is not None])
        single = len(group.columns) == 1 and named.class_in_name(group.columns[0], in_truth)
        found.score_classes = [single] if single else group.classes
        found.taken.append(f"scores from {named.listing(group.columns)}")
        rest = [column for column in rest if all(column is not taken for taken in group.columns)]
    elif label_column is None:
        raise InputError(
            f"Cannot tell the predictions among the columns {named.listing(columns)}. "
            "Name the labels with --predicted, or the scores with --scores."
        )
    found.id_columns = sorted((c for c in rest if c.key in ID_KEYS), key=lambda c: ID_KEYS.index(c.key))
    return found


def _score_candidates(columns: list[Column], classes: list[str] | None) -> list[Column]:
    """Where every listed class has a column of its very name, no other column is a score."""
    exact = [column for column in columns if column.name in (classes or ())]
    return exact if classes and len(exact) == len(classes) else columns


def _is_score_row(cells: list[str]) -> bool:
    return Column("", pa.array(cells, pa.large_string())).has_fractions


def is_file(name: Any) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # too long to be a path
        return False


def _check_lengths(truth: pd.Categorical, count: int, path: Path) -> None:
    if len(truth) != count:
        raise InputError(f"{path} has {count:,} rows, but --truth has {len(truth):,} labels. They must pair up.")


def _labels_of_column(column: Column) -> pd.Categorical:
    coded = pc.dictionary_encode(column.texts())
    if not len(coded.dictionary):
        raise InputError(f"Column {column.name!r} is empty. Fill it in, or name another column.")
    try:
        check_class_count(len(coded.dictionary))
    except InputError as error:
        raise InputError(f"Column {column.name!r}: {error}") from None
    if column.has_fractions and len(coded.dictionary) > max(10, len(coded) / 2):
        raise InputError(f"Column {column.name!r} holds scores, not classes. Name the labels' column instead.")
    return pd.Categorical.from_codes(pc.fill_null(coded.indices, -1).to_numpy(), coded.dictionary.to_pylist())


def _labels_of_array(array: NDArray[Any], path: Path) -> pd.Categorical:
    coded = encode(np.asarray(array), path.name)
    names = [str(value) for value in coded.values]
    return pd.Categorical.from_codes(coded.codes.astype(np.int32), names).remove_unused_categories()


def _read_array(path: Path) -> NDArray[Any]:
    """Mapped, so that its size is known before it is read."""
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from error
    except Exception as error:  # NumPy parses the header with Python's tokenizer, which has errors of its own
        raise InputError(
            f"{path} is no .npy file of plain numbers or text ({error}). Save it with numpy.save."
        ) from error
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biufUS":
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}. Give a label or a row for each item.")
    check_rows(len(array), path)
    return array
