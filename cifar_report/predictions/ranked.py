"""Top-k exports, in which a column is a rank and not a class; and cells that hold a whole list."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cifar_report.errors import InputError
from cifar_report.labels.classes import check_class_count
from cifar_report.labels.spelling import sort_names
from cifar_report.predictions.evidence import are_sorted, differ_within_rows, sample_labels, sample_rows, share_among
from cifar_report.predictions.score_columns import Scores, numbered_groups, stacked
from cifar_report.predictions.sheet import Sheet
from cifar_report.tables.reading import Column

_SCORE_LIST_KEY = re.compile(r"y?(prob|logit|score|softmax|output|pred|conf)|top\w*(prob|score|conf)")
_LABEL_LIST_KEY = re.compile(r"top|ind(ex|ices)|idx|label|class|target|y?true|actual")
_LIST = re.compile(r"\s*(tensor\(|array\()?\[.+\]", re.DOTALL)
_RANK_WORDS = re.compile(r"top|index|indices|idx|rank")
_LABEL_WORDS = re.compile(r"label|class|pred|guess|choice")


class Ranking(NamedTuple):
    first_choice: Column
    scores: Scores | None  # only if every class is ranked


def unpack_lists(sheet: Sheet) -> None:
    """A column with a list in each cell, as Python prints one, becomes a column for each place in the list."""
    sheet.columns = [part for column in sheet.columns for part in _unpacked(column)]


def _unpacked(column: Column) -> list[Column]:
    holds_scores = _SCORE_LIST_KEY.match(column.key)
    if not (holds_scores or _LABEL_LIST_KEY.match(column.key)) or not _LIST.match(str(column.cells[0].as_py())):
        return [column]
    inside = pc.replace_substring_regex(column.cells, r"(?s)^.*\[\s*|\s*\].*$", "")
    is_quoted = inside[0].as_py().startswith(("'", '"'))
    lists = pc.split_pattern_regex(pc.utf8_trim(inside, "'\""), r"""['"][,\s]+['"]""" if is_quoted else r"[,\s]+")
    lengths = pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
    if (lengths != lengths[0]).any():
        if not holds_scores:
            return [column]
        row = int(np.argmax(lengths != lengths[0])) + 1
        raise InputError(
            f"Data row {row} of {column.name!r} does not list {lengths[0]} scores as the first does. Mend it."
        )
    check_class_count(int(lengths[0]))
    if lengths[0] == 1:  # a lone score gets no number, which would name it for class 0
        return [Column(column.name, pc.list_element(lists, 0))] if holds_scores else [column]
    return [Column(f"{column.name}_{index}", pc.list_element(lists, index)) for index in range(lengths[0])]


def find_ranking(sheet: Sheet, known_labels: set[str]) -> Ranking | None:
    """Columns such as index_0, index_1 or top1, top2, which list each item's likeliest classes in turn."""
    groups = numbered_groups(sheet.columns)
    score_groups = [group for group in groups if _are_ranked_scores(group)]
    for group in groups:
        paired = next((scores for scores in score_groups if len(scores) == len(group)), None)
        if _are_ranks(group, known_labels, has_scores=paired is not None):
            break
    else:
        return None
    scores = None if paired is None else _by_class(group, paired)
    if scores is not None:
        sheet.use(*group[1:])
    elif paired is not None:
        sheet.say(f"The scores were not used, as they cover only each item's {len(paired)} likeliest classes.")
        sheet.use(*paired)
    return Ranking(group[0], scores)


def _are_ranked_scores(group: list[Column]) -> bool:
    are_numbers = all(column.numbers is not None for column in group)
    if not are_numbers or not any(column.has_fractions for column in group):
        return False
    rows = sample_rows(len(group[0].cells))
    return are_sorted(stacked([column.take(rows) for column in group]))


def _are_ranks(group: list[Column], known_labels: set[str], *, has_scores: bool) -> bool:
    is_named = _RANK_WORDS.search(group[0].key) is not None
    if not (is_named or _LABEL_WORDS.search(group[0].key)) or any(column.has_fractions for column in group):
        return False
    labels = np.column_stack([sample_labels(column) for column in group])
    labels = labels[labels[:, 0] != ""]
    if not len(labels) or not differ_within_rows(labels):
        return False
    if is_named or has_scores:
        return True
    could_be_one_hot = set(labels.flat) == {"0", "1"}
    return not could_be_one_hot and share_among(labels[:, 0], known_labels) > 0.5


def _by_class(ranks: list[Column], ranked_scores: list[Column]) -> Scores | None:
    coded = pc.dictionary_encode(pa.concat_arrays([column.texts() for column in ranks]))
    classes = coded.dictionary.to_pylist()
    if len(classes) != len(ranks):
        return None
    classes = sort_names(classes)
    columns = pc.fill_null(pc.index_in(coded.dictionary_decode(), pa.array(classes, pa.large_string())), 0).to_numpy()
    by_rank = stacked(ranked_scores)
    values = np.full(by_rank.shape, np.nan)
    np.put_along_axis(values, columns.reshape(len(ranks), -1).T, by_rank, axis=1)
    return Scores(values, classes, ranked_scores)
