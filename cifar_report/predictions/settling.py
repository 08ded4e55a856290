"""Checks scores against the predictions beside them, and keeps them only if they are the classes' scores."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.predictions.answers import Found
from cifar_report.predictions.columns import listing
from cifar_report.predictions.evidence import beats_chance
from cifar_report.predictions.matching import Matched
from cifar_report.predictions.scored_rows import Array, ScoredRows, UnusableScores, rises_with
from cifar_report.predictions.scores import fill_single_gaps, sum_to, to_probabilities
from cifar_report.predictions.sheet import Sheet
from cifar_report.predictions.single_score import from_single_score
from cifar_report.tables.join import Rows

_LOWER_IS_BETTER = re.compile(r"dist(?!rib)|loss|cost|error|nll")
_MOSTLY = 0.7  # of all predictions follow the highest score, even after a vote or with costs for some classes
_IN_EACH_CLASS = 0.25  # and this many of each class's, unless its column is another's


@dataclass
class Settled:
    """The rows of the sheet that have a true label and an answer, and those answers."""

    rows: Rows
    predicted: NDArray[np.int32]
    probabilities: Array | None


def settle(sheet: Sheet, found: Found, matched: Matched, positive: str | None, folds: Array | None) -> Settled:
    """Each row's prediction and probabilities. `folds` numbers the resamples, each of which may have its own cut."""
    scores = None if matched.scores is None else fill_single_gaps(matched.scores)
    unscored = np.zeros(len(sheet), bool)
    if scores is not None and np.isnan(scores).any():
        unscored = np.isnan(scores).any(axis=1)
    is_answered = ~unscored if matched.predicted is None else matched.predicted >= 0
    rows = np.flatnonzero(is_answered & (matched.actual >= 0))
    if not len(rows):
        raise InputError("No row has both a true label and a prediction. Check the columns.")
    predicted = None if matched.predicted is None else matched.predicted[rows]
    if predicted is not None and unscored[rows].any():
        sheet.warn(f"The scores were not used, as {unscored[rows].sum():,} rows lack some.")
        scores = None
    if scores is None or found.scores is None:
        assert predicted is not None
        return Settled(rows, predicted, None)

    scores = scores if len(rows) == len(scores) else scores[rows]
    folds = None if folds is None else folds[rows]
    scored = ScoredRows(sheet, found.scores.columns, matched.classes, matched.actual[rows], scores, folds)
    if predicted is None and scores.shape[1] > 1 and _are_distances(scored):
        sheet.use(*scored.columns, role="distances")
        sheet.say("The lowest distance was taken as the prediction. Distances give no probabilities.")
        return Settled(rows, scores.argmin(axis=1).astype(np.int32), None)
    try:
        if scores.shape[1] == 1:
            probabilities = from_single_score(scored, predicted, matched.owner, positive)
        else:
            probabilities = _converted(scored) if predicted is None else _agreeing(scored, predicted, found.guessed)
    except UnusableScores as reason:
        assert predicted is not None
        sheet.warn(f"The scores in {listing(scored.columns)} were not used, as {reason}.")
        return Settled(rows, predicted, None)
    sheet.use(*scored.columns, role="scores")
    if predicted is None:
        predicted = probabilities.argmax(axis=1).astype(np.int32)
    return Settled(rows, predicted, probabilities)


def _converted(scored: ScoredRows) -> Array:
    probabilities, note = to_probabilities(scored.scores)
    if note:
        scored.sheet.say(note)
    return probabilities


def _are_distances(scored: ScoredRows) -> bool:
    """Without predictions, the columns' names must say so, and the true labels not say otherwise."""
    if sum_to(scored.scores[:1000], 1).all():
        return False
    lowest, highest = scored.scores.argmin(axis=1), scored.scores.argmax(axis=1)
    if np.sum(lowest == scored.actual) <= np.sum(highest == scored.actual):
        return False
    if scored.columns and all(_LOWER_IS_BETTER.search(column.key) for column in scored.columns):
        return True
    if beats_chance(lowest, scored.actual) and np.mean(lowest == scored.actual) > 0.5:
        raise InputError(
            "The true class mostly has the lowest score, so these may be distances, or in another order than the "
            f"classes. Negate them, add a column headed 'predicted', or correct {option('classes')}."
        )
    return False


def _agreeing(scored: ScoredRows, predicted: Array, guessed: str | None) -> Array:
    scores = scored.scores
    own_score = np.take_along_axis(scores, predicted[:, None], axis=1)[:, 0]
    top_score = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], axis=1)[:, 0]  # quicker than max
    follows = own_score >= top_score
    if follows.all():
        return _converted(scored)
    if not scored.sheet.is_ours and np.mean(own_score <= scores.min(axis=1)) > 0.98 and follows.mean() < 0.5:
        raise UnusableScores("the prediction is the class with the lowest of them, as with distances")
    probabilities = _converted(scored)
    how_many = f"{np.sum(~follows):,} of {len(follows):,} predictions"
    if len(scored.classes) == 2 and rises_with(probabilities[:, 1], predicted == 1, scored.folds):
        scored.sheet.say(f"{how_many} are not the likeliest class, as with a threshold. They were used as given.")
        return probabilities
    if guessed and follows.mean() < 0.98:
        raise InputError(
            f"The column {guessed!r} holds classes, but not those with the highest scores. If it is the prediction, "
            f"pass {option('predicted', guessed)}; if not, name the scores with {option('scores')}."
        )
    by_class = pd.Series(follows).groupby(predicted).agg(["mean", "size"])
    strays = (by_class["size"] >= 5) & (by_class["mean"] < _IN_EACH_CLASS)
    if (follows.mean() >= _MOSTLY and not strays.any()) or (scored.sheet.is_ours and follows.mean() > 0.5):
        scored.sheet.say(f"{how_many} are not the class with the highest score. They were used as given.")
        return probabilities
    raise UnusableScores(f"{how_many} are not the class with the highest of them. Check their order")
