"""Finds what the model said in a sheet whose truth is known: its predicted labels, its scores, or both."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.labels.spelling import folded, sort_names, unify_spelling
from cifar_report.predictions import columns as named
from cifar_report.predictions.evidence import sample_labels, share_among
from cifar_report.predictions.identity import id_candidates
from cifar_report.predictions.ranked import find_ranking
from cifar_report.predictions.score_checks import checked_scores
from cifar_report.predictions.score_columns import CONFIDENCE_KEY, Scores, find_scores
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import GAPS, Column

_IGNORE_INDEX = "-100"  # PyTorch's and Hugging Face's label for an item that has none


@dataclass
class Found:
    """What a sheet holds, before it is checked and matched up."""

    truth: pd.Categorical
    predicted: pd.Categorical | None
    scores: Scores | None
    guessed: str | None = None  # the predictions' column, where only its content suggested it


def find_answers(sheet: Sheet, predicted: str | None, scores: str | None, listed: list[str] | None) -> Found:
    """`predicted` and `scores` are the user's choices of columns, and `listed` the classes if they were named."""
    assert sheet.truth is not None
    truth = named.labels_in(sheet.truth)
    truth = truth.remove_categories([label for label in truth.categories if folded(label) == _IGNORE_INDEX])
    labels = sort_names(unify_spelling([dict.fromkeys(truth.categories.difference(GAPS), 1)]).values())
    if not labels:
        raise InputError("No row has a true label. Check the columns.")
    known_labels = {folded(label) for label in (*labels, *(listed or ()), *map(str, range(len(listed or ()))))}
    if sheet.matrix is not None:
        matrix = Scores(sheet.matrix, None, [])
        return Found(truth, None, checked_scores(sheet, matrix, truth, known_labels, has_answers=False))

    ranking = None if scores or sheet.is_ours else find_ranking(sheet, known_labels)
    column = _by_name(sheet, predicted) or (ranking.first_choice if ranking else None)
    if column is not None and column.has_fractions and len(labels) <= 2 and not sheet.truth.has_fractions:
        scores, column = column.name, None  # such as y_pred with a probability
    if column is not None:
        sheet.use(column, role="predictions")
    may_guess = column is None and (scores is None or scores not in {c.name for c in sheet.columns if c.has_fractions})
    candidates = _by_content(sheet, known_labels) if may_guess else []

    found_scores = ranking.scores if ranking else None
    if found_scores is None:
        has_answers = column is not None or bool(candidates)
        by_class = _score_columns(sheet, candidates, labels, listed, scores, has_answers=has_answers)
        found_scores = by_class and checked_scores(sheet, by_class, truth, known_labels, has_answers=has_answers)
    if found_scores:
        sheet.use(*found_scores.columns)

    guessed = None
    if column is None and not (scores and found_scores):
        column = _guess(sheet, candidates, found_scores)
        guessed = None if column is None else column.name
    if column is None and found_scores is None:
        raise _no_predictions(sheet)
    _compare_own_truth(sheet)
    return Found(truth, None if column is None else named.labels_in(column), found_scores, guessed)


def _by_name(sheet: Sheet, chosen: str | None) -> Column | None:
    assert sheet.truth is not None
    if chosen is not None:
        return named.chosen_column(sheet.columns, chosen, "predicted")
    columns = named.with_keys(sheet.columns, ["predicted"] if sheet.is_ours else named.PREDICTED_KEYS)
    if len(columns) > 1:  # Weka's "prediction" is its confidence
        classes = set(sample_labels(sheet.truth))
        columns = [column for column in columns if share_among(sample_labels(column), classes) > 0] or columns
    return named.only_one(columns, [sheet.truth], "predicted") or _only_answer(sheet)


def _only_answer(sheet: Sheet) -> Column | None:
    """A submission has ids and one more column, which may have any name, or the truth's."""
    if not sheet.truth_is_apart:
        return None
    if sheet.bare_column:
        return sheet.bare_column
    columns = [column for column in sheet.columns if column is not sheet.ids]
    ids = id_candidates(columns)
    columns = [column for column in columns if column not in ids or not column.is_unique]
    if len(columns) != 1 or CONFIDENCE_KEY.fullmatch(columns[0].key):
        return None
    return None if columns[0].key in named.TRUTH_KEYS - named.EITHER_KEYS else columns[0]


