"""The files of a folder or an archive, by their relative paths, so that a layout is read alike from both."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from cifar_report.datasets.archives import Contents, Member
from cifar_report.disk import LOCK_FILE
from cifar_report.errors import InputError
from cifar_report.tables.roles import has_image_suffix
from cifar_report.text import as_file_name

Result = TypeVar("Result")

_CLUTTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found", "__pycache__")
_RESULT_FILES = ("/run.json", "/predictions.html")


@dataclass
class Names:
    files: list[str] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)
    unreadable: list[str] = field(default_factory=list)  # folders
    locked: list[str] = field(default_factory=list)  # folders


@dataclass
class Tree:
    """A folder is not walked until its names are asked for."""

    source: Path
    contents: Contents | None = None  # of an archive

    @cached_property
    def names(self) -> Names:
        if self.contents is None:
            return _walk(self.source)
        files = sorted(name for name in self.contents.members if not _is_in_clutter(name))
        return Names(files, {name for name in self.contents.folders if name and not _is_in_clutter(name)})

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.names.files if has_image_suffix(name)]

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """The folders that this program wrote or is about to write, each with a closing slash."""
        results = (name.rpartition("/") for name in self.names.files if name.endswith(_RESULT_FILES))
        return (*self.names.locked, *(folder + "/" for folder, _, _ in results))

    @cached_property
    def _root(self) -> str:
        return os.fspath(self.source.resolve())

    def has(self, name: str) -> bool:
        if self.contents is None:
            return os.path.isfile(os.path.join(self._root, name))  # noqa: PTH113, PTH118
        return name in self.contents.members

    def locate(self, name: str) -> str | Member:
        """What `read_images` takes."""
        if self.contents is None:
            return os.path.join(self._root, name)  # noqa: PTH118
        return self.contents.members[name]

    def read(self, name: str, reader: Callable[[Path], Result]) -> Result:
        """Hand a text file to a reader that needs it on the disk."""
        if self.contents is None:
            return reader(self.source / name)
        if name not in self.contents.kept:
            raise InputError(f"{self.source} lacks {name!r}. Add it, or unpack the archive.")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, as_file_name(name)[-100:])
            copy.write_bytes(self.contents.kept[name])
            try:
                return reader(copy)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), str(self.source / name))) from error


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _is_in_clutter(path: str) -> bool:
    return any(map(is_clutter, path.split("/")))


def _walk(root: Path) -> Names:
    names = Names()
    visited = set()

    def note_unreadable(error: OSError) -> None:
        names.unreadable.append(Path(error.filename).relative_to(root).as_posix())

    for parent, folders, files in os.walk(root, onerror=note_unreadable, followlinks=True):
        visited.add(os.path.realpath(parent))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(root).parts)
        if prefix and LOCK_FILE in files:
            names.locked.append(prefix)
        folders[:] = sorted(
            f for f in folders if not is_clutter(f) and os.path.realpath(Path(parent, f)) not in visited
        )
        names.folders.update(prefix + folder for folder in folders)
        names.files += [prefix + file for file in files if not is_clutter(file)]
        # A link to a folder that is gone is listed among the files.
        names.unreadable += [prefix + file for file in files if "." not in file and not Path(parent, file).exists()]
    names.files.sort()
    return names
