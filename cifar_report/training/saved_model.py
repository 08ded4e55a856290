"""Wraps a trained network into model.keras: RGB pixels from 0 to 255 in, probabilities out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.networks.backend import keras, precision, tf
from cifar_report.networks.memory import images_that_fit
from cifar_report.training.calibration import Calibration
from cifar_report.training.ridge import Floats

layers = keras.layers

# OpenCV's fixed-point weights. Their sums are exact in float32, so the model's gray is OpenCV's to the bit.
_GRAY_WEIGHTS = np.array([9798, 19235, 3735]) / 2**15
_SHARPNESS, _UNSURE, _SURE = 2, 0.9, 0.95  # over one rival, that is a lead of 1.1 to 1.5 in the logits
_BATCH_PIXELS = 128 * 32 * 32


class Exporter:
    """Scores images with the network as it will be saved, then saves it."""

    def __init__(
        self, network: Any, size: int, *, grayscale: bool, mirror: bool, shift: bool, gives_probabilities: bool
    ) -> None:
        with precision("float32"):
            x = self._inputs = keras.Input((size, size, 3), name="rgb_pixels")
            if grayscale:
                gray = layers.Conv2D(1, 1, trainable=False, kernel_initializer="zeros", name="grayscale")
                x = keras.ops.floor(gray(x))
                gray.set_weights([_GRAY_WEIGHTS.reshape(1, 1, 3, 1), np.array([0.5])])
            x = layers.Rescaling(1 / 255)(x)
            views = [network(view, training=False) for view in _views(x, size, mirror=mirror, shift=shift)]
            if gives_probabilities:
                views = [keras.ops.log(keras.ops.maximum(keras.ops.cast(view, "float32"), 1e-30)) for view in views]
            self._first, *others = views
            self._logits, self._others, self._share = self._first, None, None
            if others:
                self._others = layers.Average()(others) if len(others) > 1 else others[0]
                doubt = _doubt(self._first) if shift else keras.ops.ones_like(self._first[:, :1])
                self._share = doubt * (len(others) / len(views))
                self._logits = _blend(self._first, self._others, self._share)

    def scorer(self) -> Callable[[NDArray[Any]], Floats]:
        """A function from images to (n, 2, classes) logits: the model's, then those from the image as it is.

        Unlike the saved model, it skips the views that have no share in the answer.
        """
        if self._others is None:
            score = batched(keras.Model(self._inputs, self._first))
            return lambda images: np.repeat(score(images)[:, None], 2, axis=1)
        score_first = batched(keras.Model(self._inputs, keras.ops.concatenate([self._share, self._first], axis=1)))
        score_others = batched(keras.Model(self._inputs, self._others))

        def logits(images: NDArray[Any]) -> Floats:
            share, first = np.hsplit(score_first(images), [1])
            blended = first.copy()
            if len(rows := np.flatnonzero(share)):
                blended[rows] = _blend(first[rows], score_others(images[rows]), share[rows])
            return np.stack([blended, first], axis=1)

        return logits

    def save(self, path: Path, calibration: Calibration) -> None:
        with precision("float32"):
            scaled = layers.Rescaling(1 / calibration.temperature, calibration.offsets.tolist(), name="calibration")
            probabilities = layers.Softmax()(scaled(self._logits))
        keras.Model(self._inputs, probabilities, name="classifier").save(path)


def _views(images: Any, size: int, *, mirror: bool, shift: bool) -> list[Any]:
    """The images as they are come first. Views err less alike if each has a position of its own."""
    if not mirror:
        return [images]
    mirrored = keras.ops.flip(images, axis=2)
    if not shift:
        return [images, mirrored]
    step = max(1, round(size / 32))
    return [images, _moved(mirrored, step, -step), _moved(images, -step, -step), _moved(mirrored, 0, step)]


def _moved(images: Any, down: int, right: int) -> Any:
    margins = [(max(0, distance), max(0, -distance)) for distance in (down, right)]
    padded = keras.ops.pad(images, ((0, 0), *margins, (0, 0)), mode="reflect")
    return layers.Cropping2D([margin[::-1] for margin in margins])(padded)


def _doubt(logits: Any) -> Any:
    """From 1 down to 0 where one class leads so far that further views would hardly ever change the answer.

    It falls gradually, so that a runtime's rounding cannot make the probabilities jump.
    """
    lead = keras.ops.max(keras.ops.softmax(logits * _SHARPNESS), axis=1, keepdims=True)
    return keras.ops.clip((lead - _SURE) / (_UNSURE - _SURE), 0, 1)


def _blend(first: Any, others: Any, share: Any) -> Any:
    return first + share * (others - first)


def batched(model: Any, *, scale: float = 1, batch: int | None = None) -> Any:
    """A function from any number of images, or rows of features, to the model's outputs."""
    shape = model.input_shape[1:]
    call = tf.function(
        lambda inputs: model(tf.cast(inputs, tf.float32) * scale, training=False),
        [tf.TensorSpec((None, *shape), tf.uint8 if len(shape) == 3 else tf.float32)],
        autograph=False,
    )
    usual_batch = batch or max(8, _BATCH_PIXELS // (shape[0] * shape[1]))

    def outputs(inputs: NDArray[Any]) -> Floats:
        concrete = call.get_concrete_function()
        step = max(1, min(usual_batch, images_that_fit(concrete) // 2))
        # Two batches at a time, so that each fills the gaps between the other's operations.
        with ThreadPoolExecutor(2) as pool:
            parts = pool.map(lambda start: concrete(inputs[start : start + step]).numpy(), range(0, len(inputs), step))
            return np.concatenate(list(parts))

    return outputs


def load_model(path: Path) -> Any:
    """Keras's safe mode refuses a file that carries code."""
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # a damaged archive can fail anywhere in Keras, h5py or zipfile
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{path} cannot be loaded safely ({cause}). Restore the file, or train again.") from error
