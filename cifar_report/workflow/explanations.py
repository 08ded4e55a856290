"""Puts into a run what its models said about their mistakes."""

import numpy as np
from numpy.typing import NDArray

from cifar_report.analysis.alike_mistakes import find_alike_mistakes, items_to_compare
from cifar_report.datasets.images import fit_images
from cifar_report.datasets.splits import Rows
from cifar_report.runs.run import Images, Run
from cifar_report.runs.schema import Explanations
from cifar_report.tables.items import ids_of
from cifar_report.tables.join import find_rows
from cifar_report.training.outcome import Trained
from cifar_report.training.ridge import Floats
from cifar_report.workflow.jobs import Job


def compared_rows(job: Job) -> Rows:
    """The rows of the job's data among which mistakes that look alike are sought."""
    final = job.plan.final
    scored = final.test if len(final.test) else np.unique(np.concatenate([fold.test for fold in job.plan.resamples]))
    return scored[items_to_compare(job.dataset.labels[scored], job.groups[scored])]


def add_explanations(run: Run, job: Job, trained: Trained) -> None:
    if trained.compared_embeddings is not None:
        compared = run.test.take(find_rows(job.dataset.ids[compared_rows(job)], run.test.ids))
        run.info.alike_mistakes = find_alike_mistakes(compared, trained.compared_embeddings)
    if run.images is not None:
        _add_to_images(job, trained, run, run.images)


def _add_to_images(job: Job, trained: Trained, run: Run, images: Images) -> None:
    folds = [
        (fold, result.explained)
        for fold, result in zip(job.plan.folds, trained.results, strict=True)
        if result.explained
    ]
    if not folds:
        return
    ids = job.dataset.ids
    test_rows = find_rows(ids[np.concatenate([explained.rows for _, explained in folds])], run.test.ids)
    is_kept = ~run.test.right[test_rows] & np.isin(test_rows, images.test_rows)
    neighbours = np.concatenate([explained.neighbours for _, explained in folds])[is_kept]
    shown = np.unique(neighbours[neighbours >= 0])
    if not len(shown):
        return
    images.explained_rows = test_rows[is_kept]
    images.neighbours = np.where(neighbours >= 0, np.searchsorted(shown, neighbours), -1)
    images.neighbour_rows = find_rows(ids[shown], ids_of(run.items))
    images.neighbour_images = fit_images(job.dataset.thumbnails(shown), images.test.shape[1])
    if maps := [explained.maps for _, explained in folds if explained.maps is not None]:
        images.heat_maps = _in_bytes(np.concatenate(maps)[is_kept])
    run.info.explanations = Explanations(
        heat_maps=("patches" if job.recipe.is_solved else "occlusion") if maps else None,
        searched=min(explained.searched for _, explained in folds),
        searched_all=all(explained.searched == len(fold.train) for fold, explained in folds),
    )


def _in_bytes(maps: Floats) -> NDArray[np.uint8]:
    """Each map from its coldest cell to its hottest. A flat one is all 0."""
    heat = maps - maps.min(axis=(1, 2), keepdims=True)
    hottest = np.maximum(heat.max(axis=(1, 2), keepdims=True), 1e-6)
    return np.rint(255 * heat / hottest).astype(np.uint8)
