"""Names of classes and items that came as text."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from cifar_report.errors import InputError
from cifar_report.metrics.classes import check_class_count, quote, sort_labels

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,]0+)?", re.ASCII)
_ABSOLUTE = re.compile(r"(/|\\\\|[A-Za-z]:[/\\]|~/).*\.\w+$")


def sort_names(names: Iterable[str]) -> list[str]:
    """By value if all are numbers (1, 2, 10), as R would read them; otherwise as text."""
    distinct = sort_labels(set(names))
    return sorted(distinct, key=float) if all(map(_NUMBER.fullmatch, distinct)) else distinct


def order_classes(labels: Mapping[str, Collection[str]], listed: list[str] | None = None) -> list[str]:
    """The classes of a data set, from the labels of each split. Training must have seen them all."""
    check_class_count(len(in_training := set(labels["train"])))
    classes = listed or sort_names(in_training)
    for split, names in labels.items():
        if unknown := sort_names(set(names) - set(classes)):
            raise InputError(
                f"The {split} data has {quote(unknown)}, not among the training classes {quote(classes)}. "
                "Name the classes alike in every split."
            )
    if len(in_training) < 2:
        raise InputError(
            f"Training needs at least two classes; found {quote(in_training) or 'none'}. Add another."
        )
    if "" in classes:
        raise InputError("A class has an empty name. Give it one.")
    return classes


def unify_spelling(columns: list[set[str]], declared: Collection[str] | None, way_out: str) -> dict[str, str]:
    """Maps each label to its class, where 1 and 1.0, or Cat and cat, can only mean the same one."""
    labels = set().union(*columns)
    if all(map(_WHOLE.fullmatch, labels)):
        return {label: label if label in (declared or ()) else re.split("[.,]", label)[0] for label in labels}
    alike = defaultdict(set)
    for label in {*labels, *(declared or ())}:
        alike[" ".join(unicodedata.normalize("NFC", label).casefold().split())].add(label)
    spelling = {label: label for label in labels}
    for folded, variants in alike.items():
        official = variants.intersection(declared or ())
        if (
            len(variants) == 1 or len(official) > 1 or (len(folded) == 1 and not official)
        ):  # a and A are two letters
            continue
        if not official and any(len(variants & column) > 1 for column in columns):
            raise InputError(
                f"The labels {quote(sorted(variants))} differ only in case or spacing. {way_out}"
            )
        chosen = official or next(variants & column for column in columns if variants & column)
        spelling.update(dict.fromkeys(variants, min(chosen)))
    return spelling


def without_home(paths: list[str]) -> list[str]:
    """Absolute paths lose the folders that they all share, which is where a user's name stands."""
    absolute = [path.replace("\\", "/") for path in paths if _ABSOLUTE.match(path)]
    if not absolute:
        return paths
    shared = os.path.commonprefix(absolute).rfind("/") + 1  # noqa: RUF071
    return [path[shared:].replace("\\", "/") if _ABSOLUTE.match(path) else path for path in paths]
