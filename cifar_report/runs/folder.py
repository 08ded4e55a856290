"""Takes an output folder for one command, and tells the files that we wrote there from any others."""

import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock, Timeout

from cifar_report import disk, progress
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.runs import commit
from cifar_report.text import as_file_name


class FolderKind(NamedTuple):
    """What an output folder may hold."""

    holds: str
    listing: str  # a JSON file whose "files" lists what we wrote
    page: str
    others: tuple[str, ...]

    @property
    def entries(self) -> tuple[str, ...]:
        return (*self.others, self.listing, self.page)


_RUN_TABLES = ("items.csv", "predictions.csv", "audit.csv", "history.csv")
_RUN_FILES = ("model.keras", "members", "figures", "images.npz", *_RUN_TABLES, "metrics.json", "predictions.npz")
RUN = FolderKind("a run", "run.json", "report.html", _RUN_FILES)
COMPARE = FolderKind("a comparison", "compare.json", "compare.html", ("figures",))
PREDICT = FolderKind("predictions", "predict.json", "predictions.html", ("predictions.csv",))
EXPORT = FolderKind("an exported model", "export.json", "classify.py", ("model.tflite", "model.onnx"))

CHECKPOINT = "cifar-report-checkpoint.npz"
_PAGE_SIGNATURE = b"Written by cifar-report"


@dataclass
class OutputFolder:
    """A folder that this process alone writes to. Files are made in `staging`, then committed."""

    path: Path
    kind: FolderKind
    ours: list[str]  # the files that an earlier command wrote here

    @property
    def staging(self) -> Path:
        return self.path / commit.STAGING

    @property
    def checkpoint(self) -> Path:
        return self.path / CHECKPOINT

    @property
    def is_damaged(self) -> bool:
        """Whether we wrote this folder, though its listing no longer says which files."""
        if self.ours:
            return False
        if self.kind == RUN and all((self.path / name).is_file() for name in ("predictions.npz", "metrics.json")):
            return True
        page = self.path / self.kind.page
        return page.is_file() and _PAGE_SIGNATURE in page.read_bytes()

    def stage(self, contents: Mapping[str, bytes]) -> None:
        for name, content in contents.items():
            (self.staging / name).parent.mkdir(exist_ok=True)
            (self.staging / name).write_bytes(content)

    def staged_files(self) -> list[str]:
        return commit.staged_files(self.path)

    def update(self, remove: Iterable[str] = ()) -> None:
        """Move the staged files in, and take some others away."""
        commit.commit(self.path, self.kind.listing, list(remove))
        self.ours = _listed_files(self.path, self.kind)

    def replace_all(self) -> None:
        """Swap all that we wrote before, and any checkpoint, for the staged files."""
        if self.is_damaged:
            self._set_damaged_files_aside()
        for name in self.staged_files():
            if name not in self.ours and os.path.lexists(self.path / name):
                raise _in_the_way(self.path / name)
        self.update(remove=[*self.ours, CHECKPOINT])

    def _set_damaged_files_aside(self) -> None:
        """Without a listing, one of them could be the user's own. So none is deleted."""
        aside = _new_folder(self.path / "damaged")
        for entry in self.kind.entries:
            if os.path.lexists(self.path / entry):
                disk.move(self.path / entry, aside / entry)
        progress.warn(f"{self.path / self.kind.listing} was damaged or missing. The old files are now in {aside}.")


@contextmanager
def claim_folder(
    out: str | os.PathLike[str] | None,
    *,
    name: str,
    overwrite: bool = False,
    resume: bool = False,
    inputs: Iterable[Path] = (),
    kind: FolderKind = RUN,
) -> Iterator[OutputFolder]:
    """Take `out`, or a new folder under reports/ named by time and `name`."""
    existed = out is not None and Path(out).exists()
    path = (
        _new_folder(Path("reports", f"{datetime.now():%Y%m%d-%H%M%S}-{as_file_name(name)}"))
        if out is None
        else Path(out)
    )
    try:
        with lock_folder(path, kind) as folder:
            _refuse_losses(folder, overwrite=overwrite, resume=resume, inputs=inputs)
            yield folder
    finally:
        if not existed:
            with suppress(OSError):  # only an empty folder goes
                path.rmdir()


@contextmanager
def lock_folder(path: Path, kind: FolderKind = RUN) -> Iterator[OutputFolder]:
    """Hold a folder against other processes, and put right what one left half done. A killed one's lock drops."""
    lock = FileLock(path / disk.LOCK_FILE, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it, or choose another {option('out')}.") from None
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        commit.finish_pending(path, _may_be_ours)
        folder = OutputFolder(path, kind, _listed_files(path, kind))
        shutil.rmtree(folder.staging, ignore_errors=True)
        folder.staging.mkdir()
        yield folder
    finally:
        if not commit.is_pending(path):
            shutil.rmtree(path / commit.STAGING, ignore_errors=True)
        with suppress(OSError):  # Windows keeps an open file, and the library removes it there
            (path / disk.LOCK_FILE).unlink()
        lock.release()


def _new_folder(wanted: Path) -> Path:
    for attempt in itertools.count(1):
        path = wanted if attempt == 1 else wanted.with_name(f"{wanted.name}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except OSError as error:
            if not path.exists():
                raise _unwritable(path, error) from error
    return path


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {path} ({error.strerror}). Choose another folder with {option('out')}.")


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} is in the way, and this command did not write it. Move it, or choose another {option('out')}."
    )


def _may_be_ours(folder: Path, name: str, kinds: Iterable[FolderKind] = (RUN, COMPARE, PREDICT, EXPORT)) -> bool:
    """A listing or a journal from elsewhere must not lead to a file that we would never write."""
    parts = PurePosixPath(name).parts
    if not 0 < len(parts) <= 2 or ".." in parts or "\\" in name or ":" in name:
        return False
    is_entry = parts[0] == CHECKPOINT or any(parts[0] in kind.entries for kind in kinds)
    return is_entry and not (folder / parts[0]).is_symlink()


def _listed_files(path: Path, kind: FolderKind) -> list[str]:
    try:
        listed = json.loads((path / kind.listing).read_bytes())["files"]
        return [name for name in listed if _may_be_ours(path, name, [kind]) and (path / name).is_file()]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _refuse_losses(folder: OutputFolder, *, overwrite: bool, resume: bool, inputs: Iterable[Path]) -> None:
    path, kind, is_damaged = folder.path, folder.kind, folder.is_damaged
    may_replace = overwrite or resume
    if folder.checkpoint.exists() and not (may_replace and kind == RUN):
        raise InputError(
            f"{path} holds an unfinished run. Let run go on with {option('resume', True)} or start again with "
            f"{option('overwrite', True)}, or choose another {option('out')}."
        )
    if (folder.ours or is_damaged) and not may_replace:
        raise InputError(
            f"{path} already holds {kind.holds}{', which is damaged' if is_damaged else ''}. "
            f"Pass {option('overwrite', True)} to replace that, or another {option('out')}."
        )
    our_entries = kind.entries if is_damaged else {PurePosixPath(name).parts[0] for name in folder.ours}
    for entry in kind.entries:
        found = path / entry
        in_use = any(found.iterdir()) if found.is_dir() and not found.suffix else os.path.lexists(found)
        if in_use and entry not in our_entries:
            raise _in_the_way(found)
    replaced = {(path / name).resolve() for name in folder.ours}
    for source in inputs:
        if source.resolve() in replaced:
            raise InputError(
                f"{source} is an input, and {option('overwrite', True)} would replace it. "
                f"Choose another {option('out')}."
            )
