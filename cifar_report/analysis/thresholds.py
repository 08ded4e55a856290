"""Two classes: which is the positive one, and from what probability up an item is called that."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report import metrics
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import evident_positive, position_of
from cifar_report.labels.spelling import folded
from cifar_report.predictions.record import Predictions
from cifar_report.progress import Notice
from cifar_report.runs.schema import Threshold
from cifar_report.text import quote

_REQUEST = re.compile(r"\s*(?:([a-z]+)\s*>=?)?\s*(\d*[.,]?\d+(?:e-\d+)?)\s*(%?)\s*", re.IGNORECASE)
_STATISTICS = {name: name for name in ("sensitivity", "specificity", "precision")} | {"recall": "sensitivity"}


@dataclass(frozen=True)
class ThresholdRequest:
    number: float  # the cut itself, or the statistic's target
    statistic: Any = None

    def __str__(self) -> str:
        return f"{self.statistic}>={self.number:g}" if self.statistic else repr(self.number)


def parse_threshold(given: float | str | None) -> ThresholdRequest | None:
    if given is None:
        return None
    if match := _REQUEST.fullmatch(str(given)):
        name = (match[1] or "").lower()
        number = float(match[2].replace(",", ".")) / (100 if match[3] else 1)
        if 0 < number < 1 and (not name or name in _STATISTICS):
            return ThresholdRequest(number, _STATISTICS.get(name))
    raise InputError(
        f"{option('threshold')} cannot read {given!r}. Give a probability between 0 and 1, such as 0.3; or, in "
        'double quotes, a rule for sensitivity, specificity or precision, such as "sensitivity>=0.95".'
    )


def choose_positive(
    classes: list[str], named: object, request: ThresholdRequest | None
) -> tuple[str | None, list[Notice]]:
    """The class that the user named, else the evident one. None stands for caret's rule, the first."""
    if len(classes) != 2:
        if request is not None:
            raise InputError(f"{option('threshold')} suits two classes, and there are {len(classes)}. Leave it out.")
        if named is not None:
            position_of(str(named), classes, option("positive"))
            return None, [Notice(f"There are {len(classes)} classes, so each is the positive one in its own row.")]
        return None, []
    if named is not None:
        alike = [name for name in classes if folded(name) == folded(str(named))]
        return classes[position_of(alike[0] if len(alike) == 1 else str(named), classes, option("positive"))], []
    if (evident := evident_positive(classes)) is not None:
        return evident, [Notice(f"The positive class is {evident!r}, by its name. {option('positive')} changes that.")]
    if request is not None:
        raise InputError(f"A threshold needs the positive class. Give {option('positive')} one of {quote(classes)}.")
    return None, []


def settle_threshold(
    request: ThresholdRequest,
    positive: int,
    held_back: Predictions | None = None,
    groups: NDArray[Any] | None = None,
    new_counts: NDArray[Any] | None = None,
) -> Threshold:
    """The cut that was asked for, or that a rule picks on items that were `held_back` from training.

    `new_counts` says how many items of each class it will be judged on, so that the margin allows for their luck too.
    """
    if request.statistic is None:
        return Threshold(request.number)
    assert held_back is not None and held_back.probabilities is not None
    relevant = 1 - positive if request.statistic == "specificity" else positive
    chosen = metrics.choose_threshold(
        held_back.actual,
        held_back.probabilities[:, positive],
        positive=positive,
        statistic=request.statistic,
        target=request.number,
        groups=groups,
        new_items=None if new_counts is None else int(new_counts[relevant]) or None,
    )
    return Threshold(float(chosen.threshold), str(request), bool(chosen.promised), int(chosen.items_needed))


def decide(probabilities: NDArray[Any], positive: int, threshold: float | None) -> NDArray[np.int32]:
    """Each item's class: by the threshold if there is one, and else the likeliest."""
    if threshold is None:
        return probabilities.argmax(axis=1).astype(np.int32)
    # In the probabilities' own precision, so that a score which reads 0.3 meets a threshold of 0.3.
    is_positive = probabilities[:, positive] >= probabilities.dtype.type(threshold)
    return np.where(is_positive, positive, 1 - positive).astype(np.int32)


def at_threshold(predictions: Predictions, positive: int, threshold: float) -> Predictions:
    assert predictions.probabilities is not None
    return replace(predictions, predicted=decide(predictions.probabilities, positive, threshold))
