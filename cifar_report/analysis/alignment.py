"""Joins runs by item id and class name, never by position."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.images import fit_images
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import positions
from cifar_report.predictions.record import Predictions
from cifar_report.privacy import public_path
from cifar_report.runs.run import Images, Run
from cifar_report.tables.join import find_rows, join_by_id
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
    names = [f"{public_path(path.parent)}/{path.name}" if names.count(path.name) > 1 else path.name for path in paths]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def align(runs: Sequence[Run], names: Sequence[str]) -> list[Predictions]:
    """Each run's test predictions, with the items and classes in the first run's order."""
    first, aligned = runs[0], []
    for run, name in zip(runs, names, strict=True):
        sides = (names[0], name)
        advice = f"Give evaluate the same class names, with {option('classes')} or {option('data')}."
        join_by_id(np.array(first.classes, object), np.array(run.classes, object), sides, advice, "classes")
        advice = f"Use the same data, {option('test_size')}, {option('group')} and {option('folds')} for both."
        rows = join_by_id(first.test.ids, run.test.ids, sides, advice, "test items")
        aligned.append(in_class_order(run.test.take(rows), run.classes, first.classes))
        if len(differing := np.flatnonzero(aligned[-1].actual != first.test.actual)):
            raise InputError(
                f"{names[0]} and {name} give {len(differing):,} test items different true labels "
                f"({quote(first.test.ids[differing], 3)}). Use the same test data for both."
            )
    return aligned


def shared_groups(runs: Sequence[Run]) -> NDArray[np.intp] | None:
    """The coarsest groups that any run knows, for the first run's items."""
    known = [groups for run in runs if (groups := run.groups_of(runs[0].test.ids)) is not None]
    return min(known, key=lambda groups: groups.max(), default=None)


def have_same_folds(runs: Sequence[Run]) -> bool:
    first = runs[0].resamples
    return bool(first) and all(
        run.resamples.keys() == first.keys()
        and all(set(fold.ids) == set(first[name].ids) for name, fold in run.resamples.items())
        for run in runs[1:]
    )


def joined(runs: Sequence[Run], parts: Sequence[Predictions], ids: NDArray[Any]) -> list[Predictions]:
    """Some predictions of each run, for these ids and in the first run's order of classes."""
    return [
        in_class_order(part.take(find_rows(ids, part.ids)), run.classes, runs[0].classes)
        for run, part in zip(runs, parts, strict=True)
    ]


def shared_validation(runs: Sequence[Run]) -> list[Predictions] | None:
    """Each run's predictions for the validation items that all of them held back, if there are any."""
    held = [run.validation for run in runs if run.validation is not None]
    if len(held) < len(runs):
        return None
    shared = set.intersection(*(set(predictions.ids) for predictions in held))
    ids = np.array([item for item in held[0].ids if item in shared], object)
    aligned = joined(runs, held, ids)
    return aligned if shared and all(np.array_equal(each.actual, aligned[0].actual) for each in aligned) else None


def in_class_order(predictions: Predictions, own_classes: list[str], classes: list[str]) -> Predictions:
    if own_classes == classes:
        return predictions
    new_code, scores = positions(own_classes, classes).astype(np.int32), predictions.probabilities
    scores = None if scores is None else scores[:, positions(classes, own_classes)]
    return Predictions(predictions.ids, new_code[predictions.actual], new_code[predictions.predicted], scores)


def pooled_images(runs: Sequence[Run]) -> Images | None:
    """Every test thumbnail that any of the runs kept, by the first run's rows."""
    kept = [(run, run.images) for run in runs if run.images is not None]
    if not kept:
        return None
    side, rows, pictures = kept[0][1].test.shape[1], np.zeros(0, np.intp), []
    for run, images in kept:
        theirs = find_rows(run.test.ids[images.test_rows], runs[0].test.ids)
        new = ~np.isin(theirs, rows)
        rows = np.append(rows, theirs[new])
        pictures.append(fit_images(images.test[new], side))
    return Images(rows, np.concatenate(pictures))
