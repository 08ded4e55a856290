"""One score for two classes may be either class's, or the confidence in each prediction."""

import re
from typing import Any

import numpy as np

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.classes import evident_positive, position_of
from cifar_report.labels.spelling import folded
from cifar_report.predictions.evidence import beats_chance
from cifar_report.predictions.score_columns import CONFIDENCE_KEY
from cifar_report.predictions.scored_rows import Array, ScoredRows, UnusableScores, rises_with
from cifar_report.predictions.scores import single_probability
from cifar_report.text import quote


def from_single_score(scored: ScoredRows, predicted: Array | None, owner: int | None, positive: str | None) -> Array:
    """Both classes' probabilities from one column. `owner` is the class for which that is named."""
    if len(scored.classes) != 2:
        if predicted is not None:
            raise UnusableScores(f"one column cannot score {len(scored.classes)} classes")
        raise InputError(f"One score column suits two classes, but there are {len(scored.classes)}. Give one for each.")
    raw, name = scored.scores[:, 0], scored.columns[0].name
    if predicted is not None and raw.min() >= 0 and raw.max() > 1 and not 50 < raw.max() <= 100:
        raise UnusableScores("they are neither probabilities nor logits")
    is_percent = predicted is not None or bool(re.search(r"%|pct|percent", name.lower()))
    score, note = single_probability(raw, is_percent=is_percent)
    if predicted is None:
        owners = np.full(len(score), _assumed_owner(scored, score, positive) if owner is None else owner)
    elif (owners := _shown_owners(scored, score, predicted, owner)) is None:
        raise UnusableScores("they follow neither class's predictions")
    if note:
        scored.sheet.say(note)
    return np.column_stack([np.where(owners == code, score, 1 - score) for code in (0, 1)])


def _shown_owners(scored: ScoredRows, score: Array, predicted: Array, named: int | None) -> Any:
    """For each row, whose probability the score is, by the predictions beside it; or None."""
    if named is not None:
        return np.full(len(score), named) if rises_with(score, predicted == named, scored.folds) else None
    column = scored.columns[0]
    lowest = [score[predicted == code].min(initial=1) for code in (0, 1)]
    highest = [score[predicted == code].max(initial=0) for code in (0, 1)]
    overlap = lowest[0] < highest[1] and lowest[1] < highest[0]
    # As the predicted class's own probability, the score is over a half, or over what a threshold leaves.
    could_be_confidence = min(lowest) >= 0.5 or (overlap and sum(lowest) >= 1)
    is_cut = not overlap and np.ptp(predicted) > 0 and len(score) >= 20 and not CONFIDENCE_KEY.fullmatch(column.key)
    if could_be_confidence and not is_cut:
        scored.sheet.say(f"The score {column.name!r} was read as the probability of each row's predicted class.")
        return predicted
    owners = [code for code in (0, 1) if rises_with(score, predicted == code, scored.folds)]
    if len(owners) == 2 and score.max() <= 0.5:  # one class is never predicted, and never likely
        owners = [1 - int(predicted[0])]
    if len(owners) != 1:
        return None
    scored.sheet.say(f"The score {column.name!r} is that of {scored.classes[owners[0]]!r}, as the predictions show.")
    return np.full(len(score), owners[0])


def _assumed_owner(scored: ScoredRows, score: Array, positive: str | None) -> int:
    classes = scored.classes
    if positive is not None:
        alike = [name for name in classes if folded(name) == folded(positive)]
        return position_of(alike[0] if len(alike) == 1 else positive, classes, option("positive"))
    question = f"Say whose it is: {option('positive')} and one of {quote(classes)}."
    if (evident := evident_positive(classes)) is None:
        raise InputError(f"There is one score column for two classes. {question}")
    owner = classes.index(evident)
    if len(score) >= 20 and score.min() >= 0.5:
        raise InputError(
            f"The score is never under 0.5, so it may be a confidence, which needs predictions. {question}"
        )
    if beats_chance(score < np.median(score), scored.actual == owner):
        raise InputError(f"The score is low for {evident!r}, so it may be the other class's. {question}")
    scored.sheet.say(f"The score was read as that of {evident!r}.")
    return owner
