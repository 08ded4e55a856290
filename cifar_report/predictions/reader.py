"""Reads another program's predictions into a table of items and their answers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from cifar_report.predictions.answers import find_answers
from cifar_report.predictions.collecting import PredictionTable, collect
from cifar_report.predictions.columns import PREDICTED_KEYS, TRUTH_KEYS
from cifar_report.predictions.files import load_sheet, read_classes
from cifar_report.predictions.identity import image_paths
from cifar_report.predictions.matching import match
from cifar_report.predictions.pairing import check_order
from cifar_report.predictions.ranked import unpack_lists
from cifar_report.predictions.resampled import claim_resampling, fold_labels
from cifar_report.predictions.rows import only_held_out, without_summary_rows
from cifar_report.predictions.settling import settle
from cifar_report.predictions.truth import with_truth
from cifar_report.tables.reading import Column, key_of
from cifar_report.tables.roles import has_image_suffix

__all__ = ["PredictionTable", "read_predictions"]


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
    """Read any model's predictions, as docs/evaluate.md describes.

    Parameters
    ----------
    source : Path, DataFrame or array-like of shape (n,) or (n, classes)
        A text table or an .npy file; or, in memory, a table, predicted labels or scores.
    truth : str, Path or array-like, optional
        The true labels: a column's name, a file, or the labels themselves. By default their column is looked for.
    predicted, scores : str, optional
        The column of predicted labels; and the column of scores, or the prefix of several.
    classes : str, Path or sequence of str, optional
        The classes, in the order of score columns whose names do not tell.
    positive : str, optional
        Whose score a single column is, where nothing else shows it.
    encoding : str, optional
        Of the text files. By default UTF-8, or else a guess.
    with_paths : bool, default False
        Whether to find each item's image file too.

    Returns
    -------
    PredictionTable

    Examples
    --------
    >>> table = read_predictions([[0.9, 0.1], [0.4, 0.6]], truth=["cat", "cat"], classes=["cat", "dog"])
    >>> table.classes, table.answers.predicted.tolist()
    (['cat', 'dog'], [0, 1])
    """
    listed, about_classes = (None, []) if classes is None else read_classes(classes, encoding)
    chosen = [str(name) for name in (truth, predicted) if isinstance(name, str | Path)]
    keys = {*TRUTH_KEYS, *PREDICTED_KEYS, *map(key_of, chosen)} - {""}
    sheet = load_sheet(
        source,
        "the predictions",
        is_header=lambda cells: any(key_of(cell) in keys for cell in cells),
        is_data=lambda cells: _is_data(cells, source),
        classes=listed or (),
        encoding=encoding,
    )
    sheet.notices += about_classes

    sheet = without_summary_rows(sheet, chosen)
    row_count = len(sheet)
    unpack_lists(sheet)
    sheet = claim_resampling(sheet)
    sheet = with_truth(sheet, truth, predicted, listed or [], encoding)
    by_order = sheet.truth_is_apart and not sheet.is_joined
    sheet = only_held_out(sheet)
    paths = image_paths(sheet) if with_paths else None

    found = find_answers(sheet, predicted, scores, listed)
    matched = match(sheet, found, listed, positive)
    folds = fold_labels(sheet)
    settled = settle(sheet, found, matched, positive, None if folds is None else folds.codes)
    if by_order:
        check_order(sheet, matched.actual[settled.rows], settled.predicted)
    return collect(sheet, matched, settled, folds, paths, row_count)


def _is_data(cells: list[str], source: object) -> bool:
    """Whether a first row without a known heading is an item's. In a CSV file, a lone 0 may be pandas's header."""
    if len(cells) == 1 and isinstance(source, Path) and source.suffix.lower() != ".csv" and cells != ["x"]:
        return True
    return any(map(has_image_suffix, cells)) or Column("", pa.array(cells, pa.large_string())).has_fractions
