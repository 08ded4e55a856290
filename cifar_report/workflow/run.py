"""`cifar-report run`: from data to a run folder with its report."""

from dataclasses import replace
from functools import partial
from importlib import import_module

from cifar_report import progress
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.progress import Stopwatch
from cifar_report.runs.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from cifar_report.runs.folder import RUN, OutputFolder, claim_folder
from cifar_report.runs.run import MODEL_FILE, Run
from cifar_report.workflow import resuming
from cifar_report.workflow.assembling import assemble_run
from cifar_report.workflow.choosing import load_and_choose
from cifar_report.workflow.folds import new_checkpoint, train_job
from cifar_report.workflow.jobs import Job, chosen_recipe, plan_job
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.preparing import with_paths
from cifar_report.workflow.report import publish
from cifar_report.workflow.requirements import check_rules, enforce, parse_rules

_CLASSES_NAMED = 30


@takes(RunOptions)
def run(options: RunOptions) -> Run:
    """Train a classifier, score it once on items that it never saw, and write a run folder with its report.

    Returns
    -------
    Run

    Examples
    --------
    >>> import cifar_report
    >>> run = cifar_report.run("digits", recipe="mlp", epochs=2, image_size=8, verbose=False)
    >>> run.accuracy > 0.5, run.report_path.name
    (True, 'report.html')
    """
    if options.recipe is not None:
        chosen_recipe(options.recipe)  # refuses a wrong one before the wait
    parse_rules(options.require)  # refuses a wrong one before the wait
    if options.resume and (options.out is None or options.overwrite):
        raise InputError(
            f"{option('resume', True)} needs the unfinished run's folder as {option('out')}, "
            f"and no {option('overwrite', True)}."
        )
    with progress.verbosity(options.verbose):
        finished = _in_new_folder(options) if options.out is None else _in_given_folder(options)
    rules = parse_rules([*finished.info.requirements, *options.require])
    check_rules(rules, finished.classes, finished.info.positive, has_scores=True)
    return enforce(rules, finished)


def _in_new_folder(options: RunOptions) -> Run:
    """The folder is named after the recipe, which may follow from the data."""
    stopwatch = Stopwatch()
    job = _plan(options)
    with claim_folder(None, name=job.recipe.name + ("-gray" if options.grayscale else "")) as folder:
        return run_job(job, folder, None, stopwatch)


def _in_given_folder(options: RunOptions) -> Run:
    with claim_folder(options.out, name="run", overwrite=options.overwrite, resume=options.resume) as folder:
        return _resume(options, folder) if options.resume else _train(options, folder, None)


def _resume(options: RunOptions, folder: OutputFolder) -> Run:
    if checkpoint := load_checkpoint(folder):
        return _train(resuming.resumed_options(options, checkpoint), folder, checkpoint)
    if (folder.path / RUN.listing).exists():
        return resuming.reopen_finished(options, folder)
    if not resuming.storable(options):
        raise InputError(
            f"There is nothing to resume in {folder.path}. Check the folder, or run the first command again."
        )
    return _train(options, folder, None)


def _train(options: RunOptions, folder: OutputFolder, earlier: Checkpoint | None) -> Run:
    stopwatch = Stopwatch()
    return run_job(_plan(options), folder, earlier, stopwatch)


def _plan(options: RunOptions) -> Job:
    options, data, alerts = load_and_choose(with_paths(options))
    job = replace(plan_job(options, data), alerts=alerts)
    check_rules(parse_rules(options.require), job.dataset.classes, job.positive, has_scores=True)
    describe_data(job)
    return job


def describe_data(job: Job) -> None:
    sizes = ", ".join(f"{len(rows):,} {name}" for name, rows in job.plan.final.splits.items())
    folds = f", in {len(job.plan.resamples)} folds" if job.plan.resamples else ""
    progress.note(f"Data: {job.dataset.name}; {len(job.dataset.classes)} classes; images: {sizes}{folds}")
    counts = job.items["label"].value_counts(sort=False)
    named = [f"{name} ({count:,})" for name, count in counts.head(_CLASSES_NAMED).items()]
    if len(rest := counts.iloc[_CLASSES_NAMED:]):
        named.append(f"and {len(rest):,} more, of {rest.min():,} to {rest.max():,} images")
    progress.note(f"Classes: {', '.join(named)}")
    for notice in job.notices:
        notice.show()


def run_job(job: Job, folder: OutputFolder, earlier: Checkpoint | None, stopwatch: Stopwatch) -> Run:
    """Train with a checkpoint after each epoch, and publish."""
    state = new_checkpoint(job, resuming.storable(job.options))
    if earlier:
        resuming.require_same(earlier, state)
        earlier.options, state = state.options, earlier
        folds = f" of fold {len(state.finished_folds) + 1}" if job.plan.resamples else ""
        place = (
            "from the cached features" if job.recipe.is_solved else f"after epoch {len(state.snapshot.history)}{folds}"
        )
        progress.note(f"Resuming {place}")
        job = replace(job, alerts=earlier.alerts)
    stopwatch.lap("data")
    save = partial(save_checkpoint, state, folder)
    with resuming.advice(folder, state):
        save()
        if not job.recipe.is_solved:  # which loads TensorFlow beside its other work
            import_module("cifar_report.networks.backend")
            stopwatch.lap("start-up")
        stopwatch.seconds["training"] = state.seconds
        trained = train_job(job, folder.staging / MODEL_FILE, state, save)
        stopwatch.lap("training")
        finished = assemble_run(job, trained, folder.path, stopwatch.seconds)
        stopwatch.lap("thumbnails")
        publish(finished, folder)
    return finished
