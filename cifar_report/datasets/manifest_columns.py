"""Tells which of a manifest's columns hold the paths, the splits and the labels."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from cifar_report.datasets.file_finder import FileFinder, Route
from cifar_report.datasets.listing import quoted_option, split_in_name
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.tables.reading import key_of
from cifar_report.tables.roles import ID_KEYS, PATH_KEYS, SPLIT_KEYS, TRUTH_KEYS, has_image_suffix
from cifar_report.text import quote

FILE_KEYS = {*PATH_KEYS, "id", "imageid", "fname", "name"}
LABEL_KEYS = {*TRUTH_KEYS, "category", "classname", "classid", "labelname", "labelid", "species", "asciiint"}

_SPLIT_FLAG = re.compile(r"is(train|training|val|valid|validation|test)(set|image|img)?")
_BOOLEANS = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}


@dataclass(eq=False)
class Field:
    """A column. An empty cell is ""."""

    number: int
    header: str
    cells: list[str]

    @property
    def name(self) -> str:
        return self.header or f"column {self.number}"

    @property
    def key(self) -> str:
        return key_of(self.header)

    @property
    def flags(self) -> list[bool] | None:
        """None unless every cell says yes or no."""
        if not all(cell.lower() in _BOOLEANS for cell in self.cells):
            return None
        return [_BOOLEANS[cell.lower()] for cell in self.cells]


class Labels(NamedTuple):
    cells: list[str]
    fields: list[Field]


@dataclass
class Columns:
    """Each step takes its columns out of `spare`."""

    manifest: str  # for messages
    spare: list[Field]

    def take_paths(self, chosen: str | None, finder: FileFinder, home: str) -> tuple[list[str], Route]:
        """Files that exist show which column it is."""
        candidates = [self._named(chosen, "path")] if chosen else self.spare
        paths = {field: [cell.replace("\\", "/") for cell in field.cells] for field in candidates}
        with_ending = [field for field in candidates if any(map(has_image_suffix, field.cells[:50]))]
        # The labels 1, 2 and 3 also name 1.png, 2.png and 3.png, but they repeat.
        likely = with_ending or [f for f in candidates if chosen or 2 * len(set(f.cells)) > len(f.cells)]
        routes = {field: route for field in likely if (route := finder.direct_route(paths[field], home))}
        for most in (True, False):
            routes = routes or {f: route for f in likely if (route := finder.search_route(paths[f], most=most))}
        if not routes:
            example = f", such as {likely[0].cells[0]!r}," if likely else ""
            raise InputError(
                f"No image that {self.manifest} lists{example} is in {finder.tree.source}. "
                f"Name their folder with {option('image_root')}, or their column with {option('path')}."
            )
        named = [f for f in routes if f.key in PATH_KEYS] or [f for f in routes if f.key in FILE_KEYS] or list(routes)
        if len(named) > 1:
            raise self._ask("path", "image files", named)
        self.spare.remove(named[0])
        return paths[named[0]], routes[named[0]]

    def take_splits(self, chosen_label: str | None) -> list[str] | None:
        free = [field for field in self.spare if not chosen_label or field is not self._find(chosen_label)]
        found = [field for field in free if field.key in SPLIT_KEYS]
        found = found or [field for field in free if _SPLIT_FLAG.fullmatch(field.key) and field.flags]
        if not found and len(self.spare) > 1:
            found = [field for field in free if field.key not in LABEL_KEYS and _holds_splits(field)]
        if not found:
            return None
        self.spare = [field for field in self.spare if field not in found]
        if _SPLIT_FLAG.fullmatch(found[0].key) and found[0].flags:
            return self._splits_from_flags(found)
        if len(found) > 1:
            raise InputError(f"{self.manifest} has several split columns: {quote(f.name for f in found)}. Keep one.")
        splits = []
        for row, cell in enumerate(found[0].cells, 1):
            if not (split := split_in_name(cell)):
                raise InputError(f"Data row {row} of {self.manifest} has the split {cell!r}. Use train, val or test.")
            splits.append(split)
        return splits

    def has_label_column(self, names: Collection[str]) -> bool:
        return any(field.name in names or field.key in LABEL_KEYS or not field.header for field in self.spare)

    def take_labels(self, chosen: str | None, folders: list[str], classes: Collection[str]) -> Labels | None:
        """`folders` are those of the rows' files, and `classes` those that other splits have."""
        fields = self._chosen_labels(chosen) if chosen else self._evident_labels(folders, classes)
        if not fields:
            return None
        self.spare = [field for field in self.spare if field not in fields]
        return Labels(fields[0].cells if len(fields) == 1 else self._from_one_hot(fields), fields)

    def _chosen_labels(self, chosen: str) -> list[Field]:
        names = [chosen] if self._find(chosen) else chosen.split(",")
        return [self._named(name.strip(), "label") for name in names]

    def _evident_labels(self, folders: list[str], classes: Collection[str]) -> list[Field]:
        candidates = [f for f in self.spare if not (f.key in ID_KEYS and len(set(f.cells)) == len(f.cells) > 2)]
        named = [field for field in candidates if field.key in LABEL_KEYS]
        if len(named) > 1 and _say_the_same(named):  # a class's number beside its name
            return [max(named, key=lambda field: not field.cells[0].isdecimal())]
        binary = [field for field in candidates if field.header and field.flags]
        others = [field for field in candidates if field not in binary]
        # Two columns that exclude each other could also be the sexes.
        if not named and len(binary) >= (3 if others else 2):
            return binary
        known = [field for field in candidates if field.cells == folders or set(field.cells) <= set(classes)]
        best = named or known or candidates
        if len(best) > 1:
            raise self._ask("label", "labels", best)
        return best

    def _from_one_hot(self, fields: list[Field]) -> list[str]:
        labels = []
        for row, cells in enumerate(zip(*(field.cells for field in fields), strict=True), 1):
            marked = [field.name for field, cell in zip(fields, cells, strict=True) if _BOOLEANS.get(cell.lower())]
            if len(marked) != 1:
                raise InputError(
                    f"Data row {row} of {self.manifest} marks {quote(marked) or 'none'} of "
                    f"{quote((field.name for field in fields), 6)}, and an image must have one class. Name the "
                    "classes' columns, joined by commas, or learn one column, as with "
                    f"{quoted_option('label', fields[0].name)}."
                )
            labels.append(marked[0])
        return labels

    def _splits_from_flags(self, fields: list[Field]) -> list[str]:
        flags = {split_in_name(field.key.removeprefix("is")) or "train": field.flags or [] for field in fields}
        count = len(fields[0].cells)
        if any(field.key == "isvalid" and 2 * sum(field.flags or []) > count for field in fields):
            raise InputError(
                f"Most rows of {self.manifest} are marked is_valid, which could mean sound or for validation. "
                "Rename the column is_validation if it is a split, and else anything without is_ in front."
            )
        unmarked = "test" if "train" in flags else "train"
        return [next((split for split in flags if flags[split][row]), unmarked) for row in range(count)]

    def _find(self, name: str) -> Field | None:
        exact = [field for field in self.spare if field.name == name]
        alike = [field for field in self.spare if key_of(name) and field.key == key_of(name)]
        numbered = [field for field in self.spare if str(field.number) == name]
        return next(iter(exact or alike or numbered), None)

    def _named(self, name: str, keyword: str) -> Field:
        if (field := self._find(name)) is None:
            names = quote(field.header or field.number for field in self.spare)
            way_out = f"Choose one of {names}." if names else "Leave it out."
            raise InputError(f"{option(keyword)} names {name!r}, which is no free column of {self.manifest}. {way_out}")
        return field

    def _ask(self, keyword: str, role: str, fields: list[Field]) -> InputError:
        offers = []
        for field in fields[:6]:
            choice = quoted_option(keyword, field.header) if field.header else option(keyword, field.number)
            offers.append(f"{choice} ({quote(dict.fromkeys(field.cells), 3)})")
        more = f", or another of its {len(fields)} columns" if len(fields) > 6 else ""
        return InputError(
            f"Several columns of {self.manifest} could hold the {role}. Choose {' or '.join(offers)}{more}."
        )


def _holds_splits(field: Field) -> bool:
    splits = {split_in_name(cell) for cell in set(field.cells)}
    return "train" in splits and None not in splits and len(splits) > 1


def _say_the_same(fields: list[Field]) -> bool:
    combinations = set(zip(*(field.cells for field in fields), strict=True))
    return all(len(set(field.cells)) == len(combinations) for field in fields)
