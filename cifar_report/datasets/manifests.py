"""Reads tables of image files and labels, with or without a header."""

import json
import posixpath
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cifar_report.datasets.file_finder import FileFinder, Route
from cifar_report.datasets.listing import Choices, Entry, Listing, Missing, split_in_name
from cifar_report.datasets.manifest_columns import FILE_KEYS, LABEL_KEYS, Columns, Field, Labels
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.labels.spelling import describe_respelling, unify_spelling
from cifar_report.privacy import public_ids
from cifar_report.tables.decoding import read_text
from cifar_report.tables.reading import key_of, read_table
from cifar_report.tables.roles import has_image_suffix
from cifar_report.text import as_text, quote


@dataclass
class ManifestReader:
    """Reads a data set's manifests, training first, into one listing."""

    tree: Tree  # with the manifests
    finder: FileFinder
    choices: Choices
    listing: Listing
    top: str = ""  # the folder that ids start from
    classes: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)  # the files, as the finder's tree names them
    _label_columns: Collection[str] = ()

    def read(self, manifest: str, split: str | None = None) -> bool:
        """Whether it has labels. A label may be the name of a text file that holds it."""
        folder = posixpath.dirname(manifest)
        name = as_text(manifest.removeprefix(self.top))
        columns = Columns(str(self.tree.source / manifest), self.tree.read(manifest, self._read_fields))
        home = folder + "/" if folder and self.finder.tree is self.tree else ""
        cells, route = columns.take_paths(self.choices.path_column, self.finder, home)
        splits = columns.take_splits(self.choices.label)
        if self._label_columns and columns.spare and not columns.has_label_column(self._label_columns):
            return False
        parents = [_parent(cell) for cell in cells]
        chosen = self.choices.label if columns.spare or not self.classes else None
        labels = columns.take_labels(chosen, parents, self.classes) or self._from_folders(route, cells, split)
        if labels is None:
            return False
        self._label_columns = self._label_columns or [each.name for each in labels.fields]
        names = self._from_label_files(labels.cells, folder)
        self.classes.update(names)
        splits = splits or ([split] * len(cells) if split else _splits_in_paths(cells, names))
        origin = quote((each.name for each in labels.fields), 6) or "the files' folders"
        others = f"; also kept {quote(each.name for each in columns.spare)}" if columns.spare else ""
        self.listing.note(f"The labels in {name} come from {origin}{others}.")
        for each_split in dict.fromkeys(splits):
            rows = [row for row, of_row in enumerate(splits) if of_row == each_split]
            self._add_rows(columns, route, each_split, rows, cells, names)
        return True

    def finish(self) -> None:
        """One spelling for each class, one entry for each file in a split, and one id for each entry."""
        spelling = unify_spelling([Counter(entry.label for entry in self.listing.entries)])
        for text in describe_respelling(spelling):
            self.listing.warn(text)
        label_of: dict[object, str] = {}
        entries: dict[tuple[object, str], Entry] = {}
        for entry in self.listing.entries:
            label = spelling[entry.label]
            if label_of.setdefault(entry.file, label) != label:
                raise InputError(
                    f"{entry.id} is listed with two labels, {label_of[entry.file]!r} and {label!r}. Keep one."
                )
            entries.setdefault((entry.file, entry.split), entry._replace(label=label))
        if repeats := len(self.listing.entries) - len(entries):
            self.listing.note(f"Left out {repeats:,} rows that repeat another.")
        self.listing.entries = _with_unique_ids(list(entries.values()))

    def _read_fields(self, path: Path) -> list[Field]:
        if path.suffix.lower() == ".jsonl":
            return _read_json_lines(path, self.choices.encoding)
        chosen = {
            key_of(name) for name in (self.choices.path_column, self.choices.label) if name and not name.isdecimal()
        }

        def is_header(cells: list[str]) -> bool:
            keys = set(map(key_of, cells))
            is_named = keys & (FILE_KEYS | chosen) or (keys & LABEL_KEYS and not is_data(cells))
            return bool(is_named) and not any(map(has_image_suffix, cells))

        def is_data(cells: list[str]) -> bool:
            return any(map(has_image_suffix, cells)) or any(self.finder.search(cell) for cell in cells if cell)

        table = read_table(path, is_header, is_data, encoding=self.choices.encoding)
        self.listing.notices += table.notices
        return [
            Field(number, column.name, column.texts().fill_null("").to_pylist())
            for number, column in enumerate(table.columns, 1)
        ]

    def _from_folders(self, route: Route, cells: list[str], split: str | None) -> Labels | None:
        """A bare list of files that lie in class folders."""
        files = self.finder.find(route, cells, [""] * len(cells), split or "train")
        parents = [_parent(file or cell) for file, cell in zip(files, cells, strict=True)]
        names = set(parents)
        are_classes = names <= self.classes or (len(names - {""}) > 1 and not all(map(split_in_name, names)))
        return Labels(parents, []) if are_classes else None

    def _from_label_files(self, labels: list[str], folder: str) -> list[str]:
        read = partial(read_text, encoding=self.choices.encoding)
        in_files = {}
        for label in sorted(label for label in set(labels) if label.endswith(".txt")):
            text, notices = self.tree.read(posixpath.normpath(posixpath.join(folder, label)), read)
            in_files[label] = text.strip()
            self.listing.notices += notices
        return [in_files.get(label, label) for label in labels]

    def _add_rows(
        self, columns: Columns, route: Route, split: str, rows: list[int], cells: list[str], labels: list[str]
    ) -> None:
        if split != "train" and not any(labels[row] for row in rows):
            self.listing.warn(f"Left out the {len(rows):,} {split} rows: no labels.")
            return
        for row in rows:
            if not cells[row] or not labels[row]:
                lacking = "label" if cells[row] else "path"
                raise InputError(f"Data row {row + 1} of {columns.manifest} has no {lacking}. Fill it in or remove it.")
        files = self.finder.find(route, [cells[row] for row in rows], [labels[row] for row in rows], split)
        prefix = as_text(route.home.removeprefix(self.top)) if route.home and route.home.endswith("/") else ""
        for row, file in zip(rows, files, strict=True):
            others = {each.name: each.cells[row] or None for each in columns.spare}
            # A file that is not there is named later, with the broken ones.
            located = self.finder.tree.locate(file) if file else Missing(cells[row])
            item_id = posixpath.join(prefix, cells[row])
            self.listing.entries.append(Entry(item_id, located, labels[row], split, others))
        self.listed.update(filter(None, files))
        if route.home is None:
            folders = sorted({_parent(file) for file in files if file})
            if any(folders):
                self.listing.note(f"The {split} rows' images were found in {quote(folders, 4)}.")


