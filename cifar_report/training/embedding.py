"""What a trained network's last layer sees of an image."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cifar_report.datasets.images import Pixels
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.networks.backend import keras
from cifar_report.training.ridge import Floats
from cifar_report.training.saved_model import batched

_MOST_FEATURES = 4_096  # of a wider layer, a random choice gives much the same cosines in far less memory


def embedder(network: Any, size: int, *, grayscale: bool) -> Callable[[Pixels], Floats]:
    """A function from RGB images at the network's size to rows of length 1."""
    pixels = keras.Input((size, size, 1 if grayscale else 3))
    features = keras.layers.Flatten()(_before_last_dense(network, pixels))
    if features.shape[1] > _MOST_FEATURES:
        kept = np.random.default_rng(0).choice(features.shape[1], _MOST_FEATURES, replace=False)
        features = keras.ops.take(features, np.sort(kept), axis=1)
    outputs = batched(keras.Model(pixels, features), scale=1 / 255)
    return lambda images: unit_rows(outputs(to_grayscale(images) if grayscale else images))


def unit_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _before_last_dense(network: Any, x: Any) -> Any:
    """A network whose layers cannot be followed, such as a user's subclass, gives its outputs instead."""
    dense = [layer for layer in network.layers if isinstance(layer, keras.layers.Dense)]
    if not dense or not getattr(network, "inputs", None):
        return network(x)
    try:
        return keras.Model(network.inputs[0], dense[-1].input)(x)
    except (ValueError, KeyError):  # the layer's first input belongs to another model
        return network(x)
