"""Stratified splits and subsets.

Images are drawn in the order of their digests, a fixed shuffle. So a split depends on neither the
training seed nor the order of the files, and identical images always go the same way.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.dataset import Dataset, Split
from cifar_report.errors import InputError

TEST_SHARE = 0.2


def hold_out(split: Split, share: float, *, in_place: bool = False) -> tuple[Split, Split | None]:
    """(the rest, `share` of each class). A class gives at least one image and keeps at least one."""
    held = []
    for rows in _rows_by_class(split.labels, split.digests):
        digests = split.digests[rows]
        chosen = digests[: max(1, round(share * len(rows))) if share else 0]
        held.append(chosen[chosen != digests[-1]])
    is_held = np.isin(split.digests, np.concatenate(held))
    if not is_held.any() or is_held.all():
        return split, None
    part = split.take(np.flatnonzero(is_held))
    return split.take(np.flatnonzero(~is_held), in_place=in_place), part


def split_off_test(everything: Split, *, in_place: bool = False) -> tuple[Split, Split]:
    train, test = hold_out(everything, TEST_SHARE, in_place=in_place)
    if test is None:
        raise InputError("There are too few images to set some aside for testing. Give each class several.")
    return train, test


def subset(split: Split, size: int | None, option: str) -> Split:
    """`size` images, with each class in its proportion and none left out."""
    if size is None or size == len(split):
        return split
    # Other bits than `hold_out` sorts by, so that the two choices are independent.
    classes = _rows_by_class(split.labels, split.digests.astype(np.uint32))
    if not len(classes) <= size <= len(split):
        raise InputError(f"{option} must lie between {len(classes)}, one a class, and {len(split):,}; got {size:,}.")
    turn = np.concatenate([np.arange(len(rows)) / len(rows) for rows in classes])
    return split.take(np.sort(np.concatenate(classes)[np.argsort(turn, kind="stable")[:size]]))


def prepare(dataset: Dataset, validation: float, train_size: int | None, test_size: int | None) -> Dataset:
    """The splits that a run uses. Validation images come out of `train_size`, unless the data has its own."""
    train, held = subset(dataset.train, train_size, "--train-size"), dataset.validation
    if held is None:
        train, held = hold_out(train, validation)
    test = subset(dataset.test, test_size, "--test-size")
    benchmark = dataset.benchmark if test is dataset.test else None
    return replace(dataset, train=train, validation=held, test=test, benchmark=benchmark)


def _rows_by_class(labels: NDArray[Any], keys: NDArray[Any]) -> list[NDArray[np.intp]]:
    order = np.lexsort((keys, labels))
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
