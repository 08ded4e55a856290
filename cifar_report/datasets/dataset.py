"""A labelled image set in memory: its table of items, and an image for each row."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.datasets.grouping import group_images
from cifar_report.datasets.images import (
    BASE_SIZE,
    THUMBNAIL_SIZE,
    Pixels,
    digest,
    fit_images,
    natural_size,
    read_images,
)
from cifar_report.datasets.preprocessing import Fit, Preprocessing
from cifar_report.datasets.splits import Fold, Rows, plan_splits
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.tables.items import ids_of, item_table, labels_of

MAX_DATA_BYTES = 8 * 2**30
_ID_PREFIXES = {"train": "train/", "validation": "val/"}


@dataclass(repr=False)
class Split:
    """Some of a data set's images.

    Attributes
    ----------
    images : ndarray of shape (n, size, size, 3)
        RGB bytes.
    labels : ndarray of shape (n,)
        Positions in the data set's classes.
    ids : ndarray of shape (n,)
        Each image's index or relative path, as text.
    """

    images: Pixels
    labels: NDArray[np.int32]
    ids: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} images>"


@dataclass(repr=False)
class Dataset:
    """Labelled images, as `load_data` returns them.

    Attributes
    ----------
    name, description : str
        What the report says about the data.
    items : DataFrame
        A row for each image: `id`, `label`, `split` where the data gives one, and a manifest's other columns.
    images : ndarray of shape (n, size, size, 3)
        RGB bytes, in the order of `items`.
    classes : list of str
        The class names, in order.
    train, test : Split
        The splits of a run without options. Its validation images come out of `train`.
    validation : Split or None
        The data's own validation split.
    broken : list of (str, str)
        Each file that was left out, and why.

    Examples
    --------
    >>> import cifar_report
    >>> cifar_report.load_data("digits")
    <Dataset Handwritten digits (scikit-learn): 10 classes; 1,797 images>
    """

    name: str
    description: str
    items: pd.DataFrame
    images: Pixels
    digests: NDArray[np.uint64]  # equal for identical pictures, and otherwise as good as random
    originals: NDArray[Any] | None = None  # the files' absolute paths, or the pixels before they were resized
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    before_resizing: Pixels | None = None
    benchmark: str | None = None  # "cifar10" or "cifar100", for the whole official set
    built_in: bool = False  # a set whose splits must stay as they are published
    mirrors: bool | None = None  # whether a mirrored image keeps its class; None if only the user knows
    broken: list[tuple[str, str]] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)  # the ids of images that are all one colour
    notes: list[str] = field(default_factory=list)  # what was read and what was left out, for the report

    @classmethod
    def from_splits(
        cls, name: str, description: str, classes: list[str], splits: dict[str, tuple[Pixels, Any]], **facts: Any
    ) -> "Dataset":
        """From the images and label positions of each split. The items that are scored have their index as id."""
        check_size(sum(len(images) for images, _ in splits.values()), BASE_SIZE)
        scored = next(split for split in ("test", "validation", "train") if split in splits)
        ids, split_names, fitted = [], [], []
        digests: list[int] = []
        for split, (images, _) in splits.items():
            prefix = "" if split == scored else _ID_PREFIXES[split]
            ids += [f"{prefix}{index}" for index in range(len(images))]
            split_names += [split if len(splits) > 1 else None] * len(images)
            fitted.append(fit_images(images, BASE_SIZE))
            digests += map(digest, images, fitted[-1])
        codes = np.concatenate([np.asarray(labels) for _, labels in splits.values()])
        items = item_table(ids, pd.Categorical.from_codes(codes, pd.Index(classes)), splits=split_names)
        given = [images for images, _ in splits.values()]
        originals = None if all(images.shape[1:3] == (BASE_SIZE, BASE_SIZE) for images in given) else _joined(given)
        return cls(name, description, items, _joined(fitted), np.array(digests, np.uint64), originals, **facts)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self.classes)} classes; {len(self.items):,} images>"

    @property
    def classes(self) -> list[str]:
        return self.items["label"].cat.categories.tolist()

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        return ids_of(self.items)

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        return labels_of(self.items)

    @cached_property
    def hold_out(self) -> Fold:
        """The rows of `train`, `validation` and `test`."""
        groups = group_images(self.items, self.base_images, self.digests, None, built_in=self.built_in)
        return plan_splits(self.items, self.digests, groups.codes).final

    @property
    def base_images(self) -> Pixels:
        """The whole pictures at the size at which they were first read."""
        return self.images if self.before_resizing is None else self.before_resizing

    @cached_property
    def train(self) -> Split:
        return self.split(self.hold_out.train)

    @cached_property
    def validation(self) -> Split | None:
        return self.split(self.hold_out.validation) if len(self.hold_out.validation) else None

    @cached_property
    def test(self) -> Split:
        return self.split(self.hold_out.test)

    def arrays(self) -> tuple[tuple[Pixels, NDArray[np.int32]], tuple[Pixels, NDArray[np.int32]]]:
        """The splits as Keras's `load_data` returns them.

        Returns
        -------
        (x_train, y_train), (x_test, y_test)
            Images of shape (n, size, size, 3), and labels of shape (n, 1).
        """
        return (self.train.images, self.train.labels[:, None]), (self.test.images, self.test.labels[:, None])

    def fingerprint(self) -> str:
        """A SHA-256 of all that a run depends on: the table, the pictures and how they were read."""
        content = hashlib.sha256(msgspec.json.encode([self.classes, self.preprocessing, list(self.items.columns)]))
        content.update(pd.util.hash_pandas_object(self.items, index=False).to_numpy().tobytes())
        content.update(self.digests.tobytes())
        return content.hexdigest()

    def split(self, rows: Rows) -> Split:
        return Split(_take(self.images, rows), self.labels[rows], self.ids[rows])

    def select(self, rows: Rows) -> "Dataset":
        return replace(
            self,
            items=self.items.iloc[rows].reset_index(drop=True),
            images=_take(self.images, rows),
            digests=self.digests[rows],
            originals=None if self.originals is None else _take(self.originals, rows),
            before_resizing=None if self.before_resizing is None else _take(self.before_resizing, rows),
        )

    def resized(self, size: int, fit: Fit | None = None) -> "Dataset":
        preprocessing = self.for_streaming(fit).preprocessing
        if size == self.images.shape[1] and (preprocessing == self.preprocessing or self.originals is None):
            return replace(self, preprocessing=preprocessing)
        check_size(len(self.items), size)
        images = self._read_again(slice(None), size, preprocessing)
        return replace(
            self, images=images, originals=self._source, preprocessing=preprocessing, before_resizing=self.base_images
        )

    def for_streaming(self, fit: Fit | None) -> "Dataset":
        """With the fit that `StreamedImages` will use. The images in memory stay as they are."""
        return replace(self, preprocessing=replace(self.preprocessing, fit=fit or self.preprocessing.fit))

    def natural_size(self, rows: Rows) -> int:
        """The side of the largest square that these pictures fill without being enlarged."""
        if self._source.dtype.kind == "u":
            return min(self._source.shape[1:3])
        if isinstance(self._source[0], np.ndarray):
            return min(self._source[rows[0]].shape[:2])
        return natural_size(self._source[rows])

    def thumbnails(self, rows: Rows) -> Pixels:
        return self._read_again(rows, min(THUMBNAIL_SIZE, self.natural_size(rows)), self.preprocessing)

    @property
    def _source(self) -> NDArray[Any]:
        return self.images if self.originals is None else self.originals

    def _read_again(self, rows: Rows | slice, size: int, preprocessing: Preprocessing) -> Pixels:
        source = self._source[rows]
        if isinstance(source[0], np.ndarray):
            return fit_images(source, size, preprocessing.fit)
        decoded = read_images(source, size, preprocessing)
        for index, problem in decoded.problems.items():
            raise InputError(
                f"{self.ids[rows][index]} was read before, but cannot be read now ({problem}). "
                "Put the file back, or load the data again."
            )
        return decoded.images


@dataclass(frozen=True)
class StreamedImages:
    """A data set's images at some size. Each slice is read when it is asked for, and not kept."""

    dataset: Dataset
    size: int

    def __len__(self) -> int:
        return len(self.dataset.items)

    def __getitem__(self, rows: Rows | slice) -> Pixels:
        with progress.verbosity(False):
            return self.dataset._read_again(rows, self.size, self.dataset.preprocessing)


def _take(array: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """Without a copy, where the rows follow each other."""
    if len(rows) and (np.diff(rows) == 1).all():
        return array[rows[0] : rows[-1] + 1]
    return array[rows]


def _joined(parts: list[Pixels]) -> NDArray[Any]:
    """One array of images; or, if the parts differ in size, one object for each image."""
    if len({part.shape[1:] for part in parts}) == 1:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    return np.fromiter((image for part in parts for image in part), object)


def check_size(count: int, size: int) -> None:
    if (needed := count * size * size * 3) > MAX_DATA_BYTES:
        raise InputError(
            f"{count:,} images of {size}×{size} pixels need {needed / 2**30:.0f} GB, and the limit is "
            f"{MAX_DATA_BYTES // 2**30} GB. Choose a smaller {option('image_size')}, or use fewer images."
        )
