"""DINOv2 with a solved head: its features, its saved model, and the same answers again from that file."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.images import Pixels
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.networks.pretrained.dinov2 import POOLED
from cifar_report.networks.pretrained.dinov2_weights import BLOCKS, Layers
from cifar_report.training import head
from cifar_report.training.ridge import Floats

PRECISION = "8-bit"
_NETWORK = "pretrained_network"


def feature_function(layers: Layers, size: int, *, grayscale: bool) -> Callable[[Pixels], NDArray[np.float16]]:
    """From RGB images to features. 16 bits hold all that 8-bit products give, in half the memory."""

    @cache
    def extractor() -> Any:
        from cifar_report.networks.pretrained.dinov2_onnx import Extractor

        return Extractor(layers, size, 1 if grayscale else 3)

    return lambda images: extractor()(to_grayscale(images) if grayscale else images).astype(np.float16)


def embeddings_of(features: NDArray[Any]) -> Floats:
    """The last block's two tokens, with equal weight. Rows have length 1, so their products are cosines."""
    last = [index for index, (block, _) in enumerate(POOLED) if block == BLOCKS]
    tokens = features.reshape(len(features), len(POOLED), -1)[:, last].astype(np.float32)
    tokens /= np.linalg.norm(tokens, axis=2, keepdims=True) * len(last) ** 0.5
    return tokens.reshape(len(features), -1)


def whole_network(backbone: Any, solved: head.Head) -> Any:
    from cifar_report.networks.backend import keras, precision

    with precision("float32"):
        pixels = keras.Input(backbone.input_shape[1:])
        return keras.Model(pixels, solved.in_keras()(backbone(pixels)), name=_NETWORK)


def has_solved_head(model: Any) -> bool:
    networks = [layer for layer in model.layers if layer.name == _NETWORK]
    return any(layer.name == head.NAME for network in networks for layer in network.layers)


def solved_scorer(model: Any) -> Callable[[Pixels], tuple[Floats, Floats]]:
    """Probabilities and embeddings. The saved weights go through the same 8-bit products as in the run."""
    from cifar_report.networks.backend import keras
    from cifar_report.networks.pretrained.dinov2_keras import layers_of

    network = model.get_layer(_NETWORK)
    _, size, _, channels = network.input_shape
    features_of = feature_function(layers_of(network.get_layer("dinov2")), size, grayscale=channels == 1)

    def score(images: Pixels) -> tuple[Floats, Floats]:
        features = features_of(images)
        logits = model.get_layer("calibration")(network.get_layer(head.NAME)(features.astype(np.float32)))
        return keras.ops.softmax(logits).numpy(), embeddings_of(features)

    return score
