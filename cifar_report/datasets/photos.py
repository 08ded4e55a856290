"""Data sets made of image files: class folders, or manifests that list them."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np

from cifar_report import progress
from cifar_report.datasets.dataset import BASE_SIZE, Dataset, Split, check_size
from cifar_report.datasets.images import find_images, is_clutter, read_images
from cifar_report.datasets.manifests import MANIFEST_SUFFIXES, Item, read_manifest
from cifar_report.datasets.splits import split_off_test
from cifar_report.errors import InputError
from cifar_report.labels.classes import positions
from cifar_report.labels.spelling import order_classes
from cifar_report.privacy import public_ids
from cifar_report.tables.roles import split_named
from cifar_report.text import as_text, quote


def read_photos(source: Path) -> Dataset:
    items = read_manifest(source) if source.is_file() else _list_folder(source)
    shown = public_ids([item.id for item in items])
    items = [item if name == item.id else item._replace(id=name) for item, name in zip(items, shown, strict=True)]
    by_split = {split: [item for item in items if item.split == split] for split in ("train", "validation", "test")}
    by_split = {split: listed for split, listed in by_split.items() if listed}
    if "train" not in by_split:
        raise InputError(f"{source} has no training images. Add a train folder or manifest.")
    order_classes({split: [item.label for item in listed] for split, listed in by_split.items()})  # before the wait
    check_size(len(items), BASE_SIZE)
    broken, images = [], {}
    for split, listed in by_split.items():
        decoded = read_images([item.path for item in listed], BASE_SIZE)
        broken += [(listed[index].id, problem) for index, problem in sorted(decoded.problems.items())]
        if len(decoded.problems) == len(listed):
            raise InputError(f"No {split} image in {source} can be read; {': '.join(broken[-1])}. Check the files.")
        by_split[split] = [item for index, item in enumerate(listed) if index not in decoded.problems]
        images[split] = np.delete(decoded.images, list(decoded.problems), 0) if decoded.problems else decoded.images
    for name, problem in broken:
        progress.warn(f"left out {name}: {problem}")
    classes = order_classes({split: [item.label for item in listed] for split, listed in by_split.items()})
    splits = {}
    for split, listed in by_split.items():
        ids, paths, labels, _ = zip(*listed, strict=True)
        splits[split] = Split(
            images[split], positions(labels, classes).astype(np.int32), np.array(ids, object), np.array(paths, object)
        )
    train = splits["train"]
    train, test = (train, splits["test"]) if "test" in splits else split_off_test(train, in_place=True)
    description = "Image files, each cropped to its central square."
    return Dataset(
        as_text(source.resolve().name), description, classes, train, test, splits.get("validation"), broken=broken
    )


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
