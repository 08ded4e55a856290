"""Split plans: which items train, validate and test in each fold. A hold-out is a plan with one fold.

Items are drawn in the order of their images' digests, which is a fixed shuffle. So a plan depends on neither
the training seed nor the order of the files. A group always goes one way.
"""

import warnings
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.tables.items import SPLITS, labels_of

Rows = NDArray[np.intp]

TEST_SHARE = 0.2
_MAX_PARTS = 20  # scikit-learn's time grows with the number of parts that it deals the groups into
_NO_ROWS = np.zeros(0, np.intp)


class Fold(NamedTuple):
    """Rows of the table of items. `test` is empty for a model that trains on everything."""

    name: str
    train: Rows
    validation: Rows
    test: Rows

    @property
    def splits(self) -> dict[str, Rows]:
        """Those that have items."""
        named = zip(SPLITS, (self.train, self.validation, self.test), strict=True)
        return {name: rows for name, rows in named if len(rows)}


@dataclass(frozen=True)
class SplitPlan:
    folds: list[Fold]  # the last one's model is saved; any before it cross-validate

    @property
    def final(self) -> Fold:
        return self.folds[-1]

    @property
    def resamples(self) -> list[Fold]:
        return self.folds[:-1]

    def compacted(self) -> tuple[Rows, "SplitPlan"]:
        """The rows that the plan uses, with the final fold's splits side by side; and the plan for just those."""
        used = pd.unique(np.concatenate([rows for fold in self.folds[::-1] for rows in fold.splits.values()]))
        new_row = np.zeros(used.max() + 1, np.intp)
        new_row[used] = np.arange(len(used))
        folds = [Fold(f.name, new_row[f.train], new_row[f.validation], new_row[f.test]) for f in self.folds]
        return used, SplitPlan(folds)


def given_splits(items: pd.DataFrame) -> Fold:
    """The splits as the data gives them. Without a test split, a validation split is the test set."""
    validation, test = (np.flatnonzero(items["split"] == name) for name in ("validation", "test"))
    train = np.flatnonzero(~items["split"].isin(["validation", "test"]))
    return Fold("", train, validation, test) if len(test) else Fold("", train, _NO_ROWS, validation)


def plan_splits(
    items: pd.DataFrame,
    digests: NDArray[np.uint64],
    groups: NDArray[Any],
    *,
    validation: float = 0,
    max_validation: int | None = None,
    train_size: int | None = None,
    test_size: int | None = None,
    folds: int | None = None,
    repeats: int = 1,
) -> SplitPlan:
    """Splits that the table gives are kept, and the missing ones are drawn, stratified by class.

    `groups` has a number for each item. `validation` is the share of each fold's training items to hold back,
    up to `max_validation` items. It comes out of `train_size`, unless the table has a validation split.
    """
    splitter = _Splitter(labels_of(items), digests, groups)
    _, train, given_validation, test = given_splits(items)
    # Validation items steer training, so none may be a twin of a test item.
    is_twin = np.isin(groups[given_validation], groups[test]) | np.isin(digests[given_validation], digests[test])
    held = given_validation[~is_twin] if is_twin.sum() <= len(is_twin) / 2 else _NO_ROWS
    if not len(test) and not folds:
        train, test = splitter.hold_out(train, TEST_SHARE)
        if not len(test):
            raise InputError(
                "There are too few images to set some aside for testing. Give each class several, "
                "from different groups and not all alike."
            )
    if test_size is not None and not len(test):
        raise InputError(f"Folds score every image. Leave out {option('test_size')}, or use {option('train_size')}.")
    train = splitter.subset(train, train_size, "train_size")
    test = splitter.subset(test, test_size, "test_size")

    def with_validation(name: str, rows: Rows, scored: Rows) -> Fold:
        if len(held):
            return Fold(name, rows, held, scored)
        share = min(validation, (max_validation or len(rows)) / len(rows))
        return Fold(name, *splitter.hold_out(rows, share), scored)

    if not folds:
        return SplitPlan([with_validation("", train, test)])
    planned = []
    for repeat in range(repeats):
        fold_of = splitter.shuffled(repeat).deal(train, folds)
        for fold in range(folds):
            name = _numbered("Fold", fold, folds) + (_numbered(".Rep", repeat, repeats) if repeats > 1 else "")
            planned.append(with_validation(name, train[fold_of != fold], train[fold_of == fold]))
    return SplitPlan([*planned, Fold("", np.union1d(train, held), _NO_ROWS, test)])


def _numbered(stem: str, index: int, count: int) -> str:
    """As caret names its resamples, so that they sort."""
    return f"{stem}{index + 1:0{len(str(count))}}"


