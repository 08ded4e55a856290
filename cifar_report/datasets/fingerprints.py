"""Describes an image's fine structure as a short vector, and finds the vectors that are most alike.

A fingerprint has length 1. Mirroring the image changes the sign of its second half and nothing else, so one
comparison covers both ways round.
"""

import warnings
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

_SIDE = 32
_FREQUENCIES = 12  # each way; higher ones do not survive a shift of one pixel
_LENGTH = _FREQUENCIES**2
_EVEN, _ODD = slice(_LENGTH // 2), slice(_LENGTH // 2, None)
_BATCH = 512
_CELL_SIZE = 256
_SAMPLES_PER_CELL = 32


class Neighbours(NamedTuple):
    """For each query, the nearest first. Where references run out, the distance is 1 and the row is 0."""

    rows: Rows
    distances: Vectors  # the root of (1 − correlation): 0 for a copy, 1 for an unrelated image


def fingerprints(images: NDArray[np.uint8], rows: Rows) -> Vectors:
    """Describe `images[rows]` whatever their exposure and contrast. A blank image gets zeros."""
    cosines = cv2.dct(np.eye(_SIDE, dtype=np.float32), flags=cv2.DCT_ROWS).T[:_FREQUENCIES].astype(np.float32)
    narrow, wide = _blur(0.6), _blur(2)
    vectors = np.empty((len(rows), _LENGTH), np.float32)
    for start in range(0, len(rows), _BATCH):
        batch = images[rows[start : start + _BATCH]]
        gray = cv2.cvtColor(batch.reshape(-1, _SIDE, 3).astype(np.float32), cv2.COLOR_RGB2GRAY)
        light = np.log(gray + 16).reshape(-1, _SIDE, _SIDE)  # exposure becomes an offset, which the blurs cancel
        light -= light[:, :1, :1].copy()  # makes a blank image exactly zero
        detail = _both_ways(narrow, light) - _both_ways(wide, light)
        contrast = np.sqrt(_both_ways(wide, detail**2) + 1e-4)
        spectrum = _both_ways(cosines, detail / contrast)
        spectrum[:, 0, 0] = 0
        vectors[start : start + _BATCH, _EVEN] = spectrum[:, :, 0::2].reshape(len(batch), -1)
        vectors[start : start + _BATCH, _ODD] = spectrum[:, :, 1::2].reshape(len(batch), -1)
    return _unit_length(vectors)


def whiten(vectors: Vectors) -> Vectors:
    """Play down what many of the images share, such as a product's outline, so that their own marks decide."""
    ridge = 0.002 + 2 / len(vectors)  # a few images say little about what is common
    whitened = np.empty_like(vectors)
    for half in (_EVEN, _ODD):
        part = vectors[:, half]
        variances, axes = np.linalg.eigh(part.T @ part / len(part))
        whitened[:, half] = part @ (axes / np.sqrt(variances + ridge) @ axes.T)
    return _unit_length(whitened)


def nearest(queries: Vectors, references: Vectors, count: int, probes: int = 10) -> Neighbours:
    """The `count` nearest references of each query. Among many, only the `probes` nearest cells are searched."""
    if len(references) <= 2 * probes * _CELL_SIZE:
        cells = [(np.arange(len(queries)), np.arange(len(references)))]
    else:
        cells = _inverted_file(queries, references, probes)
    rows = np.zeros((len(queries), count), np.intp)
    scores = np.zeros((len(queries), count), np.float32)  # minus the correlation, so the best sort first
    for visitors, members in cells:
        stored = references[members]
        for start in range(0, len(visitors), _BATCH):
            batch = visitors[start : start + _BATCH]
            candidates = np.hstack([scores[batch], -_correlations(queries[batch], stored)])
            best = np.argpartition(candidates, count - 1, axis=1)[:, :count]
            known = np.take_along_axis(rows[batch], best.clip(max=count - 1), axis=1)
            rows[batch] = np.where(best < count, known, members[(best - count).clip(min=0)])
            scores[batch] = np.take_along_axis(candidates, best, axis=1)
    order = np.argsort(scores, axis=1)
    distances = np.sqrt((1 + scores).clip(min=0))
    return Neighbours(np.take_along_axis(rows, order, axis=1), np.take_along_axis(distances, order, axis=1))


def pair_distances(vectors: Vectors, firsts: Rows, seconds: Rows) -> Vectors:
    """The distance within each pair of rows, as `nearest` measures it."""
    correlations = np.empty(len(firsts), np.float32)
    for start in range(0, len(firsts), _BATCH):
        batch = slice(start, start + _BATCH)
        products = vectors[firsts[batch]] * vectors[seconds[batch]]
        correlations[batch] = products[:, _EVEN].sum(axis=1) + np.abs(products[:, _ODD].sum(axis=1))
    return np.sqrt((1 - correlations).clip(min=0))


def _inverted_file(queries: Vectors, references: Vectors, probes: int) -> list[tuple[Rows, Rows]]:
    """Divide the references into cells by k-means. Returns the queries that visit each cell, and its members."""
    # Not faiss: on macOS its own OpenMP runtime crashes beside scikit-learn's.
    from scipy.cluster.vq import kmeans2

    sample = references[:: _CELL_SIZE // _SAMPLES_PER_CELL].copy()
    sample[:, _ODD] *= np.sign(sample[:, _ODD][:, :1])  # turns mirrored copies the same way
    with warnings.catch_warnings(action="ignore"):  # an empty cell does no harm
        centres, _ = kmeans2(sample, sample[::_SAMPLES_PER_CELL].copy(), iter=5, minit="matrix")
    centres = _unit_length(centres)
    visits = _nearest_cells(queries, centres, probes)
    homes = visits[:, :1] if queries is references else _nearest_cells(references, centres, 1)
    cells = zip(_rows_by_cell(visits, len(centres)), _rows_by_cell(homes, len(centres)), strict=True)
    return [(visitors, members) for visitors, members in cells if len(members)]


def _nearest_cells(vectors: Vectors, centres: Vectors, count: int) -> Rows:
    """The nearest first."""
    cells = np.empty((len(vectors), count), np.intp)
    for start in range(0, len(vectors), _BATCH):
        remoteness = -_correlations(vectors[start : start + _BATCH], centres)
        best = np.argpartition(remoteness, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(remoteness, best, axis=1).argsort(axis=1)
        cells[start : start + _BATCH] = np.take_along_axis(best, order, axis=1)
    return cells


def _rows_by_cell(cells: Rows, count: int) -> list[Rows]:
    rows = np.argsort(cells, axis=None, kind="stable") // cells.shape[1]
    ends = np.bincount(cells.ravel(), minlength=count).cumsum()
    return np.split(rows, ends[:-1])


def _correlations(first: Vectors, second: Vectors) -> Vectors:
    """Of every pair, mirrored where that fits better."""
    correlations = first[:, _ODD] @ second[:, _ODD].T
    np.abs(correlations, out=correlations)
    correlations += first[:, _EVEN] @ second[:, _EVEN].T
    return correlations


def _blur(sigma: float) -> Vectors:
    """The matrix that blurs a column of pixels."""
    identity = np.eye(_SIDE, dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(identity, (1, 0), sigma, borderType=cv2.BORDER_REFLECT), np.float32)


def _both_ways(matrix: Vectors, planes: Vectors) -> Vectors:
    """Apply a matrix along the rows and the columns of each plane."""
    return matrix @ planes @ np.ascontiguousarray(matrix.T)


def _unit_length(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, 1e-12)[:, None]
    return vectors
