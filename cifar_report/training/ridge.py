"""Ridge regression on one-hot labels, which also scores each item as if its whole group had been left out."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from cifar_report.datasets.splits import Rows

Floats = NDArray[np.float32]
Inputs = Callable[[Rows], Floats]  # the inputs of some items, made when needed so that they are never all in memory

MAX_EXACT_ITEMS = 3_000  # with more, solving for the weights is cheaper than solving for the items
_PARTS = 5
_CHUNK = 1_000


class Ridge(NamedTuple):
    weights: Floats  # (inputs, classes)
    bias: Floats
    held_out: Floats  # (items, classes): the scores of a fit that saw none of the item's group


def fit_ridge(inputs: Inputs, targets: Floats, groups: NDArray[Any], penalty: float) -> Ridge:
    """With many items, a fifth of the groups is left out at a time, and the cost grows in step with the items."""
    if len(targets) > MAX_EXACT_ITEMS:
        return _fit_in_parts(inputs, targets, groups, penalty)
    x = inputs(np.arange(len(targets)))
    coefficients, held_out = solve_kernel(x @ x.T, targets, groups, penalty)
    return Ridge(x.T @ coefficients, coefficients.sum(axis=0), held_out)


def solve_kernel(kernel: Floats, targets: Floats, groups: NDArray[Any], penalty: float) -> tuple[Floats, Floats]:
    """Each item's coefficients, and its held-out scores.

    A group's residuals without it are its coefficients, divided by its block of the inverse matrix.
    """
    # The 1 is the bias. Without it, centred inputs give a left-out item's label away: it is minus the others' sum.
    matrix = kernel + np.float32(1)
    matrix[np.diag_indices(len(matrix))] += penalty
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    coefficients = linalg.cho_solve((factor, True), targets, check_finite=False)
    root = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)[0].T  # root @ root.T is the inverse
    residuals = coefficients / np.einsum("ij,ij->i", root, root)[:, None]
    for rows in _rows_by_group(groups):
        if len(rows) > 1:
            residuals[rows] = np.linalg.solve(root[rows] @ root[rows].T, coefficients[rows])
    return coefficients, targets - residuals


def parts_by_group(groups: NDArray[Any]) -> list[Rows]:
    """Up to five parts of about one size, with each group in one."""
    parts: list[list[int]] = [[] for _ in range(_PARTS)]
    for rows in sorted(_rows_by_group(groups), key=len, reverse=True):
        min(parts, key=len).extend(rows)
    return [np.sort(part) for part in parts if part]


def chunks(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


def _rows_by_group(groups: NDArray[Any]) -> list[Rows]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def _fit_in_parts(inputs: Inputs, targets: Floats, groups: NDArray[Any], penalty: float) -> Ridge:
    def with_ones(rows: Rows) -> Floats:
        return np.pad(inputs(rows), ((0, 0), (0, 1)), constant_values=1)

    width = with_ones(np.arange(1)).shape[1]
    products, sums = penalty * np.eye(width), np.zeros((width, targets.shape[1]))

    def count(rows: Rows, products: NDArray[Any], sums: NDArray[Any], change: np.ufunc) -> None:
        for chunk in chunks(rows):
            x = with_ones(chunk)
            change(products, x.T @ x, out=products)
            change(sums, x.T @ targets[chunk], out=sums)

    def solved_without(rows: Rows) -> Floats:
        fewer_products, fewer_sums = products.copy(), sums.copy()
        count(rows, fewer_products, fewer_sums, np.subtract)
        factor = linalg.cho_factor(fewer_products.T, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, fewer_sums, check_finite=False).astype(np.float32)

    parts = parts_by_group(groups)
    for part in parts:
        count(part, products, sums, np.add)
    held_out = np.empty_like(targets)
    for part in parts:
        weights = solved_without(part)
        for chunk in chunks(part):
            held_out[chunk] = with_ones(chunk) @ weights
    weights = solved_without(np.arange(0))
    return Ridge(weights[:-1], weights[-1], held_out)
