"""Reads CIFAR-10 and CIFAR-100 in their official layouts: binary or Python, archive or folder."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.archives import Contents, list_archive
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.images import Pixels
from cifar_report.datasets.pickles import unpickle_arrays
from cifar_report.datasets.trees import is_clutter
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.privacy import public_path

_PIXELS = 3 * 32 * 32
_TITLES = {"cifar10": "CIFAR-10", "cifar100": "CIFAR-100"}
# How the labels of the official test sets begin. Other data in the same layout is not the benchmark.
_OFFICIAL_STARTS = {
    "cifar10": [3, 8, 8, 0, 6, 6, 1, 6, 3, 1],
    "cifar100": [49, 33, 72, 51, 71, 92, 15, 14, 23, 0],
}


class CifarLayout(NamedTuple):
    benchmark: str
    train: tuple[str, ...]
    test: str
    names: str
    label_bytes: int = 0  # 0 for the Python layouts

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.train, self.test, self.names)


_BATCHES = tuple(f"data_batch_{number}" for number in range(1, 6))
_LAYOUTS = (
    CifarLayout("cifar10", tuple(f"{name}.bin" for name in _BATCHES), "test_batch.bin", "batches.meta.txt", 1),
    CifarLayout("cifar10", _BATCHES, "test_batch", "batches.meta"),
    CifarLayout("cifar100", ("train.bin",), "test.bin", "fine_label_names.txt", 2),
    CifarLayout("cifar100", ("train",), "test", "meta"),
)
_FILES = {name for layout in _LAYOUTS for name in layout.files}


def find_cifar(folder: Path) -> Path | None:
    """The folder itself if it holds a layout; else the one folder or official archive just inside it."""
    if _layout_of(_files_in(folder)):
        return folder
    inside = [child for child in sorted(folder.iterdir()) if child.is_dir() and not is_clutter(child.name)]
    found = [child for child in inside if _layout_of(_files_in(child))] or sorted(folder.glob("cifar-10*.tar.gz"))
    if len({"100" in path.name for path in found}) > 1:
        raise InputError(f"{folder} holds {' and '.join(path.name for path in found)}. Name one with {option('data')}.")
    return found[0] if found else None


def read_cifar(path: Path) -> Dataset:
    if path.is_dir():
        return _read(path, _files_in(path), lambda name: (path / name).read_bytes())
    return read_cifar_archive(list_archive(path, is_cifar_file))


def is_cifar_file(name: str) -> bool:
    return name.rpartition("/")[2] in _FILES


def holds_cifar(contents: Contents) -> bool:
    return _layout_of({name.rpartition("/")[2] for name in contents.kept}) is not None


def read_cifar_archive(contents: Contents) -> Dataset:
    """Each batch's bytes are let go as soon as they are read."""
    paths = {name.rpartition("/")[2]: name for name in contents.kept}
    return _read(contents.archive, set(paths), lambda name: contents.kept.pop(paths[name]))


def _files_in(folder: Path) -> set[str]:
    try:
        return {name for name in _FILES if (folder / name).is_file()}
    except PermissionError:
        return set()


def _layout_of(files: Collection[str]) -> CifarLayout | None:
    return next((layout for layout in _LAYOUTS if any(name in files for name in layout.files[:-1])), None)


def _read(source: Path, files: set[str], content: Callable[[str], bytes]) -> Dataset:
    layout = _layout_of(files)
    if layout is None:
        raise InputError(f"{source} holds no CIFAR batches. Download the data again.")
    if missing := [name for name in layout.files if name not in files]:
        raise InputError(f"{source} lacks {', '.join(missing)}. Download or unpack the data again.")

    def parse(parser: Callable[..., Any], name: str, *arguments: Any) -> Any:
        try:
            return parser(content(name), layout, *arguments)
        except Exception as error:  # a damaged pickle can raise almost anything
            raise InputError(f"{name} in {source} cannot be read: {error}. Download the data again.") from error

    def split(names: tuple[str, ...]) -> tuple[Pixels, NDArray[Any]]:
        images, labels = zip(*(parse(_batch, name, len(classes)) for name in names), strict=True)
        return np.concatenate(images), np.concatenate(labels)

    classes = parse(_class_names, layout.names)
    splits = {"train": split(layout.train), "test": split((layout.test,))}
    train_labels, test_labels = splits["train"][1], splits["test"][1]
    title, start = _TITLES[layout.benchmark], _OFFICIAL_STARTS[layout.benchmark]
    if (len(train_labels), len(test_labels), test_labels[: len(start)].tolist()) != (50_000, 10_000, start):
        description = f"Images in the layout of {title}."
        return Dataset.from_splits(public_path(source.resolve()), description, classes, splits, mirrors=True)
    credit = "Colour photos of 32×32 pixels, collected by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton (2009)."
    return Dataset.from_splits(title, credit, classes, splits, benchmark=layout.benchmark, built_in=True, mirrors=True)


def _class_names(content: bytes, layout: CifarLayout) -> list[str]:
    if layout.label_bytes:
        names = [line.strip() for line in content.decode("utf-8-sig").splitlines() if line.strip()]
    else:
        meta = unpickle_arrays(content)
        listed = meta.get("fine_label_names") or meta["label_names"]
        names = [name.decode() if isinstance(name, bytes) else str(name) for name in listed]
    if len(set(names)) != len(names) or len(names) < 2:
        raise ValueError("it must name at least two classes, each once")
    return names


def _batch(content: bytes, layout: CifarLayout, class_count: int) -> tuple[Pixels, NDArray[Any]]:
    if layout.label_bytes:
        if len(content) % (record := layout.label_bytes + _PIXELS):
            raise ValueError(f"its size is no multiple of the {record:,} bytes of a record")
        records = np.frombuffer(content, np.uint8).reshape(-1, record)
        planes, labels = records[:, layout.label_bytes :], records[:, layout.label_bytes - 1].copy()
    else:
        batch = unpickle_arrays(content)
        planes, labels = (
            np.asarray(batch["data"]),
            np.asarray(batch["fine_labels" if "fine_labels" in batch else "labels"]),
        )
    if planes.dtype != np.uint8 or planes.shape != (labels.size, _PIXELS) or labels.shape != (len(planes),):
        raise ValueError(f"it does not hold a label and {_PIXELS:,} bytes for each image")
    if not len(labels) or labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= class_count:
        raise ValueError(f"it is empty, or has labels outside 0 to {class_count - 1}")
    channels = [np.ascontiguousarray(plane) for plane in np.split(planes, 3, axis=1)]
    return np.asarray(cv2.merge(channels), np.uint8).reshape(-1, 32, 32, 3), labels
