"""Keras's InceptionV3, with torchvision's weights and with its normalisation folded away."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.networks.backend import keras

layers = keras.layers

Weights = Mapping[str, NDArray[np.float32]]

_EPSILON = 1e-3
_BRANCHES = (
    "",
    "branch1x1",
    "branch5x5",
    "branch3x3",
    "branch3x3dbl",
    "branch7x7",
    "branch7x7dbl",
    "branch7x7x3",
    "branch_pool",
)


def inception(x: Any, weights: Weights) -> Any:
    """From RGB between 0 and 1 to 2,048 features."""
    template = keras.applications.InceptionV3(include_top=False, weights=None, input_shape=x.shape[1:], pooling="avg")
    # Both libraries make their convolutions in the same order, and Keras numbers them as it goes.
    convolutions = sorted(
        (layer.name for layer in template.layers if isinstance(layer, layers.Conv2D)),
        key=lambda name: int(name.partition("_")[2] or 0),
    )
    stored = sorted(
        (n.removesuffix(".conv.weight") for n in weights if re.match(r"(Conv2d|Mixed).*\.conv\.weight", n)),
        key=_place,
    )
    source = dict(zip(convolutions, stored, strict=True))

    def call(layer: Any, inputs: Any, **_: Any) -> Any:  # Keras 3.15 also passes a mask
        if isinstance(layer, layers.Conv2D):
            return _convolve(inputs, layer, weights, source[layer.name])
        if isinstance(layer, layers.BatchNormalization | layers.Activation):
            return inputs
        if isinstance(layer, layers.AveragePooling2D):  # PyTorch counts the padding in the mean; TensorFlow does not
            return layers.AveragePooling2D(3, 1)(layers.ZeroPadding2D(1)(inputs))
        return layer(inputs)

    folded = keras.models.clone_model(template, clone_function=lambda layer: layer, call_function=call)
    return folded(layers.Rescaling(2, -1)(x))


def imagenet_logits(features: Any, weights: Weights) -> Any:
    dense = layers.Dense(len(weights["fc.bias"]), kernel_initializer="zeros")
    logits = dense(features)
    dense.set_weights([weights["fc.weight"].T, weights["fc.bias"]])
    return logits


def _place(name: str) -> tuple[str, int, str]:
    block, _, branch = name.partition(".")
    return block, _BRANCHES.index(re.sub(r"_\d[ab]?$", "", branch)), branch


def _convolve(x: Any, like: Any, weights: Weights, name: str) -> Any:
    layer = layers.Conv2D(
        like.filters,
        like.kernel_size,
        like.strides,
        like.padding,
        activation="relu",
        kernel_initializer="zeros",
        name=name,
    )
    outputs = layer(x)
    factor = weights[f"{name}.bn.weight"] / np.sqrt(weights[f"{name}.bn.running_var"] + _EPSILON)
    offset = weights[f"{name}.bn.bias"] - weights[f"{name}.bn.running_mean"] * factor
    layer.set_weights([weights[f"{name}.conv.weight"].transpose(2, 3, 1, 0) * factor, offset])
    return outputs
