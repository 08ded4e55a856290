"""The tutorials' networks. Each function takes the input tensor and returns the logits."""

from typing import Any

import numpy as np

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.networks.backend import keras
from cifar_report.recipe.schema import LAYER, NeonNet, ResNet, Stack

layers = keras.layers

_NEON_PENALTY = 5e-5  # neon's weight decay of 1e-4
_MOST_DENSE_WEIGHTS = 120_000_000  # enough for every recipe at 224 pixels
_MOMENTUM = 0.9  # Keras's 0.99 leaves stale statistics after a short run


def stack(x: Any, network: Stack, classes: int, normalization: Any) -> Any:
    if network.centred:
        x = layers.Rescaling(1, -0.5, dtype="float32")(x)
    for text in network.layers.split():
        step = LAYER.fullmatch(text)
        assert step is not None, "Stack checks its layers"
        if step["pool"]:
            x = layers.MaxPooling2D()(x)
        elif step["drop"]:
            x = layers.Dropout(float(step["drop"]))(x)
        else:
            activation = None if step["normalised"] else "relu"
            if step["kind"] == "C":
                x = layers.Conv2D(int(step["width"]), 3, padding=network.padding, activation=activation)(x)
            else:
                x = _dense(x, int(step["width"]), activation=activation)
            if step["normalised"]:
                x = layers.Activation("relu")(normalization(momentum=_MOMENTUM)(x))
    # A linear model needs no random start, and with few examples that noise would stay in its weights.
    start = "glorot_uniform" if network.layers else "zeros"
    return _dense(x, classes, kernel_initializer=start, dtype="float32")


def neon_net(x: Any, network: NeonNet, classes: int) -> Any:
    def start() -> dict[str, Any]:
        uniform = keras.initializers.RandomUniform(-0.1, 0.1)
        return {"kernel_initializer": uniform, "kernel_regularizer": keras.regularizers.L2(_NEON_PENALTY)}

    if network.merge:
        small = layers.Conv2D(16, 3, activation="relu", **start())(x)
        large = layers.Conv2D(16, 5, activation="relu", **start())(layers.ZeroPadding2D(1)(x))
        x = layers.Activation("relu")(layers.Add()([small, large]))
    else:
        x = layers.Conv2D(16, 5, activation="relu", **start())(x)
    x = _dense(layers.MaxPooling2D()(x), 500, activation="relu", **start())
    return layers.Dense(classes, dtype="float32", **start())(x)


def resnet(x: Any, network: ResNet, classes: int, normalization: Any) -> Any:
    def start(initializer: Any = "he_normal") -> dict[str, Any]:
        penalty = keras.regularizers.L2(_NEON_PENALTY)
        return {"use_bias": False, "kernel_initializer": initializer, "kernel_regularizer": penalty}

    def convolve(x: Any, width: int, stride: int = 1) -> Any:
        if stride == 1:
            x = layers.Conv2D(width, 3, padding="same", **start())(x)
        else:  # "same" would pad only the far side
            x = layers.Conv2D(width, 3, stride, **start())(layers.ZeroPadding2D(1)(x))
        return normalization(momentum=_MOMENTUM)(x)

    x = layers.Activation("relu")(convolve(x, 16))
    for width in (16, 32, 64):
        for _ in range(network.blocks):
            shortcut, widens = x, x.shape[-1] != width
            if widens:
                projection = layers.Conv2D(width, 1, 2, **start("zeros"))
                shortcut = projection(x)
                projection.set_weights([np.eye(x.shape[-1], width)[None, None]])
            x = layers.Activation("relu")(convolve(x, width, 2 if widens else 1))
            x = layers.Activation("relu")(layers.Add()([convolve(x, width), shortcut]))
    x = layers.Dense(classes, dtype="float32", **start())(layers.GlobalAveragePooling2D()(x))
    return normalization(momentum=_MOMENTUM, dtype="float32")(x)


def _dense(x: Any, units: int, **settings: Any) -> Any:
    """A dense layer on all of `x`. These networks were made for 32 pixels, and its weights grow with the image."""
    flat = layers.Flatten()(x) if len(x.shape) > 2 else x
    if (weights := flat.shape[1] * units) > _MOST_DENSE_WEIGHTS:
        raise InputError(
            f"At this image size, a dense layer of the network would have {weights // 10**6:,} million weights, and "
            f"the limit is {_MOST_DENSE_WEIGHTS // 10**6} million. Choose a smaller {option('image_size')}, "
            "or the recipe balanced."
        )
    return layers.Dense(units, **settings)(flat)
