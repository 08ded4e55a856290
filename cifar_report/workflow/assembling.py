"""Makes a run of a job and its trained folds: thresholds, predictions and thumbnails."""

from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import numpy as np

from cifar_report.analysis.selection import keep_thumbnails, sample_rows
from cifar_report.analysis.thresholds import at_threshold, decide, settle_threshold
from cifar_report.datasets.images import THUMBNAIL_SIZE, fit_images
from cifar_report.datasets.splits import Fold, Rows
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.predictions.record import Predictions, first_for_each_item
from cifar_report.progress import Notice
from cifar_report.recipe.schema import Augmentation
from cifar_report.runs import environment
from cifar_report.runs.checkpoint import FoldResult
from cifar_report.runs.run import Images, Run
from cifar_report.runs.schema import RunInfo, Threshold
from cifar_report.tables.join import find_rows
from cifar_report.training.augmentation import augment
from cifar_report.training.outcome import Trained
from cifar_report.workflow.auditing import add_audit
from cifar_report.workflow.explanations import add_explanations
from cifar_report.workflow.jobs import Job

_LEAKS_PICTURED = 24


def assemble_run(job: Job, trained: Trained, path: Path, seconds: dict[str, float]) -> Run:
    folds = list(zip(job.plan.folds, trained.results, strict=True))
    validations = [_held_back(job, fold, result) for fold, result in folds]
    *out_of_fold, test = (_predictions(job, fold.test, result.test) for fold, result in folds)
    run = Run(path, _info(job, trained, seconds), job.items, test, history=trained.model.history)
    held_back = first_for_each_item(out_of_fold) if out_of_fold and not job.recipe.is_solved else validations[-1]
    if job.threshold is not None:
        positive = run.info.positive_column
        cuts = [_threshold(job, run, *pair) for pair in zip(validations[:-1], out_of_fold, strict=True)]
        out_of_fold = [at_threshold(fold, positive, cut.value) for fold, cut in zip(out_of_fold, cuts, strict=True)]
        run.info.threshold = _threshold(job, run, held_back, test)
        run.test = at_threshold(test, positive, run.info.threshold.value)
        _warn_unless_promised(run, run.info.threshold, cuts)
    run.resamples = {fold.name: each for fold, each in zip(job.plan.resamples, out_of_fold, strict=True)}
    if len(test.ids):
        run.validation = held_back if len(held_back.ids) else None
    else:
        scored = first_for_each_item(out_of_fold)
        run.test = scored.take(np.argsort(find_rows(scored.ids, job.dataset.ids)))
        validation = first_for_each_item(validations)
        run.validation = validation if len(validation.ids) else None
    if job.options.images:
        run.images = _thumbnails(job, run, trained)
    add_audit(run, job, trained)
    add_explanations(run, job, trained)
    return run


def _predictions(job: Job, rows: Rows, probabilities: np.ndarray) -> Predictions:
    return Predictions(job.dataset.ids[rows], job.dataset.labels[rows], decide(probabilities, 0, None), probabilities)


def _held_back(job: Job, fold: Fold, result: FoldResult) -> Predictions:
    """The validation items; and for a solved head all training items too, each scored without its group."""
    validation = _predictions(job, fold.validation, result.validation)
    if result.held_out is None:
        return validation
    return Predictions.stacked([validation, _predictions(job, fold.train, result.held_out)])


def _info(job: Job, trained: Trained, seconds: dict[str, float]) -> RunInfo:
    return RunInfo(
        kind="trained",
        title=job.title,
        created=environment.now(),
        command=job.command,
        classes=job.dataset.classes,
        settings=job.settings,
        data=job.summary,
        versions=trained.versions,
        hardware=trained.hardware,
        seconds=seconds,
        positive=job.positive,
        requirements=list(job.options.require),
        alerts=job.alerts,
        training=trained.model.summary,
        notes=[*job.dataset.notes, *(notice.text for notice in job.notices)],
    )


def _threshold(job: Job, run: Run, held_back: Predictions, scored: Predictions) -> Threshold:
    """Of the items that it will be scored on, a threshold learns only how many there are."""
    assert job.threshold is not None
    shares = np.bincount(held_back.actual, minlength=2) / max(1, len(held_back.ids))
    groups = run.groups_of(held_back.ids)
    return settle_threshold(job.threshold, run.info.positive_column, held_back, groups, shares * len(scored.ids))


def _warn_unless_promised(run: Run, threshold: Threshold, of_folds: list[Threshold]) -> None:
    if threshold.promised is False:
        text = f"The validation items are too few, or the model too weak, to promise {threshold.rule} on new data."
    elif any(cut.promised is False for cut in of_folds):
        text = f"Within a fold, the validation items were too few to promise {threshold.rule}."
    else:
        return
    notice = Notice(f"{text} That takes at least {threshold.items_needed:,} independent items to count it on.", True)
    notice.show()
    run.info.notes.append(notice.text)


def _thumbnails(job: Job, run: Run, trained: Trained) -> Images:
    dataset, changes = job.dataset, job.recipe.augmentation
    test_rows = find_rows(run.test.ids, dataset.ids)
    images = keep_thumbnails(run.test, len(run.classes), lambda rows: dataset.thumbnails(test_rows[rows]))
    train = job.plan.final.train
    first = train[sample_rows(dataset.labels[train])]
    images = replace(
        images,
        train=dataset.thumbnails(first),
        train_labels=dataset.labels[first],
        features=trained.model.example_features,
    )
    if changes != Augmentation():
        seen = fit_images(dataset.images[first], min(dataset.images.shape[1], THUMBNAIL_SIZE))
        seen = to_grayscale(seen) if job.options.grayscale else seen
        images.augmented = augment(seen, seed=0, **asdict(changes)).astype(np.uint8)
    if job.summary.leaks and (leaks := job.summary.leaks.pairs()):
        pairs = [(test_id, train_id) for test_id, (train_id, _) in islice(leaks.items(), _LEAKS_PICTURED)]
        pictures = dataset.thumbnails(find_rows(np.array(pairs, object).ravel(), dataset.ids))
        images.leaks = pictures.reshape(len(pairs), 2, *pictures.shape[1:])
    return images
