"""Turns labels of any common shape and type into small integer codes, quickly."""

from array import array as typed_array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count, plain
from cifar_report.text import quote

CHUNK = 32_768  # rows at a time, so that the intermediate arrays stay in the processor's cache
SUM_TOLERANCE = 0.05  # wide enough for probabilities that were rounded to two decimals or stored in 16 bits
_DIRECT_CODES = 1_024  # integers below this are their own codes


@dataclass
class Coded:
    """Item i has the label `values[codes[i]]`, or none if its code is -1. Some values may not occur."""

    codes: NDArray[Any]
    values: Sequence[Any]
    declared: bool = False  # the values and their order were stated, as a factor's levels are
    by_position: bool = False  # the values are only the numbers of unnamed columns


def encode(labels: Any, argument: str, classes: list[Any] | None = None) -> Coded:
    """Code a label vector, a label column, or rows of one-hot values or scores."""
    if isinstance(labels, pd.DataFrame):
        if labels.shape[1] == 1:
            return encode(labels.iloc[:, 0], argument, classes)
        return _encode_rows(labels.to_numpy(), argument, column_names(labels) or classes)
    if isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype):
        categorical = pd.Categorical(labels) if not isinstance(labels, pd.Categorical) else labels
        check_class_count(len(categorical.categories))
        return Coded(categorical.codes, [plain(v) for v in categorical.categories.tolist()], declared=True)
    if isinstance(labels, pd.Series | pd.Index) and not isinstance(labels.dtype, np.dtype):
        return _encode_by_hash(labels, argument, classes)
    array = _as_array(labels, argument)
    if array.ndim == 2:
        if array.shape[1] != 1:
            return _encode_rows(array, argument, classes)
        array = array[:, 0]
    if array.dtype.kind == "b":
        return Coded(array.view(np.uint8), [False, True])
    if array.dtype.kind in "iu" and len(array) and array.min() >= 0 and (top := array.max()) < _DIRECT_CODES:
        return Coded(array, range(int(top) + 1))
    if array.dtype.kind == "S":
        array = np.strings.decode(array, "utf-8", "replace")
    if array.dtype.kind == "U" and array.size and (coded := _encode_fixed_width(array)):
        return coded
    return _encode_by_hash(array, argument, classes)


def column_names(table: Any) -> list[Any] | None:
    """A DataFrame's own column names; None for an array, or for pandas's default numbering."""
    if not isinstance(table, pd.DataFrame) or table.columns.equals(pd.RangeIndex(table.shape[1])):
        return None
    return [plain(name) for name in table.columns]


def _as_array(labels: Any, argument: str) -> NDArray[Any]:
    if hasattr(labels, "toarray"):  # OneHotEncoder's sparse rows
        labels = labels.toarray()
    if isinstance(labels, list) and labels and type(labels[0]) is int:
        with suppress(TypeError, OverflowError):  # the quickest way, if all the others are integers too
            return np.asarray(typed_array("q", labels))
    try:
        # As objects, or NumPy would turn the 1 in [1, "a"] into "1".
        flat = isinstance(labels, list | tuple) and len(labels) > 0 and np.ndim(labels[0]) == 0
        array = np.fromiter(labels, object, len(labels)) if flat else np.asarray(labels)
        if array.dtype.kind == "U" and isinstance(labels, list | tuple):
            array = np.asarray(labels, dtype=object)
    except ValueError as error:
        raise InputError(f"{argument} has rows of different lengths. Give one label an item.") from error
    if array.ndim not in (1, 2):
        raise InputError(
            f"{argument} must hold one label or one row for each item; "
            f"got {type(labels).__name__} of shape {array.shape}."
        )
    return array


def _encode_fixed_width(array: NDArray[Any]) -> Coded | None:
    """Code NumPy text without making a Python string of each item. None if two labels hash alike."""
    characters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
    weights = np.cumprod(np.full(characters.shape[1], 2_654_435_761, np.uint32), dtype=np.uint32)
    codes, hashes = pd.factorize(np.einsum("ij,j->i", characters, weights), size_hint=1024)
    check_class_count(len(hashes))
    examples = np.empty(len(hashes), np.intp)
    known = np.zeros((len(hashes), characters.shape[1]), np.uint32)
    seen = 0
    for start in range(0, len(codes), CHUNK):
        part = codes[start : start + CHUNK]
        if (top := part.max() + 1) > seen:  # codes are given out in order, so a higher one is a new label
            examples[seen:top] = start + np.unique(part, return_index=True)[1][seen - top :]
            known[seen:top], seen = characters[examples[seen:top]], top
        if not np.array_equal(known.take(part, 0), characters[start : start + CHUNK]):
            return None
    return Coded(codes, array[examples].tolist())


def _encode_by_hash(labels: Any, argument: str, classes: list[Any] | None) -> Coded:
    try:
        codes, uniques = pd.factorize(labels)
    except TypeError as error:
        raise InputError(f"{argument} holds values that cannot be labels ({error}).") from error
    first_values = [plain(value) for value in uniques[:1000].tolist()]
    if classes is None and (scores := [value for value in first_values if isinstance(value, float)]):
        raise InputError(
            f"{argument} holds scores such as {scores[0]:.4g}, not classes. Turn them into classes first, "
            "as with `scores > 0.5`; or, if they are classes, list them in labels=."
        )
    check_class_count(len(uniques))
    return Coded(codes, first_values + [plain(value) for value in uniques[1000:].tolist()])


def _encode_rows(rows: NDArray[Any], argument: str, classes: list[Any] | None) -> Coded:
    rows = numeric_rows(rows, argument)
    width = rows.shape[1]
    check_class_count(width)
    if classes is not None and len(classes) != width:
        raise InputError(f"{argument} has {width} columns, but labels= names {len(classes)} classes.")
    codes = rows.argmax(axis=1)
    top = np.take_along_axis(rows, codes[:, None], axis=1)[:, 0]  # NaN where the row has one
    if (top == 1).all() and ((rows == 0) | (rows == 1)).all() and (rows.sum(axis=1) > 1).any():
        raise InputError(f"{argument} marks several classes in one row. Each item must have one class.")
    codes[np.isnan(top) | ~rows.any(axis=1)] = -1
    return Coded(codes, classes or range(width), declared=True, by_position=classes is None)


def numeric_rows(rows: Any, argument: str) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
        array = array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{argument} must hold only numbers ({error}).") from error
    if array.ndim == 2 and array.shape[1] == 0:
        raise InputError(f"{argument} has no columns. Give one for each class.")
    return array


def kind_of(values: Sequence[Any], argument: str) -> str | None:
    """Labels of different kinds can never match, so a mix is a mistake."""
    examples = {type(value): value for value in values}
    kinds = {
        "text" if issubclass(kind, str) else "numbers" if issubclass(kind, Real) else kind.__name__: value
        for kind, value in examples.items()
    }
    if len(kinds) > 1:
        raise InputError(f"{argument} mixes {' and '.join(kinds)}: {quote(kinds.values())}. Use one kind.")
    return next(iter(kinds), None)


def are_probabilities(scores: NDArray[Any]) -> bool:
    return bool(scores.min() >= 0 and np.abs(np.einsum("ij->i", scores) - 1).max() <= SUM_TOLERANCE)
