"""What a recipe is made of. Plain data, so that it can be listed and checked without TensorFlow."""

from dataclasses import dataclass, field
from typing import Any, Literal

SMALLEST_SCALED_SIDE = 16  # `Recipe.scales` shrinks no image below this


@dataclass(frozen=True)
class Stack:
    """Layers in a row, such as "C32 C32+BN P drop.25 D256".

    C is a 3×3 convolution, P a 2×2 max pool, D a dense layer, and +BN adds batch normalisation.
    """

    layers: str
    padding: Literal["same", "valid"] = "same"
    centred: bool = False  # subtract 0.5 from the pixels first


@dataclass(frozen=True)
class NeonNet:
    """One 5×5 convolution, or its sum with a 3×3 one; then a pool and 500 dense units."""

    merge: bool


@dataclass(frozen=True)
class ResNet:
    blocks: int  # in each of the three stages


@dataclass(frozen=True)
class WhitenedNet:
    """A frozen layer that whitens patches, then groups of convolutions that each halve the image."""

    widths: tuple[int, ...]
    depths: tuple[int, ...]


@dataclass(frozen=True)
class Pretrained:
    """A frozen network whose features are cached, and a head that trains on them."""

    backbone: Literal["inception", "dinov2"]
    side: int  # of the images that the backbone sees
    head: Stack


@dataclass(frozen=True)
class Optimizer:
    kind: Literal["adam", "sgd", "nesterov", "muon"] = "adam"  # both kinds of SGD have momentum 0.9
    rate: float = 0.001
    warm_up_steps: int = 0  # the rate rises from 0 over this many
    step_decay: float = 0.0  # the rate is divided by 1 + step_decay × step
    decay_epochs: tuple[int, ...] = ()  # and by 10 after each of these epochs
    anneal_from: float | None = None  # and from this share of the training on, it falls linearly to 0

    def rate_at(self, step: int, epoch: int, progress: float) -> float:
        rate = self.rate / (1 + self.step_decay * step) * 0.1 ** sum(epoch > end for end in self.decay_epochs)
        rate *= min(1, (step + 1) / (self.warm_up_steps or 1))
        return rate if self.anneal_from is None else rate * min(1, (1 - progress) / (1 - self.anneal_from))


@dataclass(frozen=True)
class Augmentation:
    flip: bool = False  # left to right
    vertical_flip: bool = False
    shift: float = 0.0  # at most this share of the side, in whole pixels
    rotation: float = 0.0  # at most this many degrees
    zoom: float = 0.0  # at most this share, in or out
    brightness: tuple[float, float] = (1.0, 1.0)
    fill: Literal["nearest", "reflect", "black"] = "nearest"


@dataclass(frozen=True)
class Recipe:
    """How to train.

    `network` is one of the descriptions above, a Keras model, or a function from the input shape and
    the number of classes to a Keras model. It gets pixels from 0 to 1 and gives probabilities or logits.
    """

    name: str
    network: Any
    description: str = "Your own recipe."
    optimizer: Optimizer | None = field(default_factory=Optimizer)  # None: the one the model was compiled with
    epochs: int = 20
    batch_size: int = 32
    patience: int | None = 3  # None: run every epoch and keep the last weights
    validation: float = 0.1
    max_validation_images: int | None = None  # images; with much data, the share shrinks to this
    augmentation: Augmentation = field(default_factory=Augmentation)
    label_smoothing: float = 0.0
    mirror_averaging: bool = False  # predict from each image and its mirror image together
    shift_averaging: bool = False  # with `mirror_averaging`: also from both, moved by a pixel
    scales: tuple[float, ...] = (1.0,)  # the image size in each equal part of the training
    hard_share: float = 1.0  # after two epochs, each trains on this share of the images, mostly hard ones
    rare_class_boost: float = 0.0  # each class's odds are divided by its training count to this power
    min_steps: int = 0  # with few images, batches shrink and epochs grow to reach about this many steps
