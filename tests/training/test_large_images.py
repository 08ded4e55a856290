"""Batches fit the memory, or the run is refused before it fills it."""

import numpy as np
import pytest

from cifar_report import InputError, Optimizer, Recipe, Stack, get_recipe, one_hot
from cifar_report.networks import memory
from cifar_report.networks.build import sample_of
from cifar_report.training.trainer import Trainer
from tests.made_up import shapes

PLAIN = Recipe("plain", Stack("C8 P D16"), optimizer=Optimizer("sgd", 0.1))


def after_one_step(images, labels):
    trainer = Trainer(PLAIN, images, 3, 0, "float32")
    results = trainer.step(images, one_hot(labels, 3), 0.1, 1)
    return results, trainer.network.get_weights(), trainer.measuring_batch(1)


def test_a_step_in_parts_equals_the_whole_step(monkeypatch):
    images, labels = shapes(47)
    results, weights, _ = after_one_step(images, labels)
    monkeypatch.setattr(memory, "_PASS_BYTES", 2**20)
    results_in_parts, weights_in_parts, fitting = after_one_step(images, labels)
    assert fitting < len(images) / 2
    np.testing.assert_allclose(results_in_parts, results, atol=1e-5)
    for in_parts, whole in zip(weights_in_parts, weights, strict=True):
        np.testing.assert_allclose(in_parts, whole, atol=1e-6)


def test_larger_images_come_in_smaller_batches():
    def fitting(side):
        images = np.random.default_rng(0).integers(0, 256, (2, side, side, 3), np.uint8)
        return Trainer(get_recipe("balanced"), images, 2, 0, "float32").measuring_batch(1)

    assert fitting(512) < 50 < fitting(128)


def test_one_image_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "_PASS_BYTES", 1000)
    with pytest.raises(InputError, match="smaller image_size"):
        after_one_step(*shapes(6))


def test_a_huge_dense_layer_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="201 million weights"):
        Trainer(get_recipe("mlp"), np.zeros((2, 512, 512, 3), np.uint8), 2, 0)


def test_the_sample_of_large_images_is_small_and_spans_the_data():
    images = np.broadcast_to(np.arange(250, dtype=np.uint8)[:, None, None, None], (250, 512, 512, 3))
    sample = sample_of(images)
    assert sample.nbytes < 2**27 and sample[-1].max() > 240
