"""DINOv2 (Oquab and others, 2023) in Keras's stock layers, arranged for a CPU.

Every constant scale and offset is folded into a neighbouring dense layer, and tokens travel as one
matrix, which TensorFlow multiplies, offsets and activates in a single operation.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cifar_report.networks.backend import keras

layers, ops = keras.layers, keras.ops

Array = NDArray[np.float32]
Weights = Mapping[str, Array]

_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_HEAD_WIDTH = 64
_EPSILON = 1e-6


def dinov2(x: Any, weights: Weights) -> Any:
    """From RGB between 0 and 1 to the class token."""
    x = _embed(layers.Rescaling((1 / _SPREAD).tolist(), (-_MEAN / _SPREAD).tolist())(x), weights)
    tokens, width = x.shape[1:]
    x = ops.reshape(x, (-1, width))
    depth = sum(name.endswith("norm1.weight") for name in weights)
    for index in range(depth):
        prefix = f"encoder.layer.{index}."
        block = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
        x = _attend(x, block, tokens, class_token_only=index == depth - 1)
        hidden = _dense(_standardize(x), *_after_norm(block, "norm2", "mlp.fc1"), activation="gelu")
        x = x + _dense(hidden, *_before_scale(block, "mlp.fc2", "layer_scale2"))
    norm = layers.LayerNormalization(epsilon=_EPSILON)
    features = norm(x)
    norm.set_weights([weights["layernorm.weight"], weights["layernorm.bias"]])
    return features


def _embed(x: Any, weights: Weights) -> Any:
    """A dense layer with a bias for each position adds the positions, and makes the class token of a zero row."""
    kernel = weights["embeddings.patch_embeddings.projection.weight"]
    width, patch, side = len(kernel), kernel.shape[2], x.shape[1] // kernel.shape[2]
    patches = ops.transpose(ops.reshape(x, (-1, side, patch, side, patch * 3)), (0, 1, 3, 2, 4))
    rows = layers.ZeroPadding1D((1, 0))(ops.reshape(patches, (-1, side * side, patch * patch * 3)))
    positions = weights["embeddings.position_embeddings"][0]
    stored_side = int(np.sqrt(len(positions) - 1))
    planes = positions[1:].T.reshape(width, stored_side, stored_side)
    grid = np.stack([cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes], axis=2)
    first = weights["embeddings.cls_token"][0] + positions[:1]
    bias = np.vstack([first, grid.reshape(-1, width) + weights["embeddings.patch_embeddings.projection.bias"]])
    layer = layers.EinsumDense("abc,cd->abd", bias.shape, bias_axes="bd", kernel_initializer="zeros")
    embedded = layer(rows)
    layer.set_weights([kernel.transpose(2, 3, 1, 0).reshape(-1, width), bias])
    return embedded


def _attend(x: Any, block: Weights, tokens: int, *, class_token_only: bool) -> Any:
    width, standard = x.shape[1], _standardize(x)

    def heads(rows: Any, name: str, factor: float = 1.0) -> Any:
        kernel, bias = _after_norm(block, "norm1", f"attention.attention.{name}")
        count = tokens if rows is standard else 1
        split = ops.reshape(
            _dense(rows, kernel * factor, bias * factor), (-1, count, width // _HEAD_WIDTH, _HEAD_WIDTH)
        )
        return ops.transpose(split, (0, 2, 3, 1) if name == "key" else (0, 2, 1, 3))

    asking = standard
    if class_token_only:  # nothing reads the other tokens after the last block
        x, asking = (ops.reshape(rows, (-1, tokens, width))[:, 0] for rows in (x, standard))
    attention = ops.softmax(ops.matmul(heads(asking, "query", _HEAD_WIDTH**-0.5), heads(standard, "key")))
    mixed = ops.reshape(ops.transpose(ops.matmul(attention, heads(standard, "value")), (0, 2, 1, 3)), (-1, width))
    return x + _dense(mixed, *_before_scale(block, "attention.output.dense", "layer_scale1"))


def _standardize(x: Any) -> Any:
    return layers.LayerNormalization(epsilon=_EPSILON, center=False, scale=False)(x)


def _after_norm(block: Weights, norm: str, dense: str) -> tuple[Array, Array]:
    kernel = block[f"{dense}.weight"].T
    return kernel * block[f"{norm}.weight"][:, None], block[f"{dense}.bias"] + block[f"{norm}.bias"] @ kernel


def _before_scale(block: Weights, dense: str, scale: str) -> tuple[Array, Array]:
    factor = block[f"{scale}.lambda1"]
    return block[f"{dense}.weight"].T * factor, block[f"{dense}.bias"] * factor


def _dense(x: Any, kernel: Array, bias: Array, activation: str | None = None) -> Any:
    layer = layers.Dense(len(bias), activation, kernel_initializer="zeros")
    outputs = layer(x)
    layer.set_weights([kernel, bias])
    return outputs
