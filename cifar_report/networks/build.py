"""Builds a recipe's network: for training, or for saving."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.networks import tutorials, whitened
from cifar_report.networks.backend import keras, precision
from cifar_report.networks.layers import FusedBatchNormalization
from cifar_report.recipe.schema import BuiltInNetwork, NeonNet, Recipe, ResNet, Stack, WhitenedNet

Sample = NDArray[np.float32]  # some training images, from 0 to 1
_SAMPLE_IMAGES, _SAMPLE_PIXELS = 500, 500 * 128 * 128  # whichever is less


def sample_of(images: NDArray[Any]) -> NDArray[np.float32]:
    """Evenly spaced images, or rows of features, whose statistics a network starts from."""
    pixels = math.prod(images.shape[1:3])
    wanted = max(2, min(_SAMPLE_IMAGES, _SAMPLE_PIXELS // pixels))
    return images[:: max(1, len(images) // wanted)].astype(np.float32)


def training_network(recipe: Recipe, sample: Sample, classes: int, seed: int, policy: str) -> Any:
    keras.utils.set_random_seed(seed)
    with precision(policy if is_built_in(recipe) else "float32"):
        any_size = set(recipe.scales) != {1} or isinstance(recipe.network, WhitenedNet)
        network = build_network(recipe, sample, classes, FusedBatchNormalization, any_size)
    if isinstance(recipe.network, WhitenedNet):
        whitened.set_starting_weights(network, sample, np.random.default_rng(seed))
    elif is_built_in(recipe):
        _seed_layers(network, np.random.default_rng(seed))
    return network


def _seed_layers(network: Any, random: np.random.Generator) -> None:
    """Keras takes its seeds from Python's global generator, which other threads, such as Dask's, also draw on."""
    for layer in network.layers:
        seed, start = int(random.integers(2**30)), getattr(layer, "kernel_initializer", None)
        if start is not None and "seed" in start.get_config():
            layer.kernel.assign(start.from_config(start.get_config() | {"seed": seed})(layer.kernel.shape))
        if hasattr(layer, "seed_generator"):
            layer.seed_generator.state.assign([seed, 0])


def stock_network(recipe: Recipe, trained: Any, sample: Sample, classes: int) -> Any:
    """The trained network in float32 and in Keras's own layers."""
    if not is_built_in(recipe):
        return trained
    folds = isinstance(recipe.network, WhitenedNet)
    with precision("float32"):
        network = build_network(recipe, sample, classes, None if folds else keras.layers.BatchNormalization)
    network.set_weights(whitened.folded_weights(trained) if folds else trained.get_weights())
    return network


def is_built_in(recipe: Recipe) -> bool:
    return isinstance(recipe.network, BuiltInNetwork)


def gives_probabilities(network: Any, sample: Sample) -> bool:
    outputs = np.asarray(network(sample[:8], training=False), np.float32)
    return bool((outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=0.02))


def build_network(recipe: Recipe, sample: Sample, classes: int, normalization: Any, any_size: bool = False) -> Any:
    network, shape = recipe.network, sample.shape[1:]
    if not isinstance(network, BuiltInNetwork):
        return _users_model(network, sample, classes)
    x = inputs = keras.Input((None, None, shape[2]) if any_size else shape, name="scaled_pixels")
    try:
        if isinstance(network, NeonNet | ResNet):
            x = keras.layers.Rescaling(1, (-sample.mean(axis=(0, 1, 2))).tolist(), dtype="float32")(x)
        match network:
            case Stack():
                logits = tutorials.stack(x, network, classes, normalization)
            case NeonNet():
                logits = tutorials.neon_net(x, network, classes)
            case ResNet():
                logits = tutorials.resnet(x, network, classes, normalization)
            case _:
                logits = whitened.whitened_net(x, network, classes, normalization, sample)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{recipe.name} does not fit images of shape {shape}. Try a larger {option('image_size')}."
        ) from error
    return keras.Model(inputs, logits, name="network")


def _users_model(network: Any, sample: Sample, classes: int) -> Any:
    shape = sample.shape[1:]
    model = network if isinstance(network, keras.Model) or not callable(network) else network(shape, classes)
    if not isinstance(model, keras.Model):
        raise InputError(f"The network must be a Keras model or a function that makes one; got {type(model).__name__}.")
    try:
        outputs = model(sample[:2], training=False)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Your model does not take images of shape {shape}. Check its input against grayscale= and image_size=."
        ) from error
    if tuple(getattr(outputs, "shape", ()))[1:] != (classes,):
        raise InputError(
            f"Your model must give one row of {classes} numbers for each image. End it in Dense({classes})."
        )
    return model
