"""The last steps of every kind of run: save it, then write its report."""

import os
import shlex

from cifar_report.errors import RunError
from cifar_report.runs import Run, RunFolder, load_run, save_report, save_run
from cifar_report.runs.folder import lock_folder


def publish(run: Run, folder: RunFolder) -> None:
    save_run(run, folder)
    folder.checkpoint.unlink(missing_ok=True)
    add_report(run, folder)


def add_report(run: Run, folder: RunFolder) -> None:
    try:
        from cifar_report.report.run_page import render_report

        save_report(run, render_report(run), folder)
    except Exception as error:
        raise RunError(
            f"The run is saved in {run.path}, but its report failed ({type(error).__name__}: {error}). "
            f"Try again with: cifar-report report {shlex.quote(str(run.path))}"
        ) from error


def write_report(run: str | os.PathLike[str] | Run, *, title: str | None = None, images: bool = True) -> Run:
    """Write a run's report and figures again, from its folder alone.

    `images=False` also takes the thumbnails, and the figures that show them, out of the folder.
    """
    loaded = load_run(run.path if isinstance(run, Run) else run)
    loaded.info.title, loaded.images = title or loaded.info.title, loaded.images if images else None
    with lock_folder(loaded.path) as folder:
        add_report(loaded, folder)
    return loaded
