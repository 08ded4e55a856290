"""Brings cross-validated runs and hold-out runs on one data set to the same scored items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cifar_report import progress
from cifar_report.analysis.scoring import score_run
from cifar_report.runs.run import Images, Run
from cifar_report.tables.join import find_rows


def on_same_items(runs: Sequence[Run]) -> list[Run]:
    """Folds score every item, so they also score a hold-out's. Runs that do not fit are left for `align` to refuse."""
    hold_out = next((run for run in runs if run.info.training and not run.is_out_of_fold), None)
    if hold_out is None:
        return list(runs)
    return [_narrowed(run, hold_out) if _covers(run, hold_out) else run for run in runs]


def _covers(run: Run, hold_out: Run) -> bool:
    is_same_data = run.info.data.fingerprint == hold_out.info.data.fingerprint
    return is_same_data and run.is_out_of_fold and set(hold_out.test.ids) < set(run.test.ids)


def _narrowed(run: Run, hold_out: Run) -> Run:
    rows = find_rows(hold_out.test.ids, run.test.ids)
    test = run.test.take(rows)
    progress.note(f"{run.path.name} is judged on the {len(rows):,} test items of {hold_out.path.name}, out of fold.")
    counts = run.info.data.counts | {"test": np.bincount(test.actual, minlength=len(run.classes)).tolist()}
    info = replace(run.info, data=replace(run.info.data, counts=counts))
    narrowed = replace(run, info=info, items=hold_out.items, test=test, validation=None, resamples={}, images=None)
    if run.images is not None:
        new_row = np.full(len(run.test.ids), -1)
        new_row[rows] = np.arange(len(rows))
        places = new_row[run.images.test_rows]
        narrowed.images = Images(places[places >= 0], run.images.test[places >= 0])
    narrowed.metrics = score_run(narrowed)
    return narrowed
