"""Turns the rows that were read into items, each once, with their answers and the user's other columns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.predictions.columns import listing
from cifar_report.predictions.counted import find_counts
from cifar_report.predictions.identity import identify
from cifar_report.predictions.matching import Matched
from cifar_report.predictions.record import Predictions, is_first
from cifar_report.predictions.resampled import choose_model, rows_by_fold
from cifar_report.predictions.rows import refuse_pooled_runs
from cifar_report.predictions.score_columns import numbered_groups
from cifar_report.predictions.settling import Settled
from cifar_report.predictions.sheet import Sheet
from cifar_report.progress import Notice
from cifar_report.tables.items import TEXT, ids_of, item_table
from cifar_report.tables.join import Rows, require_unique
from cifar_report.text import quote

_MOST_NUMERIC_COLUMNS = 30
_MOST_IN_A_FAMILY = 10  # more columns like x1, x2 are a model's inputs or features


@dataclass
class PredictionTable:
    items: pd.DataFrame  # all in the split "test", also those that have a true label but no answer
    answers: Predictions  # for the items that have one, each once
    has_ids: bool  # if not, the ids only number the rows
    rows: NDArray[np.intp]  # each answer's row in the source
    row_count: int  # of the source, before any was dropped
    notices: list[Notice]
    paths: NDArray[np.object_] | None = None  # each answer's image file, as the source names it
    resamples: dict[str, Predictions] = field(default_factory=dict)

    @property
    def classes(self) -> list[str]:
        return self.items["label"].cat.categories.tolist()


@dataclass
class _Layout:
    """Which rows make the items, and which of the settled answers are theirs."""

    ids: pa.Array  # for each item
    item_rows: Rows  # for each item, a row of the sheet
    answers: Rows  # for each item, its place among the settled answers, or -1
    resamples: dict[str, tuple[Rows, Rows]] = field(default_factory=dict)  # (items, their answers)


def collect(
    sheet: Sheet,
    matched: Matched,
    settled: Settled,
    folds: pd.Categorical | None,
    paths: NDArray[np.object_] | None,
    row_count: int,
) -> PredictionTable:
    """The result of `read_predictions`. `folds` and `paths` have a value for each row of the sheet."""
    ids, has_ids = identify(sheet, may_repeat=folds is not None)
    answer_of_row = np.full(len(sheet), -1)
    answer_of_row[settled.rows] = np.arange(len(settled.rows))
    labelled = np.flatnonzero(matched.actual >= 0)
    counts = find_counts(sheet, matched.actual, np.append(settled.predicted, -1)[answer_of_row])
    if counts is None and not has_ids:
        refuse_pooled_runs(sheet, matched.actual)
    if counts is not None:
        layout = _counted(sheet, labelled, counts[labelled], answer_of_row)
    elif folds is not None or sheet.is_from_r:
        layout = _resampled(sheet, ids, matched, settled, folds)
    else:
        if has_ids and not (sheet.ids and sheet.ids.is_unique):
            require_unique(ids.take(labelled).to_numpy(False), sheet.name)
        layout = _Layout(_at(ids, labelled), labelled, answer_of_row[labelled])

    actual = matched.actual[layout.item_rows]
    labels = pd.Categorical.from_codes(actual, pd.Index(matched.classes))
    items = item_table(layout.ids, labels, columns=_user_columns(sheet, layout.item_rows))
    items["split"] = items["split"].fillna("test")
    if folds is not None and layout.resamples:
        items = items.assign(fold=pd.array(folds[layout.item_rows], TEXT))
    public_ids = ids_of(items)

    def predictions(members: Rows, answers: Rows) -> Predictions:
        probabilities = settled.probabilities
        if probabilities is not None and not np.array_equal(answers, np.arange(len(probabilities))):
            probabilities = probabilities[answers]
        return Predictions(public_ids[members], actual[members], settled.predicted[answers], probabilities)

    answered = np.flatnonzero(layout.answers >= 0)
    unlabelled = matched.actual < 0
    weights = np.ones(len(sheet), np.intp) if counts is None else counts
    _report_dropped(sheet, weights[unlabelled].sum(), public_ids[layout.answers < 0], weights.sum())
    rows = layout.item_rows[answered]
    return PredictionTable(
        items=items,
        answers=predictions(answered, layout.answers[answered]),
        has_ids=has_ids and counts is None,
        rows=sheet.rows[rows],
        row_count=row_count,
        notices=_notices(sheet),
        paths=None if paths is None else paths[rows],
        resamples={name: predictions(*part) for name, part in layout.resamples.items()},
    )


def _counted(sheet: Sheet, labelled: Rows, counts: Rows, answer_of_row: Rows) -> _Layout:
    rows = np.repeat(labelled, counts)
    if not len(rows):
        raise InputError(f"Every count in {sheet.name} is 0. Check the column.")
    # Plain row numbers would let `compare` pair the items of two such tables, which nothing pairs.
    within_row = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    parts = (pc.cast(pa.array(numbers + 1), pa.string()) for numbers in (sheet.rows[rows], within_row))
    return _Layout(pc.binary_join_element_wise(*parts, "#"), rows, answer_of_row[rows])


def _resampled(
    sheet: Sheet, ids: pa.Array, matched: Matched, settled: Settled, folds: pd.Categorical | None
) -> _Layout:
    labelled = np.flatnonzero(matched.actual >= 0)
    texts = ids.to_numpy(False)
    item_of_row, item_ids = pd.factorize(texts[labelled])
    if sheet.is_from_r and all(map(str.isdecimal, item_ids)):  # in the data's order, whatever the file's
        item_of_row = pd.factorize(np.array([int(name) for name in item_ids])[item_of_row], sort=True)[0]
    item_rows = labelled[np.unique(item_of_row, return_index=True)[1]]
    if len(differing := labelled[matched.actual[labelled] != matched.actual[item_rows][item_of_row]]):
        raise InputError(
            f"In {sheet.name}, the id {quote(texts[differing], 3)} has different true labels in different rows. "
            "Give each item its own id."
        )
    items = item_of_row[np.searchsorted(labelled, settled.rows)]
    answers = Predictions(items, matched.actual[settled.rows], settled.predicted, settled.probabilities)
    fold_of = np.zeros(len(items), np.intp) if folds is None else folds.codes[settled.rows].astype(np.intp)
    kept = choose_model(sheet, settled.rows, answers, fold_of) if sheet.is_from_r else np.arange(len(items))
    kept = kept[np.argsort(items[kept], kind="stable")]

    parts = {fold: kept[places] for fold, places in rows_by_fold(fold_of[kept]).items()}
    for part in parts.values():
        require_unique(texts[settled.rows[part]], sheet.name)
    in_fold_order = np.concatenate(list(parts.values()))
    first = in_fold_order[is_first(items[in_fold_order])]
    answer_of_item = np.full(len(item_rows), -1)
    answer_of_item[items[first]] = first
    item_rows = np.where(answer_of_item >= 0, settled.rows[answer_of_item], item_rows)
    layout = _Layout(ids.take(item_rows), item_rows, answer_of_item)
    # One resample is a hold-out, and leave-one-out's are too small to have statistics of their own.
    if folds is not None and 1 < len(parts) < len(kept):
        layout.resamples = {folds.categories[fold]: (items[part], part) for fold, part in parts.items()}
    if len(kept) > len(first):
        sheet.say(
            f"The {len(kept):,} predictions are for {len(first):,} items, in {len(parts):,} resamples. "
            "Each item counts once, as the first resample that held it out predicted it."
        )
    return layout


def _user_columns(sheet: Sheet, rows: Rows) -> dict[str, pa.Array]:
    """The columns without a role, as text. Where the truth's file has one of the same name, it wins."""
    named = [column for column in sheet.spare_columns if column.name]
    in_families = {c for group in numbered_groups(named) if len(group) > _MOST_IN_A_FAMILY for c in group}
    numeric = [column for column in named if column not in in_families and column.numbers is not None]
    left_out = in_families | set(numeric[_MOST_NUMERIC_COLUMNS:])
    return {column.name: _at(column.texts(), rows) for column in named if column not in left_out}


def _at(texts: pa.Array, rows: Rows) -> pa.Array:
    return texts if np.array_equal(rows, np.arange(len(texts))) else texts.take(rows)


def _report_dropped(sheet: Sheet, unlabelled: int, unanswered: NDArray[np.object_], total: int) -> None:
    reasons = []
    if unlabelled:
        reasons.append(f"{unlabelled:,} without a true label")
    if len(unanswered):
        reasons.append(f"{len(unanswered):,} without a prediction ({quote(unanswered, 3)})")
    if reasons:
        sheet.warn(f"Dropped {unlabelled + len(unanswered):,} of {total:,} rows: {', and '.join(reasons)}.")


def _notices(sheet: Sheet) -> list[Notice]:
    summary = [f"Took {'; '.join(sheet.roles)}."] if sheet.roles else []
    if unused := sheet.spare_columns:
        count = f" ({len(unused):,} columns)" if len(unused) > 20 else ""
        summary.append(f"Not used in the statistics: {listing(unused)}{count}.")
    return [*map(Notice, summary), *sheet.notices]
