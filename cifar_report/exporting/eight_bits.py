"""Rounds weights to 8 bits. Only their storage shrinks: the runtimes still compute in float32.

Rounding the activations too would be faster, but it moves the probabilities further from the run's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Smaller tensors save little room, and include the last layer, which is the most sensitive.
FEWEST_WEIGHTS = 2**16


class Rounded(NamedTuple):
    """The weights are about `integers * scales`."""

    integers: NDArray[np.int8]
    scales: NDArray[np.float32]


def to_8_bits(weights: NDArray[np.float32], channel_axis: int) -> Rounded:
    """With a scale for each output channel."""
    other_axes = tuple(np.delete(np.arange(weights.ndim), channel_axis))
    largest = np.abs(weights).max(axis=other_axes, keepdims=True)
    scales = np.maximum(largest / 127, np.finfo(np.float32).tiny)
    return Rounded(np.rint(weights / scales).astype(np.int8), scales)
