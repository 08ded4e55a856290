"""Finds the columns of scores: named for the classes, numbered, or just one for two classes."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions.columns import listing
from cifar_report.predictions.scores import check_score_count, sum_to
from cifar_report.tables.reading import Column, key_of
from cifar_report.tables.roles import ID_KEYS

_SCORE_WORDS = r"p|pr|prob|probs|proba|probability|score|scores|logit|logits|pred|prediction"
_SCORE_KEY = re.compile(rf"y?(pred|predict|predicted|prediction)?({_SCORE_WORDS})(pos|positive)?")
_SCORE_STEM = re.compile(r"prob|score|logit|pred|conf|out|class|dist|^p\d")
CONFIDENCE_KEY = re.compile(r"(pred\w*)?(conf|confidence|certainty)(score)?|(max|top1?)(prob\w*|score|conf\w*)")


class Scores(NamedTuple):
    values: NDArray[Any]  # (rows, columns)
    classes: list[str] | None  # None where the names do not tell; for one column, the class that it is named for
    columns: list[Column]


class _Group(NamedTuple):
    columns: list[Column]
    classes: list[str] | None


def find_scores(columns: list[Column], labels: list[str], chosen: str | None, *, has_answers: bool) -> Scores | None:
    """Among the columns that are left, the scores for `labels`.

    `chosen` is a column or a common prefix. `has_answers` says that predicted labels were found, which can do
    without scores and against which they will be checked.
    """
    if chosen is not None:
        picked = [c for c in columns if c.name == chosen] or [c for c in columns if c.name.startswith(chosen)]
        if not picked:
            raise InputError(
                f"{option('scores')} names {chosen!r}, which starts no column. The columns are {listing(columns)}."
            )
        groups = _named_groups(picked, labels) or [_Group(picked, None)]
    else:
        groups = _named_groups(columns, labels) or _unnamed_groups(columns, labels, has_answers)
    if len(groups) > 1 and has_answers:
        groups = [group for group in groups if _are_probabilities(group.columns)] or groups
    if len(groups) > 1:
        examples = listing([group.columns[0] for group in groups])
        raise InputError(
            f"Several sets of columns could be the scores: {examples}. Give one's prefix with {option('scores')}."
        )
    if not groups:
        return None
    found, classes = groups[0]
    if len(found) == 1 and (owner := _class_in_name(found[0], labels)):
        classes = [owner]
    return Scores(stacked(found), classes, found)


def stacked(columns: list[Column]) -> NDArray[np.float64]:
    check_score_count(len(columns[0].cells), len(columns))
    return np.column_stack([_numbers(column) for column in columns])


def numbered_groups(columns: list[Column]) -> list[list[Column]]:
    """Columns whose names differ only in a number, in the order of that number."""
    groups = defaultdict(list)
    for column in columns:
        if match := re.fullmatch(r"(.*?)(\d{1,9})(\D*)", column.name or "0"):
            groups[match[1], match[3]].append((int(match[2]), column))
    in_order = (sorted(group, key=lambda member: member[0]) for group in groups.values())
    return [[column for _, column in group] for group in in_order if len(group) > 1]


def _unnamed_groups(columns: list[Column], labels: list[str], has_answers: bool) -> list[_Group]:
    columns = [column for column in columns if column.key not in ID_KEYS or column.has_fractions]
    numbered = [group for group in numbered_groups(columns) if any(column.has_fractions for column in group)]
    if has_answers:  # beside them, V1 to V28 are more likely the model's inputs
        numbered = [g for g in numbered if len(g) == len(labels) or _SCORE_STEM.search(g[0].key) or _sum_to_one(g)]
    if numbered:
        return [_Group(group, None) for group in numbered]
    fractions = [column for column in columns if column.has_fractions]
    if len(fractions) > 1 and _sum_to_one(fractions):
        return [_Group(fractions, None)]
    if len(labels) > 2:
        return []
    singles = [column for column in fractions if _is_single_score(column, labels)]
    if not singles and has_answers:
        singles = [column for column in fractions if CONFIDENCE_KEY.fullmatch(column.key)][:1]
    return [_Group([column], None) for column in singles]


def _class_in_name(column: Column, labels: Collection[str]) -> str | None:
    """The class that a single score column is named for, as in p_cat."""
    prefixes = {label: _prefix(column.name, label) for label in labels}
    named = [label for label, prefix in prefixes.items() if prefix is not None and _ends_a_word(prefix)]
    return max(named, key=len, default=None)  # p_not_ill ends in both ill and not_ill


def _ends_a_word(prefix: str) -> bool:
    return not prefix[-1:].isalnum() or bool(_SCORE_KEY.fullmatch(key_of(prefix))) or key_of(prefix).endswith("class")


def _is_single_score(column: Column, labels: list[str]) -> bool:
    if _SCORE_KEY.fullmatch(column.key) or column.name in labels:
        return True
    return bool(_SCORE_KEY.match(column.key) and _class_in_name(column, labels))


def _prefix(name: str, label: str) -> str | None:
    """What stands before `label` in a column's name. R and others turn signs into dots or underscores."""
    if name.endswith(label):
        return name[: len(name) - len(label)]
    pattern = r"[\W_]+".join(map(re.escape, re.split(r"[\W_]+", label)))
    match = re.fullmatch(rf"(.*?){pattern}[)\]]?", name, re.IGNORECASE)
    return match[1] if match else None


