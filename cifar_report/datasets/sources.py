"""Tells what kind of data `--data` names, and loads it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from cifar_report import progress
from cifar_report.datasets import download
from cifar_report.datasets.arrays import from_arrays, load_digits, read_npz
from cifar_report.datasets.cifar import find_cifar, read_cifar
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.manifests import MANIFEST_SUFFIXES
from cifar_report.datasets.photos import read_photos
from cifar_report.datasets.preprocessing import Fit
from cifar_report.errors import InputError

Arrays = tuple[ArrayLike, ArrayLike]
DataSource = str | os.PathLike[str] | Dataset | Arrays | tuple[Arrays, Arrays] | Mapping[str, ArrayLike]

NAMES = ("cifar10", "cifar100", "digits")


def resolve_source(data: Any) -> Any:
    """A data set's name as a string, a file or folder as a Path, and arrays as they are."""
    if data is None:
        data = os.environ.get("CIFAR_REPORT_DATA") or "cifar10"
    if not isinstance(data, str | os.PathLike):
        return data
    if data in NAMES:
        return data
    path = Path(data).expanduser()
    if data and path.exists():
        return path
    if isinstance(data, str) and (name := data.lower().replace("-", "")) in NAMES:
        return name
    raise InputError(f"There is no data at {str(data)!r}. Give --data a file, a folder, or one of {', '.join(NAMES)}.")


def load_data(
    data: DataSource | None = None,
    *,
    image_size: int | None = None,
    fit: Fit | None = None,
    classes: Sequence[str] | None = None,
    path: str | None = None,
    label: str | None = None,
    image_root: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Load "cifar10", "cifar100", "digits", a path, or arrays, as RGB bytes of 32 or `image_size` pixels a side.

    >>> load_data("digits").test.images.shape
    (359, 32, 32, 3)
    """
    dataset = _load(resolve_source(data), classes)
    return dataset.resized(image_size or dataset.images.shape[1], fit) if image_size or fit else dataset


def _load(source: Any, classes: Sequence[str] | None) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, str | Path):
        return from_arrays(source, classes)
    if classes is not None:
        raise InputError("classes= names the labels of arrays. This data has names of its own: leave it out.")
    if isinstance(source, str):
        return load_digits() if source == "digits" else _load_official(source)
    try:
        return _load_path(source)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source} ({error.strerror}). Check --data.") from error


def _load_path(path: Path) -> Dataset:
    if path.is_dir():
        cifar = find_cifar(path)
        return read_cifar(cifar) if cifar else read_photos(path)
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return read_npz(path)
    if suffix in MANIFEST_SUFFIXES:
        return read_photos(path)
    if suffix in ("", ".tar", ".gz", ".tgz"):
        return read_cifar(path)
    raise InputError(f"{path} is no data set. Give --data a folder, a CIFAR archive, a CSV manifest or an .npz file.")


def _load_official(name: str) -> Dataset:
    for copy in download.keras_copies(name):
        try:
            dataset = read_cifar(copy)
        except InputError as error:
            progress.note(f"Not using the copy in Keras's cache: {error}")
            continue
        if download.is_official(copy, name) if copy.is_file() else dataset.benchmark == name:
            return dataset
    return read_cifar(download.fetch(name))
