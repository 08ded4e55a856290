"""What `cifar-report recipes` shows. docs/recipes.md and docs/speed.md say how each figure was measured."""

from typing import NamedTuple


class Measured(NamedTuple):
    colour: float | None  # test accuracy on CIFAR-10
    gray: float | None
    seconds: float  # on two cores


MEASURED = {
    "balanced": Measured(0.9116, 0.8917, 56),
    "quick": Measured(0.763, 0.7553, 9.2),
    "best": Measured(0.9444, None, 370),
    "medium-article": Measured(None, 0.7159, 186),
    "r-baseline": Measured(0.5917, None, 105),
    "r-tuned": Measured(0.7989, None, 363),
    "mlp": Measured(0.4708, None, 25),
    "cnn": Measured(0.6404, None, 111),
    "cnn-dropout": Measured(0.6717, None, 132),
    "cnn-batchnorm": Measured(0.7186, None, 130),
    "cnn-augmented": Measured(0.7473, None, 134),
    "convnet": Measured(0.6658, None, 23),
    "mergesum": Measured(0.6572, None, 36),
    "resnet20": Measured(0.8165, None, 268),
    "resnet56": Measured(None, None, 12_798),
    "inception": Measured(0.8698, None, 950),
    "dinov2": Measured(0.9643, None, 440),
}
