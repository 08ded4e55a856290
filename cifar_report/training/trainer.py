"""A network with its optimiser: one training step, one validation pass, and the state to checkpoint."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.networks.backend import keras, tf, training_precision
from cifar_report.networks.build import SAMPLE_SIZE, gives_probabilities, is_built_in, training_network
from cifar_report.recipe.schema import SMALLEST_SCALED_SIDE, Recipe
from cifar_report.training.optimizers import make_optimizer

Floats = NDArray[np.float32]

_RATE = tf.TensorSpec(())


class Trainer:
    """Takes images as bytes, gray or RGB, or rows of features; and labels as one-hot rows."""

    def __init__(
        self, recipe: Recipe, images: NDArray[Any], classes: int, seed: int, policy: str | None = None
    ) -> None:
        self.recipe, self.classes, self.size = recipe, classes, images.shape[1]
        self._scale = 1 / 255 if images.dtype == np.uint8 else 1.0
        self.sample = images[:: max(1, len(images) // SAMPLE_SIZE)].astype(np.float32) * self._scale
        self.network = training_network(recipe, self.sample, classes, seed, policy or training_precision())
        self.gives_probabilities = not is_built_in(recipe) and gives_probabilities(self.network, self.sample)
        self.optimizer: Any = (
            make_optimizer(recipe.optimizer) if recipe.optimizer else getattr(self.network, "optimizer", None)
        )
        if self.optimizer is None:
            raise InputError("The recipe has no optimizer and the model is not compiled. Give one of them one.")
        if not self.optimizer.built:
            self.optimizer.build(self.network.trainable_variables)
        self._batch = [tf.TensorSpec((None, *images.shape[1:]), images.dtype), tf.TensorSpec((None, classes))]
        self._graphs: dict[tuple[str, int], Any] = {}

    def step(self, images: NDArray[Any], targets: Floats, rate: float, scale: float) -> Floats:
        """Learn from one batch. Returns two rows: each image's loss, and 1 where it was right."""
        return self._graph(self._step, scale, _RATE)(images, targets, np.float32(rate)).numpy()

    def measure(self, images: NDArray[Any], targets: Floats, scale: float) -> Floats:
        """The same two rows, without learning or dropout."""
        return self._graph(self._measure, scale)(images, targets).numpy()

    @property
    def rate(self) -> float:
        return float(self.optimizer.learning_rate)

    def state(self) -> list[NDArray[Any]]:
        return [variable.numpy() for variable in self._variables()]

    def restore(self, state: list[NDArray[Any]]) -> None:
        for variable, value in zip(self._variables(), state, strict=True):
            variable.assign(value)

    def _variables(self) -> list[Any]:
        # Unlike its weights, a model's variables include the state of dropout's random numbers.
        return [*self.network.variables, *self.optimizer.variables]

    def _graph(self, method: Any, scale: float, *more_inputs: Any) -> Any:
        """One for each image size. It is traced before its first call, or TensorFlow would warn of retracing."""
        side = max(round(self.size * scale), min(self.size, SMALLEST_SCALED_SIDE))

        def on_pixels(images: Any, *others: Any) -> Any:
            pixels = tf.cast(images, tf.float32) * self._scale
            return method(pixels if side == self.size else tf.image.resize(pixels, (side, side)), *others)

        if (key := (method.__name__, side)) not in self._graphs:
            convert = not is_built_in(self.recipe)  # a user's layers may branch on tensors; ours trace faster without
            function = tf.function(on_pixels, [*self._batch, *more_inputs], autograph=convert)
            self._graphs[key] = function.get_concrete_function()
        return self._graphs[key]

    def _step(self, pixels: Any, targets: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            results = self._losses_and_hits(self.network(pixels, training=True), targets)
            loss = tf.reduce_mean(results[0]) + sum(tf.cast(penalty, tf.float32) for penalty in self.network.losses)
        if self.recipe.optimizer:
            self.optimizer.learning_rate = rate
        weights = self.network.trainable_variables
        self.optimizer.apply(tape.gradient(loss, weights), weights)
        return tf.stack(results)

    def _measure(self, pixels: Any, targets: Any) -> Any:
        return tf.stack(self._losses_and_hits(self.network(pixels, training=False), targets))

    def _losses_and_hits(self, outputs: Any, targets: Any) -> tuple[Any, Any]:
        smoothing = self.recipe.label_smoothing
        smoothed = targets * (1 - smoothing) + smoothing / self.classes
        losses = keras.ops.categorical_crossentropy(smoothed, outputs, from_logits=not self.gives_probabilities)
        return tf.cast(losses, tf.float32), tf.cast(tf.argmax(outputs, 1) == tf.argmax(targets, 1), tf.float32)
