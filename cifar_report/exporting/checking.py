"""Runs a written model through its own script and runtime, and compares its answers with the Keras model's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cifar_report import progress
from cifar_report.errors import InputError
from cifar_report.exporting.classify import ExportedModel
from cifar_report.exporting.formats import quietly
from cifar_report.keywords import option

# The most that any probability may differ, for each type of weights.
LIMITS = {"float32": 0.001, "int8": 0.1}
# Near a tie, the smallest difference changes an answer. So a few may change, and one always.
CHANGED_SHARE = 0.05
_BATCH = 8


class Reference(NamedTuple):
    """Images, and what the run's own model says of them."""

    source: str  # what they are, in words
    images: Sequence[Any]  # files, or RGB pixels
    answers: NDArray[Any]
    probabilities: NDArray[Any]


@dataclass(frozen=True)
class Agreement:
    source: str
    images: int
    equal_answers: int
    largest_difference: float
    limit: float

    @property
    def share_equal(self) -> float:
        return self.equal_answers / self.images

    @property
    def fewest_equal(self) -> int:
        return self.images - max(1, int(CHANGED_SHARE * self.images))

    @property
    def is_close_enough(self) -> bool:
        return self.largest_difference <= self.limit and self.equal_answers >= self.fewest_equal

    def __str__(self) -> str:
        return (
            f"{self.equal_answers:,} of {self.images:,} answers are equal ({self.share_equal:.1%}; at least "
            f"{self.fewest_equal:,} must be), and the largest difference in probability is "
            f"{self.largest_difference:.2g} (the limit is {self.limit:g})"
        )


def check(folder: Path, reference: Reference, weights: str) -> Agreement:
    with quietly():
        model = ExportedModel(folder)
    # One image alone and then batches, since a converter may have fixed the batch size by mistake.
    count = len(reference.images)
    batches = np.split(np.arange(count), range(1, count, _BATCH))
    equal_answers = 0
    differences = []
    with progress.bar("Checking", count) as bar:
        for rows in batches:
            with quietly():
                answers, probabilities = model.classify([_prepare(model, reference.images[row]) for row in rows])
            equal_answers += int((answers == reference.answers[rows]).sum())
            differences.append(np.abs(probabilities - reference.probabilities[rows]).max())
            bar.update(len(rows))
    return Agreement(reference.source, count, equal_answers, float(np.max(differences)), LIMITS[weights])


def _prepare(model: ExportedModel, image: Any) -> dict[str, NDArray[Any]]:
    try:
        return model.prepare(image)
    except Exception as error:  # each decoder fails in its own way
        raise InputError(
            f"The exported script cannot read {image} ({error}). Give {option('check_images')} other files."
        ) from error
