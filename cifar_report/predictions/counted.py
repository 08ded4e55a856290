"""Tables in which a row stands for many items, such as R's as.data.frame(table(...))."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.predictions.identity import is_counter
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column, check_rows

_COUNT_KEYS = ("freq", "frequency", "count", "counts", "n")


def find_counts(sheet: Sheet, actual: NDArray[np.int32], predicted: NDArray[np.int32]) -> NDArray[np.intp] | None:
    """How many items each row stands for, or None if each is one."""
    spare = [column for column in sheet.columns if not is_counter(column)]
    pairs = pd.DataFrame({"actual": actual, "predicted": predicted})
    is_every_pair = len(pairs) == pairs["actual"].nunique() ** 2 and not pairs.duplicated().any()
    names_items = sheet.is_from_r or (sheet.ids is not None and not is_counter(sheet.ids))
    if names_items and not is_every_pair:
        return None
    columns = [column for column in spare if column.key in _COUNT_KEYS]
    if not columns and is_every_pair and not names_items:
        columns = [column for column in spare if _looks_like_counts(column)]
    if len(columns) != 1:
        return None
    (column,) = columns
    # Counted rows differ in their labels, or in a factor by which they were counted.
    factors = [other for other in (*spare, sheet.folds) if other and other is not column and not other.has_fractions]
    for place, factor in enumerate(factors):
        if len(factor.coded.dictionary) <= len(sheet) / 2:
            pairs[str(place)] = pc.fill_null(factor.coded.indices, -1).to_numpy()
    if pairs.duplicated().any():
        sheet.warn(f"Each row was read as one item, and {column.name!r} as no count, since rows repeat their labels.")
        return None
    counts = _whole_numbers(column)
    check_rows(int(counts.sum()), f"With its counts, {sheet.name}")
    sheet.use(column, role="counts of items")
    return counts.astype(np.intp)


def _looks_like_counts(column: Column) -> bool:
    """Whole numbers that are too far apart to number the rows."""
    numbers = column.numbers
    if numbers is None or column.has_fractions or not np.isfinite(numbers).all():
        return False
    return bool(numbers.min() >= 0 and np.ptp(numbers) >= len(numbers))


def _whole_numbers(column: Column) -> NDArray[np.float64]:
    if column.numbers is None:
        cell = column.first_text()
    else:
        is_count = (column.numbers >= 0) & (column.numbers < 2**53) & (np.floor(column.numbers) == column.numbers)
        if is_count.all():
            return column.numbers
        cell = column.texts()[int(np.argmin(is_count))].as_py() or ""
    raise InputError(
        f"The column {column.name!r} seems to count items, but has {cell!r}. "
        "Give a whole number in each row; or, if each row is one item, add an id column."
    )
