"""Finds the columns of a predictions table by their usual names. It never guesses between two."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count
from cifar_report.labels.codes import are_probabilities
from cifar_report.tables.reading import Column, key_of
from cifar_report.tables.roles import ID_KEYS
from cifar_report.text import quote

_SCORE_KEY = re.compile(
    r"y?(p|pr|prob|probs|proba|probability|score|scores|logit|logits|pred|prediction)(pos|positive)?"
)
_LIST_KEY = re.compile(r"y?(prob|logit|score|softmax|output|pred)")
_LIST = re.compile(r"\s*(tensor\(|array\()?\[\s*-?\d+[.e]")
_NUMBERED = re.compile(r"(.*?)(\d+)\W*")


class ScoreColumns(NamedTuple):
    columns: list[Column]
    classes: list[str] | None  # None: the names do not tell


def listing(columns: Sequence[Column]) -> str:
    return quote((column.name for column in columns), 20)


def find_labels(columns: list[Column], keys: Collection[str], chosen: str | None, flag: str) -> Column | None:
    if chosen is not None:
        found = [column for column in columns if column.name == chosen]
        found = found or [column for column in columns if column.key == key_of(chosen)]
        if not found:
            raise InputError(f"{flag} names {chosen!r}, which is no column. The columns are {listing(columns)}.")
    else:
        found = [column for column in columns if column.key in keys and not column.has_fractions]
    if len(found) > 1:
        way_out = f"Choose one with {flag}." if len({c.name for c in found}) > 1 else "Rename all but one."
        raise InputError(f"Several columns could be the {flag[2:]} labels: {listing(found)}. {way_out}")
    return next(iter(found), None)


def unpack_scores(column: Column) -> list[Column]:
    """A column with a list of scores in each cell, as Python prints one, becomes a column for each."""
    if not (_LIST_KEY.match(column.key) and _LIST.match(column.cells[0].as_py() or "")):
        return [column]
    lists = pc.split_pattern_regex(pc.replace_substring_regex(column.cells, r"(?s)^.*\[\s*|\s*\].*$", ""), r"[,\s]+")
    lengths = pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
    if (lengths != lengths[0]).any():
        row = int(np.argmax(lengths != lengths[0])) + 1
        raise InputError(
            f"Data row {row} of {column.name!r} does not list {lengths[0]} scores as the first does. Mend it."
        )
    check_class_count(int(lengths[0]))
    # A lone score gets no number, which would name it for class 0.
    names = [f"{column.name}_{index}" for index in range(lengths[0])] if lengths[0] > 1 else [column.name]
    return [Column(name, pc.list_element(lists, index)) for index, name in enumerate(names)]


def find_scores(columns: list[Column], labels: list[str], chosen: str | None) -> ScoreColumns | None:
    """Among the columns that are left, the scores for `labels`. `chosen` is a column or a common prefix."""
    if chosen is not None:
        picked = [c for c in columns if c.name == chosen] or [c for c in columns if c.name.startswith(chosen)]
        if not picked:
            raise InputError(f"--scores names {chosen!r}, which starts no column. The columns are {listing(columns)}.")
        return _only(_named_groups(picked, labels)) or ScoreColumns(_numeric(picked), None)
    if named := _only(_named_groups(columns, labels)):
        return named
    columns = [column for column in columns if column.key not in ID_KEYS or column.has_fractions]
    numbered = defaultdict(list)
    for column in columns:
        if match := _NUMBERED.fullmatch(column.name or "0"):
            numbered[match[1]].append(column)
    groups = [group for group in numbered.values() if len(group) > 1 and any(c.has_fractions for c in group)]
    if found := _only([ScoreColumns(_numeric(group), None) for group in groups]):
        return found
    fractions = [column for column in columns if column.has_fractions]
    if len(fractions) > 1 and _sum_to_one(fractions):
        return ScoreColumns(fractions, None)
    singles = [column for column in fractions if _SCORE_KEY.match(column.key) and _is_single_score(column, labels)]
    return _only([ScoreColumns([column], None) for column in singles]) if len(labels) <= 2 else None


def class_in_name(column: Column, labels: Collection[str]) -> str | None:
    """The class that a single score column is named for, as in p_cat."""
    named = [label for label in labels if _prefix(column.name, label) is not None]
    return named[0] if len(named) == 1 else None


def _is_single_score(column: Column, labels: list[str]) -> bool:
    return bool(_SCORE_KEY.fullmatch(column.key) or class_in_name(column, labels))


def _prefix(name: str, label: str) -> str | None:
    """What stands before `label` in a column's name. R and others turn signs into dots or underscores."""
    if name.endswith(label):
        return name[: len(name) - len(label)]
    pattern = r"[\W_]+".join(map(re.escape, re.split(r"[\W_]+", label)))
    match = re.fullmatch(rf"(.*?){pattern}[)\]]?", name, re.IGNORECASE)
    return match[1] if match else None


