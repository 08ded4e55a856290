"""Combines several models' answers."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cifar_report.analysis.thresholds import decide

Method = Literal["mean", "vote"]
Answers = tuple[NDArray[Any], NDArray[Any]]  # predicted classes, probabilities
Cut = tuple[int, float] | None  # the positive class's column, and its threshold

_MOST_SUBSETS = 20


def combine(members: Sequence[Answers], method: Method, cut: Cut = None) -> Answers:
    """The mean probabilities, and the class they favour; or the one most voted for, with ties to the higher mean."""
    mean = sum((scores for _, scores in members[1:]), members[0][1]) / len(members)
    if method == "mean":
        return decide(mean, *(cut or (0, None))), mean
    votes = np.zeros(mean.shape, np.int16)
    for predicted, _ in members:
        votes[np.arange(len(predicted)), predicted] += 1
    return np.where(votes == votes.max(axis=1, keepdims=True), mean, -1).argmax(axis=1), mean


def accuracy_by_size(
    members: Sequence[Answers], actual: NDArray[Any], method: Method, cut: Cut = None
) -> list[list[float]]:
    """For 1, 2, ... members, the accuracy of each subset of that size, or of 20 drawn at random."""
    random, count, curve = np.random.default_rng(0), len(members), []
    for size in range(1, count + 1):
        subsets: list[Any] = [random.permutation(count)[:size] for _ in range(_MOST_SUBSETS)]
        if size == 1 or comb(count, size) <= _MOST_SUBSETS:
            subsets = list(combinations(range(count), size))
        curve.append(
            [float((combine([members[i] for i in subset], method, cut)[0] == actual).mean()) for subset in subsets]
        )
    return curve
