"""Two classes: the positive one first, and what each cut would give."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cifar_report.analysis.alignment import in_class_order
from cifar_report.analysis.thresholds import decide
from cifar_report.runs.run import Run

CUT_STEPS = 1000


def positive_first(run: Run) -> Run:
    """The run as a page shows it. Its items, folds and validation predictions keep their own order of classes."""
    if len(run.classes) != 2 or run.info.positive_column == 0:
        return run
    classes = run.classes[::-1]
    data = replace(run.info.data, counts={split: counts[::-1] for split, counts in run.info.data.counts.items()})
    images = run.images
    if images is not None and images.train_labels is not None:
        images = replace(images, train_labels=1 - images.train_labels)
    return replace(
        run,
        info=replace(run.info, classes=classes, data=data),
        test=in_class_order(run.test, run.classes, classes),
        metrics=run.metrics | {"by_class": {name: run.metrics["by_class"][name] for name in classes}},
        images=images,
    )


def cut_in_use(run: Run) -> float | None:
    """The probability from which an item is called positive; None if the predictions follow no known cut."""
    if run.info.threshold:
        return run.info.threshold.value
    if (probabilities := run.test.probabilities) is None:
        return None
    is_tie = probabilities[:, 0] == probabilities[:, 1]
    follows_likeliest = (decide(probabilities, 0, None) == run.test.predicted) | is_tie
    return 0.5 if follows_likeliest.all() else None


def cut_table(run: Run) -> pd.DataFrame:
    """The 2×2 table at each cut from 0 to 1, in steps of a thousandth. The run must have probabilities."""
    assert run.test.probabilities is not None
    scores = run.test.probabilities[:, run.info.positive_column]
    is_positive = run.test.actual == run.info.positive_column
    cuts = np.arange(CUT_STEPS + 1) / CUT_STEPS
    # In the scores' own precision, as `decide` compares them.
    missed = np.searchsorted(np.sort(scores[is_positive]), cuts.astype(scores.dtype))
    cleared = np.searchsorted(np.sort(scores[~is_positive]), cuts.astype(scores.dtype))
    table = pd.DataFrame(
        {
            "cut": cuts,
            "true_positives": is_positive.sum() - missed,
            "false_negatives": missed,
            "false_positives": (~is_positive).sum() - cleared,
            "true_negatives": cleared,
        }
    )
    found = table["true_positives"]
    table["sensitivity"] = (found / is_positive.sum()).round(6)
    table["specificity"] = (table["true_negatives"] / (~is_positive).sum()).round(6)
    table["precision"] = (found / (found + table["false_positives"])).round(6)
    return table
