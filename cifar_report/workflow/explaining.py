"""Explains a fold's surest mistakes while its model is at hand: a heat map, and the nearest training images.

How much is done follows from the size of the run and never from the clock, so a run repeats exactly.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.analysis.selection import GRID
from cifar_report.datasets.dataset import StreamedImages
from cifar_report.datasets.splits import Fold, Rows
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.networks.pretrained.dinov2_weights import Layers
from cifar_report.runs.checkpoint import Explained
from cifar_report.training.head_fitting import FittedHead
from cifar_report.training.patch_maps import PatchMapper, answer_gradients
from cifar_report.training.ridge import Floats, chunks
from cifar_report.workflow.jobs import Job

if TYPE_CHECKING:
    from cifar_report.training.session import Session

Embed = Callable[[Rows], NDArray[Any]]  # rows of the job's data → rows of length 1

NEIGHBOURS = 3
MOST_MISTAKES = 3 * GRID
# A network from scratch earns its explanations by the images that it trained on, with every epoch counted.
_TRAINED_FOR_A_MAP, _TRAINED_FOR_A_SEARCHED_IMAGE = 25_000, 100
# And some take no time beside starting TensorFlow. These are for 32 pixels, and larger images get fewer.
_FREE_MAPS, _FREE_SEARCHED_IMAGES = 16, 1_000
_IMAGES_FOR_A_PATCH_MAP = 40  # a map costs DINOv2 about as much as one image's features


def explain_session(job: Job, fold: Fold, session: "Session", probabilities: Floats) -> Explained | None:
    """For a trained network, and its probabilities for the fold's test items."""
    trained_on = session.epochs_done * len(fold.train)
    free_share = min(1, (32 / job.image_size) ** 2) / len(_reported_folds(job))
    most_maps = math.ceil(free_share * _FREE_MAPS + trained_on / _TRAINED_FOR_A_MAP)
    most_searched = math.ceil(free_share * _FREE_SEARCHED_IMAGES + trained_on / _TRAINED_FOR_A_SEARCHED_IMAGE)
    if session.has_features:
        most_maps, most_searched = MOST_MISTAKES, len(fold.train)
    rows, answers = surest_mistakes(job, fold, probabilities, most_maps)
    if not len(rows):
        return None
    searched = np.sort(np.random.default_rng(0).permutation(fold.train)[:most_searched])
    neighbours = nearest(session.embeddings, rows, searched, job.groups)
    return Explained(rows, neighbours, len(searched), session.heat_maps(job.dataset.images[rows], answers))


@dataclass
class SolvedExplainer:
    """For DINOv2, whose folds share their features and embeddings."""

    job: Job
    layers: Layers
    features: NDArray[Any]
    embeddings: NDArray[np.float16]

    def explain(self, fold: Fold, fitted: FittedHead, probabilities: Floats) -> Explained | None:
        job = self.job
        most = max(GRID, len(self.features) // _IMAGES_FOR_A_PATCH_MAP)
        rows, answers = surest_mistakes(job, fold, probabilities, math.ceil(most / len(_reported_folds(job))))
        if not len(rows):
            return None
        neighbours = nearest(lambda some: self.embeddings[some], rows, fold.train, job.groups)
        images = StreamedImages(job.dataset, job.image_size)[rows]
        images = to_grayscale(images) if job.options.grayscale else images
        maps = self._mapper(images, answer_gradients(fitted, self.features[rows], answers))
        return Explained(rows, neighbours, len(fold.train), maps)

    @cached_property
    def _mapper(self) -> PatchMapper:
        return PatchMapper(self.layers, self.job.image_size, 1 if self.job.options.grayscale else 3)


def surest_mistakes(job: Job, fold: Fold, probabilities: Floats, most: int) -> tuple[Rows, NDArray[np.intp]]:
    """Of the fold's mistakes that the report shows: rows of the job's data, and the class that each was taken for.

    A threshold is settled later. Wherever it falls, a class's surest mistakes are the items that score highest for
    the other class. So those are explained, and any that turn out right are dropped then.
    """
    folds = _reported_folds(job)
    is_wanted = job.options.images and any(fold is each for each in folds)
    most = min(most, math.ceil(MOST_MISTAKES / len(folds))) if is_wanted else 0
    labels = job.dataset.labels[fold.test]
    answers = probabilities.argmax(axis=1) if job.threshold is None else 1 - labels
    order = np.argsort(-probabilities[np.arange(len(labels)), answers], kind="stable")
    if job.threshold is None:
        chosen = order[answers[order] != labels[order]][:most]
    else:
        chosen = np.concatenate([order[labels[order] == label][: math.ceil(most / 2)] for label in (0, 1)])
    return fold.test[chosen], answers[chosen].astype(np.intp)


def nearest(embed: Embed, rows: Rows, searched: Rows, groups: Rows) -> Rows:
    """For each row, the nearest of `searched` outside its own group, in order; -1 where they run out."""
    queries = embed(rows).astype(np.float32)
    cosines = np.hstack([queries @ embed(part).astype(np.float32).T for part in chunks(searched)])
    cosines[groups[rows][:, None] == groups[searched]] = -np.inf
    neighbours = np.full((len(rows), NEIGHBOURS), -1)
    each = np.arange(len(rows))
    for rank in range(NEIGHBOURS):
        best = cosines.argmax(axis=1)
        neighbours[:, rank] = np.where(np.isfinite(cosines[each, best]), searched[best], -1)
        cosines[each, best] = -np.inf
    return neighbours


def _reported_folds(job: Job) -> list[Fold]:
    """Those whose answers the report lists: the test split's model, or else the folds of the first repeat."""
    if len(job.plan.final.test):
        return [job.plan.final]
    return job.plan.resamples[: job.settings.folds]
