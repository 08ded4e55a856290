"""Checks of the arguments that several statistics share."""

import numpy as np
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Booleans


def check_share(value: float, argument: str, example: float = 0.95) -> None:
    if not 0 < value < 1:
        raise InputError(f"{argument} must lie between 0 and 1, such as {example}; got {value!r}.")


def boolean_pair(first: ArrayLike, second: ArrayLike, example: str) -> tuple[Booleans, Booleans]:
    a, b = np.asarray(first), np.asarray(second)
    if a.dtype != bool or b.dtype != bool or a.shape != b.shape or a.ndim != 1 or not len(a):
        raise InputError(f"Give two equally long lists of booleans, such as {example}.")
    return a, b
