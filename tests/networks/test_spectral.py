from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate2d

from cifar_report import get_recipe
from cifar_report.networks import spectral
from cifar_report.networks.backend import keras, tf, training_precision
from cifar_report.networks.build import stock_network
from cifar_report.recipe.schema import WhitenedNet
from cifar_report.training.trainer import Trainer

SHAPES = [(3, "same"), (2, "valid"), (2, "same")]


@pytest.mark.parametrize("side", range(2, 13))
@pytest.mark.parametrize(("taps", "padding"), SHAPES)
def test_the_transforms_convolve_as_scipy_does(side, taps, padding):
    random = np.random.default_rng(side)
    image, kernel = random.normal(size=(side, side)), random.normal(size=(taps, taps))
    of_map, of_kernel, back = spectral.transforms(side, taps, padding)
    expected = correlate2d(image, kernel, padding).ravel()
    np.testing.assert_allclose(back @ ((of_map @ image.ravel()) * (of_kernel @ kernel.ravel())), expected, atol=1e-10)


@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-5), ("mixed_bfloat16", 0.02)])
@pytest.mark.parametrize(("taps", "padding"), SHAPES)
def test_outputs_and_gradients_are_those_of_keras(policy, tolerance, taps, padding):
    if policy not in ("float32", training_precision()):
        pytest.skip("this machine does not train in bfloat16")
    maps = tf.constant(np.random.default_rng(0).normal(size=(4, 7, 7, 8)), tf.float32)
    stock = keras.layers.Conv2D(6, taps, padding=padding, use_bias=False)
    ours = spectral.SpectralConv2D(6, taps, padding=padding, use_bias=False, dtype=policy)
    stock.build(maps.shape)
    ours.build(maps.shape)
    ours.set_weights(stock.get_weights())
    results = []
    for layer, call in ((stock, stock), (ours, lambda x: spectral.images_first(ours(spectral.images_third(x))))):
        with tf.GradientTape() as tape:
            tape.watch(maps)
            outputs = tf.cast(call(maps), tf.float32)
            loss = tf.nn.l2_loss(outputs)
        results.append([outputs, *tape.gradient(loss, [maps, layer.kernel])])
    for expected, got in zip(*results, strict=True):
        assert tf.norm(got - expected) < tolerance * tf.norm(expected)


@pytest.mark.parametrize("size", [8, 15, 16, 21, 50, 70])
def test_any_image_size_trains_at_every_scale_and_exports_the_same_function(size, monkeypatch):
    monkeypatch.setenv("CIFAR_REPORT_PRECISION", "float32")
    monkeypatch.setattr("cifar_report.networks.whitened.device_name", lambda: "CPU")  # a GPU gets stock layers
    recipe = replace(get_recipe("balanced"), network=WhitenedNet((8, 96, 96), (1, 2, 2)))
    images = np.random.default_rng(size).integers(0, 256, (6, size, size, 3), np.uint8)
    trainer = Trainer(recipe, images, 3, seed=0)
    assert any(isinstance(layer, spectral.SpectralConv2D) for layer in trainer.network.layers)
    assert np.isfinite(trainer.step(images, np.eye(3, dtype=np.float32)[[0, 1, 2] * 2], 0.01, min(recipe.scales))).all()
    exported = stock_network(recipe, trainer.network, trainer.sample, 3)
    assert all(type(layer).__module__.startswith("keras.") for layer in exported.layers)
    np.testing.assert_allclose(exported(trainer.sample), trainer.network(trainer.sample), rtol=1e-3, atol=1e-3)
