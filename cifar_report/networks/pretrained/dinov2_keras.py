"""DINOv2 in Keras's stock layers, and its weights back out of them."""

from collections.abc import Sequence
from typing import Any

from cifar_report.networks.backend import keras, precision
from cifar_report.networks.pretrained.dinov2 import EPSILON, Tensor, dinov2
from cifar_report.networks.pretrained.dinov2_weights import Affine, Array, Layers


def keras_dinov2(layers: Layers, size: int, channels: int) -> Any:
    """A model from pixels between 0 and 1 to features."""
    with precision("float32"):
        pixels = keras.Input((size, size, channels))
        features = dinov2(_KerasOperations(layers), pixels, layers, channels)
        return keras.Model(pixels, features, name="dinov2", trainable=False)


def layers_of(model: Any) -> Layers:
    return {layer.name: Affine(*layer.get_weights()) for layer in model.layers if layer.weights}


def dense_layer(weights: Affine, name: str, activation: str | None = None) -> Any:
    """A layer that already has its weights. A bias with two axes has a row for each token."""
    kernel, bias = weights
    if bias.ndim == 2:
        layer = keras.layers.EinsumDense(
            "abc,cd->abd", bias.shape, bias_axes="bd", kernel_initializer="zeros", name=name
        )
        layer.build((None, len(bias), len(kernel)))
    else:
        layer = keras.layers.Dense(len(bias), activation, kernel_initializer="zeros", name=name)
        layer.build((None, len(kernel)))
    layer.set_weights([kernel, bias])
    return layer


class _KerasOperations:
    def __init__(self, layers: Layers) -> None:
        self._weights = layers
        self._made: dict[str, Any] = {}

    def dense(self, x: Tensor, name: str, *, gelu: bool = False) -> Tensor:
        if name not in self._made:
            self._made[name] = dense_layer(self._weights[name], name, "gelu" if gelu else None)
        return self._made[name](x)

    def rescale(self, x: Tensor, scale: Array, offset: Array) -> Tensor:
        return keras.layers.Rescaling(scale.tolist(), offset.tolist())(x)

    def standardize(self, x: Tensor) -> Tensor:
        return keras.layers.LayerNormalization(epsilon=EPSILON, center=False, scale=False)(x)

    def prepend_zeros(self, x: Tensor) -> Tensor:
        return keras.layers.ZeroPadding1D((1, 0))(x)

    def tokens(self, x: Tensor, start: int, stop: int) -> Tensor:
        return keras.layers.Cropping1D((start, x.shape[1] - stop))(x)

    def pool(self, x: Tensor, kind: str) -> Tensor:
        return keras.ops.mean(x, axis=1) if kind == "mean" else keras.ops.max(x, axis=1)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return keras.ops.reshape(x, shape)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return keras.ops.transpose(x, axes)

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        return keras.ops.concatenate(parts, axis=-1)

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return first + second

    def matmul(self, first: Tensor, second: Tensor) -> Tensor:
        return keras.ops.matmul(first, second)

    def softmax(self, x: Tensor) -> Tensor:
        return keras.ops.softmax(x)
