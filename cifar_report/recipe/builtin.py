"""The built-in recipes."""

from dataclasses import replace
from difflib import get_close_matches

from cifar_report.errors import InputError
from cifar_report.recipe.schema import Augmentation, NeonNet, Optimizer, Pretrained, Recipe, ResNet, Stack, WhitenedNet

FOR_TINY_IMAGES, FOR_PHOTOS = "balanced", "dinov2"  # the defaults

_BALANCED = Recipe(
    "balanced",
    WhitenedNet(widths=(32, 128, 160), depths=(2, 3, 3)),
    "Our own network and optimiser, tuned for a CPU.",
    Optimizer("muon", 0.12, anneal_from=0),
    epochs=10,
    batch_size=384,
    patience=5,
    max_validation_images=2500,
    augmentation=Augmentation(flip=True, shift=2 / 32, fill="reflect"),
    label_smoothing=0.2,
    mirror_averaging=True,
    shift_averaging=True,
    scales=(0.5, 0.75, 1, 1),
    hard_share=0.3,
    rare_class_boost=0.5,
    min_steps=600,
)
_TUNED = (
    _BALANCED,
    replace(
        _BALANCED,
        name="quick",
        network=WhitenedNet(widths=(16, 32, 64), depths=(1, 2, 2)),
        description="The short form of balanced: a narrow network, briefly trained.",
        optimizer=Optimizer("muon", 0.13, anneal_from=0.3),
        epochs=1,
        batch_size=160,
        augmentation=Augmentation(flip=True),
        shift_averaging=False,
        scales=(0.75, 1),
        hard_share=1,
        min_steps=280,
    ),
    replace(
        _BALANCED,
        name="best",
        network=WhitenedNet(widths=(64, 192, 256), depths=(2, 3, 3)),
        description="The long form of balanced: a wider network, for more epochs.",
        optimizer=Optimizer("muon", 0.14, anneal_from=0),
        epochs=36,
        batch_size=512,
        augmentation=Augmentation(flip=True, shift=2 / 32, brightness=(0.85, 1.15), fill="reflect"),
        hard_share=0.35,
        min_steps=1200,
    ),
)

# As published, this network often dies in its first steps and stays at chance. Centring and a warm-up prevent that.
MEDIUM = Recipe(
    "medium-article",
    Stack("C16 C32 C64 P C16 C32 C64 P D256 drop.5 D128 D64 D64", centred=True),
    "The Medium article's network, with early stopping.",
    Optimizer("adam", 0.001, warm_up_steps=100),
)

_R = (
    Recipe(
        "r-baseline",
        Stack("C32 P C64 P D64"),
        "The R workflow's first model, heavily augmented.",
        batch_size=30,
        patience=None,
        validation=0,
        augmentation=Augmentation(flip=True, vertical_flip=True, rotation=45, zoom=0.25, brightness=(0.3, 1.2)),
    ),
    Recipe(
        "r-tuned",
        Stack("C32 C32 P drop.25 C64 P drop.25 C128 P drop.25 D1024 D512 drop.25"),
        "The R workflow's tuned model.",
        epochs=30,
        batch_size=1000,
        patience=None,
        validation=0,
    ),
)


def _notebook(name: str, layers: str, description: str) -> Recipe:
    return Recipe(
        name,
        Stack(layers, "valid"),
        f"The Keras notebook's {description}.",
        Optimizer("nesterov", 0.01, step_decay=1e-6),
        epochs=15,
        patience=None,
        validation=0.2,
    )


_NORMALISED = "C32 C32+BN P drop.25 D256+BN drop.5"
_NOTEBOOK = (
    _notebook("mlp", "D256 D256", "two dense layers"),
    _notebook("cnn", "C32 C32 P D256", "first convolutional network"),
    _notebook("cnn-dropout", "C32 C32 P drop.25 D256 drop.5", "network with dropout"),
    _notebook("cnn-batchnorm", _NORMALISED, "network with batch normalisation"),
    replace(
        _notebook("cnn-augmented", _NORMALISED, "network with shifts and flips"),
        optimizer=Optimizer("adam"),
        augmentation=Augmentation(flip=True, shift=0.1),
    ),
)


def _neon(name: str, network: NeonNet | ResNet, description: str, rate: float) -> Recipe:
    return Recipe(
        name,
        network,
        f"The neon tutorial's {description}.",
        Optimizer("sgd", rate, decay_epochs=(90, 135)),
        epochs=10,
        batch_size=128,
        patience=None,
        validation=0,
        augmentation=Augmentation(flip=True, shift=4 / 32, fill="black"),
    )


_NEON = (
    _neon("convnet", NeonNet(merge=False), "single convolution", 0.02),
    _neon("mergesum", NeonNet(merge=True), "sum of two convolutions", 0.02),
    _neon("resnet20", ResNet(blocks=3), "residual network of 20 layers", 0.1),
    replace(_neon("resnet56", ResNet(blocks=9), "residual network of 56 layers", 0.1), epochs=150),
)

_PRETRAINED = (
    Recipe(
        "inception",
        Pretrained("inception", 299, Stack("D1024 drop.25 D512")),
        "The Keras notebook's head on a pretrained InceptionV3.",
        # The notebook keeps its rate constant and smooths no labels. With these weights that stays over a point short.
        Optimizer("adam", 0.0006, anneal_from=0),
        epochs=10,
        patience=None,
        validation=0.2,
        label_smoothing=0.1,
    ),
    Recipe(
        "dinov2",
        Pretrained("dinov2", 154),
        "A pretrained DINOv2, with a head chosen for the data; the best on photos.",
        patience=None,
        validation=0,
        rare_class_boost=0.35,
    ),
)

RECIPES = {recipe.name: recipe for recipe in (*_TUNED, MEDIUM, *_R, *_NOTEBOOK, *_NEON, *_PRETRAINED)}


def get_recipe(name: str) -> Recipe:
    """A built-in recipe. `dataclasses.replace` makes a variant of it.

    Parameters
    ----------
    name : str
        One of the names that `recipes` lists, in any letter case.

    Returns
    -------
    Recipe

    Examples
    --------
    >>> from dataclasses import replace
    >>> replace(get_recipe("cnn"), name="cnn-long", epochs=50).batch_size
    32
    """
    key = name.strip().lower().replace("_", "-")
    if key not in RECIPES:
        guess = "".join(f" Did you mean {match}?" for match in get_close_matches(key, RECIPES, 1))
        raise InputError(f"There is no recipe {name!r}.{guess} The recipes are {', '.join(RECIPES)}.")
    return RECIPES[key]
