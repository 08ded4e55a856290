"""Test accuracies on CIFAR-10 that the tutorials publish, each from one run."""

from typing import NamedTuple


class Published(NamedTuple):
    accuracy: float
    what: str


CIFAR10 = {
    "mlp": Published(0.4843, "Keras notebook, dense layers"),
    "r-baseline": Published(0.6052, "R workflow, first model"),
    "cnn": Published(0.6457, "Keras notebook, first CNN"),
    "cnn-dropout": Published(0.6681, "Keras notebook, dropout"),
    "cnn-batchnorm": Published(0.6958, "Keras notebook, batch norm"),
    "cnn-augmented": Published(0.7154, "Keras notebook, augmented"),
    "medium-article": Published(0.7294, "Medium article (gray)"),
    "r-tuned": Published(0.8015, "R workflow, tuned"),
    "inception": Published(0.895, "Pretrained InceptionV3"),
    "resnet56": Published(0.933, "neon tutorial, ResNet-56"),
}
