"""The heat maps and the nearest training images, as scripts/why.js takes them."""

import base64
from typing import Any

import numpy as np

from cifar_report.report.item_data import ItemData
from cifar_report.report.pictures import Sheets, pack
from cifar_report.runs.run import Run
from cifar_report.tables.items import ids_of


def neighbour_sheets(run: Run) -> Sheets:
    if run.images is None or run.images.neighbour_images is None:
        return Sheets()
    return pack(run.images.neighbour_images, np.arange(len(run.images.neighbour_images)))


def why_data(run: Run, data: ItemData, sheets: Sheets) -> dict[str, Any] | None:
    images, about = run.images, run.info.explanations
    if about is None or images is None or images.explained_rows is None:
        return None
    assert images.neighbours is not None and images.neighbour_rows is not None
    is_pictured = data.picture[images.explained_rows] >= 0
    rows = images.explained_rows[is_pictured]
    nearest = [[number for number in row if number >= 0] for row in images.neighbours[is_pictured].tolist()]
    maps = {}
    if images.heat_maps is not None:
        maps = data.by_place(
            rows, [base64.b64encode(cells.tobytes()).decode() for cells in images.heat_maps[is_pictured]]
        )
    neighbours = run.items.iloc[images.neighbour_rows]
    return {
        "method": about.heat_maps,
        "searched": None if about.searched_all else about.searched,
        "byFold": run.is_out_of_fold,
        "maps": maps,
        "nearest": data.by_place(rows, nearest),
        "ids": ids_of(neighbours).tolist(),
        "labels": neighbours["label"].tolist(),
        "sheets": sheets.uris,
        "sheetColumns": sheets.columns,
    }
