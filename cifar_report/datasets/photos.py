"""Data sets made of image files: class folders, or manifests that list them."""

import os
import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from cifar_report import progress
from cifar_report.datasets.dataset import Dataset, check_size
from cifar_report.datasets.images import BASE_SIZE, find_images, is_clutter, read_images
from cifar_report.datasets.manifests import MANIFEST_SUFFIXES, Item, read_manifest
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.errors import InputError
from cifar_report.labels.spelling import order_classes
from cifar_report.privacy import public_ids, public_path
from cifar_report.tables.items import item_table
from cifar_report.tables.roles import split_named
from cifar_report.text import as_text, quote


def read_photos(source: Path) -> Dataset:
    listed = read_manifest(source) if source.is_file() else _list_folder(source)
    if not any(item.split == "train" for item in listed):
        raise InputError(f"{source} has no training images. Add a train folder or manifest.")
    _classes(listed)  # before the wait
    check_size(len(listed), BASE_SIZE)
    files = np.array([os.path.abspath(item.path) for item in listed], object)  # noqa: PTH100
    decoded = read_images(files, BASE_SIZE, Preprocessing())
    ids = public_ids([item.id for item in listed])
    broken = [(ids[row], problem) for row, problem in sorted(decoded.problems.items())]
    rows = np.delete(np.arange(len(listed)), list(decoded.problems))
    kept = [listed[row] for row in rows]
    if lost := {item.split for item in listed} - {item.split for item in kept}:
        raise InputError(f"No {lost.pop()} image in {source} can be read; {': '.join(broken[-1])}. Check the files.")
    for name, problem in broken:
        progress.warn(f"left out {name}: {problem}")
    labels = pd.Categorical([item.label for item in kept], _classes(kept))
    splits = [item.split for item in kept]
    items = item_table([ids[row] for row in rows], labels, splits=splits if len(set(splits)) > 1 else None)
    images = decoded.images[rows] if broken else decoded.images
    name = public_path(source.resolve())
    return Dataset(name, "Image files.", items, images, decoded.digests[rows], files[rows], broken=broken)


def _classes(listed: list[Item]) -> list[str]:
    splits = {"train", *(item.split for item in listed)}
    return order_classes({split: [item.label for item in listed if item.split == split] for split in splits})


def _list_folder(folder: Path) -> list[Item]:
    entries = sorted(entry for entry in folder.iterdir() if not is_clutter(entry.name))
    if manifests := _manifests(entries):
        return [item for path, split in manifests.items() for item in read_manifest(path, split)]
    files = find_images(folder)
    tops = sorted({file.partition("/")[0] for file in files if "/" in file})
    if len(tops) == 1 and not split_named(tops[0]) and any(file.count("/") > 1 for file in files):
        return _list_folder(folder / tops[0])  # an archive that was unpacked into a folder of its own
    split_of = _split_folders(folder, tops)
    depth = 1 if split_of else 0
    items, loose = [], []
    for file in files:
        parts = file.split("/")
        if len(parts) < depth + 2:
            loose.append(as_text(file))
        else:
            label = unicodedata.normalize("NFC", as_text(parts[depth]))  # macOS spells accents apart
            items.append(Item(as_text(file), f"{folder}/{file}", label, split_of.get(parts[0], "train")))
    if not items:
        raise InputError(
            f"{folder} holds no CIFAR batches, manifest or class folders. "
            "Put each class's images in a folder named after it, such as cat/ and dog/."
        )
    if loose:
        progress.warn(f"left out {len(loose):,} images that are in no class folder: {quote(loose, 3)}")
    return items


def _split_folders(folder: Path, names: Collection[str]) -> dict[str, str]:
    """Which top folders are splits. "train" among other names is a class: a vehicle, as in CIFAR-100."""
    split_of = {name: split for name in names if (split := split_named(name))}
    nested = [
        name for name in split_of if any(c.is_dir() and not is_clutter(c.name) for c in (folder / name).iterdir())
    ]
    if not nested and len(split_of) < len(names):
        return {}
    if others := [name for name in names if name not in split_of]:
        raise InputError(f"{folder} has {quote(others)} beside {quote(split_of)}. Move it into a split, or away.")
    return split_of


def _manifests(entries: list[Path]) -> dict[Path, str | None]:
    """Files named for their split, such as train-index.csv; or else one named manifest or labels."""
    tables = [entry for entry in entries if entry.suffix.lower() in MANIFEST_SUFFIXES and entry.is_file()]
    named = {table: split for table in tables if (split := split_named(table.stem, anywhere=True))}
    if "train" in named.values():
        if len(set(named.values())) < len(named):
            raise InputError(f"Several manifests name the same split: {quote(t.name for t in named)}. Keep one each.")
        return dict(named)
    return {table: None for table in tables if table.stem.lower() in ("manifest", "labels") and table.suffix != ".txt"}
