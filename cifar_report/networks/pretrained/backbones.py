"""InceptionV3 as a Keras model: from pixels between 0 and 1 to features, or to ImageNet's classes."""

from pathlib import Path
from typing import Any

from cifar_report.networks.backend import keras, precision
from cifar_report.networks.pretrained import hub
from cifar_report.networks.pretrained.inception import imagenet_logits, inception
from cifar_report.recipe.schema import Pretrained


def build_backbone(network: Pretrained, weights_file: Path, shape: tuple[int, ...], policy: str = "float32") -> Any:
    weights = hub.read_weights(weights_file)
    with precision(policy):
        x = inputs = keras.Input(shape)
        if shape[0] != network.side:
            x = keras.layers.Resizing(
                network.side, network.side, "bicubic", antialias=shape[0] > network.side, dtype="float32"
            )(x)
        if shape[2] == 1:
            x = keras.layers.Concatenate(dtype="float32")([x, x, x])
        with hub.expecting(network.backbone, weights_file):
            features = inception(x, weights)
        return keras.Model(inputs, keras.ops.cast(features, "float32"), name=network.backbone, trainable=False)


def imagenet_classifier(network: Pretrained, weights_file: Path) -> Any:
    """InceptionV3 with its own last layer: from RGB between 0 and 255 to 1,000 probabilities."""
    inputs = keras.Input((network.side, network.side, 3))
    features = build_backbone(network, weights_file, inputs.shape[1:])(keras.layers.Rescaling(1 / 255)(inputs))
    return keras.Model(inputs, keras.layers.Softmax()(imagenet_logits(features, hub.read_weights(weights_file))))
