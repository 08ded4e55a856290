"""Tells images that are unlike a model's training images.

It keeps averages over all of those and nothing of any one, so a run without images can hold it. It lies inside
the model's file, which is a zip archive, and so goes wherever the model is copied.
"""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cifar_report.datasets.images import BASE_SIZE, Pixels, fit_images
from cifar_report.datasets.splits import Rows
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.training.ridge import Floats, parts_by_group

_ENTRY = "familiarity.npz"
_FALSE_ALARMS = 0.012  # the share of familiar images that are marked, on average
_MAX_IMAGES = 4_000
_DIRECTIONS = 64


@dataclass
class Familiarity:
    """An image's distance is `sign` times the logarithm of the squared length of (description − centre) @ matrix."""

    centre: Floats
    matrix: Floats
    sign: float
    limit: float = np.inf

    def distances(self, descriptions: Floats) -> Floats:
        return self.sign * np.log(np.square((descriptions - self.centre) @ self.matrix).sum(axis=1) + 1e-12)

    def is_unfamiliar(self, descriptions: Floats) -> NDArray[np.bool_]:
        return self.distances(descriptions) > self.limit

    def add_to(self, model_file: Path) -> None:
        content = io.BytesIO()
        np.savez(content, **vars(self))
        with zipfile.ZipFile(model_file, "a") as archive:
            archive.writestr(_ENTRY, content.getvalue())

    @classmethod
    def of(cls, model_file: Path) -> "Familiarity | None":
        with zipfile.ZipFile(model_file) as archive:
            if _ENTRY not in archive.namelist():
                return None
            with np.load(io.BytesIO(archive.read(_ENTRY)), allow_pickle=False) as stored:
                return cls(stored["centre"], stored["matrix"], float(stored["sign"]), float(stored["limit"]))


Measure = Callable[[Floats, NDArray[Any]], Familiarity]  # from descriptions and their labels


def learn_familiarity(
    describe: Callable[[Rows], Floats], measure: Measure, rows: Rows, labels: NDArray[Any], groups: NDArray[Any]
) -> Familiarity:
    """The limit is the distance that few training images pass when their own group is left out."""
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MAX_IMAGES])
    descriptions, labels = describe(rows), labels[rows]
    parts = parts_by_group(groups[rows])
    with threadpool_limits(1, "blas"):  # the matrices are too small to gain from more
        familiarity = measure(descriptions, labels)
        distances = familiarity.distances(descriptions)
        for part in parts if len(parts) > 1 else ():
            others = measure(np.delete(descriptions, part, axis=0), np.delete(labels, part))
            distances[part] = others.distances(descriptions[part])
    # With few images or groups, the quantile alone often falls short of how far familiar images can lie.
    quantile = np.quantile(distances, 1 - _FALSE_ALARMS, method="higher")
    familiarity.limit = float(max(quantile, distances.mean() + 3 * distances.std()))
    return familiarity


def by_direction(embeddings: Floats, labels: NDArray[Any]) -> Familiarity:
    """The mean squared cosine to the training images. Each class counts the same, so a rare one stays familiar."""
    from sklearn.utils.extmath import randomized_svd

    counts = np.bincount(labels)
    weights = np.sqrt(1 / (counts[labels] * np.count_nonzero(counts))).astype(np.float32)
    kept = min(max(_DIRECTIONS, 4 * len(counts)), *embeddings.shape)
    _, strengths, directions = randomized_svd(embeddings * weights[:, None], kept, n_iter=2, random_state=0)
    return Familiarity(np.zeros(embeddings.shape[1], np.float32), directions.T * strengths, sign=-1)


def by_spread(statistics: Floats, labels: NDArray[Any]) -> Familiarity:
    """Mahalanobis's distance, with a floor under every variance."""
    centre, spread = statistics.mean(axis=0), statistics.std(axis=0) + 0.05
    standard = (statistics - centre) / spread
    covariance = standard.T @ standard / len(standard) + 0.05 * np.eye(len(centre))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / spread[:, None]
    return Familiarity(centre, whitening.astype(np.float32), sign=1)


def picture_statistics(images: Pixels, *, grayscale: bool) -> Floats:
    """For brightness and two colour differences: the mean, the contrast, and the strength of edges at three scales."""
    small = fit_images(images, BASE_SIZE)
    planes = [to_grayscale(small)[..., 0].astype(np.float32)]
    if not grayscale:
        planes += [np.subtract(small[..., 1], small[..., other], dtype=np.float32) for other in (0, 2)]
    statistics = []
    for plane in planes:
        statistics += [plane.mean(axis=(1, 2)) / 32, np.log1p(plane.std(axis=(1, 2)))]
        for _ in range(3):
            statistics += [np.log(0.5 + np.abs(np.diff(plane, axis=axis)).mean(axis=(1, 2))) for axis in (1, 2)]
            plane = plane[:, ::2] + plane[:, 1::2]
            plane = (plane[:, :, ::2] + plane[:, :, 1::2]) * np.float32(0.25)
    return np.column_stack(statistics)
