"""The page of `predict`: each image with its likeliest classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cifar_report.datasets.images import Pixels
from cifar_report.report.html import render
from cifar_report.report.pictures import Sheets, pack

_MOST_IMAGES = 1_000


def render_predicted(
    table: pd.DataFrame,
    top: list[list[tuple[str, float]]],
    title: str,
    thumbnails: Callable[[Any], Pixels] | None,
    fit: str,
) -> bytes:
    read = np.flatnonzero(table["problem"].isna())
    rows = read[:_MOST_IMAGES]
    sheets = pack(thumbnails(rows), np.arange(len(rows))) if thumbnails and len(rows) else Sheets()
    cards = [
        {"id": name, "top": best, "picture": sheets.place(place if place < sheets.count else -1)}
        for place, (name, best) in enumerate(zip(table["id"].iloc[rows], (top[row] for row in rows), strict=True))
    ]
    problems = table.loc[table["problem"].notna(), ["id", "problem"]].to_numpy().tolist()
    return render(
        "predicted.html", title=title, cards=cards, sheets=sheets, count=len(read), problems=problems, fit=fit
    )
