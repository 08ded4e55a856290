"""Finds the true labels: a column, one-hot columns, or a file or array of their own."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions import columns as named
from cifar_report.predictions.evidence import sample_labels, share_among
from cifar_report.predictions.files import is_file, load_sheet
from cifar_report.predictions.identity import id_candidates, names_ids
from cifar_report.predictions.pairing import pair
from cifar_report.predictions.ranked import unpack_lists
from cifar_report.predictions.rows import without_summary_rows
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column, key_of


def with_truth(sheet: Sheet, truth: Any, predicted: str | None, classes: list[str], encoding: str | None) -> Sheet:
    """The sheet with its `truth`. The argument is a column's name, a file, labels in memory, or None."""
    is_name = isinstance(truth, str | Path)
    if is_name and (any(column.name == str(truth) for column in sheet.columns) or not _means_file(truth, sheet)):
        _take(sheet, named.chosen_column(sheet.columns, str(truth), "truth"))
        sheet.truth_was_chosen = True
    elif truth is not None:
        return pair(sheet, _read_apart(Path(truth) if is_name else truth, sheet, classes, encoding))
    else:
        _find_within(sheet, predicted)
    return sheet


def _means_file(truth: str | Path, sheet: Sheet) -> bool:
    return is_file(truth) or isinstance(truth, Path) or not any(column.name for column in sheet.columns)


def _take(sheet: Sheet, column: Column) -> None:
    sheet.truth = column
    sheet.use(column, role="truth")


def _find_within(sheet: Sheet, predicted: str | None) -> None:
    if sheet.matrix is not None or sheet.bare_column:
        raise InputError(f"There are no true labels in {sheet.name}. Give them with {option('truth')}.")
    columns = [column for column in sheet.columns if column.name != predicted]
    by_name = named.with_keys(columns, ["actual"] if sheet.is_ours else named.TRUTH_KEYS)
    if column := named.only_one(by_name, [column for column in columns if column not in by_name], "truth"):
        return _take(sheet, column)
    by_prefix = defaultdict(list)
    for column in filter(_is_binary, columns):
        by_prefix[re.split(r"[\W_]", column.name.removeprefix("y_"))[0].casefold()].append(column)
    if one_hot := [group for prefix, group in by_prefix.items() if prefix in named.TRUTH_KEYS and len(group) > 1]:
        return _take_one_hot(sheet, one_hot[0])
    if column := named.only_one(_beside_predictions(sheet, predicted), [], "truth"):
        return _take(sheet, column)
    raise InputError(
        f"Cannot tell the true labels among the columns {named.listing(sheet.columns)}. "
        f"Name their column or file with {option('truth')}, or add a header row such as actual,predicted."
    )


def _beside_predictions(sheet: Sheet, predicted: str | None) -> list[Column]:
    """R and PyCaret name the truth for the outcome, such as Species. It holds the predictions' classes."""
    if predicted is not None:
        answers = [named.chosen_column(sheet.columns, predicted, "predicted")]
    else:
        answers = named.with_keys(sheet.columns, named.PREDICTED_KEYS)
    others = [c for c in sheet.columns if c not in answers and not named.MODEL_WORDS.search(c.key)]
    if answers:
        return named.holding_classes(others, answers[0])
    scored = {c.name.removeprefix(".pred_").casefold() for c in sheet.columns if c.name.startswith(".pred_")}
    return [column for column in others if scored and share_among(sample_labels(column), scored) == 1]


def _read_apart(source: Any, predictions: Sheet, classes: list[str], encoding: str | None) -> Sheet:
    headings = {column.name for column in predictions.columns if not column.key.isdigit()} - {""}

    def is_header(cells: list[str]) -> bool:
        if any(key_of(cell) in named.TRUTH_KEYS or cell == "x" for cell in cells):  # R heads a vector "x"
            return True
        return len(cells) > 1 and (cells == ["", "0"] or names_ids(cells[0]) or len(headings & set(cells)) > 1)

    sheet = load_sheet(
        source, "the truth", is_header=is_header, is_data=lambda _: True, classes=classes, encoding=encoding
    )
    unpack_lists(sheet)
    sheet = without_summary_rows(sheet, [])
    if sheet.matrix is not None:
        sheet.truth = _from_one_hot(sheet.matrix, [str(number) for number in range(sheet.matrix.shape[1])], sheet.name)
    else:
        _find_apart(sheet, predictions)
    return sheet


def _find_apart(sheet: Sheet, predictions: Sheet) -> None:
    if sheet.bare_column:
        return _take(sheet, sheet.bare_column)
    unnamed = [column for column in sheet.columns if not column.name]
    if len(unnamed) == len(sheet.columns) > 1:  # without a header, ids stand first
        ids = [column for column in unnamed[:1] if not _is_binary(column)]
    else:
        ids = [column for column in id_candidates(sheet.columns) if column.name or len(sheet.columns) > 2]
    columns = [column for column in sheet.columns if column not in ids]
    if len(columns) == 2 and not columns[0].name and columns[1].name:  # behind R's row names, or pandas's index
        columns = columns[1:]
    if len(columns) == 1:
        return _take(sheet, columns[0])
    if column := named.only_one(named.with_keys(columns, named.TRUTH_KEYS), predictions.columns, "truth"):
        return _take(sheet, column)
    # A solution's columns are named as the submission's are.
    headings = tuple(column.name for column in predictions.columns)
    alike = [c for c in columns if c.name and any(heading.endswith(c.name) for heading in headings)]
    alike = [column for column in alike if not column.is_unique] or alike
    if len(alike) == 1 and not alike[0].has_fractions:
        return _take(sheet, alike[0])
    if len(binary := list(filter(_is_binary, alike or columns))) > 1:
        return _take_one_hot(sheet, binary)
    raise InputError(
        f"Cannot tell the labels among the columns {named.listing(sheet.columns)} of {sheet.name}. Head them 'label'."
    )


def _is_binary(column: Column) -> bool:
    if column.numbers is None:
        return set(sample_labels(column)) <= {"true", "false"}  # as pandas.get_dummies writes
    return not column.has_fractions and bool(np.isin(column.numbers, (0, 1)).all())


def _take_one_hot(sheet: Sheet, columns: list[Column]) -> None:
    shared = os.path.commonprefix([column.name for column in columns])  # noqa: RUF071
    prefix = re.sub(r"[^\W_]*$", "", shared)
    classes = [column.name.removeprefix(prefix) or str(number) for number, column in enumerate(columns)]
    marks = [column.numbers if column.numbers is not None else _is_true(column) for column in columns]
    sheet.truth = _from_one_hot(np.column_stack(marks), classes, sheet.name)
    sheet.use(*columns, role="truth")


def _is_true(column: Column) -> NDArray[np.bool_]:
    return np.strings.lower(column.texts().to_numpy(False).astype(str)) == "true"


def _from_one_hot(marks: NDArray[Any], classes: list[str], source: str) -> Column:
    """A row without a mark has no label."""
    marks = np.nan_to_num(marks)
    if (several := (marks == 1).sum(axis=1) > 1).any():
        raise InputError(
            f"Data row {np.argmax(several) + 1} of {source} marks several classes. "
            "Give each item one, in a column headed 'label'."
        )
    if marks.min() < 0 or marks.max() > 1:
        raise InputError(f"The rows of {source} are not one-hot. Give one label for each item.")
    codes = pa.array(marks.argmax(axis=1), mask=~marks.any(axis=1))
    return Column("", pa.array(classes, pa.large_string()).take(codes), classes)
