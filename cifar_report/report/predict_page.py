"""The page of `predict`: each image with its likeliest classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.analysis.selection import Rows
from cifar_report.datasets.images import Pixels
from cifar_report.report.html import csv_uri, render
from cifar_report.report.item_data import ItemData, millionths, shown_share
from cifar_report.runs.run import Images
from cifar_report.runs.schema import NetworkInput

MOST_IMAGES = 1_000
_FIRST_CARDS = 60
_MOST_PROBLEMS = 1_000
_MARKS = ("unsure", "unfamiliar")


def render_predicted(
    table: pd.DataFrame,
    top: list[list[tuple[str, float]]],
    title: str,
    thumbnails: Callable[[Any], Pixels] | None,
    fit: str,
    seen: NetworkInput | None = None,
) -> bytes:
    read = np.flatnonzero(table["problem"].isna())
    ids, confidence = table["id"].to_numpy(object), table["confidence"].to_numpy(float)
    classes, predicted = list(table["predicted"].cat.categories), table["predicted"].cat.codes.to_numpy()
    marks = {name: table[name].to_numpy(bool, na_value=False) for name in _MARKS if name in table}
    surest = read[np.argsort(-confidence[read], kind="stable")]
    data = ItemData(ids, classes, _ranked(read, surest, marks))
    if thumbnails and len(read):
        rows = np.sort(data.ranked[:MOST_IMAGES])
        data.add_pictures(Images(rows, thumbnails(rows)))
    # Where not all have a picture, the page opens on those that a person should check.
    is_in_file_order = len(read) <= (data.sheets.count or MOST_IMAGES)
    cards = [
        {
            "id": ids[row],
            "top": [(name, shown_share(probability)) for name, probability in top[row]],
            "marks": [name for name, is_marked in marks.items() if is_marked[row]],
            "picture": data.sheets.place(int(data.picture[row])),
        }
        for row in (read if is_in_file_order else surest[::-1][:_FIRST_CARDS])
    ]
    content = data.for_script() | {
        "answers": {
            "predicted": predicted[data.listed].tolist(),
            "confidence": millionths(confidence[data.listed]),
            "surest": data.places(surest),
            "top": _top_scores(data, top, classes),
            "marks": {name: data.places(np.flatnonzero(is_marked)) for name, is_marked in marks.items()},
        },
        "total": len(read),
        "seen": seen,
    }
    problems = table.loc[table["problem"].notna(), ["id", "problem"]]
    return render(
        "predicted.html",
        scripts=("predicted",),
        title=title,
        fit=fit,
        count=len(read),
        class_counts=table["predicted"].value_counts(sort=False).to_dict(),
        mark_counts={name: int(is_marked[read].sum()) for name, is_marked in marks.items()},
        is_in_file_order=is_in_file_order,
        cards=cards,
        content=content,
        sheets=data.sheets,
        problem_count=len(problems),
        problems=problems.head(_MOST_PROBLEMS),
        downloads={"unread": csv_uri(problems.head(_MOST_PROBLEMS))},
    )


def _ranked(read: Rows, surest: Rows, marks: dict[str, NDArray[np.bool_]]) -> Rows:
    """The start of each order that the page offers, then the marked images, then the least sure."""
    least_sure = surest[::-1]
    marked = [least_sure[is_marked[least_sure]] for is_marked in marks.values()]
    starts = [rows[:_FIRST_CARDS] for rows in (least_sure, *marked, surest, read)]
    return pd.unique(np.concatenate([*starts, *marked, least_sure]))


def _top_scores(data: ItemData, top: list[list[tuple[str, float]]], classes: list[str]) -> dict[int, Any]:
    rows = np.sort(data.ranked[:MOST_IMAGES])
    code_of = {name: code for code, name in enumerate(classes)}
    scores = []
    for row in rows:
        codes = [code_of[name] for name, _ in top[row]]
        shares = millionths([probability for _, probability in top[row]])
        scores.append([number for pair in zip(codes, shares, strict=True) for number in pair])
    return data.by_place(rows, scores)
