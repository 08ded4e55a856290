"""The table of items that every reader ends in: id, label, split, and the user's other columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.privacy import LOCATION, public_ids
from cifar_report.tables.reading import key_of
from cifar_report.text import quote

SPLITS = ("train", "validation", "test")
OWN_COLUMNS = ("id", "label", "split", "fold", "group")
TEXT = pd.StringDtype("pyarrow")

Texts: TypeAlias = Sequence[str | None] | NDArray[Any] | pa.Array

_RESERVED = (*OWN_COLUMNS, "actual", "predicted")  # the last two are predictions.csv's
_USER_PREFIX = "user_"


def item_table(
    ids: Texts, labels: pd.Categorical, *, splits: Texts | None = None, columns: Mapping[str, Texts] | None = None
) -> pd.DataFrame:
    """A row for each item.

    `ids` are unique. The categories of `labels` are the classes, in order. `splits` holds a name from SPLITS
    where the data gives one. The user's other `columns` are kept as text, behind "user_" if we use their name.
    """
    split_codes = np.full(len(labels), -1) if splits is None else pd.Index(SPLITS).get_indexer(pd.Index(splits))
    table = {
        "id": _public_text(ids),
        "label": labels,
        "split": pd.Categorical.from_codes(split_codes, pd.Index(SPLITS)),
    }
    for name, values in (columns or {}).items():
        free_name = name
        while free_name in _RESERVED or free_name in table or free_name.startswith("p_"):
            free_name = _USER_PREFIX + free_name
        table[free_name] = _public_text(values)
    return pd.DataFrame(table, copy=False)


def ids_of(items: pd.DataFrame) -> NDArray[np.object_]:
    return items["id"].to_numpy(object)


def labels_of(items: pd.DataFrame) -> NDArray[np.int32]:
    """Positions in the classes."""
    return items["label"].cat.codes.to_numpy(np.int32)


def user_columns(items: pd.DataFrame) -> list[str]:
    return [name for name in items.columns if name not in OWN_COLUMNS]


def given_name(column: str) -> str:
    """A user's column as their file named it."""
    unprefixed = column.removeprefix(_USER_PREFIX)
    return unprefixed if unprefixed in _RESERVED or unprefixed.startswith("p_") else column


def find_column(items: pd.DataFrame, name: str) -> str | None:
    """The user's column of that name, whatever its case and punctuation."""
    columns = user_columns(items)
    exact = [column for column in columns if name in (column, given_name(column))]
    alike = [column for column in columns if key_of(name) and key_of(given_name(column)) == key_of(name)]
    return next(iter(exact or alike), None)


def require_column(items: pd.DataFrame, name: str, keyword: str) -> str:
    if (column := find_column(items, name)) is not None:
        return column
    others = quote(map(given_name, user_columns(items)))
    way_out = f"Choose one of {others}." if others else "Add it to the table, or list the images in a manifest."
    raise InputError(f"{option(keyword)} names {name!r}, which is no spare column of the data. {way_out}")


def _public_text(values: Texts) -> Any:
    if isinstance(values, np.ndarray):
        values = values.astype(object, copy=False)  # pyarrow 18 cannot take NumPy's fixed-width text
    texts = pa.array(values, pa.large_string(), from_pandas=True)
    if pc.any(pc.match_substring_regex(texts, LOCATION)).as_py():
        public = pa.array(public_ids(pc.fill_null(texts, "").to_pylist()), pa.large_string())
        texts = pc.if_else(pc.is_null(texts), None, public)
    return pd.array(texts, TEXT)
