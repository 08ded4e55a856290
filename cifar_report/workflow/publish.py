"""The last steps of every kind of run: save it, then write its report."""

import os
from pathlib import Path

from cifar_report.errors import RunError
from cifar_report.report import render_report
from cifar_report.runs import Run, RunFolder, load_run, save_report, save_run
from cifar_report.runs.folder import lock_folder


def publish(run: Run, folder: RunFolder) -> None:
    save_run(run, folder)
    folder.checkpoint.unlink(missing_ok=True)
    try:
        save_report(run, render_report(run), folder)
    except Exception as error:
        raise RunError(
            f"The run is saved in {run.path}, but its report failed ({type(error).__name__}: {error}). "
            f"Try again with: cifar-report report {run.path}"
        ) from error


def write_report(run: str | os.PathLike[str] | Run, *, title: str | None = None) -> Run:
    """Write a run's report and figures again, from its folder alone."""
    loaded = load_run(run.path if isinstance(run, Run) else Path(run))
    with lock_folder(loaded.path) as folder:
        save_report(loaded, render_report(loaded), folder)
    return loaded
