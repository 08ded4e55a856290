"""Makes a data set of listed image files."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.datasets.class_order import order_classes
from cifar_report.datasets.dataset import Dataset, check_size
from cifar_report.datasets.images import BASE_SIZE, Decoded, name_blank, read_images
from cifar_report.datasets.listing import Entry, Listing, Missing
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.datasets.tones import choose_preprocessing
from cifar_report.errors import InputError
from cifar_report.privacy import public_path
from cifar_report.tables.items import SPLITS, item_table

_BROKEN_TO_NAME = 20  # in the terminal; the report names them all


def read_photos(source: Path, listing: Listing) -> Dataset:
    for notice in listing.notices:
        notice.show()
    classes = _classes(listing.entries, source)
    found = [entry for entry in listing.entries if not isinstance(entry.file, Missing)]
    check_size(len(found), BASE_SIZE)
    files = np.array([entry.file for entry in found], object)
    decoded, preprocessing = _decode(files, [entry.split == "train" for entry in found])
    broken = [(entry.id, "no such file") for entry in listing.entries if isinstance(entry.file, Missing)]
    broken += [(found[row].id, problem) for row, problem in sorted(decoded.problems.items())]
    rows = np.delete(np.arange(len(found)), list(decoded.problems))
    kept = [found[row] for row in rows]
    _check_losses(listing.entries, kept, dict(broken), source)
    _warn_of_broken(broken)
    summary = [_describe_counts(kept, classes), *_describe_preprocessing(preprocessing)]
    for line in summary:
        progress.note(line)
    dataset = Dataset(
        name=public_path(source.resolve()),
        description="Image files.",
        items=_items(kept, classes),
        images=decoded.images[rows] if decoded.problems else decoded.images,
        digests=decoded.digests[rows],
        originals=files[rows],
        preprocessing=preprocessing,
        broken=broken,
        notes=[*summary, *(notice.text for notice in listing.notices)],
    )
    dataset.blank = name_blank(dataset.images, dataset.ids)
    return dataset


def _classes(entries: list[Entry], source: Path) -> list[str]:
    labels: dict[str, set[str]] = {}
    for entry in entries:
        labels.setdefault(entry.split, set()).add(entry.label)
    if "train" not in labels:
        raise InputError(f"{source} has no training images. Add a train folder or manifest.")
    return order_classes(labels)


def _decode(files: NDArray[np.object_], is_training: list[bool]) -> tuple[Decoded, Preprocessing]:
    """Files with over 8 bits or transparency are read twice, if the training images call for other tones."""
    decoded = read_images(files, BASE_SIZE, Preprocessing())
    preprocessing = choose_preprocessing([tones for row, tones in decoded.tones.items() if is_training[row]])
    if preprocessing != Preprocessing():
        rows = sorted(decoded.tones)
        decoded.images[rows] = read_images(files[rows], BASE_SIZE, preprocessing).images
    return decoded, preprocessing


def _check_losses(listed: list[Entry], kept: list[Entry], problems: dict[str, str], source: Path) -> None:
    """Each class must keep an image in every split that it is in."""
    left = {(entry.split, entry.label) for entry in kept}
    for entry in listed:
        if (entry.split, entry.label) not in left:
            raise InputError(
                f"No {entry.split} image of {entry.label!r} in {source} can be read; "
                f"{entry.id}: {problems[entry.id]}. Mend or replace the files."
            )


def _warn_of_broken(broken: list[tuple[str, str]]) -> None:
    for name, problem in broken[:_BROKEN_TO_NAME]:
        progress.warn(f"left out {name}: {problem}")
    if len(broken) > _BROKEN_TO_NAME:
        progress.warn(f"left out {len(broken) - _BROKEN_TO_NAME:,} more files that cannot be read")


def _items(entries: list[Entry], classes: list[str]) -> pd.DataFrame:
    splits = [entry.split for entry in entries]
    cells = [entry.cells or {} for entry in entries]
    names = dict.fromkeys(name for row in cells for name in row)
    return item_table(
        [entry.id for entry in entries],
        pd.Categorical([entry.label for entry in entries], classes),
        splits=splits if len(set(splits)) > 1 else None,
        columns={name: [row.get(name) for row in cells] for name in names},
    )


def _describe_counts(entries: list[Entry], classes: list[str]) -> str:
    counts = Counter(entry.split for entry in entries)
    by_split = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS if split in counts)
    return f"Read {len(entries):,} images of {len(classes):,} classes" + (f": {by_split}." if len(counts) > 1 else ".")


def _describe_preprocessing(preprocessing: Preprocessing) -> list[str]:
    lines = []
    if preprocessing.levels is not None:
        black, white = preprocessing.levels
        lines.append(f"In files with over 8 bits, {black:g} is black and {white:g} is white.")
    if preprocessing.background != Preprocessing().background:
        colour = "gray" if preprocessing.background else "black"
        lines.append(f"Transparent pixels are {colour}, since some shapes would not show on white.")
    return lines
