"""Going on with an unfinished run, and telling the user how to."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from cifar_report.errors import InputError, RunError
from cifar_report.runs import Run, RunFolder, load_run
from cifar_report.runs.checkpoint import Checkpoint, load_checkpoint
from cifar_report.runs.folder import RUN
from cifar_report.workflow.options import RunOptions

_WAY_OUT = "Resume with no other options, or pass --overwrite in place of --resume to start again."


def find_earlier(folder: RunFolder, options: RunOptions) -> Checkpoint | Run | None:
    """The checkpoint, else the finished run. None if there is neither, but `options` say what to start."""
    if checkpoint := load_checkpoint(folder):
        if options.data is None and "data" not in checkpoint.options:
            raise InputError("This run began with arrays. Resume it from Python, with the same data.")
        return checkpoint
    if (folder.path / RUN.listing).exists():
        return load_run(folder.path)
    if not options.given():
        raise InputError(
            f"There is nothing to resume in {folder.path}. Check the folder, or run the first command again."
        )
    return None


def require_same(earlier: Checkpoint, now: Checkpoint) -> None:
    if changed := [name for name, value in now.settings.items() if earlier.settings.get(name) != value]:
        name = changed[0]
        raise InputError(
            f"The settings changed since this run began: {name} was {earlier.settings.get(name)}, "
            f"and is now {now.settings[name]}. {_WAY_OUT}"
        )
    if earlier.fingerprint != now.fingerprint:
        raise InputError("The data changed since this run began. Restore it, or pass --overwrite to start again.")


@contextmanager
def advice(folder: RunFolder, *, keep_on_bad_input: bool) -> Iterator[None]:
    """Says how to resume after an interruption. A run that would only fail again leaves no checkpoint."""
    command = shlex.join(["cifar-report", "run", "--resume", "--out", str(folder.path)])
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"To go on from the last finished epoch: {command}")
        raise
    except OSError as error:
        raise RunError(
            f"Cannot write to {folder.path} ({error.strerror or error}). Make room, then go on with: {command}"
        ) from error
    except (InputError, RunError):
        if not keep_on_bad_input:
            folder.checkpoint.unlink(missing_ok=True)
        raise
