"""What a recipe is made of. Plain data, so that it can be listed and checked without TensorFlow."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from cifar_report.recipe.checks import Fields

if TYPE_CHECKING:
    import keras

LAYER = re.compile(r"(?P<kind>[CD])(?P<width>[1-9]\d*)(?P<normalised>\+BN)?|(?P<pool>P)|drop(?P<drop>0?\.\d+)")
SMALLEST_SCALED_SIDE = 16  # `Recipe.scales` shrinks no image below this


@dataclass(frozen=True)
class Stack:
    """A network of layers in a row. A dense layer for the classes is added at its end.

    Parameters
    ----------
    layers : str
        Words with spaces between them. `C32` is a 3×3 convolution with 32 filters, `D256` a dense layer, `P` a
        2×2 max pool and `drop.25` dropout. `+BN` after a C or a D adds batch normalisation. Activations are ReLU.
    padding : {"same", "valid"}, default "same"
        Of the convolutions.
    centred : bool, default False
        Subtract 0.5 from the pixels first.

    Examples
    --------
    >>> Stack("C32 C32+BN P drop.25 D256")
    Stack(layers='C32 C32+BN P drop.25 D256', padding='same', centred=False)
    """

    layers: str
    padding: Literal["same", "valid"] = "same"
    centred: bool = False

    def __post_init__(self) -> None:
        fields = Fields(self)
        is_valid = isinstance(self.layers, str) and all(map(LAYER.fullmatch, self.layers.split()))
        fields.require("layers", is_valid, "words like these: C32 C32+BN P drop.25 D256")
        fields.choice("padding", ("same", "valid"))
        fields.switches("centred")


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
    """A frozen network whose features are cached, and a head on them."""

    backbone: Literal["inception", "dinov2"]
    side: int  # of the images that the backbone sees
    head: Stack | None = None  # InceptionV3's is trained; DINOv2's is solved in closed form

    def __post_init__(self) -> None:
        is_right = (self.head is None) == (self.backbone == "dinov2")
        Fields(self).require("head", is_right, "a Stack for inception, and None for dinov2")

    @property
    def patch(self) -> int:
        """`side` must be a multiple of this."""
        return 14 if self.backbone == "dinov2" else 1


@dataclass(frozen=True)
class Optimizer:
    """An optimiser and the schedule of its learning rate.

    Parameters
    ----------
    kind : {"adam", "sgd", "nesterov", "muon"}, default "adam"
        In any letter case. Both kinds of SGD have a momentum of 0.9.
    rate : float, default 0.001
        The learning rate.
    warm_up_steps : int, default 0
        The rate rises from 0 over this many steps.
    step_decay : float, default 0
        The rate is divided by 1 + `step_decay` × step.
    decay_epochs : tuple of int, default ()
        The rate is divided by 10 after each of these epochs.
    anneal_from : float or None, default None
        From this share of the training on, the rate falls linearly to 0.

    Examples
    --------
    >>> Optimizer("Adam", 0.002).kind
    'adam'
    """

    kind: Literal["adam", "sgd", "nesterov", "muon"] = "adam"
    rate: float = 0.001
    warm_up_steps: int = 0
    step_decay: float = 0.0
    decay_epochs: tuple[int, ...] = ()
    anneal_from: float | None = None

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.choice("kind", ("adam", "sgd", "nesterov", "muon"), "For another, train a compiled Keras model.")
        fields.number("rate", 0)
        fields.require("rate", self.rate > 0, "above 0")
        fields.whole("warm_up_steps", 0)
        fields.number("step_decay", 0)
        fields.wholes("decay_epochs", 1)
        fields.number("anneal_from", 0, 0.99, optional=True)

    def rate_at(self, step: int, epoch: int, progress: float) -> float:
        """The learning rate of one step.

        Parameters
        ----------
        step : int
            Counted from 0 over all epochs.
        epoch : int
            Counted from 1.
        progress : float
            The share of all steps that are done.

        Returns
        -------
        float
        """
        rate = self.rate / (1 + self.step_decay * step) * 0.1 ** sum(epoch > end for end in self.decay_epochs)
        rate *= min(1, (step + 1) / (self.warm_up_steps or 1))
        return rate if self.anneal_from is None else rate * min(1, (1 - progress) / (1 - self.anneal_from))


@dataclass(frozen=True)
class Augmentation:
    """Random changes to the training images.

    Parameters
    ----------
    flip, vertical_flip : bool, default False
        Mirror half of the images from left to right, or from top to bottom.
    shift : float, default 0
        Move each image by at most this share of its side, in whole pixels.
    rotation : float, default 0
        Turn it by at most this many degrees.
    zoom : float, default 0
        Enlarge or reduce it by at most this share.
    brightness : (float, float), default (1, 1)
        Multiply its pixels by a factor from this range.
    fill : {"nearest", "reflect", "black"}, default "nearest"
        What shows where the image has moved away.

    Examples
    --------
    >>> Augmentation(flip=True, shift=0.1).shift
    0.1
    """

    flip: bool = False
    vertical_flip: bool = False
    shift: float = 0.0
    rotation: float = 0.0
    zoom: float = 0.0
    brightness: tuple[float, float] = (1.0, 1.0)
    fill: Literal["nearest", "reflect", "black"] = "nearest"

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.switches("flip", "vertical_flip")
        fields.number("shift", 0, 1)
        fields.number("rotation", 0, 360)
        fields.number("zoom", 0, 0.99)
        fields.numbers("brightness", 0)
        is_range = len(self.brightness) == 2 and self.brightness[0] <= self.brightness[1]
        fields.require("brightness", is_range, "the lowest and the highest factor, such as (0.8, 1.2)")
        fields.choice("fill", ("nearest", "reflect", "black"))


BuiltInNetwork: TypeAlias = Stack | NeonNet | ResNet | WhitenedNet
Network: TypeAlias = "BuiltInNetwork | Pretrained | keras.Model | Callable[[tuple[int, ...], int], keras.Model]"


@dataclass(frozen=True)
class Recipe:
    """How to train: a network, an optimiser, a schedule and an augmentation.

    Parameters
    ----------
    name : str
        Names the run and its folder.
    network : Stack, keras.Model or callable
        A function gets the input shape and the number of classes, and returns a Keras model. A model gets pixels
        from 0 to 1, and gives probabilities or logits.
    description : str
        One sentence for the report.
    optimizer : Optimizer or None, default Adam at 0.001
        None takes the one that the model was compiled with.
    epochs : int, default 20
        At most this many.
    batch_size : int, default 32
        Images in each step.
    patience : int or None, default 3
        Stop after this many epochs with no lower validation loss. None runs every epoch and keeps the last weights.
    validation : float, default 0.1
        The share of the training images that is held back.
    max_validation_images : int or None, default None
        With much data, that share shrinks to this many images.
    augmentation : Augmentation, default none
        Random changes to the training images.
    label_smoothing : float, default 0
        With any, the probabilities are calibrated on the validation images.
    mirror_averaging : bool, default False
        Predict from each image and its mirror image together.
    shift_averaging : bool, default False
        With `mirror_averaging`, predict from four views that are a pixel apart, unless the first is sure by itself.
    scales : tuple of float, default (1,)
        The image size in each equal part of the training, as a share of the full size.
    hard_share : float, default 1
        After two epochs, each trains on this share of the images, mostly the hard ones.
    rare_class_boost : float, default 0
        Each class's odds are divided by its training count to this power.
    min_steps : int, default 0
        With few images, batches shrink and epochs grow to reach about this many steps. Images that came with
        under 16 pixels a side get at most 170 this way.

    Examples
    --------
    >>> Recipe("own", Stack("C32+BN P D128"), optimizer=Optimizer("adam", 0.002), epochs=5).batch_size
    32
    """

    name: str
    network: Network
    description: str = "Your own recipe."
    optimizer: Optimizer | None = field(default_factory=Optimizer)
    epochs: int = 20
    batch_size: int = 32
    patience: int | None = 3
    validation: float = 0.1
    max_validation_images: int | None = None
    augmentation: Augmentation = field(default_factory=Augmentation)
    label_smoothing: float = 0.0
    mirror_averaging: bool = False
    shift_averaging: bool = False
    scales: tuple[float, ...] = (1.0,)
    hard_share: float = 1.0
    rare_class_boost: float = 0.0
    min_steps: int = 0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.require("name", isinstance(self.name, str) and bool(self.name.strip()), "some text")
        is_described = isinstance(self.network, BuiltInNetwork | Pretrained)
        fields.require("network", is_described or callable(self.network), "a Stack, a Keras model or a function")
        fields.require("description", isinstance(self.description, str), "text", "Pass the others by keyword.")
        has_optimizer = isinstance(self.optimizer, Optimizer) or (self.optimizer is None and not is_described)
        fields.require("optimizer", has_optimizer, "an Optimizer, or None for a compiled Keras model")
        fields.require("augmentation", isinstance(self.augmentation, Augmentation), "an Augmentation")
        fields.whole("epochs", 1)
        fields.whole("batch_size", 1)
        fields.whole("patience", 0, optional=True)
        fields.number("validation", 0, 0.9)
        fields.whole("max_validation_images", 1, optional=True)
        fields.number("label_smoothing", 0, 0.9)
        fields.switches("mirror_averaging", "shift_averaging")
        fields.numbers("scales", 0.1, 1)
        fields.require("scales", self.scales[-1:] == (1,), "sizes that end with the full one, 1")
        fields.number("hard_share", 0.01, 1)
        fields.number("rare_class_boost", 0, 1)
        fields.whole("min_steps", 0)
        if isinstance(self.network, Pretrained):  # its features are computed once, from the images as they are
            fields.require("augmentation", self.augmentation == Augmentation(), "none for a pretrained network")
            fields.require("mirror_averaging", not self.mirror_averaging, "False for a pretrained network")
            fields.require("scales", self.scales == (1,), "(1,) for a pretrained network")

    @property
    def is_solved(self) -> bool:
        """Whether its head is solved in closed form, so that it has no epochs and no optimiser."""
        return isinstance(self.network, Pretrained) and self.network.head is None
