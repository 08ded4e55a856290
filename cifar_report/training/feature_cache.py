"""Keeps features on disk, each under its image's checksum, so that any split or subset finds them again."""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report import disk, progress
from cifar_report.datasets.dataset import StreamedImages
from cifar_report.datasets.download import cache_folder
from cifar_report.datasets.images import Pixels
from cifar_report.recipe.schema import Pretrained

_CHUNK = 500  # images to a file: all that an interruption can lose, and all that are in memory at once
_STEP = 50  # images to a step of the bar


def feature_folder(network: Pretrained, checksum: str, size: int, channels: int, precision: str, version: int) -> Path:
    name = f"{network.backbone}-{checksum[:16]}-{size}to{network.side}-{channels}ch-{precision}-v{version}"
    return cache_folder() / "features" / name


def cached_features(folder: Path, images: Pixels | StreamedImages, extract: Callable[[Pixels], Any]) -> NDArray[Any]:
    """`folder` is for one network, with one set of weights and settings."""
    cached = _cached_keys(folder)
    table = _Table(len(images))
    started, computed = time.perf_counter(), 0
    with progress.bar("Features", len(images)) as bar:
        for start in range(0, len(images), _CHUNK):
            chunk = np.ascontiguousarray(images[start : start + _CHUNK])
            keys = [hashlib.sha256(image.data).hexdigest()[:32] for image in chunk]
            missing = {key: row for row, key in enumerate(keys) if key not in cached and key not in table.rows_of}
            table.expect(keys, start)
            bar.update(len(chunk) - len(missing))
            if not missing:
                continue
            new_images, parts = chunk[list(missing.values())], []
            for first in range(0, len(new_images), _STEP):
                parts.append(extract(new_images[first : first + _STEP]))
                bar.update(len(parts[-1]))
            features = np.concatenate(parts)
            table.fill(list(missing), features)
            _write(folder, list(missing), features)
            computed += len(missing)
            if (done := start + len(chunk)) % (10 * _CHUNK) == 0 and done < len(images):
                left = (time.perf_counter() - started) / computed * (len(images) - done)
                progress.note(f"Features {done:,}/{len(images):,}  about {progress.duration(left)} left")
    _fill_from_cache(folder, table)
    for key in table.unfilled():  # its file was damaged, or has been removed meanwhile
        row = table.rows_of[key][0]
        table.fill([key], extract(images[row : row + 1]))
    return table.completed()


class _Table:
    """A row of features for each image. Identical images share a key."""

    def __init__(self, count: int) -> None:
        self.rows_of: dict[str, list[int]] = {}
        self._count = count
        self._filled: set[str] = set()
        self._features: Any = None

    def expect(self, keys: list[str], start: int) -> None:
        for row, key in enumerate(keys, start):
            self.rows_of.setdefault(key, []).append(row)

    def unfilled(self) -> set[str]:
        return self.rows_of.keys() - self._filled

    def fill(self, keys: list[str], features: NDArray[Any]) -> None:
        if self._features is None:
            self._features = np.empty((self._count, features.shape[1]), features.dtype)
        for key, values in zip(keys, features, strict=True):
            if key in self.rows_of:
                self._features[self.rows_of[key][0]] = values
                self._filled.add(key)

    def completed(self) -> NDArray[Any]:
        for first, *copies in self.rows_of.values():
            self._features[copies] = self._features[first]
        return self._features


def _cached_keys(folder: Path) -> set[str]:
    keys = set()
    for path in folder.glob("*.npz"):
        with _dropping_if_damaged(path), np.load(path, allow_pickle=False) as stored:
            keys.update(stored["keys"].tolist())
    return keys


def _fill_from_cache(folder: Path, table: _Table) -> None:
    wanted = table.unfilled()
    for path in sorted(folder.glob("*.npz")) if wanted else ():
        with _dropping_if_damaged(path), np.load(path, allow_pickle=False) as stored:
            keys = stored["keys"].tolist()
            if not wanted.isdisjoint(keys):
                table.fill(keys, stored["features"])


@contextmanager
def _dropping_if_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        with suppress(OSError):
            path.unlink()  # cut short by a power failure; its features are computed again


def _write(folder: Path, keys: list[str], features: NDArray[Any]) -> None:
    """A cache that cannot be written, as in a read-only home folder, costs only time."""
    partial = folder / f"{keys[0]}.{os.getpid()}.partial"
    with suppress(OSError):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, keys=np.array(keys), features=features)
            disk.move(partial, folder / f"{hashlib.sha256(''.join(keys).encode()).hexdigest()[:32]}.npz")
        finally:
            partial.unlink(missing_ok=True)
