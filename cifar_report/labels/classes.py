"""Lists of class names: their order, their limit, and which of two is the positive one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.text import quote

MAX_CLASSES = 5_000

_NEGATIVE_AND_POSITIVE = {
    ("0", "1"),
    ("-1", "1"),
    ("-1", "+1"),
    ("-", "+"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("neg", "pos"),
    ("negative", "positive"),
    ("absent", "present"),
    ("control", "case"),
    ("normal", "abnormal"),
    ("benign", "malignant"),
}

# The Unicode collation order of ASCII's signs, which R follows.
_SIGNS = {sign: chr(rank) for rank, sign in enumerate("\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")}


def sort_labels(labels: Iterable[Any]) -> list[Any]:
    """Sort as R's factor() does: numbers by value, text as in a dictionary (a, A, b, B)."""
    return sorted(labels, key=lambda label: _dictionary_key(label) if isinstance(label, str) else label)


def _dictionary_key(text: str) -> tuple[str, str, str]:
    """Signs, then digits, then letters; accents break ties, and then case."""
    accented = unicodedata.normalize("NFD", text)
    folded = accented.casefold()
    bare = (c for c in folded if not unicodedata.combining(c))
    ranks = folded if folded.isalnum() else "".join(c if c.isalnum() else _SIGNS.get(c, "/" + c) for c in bare)
    return ranks, folded, accented.swapcase()


def plain(label: Any) -> Any:
    """A NumPy scalar as Python's own; a whole float, which a gap makes of an integer column, as an integer."""
    if isinstance(label, np.generic):
        label = label.item()
    return int(label) if isinstance(label, float) and label.is_integer() else label


def class_list(labels: Iterable[Any]) -> list[Any]:
    """Check a `labels=` argument."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"labels must be a list of classes; got {labels!r}.")
    classes = [plain(label) for label in labels]
    check_class_count(len(classes))
    if len(set(classes)) < len(classes):
        repeated = [label for label, count in Counter(classes).items() if count > 1]
        raise InputError(f"The list of classes repeats {quote(repeated)}. Name each class once.")
    return classes


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"The labels have {count:,} distinct values, and the limit is {MAX_CLASSES:,} classes. "
            "Check that they are classes, not ids or scores."
        )


def position_of(label: Any, classes: Sequence[Any], argument: str) -> int:
    if label not in classes:
        raise InputError(f"{argument} names {plain(label)!r}, which is not a class. Classes: {quote(classes)}.")
    return classes.index(label)


def positions(labels: Sequence[Any], among: Sequence[Any]) -> NDArray[np.intp]:
    """Where each label stands among others, or -1."""
    position = {label: index for index, label in enumerate(among)}
    return np.array([position.get(label, -1) for label in labels], np.intp)


def evident_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the one that their names show to be positive: 1, TRUE, yes, or defect beside no_defect."""
    if len(classes) != 2:
        return None
    words = [re.sub(r"[\s_.]+", " ", name.casefold()).strip() for name in classes]
    for negative, positive in ((0, 1), (1, 0)):
        if _is_negative_of(words[negative], words[positive]):
            return classes[positive]
    return None


def _is_negative_of(negative: str, positive: str) -> bool:
    if (negative, positive) in _NEGATIVE_AND_POSITIVE:
        return True
    if len(positive) > 3 and re.fullmatch(rf"(no|non|not){re.escape(positive)}", negative):
        return True
    if re.fullmatch(rf"(no|non|not|without)[ -]{re.escape(positive)}", negative):
        return True
    # The same pair behind a shared stem, as in R's X0 and X1, or covid_neg and covid_pos.
    stem = re.match(r"x(?=[01]$)|.*[ -]", negative)
    if stem is None or not positive.startswith(stem[0]):
        return False
    return (negative[stem.end() :], positive[stem.end() :]) in _NEGATIVE_AND_POSITIVE
