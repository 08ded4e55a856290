"""The tuned recipes' network. Its ideas are from Keller Jordan's cifar10-airbench (arXiv 2404.00498)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.networks import spectral
from cifar_report.networks.backend import device_name, keras
from cifar_report.recipe.schema import SMALLEST_SCALED_SIDE, WhitenedNet

layers = keras.layers

_EPSILON = 1e-4
_LEAST_VARIANCE = 5e-5
_PATCHES_ALONG_A_SIDE = 32
_LAST_SIDE = 4  # larger images are pooled further, so that the last filters see most of the picture


def whitened_net(x: Any, network: WhitenedNet, classes: int, normalization: Any, sample: NDArray[np.float32]) -> Any:
    """Without `normalization`, the convolutions have biases instead, ready for `folded_weights`.

    An input of any size marks the network as our trainer's, which may use the spectral layers.
    """
    side, groups = sample.shape[1], len(network.widths)
    trimming = "valid" if side >= SMALLEST_SCALED_SIDE else "same"  # dropping the edges saves a fifth of the work
    spare_halvings = max(0, int(np.log2(side / _LAST_SIDE)) - groups)
    may_be_spectral, is_spectral = x.shape[1] is None and device_name() == "CPU", False
    x = _whitening(layers.Rescaling(*_standardizing(sample), dtype="float32")(x), trimming)
    for group, (width, depth) in enumerate(zip(network.widths, network.depths, strict=True)):
        for index in range(depth):
            x = (spectral.SpectralConv2D if is_spectral else layers.Conv2D)(
                width,
                3 if index else 2,
                padding="same" if index else trimming,
                use_bias=not normalization,
                kernel_initializer="zeros",
                name=f"group{group + 1}_conv{index + 1}",
            )(x)
            if index == 0:
                pool = 2 << (spare_halvings + groups - 1 - group) // groups
                x = (spectral.SpectralMaxPooling2D if is_spectral else layers.MaxPooling2D)(pool, padding="same")(x)
                side //= pool
                if may_be_spectral and not is_spectral and spectral.is_faster(side, width):
                    x, is_spectral = spectral.images_third(x), True
            if normalization:
                x = normalization(momentum=0.8, epsilon=_EPSILON, scale=False)(x)
            # SiLU learns more from each image, but on the first group's large maps it costs too much.
            x = layers.Activation("silu" if group else "relu")(x)
            if index == 0:
                shortcut = x
        if depth > 1:
            x = layers.Add()([x, shortcut])
    return _head(spectral.images_first(x) if is_spectral else x, classes)


def _whitening(x: Any, padding: str) -> Any:
    patch, components = (3, 8) if x.shape[-1] == 1 else (2, 12)
    return layers.Conv2D(
        2 * components,
        patch,
        padding=padding,
        activation="relu",
        use_bias=False,
        kernel_initializer="zeros",
        trainable=False,
        name="whiten",
    )(x)


def _head(x: Any, classes: int) -> Any:
    pooled = [pooling(dtype="float32")(x) for pooling in (layers.GlobalMaxPooling2D, layers.GlobalAveragePooling2D)]
    x = layers.Rescaling(0.7 / x.shape[-1], dtype="float32")(layers.Add(dtype="float32")(pooled))
    return layers.Dense(classes, use_bias=False, kernel_initializer="zeros", dtype="float32", name="head")(x)


def set_starting_weights(model: Any, images: NDArray[np.float32], random: np.random.Generator) -> None:
    """Whiten the patches of `images`, and start each filter bank as the identity as far as it can be."""
    scale, offset = _standardizing(images)
    for layer in model.layers:
        if layer.name == "whiten":
            layer.set_weights([_whitening_filters(images * scale + offset, layer.kernel.shape, random)])
        elif layer.name == "head":
            layer.set_weights([random.normal(size=layer.kernel.shape)])
        elif isinstance(layer, layers.Conv2D):
            side, _, inputs, outputs = layer.kernel.shape
            filters = random.uniform(-1, 1, layer.kernel.shape) / np.sqrt(side * side * inputs)
            passed = np.arange(min(inputs, outputs))
            filters[..., passed] = 0
            filters[side // 2, side // 2, passed, passed] = 1
            layer.set_weights([filters])


def _standardizing(images: NDArray[np.float32]) -> tuple[float, float]:
    """Round figures that bring the pixels to about zero mean and unit variance, however dim they are."""
    scale = 2.0 ** -round(float(np.log2(max(images.std(), 1 / 256))))
    return scale, -round(float(images.mean()) * scale, 1)


def _whitening_filters(images: NDArray[Any], shape: tuple[int, ...], random: np.random.Generator) -> NDArray[Any]:
    side, _, channels, filters = shape
    stride = max(1, images.shape[1] // _PATCHES_ALONG_A_SIDE)
    windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), axis=(1, 2))[:, ::stride, ::stride]
    patches = windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, side * side * channels).astype(np.float64)
    variances, directions = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = directions / np.sqrt(variances + 5e-4)
    # Gray images in a colour run have no variance in most directions. Batch normalisation would blow up the
    # gradients of those channels, so each is replaced by a random mixture of the others.
    if 0 < (dead := int((variances < _LEAST_VARIANCE).sum())) < len(variances):
        live = whitening[:, dead:]
        whitening[:, :dead] = live @ random.normal(0, live.shape[1] ** -0.5, (live.shape[1], dead))
    leading = whitening[:, ::-1][:, : filters // 2]
    return np.hstack([leading, -leading]).reshape(shape)  # both signs, so that the ReLU loses nothing


def folded_weights(trained: Any) -> list[NDArray[Any]]:
    """The weights with each normalisation folded into its convolution. Its positive factor passes a max pool."""
    weights: list[NDArray[Any]] = []
    for layer in trained.layers:
        if isinstance(layer, layers.BatchNormalization):
            offset, mean, variance = layer.get_weights()
            factor = 1 / np.sqrt(variance + _EPSILON)
            weights[-1:] = [weights[-1] * factor, offset - mean * factor]
        else:
            weights += layer.get_weights()
    return weights
