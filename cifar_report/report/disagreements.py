"""The items on which the runs of a comparison disagree."""

from itertools import permutations
from typing import Any

import numpy as np

from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.selection import GRID, Rows, probability_of
from cifar_report.report.item_data import ItemData
from cifar_report.runs.run import Images

_MOST_ANSWERS = 300_000  # items times runs


class Disagreements:
    """For any two of the `shown` runs, the items that one gets right and the other wrong."""

    def __init__(self, comparison: Comparison, shown: list[int], images: Images | None) -> None:
        self._comparison, self._shown = comparison, shown
        self._surest_mistakes = {index: self._mistakes_of(index) for index in shown}
        first = comparison.runs[0]
        self.data = ItemData(first.test.ids, first.classes, self._ranked(), _MOST_ANSWERS // len(shown))
        self.data.add_pictures(images)

    def side(self, winner: int, loser: int) -> dict[str, Any]:
        rows, answers = self._rows(winner, loser), self._comparison.tests[loser]
        return {"total": len(rows), "cards": [self.data.card(answers, row) for row in rows[:GRID]]}

    def for_script(self) -> dict[str, Any]:
        comparison, shown = self._comparison, self._shown
        return {
            **self.data.for_script(),
            **self.data.columns(comparison.runs[0].test_items),
            "actual": comparison.tests[0].actual[self.data.listed].tolist(),
            "runs": [{"name": comparison.names[i], **self.data.answers(comparison.tests[i])} for i in shown],
            "totals": [[len(self._rows(winner, loser)) for loser in shown] for winner in shown],
        }

    def _mistakes_of(self, index: int) -> Rows:
        test = self._comparison.tests[index]
        rows = np.flatnonzero(~test.right)
        return rows[np.argsort(-probability_of(test, test.predicted)[rows], kind="stable")]

    def _rows(self, winner: int, loser: int) -> Rows:
        mistakes = self._surest_mistakes[loser]
        return mistakes[self._comparison.right[winner][mistakes]]

    def _ranked(self) -> Rows:
        """The pairs take turns, so that each list begins with pictures."""
        turns = np.full(len(self._comparison.right[0]), np.inf)
        for winner, loser in permutations(self._shown, 2):
            rows = self._rows(winner, loser)
            turns[rows] = np.minimum(turns[rows], np.arange(len(rows)))
        return np.argsort(turns, kind="stable")[: np.isfinite(turns).sum()]
