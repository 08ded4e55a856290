"""A labelled image set in memory."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.images import THUMBNAIL_SIZE, Pixels, fit_images, natural_size, read_images
from cifar_report.errors import InputError

MAX_DATA_BYTES = 8 * 2**30
# Every data set is first read and split at this size, so that --image-size never changes its splits.
BASE_SIZE = 32


@dataclass(repr=False)
class Split:
    images: Pixels  # (n, size, size, 3), RGB
    labels: NDArray[np.integer[Any]]  # positions in the data set's classes
    ids: NDArray[np.object_]  # an index or a relative path, as text
    originals: NDArray[Any] | None = None  # the files' paths, or the pixels before they were resized

    @classmethod
    def numbered(cls, images: Pixels, labels: Any, prefix: str = "") -> "Split":
        check_size(len(images), BASE_SIZE)
        fitted = fit_images(images, BASE_SIZE)
        ids = np.array([f"{prefix}{index}" for index in range(len(images))], dtype=object)
        return cls(fitted, np.asarray(labels, np.int32), ids, None if fitted is images else images)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} images>"

    def take(self, rows: NDArray[Any], *, in_place: bool = False) -> "Split":
        """`in_place` reuses this split's memory, and spoils it. It needs the rows in rising order."""
        digests, originals = self.digests[rows], None if self.originals is None else self.originals[rows]
        images = _moved_to_front(self.images, rows) if in_place else self.images[rows]
        part = Split(images, self.labels[rows], self.ids[rows], originals)
        part.digests = digests
        return part

    @cached_property
    def digests(self) -> NDArray[np.uint64]:
        """A number for each image's pixels: equal for identical images, and otherwise as good as random."""
        hashes = b"".join(hashlib.sha256(image.data).digest()[:8] for image in np.ascontiguousarray(self.images))
        return np.frombuffer(hashes, "<u8")

    def resized(self, size: int) -> "Split":
        if size == self.images.shape[1]:
            return self
        resized = Split(_at_size(self._source, size), self.labels, self.ids, self._source)
        resized.digests = self.digests
        return resized

    def natural_size(self) -> int:
        return natural_size(self._source) if self._source.ndim == 1 else min(self._source.shape[1:3])

    def thumbnails(self, rows: NDArray[Any]) -> Pixels:
        return _at_size(self._source[rows], min(THUMBNAIL_SIZE, self.natural_size()))

    @property
    def _source(self) -> NDArray[Any]:
        return self.images if self.originals is None else self.originals


def _moved_to_front(images: Pixels, rows: NDArray[Any]) -> Pixels:
    front = images[: len(rows)]
    for start in range(0, len(rows), 128):
        front[start : start + 128] = images[rows[start : start + 128]]
    return front


def _at_size(source: NDArray[Any], size: int) -> Pixels:
    return read_images(source, size).images if source.ndim == 1 else fit_images(source, size)


@dataclass(repr=False)
class Dataset:
    name: str
    description: str
    classes: list[str]
    train: Split
    test: Split
    validation: Split | None = None
    benchmark: str | None = None  # "cifar10" or "cifar100", while the test set is the whole official one
    mirrors: bool | None = None  # whether a mirrored image keeps its class; None if only the user knows
    broken: list[tuple[str, str]] = field(default_factory=list)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(split):,} {name}" for name, split in self.splits.items())
        return f"<Dataset {self.name}: {len(self.classes)} classes; {sizes} images>"

    @property
    def splits(self) -> dict[str, Split]:
        named = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: split for name, split in named.items() if split is not None}

    def resized(self, size: int) -> "Dataset":
        check_size(sum(map(len, self.splits.values())), size)
        validation = None if self.validation is None else self.validation.resized(size)
        return replace(self, train=self.train.resized(size), test=self.test.resized(size), validation=validation)

    def arrays(self) -> tuple[tuple[Pixels, NDArray[Any]], tuple[Pixels, NDArray[Any]]]:
        """(x_train, y_train), (x_test, y_test), as Keras's `load_data` returns them."""
        return (self.train.images, self.train.labels[:, None]), (self.test.images, self.test.labels[:, None])

    def counts(self) -> dict[str, list[int]]:
        return {
            name: np.bincount(split.labels, minlength=len(self.classes)).tolist() for name, split in self.splits.items()
        }

    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(self.classes).encode())
        for name, split in self.splits.items():
            digest.update(json.dumps([name, split.ids.tolist()]).encode())
            digest.update(split.digests.tobytes() + split.labels.astype("<i4").tobytes())
        return digest.hexdigest()

    def duplicates(self) -> list[tuple[str, str]]:
        """(test id, training id) for each test image that is also a training image."""
        training_id = dict(zip(self.train.digests.tolist(), self.train.ids, strict=True))
        pairs = zip(self.test.ids, self.test.digests.tolist(), strict=True)
        return [(test_id, training_id[digest]) for test_id, digest in pairs if digest in training_id]


def check_size(count: int, size: int) -> None:
    if (needed := count * size * size * 3) > MAX_DATA_BYTES:
        raise InputError(
            f"{count:,} images of {size}×{size} pixels need {needed / 2**30:.0f} GB, and the limit is "
            f"{MAX_DATA_BYTES // 2**30} GB. Choose a smaller --image-size, or use fewer images."
        )
