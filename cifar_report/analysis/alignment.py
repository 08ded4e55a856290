"""Joins runs by item id and class name, never by position."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.images import fit_images
from cifar_report.errors import InputError
from cifar_report.labels.classes import positions
from cifar_report.runs.schema import Images, Predictions, Run
from cifar_report.text import quote

MAX_RUNS = 200


def name_runs(runs: Sequence[Run]) -> list[str]:
    """Each run's folder name, with its parent's where that is needed to tell them apart."""
    if not 2 <= len(runs) <= MAX_RUNS:
        raise InputError(f"Name from 2 to {MAX_RUNS} run folders; got {len(runs)}.")
    paths = [run.path.resolve() for run in runs]
    if repeated := [path.name for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"The run {quote(repeated)} is named twice. Name each once.")
    names = [path.name for path in paths]
    names = [Path(*path.parts[-2:]).as_posix() if names.count(path.name) > 1 else path.name for path in paths]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def align(runs: Sequence[Run], names: Sequence[str]) -> list[Predictions]:
    """Each run's test predictions, with the items and classes in the first run's order."""
    first, aligned = runs[0], []
    for run, name in zip(runs, names, strict=True):
        for what, ours, theirs, advice in (
            (
                "classes",
                first.classes,
                run.classes,
                "Give evaluate the same class names, with --classes or --data.",
            ),
            (
                "test items",
                first.test.ids.tolist(),
                run.test.ids.tolist(),
                "Use the same data and --test-size for both.",
            ),
        ):
            if ours != theirs and set(ours) != set(theirs):
                sides = ((names[0], set(ours) - set(theirs)), (name, set(theirs) - set(ours)))
                only = [f"only {side} has {len(own):,} ({quote(sorted(own), 3)})" for side, own in sides if own]
                raise InputError(f"The runs have different {what}: {'; '.join(only)}. {advice}")
        aligned.append(reordered(run.test, run.classes, first.test.ids, first.classes))
        if len(differing := np.flatnonzero(aligned[-1].actual != first.test.actual)):
            raise InputError(
                f"{names[0]} and {name} give {len(differing):,} test items different true labels "
                f"({quote(first.test.ids[differing], 3)}). Use the same test data for both."
            )
    return aligned


def shared_validation(runs: Sequence[Run]) -> list[Predictions] | None:
    """Each run's predictions for the validation items that all of them held back, if there are any."""
    held = [run.validation for run in runs if run.validation is not None]
    if len(held) < len(runs):
        return None
    shared = set.intersection(*(set(predictions.ids) for predictions in held))
    ids = np.array([item for item in held[0].ids if item in shared], object)
    aligned = [
        reordered(predictions, run.classes, ids, runs[0].classes) for run, predictions in zip(runs, held, strict=True)
    ]
    return aligned if shared and all(np.array_equal(each.actual, aligned[0].actual) for each in aligned) else None


def reordered(predictions: Predictions, own_classes: list[str], ids: NDArray[Any], classes: list[str]) -> Predictions:
    rows, new_code = _rows_of(ids, predictions), positions(own_classes, classes).astype(np.int32)
    scores = predictions.probabilities
    scores = None if scores is None else scores[rows][:, positions(classes, own_classes)]
    return Predictions(ids, new_code[predictions.actual[rows]], new_code[predictions.predicted[rows]], scores)


def pooled_images(runs: Sequence[Run]) -> Images | None:
    """Every test thumbnail that any of the runs kept, by the first run's rows."""
    kept = [(run, run.images) for run in runs if run.images is not None]
    if not kept:
        return None
    side, rows, pictures = kept[0][1].test.shape[1], np.zeros(0, np.intp), []
    for run, images in kept:
        theirs = _rows_of(run.test.ids[images.test_rows], runs[0].test)
        new = ~np.isin(theirs, rows)
        rows = np.append(rows, theirs[new])
        pictures.append(fit_images(images.test[new], side))
    return Images(rows, np.concatenate(pictures))


def _rows_of(ids: NDArray[Any], predictions: Predictions) -> NDArray[np.intp]:
    if np.array_equal(ids, predictions.ids):
        return np.arange(len(ids))
    return pd.Index(predictions.ids).get_indexer(pd.Index(ids))
