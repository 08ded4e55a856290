"""A network with its optimiser: one training step, one validation pass, and the state to checkpoint."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.networks.backend import keras, tf, training_precision
from cifar_report.networks.build import gives_probabilities, is_built_in, sample_of, training_network
from cifar_report.networks.memory import images_that_fit
from cifar_report.recipe.schema import SMALLEST_SCALED_SIDE, Recipe
from cifar_report.training.optimizers import make_optimizer

Floats = NDArray[np.float32]

_RATE = tf.TensorSpec(())
_MEASURE_BATCH = 250


class _Graph(NamedTuple):
    call: Any
    most_images: int  # that fit the memory


class Trainer:
    """Takes images as bytes, gray or RGB, or rows of features; and labels as one-hot rows."""

    def __init__(
        self, recipe: Recipe, images: NDArray[Any], classes: int, seed: int, policy: str | None = None
    ) -> None:
        self.recipe, self.classes, self.size = recipe, classes, images.shape[1]
        self._scale = 1 / 255 if images.dtype == np.uint8 else 1.0
        self.sample = sample_of(images) * self._scale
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
        self._graphs: dict[tuple[str, int], _Graph] = {}

    def step(self, images: NDArray[Any], targets: Floats, rate: float, scale: float) -> Floats:
        """Learn from one batch. Returns two rows: each image's loss, and 1 where it was right."""
        graph = self._graph(self._step, scale, _RATE)
        if len(images) <= graph.most_images:
            return graph.call(images, targets, np.float32(rate)).numpy()
        return self._step_in_parts(images, targets, rate, scale, math.ceil(len(images) / graph.most_images))

    def measure(self, images: NDArray[Any], targets: Floats, scale: float) -> Floats:
        """The same two rows, without learning or dropout."""
        return self._graph(self._measure, scale).call(images, targets).numpy()

    def measuring_batch(self, scale: float) -> int:
        """How many images to give `measure` at a time."""
        return min(_MEASURE_BATCH, self._graph(self._measure, scale).most_images)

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

    def _graph(self, method: Any, scale: float, *more_inputs: Any) -> _Graph:
        """One for each image size. It is traced before its first call, or TensorFlow would warn of retracing."""
        side = max(round(self.size * scale), min(self.size, SMALLEST_SCALED_SIDE))

        def on_pixels(images: Any, *others: Any) -> Any:
            pixels = tf.cast(images, tf.float32) * self._scale
            return method(pixels if side == self.size else tf.image.resize(pixels, (side, side)), *others)

        if (key := (method.__name__, side)) not in self._graphs:
            convert = not is_built_in(self.recipe)  # a user's layers may branch on tensors; ours trace faster without
            function = tf.function(on_pixels, [*self._batch, *more_inputs], autograph=convert)
            traced = function.get_concrete_function()
            self._graphs[key] = _Graph(traced, images_that_fit(traced))
        return self._graphs[key]

    def _step_in_parts(self, images: NDArray[Any], targets: Floats, rate: float, scale: float, parts: int) -> Floats:
        """Gradient accumulation. Only batch normalisation notices, since it sees one part at a time."""
        graph = self._graph(self._results_and_gradients, scale)
        totals = [tf.zeros(weight.shape) for weight in self.network.trainable_variables]
        results = []
        for rows in np.array_split(np.arange(len(images)), parts):
            of_part, gradients = graph.call(images[rows], targets[rows])
            share = len(rows) / len(images)
            totals = [total + share * gradient for total, gradient in zip(totals, gradients, strict=True)]
            results.append(of_part.numpy())
        self._traced_update(totals, tf.constant(rate, tf.float32))
        return np.hstack(results)

    @cached_property
    def _traced_update(self) -> Any:
        return tf.function(self._update, autograph=False)

    def _step(self, pixels: Any, targets: Any, rate: Any) -> Any:
        results, gradients = self._results_and_gradients(pixels, targets)
        self._update(gradients, rate)
        return results

    def _results_and_gradients(self, pixels: Any, targets: Any) -> tuple[Any, list[Any]]:
        with tf.GradientTape() as tape:
            results = self._losses_and_hits(self.network(pixels, training=True), targets)
            loss = tf.reduce_mean(results[0]) + sum(tf.cast(penalty, tf.float32) for penalty in self.network.losses)
        weights = self.network.trainable_variables
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        return tf.stack(results), [tf.convert_to_tensor(gradient) for gradient in gradients]

    def _update(self, gradients: list[Any], rate: Any) -> None:
        if self.recipe.optimizer:
            self.optimizer.learning_rate = rate
        self.optimizer.apply(gradients, self.network.trainable_variables)

    def _measure(self, pixels: Any, targets: Any) -> Any:
        return tf.stack(self._losses_and_hits(self.network(pixels, training=False), targets))

    def _losses_and_hits(self, outputs: Any, targets: Any) -> tuple[Any, Any]:
        smoothing = self.recipe.label_smoothing
        smoothed = targets * (1 - smoothing) + smoothing / self.classes
        losses = keras.ops.categorical_crossentropy(smoothed, outputs, from_logits=not self.gives_probabilities)
        return tf.cast(losses, tf.float32), tf.cast(tf.argmax(outputs, 1) == tf.argmax(targets, 1), tf.float32)
