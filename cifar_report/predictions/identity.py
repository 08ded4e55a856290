"""Finds the column that tells the items apart, and their image files."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column, key_of
from cifar_report.tables.roles import ID_KEYS, PATH_KEYS, has_image_suffix
from cifar_report.text import quote

_COUNTER_KEYS = ("index", "idx", "row", "unnamed0", "")  # what pandas and R call their numbering of rows
_ID_NAME = re.compile(r"(?i:(^|[\W_])(ids?|uu?id|f?name|file|path|url)$)|[a-z](Id|ID|Name)$")
_GROUP_WORDS = re.compile(r"group|patient|subject|participant")


class Identity(NamedTuple):
    ids: pa.Array  # text; an id may yet repeat
    are_real: bool  # if not, they only number the rows


def names_ids(name: str) -> bool:
    return bool(name) and (key_of(name) in ID_KEYS or _ID_NAME.search(name) is not None)


def id_candidates(columns: list[Column]) -> list[Column]:
    """The columns that may hold ids, the likeliest first. Those that only number the rows come last."""
    usual = sorted((c for c in columns if c.key in ID_KEYS), key=lambda column: ID_KEYS.index(column.key))
    others = [c for c in columns if c.key not in ID_KEYS and _may_be_ids(c) and c.is_unique]
    filled = [column for column in (*usual, *others) if _is_filled(column) and not _holds_scores(column)]
    return sorted(filled, key=lambda column: column.key in _COUNTER_KEYS)


def is_counter(column: Column) -> bool:
    """Whether it is a table's own index. That names the items only if it was kept from a larger table."""
    return column.key in _COUNTER_KEYS and column.numbers is not None


def counts_rows(column: Column) -> bool:
    """Whether it runs 0, 1, 2 or 1, 2, 3, perhaps starting again as in tables joined end to end."""
    if not is_counter(column):
        return False
    numbers = np.asarray(column.numbers)
    steps_on = (np.diff(numbers) == 1) | (numbers[1:] == numbers[0])
    return bool(numbers[0] in (0, 1) and steps_on.all())


def identify(sheet: Sheet, *, may_repeat: bool) -> Identity:
    """Each row's id. Ids that repeat are handed on as they are, for the caller to resolve or refuse."""
    candidates = id_candidates(sheet.spare_columns)
    real = [column for column in candidates if not counts_rows(column)]
    unique = [column for column in real if column.is_unique]
    named = [column for column in real if may_repeat or not is_counter(column)]
    if named and not any(column in named for column in unique):
        unique = []  # an index is no stand-in for an id that repeats
    column = sheet.ids or next(iter(unique or named), None)
    sheet.use(*(other for other in candidates if other not in real or not other.name))
    if column is not None:
        sheet.ids = column
        sheet.use(column, role="ids")
        return Identity(complete_ids(column, sheet.name), are_real=True)
    nearly_ids = [c for c in sheet.spare_columns if _may_be_ids(c) and len(c.coded.dictionary) > 0.9 * len(sheet)]
    if repeating := [column for column in (*nearly_ids, *candidates[:1]) if not column.is_unique]:
        texts = pd.Index(repeating[0].texts().to_numpy(False))
        sheet.warn(
            f"The column {repeating[0].name!r} repeats {quote(texts[texts.duplicated()].unique(), 3)}, so the items "
            "were numbered by their rows instead. To compare runs, give each item its own id."
        )
    if candidates and candidates[0].is_unique:
        return Identity(candidates[0].texts(), are_real=False)
    return Identity(pc.cast(pa.array(sheet.rows), pa.large_string()), are_real=False)


def complete_ids(column: Column, source: str) -> pa.Array:
    ids = column.texts()
    if ids.null_count:
        row = pc.index(pc.is_null(ids), True).as_py() + 1
        raise InputError(f"Data row {row} of {source} has no {column.name!r}. Give each item its own id.")
    return ids


def image_paths(sheet: Sheet) -> NDArray[np.object_]:
    """Each row's image file, as the table names it."""
    for columns in (sheet.columns, sheet.beside_truth):
        if found := [column for column in columns if column.key in PATH_KEYS or _names_images(column)]:
            break
    found = [column for column in found if column.key == "path"] or found
    if len(found) != 1:
        raise InputError(
            f"{option('image_root')} needs one column of file names, and found {len(found)}. Head just one 'path'."
        )
    return pc.replace_substring(pc.fill_null(found[0].texts(), ""), "\\", "/").to_numpy(False)


def _may_be_ids(column: Column) -> bool:
    return (names_ids(column.name) or _names_images(column)) and not _GROUP_WORDS.search(column.key)


def _names_images(column: Column) -> bool:
    return has_image_suffix(str(column.cells[0].as_py()).strip())


def _is_filled(column: Column) -> bool:
    return column.texts().null_count < len(column.cells)


def _holds_scores(column: Column) -> bool:
    return column.key in _COUNTER_KEYS and column.has_fractions
