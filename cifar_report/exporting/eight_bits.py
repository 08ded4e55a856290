"""Rounds weights to 8 bits. Only their storage shrinks: the runtimes still compute in float32.

Rounding the activations too would be faster, but it moves the probabilities further from the run's.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

# Smaller tensors save little room, and include the last layer, which is the most sensitive.
FEWEST_WEIGHTS = 2**16
_MOST_STEPS = 127

Key = TypeVar("Key")


class Rounded(NamedTuple):
    """The weights are about `integers * scales`."""

    integers: NDArray[np.int8]
    scales: NDArray[np.float32]

    @property
    def bytes_saved(self) -> int:
        """LiteRT stores 12 bytes for each channel."""
        return 3 * self.integers.size - 12 * self.scales.size


def round_some(tensors: dict[Key, tuple[NDArray[np.float32], int]], bytes_to_save: int) -> dict[Key, Rounded]:
    """Of some weights, each with its axis of channels, round all that lose nothing, and then as few as will do."""
    rounded = {key: to_8_bits(weights, axis) for key, (weights, axis) in tensors.items()}
    chosen = {}
    for key, each in rounded.items():
        if np.allclose(each.integers * each.scales, tensors[key][0], rtol=1e-5, atol=0):
            chosen[key] = each
    for key in sorted(rounded, key=lambda key: -rounded[key].bytes_saved):
        if sum(each.bytes_saved for each in chosen.values()) < bytes_to_save:
            chosen[key] = rounded[key]
    return chosen


def to_8_bits(weights: NDArray[np.float32], channel_axis: int) -> Rounded:
    """With a scale for each output channel."""
    channels = np.moveaxis(weights, channel_axis, 0).reshape(weights.shape[channel_axis], -1)
    shape = np.ones(weights.ndim, int)
    shape[channel_axis] = -1
    scales = _scales(channels).reshape(shape)
    return Rounded(np.rint(weights / scales).astype(np.int8), scales)


def _scales(channels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The finest that fit. But a channel that was rounded before keeps its own steps, and so loses nothing."""
    largest = np.maximum(np.abs(channels).max(axis=1), np.float32(1e-30))
    scales = largest / _MOST_STEPS
    first_few = channels[:, :16]  # which rule out most scales quickly
    for steps in range(1, _MOST_STEPS):
        candidates = largest / steps
        rows = np.flatnonzero(_are_multiples(first_few, candidates))
        rows = rows[_are_multiples(channels[rows], candidates[rows])]
        scales[rows] = candidates[rows]
    return scales


def _are_multiples(channels: NDArray[np.float32], scales: NDArray[np.float32]) -> NDArray[np.bool_]:
    steps = channels / scales[:, None]
    return np.abs(steps - np.rint(steps)).max(axis=1) < 1e-3