def _by_content(sheet: Sheet, known_labels: set[str]) -> list[Column]:
    assert sheet.truth is not None
    columns = [c for c in sheet.columns if c.name and c.key not in named.TRUTH_KEYS - named.EITHER_KEYS]
    found = named.holding_classes(columns, sheet.truth)
    if sheet.truth_is_apart:
        usual = named.with_keys(columns, named.EITHER_KEYS)
        if sum(column.has_fractions for column in columns) > 1:  # the scores can do without it
            usual = [column for column in usual if share_among(sample_labels(column), known_labels) > 0.5]
        found = found or usual
    return found


def _score_columns(
    sheet: Sheet,
    taken: list[Column],
    labels: list[str],
    listed: list[str] | None,
    chosen: str | None,
    has_answers: bool,
) -> Scores | None:
    columns = [column for column in sheet.columns if column not in taken]
    if sheet.is_ours and chosen is None and any(column.name.startswith("p_") for column in columns):
        columns = [column for column in columns if column.name.startswith("p_")]
    # Where every listed class has a column of its very name, no other column is a score.
    exact = [column for column in columns if column.name in (listed or ())]
    candidates = exact if listed and len(exact) == len(listed) else columns
    found = find_scores(candidates, listed or labels, chosen, has_answers=has_answers)
    if listed and (found is None or found.classes is None):  # the columns may be named like the labels' numbers
        found = find_scores(columns, labels, chosen, has_answers=has_answers)
    return found


def _guess(sheet: Sheet, candidates: list[Column], scores: Scores | None) -> Column | None:
    """The column that holds classes, if nothing suggests that it is the truth, or a copy of it."""
    assert sheet.truth is not None
    can_be_checked = scores is not None and scores.values.shape[1] > 1
    if scores is not None and (can_be_checked or not any(CONFIDENCE_KEY.fullmatch(c.key) for c in scores.columns)):
        truth = sample_labels(sheet.truth)
        candidates = [column for column in candidates if not np.array_equal(sample_labels(column), truth)]
    column = named.only_one(candidates, [sheet.truth], "predicted")
    if column is None:
        return None
    truth_is_sure = sheet.truth_is_apart or sheet.truth_was_chosen or sheet.truth.key not in named.EITHER_KEYS
    if not (truth_is_sure or can_be_checked or named.MODEL_WORDS.search(column.key)):
        raise InputError(
            f"Both {sheet.truth.name!r} and {column.name!r} hold classes, and either could be the true ones. "
            f"Name those with {option('truth')}."
        )
    sheet.use(column, role="predictions")
    return column


def _no_predictions(sheet: Sheet) -> InputError:
    if sheet.columns and not any(column.name for column in sheet.columns):
        return InputError(
            f"{sheet.name} has no header row to say what its columns hold. "
            "Add one, such as id,predicted or file,top1,top2."
        )
    return InputError(
        f"Cannot tell the predictions among the columns {named.listing(sheet.columns) or 'beside the truth'}. "
        f"Name the labels with {option('predicted')}, or the scores with {option('scores')}."
    )


def _compare_own_truth(sheet: Sheet) -> None:
    """Predictions that bring true labels of their own show whether the two sources line up."""
    assert sheet.truth is not None
    if not sheet.truth_is_apart:
        return
    truth = sample_labels(sheet.truth)
    for column in named.with_keys(sheet.columns, named.TRUTH_KEYS):
        own = sample_labels(column)
        differ = (own != truth) & (own != "") & (truth != "")
        if not differ.any() or share_among(own, set(truth)) < 0.5:
            continue
        problem = f"The labels in the column {column.name!r} of {sheet.name} differ from those of {option('truth')}"
        if not sheet.is_joined:
            raise InputError(
                f"{problem}, so their rows may be in another order. "
                "Give both an id column; or, if the order is right, remove that column."
            )
        sheet.warn(f"{problem}, which were used.")
