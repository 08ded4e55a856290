"""Reads zip and tar archives in place. Nothing is unpacked, so no name in an archive is ever used as a path."""

import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.progress import Notice
from cifar_report.text import quote

ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz2", ".xz", ".txz")
MAX_MEMBERS = 3_000_000
MAX_MEMBER_BYTES = 2**30
MAX_KEPT_BYTES = 2 * 2**30  # of the members that stay in memory: tables, and CIFAR's batches
MAX_EXPANSION = 200  # times the archive's size, once it unpacks to over MAX_MEMBER_BYTES

_MAX_TAR_HEADER_BYTES = 2**20
_ZIP_ENCRYPTED = 0x1  # a flag bit


@dataclass(frozen=True, slots=True)
class Member:
    """A file in an archive. Any process can read it again."""

    archive: str  # an absolute path
    offset: int
    size: int


@dataclass
class Contents:
    """An archive's files and folders, by their relative paths."""

    archive: Path
    keep: Callable[[str], bool]
    members: dict[str, Member] = field(default_factory=dict)
    kept: dict[str, bytes] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    left_out: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def list_archive(archive: Path, keep: Callable[[str], bool], encoding: str | None = None) -> Contents:
    """List an archive in one pass, and `keep` some members' bytes. `encoding` is that of an old zip's names."""
    contents = Contents(archive, keep)
    try:
        _take_entries(contents, _zip_entries(contents, encoding) if _is_zip(archive) else _tar_entries(contents))
    except (InputError, PermissionError):
        raise
    except Exception as error:  # damaged bytes fail in many ways, within zipfile, tarfile and the decompressors
        raise InputError(f"{archive} is no whole zip or tar archive. Download it again, or name other data.") from error
    if contents.left_out:
        names = quote((name.rpartition("/")[2] for name in contents.left_out), 3)
        text = f"Left out {len(contents.left_out):,} entries that are links or lead out of the archive: {names}."
        contents.notices.append(Notice(text, is_warning=True))
    return contents


def read_members(members: list[Member]) -> Iterator[tuple[int, bytes | Exception]]:
    """(position, bytes or error), in the archive's order: going back in a compressed tar would start it over."""
    waiting = sorted(range(len(members)), key=lambda row: members[row].offset, reverse=True)
    try:
        with _reader(Path(members[0].archive)) as read:
            while waiting:
                content: bytes | Exception
                try:
                    content = read(members[waiting[-1]])
                except Exception as error:  # one damaged member must not stop the rest
                    content = OSError(f"damaged in its archive ({type(error).__name__})")
                yield waiting.pop(), content
    except (OSError, tarfile.TarError, zipfile.BadZipFile):
        yield from ((row, OSError("its archive is gone or changed")) for row in waiting)


def _is_zip(archive: Path) -> bool:
    with archive.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def _reader(archive: Path) -> Iterator[Callable[[Member], bytes]]:
    if _is_zip(archive):
        with zipfile.ZipFile(archive) as zipped:
            entries = {entry.header_offset: entry for entry in zipped.infolist()}
            yield lambda member: _read_from_zip(zipped, entries[member.offset])
    else:
        with tarfile.open(archive, tarinfo=_CheckedTarInfo) as tar:
            yield lambda member: _read_from_tar(tar, member.offset, member.size)


