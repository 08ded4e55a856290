"""Going on with an unfinished run, and telling the user how to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cifar_report import disk, progress
from cifar_report.analysis.thresholds import parse_threshold
from cifar_report.errors import DivergedError, InputError, RunError
from cifar_report.keywords import option
from cifar_report.runs.checkpoint import Checkpoint
from cifar_report.runs.folder import OutputFolder
from cifar_report.runs.run import Run
from cifar_report.runs.store import load_run
from cifar_report.shell import command_line
from cifar_report.workflow.jobs import chosen_recipe
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.preparing import load_training_data, with_paths
from cifar_report.workflow.repeating import shown
from cifar_report.workflow.report import add_report

_OF_ONE_COMMAND = ("out", "overwrite", "resume", "verbose")


def storable(options: RunOptions) -> dict[str, Any]:
    """The options for a checkpoint. Models and arrays are left out: to resume, the caller passes them again."""
    given = {name: value for name, value in options.given().items() if name not in _OF_ONE_COMMAND}
    plain = {name: value for name, value in given.items() if shown(value) is not ...}
    return plain | {name: str(value.resolve()) for name, value in plain.items() if isinstance(value, Path)}


def resumed_options(options: RunOptions, checkpoint: Checkpoint) -> RunOptions:
    """Those that the run began with, but for any that are given now. Rules add up."""
    if options.data is None and "data" not in checkpoint.options:
        raise InputError("This run began with arrays. Resume it from Python, with the same data.")
    rules = [*checkpoint.options.get("require", ()), *options.require]
    merged: dict[str, Any] = checkpoint.options | options.given() | {"require": list(dict.fromkeys(rules))}
    return replace(options, **merged)


def require_same(earlier: Checkpoint, now: Checkpoint) -> None:
    _require_same_settings(vars(earlier.settings), vars(now.settings))
    if earlier.fingerprint != now.fingerprint:
        raise _data_changed()


def reopen_finished(options: RunOptions, folder: OutputFolder) -> Run:
    """Resuming a finished run is no mistake, unless the options describe another run."""
    run = load_run(folder.path, images=options.images)
    if run.info.kind != "trained":
        made_by = "evaluate" if run.info.kind == "evaluated" else "ensemble"
        raise InputError(f"{folder.path} was written by {made_by}, and has no training to resume. Check the folder.")
    settings = run.info.settings
    stored = vars(settings) | {
        "flip": bool((settings.augmentation or {}).get("flip")),
        "augment": bool(settings.augmentation) and options.augment is False,
    }
    if run.info.training and run.info.training.head:  # a solved head had no use for these
        stored = {name: value for name, value in stored.items() if name not in ("epochs", "patience", "batch_size")}
    _require_same_settings(stored, {name: value for name, value in _as_settings(options).items() if name in stored})
    if options.data is not None:
        data = load_training_data(with_paths(options))
        if run.info.format_version == 1:  # whose fingerprint was of the cropped images
            is_same = (data.name, data.classes) == (run.info.data.name, run.classes)
        else:
            is_same = data.fingerprint() == run.info.data.fingerprint
        if not is_same:
            raise _data_changed()
    progress.note(f"The run in {folder.path} had already finished.")
    if not run.report_path.exists() or not options.images or options.title:
        run.info.title = options.title or run.info.title
        add_report(run, folder)
    return run


def _as_settings(options: RunOptions) -> dict[str, Any]:
    """The given options in the form that a run stores them."""
    given = storable(options)
    forms: dict[str, Callable[[Any], Any]] = {
        "recipe": lambda name: chosen_recipe(name).name,
        "threshold": lambda threshold: str(parse_threshold(threshold)),
        "positive": str,
        "by": list,
    }
    given |= {name: form(given[name]) for name, form in forms.items() if name in given}
    others = ("data", "classes", "images", "encoding", *(["augment"] if options.augment else []))
    return {name: value for name, value in given.items() if name not in others}


def _require_same_settings(earlier: dict[str, Any], now: dict[str, Any]) -> None:
    for name, value in now.items():
        if earlier[name] != value:
            raise InputError(
                f"The settings changed since this run began: {name} was {earlier[name]}, and is now {value}. Resume "
                f"with no other options, or start again with {option('overwrite', True)} in place of "
                f"{option('resume', True)}."
            )


def _data_changed() -> InputError:
    return InputError(
        f"The data changed since this run began. Restore it, or pass {option('overwrite', True)} to start again."
    )


@contextmanager
def advice(folder: OutputFolder, state: Checkpoint) -> Iterator[None]:
    """Says how to resume after an interruption. A run with nothing worth resuming leaves no checkpoint."""
    command = command_line(["run", "--resume", "--out", folder.path])
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"To go on from the last finished epoch: {command}")
        raise
    except OSError as error:
        way_out = "Close any program that has its files open" if isinstance(error, PermissionError) else "Make room"
        raise RunError(
            f"Cannot write to {folder.path} ({error.strerror or error}). {way_out}, then go on with: {command}"
        ) from error
    except (InputError, RunError) as error:
        if isinstance(error, DivergedError) or not (state.finished_folds or state.snapshot.history):
            disk.remove(folder.checkpoint)
        raise
