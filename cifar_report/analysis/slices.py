"""Subgroups of the scored items, by the values of a column."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.spelling import sort_names, unify_spelling
from cifar_report.tables.items import find_column, require_column

MAX_SLICES = 200
_MAX_NUMBERS = 12  # a column with more distinct numbers is a measurement, and is cut into quarters
_MISSING = "(missing)"


def slice_rows(items: pd.DataFrame, name: str) -> dict[str, NDArray[np.intp]]:
    """The rows of each value of a column, or of each quarter of a measurement."""
    is_group = name == "group" and "group" in items and find_column(items, name) is None
    values = items["group" if is_group else require_column(items, name, "by")]
    codes, distinct = pd.factorize(values)
    numbers = pd.to_numeric(pd.Series(distinct).str.replace(",", "."), errors="coerce").to_numpy(float, na_value=np.nan)
    if len(distinct) > _MAX_NUMBERS and np.isfinite(numbers).all():
        names, order = _quarters(numbers, codes[codes >= 0])
    elif len(distinct) > MAX_SLICES:
        raise InputError(
            f"{option('by', name)} has {len(distinct):,} values, and the limit is {MAX_SLICES}. "
            f"Name a column of categories; for patients and the like, use {option('group')}."
        )
    else:
        spelling = unify_spelling([values.value_counts().to_dict()])
        names = [spelling[value] for value in distinct]
        order = sort_names(names)
    slice_of = pd.Index([*order, None], dtype=object).get_indexer(pd.Index([*names, None], dtype=object))[codes]
    rows = pd.Series(slice_of).groupby(slice_of).indices
    return {[*order, _MISSING][index]: np.asarray(rows[index]) for index in sorted(rows)}


def _quarters(numbers: NDArray[np.float64], codes: NDArray[np.intp]) -> tuple[list[str], list[str]]:
    """A name for each distinct number, and the names in order."""
    quarter = np.searchsorted(np.quantile(numbers[codes], [0.25, 0.5, 0.75]), numbers)
    names = {each: f"{numbers[quarter == each].min():g} to {numbers[quarter == each].max():g}" for each in set(quarter)}
    return [names[each] for each in quarter], [names[each] for each in sorted(names)]
