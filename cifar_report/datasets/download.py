"""Finds a CIFAR archive on this machine, or downloads it once."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs
from filelock import FileLock

from cifar_report import disk, progress
from cifar_report.errors import RunError
from cifar_report.keywords import option


class Archive(NamedTuple):
    file: str
    sha256: str
    in_keras_cache: tuple[str, ...]  # unpacked folders first: they are quicker to read


ARCHIVES = {
    "cifar10": Archive(
        "cifar-10-python.tar.gz",
        "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
        (
            "cifar-10-batches-py-target/cifar-10-batches-py",
            "cifar-10-batches-py",
            "cifar-10-batches-py-target_archive",
            "cifar-10-batches-py.tar.gz",
        ),
    ),
    "cifar100": Archive(
        "cifar-100-python.tar.gz",
        "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7",
        (
            "cifar-100-python-target/cifar-100-python",
            "cifar-100-python",
            "cifar-100-python-target_archive",
            "cifar-100-python.tar.gz",
        ),
    ),
}
# Keras's own mirror, then the authors' host, which takes about 40 minutes for an archive.
MIRRORS = (
    "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
    "https://www.cs.toronto.edu/~kriz/",
)


def cache_folder() -> Path:
    return Path(os.environ.get("CIFAR_REPORT_CACHE") or platformdirs.user_cache_dir("cifar-report")).expanduser()


def keras_copies(name: str) -> list[Path]:
    datasets = Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser() / "datasets"
    return [datasets / entry for entry in ARCHIVES[name].in_keras_cache if (datasets / entry).exists()]


def is_official(path: Path, name: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == ARCHIVES[name].sha256


def fetch(name: str) -> Path:
    """The archive in our cache. A download that broke off goes on from there, also in a later command."""
    archive = cache_folder() / ARCHIVES[name].file
    partial = archive.with_name(archive.name + ".part")
    archive.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    with FileLock(archive.with_name(archive.name + ".lock")):
        if archive.exists() and is_official(archive, name):
            return archive
        for mirror in os.environ.get("CIFAR_REPORT_MIRRORS", "").split() or MIRRORS:
            host = urlsplit(mirror).hostname
            progress.note(f"Downloading {archive.name} (170 MB, once) from {host}")
            if failure := _download(f"{mirror.rstrip('/')}/{archive.name}", partial, name):
                failures.append(f"{host}: {failure}")
            else:
                disk.move(partial, archive)
                return archive
    raise RunError(
        f"Could not download {archive.name} ({'; '.join(failures)}). Try again when online, "
        f"name a copy with {option('data')}, or use the built-in set with {option('data', 'digits')}."
    )


def _download(url: str, partial: Path, name: str) -> str | None:
    """Why it failed, or None."""
    from cifar_report.datasets.http import resume_download

    was_begun = partial.exists()
    if failure := resume_download(url, partial):
        return failure
    if is_official(partial, name):
        return None
    disk.remove(partial)
    return _download(url, partial, name) if was_begun else "wrong checksum"  # the old part may have been the bad one