def _named_groups(columns: list[Column], labels: list[str]) -> list[ScoreColumns]:
    """Each set of columns that has one prefix and a column for the labels."""
    groups = []
    prefixes = {_prefix(column.name, label) for column in columns for label in labels[:3]}
    # A name without a column is a slip in the file, reported later. A number without one puts the whole match in doubt.
    needed = len(labels) if all(label.isdigit() for label in labels) else max(min(2, len(labels)), len(labels) / 2)
    for prefix in sorted(prefix for prefix in prefixes if prefix is not None):
        members = [column for column in columns if column.name.startswith(prefix) and column.name != prefix]
        closing = {"(": ")", "[": "]"}.get(prefix[-1:], "")
        endings = [column.name[len(prefix) :].removesuffix(closing) for column in members]
        exact, loose = set(labels), {key_of(label): label for label in set(labels) - set(endings)}
        names = [end if end in exact else loose.get(key_of(end), end) for end in endings]
        matched = [column for column, name in zip(members, names, strict=True) if name in exact]
        if len(exact & set(names)) < needed or not any(column.numbers is not None for column in matched):
            continue
        if len(matched) > len(exact & set(names)):
            raise InputError(f"Two score columns stand for the same class among {listing(matched)}. Remove one.")
        complete = len(matched) > 1 and _sum_to_one(_numeric(matched))
        # A column for a class that no item has counts, if its prefix or the row sums show that it belongs.
        kept = [
            (column, name)
            for column, name in zip(members, names, strict=True)
            if name in exact or ((column.numbers is not None) if prefix else (column.has_fractions and not complete))
        ]
        if complete and not _sum_to_one([column for column, _ in kept]):
            kept = [(column, name) for column, name in kept if name in exact]
        group = ScoreColumns([column for column, _ in kept], [name for _, name in kept])
        if (
            not prefix
            and len(kept) > len(matched)
            and not (_sum_to_one(group.columns) or "".join(n for _, n in kept).isdigit())
        ):
            extra = listing([column for column, name in kept if name not in exact])
            raise InputError(
                f"Cannot tell whether {extra} holds the scores of a class. List the classes with --classes."
            )
        if len(kept) > 1:
            groups.append(group)
    return groups


def _only(groups: list[ScoreColumns]) -> ScoreColumns | None:
    if len(groups) > 1:
        examples = listing([group.columns[0] for group in groups])
        raise InputError(f"Several sets of columns could be the scores: {examples}. Give one's prefix with --scores.")
    return next(iter(groups), None)


def _numeric(columns: list[Column]) -> list[Column]:
    for column in columns:
        if column.numbers is None:
            raise InputError(
                f"The score column {column.name!r} has {column.first_text()!r}, which is no number. Mend it."
            )
    return columns


def _sum_to_one(columns: list[Column]) -> bool:
    rows = np.column_stack([column.numbers[:1000] for column in columns if column.numbers is not None])
    rows = rows[~np.isnan(rows).any(axis=1)]
    return len(rows) > 0 and are_probabilities(rows)
