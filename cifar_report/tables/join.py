"""The one join of two tables: by id, never by position."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.text import quote

Ids = NDArray[Any]
Rows = NDArray[np.intp]


def find_rows(ids: Ids, among: Ids) -> Rows:
    """Where each id stands among unique others, or -1."""
    if np.array_equal(ids, among):
        return np.arange(len(ids))
    return pd.Index(among, dtype=object).get_indexer(pd.Index(ids, dtype=object))


def join_by_id(left: Ids, right: Ids, names: tuple[str, str], way_out: str, what: str = "items") -> Rows:
    """For each id of `left`, its row in `right`. Both must hold the same ids, each once.

    `names` are the two tables' names, and `way_out` ends the message that says what does not match.
    """
    for ids, name in zip((left, right), names, strict=True):
        require_unique(ids, name)
    rows = find_rows(left, right)
    if len(left) == len(right) and (rows >= 0).all():
        return rows
    unmatched = (left[rows < 0], right[find_rows(right, left) < 0])
    differences = [
        f"only {name} has {len(ids):,} ({quote(ids, 3)})"
        for name, ids in zip(names, unmatched, strict=True)
        if len(ids)
    ]
    raise InputError(f"{names[0]} and {names[1]} have different {what}: {'; '.join(differences)}. {way_out}")


def require_unique(ids: Ids, name: str) -> None:
    index = pd.Index(ids, dtype=object)
    if not index.is_unique:
        repeated = index[index.duplicated()].unique()
        raise InputError(f"{name} has more than one row with the id {quote(repeated, 3)}. Give each item its own id.")
