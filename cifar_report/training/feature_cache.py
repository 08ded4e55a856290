"""Keeps features on disk, each under its image's checksum, so that any split or subset finds them again."""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report import disk, progress

_CHUNK = 500  # images to a file: all that an interruption can lose


def cached_features(
    folder: Path, images: NDArray[np.uint8], extract: Callable[[NDArray[np.uint8]], Any]
) -> NDArray[np.float32]:
    """`folder` is for one network, with one set of weights and settings."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = [hashlib.sha256(image.data).hexdigest()[:32] for image in np.ascontiguousarray(images)]
    row_of = {key: row for row, key in enumerate(keys)}
    found = _read(folder, set(keys))
    missing = [key for key in row_of if key not in found]
    if missing:
        progress.note(f"Computing the features of {len(missing):,} images; {len(found):,} more are in the cache")
    started = time.perf_counter()
    with progress.bar("Features", len(missing)) as bar:
        for start in range(0, len(missing), _CHUNK):
            chunk, parts = missing[start : start + _CHUNK], []
            for first in range(0, len(chunk), 20):
                parts.append(extract(images[[row_of[key] for key in chunk[first : first + 20]]]))
                bar.update(len(parts[-1]))
            features = np.concatenate(parts)
            _write(folder, chunk, features)
            found.update(zip(chunk, features, strict=True))
            if (done := start + len(chunk)) % (10 * _CHUNK) == 0 and done < len(missing):
                left = (time.perf_counter() - started) * (len(missing) / done - 1)
                progress.note(f"Features {done:,}/{len(missing):,}  about {progress.duration(left)} left")
    return np.stack([found[key] for key in keys])


def _read(folder: Path, wanted: set[str]) -> dict[str, NDArray[np.float32]]:
    found: dict[str, NDArray[np.float32]] = {}
    for path in sorted(folder.glob("*.npz")):
        try:
            with np.load(path, allow_pickle=False) as stored:
                keys = stored["keys"].tolist()
                if not wanted.isdisjoint(keys):
                    found.update((k, row) for k, row in zip(keys, stored["features"], strict=True) if k in wanted)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            path.unlink(missing_ok=True)  # cut short by a power failure; its features are computed again
    return found


def _write(folder: Path, keys: list[str], features: NDArray[np.float32]) -> None:
    partial = folder / f"{keys[0]}.{os.getpid()}.partial"
    try:
        with partial.open("wb") as file:
            np.savez(file, keys=np.array(keys), features=features)
        disk.move(partial, folder / f"{hashlib.sha256(''.join(keys).encode()).hexdigest()[:32]}.npz")
    finally:
        partial.unlink(missing_ok=True)