@dataclass(frozen=True)
class _Splitter:
    """scikit-learn deals out the groups of several items. Single items, which need no search, fill up each class."""

    labels: NDArray[Any]
    digests: NDArray[np.uint64]
    groups: NDArray[Any]

    def shuffled(self, repeat: int) -> "_Splitter":
        digests = self.digests
        for _ in range(repeat):
            digests = pd.util.hash_array(digests)
        return _Splitter(self.labels, digests, self.groups)

    def hold_out(self, rows: Rows, share: float) -> tuple[Rows, Rows]:
        """(the rest, `share` of each class). A class gives at least one item if it can, and keeps at least one."""
        if not share:
            return rows, _NO_ROWS
        is_single = self._is_single(rows)
        is_held = np.zeros(len(self.labels), bool)
        is_held[self._share_of_groups(rows[~is_single], share)] = True
        for in_class in _rows_by_class(rows, self.labels, self.digests):
            wanted = min(max(1, round(share * len(in_class))), len(in_class) - 1)
            singles = in_class[is_single[np.searchsorted(rows, in_class)]]
            is_held[singles[: max(0, wanted - is_held[in_class].sum())]] = True
            if not is_held[in_class].any() and np.ptp(self.groups[in_class]) > 0:
                is_held[rows[self.groups[rows] == self.groups[in_class[0]]]] = True
        for in_class in _rows_by_class(rows, self.labels, self.digests):
            if is_held[in_class].all():
                is_held[rows[self.groups[rows] == self.groups[in_class[-1]]]] = False
        return rows[~is_held[rows]], rows[is_held[rows]]

    def deal(self, rows: Rows, folds: int) -> NDArray[np.intp]:
        """Each row's fold."""
        if (group_count := len(np.unique(self.groups[rows]))) < folds:
            raise InputError(
                f"{option('folds', folds)} needs as many separate images or groups, and there are {group_count}. "
                "Choose fewer folds."
            )
        is_single = self._is_single(rows)
        fold_of = np.full(len(self.labels), -1)
        fold_of[rows[~is_single]] = self._deal_groups(rows[~is_single], folds)
        totals = np.bincount(fold_of[rows[~is_single]], minlength=folds)
        for in_class in _rows_by_class(rows, self.labels, self.digests):
            dealt = fold_of[in_class]
            singles, counts = in_class[dealt < 0], np.bincount(dealt[dealt >= 0], minlength=folds)
            # Each goes to the fold that has the fewest of its class; among those, to the smallest fold.
            smallest_first = np.argsort(totals, kind="stable")
            places = counts[smallest_first] + np.arange(len(singles))[:, None]
            fold_of[singles] = smallest_first[np.argsort(places, axis=None, kind="stable")[: len(singles)] % folds]
            totals += np.bincount(fold_of[singles], minlength=folds)
        return fold_of[rows]

    def subset(self, rows: Rows, size: int | None, keyword: str) -> Rows:
        """`size` rows, with each class in its proportion and none left out."""
        if size is None or size == len(rows):
            return rows
        # Other bits than `hold_out` sorts by, so that the two choices are independent.
        classes = _rows_by_class(rows, self.labels, self.digests.astype(np.uint32))
        if not len(classes) <= size <= len(rows):
            raise InputError(
                f"{option(keyword)} must lie between {len(classes)}, one a class, and {len(rows):,}; got {size:,}."
            )
        turn = np.concatenate([np.arange(len(in_class)) / len(in_class) for in_class in classes])
        return np.sort(np.concatenate(classes)[np.argsort(turn, kind="stable")[:size]])

    def _is_single(self, rows: Rows) -> NDArray[np.bool_]:
        return ~pd.Index(self.groups[rows]).duplicated(keep=False)

    def _share_of_groups(self, rows: Rows, share: float) -> Rows:
        if share < 1 / _MAX_PARTS:
            return self._share_of_groups(self._share_of_groups(rows, 1 / _MAX_PARTS), share * _MAX_PARTS)
        fraction = Fraction(share).limit_denominator(_MAX_PARTS)
        # The last parts, since the largest groups go to the first.
        return rows[self._deal_groups(rows, fraction.denominator) >= fraction.denominator - fraction.numerator]

    def _deal_groups(self, rows: Rows, parts: int) -> NDArray[np.intp]:
        # Each group goes by the lowest digest in it, which depends on neither its name nor the order of the rows.
        keys = pd.Series(self.digests[rows]).groupby(self.groups[rows]).transform("min").to_numpy()
        distinct, ranks = np.unique(keys, return_inverse=True)
        if parts == 1 or len(distinct) <= parts or np.bincount(self.labels[rows]).max() < parts:
            return ranks % parts  # too few for scikit-learn to stratify
        from sklearn.model_selection import StratifiedGroupKFold

        part_of = np.zeros(len(rows), np.intp)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes smaller than `parts`
            for part, (_, members) in enumerate(StratifiedGroupKFold(parts).split(rows, self.labels[rows], ranks)):
                part_of[members] = part
        return part_of


def _rows_by_class(rows: Rows, labels: NDArray[Any], keys: NDArray[Any]) -> list[Rows]:
    ordered = rows[np.lexsort((keys[rows], labels[rows]))]
    return np.split(ordered, np.flatnonzero(np.diff(labels[ordered])) + 1)
