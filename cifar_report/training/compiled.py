"""A recipe's network as a compiled Keras model, for the user's own `model.fit`."""

import numpy as np
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.networks import whitened
from cifar_report.networks.backend import keras
from cifar_report.networks.build import build_network, gives_probabilities, sample_of
from cifar_report.recipe.builtin import get_recipe
from cifar_report.recipe.schema import NeonNet, Pretrained, Recipe, ResNet, WhitenedNet
from cifar_report.training.optimizers import make_optimizer


def build_model(
    recipe: str | Recipe,
    input_shape: tuple[int, int, int] = (32, 32, 3),
    classes: int = 10,
    *,
    images: ArrayLike | None = None,
) -> keras.Model:
    """A recipe's network as a compiled Keras model, from pixels between 0 and 1 to probabilities.

    Parameters
    ----------
    recipe : str or Recipe
        Any but a pretrained one.
    input_shape : (height, width, channels), default (32, 32, 3)
        With one channel for gray images.
    classes : int, default 10
        The number of outputs.
    images : array of shape (n, height, width, channels), optional
        Training images, scaled as the model will get them. Our own recipes and neon's start from their statistics,
        and need them. Their shape replaces `input_shape`.

    Returns
    -------
    keras.Model
        With the recipe's optimiser and its warm-up, but no later decay of the rate.

    Examples
    --------
    >>> build_model("medium-article", (32, 32, 1)).count_params()
    1150458
    """
    chosen = get_recipe(recipe) if isinstance(recipe, str) else recipe
    if isinstance(chosen.network, Pretrained):
        raise InputError(f"{chosen.name} trains on cached features. Use cifar_report.run(recipe={chosen.name!r}).")
    if images is None and isinstance(chosen.network, WhitenedNet | NeonNet | ResNet):
        raise InputError(f"{chosen.name} starts from statistics of the data. Pass the training images as images=.")
    sample = np.zeros((1, *input_shape), np.float32) if images is None else sample_of(np.asarray(images))
    network = build_network(chosen, sample, classes, keras.layers.BatchNormalization)
    if isinstance(chosen.network, WhitenedNet):
        whitened.set_starting_weights(
            network, sample, np.random.default_rng(keras.random.randint((), 0, 2**30).numpy())
        )
    if not gives_probabilities(network, sample):
        network = keras.Model(network.inputs[0], keras.layers.Softmax()(network.outputs[0]), name=network.name)
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=chosen.label_smoothing)
    optimizer = make_optimizer(chosen.optimizer, stock=True) if chosen.optimizer else network.optimizer
    network.compile(optimizer, loss, metrics=["accuracy"])
    return network
