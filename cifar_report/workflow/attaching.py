"""Gives evaluated predictions their pictures: from a data set, or from the files that the table names."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cifar_report import progress
from cifar_report.analysis.selection import keep_thumbnails
from cifar_report.datasets.dataset import Dataset
from cifar_report.datasets.images import read_images, read_thumbnails
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.datasets.splits import Rows
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import positions
from cifar_report.predictions.reader import PredictionTable
from cifar_report.runs.run import Images, Run
from cifar_report.tables.items import TEXT, ids_of
from cifar_report.tables.join import find_rows
from cifar_report.text import quote


def attach_data(run: Run, table: PredictionTable, dataset: Dataset, *, images: bool) -> None:
    """The items take the data set's ids, so that the run can be compared with one trained on it."""
    rows = _rows_in_data(run, table, dataset)
    new_ids = dataset.ids[rows]
    old_ids, item_ids = run.test.ids, ids_of(run.items)
    answered = find_rows(item_ids, old_ids)
    if not np.array_equal(new_ids, old_ids):
        item_ids = np.where(answered >= 0, new_ids[answered], "unanswered/" + item_ids)
    run.items = run.items.assign(id=pd.array(item_ids, TEXT))
    run.test = replace(run.test, ids=new_ids)
    run.resamples = {
        name: replace(fold, ids=new_ids[find_rows(fold.ids, old_ids)]) for name, fold in run.resamples.items()
    }
    summary = run.info.data
    summary.name, summary.description = dataset.name, dataset.description
    if dataset.benchmark and np.array_equal(np.sort(rows), dataset.hold_out.test):
        summary.benchmark = dataset.benchmark
    if images:
        run.images = keep_thumbnails(run.test, len(run.classes), lambda shown: dataset.thumbnails(rows[shown]))


def _rows_in_data(run: Run, table: PredictionTable, dataset: Dataset) -> Rows:
    """Each item's image, by id or else by order, provided that every label agrees."""
    labels = positions(run.classes, dataset.classes)[run.test.actual]
    by_id = find_rows(run.test.ids, dataset.ids)
    candidates = [by_id] if table.has_ids and (by_id >= 0).all() else []
    if candidates and np.array_equal(dataset.labels[by_id], labels):
        return by_id
    # Ids that are not the data's own, such as R's row names from 1, pair nothing.
    test = dataset.hold_out.test
    if table.row_count == len(test):
        candidates.append(test[table.rows])
    if not candidates:
        unknown = f"it has no id like {quote(run.test.ids[by_id < 0], 3)}" if table.has_ids else "no id pairs them"
        raise InputError(
            f"The file has {table.row_count:,} rows, but {dataset.name} has {len(test):,} test images, and {unknown}. "
            f"Add the images' ids, or leave out {option('data')}."
        )
    if differing := min(int((dataset.labels[rows] != labels).sum()) for rows in candidates):
        raise InputError(
            f"{differing:,} of the file's {len(labels):,} true labels differ from the test labels of {dataset.name}. "
            f"Put the rows in the data set's order, or leave out {option('data')}."
        )
    progress.note(f"Paired the rows with the test images of {dataset.name} by their order; every label agrees.")
    return candidates[-1]


def attach_photos(run: Run, table: PredictionTable, root: Path) -> None:
    assert table.paths is not None
    files = np.array([root / name for name in table.paths], object)
    images = keep_thumbnails(run.test, len(run.classes), lambda rows: read_thumbnails(files[rows], Preprocessing()))
    # A file that could not be read comes back black, so only those need a second look.
    black = np.flatnonzero(~images.test.any(axis=(1, 2, 3)))
    problems = read_images(files[images.test_rows[black]], 1, Preprocessing()).problems
    broken = [(run.test.ids[images.test_rows[black[index]]], problem) for index, problem in problems.items()]
    if len(broken) == len(images.test):
        raise InputError(f"No image can be read under {root}; {': '.join(broken[0])}. Check {option('image_root')}.")
    if broken:
        progress.warn(f"{len(broken):,} images cannot be shown; {': '.join(broken[0])}")
    lost = black[list(problems)]
    run.info.data.broken = broken
    run.images = Images(np.delete(images.test_rows, lost), np.delete(images.test, lost, axis=0))
