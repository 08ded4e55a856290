"""Small tests of what a column holds, by which a guess about it is checked."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.labels.spelling import folded
from cifar_report.tables.reading import Column

_SAMPLE_ROWS = 2_000
_CLEAR_LEAD = 3  # standard errors


def sample_rows(count: int) -> NDArray[np.intp]:
    """Enough rows to judge by, from all over the table."""
    if count <= _SAMPLE_ROWS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _SAMPLE_ROWS, replace=False))


def sample_labels(column: Column) -> NDArray[np.object_]:
    """The labels in `sample_rows`, without differences of spelling. A gap is the empty text."""
    texts = column.take(sample_rows(len(column.cells))).texts()
    coded = pc.dictionary_encode(pc.fill_null(texts, ""))
    return np.array([folded(label) for label in coded.dictionary.to_pylist()], object)[coded.indices.to_numpy()]


def share_among(labels: NDArray[np.object_], classes: set[str]) -> float:
    """How many of the labels that are there are among the classes."""
    present = [label for label in labels if label]
    return sum(label in classes for label in present) / max(len(present), 1)


def beats_chance(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether two sets of labels agree clearly more often than they would in a random order."""
    codes, classes = pd.factorize(np.concatenate([first, second]), use_na_sentinel=False)
    first_codes, second_codes = codes.reshape(2, -1)
    first_shares = np.bincount(first_codes, minlength=len(classes)) / len(first)
    second_shares = np.bincount(second_codes, minlength=len(classes)) / len(first)
    chance = first_shares @ second_shares
    variance = chance + chance**2 - (first_shares * second_shares) @ (first_shares + second_shares)  # Fleiss's
    lead = np.mean(first_codes == second_codes) - chance
    return bool(lead > _CLEAR_LEAD * np.sqrt(max(float(variance), 1e-12) / len(first)))


def are_sorted(scores: NDArray[Any]) -> bool:
    """Whether every row runs from its highest score to its lowest, as top-k scores do."""
    return not (np.diff(scores[sample_rows(len(scores))], axis=1) > 0).any()


def differ_within_rows(rows: NDArray[Any]) -> bool:
    ordered = np.sort(rows, axis=1)
    return bool((ordered[:, 1:] != ordered[:, :-1]).all())
