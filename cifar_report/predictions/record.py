"""A model's answers for some items."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass
class Predictions:
    """A row for each item. Labels are positions in the classes."""

    ids: NDArray[np.object_]  # of str, unique
    actual: NDArray[np.integer[Any]]
    predicted: NDArray[np.integer[Any]]
    probabilities: NDArray[np.floating[Any]] | None = None  # (items, classes)

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.actual == self.predicted

    def take(self, rows: NDArray[Any] | slice) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.ids[rows], self.actual[rows], self.predicted[rows], probabilities)

    @classmethod
    def stacked(cls, parts: list["Predictions"]) -> "Predictions":
        """The parts one after the other, in which an id may repeat."""
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.actual for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(probabilities) if probabilities else None,
        )


def first_for_each_item(resamples: list[Predictions]) -> Predictions:
    """Each item once, as the first resample that held it out predicted it.

    Averaging an item's repeats would score an ensemble, which is better than any one of its models.
    """
    stacked = Predictions.stacked(resamples)
    return stacked.take(is_first(stacked.ids))


def is_first(ids: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows have an id that no earlier row has."""
    return ~pd.Index(ids).duplicated()
