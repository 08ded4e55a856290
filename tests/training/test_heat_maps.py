import os

import numpy as np
import pytest

from cifar_report.networks.pretrained.dinov2_weights import Affine
from cifar_report.training.head import Head, Waves
from cifar_report.training.occlusion import occlusion_map
from tests.faithfulness import hiding_costs, images_of, planned, trained_model


def marked(count, size):
    """Smooth noise with a small mark anywhere, whose colour is the class."""
    random = np.random.default_rng(0)
    labels, side = np.arange(count) % 3, size // 5
    images = random.integers(80, 160, (count, 8, 8, 3), np.uint8).repeat(size // 8, 1).repeat(size // 8, 2)
    for image, label in zip(images, labels, strict=True):
        top, left = random.integers(size - side, size=2)
        image[top : top + side, left : left + side] = 255 * np.eye(3)[label]
    return images, labels


def assert_faithful(job):
    probabilities_of, maps_of = trained_model(job)
    images = images_of(job, job.plan.final.test[:30])
    costs = hiding_costs(probabilities_of, images, maps_of(images, probabilities_of(images).argmax(axis=1)))
    assert costs.hottest > 0.2 and costs.hottest >= 2 * max(costs.scattered, costs.moved), costs


def test_hiding_the_hottest_fifth_costs_our_network_twice_what_a_random_fifth_does():
    assert_faithful(planned(data=marked(300, 32), recipe="quick", epochs=12))


@pytest.mark.skipif(not os.environ.get("TEST_PRETRAINED"), reason="needs pretrained weights; set TEST_PRETRAINED=1")
def test_hiding_the_hottest_fifth_costs_dinov2_twice_what_a_random_fifth_does():
    images, labels = marked(120, 160)
    assert_faithful(planned(data=((images[:90], labels[:90]), (images[90:], labels[90:])), recipe="dinov2"))


@pytest.mark.parametrize("side", [8, 30, 64])
def test_a_map_is_hot_where_the_model_looks_and_for_the_class_that_is_asked(side):
    image = np.zeros((side, side, 3), np.uint8)
    top_right = np.s_[: side // 8, -side // 8 :]
    image[top_right] = 255

    def logits_of(images):
        brightness = images[:, *top_right].mean(axis=(1, 2, 3))
        return np.column_stack([np.zeros(len(images)), brightness])

    heat = occlusion_map(logits_of, image, 1)
    assert np.unravel_index(heat.argmax(), heat.shape) == (0, 7) and not heat[4:].any()
    np.testing.assert_allclose(occlusion_map(logits_of, image, 0), -heat)


def test_the_solved_heads_gradient_is_that_of_finite_differences():
    random = np.random.default_rng(0)

    def draw(*shape):
        return random.normal(size=shape).astype(np.float32)

    waves = Waves(0.3 * draw(6), np.linalg.qr(draw(6, 3))[0], draw(3, 20))
    head = Head(draw(6), 1 + draw(6) ** 2, Affine(0.1 * draw(6, 4), draw(4)), waves, draw(40, 4))
    features, contrasts = draw(5, 6), draw(5, 4)
    rises = [head.logits(features + step) - head.logits(features - step) for step in 0.01 * np.eye(6, dtype="f4")]
    expected = np.column_stack([(rise * contrasts).sum(axis=1) / 0.02 for rise in rises])
    np.testing.assert_allclose(head.gradient(features, contrasts), expected, atol=1e-3)
