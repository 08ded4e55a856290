"""The test items as the page shows them: cards in the grids, and the data behind the heatmap's cells."""

from typing import Any

import numpy as np

from cifar_report.analysis.selection import GRID, Selection
from cifar_report.predictions.record import Predictions
from cifar_report.report.pictures import Sheets, pack
from cifar_report.runs.run import Run

IMAGES_A_CELL = 60
MOST_ITEMS = 100_000
_MOST_ID_BYTES = 2_000_000


def card_of(test: Predictions, classes: list[str], row: int, picture: Any, *, hidden: bool = False) -> dict[str, Any]:
    return {
        "id": test.ids[row],
        "label": int(test.actual[row]),
        "actual": classes[test.actual[row]],
        "predicted": classes[test.predicted[row]],
        "right": test.actual[row] == test.predicted[row],
        "confidence": None if test.probabilities is None else float(test.probabilities[row, test.predicted[row]]),
        "picture": picture,
        "hidden": hidden,
    }


class Items:
    def __init__(self, run: Run) -> None:
        self._run, self.selection = run, Selection(run.test, len(run.classes))
        ranked = self.selection.ranked
        id_bytes = np.cumsum([len(name.encode(errors="replace")) for name in run.test.ids[ranked[:MOST_ITEMS]]])
        self.listed = np.sort(ranked[: max(1, int(np.searchsorted(id_bytes, _MOST_ID_BYTES)))])
        self._picture = np.full(len(ranked), -1)
        self.sheets = Sheets()
        if run.images is not None:
            stored = np.full(len(ranked), -1)
            stored[run.images.test_rows] = np.arange(len(run.images.test_rows))
            wanted = self.selection.turns < IMAGES_A_CELL
            wanted[np.concatenate(list(self.selection.grids.values()))] = True
            rows = ranked[(wanted & (stored >= 0))[ranked]]
            self.sheets = pack(run.images.test, stored[rows])
            self._picture[rows[: self.sheets.count]] = np.arange(self.sheets.count)

    def card(self, row: int, *, hidden: bool = False) -> dict[str, Any]:
        return card_of(
            self._run.test, self._run.classes, row, self.sheets.place(int(self._picture[row])), hidden=hidden
        )

    def grids(self) -> dict[str, list[dict[str, Any]]]:
        return {
            name: [self.card(row, hidden=place >= GRID) for place, row in enumerate(rows)]
            for name, rows in self.selection.grids.items()
            if len(rows) and (name != "sample" or self.sheets.count)
        }

    def examples(self, actual: int, predicted: int, count: int) -> list[dict[str, Any]]:
        """The surest items of a cell that have a picture."""
        pictured = np.flatnonzero(self._picture >= 0)
        rows = pictured[self.selection.cells[pictured] == actual * len(self._run.classes) + predicted]
        return [self.card(row) for row in rows[np.argsort(self.selection.turns[rows])][:count]]

    def for_script(self) -> dict[str, Any]:
        """Column by column, which is compact. Probabilities are in ten-thousandths."""
        test, rows = self._run.test, self.listed
        cells, totals = np.unique(self.selection.cells, return_counts=True)
        content = {
            "classes": self._run.classes,
            "ids": test.ids[rows].tolist(),
            "cells": self.selection.cells[rows].tolist(),
            "pictures": {
                int(place): int(self._picture[rows[place]]) for place in np.flatnonzero(self._picture[rows] >= 0)
            },
            "columns": self.sheets.columns,
        }
        if len(rows) < len(test.ids):
            listed = np.isin(cells, content["cells"])
            content["totals"] = dict(zip(cells[listed].tolist(), totals[listed].tolist(), strict=True))
        if test.probabilities is not None:
            for name, values in (
                ("confidence", self.selection.confidence),
                ("truth", self.selection.truth_probability),
            ):
                content[name] = np.rint(values[rows].astype(np.float64) * 1e4).astype(int).tolist()
        return content
