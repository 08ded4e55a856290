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
from typing import NamedTuple

from filelock import FileLock, Timeout

from cifar_report.errors import InputError


class Layout(NamedTuple):
    """What a kind of output folder may hold. Its listing is a JSON file whose "files" lists what we wrote."""

    listing: str
    entries: tuple[str, ...]
    holds: str


_RUN_FILES = (
    "metrics.json",
    "predictions.csv",
    "predictions.npz",
    "history.csv",
    "images.npz",
    "model.keras",
)
RUN = Layout("run.json", (*_RUN_FILES, "members", "report.html", "figures"), "a run")
COMPARE = Layout("compare.json", ("compare.html", "figures"), "a comparison")
PREDICT = Layout("predict.json", ("predictions.csv", "predictions.html"), "predictions")

CHECKPOINT = "cifar-report-checkpoint.npz"
_LOCK = ".cifar-report.lock"
_STAGING = ".cifar-report.staging"


@dataclass
class RunFolder:
    """A folder that this process alone writes to. Files are made in `staging`, then moved in."""

    path: Path
    layout: Layout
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

    def replace_all(self) -> None:
        """Swap the old files for the staged ones. The listing goes first and comes last, so no mix ever opens."""
        staged, listing = self.staged_files(), self.layout.listing
        if foreign := [name for name in staged if name not in self.replaceable and os.path.lexists(self.path / name)]:
            raise _in_the_way(self.path / foreign[0])
        for name in sorted(self.replaceable, key=lambda name: name != listing):
            (self.path / name).unlink(missing_ok=True)
        for name in sorted(staged, key=lambda name: name == listing):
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
    layout: Layout = RUN,
) -> Iterator[RunFolder]:
    """Take `out`, or a new folder under reports/ named by time and `name`, for a new run."""
    existed = out is not None and Path(out).exists()
    path = _new_folder(name) if out is None else Path(out)
    try:
        with lock_folder(path, layout) as folder:
            _refuse_losses(folder, overwrite=overwrite, resume=resume, inputs=inputs)
            yield folder
    finally:
        if not existed:
            with suppress(OSError):  # only an empty folder goes
                path.rmdir()


@contextmanager
def lock_folder(path: Path, layout: Layout = RUN) -> Iterator[RunFolder]:
    """Hold a folder against other processes. The system drops the lock if this one is killed."""
    lock = FileLock(path / _LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise _unwritable(path, error) from error
    folder = RunFolder(path, layout, _files_we_wrote(path, layout))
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


def _in_the_way(path: Path) -> InputError:
    return InputError(f"{path} is in the way, and this command did not write it. Move it, or choose another --out.")


def _files_we_wrote(path: Path, layout: Layout) -> list[str]:
    """The files that the listing names. One from elsewhere cannot name any outside its layout."""
    try:
        listed = [PurePosixPath(name) for name in json.loads((path / layout.listing).read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [
        str(name)
        for name in listed
        if 0 < len(name.parts) <= 2
        and name.parts[0] in (layout.listing, *layout.entries)
        and (path / name).is_file()
        and not (path / name.parts[0]).is_symlink()
    ]


def _refuse_losses(folder: RunFolder, *, overwrite: bool, resume: bool, inputs: Iterable[Path]) -> None:
    path, ours, layout = folder.path, folder.replaceable, folder.layout
    if folder.checkpoint.exists():
        if not (resume or overwrite) or layout != RUN:
            raise InputError(
                f"{path} holds an unfinished run. Go on with it by run --resume, "
                "start again by run --overwrite, or choose another --out."
            )
        if not (path / layout.listing).exists():  # killed while its files were being moved in
            ours += [name for name in _RUN_FILES if (path / name).is_file() and resume]
    elif ours and not (overwrite or resume):
        raise InputError(f"{path} already holds {layout.holds}. Pass --overwrite to replace that, or another --out.")
    our_entries = {PurePosixPath(name).parts[0] for name in ours}
    for entry in (layout.listing, *layout.entries):
        found = path / entry
        in_use = any(found.iterdir()) if found.is_dir() and not found.suffix else os.path.lexists(found)
        if in_use and entry not in our_entries:
            raise _in_the_way(found)
    replaced = {(path / name).resolve() for name in ours}
    for source in inputs:
        if source.resolve() in replaced:
            raise InputError(f"{source} is an input, and --overwrite would replace it. Choose another --out.")
