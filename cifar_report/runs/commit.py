"""Replaces a folder's files as one step, whenever the process is killed or a file cannot be moved.

The new files are made in a staging folder. Once they are on disk, a journal beside them says what is to be done.
Up to then the folder is the old one. From then on, any command can finish the change from the journal.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from cifar_report import disk
from cifar_report.errors import RunError

STAGING = ".cifar-report.staging"
_JOURNAL = "journal"


@dataclass
class _Journal:
    listing: str  # the file without which the folder does not open
    add: list[str]
    remove: list[str]


def staged_files(folder: Path) -> list[str]:
    found = (file for file in (folder / STAGING).rglob("*") if file.is_file())
    return sorted(file.relative_to(folder / STAGING).as_posix() for file in found)


def flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


def commit(folder: Path, listing: str, remove: list[str]) -> None:
    """Move the staged files in, and take away those in `remove`."""
    staging, staged = folder / STAGING, staged_files(folder)
    journal = _Journal(listing, add=staged, remove=[name for name in remove if name not in staged])
    draft = staging / f"{_JOURNAL}.draft"
    draft.write_bytes(msgspec.json.encode(journal))
    for file in [*(staging / name for name in staged), draft]:
        flush(file)
    disk.move(draft, staging / _JOURNAL)
    _apply(folder, journal)


def is_pending(folder: Path) -> bool:
    return not (folder / STAGING).is_symlink() and (folder / STAGING / _JOURNAL).is_file()


def finish_pending(folder: Path, may_touch: Callable[[Path, str], bool]) -> None:
    """Finish a change that an earlier command began. A journal from elsewhere cannot reach other files."""
    if not is_pending(folder):
        return
    try:
        journal = msgspec.json.decode((folder / STAGING / _JOURNAL).read_bytes(), type=_Journal)
    except msgspec.DecodeError:
        journal = None
    names = [] if journal is None else [journal.listing, *journal.add, *journal.remove]
    if journal and all(may_touch(folder, name) and may_touch(folder / STAGING, name) for name in names):
        _apply(folder, journal)
    else:
        disk.remove(folder / STAGING / _JOURNAL)


def _apply(folder: Path, journal: _Journal) -> None:
    """Each step can be repeated. The listing goes first and comes last, so no mix of old and new ever opens."""
    staging = folder / STAGING
    waiting = [name for name in journal.add if (staging / name).is_file()]
    name = journal.listing
    try:
        if journal.listing in waiting:
            disk.remove(folder / journal.listing)
        for name in journal.remove:
            disk.remove(folder / name)
        for name in sorted(waiting, key=lambda name: name == journal.listing):
            (folder / name).parent.mkdir(exist_ok=True)
            disk.move(staging / name, folder / name)
        disk.remove(staging / _JOURNAL)
    except OSError as error:
        raise RunError(
            f"Cannot replace {folder / name} ({error.strerror or error}). Close any program that has it open. "
            "The new files are safe, and the next command that opens this folder moves them in."
        ) from error
