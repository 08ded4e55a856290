import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from cifar_report import InputError, load_data
from cifar_report.datasets.splits import plan_splits
from cifar_report.tables.items import item_table
from tests.made_up import class_folders, shapes

ITEMS = st.lists(st.tuples(st.integers(0, 25), st.integers(0, 2)), min_size=12, max_size=80)


def plan(labels, groups, digests=None, **options):
    labels = np.asarray(labels)
    items = item_table(np.arange(len(labels)).astype(str), pd.Categorical(labels))
    digests = (
        np.random.default_rng(0).integers(2**63, size=len(labels), dtype=np.uint64) if digests is None else digests
    )
    return plan_splits(items, digests, np.asarray(groups), **options)


@given(ITEMS, st.floats(0.01, 0.5), st.sampled_from([None, 2, 3]))
def test_no_group_is_ever_on_two_sides(items, share, folds):
    groups, labels = np.transpose(items)
    assume(len(set(groups)) >= 8)
    for fold in plan(labels, groups, validation=share, folds=folds, repeats=2).folds:
        sides = [set(groups[rows]) for rows in fold.splits.values()]
        assert sum(map(len, sides)) == len(set(groups)) and len(fold.train)
        assert sorted(np.concatenate(list(fold.splits.values()))) == list(range(len(items)))


@given(ITEMS, st.sampled_from([None, 3]))
def test_a_plan_depends_on_neither_the_order_nor_the_names_of_groups(items, folds):
    groups, labels = np.transpose(items)
    assume(len(set(groups)) >= 8)
    random = np.random.default_rng(1)
    digests, order = random.integers(2**63, size=len(items), dtype=np.uint64), random.permutation(len(items))
    first = plan(labels, groups, digests, validation=0.2, folds=folds)
    second = plan(labels[order], 99 - groups[order], digests[order], validation=0.2, folds=folds)
    for a, b in zip(first.folds, second.folds, strict=True):
        assert set(a.test) == set(order[b.test]) and set(a.validation) == set(order[b.validation])


def test_splits_and_subsets_are_stratified_and_nested():
    labels, singles = shapes(500, 8, shares=[0.6, 0.3, 0.1])[1], np.arange(500)
    counts = np.bincount(labels[plan(labels, singles).final.train])
    tenth, fifth = (plan(labels, singles, validation=share).final.validation for share in (0.1, 0.2))
    assert np.abs(np.bincount(labels[tenth]) - counts / 10).max() <= 0.5 and set(tenth) < set(fifth)
    assert np.abs(np.bincount(labels[plan(labels, singles, train_size=100).final.train]) - counts / 4).max() < 1.5


@pytest.mark.parametrize("group_size", [1, 4])
def test_each_repeat_scores_every_item_once_in_stratified_folds(group_size):
    groups = np.arange(600) // group_size
    labels = np.digitize(groups % 10, [6, 9])
    planned = plan(labels, groups, folds=5, repeats=2, validation=0.1)
    first, second = planned.resamples[:5], planned.resamples[5:]
    for repeat in (first, second):
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(range(600))
        assert all(np.bincount(labels[fold.test]).tolist() == [72, 36, 12] for fold in repeat)
    assert not any(set(a.test) == set(b.test) for a in first for b in second)
    assert (first[1].name, len(planned.final.train), len(planned.final.validation)) == ("Fold2.Rep1", 600, 0)


@pytest.mark.parametrize("share", [0.01, 0.07, 0.3, 0.75])
def test_the_share_is_met_with_groups(share):
    groups = np.arange(4000) // 4
    final = plan(groups % 2, groups, validation=share).final
    assert len(final.validation) == pytest.approx(3200 * share, rel=0.12)


def test_too_few_groups_are_refused():
    with pytest.raises(InputError, match=r"folds=5 needs as many.*there are 3"):
        plan([0, 1] * 6, np.arange(12) // 4, folds=5)
    with pytest.raises(InputError, match="too few images"):
        plan([0] * 5 + [1] * 5, [0] * 5 + [1] * 5)


def test_pictures_that_share_only_their_centre_are_not_identical():
    paths = class_folders("photos")
    for shade, path in enumerate(paths[:2]):
        Image.fromarray(np.pad(shapes(1)[0][0], ((0, 0), (20, 20), (0, 0)), constant_values=200 * shade)).save(path)
    shutil.copy(paths[2], paths[5])
    assert len(set(load_data("photos", fit="crop").digests)) == len(paths) - 1


def test_a_second_reading_works_from_any_folder_and_never_gives_black(monkeypatch):
    paths = [path.resolve() for path in class_folders("photos", size=64)]
    data = load_data("photos")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert load_data(data, image_size=48).images.any(axis=(1, 2, 3)).all()
    paths[0].unlink()
    with pytest.raises(InputError, match=r"disc/0\.png was read before"):
        load_data(data, image_size=48)
