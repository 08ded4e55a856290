"""Finds images that show the same thing: bursts, video frames, exposures and re-saved copies."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray


class Matches(NamedTuple):
    """Row numbers of queries and of their best references, the most alike first."""

    queries: NDArray[np.intp]
    references: NDArray[np.intp]
    similarity: NDArray[np.float32]


def group_lookalikes(
    images: NDArray[np.uint8], digests: NDArray[np.uint64], labels: NDArray[np.integer]
) -> NDArray[np.intp]:
    """A group number for each image, which look-alikes share."""
    from scipy.sparse import coo_array, csgraph

    _, firsts, distinct = np.unique(digests, return_index=True, return_inverse=True)
    count = len(firsts)
    if count < 3:
        return distinct
    vectors = _describe(images[firsts])
    neighbours, distances = _nearest(vectors, vectors)
    usual = distances[:, -1]
    rows, ranks = np.nonzero(distances < 0.65 * np.minimum(usual[:, None], usual[neighbours]))
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1][distinct].astype(np.intp)


def match_lookalikes(queries: NDArray[np.uint8], references: NDArray[np.uint8]) -> Matches:
    """The queries that have a look-alike among the references."""
    neighbours, distances = _nearest(_describe(queries), _describe(references))
    rows = np.flatnonzero(distances[:, 0] < 0.7 * distances[:, -1])
    rows = rows[np.argsort(distances[rows, 0], kind="stable")]
    return Matches(rows, neighbours[rows, 0], 1 - distances[rows, 0] ** 2 / 2)


def _describe(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    vectors = np.empty((len(images), 256), np.float32)
    for row, image in enumerate(images):
        gray = np.log(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) + 16)
        detail = cv2.GaussianBlur(gray, (0, 0), 0.6) - cv2.GaussianBlur(gray, (0, 0), 2)
        detail /= np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3) + 1e-4)
        vectors[row] = cv2.dct(detail)[:16, :16].ravel()
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-3)


def _nearest(
    queries: NDArray[np.float32], references: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    from sklearn.neighbors import NearestNeighbors

    distances, neighbours = NearestNeighbors(n_neighbors=min(21, len(references))).fit(references).kneighbors(queries)
    return neighbours, distances
