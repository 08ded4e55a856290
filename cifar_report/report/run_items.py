"""The test items of one run's report: its grids, and the data behind the heatmap's cells."""

from typing import Any

import numpy as np
import pandas as pd

from cifar_report.analysis.alike_mistakes import alike_rows
from cifar_report.analysis.selection import GRID, Selection
from cifar_report.analysis.slices import slice_rows
from cifar_report.report.item_data import ItemData, millionths, top_scores
from cifar_report.report.why_data import neighbour_sheets, why_data
from cifar_report.runs.run import Run

RIGHT_IMAGES_A_CELL = 60
_TOP_SCORES = 3


class RunItems:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._selection = selection = Selection(run.test, len(run.classes))
        self._lists = {"alike": alike_rows(run)} | selection.lists
        explained = [] if run.images is None or run.images.explained_rows is None else [run.images.explained_rows]
        ranked = pd.unique(np.concatenate([self._lists["alike"], *explained, selection.ranked]))
        self.data = ItemData(run.test.ids, run.classes, ranked)
        self._neighbours = neighbour_sheets(run)
        wanted = ~run.test.right | (selection.turns < RIGHT_IMAGES_A_CELL) | selection.is_in_a_grid
        self.data.add_pictures(run.images, wanted, self._neighbours)
        self.slices = {
            f"{column}={value}": rows
            for column in run.info.settings.by or ()
            for value, rows in slice_rows(run.test_items, column).items()
        }

    def grids(self) -> dict[str, dict[str, Any]]:
        """Each grid's total, and its first cards."""
        return {
            name: {"total": len(rows), "cards": [self.data.card(self._run.test, row) for row in rows[:GRID]]}
            for name, rows in self._lists.items()
            if len(rows) and (name != "sample" or self.data.sheets.count)
        }

    def examples(self, actual: int, predicted: int, count: int) -> list[dict[str, Any]]:
        """The surest items of a cell that have a picture."""
        pictured = np.flatnonzero(self.data.picture >= 0)
        rows = pictured[self._selection.cells[pictured] == actual * len(self._run.classes) + predicted]
        surest = rows[np.argsort(self._selection.turns[rows])][:count]
        return [self.data.card(self._run.test, row) for row in surest]

    def for_script(self) -> dict[str, Any]:
        run, data, lists = self._run, self.data, self._lists
        content = data.for_script() | data.columns(run.test_items)
        answers = data.answers(run.test)
        if run.test.probabilities is not None:
            rows = data.detailed
            wrong = data.listed[~run.test.right[data.listed]]
            answers["top"] = data.by_place(rows, top_scores(run.test.probabilities[rows], _TOP_SCORES))
            answers["truth"] = data.by_place(wrong, millionths(self._selection.truth_probability[wrong]))
        content |= {
            "actual": run.test.actual[data.listed].tolist(),
            "answers": answers,
            "sample": data.places(lists["sample"][:GRID]),
            "slices": {name: data.places(rows) for name, rows in self.slices.items()},
            "alike": data.places(lists["alike"]),
            "why": why_data(run, data, self._neighbours),
            "seen": run.info.settings.network_input,
        }
        if len(data.listed) < len(run.test.ids):
            content["totals"] = self._totals()
        return content

    def _totals(self) -> dict[str, Any]:
        """For a page that lists only some items: each grid's total by class, and that of each cell with any listed."""
        actual, all_cells = self._run.test.actual, self._selection.cells
        cells, counts = np.unique(all_cells, return_counts=True)
        is_listed = np.isin(cells, all_cells[self.data.listed])
        totals = {
            name: np.bincount(actual[rows], minlength=len(self._run.classes)).tolist()
            for name, rows in self._lists.items()
        }
        return {**totals, "cells": dict(zip(cells[is_listed].tolist(), counts[is_listed].tolist(), strict=True))}
