"""Takes an output folder for one run, and moves finished files into it without harming any other."""

import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from cifar_report.errors import InputError

INFO = "run.json"
RUN_ENTRIES = (
    INFO,
    "metrics.json",
    "predictions.csv",
    "history.csv",
    "model.keras",
    "predictions.npz",
    "images.npz",
    "report.html",
    "figures",
)
CHECKPOINT = "cifar-report-checkpoint.npz"
_LOCK = ".cifar-report.lock"
_STAGING = ".cifar-report.staging"


@dataclass
class RunFolder:
    """A folder that this process alone writes to. Files are made in `staging`, then moved in."""

    path: Path
    replaceable: list[str]

    @property
    def staging(self) -> Path:
        return self.path / _STAGING

    @property
    def checkpoint(self) -> Path:
        return self.path / CHECKPOINT

    def staged_files(self) -> list[str]:
        files = (file for file in self.staging.rglob("*") if file.is_file())
        return sorted(file.relative_to(self.staging).as_posix() for file in files)

    def move_in(self, name: str) -> None:
        """Move one staged file into place, atomically and only once it is on disk."""
        with (self.staging / name).open("rb+") as file:
            os.fsync(file.fileno())
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.staging / name).replace(self.path / name)

    def replace_run(self) -> None:
        """Swap the old run for the staged one. run.json goes first and comes last, so no mix ever opens."""
        for name in sorted(self.replaceable, key=lambda name: name != INFO):
            (self.path / name).unlink(missing_ok=True)
        for name in sorted(self.staged_files(), key=lambda name: name == INFO):
            self.move_in(name)
        self.replaceable = []


@contextmanager
def claim_folder(
    out: str | os.PathLike[str] | None,
    *,
    name: str,
    overwrite: bool = False,
    resume: bool = False,
    inputs: Iterable[Path] = (),
) -> Iterator[RunFolder]:
    """Take `out`, or a new folder under reports/ named by time and `name`, for a new run."""
    existed = out is not None and Path(out).exists()
    path = _new_folder(name) if out is None else Path(out)
    try:
        with lock_folder(path) as folder:
            _refuse_losses(folder, overwrite=overwrite, resume=resume, inputs=inputs)
            yield folder
    finally:
        if not existed:
            with suppress(OSError):  # only an empty folder goes
                path.rmdir()


@contextmanager
def lock_folder(path: Path) -> Iterator[RunFolder]:
    """Hold a folder against other processes. The system drops the lock if this one is killed."""
    lock = FileLock(path / _LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise _unwritable(path, error) from error
    folder = RunFolder(path, _files_we_wrote(path))
    try:
        shutil.rmtree(folder.staging, ignore_errors=True)
        folder.staging.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder.staging, ignore_errors=True)
        with suppress(OSError):  # Windows keeps an open file, and the library removes it there
            (path / _LOCK).unlink()
        lock.release()


def _new_folder(name: str) -> Path:
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{name}"
    for attempt in itertools.count(1):
        path = Path("reports", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except OSError as error:
            if not path.exists():
                raise _unwritable(path, error) from error
    return path


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {path} ({error.strerror}). Choose another folder with --out.")


def _files_we_wrote(path: Path) -> list[str]:
    """The files that an earlier run lists as its own. A run.json from elsewhere cannot name others."""
    try:
        listed = [PurePosixPath(name) for name in json.loads((path / INFO).read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [
        str(name)
        for name in listed
        if name.parts[:1] in [(entry,) for entry in RUN_ENTRIES]
        and (path / name).parent.resolve() in (path.resolve(), path.resolve() / "figures")
        and (path / name).is_file()
    ]


def _refuse_losses(folder: RunFolder, *, overwrite: bool, resume: bool, inputs: Iterable[Path]) -> None:
    path, ours = folder.path, folder.replaceable
    if folder.checkpoint.exists():
        if not (resume or overwrite):
            raise InputError(
                f"{path} holds an unfinished run. Pass --resume to go on with it, "
                "--overwrite to start again, or another --out."
            )
    elif ours and not overwrite:
        raise InputError(f"{path} already holds a run. Pass --overwrite to replace it, or another --out.")
    our_entries = {PurePosixPath(name).parts[0] for name in ours}
    for entry in RUN_ENTRIES:
        found = path / entry
        in_use = any(found.iterdir()) if entry == "figures" and found.is_dir() else os.path.lexists(found)
        if in_use and entry not in our_entries:
            raise InputError(f"{found} is not a file of ours and is in the way. Choose another --out.")
    replaced = {(path / name).resolve() for name in ours}
    for source in inputs:
        if source.resolve() in replaced:
            raise InputError(f"{source} is an input, and --overwrite would replace it. Choose another --out.")
