"""Reads another program's predictions into a table of items and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.predictions.files import find_predictions, read_classes
from cifar_report.predictions.matching import image_paths, match
from cifar_report.predictions.record import Predictions
from cifar_report.progress import Notice
from cifar_report.tables.items import ids_of, item_table


@dataclass
class PredictionTable:
    items: pd.DataFrame  # all in the split "test", also those that have a true label but no answer
    answers: Predictions  # for the items that have one, each once
    has_ids: bool  # if not, the ids are row numbers from 0
    rows: NDArray[np.intp]  # each answer's row in the source
    row_count: int  # of the source, before any was dropped
    notices: list[Notice]
    paths: NDArray[np.object_] | None = None  # each answer's image file, as the source names it
    resamples: dict[str, Predictions] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        return self.items["label"].cat.categories.tolist()


def read_predictions(
    source: Path | pd.DataFrame | ArrayLike,
    *,
    truth: str | Path | ArrayLike | None = None,
    predicted: str | None = None,
    scores: str | None = None,
    classes: str | Path | Sequence[str] | None = None,
    positive: str | None = None,
    encoding: str | None = None,
    with_paths: bool = False,
) -> PredictionTable:
    assert isinstance(source, Path) and isinstance(truth, str | Path | None)
    listed = None if classes is None else read_classes(classes)
    found = find_predictions(source, truth, predicted, scores, listed)
    matched = match(found, listed, positive)
    notices = [Notice(f"Took {'; '.join(found.taken)}.")] if found.taken else []
    notices += [Notice(note, note.startswith("Dropped")) for note in matched.notes]
    labels = pd.Categorical.from_codes(matched.actual, pd.Index(matched.classes))
    items = item_table(matched.ids, labels, splits=["test"] * len(labels))
    answers = Predictions(ids_of(items), matched.actual, matched.predicted, matched.probabilities)
    paths = image_paths(found, matched) if with_paths else None
    return PredictionTable(items, answers, bool(found.id_columns), matched.rows, matched.row_count, notices, paths)
