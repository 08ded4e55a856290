"""`cifar-report run`: from data to a run folder with its report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cifar_report import progress
from cifar_report.datasets.sources import load_data, resolve_source
from cifar_report.datasets.splits import prepare
from cifar_report.errors import InputError
from cifar_report.progress import Stopwatch
from cifar_report.recipe.builtin import pointer
from cifar_report.runs import Run, RunFolder, claim_folder
from cifar_report.runs.checkpoint import Checkpoint, Snapshot, save_checkpoint
from cifar_report.workflow import resuming
from cifar_report.workflow.jobs import Job, add_thumbnails, plan_job, train_job
from cifar_report.workflow.options import RunOptions
from cifar_report.workflow.report import add_report, publish
from cifar_report.workflow.requirements import Rule, check_rules, enforce, parse_rules


def run(
    data: Any = None,
    *,
    grayscale: bool | None = None,
    recipe: Any = None,
    classes: Sequence[str] | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    batch_size: int | None = None,
    validation: float | None = None,
    train_size: int | None = None,
    test_size: int | None = None,
    image_size: int | None = None,
    flip: bool | None = None,
    augment: bool | None = None,
    images: bool | None = None,
    title: str | None = None,
    weights: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    require: Sequence[str] = (),
    verbose: bool = True,
) -> Run:
    """Train, score the test set once, and write a run folder with its report.

    The arguments are the options of `cifar-report run`, and None leaves each at its default. `data` may
    also be arrays, whose labels `classes` names. `recipe` may also be a `Recipe`, or a Keras model that
    takes pixels from 0 to 1. A rule in `require` that fails raises `RequirementError` at the very end.
    """
    options = RunOptions(
        grayscale, recipe, data, seed, epochs, patience, batch_size, validation,
        train_size, test_size, image_size, flip, augment, images, title, None if weights is None else Path(weights),
    )  # fmt: skip
    name = options.chosen_recipe().name + ("-gray" if grayscale else "")
    rules = parse_rules(require)
    if resume and (out is None or overwrite):
        raise InputError("--resume needs the unfinished run's folder as --out, and no --overwrite.")
    with (
        progress.verbosity(verbose),
        claim_folder(out, name=name, overwrite=overwrite, resume=resume) as folder,
    ):
        finished = _train(options, classes, folder, resume, rules)
    return enforce(rules, finished)


def _train(
    options: RunOptions, classes: Sequence[str] | None, folder: RunFolder, resume: bool, rules: list[Rule]
) -> Run:
    stopwatch = Stopwatch()
    earlier = resuming.find_earlier(folder, options) if resume else None
    if isinstance(earlier, Run):
        return _already_finished(earlier, options, classes, folder)
    options = options.over(earlier.options) if earlier else options
    options = replace(options, data=resolve_source(options.data))
    recipe = options.chosen_recipe()
    progress.note(f"Recipe {recipe.name}, in {options.colour}. {recipe.description}{pointer(recipe.name)}")
    job = plan_job(options, load_data(options.data, classes=classes))
    check_rules(rules, job.dataset.classes, has_scores=True)
    sizes = ", ".join(f"{len(split):,} {name}" for name, split in job.dataset.splits.items())
    progress.note(f"Data: {job.dataset.name}; {len(job.dataset.classes)} classes; images: {sizes}")
    return run_job(job, folder, earlier, stopwatch)


def run_job(job: Job, folder: RunFolder, earlier: Checkpoint | None, stopwatch: Stopwatch) -> Run:
    """Train with a checkpoint after each epoch, and publish."""
    checkpoint = Checkpoint(job.options.storable(), job.settings, job.fingerprint)

    def save(snapshot: Snapshot) -> None:
        save_checkpoint(replace(checkpoint, snapshot=snapshot), folder)

    if earlier:
        resuming.require_same(earlier, checkpoint)
        progress.note(f"Resuming after epoch {len(earlier.snapshot.history)}")
    stopwatch.lap("data")
    with resuming.advice(folder, keep_on_bad_input=earlier is not None):
        if not earlier:
            save(checkpoint.snapshot)
        start = (earlier or checkpoint).snapshot
        finished, features = train_job(job, folder.staging / "model.keras", stopwatch, start, save)
        finished.path = folder.path
        add_thumbnails(finished, job, features)
        publish(finished, folder)
    return finished


def _already_finished(finished: Run, options: RunOptions, classes: Sequence[str] | None, folder: RunFolder) -> Run:
    """Resuming a finished run is no mistake, unless the options describe another run."""
    settings = finished.info.settings
    asked = {name: value for name, value in options.storable().items() if name in settings}
    was = Checkpoint({}, settings, finished.info.data.fingerprint)
    resuming.require_same(was, replace(was, settings=asked))
    if options.data is not None:
        whole = load_data(options.data, classes=classes)
        splits = prepare(whole, settings["validation"], settings["train_size"], settings["test_size"])
        resuming.require_same(was, replace(was, fingerprint=splits.fingerprint()))
    progress.note(f"The run in {folder.path} had already finished.")
    if not finished.report_path.exists():
        add_report(finished, folder)
    return finished
