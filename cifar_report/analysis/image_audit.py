"""Finds images that are suspect whatever a model says: look-alikes with different labels, and outliers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.fingerprints import fingerprints, nearest, whiten
from cifar_report.runs.schema import AuditEntry

_MIN_SIMILARITY = 0.95
_CANDIDATES = 6
_MIN_IMAGES = 50  # with fewer, nothing shows what is usual
_REFERENCES = 2_000
_NEIGHBOUR = 5  # so that a few outliers of one kind do not hide each other
_OUTLIER_SCORE = 3.5  # Iglewicz and Hoaglin's limit for a score from the median and its absolute deviation
_BATCH = 2_000


def conflicting_lookalikes(dataset: Dataset) -> list[AuditEntry]:
    """Each image that nearly equals one of another class, with that one's id."""
    vectors = whiten(fingerprints(dataset.base_images, np.arange(len(dataset.ids))))
    neighbours = nearest(vectors, vectors, _CANDIDATES, probes=2)
    is_other_class = dataset.labels[neighbours.rows] != dataset.labels[:, None]
    similarities = np.where(is_other_class, 1 - neighbours.distances**2, 0)
    best = similarities.argmax(axis=1)
    similarity = similarities.max(axis=1)
    rows = np.flatnonzero(similarity >= _MIN_SIMILARITY)
    twins = dataset.ids[neighbours.rows[np.arange(len(best)), best]]
    return [
        AuditEntry(dataset.ids[row], "look-alike", round(float(similarity[row]), 4), twins[row])
        for row in rows[np.argsort(-similarity[rows], kind="stable")]
    ]


def outliers(dataset: Dataset, descriptions: NDArray[Any], groups: NDArray[Any]) -> list[AuditEntry]:
    """Images that are far from all others outside their own group. `descriptions` has a vector for each."""
    if len(np.unique(groups)) < _MIN_IMAGES:
        return []
    distances = np.log(_squared_distance_to_neighbour(descriptions, groups, dataset.digests) + 1e-9)
    deviations = distances - np.median(distances)
    scores = deviations / max(1.4826 * np.median(np.abs(deviations)), 0.1)
    rows = np.flatnonzero((scores > _OUTLIER_SCORE) & np.isfinite(scores) & ~np.isin(dataset.ids, dataset.blank))
    return [
        AuditEntry(dataset.ids[row], "outlier", round(float(scores[row]), 1), "Check that it belongs in this data")
        for row in rows[np.argsort(-scores[rows], kind="stable")]
    ]


def _squared_distance_to_neighbour(
    descriptions: NDArray[Any], groups: NDArray[Any], digests: NDArray[np.uint64]
) -> NDArray[np.float32]:
    """Among a fixed sample, so that the time grows only in step with the images."""
    sample = np.argsort(digests, kind="stable")[:_REFERENCES]
    references = descriptions[sample].astype(np.float32)
    parts = []
    for start in range(0, len(descriptions), _BATCH):
        batch = descriptions[start : start + _BATCH].astype(np.float32)
        squares = np.square(batch).sum(axis=1)[:, None] - 2 * batch @ references.T + np.square(references).sum(axis=1)
        squares[groups[start : start + _BATCH, None] == groups[sample]] = np.inf
        parts.append(np.partition(squares, _NEIGHBOUR - 1, axis=1)[:, _NEIGHBOUR - 1].clip(min=0))
    return np.concatenate(parts)
