"""Class names that came as text: their order, and the different spellings of one name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import sort_labels
from cifar_report.text import quote

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
_WHOLE = re.compile(r"-?(0|[1-9]\d*)([.,]0+)?|-?\d([.,]\d+)?[eE][+-]\d\d", re.ASCII)  # 3, 3.0, numpy.savetxt's 3.0e+00
_TENSOR = re.compile(r"^tensor\((-?\d+)\.?(, [^()]*)?\)$", re.ASCII)  # as PyTorch prints one number


def sort_names(names: Iterable[str]) -> list[str]:
    """By value if all are numbers (1, 2, 10), as R would read them; otherwise as text."""
    distinct = sort_labels(set(names))
    return sorted(distinct, key=float) if all(map(_NUMBER.fullmatch, distinct)) else distinct


def folded(label: str) -> str:
    """What is left of a label without the differences that typing makes. a and A stay two letters."""
    plain = " ".join(unicodedata.normalize("NFKC", label).split())
    plain = _TENSOR.sub(r"\1", plain)
    if _WHOLE.fullmatch(plain) and (number := Decimal(plain.replace(",", "."))) == int(number):
        return str(int(number))
    return plain.casefold().removesuffix(".") if len(plain) > 2 else plain


def unify_spelling(columns: Sequence[Mapping[str, int]], declared: Collection[str] = ()) -> dict[str, str]:
    """Maps each label to its class: 1.0 to 1, and CAT to a commoner cat. `columns` count their labels."""
    counts = sum(map(Counter, columns), Counter[str]())
    alike = defaultdict(set)
    for label in {*counts, *declared}:
        alike[folded(label)].add(label)
    spelling = {label: label for label in counts}
    official_names = set(declared)
    undeclared = [key for key, variants in alike.items() if variants.isdisjoint(official_names)]
    all_whole = all(_NUMBER.fullmatch(key) and "." not in key for key in undeclared)
    for key, variants in alike.items():
        if len(official := variants & official_names) > 1:
            continue
        if not official and _NUMBER.fullmatch(key):
            official = {key} if all_whole else official
        elif not official and len(columns) > 1 and all(_tells_apart(variants, column) for column in columns):
            raise InputError(
                f"The labels {quote(sorted(variants))} are spelt almost alike. Spell each class one way; "
                f"or, if they are different classes, list them with {option('classes')}."
            )
        # Sorted first, so that a tie goes the same way every time.
        chosen = max(sorted(official or variants, reverse=True), key=lambda label: counts[label])
        spelling.update(dict.fromkeys(variants & counts.keys(), chosen))
    return spelling


def describe_respelling(spelling: Mapping[str, str]) -> list[str]:
    changed = [(a, b) for a, b in spelling.items() if a != b and not _NUMBER.fullmatch(b)]
    more = f", and {len(changed) - 3} more likewise" if len(changed) > 3 else ""
    return [f"Read {', '.join(f'{a!r} as {b!r}' for a, b in sorted(changed)[:3])}{more}."] if changed else []


def _tells_apart(variants: set[str], column: Collection[str]) -> bool:
    return len({unicodedata.normalize("NFKC", label) for label in variants if label in column}) > 1
