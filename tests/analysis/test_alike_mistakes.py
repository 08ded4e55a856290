import numpy as np

from cifar_report.analysis.alike_mistakes import find_alike_mistakes, items_to_compare
from cifar_report.predictions.record import Predictions


def answered(actual, is_wrong):
    ids = np.arange(len(actual)).astype(str).astype(object)
    return Predictions(ids, actual, np.where(is_wrong, (actual + 1) % (actual.max() + 1), actual), None)


def scenery(random, count=180, classes=3):
    """Classes that differ, each with items from six kinds of scene."""
    actual, scene = np.arange(count) % classes, random.integers(6, size=count)
    embeddings = random.normal(size=(classes, 24))[actual] + random.normal(size=(6, 24))[scene]
    return actual, scene, embeddings + random.normal(size=(count, 24))


def test_mistakes_in_one_kind_of_scene_are_found():
    random = np.random.default_rng(0)
    actual, scene, embeddings = scenery(random)
    is_planted = (actual == 1) & (scene == 2)
    is_wrong = is_planted | (random.random(180) < 0.05)
    found = find_alike_mistakes(answered(actual, is_wrong), embeddings)
    rows = np.array(found.ids, int)
    assert is_wrong[rows].all() and is_planted[rows].sum() >= 0.7 * max(len(rows), is_planted.sum())
    assert found.alike_items + found.other_items == 60
    assert len(rows) + found.other_mistakes == is_wrong[actual == 1].sum()


def test_random_mistakes_raise_few_false_alarms():
    """Even where one class fails far more often than the others."""
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        actual, _, embeddings = scenery(random)
        is_wrong = random.random(180) < np.array([0.05, 0.15, 0.3])[actual]
        alarms += find_alike_mistakes(answered(actual, is_wrong), embeddings) is not None
    assert alarms <= 15  # 5% would be 10, with a standard error of 3


def test_merely_lying_near_the_other_class_is_no_likeness():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(20):
        actual, embeddings = np.arange(400) % 2, random.normal(size=(400, 8))
        embeddings[:, 0] += 2.5 * actual
        is_wrong = (embeddings[:, 0] > 1.25) != actual
        alarms += find_alike_mistakes(answered(actual, is_wrong), embeddings) is not None
    assert alarms <= 3


def test_repeated_shots_of_one_thing_count_once():
    random = np.random.default_rng(0)
    actual, _, embeddings = scenery(random)
    groups = np.concatenate([np.arange(180), np.zeros(9, int)])
    actual, embeddings = actual[groups], embeddings[groups] + random.normal(0, 0.05, (189, 24))
    items = answered(actual, (random.random(180) < 0.1)[groups] | (groups == 0))
    assert find_alike_mistakes(items, embeddings) is not None
    rows = items_to_compare(actual, groups)
    assert len(rows) == 180 and find_alike_mistakes(items.take(rows), embeddings[rows]) is None


def test_identical_embeddings_in_a_file_sorted_by_its_mistakes_are_no_finding():
    assert find_alike_mistakes(answered(np.arange(200) % 2, np.arange(200) < 20), np.ones((200, 8))) is None


def test_the_sample_is_bounded():
    labels = np.repeat([0, 1, 2, 3, 4, 5], [90_000, 2_000, 2_000, 2_000, 2_000, 2_000])
    rows = items_to_compare(labels, np.arange(len(labels)))
    assert len(rows) == 2_000 and np.bincount(labels[rows]).max() == 500
