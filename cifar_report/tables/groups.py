"""The groups that the user gives, such as patients: a column of the items, or a part of their paths."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.progress import Notice
from cifar_report.tables.items import TEXT, find_column, given_name, user_columns
from cifar_report.tables.reading import key_of
from cifar_report.text import quote

NO_GROUPS = "none"

_GROUP_KEY = re.compile(r"(group|patient|subject|participant)(id|ids|no|nr|number|code|name|s)?")
_FEWEST_GROUPS = 5  # a column named "group" with fewer values holds the arms of a study


class GivenGroups(NamedTuple):
    names: pd.Series | None  # for each item; missing where it belongs to none
    source: str | None  # the column or the pattern
    notices: list[Notice]


def given_groups(items: pd.DataFrame, chosen: str | None) -> GivenGroups:
    """`chosen` is a column, a regular expression, or "none". Without it, a column named like a group is used."""
    if chosen is None:
        return _by_usual_name(items)
    if (column := find_column(items, chosen)) is not None:
        return _from_column(items, column)
    if chosen.lower() == NO_GROUPS:
        return GivenGroups(None, None, [])
    names = _from_pattern(items, chosen)
    return GivenGroups(names, chosen, [Notice(f"Groups: {names.nunique():,}, such as {quote(names.unique(), 3)}")])


def group_codes(names: pd.Series) -> NDArray[np.intp]:
    """A number from 0 for each item's group. An item without one is a group of its own."""
    codes, known = pd.factorize(names)
    codes[codes < 0] = len(known) + np.arange(np.count_nonzero(codes < 0))
    return codes


def with_groups(items: pd.DataFrame, names: pd.Series | None) -> pd.DataFrame:
    """The table with its `group` column. A user's column of that name that says the same is not kept twice."""
    if names is None:
        return items
    own = find_column(items, "group")
    return items.drop(columns=[own] if own and items[own].equals(names) else []).assign(group=names)


def _by_usual_name(items: pd.DataFrame) -> GivenGroups:
    candidates, notices = [], []
    for column in user_columns(items):
        if not (match := _GROUP_KEY.fullmatch(key_of(given_name(column)))):
            continue
        if match[1] == "group" and _holds_categories(items, column):
            text = f"The column {given_name(column)!r} looks like categories, and was not used to group the items."
            notices.append(Notice(f"{text} To use it, pass {option('group', given_name(column))}."))
        elif items[column].notna().any():
            candidates.append(column)
    if not candidates:
        return GivenGroups(None, None, notices)
    # A patient's id and name are one grouping. Where one column's groups contain the others', it is the safe one.
    coarsest = min(candidates, key=lambda column: items[column].nunique())
    if any(items.groupby(column)[coarsest].nunique().max() > 1 for column in candidates):
        raise InputError(
            f"Several columns could be the groups: {quote(map(given_name, candidates))}. "
            f"Choose one with {option('group')}."
        )
    return _from_column(items, coarsest)


def _holds_categories(items: pd.DataFrame, column: str) -> bool:
    groups_in_class = items.groupby("label", observed=True)[column].nunique()
    return items[column].nunique() < _FEWEST_GROUPS or groups_in_class.max() <= 1


def _from_column(items: pd.DataFrame, column: str) -> GivenGroups:
    source = given_name(column)
    # P01 and p01 are one patient. Joining too much is safe, and parting one is not.
    names = items[column].groupby(items[column].str.casefold(), sort=False).transform("first")
    notices = [Notice(f"Groups: {names.nunique():,}, from the column {source!r}")]
    if missing := int(names.isna().sum()):
        notices.append(Notice(f"{missing:,} items have no {source!r}, so each counts as a group of its own.", True))
    return GivenGroups(names, source, notices)


def _from_pattern(items: pd.DataFrame, pattern: str) -> pd.Series:
    """The group is what the pattern's brackets match in an item's id, or else all that it matches."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(
            f"{option('group', pattern)} is neither a column nor a regular expression ({error}). "
            r"Write one such as patient(\d+)."
        ) from error
    names = []
    for item_id in items["id"].tolist():
        if not (match := expression.search(item_id)):
            columns = quote(map(given_name, user_columns(items))) or "none"
            raise InputError(
                f"{option('group', pattern)} is no column (there are: {columns}), and as a pattern it does not "
                f"match {item_id!r}. Name a column, or a regular expression that picks the group out of every path."
            )
        names.append("/".join(filter(None, match.groups())) or match[0])
    if len(set(names)) == 1:
        raise InputError(
            f"{option('group', pattern)} finds the same group in every path: {names[0]!r}. "
            r"Let it match the part that differs, as patient(\d+) does."
        )
    return pd.Series(names, items.index, TEXT)
