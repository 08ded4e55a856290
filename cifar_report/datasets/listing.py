"""What every reader of image files takes and gives: the user's choices, and a list of labelled files."""

import re
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cifar_report.datasets.archives import Member
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.progress import Notice
from cifar_report.tables.roles import split_named

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GLUED_ENDING = re.compile(r"(set|data|dataset|images|imgs|labels|list|split)$")


@dataclass(frozen=True)
class Choices:
    """The keywords of `load_data` that settle how files are read."""

    path: str | None = None
    label: str | None = None
    image_root: Path | None = None
    encoding: str | None = None

    @property
    def pattern(self) -> str | None:
        return self.path if self.path and "*" in self.path else None

    @property
    def path_column(self) -> str | None:
        return None if self.pattern else self.path

    def refuse_all(self) -> None:
        for keyword in (each.name for each in fields(self)):
            if getattr(self, keyword) is not None:
                raise InputError(f"{option(keyword)} is for image files and their manifests. Leave it out here.")


@dataclass(frozen=True)
class Missing:
    """A listed file that was not found."""

    name: str


class Entry(NamedTuple):
    id: str
    file: str | Member | Missing
    label: str
    split: str
    cells: dict[str, str | None] | None = None  # a manifest's other columns


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notices.append(Notice(text))

    def warn(self, text: str) -> None:
        self.notices.append(Notice(text, is_warning=True))


@lru_cache(maxsize=4096)
def split_in_name(name: str) -> str | None:
    """The one split that a name speaks of.

    >>> [split_in_name(name) for name in ("seg_train", "trainLabels", "testset", "val2017", "train_val", "contest")]
    ['train', 'train', 'test', 'validation', None, None]
    """
    words = {_GLUED_ENDING.sub("", word.lower()) for word in _WORD.findall(name)}
    splits = {split_named(word) for word in words} - {None}
    if not splits and words & {"eval", "evaluation", "holdout"}:
        return "test"
    return splits.pop() if len(splits) == 1 else None


def quoted_option(keyword: str, value: str) -> str:
    """An option for a message, whose value a shell must neither expand nor split."""
    plain = option(keyword, value)
    return f'{option(keyword)} "{value}"' if plain == f"{option(keyword)} {value}" else plain
