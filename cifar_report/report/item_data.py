"""The items that a page lists: as data for its script, and as the first cards, which show without it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cifar_report.analysis.selection import Rows, probability_of
from cifar_report.predictions.record import Predictions
from cifar_report.report.pictures import Sheets, pack
from cifar_report.runs.run import Images
from cifar_report.tables.items import given_name
from cifar_report.tables.spreadsheet import guard

MOST_ITEMS = 100_000
_MOST_ID_BYTES = 2_000_000
_DETAILED = 2_000  # items with their top scores and columns, besides all that have a picture
_MOST_COLUMN_BYTES = 1_000_000
_LONGEST_VALUE = 200


class ItemData:
    """The first of the `ranked` rows that fit a page. In the script's data, an item goes by its place in `listed`."""

    def __init__(self, ids: NDArray[Any], classes: Sequence[str], ranked: Rows, most: int | None = None) -> None:
        self._ids, self._classes = ids, list(classes)
        candidates = ranked[: min(MOST_ITEMS, most or MOST_ITEMS)]
        id_bytes = np.cumsum([len(name.encode(errors="replace")) for name in ids[candidates]])
        self.ranked = candidates[: max(1, int(np.searchsorted(id_bytes, _MOST_ID_BYTES)))]
        self.listed = np.sort(self.ranked)
        self._place = np.full(len(ids), -1)
        self._place[self.listed] = np.arange(len(self.listed))
        self.picture = np.full(len(ids), -1)
        self.sheets = Sheets()

    def add_pictures(
        self, images: Images | None, wanted: NDArray[np.bool_] | None = None, beside: Sheets | None = None
    ) -> None:
        """As many as fit, in the order of their rank."""
        if images is None:
            return
        stored = np.full(len(self._ids), -1)
        stored[images.test_rows] = np.arange(len(images.test_rows))
        is_available = stored >= 0 if wanted is None else (stored >= 0) & wanted
        rows = self.ranked[is_available[self.ranked]]
        self.sheets = pack(images.test, stored[rows], beside)
        self.picture[rows[: self.sheets.count]] = np.arange(self.sheets.count)

    @property
    def detailed(self) -> Rows:
        return np.union1d(self.ranked[:_DETAILED], np.flatnonzero(self.picture >= 0))

    def places(self, rows: Rows) -> list[int]:
        """Of those rows that are listed."""
        places = self._place[rows]
        return places[places >= 0].tolist()

    def by_place(self, rows: Rows, values: Sequence[Any]) -> dict[int, Any]:
        return dict(zip(self.places(rows), values, strict=True))

    def card(self, test: Predictions, row: int) -> dict[str, Any]:
        actual, predicted = test.actual[row], test.predicted[row]
        return {
            "id": self._ids[row],
            "place": int(self._place[row]),
            "actual": self._classes[actual],
            "predicted": self._classes[predicted],
            "right": actual == predicted,
            "confidence": None if test.probabilities is None else shown_share(test.probabilities[row, predicted]),
            "picture": self.sheets.place(int(self.picture[row])),
        }

    def answers(self, test: Predictions) -> dict[str, Any]:
        """One model's answers for the listed items, and their places with the surest first."""
        confidence = probability_of(test, test.predicted)[self.listed]
        answers = {"predicted": test.predicted[self.listed].tolist()}
        if test.probabilities is not None:
            answers["surest"] = np.argsort(-confidence, kind="stable").tolist()
            answers["confidence"] = millionths(confidence)
        return answers

    def columns(self, items: pd.DataFrame) -> dict[str, Any]:
        """The other columns of the detailed items, as far as there is room. `items` has a row for each id."""
        rows = self.detailed
        table = items.drop(columns=["id", "label", "split"]).iloc[rows].dropna(axis=1, how="all")
        columns, room = {}, _MOST_COLUMN_BYTES
        for name, values in table.items():
            texts = values.fillna("").astype(str).str.slice(stop=_LONGEST_VALUE)
            room -= texts.str.len().sum() + 10 * len(rows)
            if room >= 0:
                columns[given_name(str(name))] = self.by_place(rows, texts.tolist())
        return {"columns": list(columns.items()), "moreColumns": len(table.columns) - len(columns)}

    def for_script(self) -> dict[str, Any]:
        """What every page's script gets. It goes column by column, which is compact."""
        pictured = np.flatnonzero(self.picture >= 0)
        return {
            "classes": _texts(self._classes),
            "ids": _texts(self._ids[self.listed].tolist()),
            "pictures": self.by_place(pictured, self.picture[pictured].tolist()),
            "sheetColumns": self.sheets.columns,
        }


def millionths(probabilities: Any) -> list[Any]:
    """Whole numbers which, rounded half up to a tenth of a percent, give just what the probabilities themselves do."""
    exact = np.asarray(probabilities, np.float64)
    shown = 1000 * np.rint(exact * 1000)
    return np.clip(np.rint(exact * 1e6), shown - 500, shown + 499).astype(int).tolist()


def shown_share(probability: Any) -> float:
    """To a tenth of a percent, as the script rounds it."""
    return float(np.rint(np.float64(probability) * 1000) / 1000)


def top_scores(probabilities: NDArray[Any], count: int) -> list[list[int]]:
    """For each row, its likeliest classes as class, millionths, class, millionths and so on."""
    left, rows, columns = probabilities.copy(), np.arange(len(probabilities)), []
    for _ in range(min(count, probabilities.shape[1])):
        best = left.argmax(axis=1)
        columns += [best.tolist(), millionths(left[rows, best])]
        left[rows, best] = -1
    return [list(row) for row in zip(*columns, strict=True)]


def _texts(texts: list[str]) -> Mapping[str, Any]:
    """With the places of those that a downloaded table must guard from a spreadsheet."""
    array = pa.array(texts, pa.large_string())
    is_guarded = guard(array).to_numpy(zero_copy_only=False) != np.array(texts, object)
    return {"texts": texts, "guarded": np.flatnonzero(is_guarded).tolist()}