def _read_from_zip(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with zipped.open(entry) as file:
        return file.read(entry.file_size)  # no more than it declares


def _read_from_tar(tar: tarfile.TarFile, offset: int, size: int) -> bytes:
    tar.fileobj.seek(offset)
    return tar.fileobj.read(size)


@dataclass
class _Entry:
    name: str
    offset: int
    size: int
    read: Callable[[], bytes] | None  # None unless it is a plain file
    is_folder: bool
    same_as: str | None = None  # tar stores a second name of one file as a hard link


def _take_entries(contents: Contents, entries: Iterator[_Entry]) -> None:
    archive = os.fspath(contents.archive.resolve())
    most_bytes = max(MAX_MEMBER_BYTES, MAX_EXPANSION * contents.archive.stat().st_size)
    all_bytes = kept_bytes = 0
    for count, entry in enumerate(entries, 1):
        name = _relative(entry.name)
        is_kept = entry.read is not None and contents.keep(name)
        all_bytes += entry.size
        kept_bytes += entry.size * is_kept
        if count > MAX_MEMBERS:
            raise _over_limit(contents, f"has over {MAX_MEMBERS:,} entries")
        if entry.size > MAX_MEMBER_BYTES or kept_bytes > MAX_KEPT_BYTES:
            raise _over_limit(contents, f"has a file of over 1 GB, or over 2 GB of tables, with {name!r}")
        if all_bytes > most_bytes:
            raise _over_limit(contents, f"unpacks to over {MAX_EXPANSION} times its size")
        if ".." in name.split("/"):
            contents.left_out.append(name)
        elif entry.is_folder:
            contents.folders.add(name)
        elif entry.read is not None:
            contents.members[name] = Member(archive, entry.offset, entry.size)
            if is_kept:
                contents.kept[name] = entry.read()
        elif entry.same_as and (target := _relative(entry.same_as)) in contents.members:
            contents.members[name] = contents.members[target]
            if target in contents.kept:
                contents.kept[name] = contents.kept[target]
        else:
            contents.left_out.append(name)


def _relative(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def _over_limit(contents: Contents, fact: str) -> InputError:
    return InputError(f"{contents.archive} {fact}, which is past the limit. If you trust it, unpack it yourself.")


def _zip_entries(contents: Contents, encoding: str | None) -> Iterator[_Entry]:
    try:
        zipped = zipfile.ZipFile(contents.archive, metadata_encoding=encoding or "utf-8")  # macOS does not declare it
    except (UnicodeDecodeError, LookupError):
        zipped = zipfile.ZipFile(contents.archive)
        guessed = quote((e.filename for e in zipped.infolist() if not e.filename.isascii()), 3)
        text = f"The archive's names were read as cp437, which gives {guessed}. If that is wrong, pass "
        contents.notices.append(Notice(f"{text}{option('encoding')} their encoding.", is_warning=True))
    with zipped:
        for entry in zipped.infolist():
            # Python puts no bound on what the other methods unpack to.
            if entry.flag_bits & _ZIP_ENCRYPTED or entry.compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise InputError(f"{contents.archive} has a password or an unusual compression. Unpack it yourself.")
            is_folder = entry.filename.endswith(("/", "\\"))
            is_file = not is_folder and not stat.S_ISLNK(entry.external_attr >> 16)
            read = partial(_read_from_zip, zipped, entry) if is_file else None
            yield _Entry(entry.filename, entry.header_offset, entry.file_size, read, is_folder)


def _tar_entries(contents: Contents) -> Iterator[_Entry]:
    with tarfile.open(contents.archive, tarinfo=_CheckedTarInfo, encoding="utf-8") as tar:
        for entry in tar:
            is_file = entry.isfile() and not entry.issparse()
            read = partial(_read_from_tar, tar, entry.offset_data, entry.size) if is_file else None
            same_as = entry.linkname if entry.islnk() else None
            yield _Entry(entry.name, entry.offset_data, entry.size, read, entry.isdir(), same_as)
        tar.fileobj.read(_MAX_TAR_HEADER_BYTES)  # past the padding, where a compressed stream checks its sum


class _CheckedTarInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
        """tarfile takes a damaged or missing header for the archive's end, which would lose the rest in silence."""
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from error

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It reads a long name or an extended header whole, of whatever size."""
        if self.size < 0 or (not self.isfile() and self.size > _MAX_TAR_HEADER_BYTES):
            raise tarfile.ReadError("a header of an impossible size")
        return super()._proc_member(tar)  # type: ignore[misc]
