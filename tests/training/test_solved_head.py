"""The closed-form head and the familiarity measure, on made-up features."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from cifar_report import metrics
from cifar_report.networks.pretrained.dinov2 import POOLED
from cifar_report.networks.pretrained.dinov2_weights import eight_bits
from cifar_report.training import head_fitting, ridge
from cifar_report.training.calibration import Calibration
from cifar_report.training.familiarity import by_direction, learn_familiarity
from cifar_report.training.head_fitting import fit_head

WIDTH = 4 * len(POOLED)


@pytest.fixture(autouse=True)
def few_waves(monkeypatch):
    monkeypatch.setattr(head_fitting, "_FREQUENCIES", 256)


def fitted(features, labels, groups=None, boost=0.0):
    rows = np.arange(len(labels))
    boosts = Calibration.for_counts(np.bincount(labels).tolist(), boost).offsets
    return fit_head(features.astype(np.float32), rows, labels, rows if groups is None else groups, boosts, seed=0)


def answers(head, features):
    return head.probabilities(features.astype(np.float32), np.arange(len(features)))


def clouds(random, count, shares=(0.5, 0.5), gap=0.3):
    labels = random.choice(2, count, p=shares)
    return random.normal(size=(count, WIDTH)) + gap * labels[:, None], labels


@pytest.mark.parametrize("in_parts", [False, True])
def test_held_out_scores_are_scikit_learns_without_the_group(in_parts, monkeypatch):
    random = np.random.default_rng(0)
    x, groups = random.normal(size=(60, 20)).astype(np.float32), np.r_[random.integers(12, size=50), 12:22]
    targets = np.eye(3, dtype=np.float32)[random.integers(3, size=60)]
    monkeypatch.setattr(ridge, "MAX_EXACT_ITEMS", 10 if in_parts else 100)
    result = ridge.fit_ridge(lambda rows: x[rows], targets, groups, 0.5)
    with_ones, theirs = np.c_[x, np.ones(60)], Ridge(0.5, fit_intercept=False)
    np.testing.assert_allclose(
        x @ result.weights + result.bias, theirs.fit(with_ones, targets).predict(with_ones), atol=1e-3
    )
    for left_out in ridge.parts_by_group(groups) if in_parts else [np.flatnonzero(groups == g) for g in set(groups)]:
        others = ~np.isin(groups, groups[left_out])
        expected = theirs.fit(with_ones[others], targets[others]).predict(with_ones[left_out])
        np.testing.assert_allclose(result.held_out[left_out], expected, atol=1e-3)


def test_labels_that_only_a_twin_gives_away_are_held_out_at_chance():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 3)
    features = random.normal(size=(80, 50 * WIDTH))[groups] + random.normal(0, 0.1, (240, 50 * WIDTH))
    labels = groups % 2
    by_group, by_item = fitted(features, labels, groups).held_out, fitted(features, labels).held_out
    assert (by_item.argmax(axis=1) == labels).mean() > 0.95
    assert (by_group.argmax(axis=1) == labels).mean() < 0.65 and by_group.max(axis=1).mean() < 0.65


def test_the_kernel_is_chosen_where_no_line_parts_the_classes():
    random = np.random.default_rng(0)
    plane = random.normal(size=(800, 2))
    features, labels = plane @ random.normal(size=(2, WIDTH)), (plane.prod(axis=1) > 0).astype(int)
    head = fitted(features[:300], labels[:300])
    assert "Gaussian" in head.description
    assert (answers(head, features[300:]).argmax(axis=1) == labels[300:]).mean() > 0.9
    in_keras = head.head.in_keras()(features[300:].astype(np.float32))
    np.testing.assert_allclose(in_keras, head.head.logits(features[300:].astype(np.float32)), atol=1e-3)


def test_probabilities_are_calibrated_and_a_rare_class_is_kept():
    random = np.random.default_rng(0)
    train, (features, labels) = clouds(random, 800, (0.93, 0.07)), clouds(random, 4000, (0.93, 0.07))
    plain, boosted = (answers(fitted(*train, boost=boost), features) for boost in (0, 0.35))
    assert abs(boosted.max(axis=1).mean() - (boosted.argmax(axis=1) == labels).mean()) < 0.04
    assert abs(plain[:, 1].mean() - labels.mean()) < 0.02
    assert boosted[labels == 1].argmax(axis=1).mean() > max(0.4, plain[labels == 1].argmax(axis=1).mean())


def test_a_rule_on_held_out_scores_holds_nine_times_in_ten():
    """Each trial misses with a chance of at most a tenth, so more than 8 of 40 would be a fault."""
    random, misses = np.random.default_rng(0), 0
    for _ in range(40):
        (features, labels), (new, new_labels) = clouds(random, 150), clouds(random, 1000)
        head = fitted(features, labels)
        chosen = metrics.choose_threshold(labels, head.held_out[:, 1], positive=1, statistic="sensitivity", target=0.9)
        assert chosen.promised
        misses += (answers(head, new)[new_labels == 1, 1] >= chosen.threshold).mean() < 0.9
    assert misses <= 8


def test_a_rare_class_stays_familiar_and_a_new_one_does_not():
    random = np.random.default_rng(0)
    centres = random.normal(size=(4, 100))

    def embeddings(labels):
        rows = (centres[labels] + random.normal(size=(len(labels), 100))).astype(np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    labels, rows = np.repeat([0, 1, 2], [600, 390, 10]), np.arange(1000)
    familiarity = learn_familiarity(embeddings(labels).__getitem__, by_direction, rows, labels, rows)
    marked = [familiarity.is_unfamiliar(embeddings(np.full(500, label))).mean() for label in range(4)]
    assert max(marked[:2]) < 0.03 and marked[2] < 0.2 and marked[3] > 0.95


def test_eight_bit_weights_cannot_saturate_and_round_only_once():
    kernel = np.random.default_rng(0).standard_t(4, (384, 500)).astype(np.float32)
    steps, step = eight_bits(kernel)
    assert 255 * np.abs(steps[0::2].astype(int) + steps[1::2]).max() < 2**15
    assert (np.abs(steps * step - kernel) <= 0.501 * step).all()
    np.testing.assert_array_equal(eight_bits(steps * step)[0], steps)