def _named_groups(columns: list[Column], labels: list[str]) -> list[_Group]:
    """Each set of columns that has one prefix, or one ending as in cat_prob, and a column for the labels."""
    prefixes = {_prefix(column.name, label) for column in columns for label in labels[:3]}
    groups = []
    for prefix in sorted(prefix for prefix in prefixes if prefix is not None):
        closing = {"(": ")", "[": "]"}.get(prefix[-1:], "")
        groups.append(_named_group(columns, labels, prefix, closing))
    if not any(groups):
        endings = {c.name.removeprefix(label) for c in columns for label in labels[:3] if c.name.startswith(label)}
        groups = [_named_group(columns, labels, "", ending) for ending in sorted(endings) if ending]
    return [group for group in groups if group]


def _named_group(columns: list[Column], labels: list[str], prefix: str, ending: str) -> _Group | None:
    affixes = prefix + ending
    members = [c for c in columns if c.name.startswith(prefix) and c.name.endswith(ending) and c.name != affixes]
    stems = {column: column.name.removeprefix(prefix).removesuffix(ending) for column in members}
    known = set(labels)
    loosely = {key_of(label): label for label in known - set(stems.values())}
    names = {column: stem if stem in known else loosely.get(key_of(stem), stem) for column, stem in stems.items()}
    matched = [column for column in members if names[column] in known]
    found = {names[column] for column in matched}
    # A name without a column is a slip in the file, reported later. A number without one puts the whole match in doubt.
    needed = len(labels) if all(label.isdigit() for label in labels) else max(min(2, len(labels)), len(labels) / 2)
    if len(found) < needed or not any(column.numbers is not None for column in matched):
        return None
    if len(matched) > len(found):
        raise InputError(f"Two score columns stand for the same class among {listing(matched)}. Remove one.")
    is_complete = len(matched) > 1 and _sum_to_one(matched)
    # A column for a class that no item has counts, if its name or the rows' sums show that it belongs.
    extra = [column for column in members if names[column] not in known and column.numbers is not None]
    if not affixes:
        extra = [] if is_complete else [column for column in extra if column.has_fractions]
    if extra and is_complete and not _sum_to_one(matched + extra):
        extra = []
    kept = set(matched + extra)
    group = [column for column in members if column in kept]
    if extra and not affixes and not (_sum_to_one(group) or all(column.name.isdigit() for column in group)):
        raise InputError(
            f"Cannot tell whether {listing(extra)} holds the scores of a class. "
            f"List the classes with {option('classes')}."
        )
    return _Group(group, [names[column] for column in group]) if len(group) > 1 else None


def _numbers(column: Column) -> NDArray[np.float64]:
    if column.numbers is None:
        raise InputError(f"The score column {column.name!r} has {column.first_text()!r}, which is no number. Mend it.")
    return column.numbers


def _sum_to_one(columns: list[Column]) -> bool:
    """Or to 100, as percentages do."""
    rows = np.column_stack([_numbers(column)[:1000] for column in columns])
    rows = rows[~np.isnan(rows).any(axis=1)]
    return len(rows) > 0 and bool(sum_to(rows, 1).all() or sum_to(rows, 100).all())


def _are_probabilities(columns: list[Column]) -> bool:
    if len(columns) > 1:
        return _sum_to_one(columns)
    return not ((_numbers(columns[0]) < 0) | (_numbers(columns[0]) > 1)).any()
