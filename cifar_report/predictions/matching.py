"""Matches up what a predictions file holds: labels with classes, scores with labels, items with ids."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count, position_of, positions
from cifar_report.labels.spelling import describe_respelling, sort_names, unify_spelling
from cifar_report.predictions.files import Found
from cifar_report.predictions.scores import classes_by_position, fill_single_gaps, names_for_numbers, to_probabilities
from cifar_report.privacy import public_ids
from cifar_report.tables.reading import GAPS
from cifar_report.tables.roles import PATH_KEYS, has_image_suffix
from cifar_report.text import quote


@dataclass
class Matched:
    classes: list[str]
    rows: NDArray[np.intp]  # the file's rows that are left
    row_count: int  # before any was dropped
    ids: NDArray[np.object_]
    actual: NDArray[np.int32]
    predicted: NDArray[np.int32]
    probabilities: NDArray[Any] | None
    notes: list[str]


def match(found: Found, listed: list[str] | None, positive: str | None) -> Matched:
    """`listed` holds the classes if the user or a data set named them."""
    scores, by_name = found.scores, found.score_classes
    single = scores is not None and scores.shape[1] == 1
    unowned = single and not by_name and positive is None and found.predicted is not None
    scores, single = (None, False) if unowned else (scores, single)
    sides = [side for side in (found.truth, found.predicted) if side is not None]
    if by_name and not single:
        # Some programs quote their NA, and then only the lack of a column shows that it is no class.
        sides = [side.remove_categories(side.categories.intersection(GAPS).difference(by_name)) for side in sides]
        sides, by_name, notes = _respell(sides, by_name, listed)
    else:
        sides, _, notes = _respell(sides, [], listed)
    notes += ["The score column was not used. To use it, say whose score it is with --positive."] * unowned
    labels = {label for side in sides for label in side.categories}
    _require_overlap(sides)
    if not (listed or by_name):
        _refuse_stray_text(sides[0])
    if scores is None or single:
        classes = listed or sort_names(labels | ({positive} if positive and len(labels) == 1 else set()))
    else:
        by_name = by_name or classes_by_position(set(sides[0].categories), scores.shape[1], listed)
        classes = listed or by_name
        if unscored := sorted((labels | set(classes)) - set(by_name)):
            raise InputError(
                f"There is no score column for {quote(unscored)}. Add one, or correct the label or --classes."
            )
        scores = scores if by_name == classes else scores[:, positions(classes, by_name)]
    check_class_count(len(classes))
    if len(classes) < 2:
        raise InputError(
            f"There must be at least two classes; found {quote(classes) or 'none'}. List them with --classes."
        )
    if positive is not None:
        position_of(positive, classes, "--positive")

    codes = [np.append(positions(list(side.categories), classes), -1).astype(np.int32)[side.codes] for side in sides]
    complete = np.minimum.reduce(codes) >= 0
    scores = None if scores is None else fill_single_gaps(scores)
    if scores is not None and (gaps := np.isnan(scores).any(axis=1) & complete).any():
        if found.predicted is None:
            complete &= ~gaps
        else:
            scores = None
            notes.append(f"The scores were not used, as {gaps.sum():,} rows lack some.")
    rows = np.flatnonzero(complete)
    if not len(rows):
        raise InputError("No row has both a true label and a prediction. Check the columns.")
    if len(rows) < len(complete):
        notes.append(f"Dropped {len(complete) - len(rows):,} of {len(complete):,} rows with a missing label or score.")
        scores = None if scores is None else scores[rows]
    probabilities = None
    if scores is not None:
        probabilities, note = to_probabilities(scores)
        notes += [note] if note else []
        if single and _owner_of_single_score(found, classes, positive) == 0:
            probabilities = np.ascontiguousarray(probabilities[:, ::-1])
    predicted = codes[1][rows] if len(codes) > 1 else np.asarray(probabilities).argmax(axis=1).astype(np.int32)
    return Matched(classes, rows, len(complete), _ids(found)[rows], codes[0][rows], predicted, probabilities, notes)


def _respell(
    sides: list[pd.Categorical], headers: list[str], listed: list[str] | None
) -> tuple[list[pd.Categorical], list[str], list[str]]:
    """Gives the labels and the score columns one name for each class, and says what it changed."""
    counts = [side.value_counts().to_dict() for side in sides]
    spelling = unify_spelling([*counts, dict.fromkeys(headers, 1)] if headers else counts, listed or headers)
    names, note = names_for_numbers(set(spelling.values()), listed) if listed else ({}, None)
    final = {label: names.get(name, name) for label, name in spelling.items()}
    renamed = []
    for side in sides:
        codes, categories = pd.factorize(np.array([final[label] for label in side.categories], object))
        renamed.append(pd.Categorical.from_codes(np.append(codes, -1)[side.codes], categories))
    return renamed, [final[name] for name in headers], describe_respelling(spelling) + ([note] if note else [])


def _require_overlap(sides: list[pd.Categorical]) -> None:
    if len(sides) == 2 and len(sides[0].categories) > 1 and not set(sides[0].categories) & set(sides[1].categories):
        raise InputError(
            f"The true labels ({quote(sides[0].categories, 4)}) and the predictions "
            f"({quote(sides[1].categories, 4)}) share no class. Name them alike, or check --truth and --predicted."
        )


def _refuse_stray_text(truth: pd.Categorical) -> None:
    """One word in a column of numbers is a row of units or totals."""
    words = [label for label in truth.categories if not label.lstrip("-").isdigit() or label == "-"]
    if len(words) == 1 and len(truth.categories) > 2 and (truth == words[0]).sum() == 1:
        raise InputError(f"The true labels are numbers, but one is {words[0]!r}. Remove that row, or pass --classes.")


def _owner_of_single_score(found: Found, classes: list[str], positive: str | None) -> int:
    if len(classes) != 2:
        raise InputError(f"One score column suits two classes, but there are {len(classes)}. Give a column for each.")
    owner = found.score_classes[0] if found.score_classes and found.score_classes[0] in classes else positive
    if owner is None:
        raise InputError(f"With one score column, say whose score it is: --positive and one of {quote(classes)}.")
    return classes.index(owner)


def _ids(found: Found) -> NDArray[np.object_]:
    """The first column that tells all items apart; else their row numbers, from 0."""
    for column in found.id_columns:
        texts = column.texts()
        if pc.count_distinct(texts).as_py() == len(texts):
            has_paths = pc.any(pc.match_substring_regex(texts, r"[/\\]")).as_py()
            return np.array(public_ids(texts.to_pylist()), object) if has_paths else texts.to_numpy(False)
    return np.array(list(map(str, range(len(found.truth)))), object)


def image_paths(found: Found, matched: Matched) -> NDArray[np.object_]:
    """For `--images`: each item's file, as the table names it."""
    columns = [c for c in found.id_columns if c.key in PATH_KEYS or has_image_suffix(c.texts()[0].as_py() or "")]
    if len(columns) != 1:
        raise InputError(f"--images needs one column of file names, and found {len(columns)}. Head just one 'path'.")
    return pc.replace_substring(pc.fill_null(columns[0].texts(), ""), "\\", "/").to_numpy(False)[matched.rows]
