"""Finds images that show the same thing: bursts, video frames, exposures, and re-saved or mirrored copies."""

import hashlib
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.fingerprints import Rows, fingerprints, nearest, pair_distances
from cifar_report.datasets.likeness import Links, connected_parts, find_links

# A group with more than the first share of a class leaves too little to split. It is cut into pieces of the second.
_LARGEST_SHARE, _PIECE_SHARE = 0.8, 0.2


class Matches(NamedTuple):
    """The queries that have a look-alike, the most alike first."""

    queries: NDArray[np.intp]  # row numbers
    references: NDArray[np.intp]  # the row of each one's best reference
    similarity: NDArray[np.float32]  # the correlation of their fine structure; 1 for a copy


def group_lookalikes(
    images: NDArray[np.uint8], digests: NDArray[np.uint64], labels: NDArray[np.integer]
) -> NDArray[np.intp]:
    """Number the images so that look-alikes and identical images share a number.

    The numbers do not depend on the order of the rows. A class that is two or three long bursts stays two or three
    groups. A group with over 80% of a class is cut at its weakest links, into pieces of at most 20% of that class.
    Identical images are never parted.

    Parameters
    ----------
    images : ndarray of shape (n, 32, 32, 3), uint8
        Each whole picture, stretched to a square.
    digests : ndarray of shape (n,), uint64
        A hash of each picture: equal for identical ones, and otherwise random.
    labels : ndarray of shape (n,)
        Class codes. They serve only to keep a group from swallowing a class.

    Returns
    -------
    ndarray of shape (n,)
        Group numbers from 0, without gaps.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(6, 32, 32, 3), dtype=np.uint8)
    >>> images[4] = images[1] // 2
    >>> group_lookalikes(images, np.arange(6, dtype=np.uint64), np.zeros(6, int)).tolist()
    [0, 1, 2, 3, 1, 4]
    """
    _, firsts, pictures = np.unique(digests, return_index=True, return_inverse=True)
    vectors = fingerprints(images, firsts)
    links = find_links(vectors)
    groups = connected_parts(links, len(firsts))

    _, classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    limits = np.maximum(_LARGEST_SHARE * class_sizes, 1)
    (holders, held), counts = np.unique([groups[pictures], classes], axis=1, return_counts=True)
    swallowed = counts > limits[held]
    if not swallowed.any():
        return groups[pictures]

    limits[held[swallowed]] = np.maximum(_PIECE_SHARE * class_sizes[held[swallowed]], 1)
    in_giant = np.isin(groups[links[0]], holders[swallowed])
    doubtful = links[:, in_giant]
    strongest_first = np.argsort(pair_distances(vectors, *doubtful), kind="stable")
    kept = _links_within_limits(doubtful[:, strongest_first], pictures, classes, limits)
    return connected_parts(np.hstack([links[:, ~in_giant], kept]), len(firsts))[pictures]


def match_lookalikes(queries: NDArray[np.uint8], references: NDArray[np.uint8]) -> Matches:
    """Find the queries that look like a reference, such as test images that were also trained on.

    A query is flagged if the links that `group_lookalikes` follows lead from it to a reference.

    Parameters
    ----------
    queries : ndarray of shape (n, 32, 32, 3), uint8
    references : ndarray of shape (m, 32, 32, 3), uint8
        Each whole picture, stretched to a square.

    Returns
    -------
    Matches
        One best reference for each flagged query, the most alike first.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(9, 32, 32, 3), dtype=np.uint8)
    >>> images[8] = np.fliplr(images[3])
    >>> matches = match_lookalikes(images[6:], images[:6])
    >>> matches.queries.tolist(), matches.references.tolist()
    ([2], [3])
    """
    # References come first, so a picture's first row is a reference if any of its copies is.
    images = np.concatenate([references, queries])
    digests = np.array([hashlib.sha256(image.tobytes()).digest() for image in images], "S16")
    _, firsts, pictures = np.unique(digests, return_index=True, return_inverse=True)
    vectors = fingerprints(images, firsts)
    groups = connected_parts(find_links(vectors), len(firsts))

    is_reference = firsts < len(references)
    query_pictures = pictures[len(references) :]
    flagged = np.flatnonzero(np.isin(groups[query_pictures], groups[is_reference]))
    asked = query_pictures[flagged]
    candidates = np.flatnonzero(is_reference & np.isin(groups, groups[asked]))
    neighbours, distances = nearest(vectors[asked], vectors[candidates], 1)
    is_copy = is_reference[asked]  # holds for blank images too, which correlate with nothing
    best = np.where(is_copy, asked, candidates[neighbours[:, 0]])
    similarity = np.where(is_copy, 1, 1 - distances[:, 0] ** 2)
    order = np.argsort(-similarity, kind="stable")
    return Matches(flagged[order], firsts[best[order]], similarity[order])


def _links_within_limits(links: Links, pictures: Rows, classes: Rows, limits: NDArray[np.float64]) -> Links:
    """Take the links in turn, and skip each that would give a group more of a class than its limit."""
    from scipy.cluster.hierarchy import DisjointSet

    contents: dict[int, Counter[int]] = {picture: Counter() for picture in np.unique(links).tolist()}
    for picture, code in zip(pictures.tolist(), classes.tolist(), strict=True):
        if picture in contents:
            contents[picture][code] += 1
    groups = DisjointSet(contents)
    kept = np.zeros(links.shape[1], bool)
    for index, (first, second) in enumerate(links.T.tolist()):
        if groups.connected(first, second):
            continue
        together = contents[groups[first]] + contents[groups[second]]
        if all(count <= limits[code] for code, count in together.items()):
            groups.merge(first, second)
            contents[groups[first]] = together
            kept[index] = True
    return links[:, kept]
