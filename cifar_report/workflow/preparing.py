"""From a loaded data set to what a job trains on: its groups, its split plan, and its images at their size."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.grouping import group_images, twins
from cifar_report.datasets.lookalikes import match_lookalikes
from cifar_report.datasets.preprocessing import Fit
from cifar_report.datasets.sources import load_data, resolve_source
from cifar_report.datasets.splits import Fold, Rows, SplitPlan, given_splits, plan_splits
from cifar_report.progress import Notice
from cifar_report.runs.schema import DataSummary, Leaks
from cifar_report.tables.groups import group_codes, with_groups
from cifar_report.tables.items import SPLITS, TEXT
from cifar_report.text import quote
from cifar_report.workflow.options import Training

TrainingOptions = TypeVar("TrainingOptions", bound=Training)


class SplitRequest(NamedTuple):
    validation: float
    max_validation: int | None
    train_size: int | None
    test_size: int | None
    folds: int | None
    repeats: int
    image_size: int
    fit: Fit | None
    streams: bool  # each image is needed only once, so large ones need not be in memory


@dataclass
class Prepared:
    items: pd.DataFrame
    dataset: Dataset
    plan: SplitPlan
    groups: Rows
    summary: DataSummary
    has_own_validation: bool
    notices: list[Notice]


def with_paths(options: TrainingOptions) -> TrainingOptions:
    """The options with the data's source settled, and with Paths for those that name files."""
    paths: dict[str, Any] = {
        name: Path(value).expanduser() for name in ("weights", "image_root") if (value := getattr(options, name))
    }
    return replace(options, data=resolve_source(options.data), **paths)


def load_training_data(options: Training) -> Dataset:
    return load_data(
        options.data,
        classes=options.classes,
        path=options.path,
        label=options.label,
        image_root=options.image_root,
        encoding=options.encoding,
    )


class DataPreparer:
    """Keeps what several jobs on one data set can share."""

    def __init__(self, options: Training) -> None:
        self.whole = whole = load_training_data(options)
        self.grouping = group_images(
            whole.items, whole.base_images, whole.digests, options.group, built_in=whole.built_in
        )
        self._given = given_splits(whole.items)
        self._prepared: dict[SplitRequest, Prepared] = {}

    @cached_property
    def _fingerprint(self) -> str:
        return self.whole.fingerprint()

    def prepare(self, request: SplitRequest) -> Prepared:
        if request not in self._prepared:
            self._prepared[request] = self._prepare(request)
        return self._prepared[request]

    def _prepare(self, request: SplitRequest) -> Prepared:
        whole = self.whole
        plan = plan_splits(
            whole.items,
            whole.digests,
            self.grouping.codes,
            validation=request.validation,
            max_validation=request.max_validation,
            train_size=request.train_size,
            test_size=request.test_size,
            folds=request.folds,
            repeats=request.repeats,
        )
        used, compact_plan = plan.compacted()
        dataset = whole.select(used)
        if request.streams and request.image_size > dataset.images.shape[1]:
            dataset = dataset.for_streaming(request.fit)
        else:
            dataset = dataset.resized(request.image_size, request.fit)
        scored = plan.final.test if len(plan.final.test) else plan.final.train
        splits = plan.final.splits | {"test": scored}
        class_count = len(whole.classes)
        summary = DataSummary(
            name=whole.name,
            description=whole.description,
            fingerprint=self._fingerprint,
            counts={
                name: np.bincount(whole.labels[rows], minlength=class_count).tolist() for name, rows in splits.items()
            },
            benchmark=whole.benchmark if len(scored) == len(self._given.test) else None,
            image_size=(request.image_size, request.image_size),
            preprocessing=dataset.preprocessing,
            grouping=self.grouping.kind,
            leaks=self._leaks(plan.final),
            broken=whole.broken,
            blank=whole.blank,
        )
        own_validation = np.isin(self._given.validation, plan.folds[0].validation)
        notices = [*self.grouping.notices, *self._about_splits(plan, int((~own_validation).sum()))]
        groups = self.grouping.codes[used]
        return Prepared(self._items(plan), dataset, compact_plan, groups, summary, bool(own_validation.any()), notices)

    def _items(self, plan: SplitPlan) -> pd.DataFrame:
        """An item that the run did not use has no split."""
        count = len(self.whole.items)
        split_codes = np.full(count, -1)
        for name, rows in plan.final.splits.items():
            split_codes[rows] = SPLITS.index(name)
        items = self.whole.items.assign(split=pd.Categorical.from_codes(split_codes, pd.Index(SPLITS)))
        if plan.resamples:
            fold_names = np.full(count, None, object)
            for fold in reversed(plan.resamples):  # so that the first repeat's names stay
                fold_names[fold.test] = fold.name
            items["fold"] = pd.array(fold_names, TEXT)
        return with_groups(items, self.grouping.names)

    def _leaks(self, fold: Fold) -> Leaks:
        whole, seen = self.whole, np.union1d(fold.train, fold.validation)

        def id_pairs(test_rows: Rows, train_rows: Rows) -> list[tuple[str, str]]:
            return list(zip(whole.ids[test_rows], whole.ids[train_rows], strict=True))

        leaks = Leaks(identical=id_pairs(*twins(whole.digests, fold.test, seen)))
        if self.grouping.names is not None:
            leaks.same_group = id_pairs(*twins(group_codes(self.grouping.names), fold.test, seen))
        # Even a split that follows the look-alikes has some across it, where a group had to be cut to spare a class.
        has_none = not len(self._given.test) and self.grouping.source is None and self.grouping.kind is None
        if len(fold.test) and not whole.built_in and not has_none:
            matches = match_lookalikes(whole.base_images[fold.test], whole.base_images[seen])
            leaks.lookalikes = id_pairs(fold.test[matches.queries], seen[matches.references])
        return leaks

    def _about_splits(self, plan: SplitPlan, unused_validation: int) -> list[Notice]:
        notices, labels, classes = [], self.whole.labels, self.whole.classes
        if unused_validation:
            text = (
                f"{unused_validation:,} validation images were left out, since test images have twins among them "
                "and must not steer the training."
            )
            notices.append(Notice(text, is_warning=True))
        unlearnt = {label for fold in plan.folds for label in np.setdiff1d(labels[fold.test], labels[fold.train])}
        if unlearnt:
            names = quote(classes[label] for label in sorted(unlearnt))
            notices.append(Notice(f"A fold has no training image of {names}. Add images from other groups.", True))
        untested = np.setdiff1d(labels, labels[plan.final.test])
        if len(untested) and not plan.resamples and not len(self._given.test):
            names = quote(classes[label] for label in untested)
            notices.append(Notice(f"No image of {names} could be set aside for testing. Add unlike ones.", True))
        return notices
