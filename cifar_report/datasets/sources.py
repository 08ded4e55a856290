"""Tells what kind of data a user names, and loads it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from cifar_report import progress
from cifar_report.datasets import download
from cifar_report.datasets.archives import ARCHIVE_SUFFIXES, list_archive
from cifar_report.datasets.arrays import from_arrays, load_digits, read_npz
from cifar_report.datasets.cifar import find_cifar, holds_cifar, is_cifar_file, read_cifar, read_cifar_archive
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.layouts import list_manifest, list_tree
from cifar_report.datasets.listing import Choices
from cifar_report.datasets.manifest_search import MANIFEST_SUFFIXES, is_table
from cifar_report.datasets.photos import read_photos
from cifar_report.datasets.preprocessing import Fit
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.keywords import option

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
    raise InputError(
        f"There is no data at {str(data)!r}. Give {option('data')} a file, a folder, or one of {', '.join(NAMES)}."
    )


def load_data(
    data: DataSource | None = None,
    *,
    image_size: int | None = None,
    fit: Fit | None = None,
    classes: Sequence[str] | None = None,
    path: str | int | None = None,
    label: str | int | None = None,
    image_root: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Load labelled images as RGB bytes.

    Parameters
    ----------
    data : str, path, tuple, mapping or Dataset, optional
        "cifar10", "cifar100" or "digits"; a folder, a zip or tar archive, a manifest or an .npz file; or arrays, as
        (x, y), ((x_train, y_train), (x_test, y_test)) or a mapping with those names. By default the variable
        CIFAR_REPORT_DATA, or else "cifar10".
    image_size : int, default 32
        The side of the square that each image becomes.
    fit : {"whole", "crop"}, default "whole"
        Stretch the whole picture to that square, or crop it to its central one.
    classes : sequence of str, optional
        Names for the labels of arrays, in order.
    path : str or int, optional
        A manifest's column of image files, by name or by number from 1. Or a pattern with a *, such as "*.jpg",
        for the files to read.
    label : str or int, optional
        A manifest's column of labels, by name or number; one-hot columns are joined by commas. For folders, the
        level that names the classes, from 1, or a regular expression that picks the class out of each path.
    image_root : str or path, optional
        The folder or archive with a manifest's images. By default the manifest's own folder.
    encoding : str, optional
        That of a manifest, or of the names in a zip archive. By default UTF-8, or else a guess that is shown.

    Returns
    -------
    Dataset
        With `classes`, `items`, and the splits `train`, `validation` and `test`, whose images have the shape
        (n, image_size, image_size, 3).

    Raises
    ------
    InputError
        If the data cannot be read, or can be read in two ways. The message names the keyword that decides.

    Examples
    --------
    >>> from cifar_report import load_data
    >>> data = load_data("digits")
    >>> data.test.images.shape, data.classes[:3]
    ((359, 32, 32, 3), ['0', '1', '2'])
    """
    choices = Choices(
        path=None if path is None else str(path),
        label=None if label is None else str(label),
        image_root=None if image_root is None else Path(image_root).expanduser(),
        encoding=encoding,
    )
    source = resolve_source(data)
    if classes is not None and isinstance(source, str | Path | Dataset):
        raise InputError(f"{option('classes')} names the labels of arrays. This data has its own names: leave it out.")
    try:
        dataset = _load_path(source, choices) if isinstance(source, Path) else _load_other(source, classes, choices)
    except OSError as error:
        place = error.filename or "the data"
        raise InputError(f"Cannot read {place} ({error.strerror}). Check {option('data')}.") from error
    return dataset.resized(image_size or dataset.images.shape[1], fit) if image_size or fit else dataset


def _load_other(source: Any, classes: Sequence[str] | None, choices: Choices) -> Dataset:
    choices.refuse_all()
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str):
        return load_digits() if source == "digits" else _load_official(source)
    return from_arrays(source, classes)


def _load_path(path: Path, choices: Choices) -> Dataset:
    suffix = path.suffix.lower()
    if path.is_dir():
        if cifar := find_cifar(path):
            choices.refuse_all()
            return read_cifar(cifar)
        return read_photos(path, list_tree(Tree(path), choices))
    if suffix == ".npz":
        choices.refuse_all()
        return read_npz(path)
    if suffix in MANIFEST_SUFFIXES:
        return read_photos(path, list_manifest(path, choices))
    if suffix in ("", *ARCHIVE_SUFFIXES):
        contents = list_archive(path, lambda name: is_cifar_file(name) or is_table(name), choices.encoding)
        if holds_cifar(contents):
            choices.refuse_all()
            return read_cifar_archive(contents)
        return read_photos(path, list_tree(Tree(path, contents), choices))
    raise InputError(
        f"{path} is no data set. Give {option('data')} a folder, a zip or tar archive, a CSV manifest or an .npz file."
    )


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
