"""Joins a run's model, or an ensemble's models, into the one TensorFlow function that gets converted."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cifar_report.networks.backend import keras, tf

_RESIZING_OF_RUNTIMES = ("nearest", "bilinear")


class Part(NamedTuple):
    """One Keras model within the exported one."""

    model: Any
    input_name: str
    columns: list[int]  # for each exported class, its place in this model's output
    threshold: float | None


class Graph(NamedTuple):
    function: Any  # from named batches of pixels to named outputs
    variables: list[Any]


def build_graph(parts: list[Part], *, with_votes: bool, positive: int) -> Graph:
    """It gives the parts' mean `probabilities`, and if asked, their `votes` for each class."""
    shapes = {part.input_name: part.model.input_shape for part in parts}
    for part in parts:
        _use_plain_resizing(part.model)

    def classifier(*batches: Any) -> dict[str, Any]:
        inputs = dict(zip(shapes, batches, strict=True))
        scores = [_probabilities(part, inputs[part.input_name]) for part in parts]
        outputs = {"probabilities": sum(scores[1:], scores[0]) / len(parts)}
        if with_votes:
            votes = [_vote(each, positive, part.threshold) for part, each in zip(parts, scores, strict=True)]
            outputs["votes"] = sum(votes[1:], votes[0])
        return outputs

    signature = [tf.TensorSpec((None, *shape[1:]), tf.float32, name) for name, shape in shapes.items()]
    variables = [variable.value for part in parts for variable in part.model.variables]
    return Graph(tf.function(classifier, signature, autograph=False), variables)


def _probabilities(part: Part, pixels: Any) -> Any:
    scores = part.model(pixels, training=False)
    is_in_order = part.columns == sorted(part.columns)
    return scores if is_in_order else tf.gather(scores, part.columns, axis=1)


def _vote(probabilities: Any, positive: int, threshold: float | None) -> Any:
    if threshold is None:
        answers = tf.argmax(probabilities, axis=1, output_type=tf.int32)
    else:
        answers = tf.where(probabilities[:, positive] >= threshold, positive, 1 - positive)
    return tf.cast(answers[:, None] == tf.range(probabilities.shape[1]), tf.float32)


def _use_plain_resizing(model: Any) -> None:
    """Neither runtime has TensorFlow's bicubic or antialiased resizing, so it becomes weighted sums of pixels."""
    for layer in _all_layers(model):
        if not isinstance(layer, keras.layers.Resizing) or layer.crop_to_aspect_ratio or layer.pad_to_aspect_ratio:
            continue
        if layer.antialias or layer.interpolation not in _RESIZING_OF_RUNTIMES:
            layer.call = partial(_resize, layer)


def _all_layers(model: Any) -> Iterator[Any]:
    for layer in getattr(model, "layers", ()):
        yield layer
        yield from _all_layers(layer)


def _resize(layer: Any, images: Any, training: bool = False) -> Any:
    images = _resize_axis(layer, images, axis=1, length=layer.height)
    return _resize_axis(layer, images, axis=2, length=layer.width)


def _resize_axis(layer: Any, images: Any, axis: int, length: int) -> Any:
    # Resizing is linear, so resizing each single pixel shows its share in every new one.
    single_pixels = np.eye(images.shape[axis], dtype=np.float32)[:, None, :]
    with tf.init_scope():
        resized = tf.image.resize(single_pixels, (length, 1), layer.interpolation, antialias=layer.antialias)
    shares = resized.numpy()[:, 0, :]
    most_sources = np.count_nonzero(shares, axis=1).max()
    sources = np.argsort(shares == 0, axis=1, kind="stable")[:, :most_sources]
    shape = (length, 1, 1) if axis == 1 else (length, 1)
    terms = []
    for source in sources.T:
        share = shares[np.arange(length), source].reshape(shape)
        terms.append(tf.gather(images, source.astype(np.int32), axis=axis) * share)
    return sum(terms[1:], terms[0])
