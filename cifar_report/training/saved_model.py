"""Wraps a trained network into model.keras: RGB pixels from 0 to 255 in, probabilities out."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.networks.backend import keras, precision, tf
from cifar_report.training.calibration import Calibration

layers = keras.layers

# OpenCV's fixed-point weights. Their sums are exact in float32, so the model's gray is OpenCV's to the bit.
_GRAY_WEIGHTS = np.array([9798, 19235, 3735]) / 2**15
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
            views = [x, keras.ops.flip(x, axis=2)] if mirror else [x]
            if shift:
                views += [_moved(view, size, down=index == 0) for index, view in enumerate(views)]
            views = [network(view, training=False) for view in views]
            if gives_probabilities:
                views = [keras.ops.log(keras.ops.maximum(keras.ops.cast(view, "float32"), 1e-30)) for view in views]
            self._logits = layers.Average()(views) if len(views) > 1 else views[0]
            self._both = keras.Model(self._inputs, keras.ops.stack([self._logits, views[0]], axis=1))

    def scorer(self) -> Any:
        """A function from images to (n, 2, classes) logits: the model's, then those from the image as it is."""
        return batched(self._both)

    def save(self, path: Path, calibration: Calibration) -> None:
        with precision("float32"):
            scaled = layers.Rescaling(1 / calibration.temperature, calibration.offsets.tolist(), name="calibration")
            probabilities = layers.Softmax()(scaled(self._logits))
        keras.Model(self._inputs, probabilities, name="classifier").save(path)


def _moved(images: Any, size: int, *, down: bool) -> Any:
    """Diagonally, by one pixel in 32."""
    step = max(1, round(size / 32))
    margins = (step, 0) if down else (0, step)
    padded = keras.ops.pad(images, ((0, 0), margins, margins, (0, 0)), mode="reflect")
    return layers.Cropping2D((margins[::-1], margins[::-1]))(padded)


def batched(model: Any, *, scale: float = 1, batch: int | None = None) -> Any:
    """A function from any number of images, or rows of features, to the model's outputs."""
    shape = model.input_shape[1:]
    call = tf.function(
        lambda inputs: model(tf.cast(inputs, tf.float32) * scale, training=False),
        [tf.TensorSpec((None, *shape), tf.uint8 if len(shape) == 3 else tf.float32)],
        autograph=False,
    )
    step = batch or max(8, _BATCH_PIXELS // (shape[0] * shape[1]))

    def outputs(inputs: NDArray[Any]) -> NDArray[np.float32]:
        concrete = call.get_concrete_function()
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