def _parent(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def _read_json_lines(path: Path, encoding: str | None) -> list[Field]:
    try:
        rows = [dict(json.loads(line)) for line in read_text(path, encoding).text.split("\n") if line.strip()]
    except (json.JSONDecodeError, TypeError, RecursionError) as error:
        raise InputError(f"{path} does not hold a JSON object on each line. Mend it, or save it as CSV.") from error
    names = dict.fromkeys(name for row in rows for name in row)
    return [
        Field(number, str(name), ["" if row.get(name) is None else str(row[name]) for row in rows])
        for number, name in enumerate(names, 1)
    ]


def _splits_in_paths(cells: list[str], labels: list[str]) -> list[str]:
    """As in train/1.jpg and test/2.jpg. Unless every path names a split, all rows are for training."""
    splits = []
    for cell, label in zip(cells, labels, strict=True):
        named = (split_in_name(folder) for folder in reversed(cell.split("/")[:-1]) if folder != label)
        if not (split := next(filter(None, named), None)):
            return ["train"] * len(cells)
        splits.append(split)
    return splits if "train" in splits else ["train"] * len(cells)


def _with_unique_ids(entries: list[Entry]) -> list[Entry]:
    """Where splits share ids, the last split keeps them. Within a split, the class tells them apart."""
    ids = public_ids([entry.id for entry in entries])
    if len(set(ids)) < len(ids):
        in_split = Counter(zip(ids, (entry.split for entry in entries), strict=True))
        ids = [
            f"{e.label}/{name}" if in_split[name, e.split] > 1 else name for name, e in zip(ids, entries, strict=True)
        ]
    for split in ("train", "validation"):
        elsewhere = {name for name, entry in zip(ids, entries, strict=True) if entry.split != split}
        rows = [row for row, entry in enumerate(entries) if entry.split == split]
        if any(ids[row] in elsewhere for row in rows):
            for row in rows:
                ids[row] = f"{split}/{ids[row]}"
    return [entry._replace(id=name) for entry, name in zip(entries, ids, strict=True)]
