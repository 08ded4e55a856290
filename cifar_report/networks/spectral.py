"""Convolution through the Fourier transform, as three matrix products. On small maps a CPU does it in half the time.

These layers take maps as (row, column, image, channel), so that no product needs a transposition. They hold the
weights of the stock layers, and no saved model contains them.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.networks.backend import keras, tf

_LARGEST_SIDE = 12
_FEWEST_CHANNELS = 96


class Transforms(NamedTuple):
    """The convolution of a flat map x with a flat kernel w is back @ ((of_map @ x) * (of_kernel @ w))."""

    of_map: NDArray[np.float64]
    of_kernel: NDArray[np.float64]
    back: NDArray[np.float64]


@cache
def transforms(side: int, kernel: int, padding: str) -> Transforms:
    before, after = ((kernel - 1) // 2, kernel // 2) if padding == "same" else (0, 0)
    period = side + after  # a circular convolution: both edges share one margin of zeros
    frequencies = _grid(period)
    position = np.arange(period**2)
    opposite = np.ravel_multi_index(tuple(-frequencies % period), (period, period))

    def products(places: NDArray[Any], *parts: complex) -> NDArray[np.float64]:
        """Opposite frequencies are conjugates, so one of each pair will do, in three real products (Gauss)."""
        waves = np.exp(-2j * np.pi / period * frequencies.T @ places)
        return np.vstack([waves[position == opposite], *(part * waves[position < opposite] for part in parts)]).real

    outputs = _grid(side + before + after - kernel + 1)
    return Transforms(
        products(_grid(side), 1 - 1j, 1, -1j),
        products(before - _grid(kernel), 1, -1 - 1j, 1 - 1j),
        products(outputs, 2 - 2j, -2j, -2).T / period**2,
    )


def _grid(side: int) -> NDArray[np.intp]:
    return np.indices((side, side)).reshape(2, -1)


def is_faster(side: int, channels: int) -> bool:
    """On larger or thinner maps, the transforms cost what they save."""
    return side <= _LARGEST_SIDE and channels >= _FEWEST_CHANNELS


def images_third(maps: Any) -> Any:
    return keras.ops.transpose(maps, (1, 2, 0, 3))


def images_first(maps: Any) -> Any:
    return keras.ops.transpose(maps, (2, 0, 1, 3))


class SpectralConv2D(keras.layers.Conv2D):
    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        side, (taps, _, channels, filters) = inputs.shape[0], kernel.shape
        of_map, of_kernel, back = (tf.constant(m, inputs.dtype) for m in transforms(side, taps, self.padding))
        products, new_side = of_map.shape[0], round(back.shape[0] ** 0.5)
        maps = tf.reshape(of_map @ tf.reshape(inputs, (side**2, -1)), (products, -1, channels))
        kernels = tf.reshape(of_kernel @ tf.reshape(kernel, (taps**2, -1)), (products, channels, filters))
        return tf.reshape(back @ tf.reshape(maps @ kernels, (products, -1)), (new_side, new_side, -1, filters))


class SpectralMaxPooling2D(keras.layers.MaxPooling2D):
    def call(self, inputs: Any) -> Any:
        pooled = super().call(tf.reshape(inputs, (1, *inputs.shape[:2], -1)))
        return tf.reshape(pooled, (*pooled.shape[1:3], -1, inputs.shape[-1]))
