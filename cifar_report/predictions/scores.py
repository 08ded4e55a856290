"""Turns a file's scores into probabilities, and says which class each column is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cifar_report.errors import InputError
from cifar_report.labels.codes import SUM_TOLERANCE, are_probabilities
from cifar_report.text import quote

MAX_SCORES = 200_000_000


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


def to_probabilities(scores: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
    """(n, classes) probabilities, and what was done to get them. One column becomes (1 - p, p)."""
    low, high = scores.min(), scores.max()
    if scores.shape[1] == 1:
        if low >= 0 and high <= 1:
            return np.hstack([1 - scores, scores]), None
        if low >= 0:
            raise InputError(f"The score runs from {low:.3g} to {high:.3g}. Give probabilities from 0 to 1, or logits.")
        return special.expit(np.hstack([-scores, scores])), "The score was read as a logit."
    if not np.isfinite(scores.max(axis=1)).all():
        raise InputError("Some scores are infinite. Check the model's output.")
    totals = scores.sum(axis=1, keepdims=True)
    fits = (np.abs(totals[:, 0] - 1) <= SUM_TOLERANCE) & (scores.min(axis=1) >= 0)
    if fits.all():
        return scores, None
    if low >= 0 and (np.abs(totals / 100 - 1) <= SUM_TOLERANCE).all():
        return scores / 100, "The scores were read as percentages."
    rounded = low >= 0 and high <= 1 and totals.min() > 0.5 and scores.shape[1] > 10
    if (fits.mean() > 0.8 and not rounded) or (low >= 0 and totals.min() == 0):
        row = int(np.argmin(fits))
        raise InputError(
            f"The scores seem to be probabilities, but those of item {row + 1} sum to {totals[row, 0]:.4g}. Mend them."
        )
    if low >= 0 and (high <= 1 or np.ptp(totals) == 0):
        return scores / totals, "The scores did not sum to 1, so each row was divided by its sum."
    return special.softmax(scores, axis=1), "The scores were read as logits, and put through a softmax."


def classes_by_position(labels: set[str], width: int, listed: list[str] | None) -> list[str]:
    """The classes of columns whose names do not tell."""
    if listed is not None:
        if len(listed) != width:
            raise InputError(
                f"There are {width} score columns, but {len(listed)} classes are named. Name one for each."
            )
        return listed
    numbers = [str(number) for number in range(width)]
    if labels != set(numbers):
        raise InputError(
            f"Cannot tell which class each of the {width} score columns is, as the labels are "
            f"{quote(sorted(labels, key=lambda label: (len(label), label)))} and not just 0 to {width - 1}. "
            "List the classes in the columns' order, one a line, with --classes FILE."
        )
    return numbers


def names_for_numbers(labels: set[str], classes: list[str]) -> tuple[dict[str, str], str | None]:
    """Labels that are not among the listed classes may be positions in the list."""
    if labels <= set(classes):
        return {}, None
    for first in (0, 1):
        names = {str(position): name for position, name in enumerate(classes, first)}
        if labels <= set(names):
            return names, f"Labels were read as positions among the classes, counted from {first}."
    unknown = sorted(labels - set(classes))
    raise InputError(
        f"The labels include {quote(unknown)}, not among the classes {quote(classes)}. "
        "Use those names, or list all of yours with --classes and without --data."
    )
