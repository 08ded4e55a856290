"""Audits all of a trained run's images, training images too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.analysis.image_audit import conflicting_lookalikes, outliers
from cifar_report.analysis.label_audit import audit_labels, with_bad_files
from cifar_report.analysis.selection import pictured_in_audit
from cifar_report.predictions.record import Predictions, first_for_each_item
from cifar_report.runs.run import Run
from cifar_report.tables.items import ids_of
from cifar_report.tables.join import find_rows
from cifar_report.training.familiarity import picture_statistics
from cifar_report.training.outcome import Trained
from cifar_report.training.ridge import chunks
from cifar_report.workflow.jobs import Job


def add_audit(run: Run, job: Job, trained: Trained) -> None:
    dataset = job.dataset
    audit = audit_labels(_held_out(run, job, trained), run.classes)
    if not dataset.built_in:
        audit.entries += conflicting_lookalikes(dataset)
        audit.entries += outliers(dataset, _descriptions(job, trained), job.groups)
        audit.images_checked = True
    run.info.audit = with_bad_files(audit, run)
    if run.images is not None and len(ids := pictured_in_audit(audit)):
        rows = find_rows(ids, dataset.ids)
        run.images.audit_rows = find_rows(ids, ids_of(run.items))
        run.images.audit = dataset.thumbnails(rows)


def _held_out(run: Run, job: Job, trained: Trained) -> Predictions:
    """Every item that some model scored without having trained on it."""
    if (probabilities := held_out_probabilities(job, trained)) is not None:
        return Predictions(job.dataset.ids, job.dataset.labels, probabilities.argmax(axis=1), probabilities)
    return first_for_each_item([run.test, *run.resamples.values(), *([run.validation] if run.validation else [])])


def held_out_probabilities(job: Job, trained: Trained) -> NDArray[np.float32] | None:
    """For a solved head: each item's class probabilities, from weights that trained on none of its group."""
    fold, result = job.plan.final, trained.results[-1]
    if result.held_out is None:
        return None
    probabilities = np.empty((len(job.dataset.ids), len(job.dataset.classes)), np.float32)
    probabilities[fold.train] = result.held_out
    probabilities[fold.validation] = result.validation
    probabilities[fold.test] = result.test
    return probabilities


def _descriptions(job: Job, trained: Trained) -> NDArray[Any]:
    """A pretrained network's; or else plain statistics, since a small network learns only its own classes."""
    if trained.embeddings is not None and job.recipe.is_solved:
        return trained.embeddings
    images = job.dataset.base_images
    parts = [picture_statistics(images[rows], grayscale=False) for rows in chunks(np.arange(len(images)))]
    statistics = np.concatenate(parts)
    return (statistics - statistics.mean(axis=0)) / (statistics.std(axis=0) + 0.05)
