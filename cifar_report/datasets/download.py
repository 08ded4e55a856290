"""Finds a CIFAR archive on this machine, or downloads it once."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs

from cifar_report import progress
from cifar_report.errors import RunError

CONNECT_SECONDS, STALL_SECONDS = 3, 20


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
    import pooch

    return pooch.file_hash(str(path)) == ARCHIVES[name].sha256


def fetch(name: str) -> Path:
    """The archive in our cache. A file with another checksum is downloaded again."""
    import pooch

    archive, failures = ARCHIVES[name], []
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=progress.has_terminal(), timeout=(CONNECT_SECONDS, STALL_SECONDS))
    for mirror in os.environ.get("CIFAR_REPORT_MIRRORS", "").split() or MIRRORS:
        host = urlsplit(mirror).hostname
        if not (cache_folder() / archive.file).exists():
            progress.note(f"Downloading {archive.file} (170 MB, once) from {host}")
        url = f"{mirror.rstrip('/')}/{archive.file}"
        try:
            return Path(pooch.retrieve(url, archive.sha256, archive.file, cache_folder(), downloader=downloader))
        except OSError as error:  # the network's errors are OSErrors too
            failures.append(f"{host}: {error.strerror or type(error).__name__}")
        except ValueError:
            failures.append(f"{host}: wrong checksum")
    raise RunError(
        f"Could not download {archive.file} ({'; '.join(failures)}). Try again when online, "
        "name a copy with --data PATH, or use the built-in set with --data digits."
    )
