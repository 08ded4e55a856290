"""Reads CSV and TSV lists of image paths and labels, with or without a header."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from cifar_report import progress
from cifar_report.errors import InputError
from cifar_report.labels.spelling import describe_respelling, unify_spelling
from cifar_report.tables.reading import Column, key_of, read_table, read_text
from cifar_report.tables.roles import PATH_KEYS, SPLIT_KEYS, TRUTH_KEYS, has_image_suffix, split_named
from cifar_report.text import quote

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")

_LABEL_KEYS = {*TRUTH_KEYS, "category", "classname", "species", "asciiint"}


class Item(NamedTuple):
    id: str
    path: str
    label: str
    split: str


def read_manifest(manifest: Path, split: str | None = None) -> list[Item]:
    """Paths are relative to the manifest's folder. A label may be the name of a text file that holds it."""
    columns = read_table(
        manifest,
        is_header=lambda cells: not any(map(has_image_suffix, cells)) and any(key_of(c) in PATH_KEYS for c in cells),
        is_data=lambda cells: any(map(has_image_suffix, cells)),
    )
    path_column, label_column, split_column = _choose_columns(manifest, columns)
    paths, labels = path_column.texts().to_pylist(), label_column.texts().to_pylist()
    splits = split_column.texts().to_pylist() if split_column else [split or "train"] * len(paths)
    root = manifest.parent
    in_files = {label: read_text(root / label).strip() for label in set(labels) if label and label.endswith(".txt")}
    labels = [in_files.get(label, label) for label in labels]
    spelling = unify_spelling([Counter(filter(None, labels))])
    for note in describe_respelling(spelling):
        progress.warn(note)
    items: dict[tuple[str, str], Item] = {}
    for row, (path, label, part) in enumerate(zip(paths, labels, splits, strict=True), 1):
        if not path or not label:
            raise InputError(
                f"Data row {row} of {manifest} has no {'label' if path else 'path'}. Fill it in or remove it."
            )
        if not (known := split_named(part or "")):
            raise InputError(f"Data row {row} of {manifest} has the split {part!r}. Use train, val or test.")
        item = Item(path.replace("\\", "/"), str(root / path.replace("\\", "/")), spelling[label], known)
        if items.setdefault((item.id, known), item).label != item.label:
            raise InputError(f"{manifest} lists {path} with two labels. Keep one.")
    return list(items.values())


def _choose_columns(manifest: Path, columns: list[Column]) -> tuple[Column, Column, Column | None]:
    paths = [
        column for column in columns if any(has_image_suffix(cell or "") for cell in column.texts()[:5].to_pylist())
    ]
    paths = paths if len(paths) == 1 else [column for column in columns if column.key in PATH_KEYS]
    rest = [column for column in columns if all(column is not path for path in paths)]
    splits = [column for column in rest if column.key in SPLIT_KEYS]
    rest = [column for column in rest if column.key not in SPLIT_KEYS]
    labels = rest if len(rest) == 1 else [column for column in rest if column.key in _LABEL_KEYS]
    if len(paths) != 1 or len(labels) != 1 or len(splits) > 1:
        raise InputError(
            f"Cannot tell the image paths and the labels in {manifest}, whose columns are "
            f"{quote(column.name for column in columns)}. Head one column 'path' and one 'label'."
        )
    return paths[0], labels[0], next(iter(splits), None)
