"""`cifar-report report`, and the last steps of every kind of run: score it, save it, and write its report."""

from cifar_report import progress
from cifar_report.analysis.label_audit import audit_of
from cifar_report.analysis.scoring import score_run
from cifar_report.errors import RunError
from cifar_report.runs.folder import OutputFolder, lock_folder
from cifar_report.runs.run import Run
from cifar_report.runs.store import load_run, save_report, save_run
from cifar_report.shell import command_line, path_argument
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import ReportOptions


@takes(ReportOptions)
def write_report(options: ReportOptions) -> Run:
    """Write a run's report and figures again, from its folder alone.

    `images=False` also takes the thumbnails, and the figures that show them, out of the folder.

    Returns
    -------
    Run

    Examples
    --------
    >>> import cifar_report
    >>> run = cifar_report.evaluate(["cat", "cat"], truth=["cat", "dog"], verbose=False)
    >>> cifar_report.write_report(run, title="For the review").info.title
    'For the review'
    """
    run = load_run(options.run.path if isinstance(options.run, Run) else options.run, images=options.images)
    run.info.title = options.title or run.info.title
    with progress.verbosity(options.verbose), lock_folder(run.path) as folder:
        add_report(run, folder)
    return run


def publish(run: Run, folder: OutputFolder) -> None:
    run.metrics = score_run(run)
    run.info.audit = audit_of(run)
    save_run(run, folder)
    add_report(run, folder)


def add_report(run: Run, folder: OutputFolder) -> None:
    try:
        from cifar_report.report.run_page import render_report

        save_report(run, render_report(run), folder)
    except RunError:
        raise
    except Exception as error:
        raise RunError(
            f"The run is saved in {run.path}, but its report failed ({type(error).__name__}: {error}). "
            f"Try again with: {command_line(['report', path_argument(run.path)])}"
        ) from error
