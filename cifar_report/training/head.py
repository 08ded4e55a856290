"""A solved head on DINOv2's features: a linear part, and perhaps a Gaussian kernel's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.networks.pretrained.dinov2_weights import Affine
from cifar_report.training.ridge import Floats

NAME = "head"


@dataclass
class Waves:
    """Random Fourier features (Rahimi and Recht, 2007), whose products come close to exp(−distance² / 2).

    An exact kernel would have to keep every training image's features in the model. These keep none.
    """

    view: Floats  # a weight for each feature
    axes: Floats  # the main directions of the weighted features
    frequencies: Floats

    @property
    def scale(self) -> float:
        """It gives an image's waves a length of at most 1, as the kernel has."""
        return self.frequencies.shape[1] ** -0.5

    def __call__(self, standard: Floats) -> Floats:
        weighted = standard * self.view
        coordinates = weighted @ self.axes
        off_the_axes = np.square(weighted).sum(axis=1) - np.square(coordinates).sum(axis=1)
        phases = coordinates @ self.frequencies
        waves = np.empty((len(standard), 2, phases.shape[1]), np.float32)
        np.cos(phases, out=waves[:, 0])
        np.sin(phases, out=waves[:, 1])
        waves *= self.scale * np.exp(-off_the_axes / 2)[:, None, None]
        return waves.reshape(len(standard), -1)

    def gradient(self, standard: Floats, weights: Floats) -> Floats:
        """Of each row's waves times its own row of `weights`."""
        cosines, sines = np.split(self(standard), 2, axis=1)
        of_cosines, of_sines = np.split(weights, 2, axis=1)
        score = (cosines * of_cosines + sines * of_sines).sum(axis=1, keepdims=True)
        along_the_axes = (cosines * of_sines - sines * of_cosines) @ self.frequencies.T @ self.axes.T
        weighted = standard * self.view
        off_the_axes = weighted - weighted @ self.axes @ self.axes.T
        return (along_the_axes - score * off_the_axes) * self.view


@dataclass
class Head:
    mean: Floats
    spread: Floats
    linear: Affine
    waves: Waves | None = None
    wave_weights: Floats | None = None

    def logits(self, features: NDArray[Any]) -> Floats:
        standard = (features - self.mean) / self.spread
        logits = standard @ self.linear.kernel + self.linear.bias
        if self.waves is not None and self.wave_weights is not None:
            logits += self.waves(standard) @ self.wave_weights
        return logits

    def gradient(self, features: NDArray[Any], contrasts: Floats) -> Floats:
        """Of each row's logits times its own row of `contrasts`, with respect to its features."""
        gradient = contrasts @ self.linear.kernel.T
        if self.waves is not None and self.wave_weights is not None:
            gradient += self.waves.gradient((features - self.mean) / self.spread, contrasts @ self.wave_weights.T)
        return gradient / self.spread

    def in_keras(self) -> Any:
        """`logits` in stock layers."""
        from cifar_report.networks.backend import keras
        from cifar_report.networks.pretrained.dinov2_keras import dense_layer

        def product(x: Any, kernel: Floats, name: str) -> Any:
            return dense_layer(Affine(kernel, np.zeros(kernel.shape[1], np.float32)), name)(x)

        def squared_length(x: Any) -> Any:
            return keras.ops.sum(keras.ops.square(x), axis=1, keepdims=True)

        features = keras.Input(self.mean.shape)
        scale, offset = 1 / self.spread, -self.mean / self.spread
        standard = keras.layers.Rescaling(scale.tolist(), offset.tolist(), name="standardize")(features)
        logits = dense_layer(self.linear, "linear_scores")(standard)
        if self.waves is not None and self.wave_weights is not None:
            weighted = keras.layers.Rescaling(self.waves.view.tolist(), name="kernel_view")(standard)
            coordinates = product(weighted, self.waves.axes, "kernel_axes")
            off_the_axes = squared_length(weighted) - squared_length(coordinates)
            phases = product(coordinates, self.waves.frequencies, "kernel_phases")
            waves = keras.ops.concatenate([keras.ops.cos(phases), keras.ops.sin(phases)], axis=1)
            scores = product(waves, self.waves.scale * self.wave_weights, "kernel_scores")
            logits = logits + scores * keras.ops.exp(off_the_axes * -0.5)
        return keras.Model(features, logits, name=NAME)
