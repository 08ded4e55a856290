"""Turns a file's scores into probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.errors import InputError
from cifar_report.labels.codes import SUM_TOLERANCE, are_probabilities

MAX_SCORES = 200_000_000

_WIDEST_TOLERANCE = 0.5  # however many classes were rounded down to 0
_DIVIDED = "The scores did not sum to 1, so each row was divided by its sum."


def check_score_count(rows: int, columns: int) -> None:
    if rows * columns > MAX_SCORES:
        raise InputError(
            f"{rows:,} rows of {columns:,} scores are over the limit of {MAX_SCORES:,} numbers. "
            "Use fewer rows, or evaluate the predicted labels alone."
        )


def fill_single_gaps(scores: NDArray[Any]) -> NDArray[Any]:
    """A row of probabilities that lacks just one still tells what it is."""
    gaps = np.isnan(scores)
    if not gaps.any() or scores.shape[1] == 1:
        return scores
    count = gaps.sum(axis=1)
    if not (count == 0).any() or not are_probabilities(scores[count == 0]):
        return scores
    rest = np.maximum(0, 1 - np.nansum(scores, axis=1, keepdims=True))
    return np.where(gaps & (count == 1)[:, None], rest, scores)


def sum_to(scores: NDArray[Any], total: int) -> NDArray[np.bool_]:
    """Which rows add up to 1, or to 100, as nearly as their rounding allows."""
    error = np.abs(np.einsum("ij->i", scores) / total - 1)
    tolerance = SUM_TOLERANCE
    if (error > tolerance).any():
        tolerance = np.clip(scores.shape[1] * _rounding_step(scores[:1000] / total) / 2, tolerance, _WIDEST_TOLERANCE)
    fits = error <= tolerance + 1e-9
    return fits if scores.min() >= 0 else fits & (scores.min(axis=1) >= 0)


def _rounding_step(shares: NDArray[Any]) -> float:
    steps = (10.0**-decimals for decimals in (1, 2, 3, 4) if np.allclose(shares, shares.round(decimals), 0, 1e-7))
    return next(steps, 0)


def single_probability(score: NDArray[Any], *, is_percent: bool) -> tuple[NDArray[Any], str | None]:
    """One class's probability from its score, and what was done to get it."""
    low, high = score.min(), score.max()
    if low < 0:
        return special.expit(score), "The score was read as a logit."
    if high <= 1:
        return score, None
    if is_percent and high <= 100:
        return score / 100, "The score was read as a percentage."
    raise InputError(f"The score runs from {low:.3g} to {high:.3g}. Give probabilities from 0 to 1, or logits.")


def to_probabilities(scores: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
    """Probabilities from scores of shape (n, classes), and what was done to get them."""
    low, high = scores.min(), scores.max()
    if high == np.inf or (low == -np.inf and not np.isfinite(scores.max(axis=1)).all()):
        raise InputError("Some scores are infinite. Check the model's output.")
    totals = np.einsum("ij->i", scores)[:, None]
    for total, note in ((1, None), (100, "The scores were read as percentages.")):
        fits = sum_to(scores, total)
        if fits.all() and np.abs(totals / total - 1).max() <= SUM_TOLERANCE:
            return scores if total == 1 else scores / total, note
        if fits.all():
            return scores / totals, "The scores were read as rounded probabilities, and each row divided by its sum."
        may_be_cut_off = low >= 0 and high <= total and totals.min() > total / 2 and scores.shape[1] > 10
        if fits.mean() > 0.8 and may_be_cut_off:
            return scores / totals, _DIVIDED
        if fits.mean() > 0.8 or (low >= 0 and totals.min() == 0):
            row = int(np.argmin(fits) if fits.mean() > 0.8 else np.argmin(totals))
            raise InputError(
                f"The scores seem to be probabilities, but those of item {row + 1} sum to {totals[row, 0]:.4g}. "
                "Mend them."
            )
    if low >= 0 and (high <= 1 or np.ptp(totals) == 0):
        return scores / totals, _DIVIDED
    return special.softmax(scores, axis=1), "The scores were read as logits, and put through a softmax."
