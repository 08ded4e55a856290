"""The rows of a source while they are being read: its columns, and what is known of them so far."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cifar_report.progress import Notice
from cifar_report.tables.join import Rows
from cifar_report.tables.reading import Column
from cifar_report.text import quote


@dataclass
class Sheet:
    """A column leaves `columns` once it has a role, so those that remain were not used."""

    name: str  # for messages
    columns: list[Column]
    rows: Rows  # each row's place in the source; -1 for an item that only the truth has
    notices: list[Notice] = field(default_factory=list)
    matrix: NDArray[Any] | None = None  # (rows, classes), where the source is an array
    is_series: bool = False
    is_ours: bool = False  # it begins as a run folder's predictions.csv does
    truth: Column | None = None
    truth_was_chosen: bool = False  # the user named its column
    truth_is_apart: bool = False  # it came from a file or an array of its own
    beside_truth: list[Column] = field(default_factory=list)  # that file's other columns
    is_joined: bool = False  # by id, with that file
    ids: Column | None = None
    folds: Column | None = None  # the name of each row's resample
    is_from_r: bool = False  # it has caret's or tidymodels' layout, in which spare columns may be tuning values
    roles: list[str] = field(default_factory=list)  # which columns were used, in words

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Rows) -> "Sheet":
        """Some of the rows. -1 stands for an empty one."""
        is_empty = rows < 0
        matrix = None if self.matrix is None else self.matrix[rows]
        if matrix is not None and is_empty.any():
            matrix = np.where(is_empty[:, None], np.nan, matrix)
        indices = pa.array(rows, mask=is_empty)
        columns = {column: column.take(indices) for column in self.columns}
        return replace(
            self,
            columns=list(columns.values()),
            rows=np.where(is_empty, -1, self.rows[rows]),
            matrix=matrix,
            truth=self.truth and self.truth.take(indices),
            beside_truth=[column.take(indices) for column in self.beside_truth],
            ids=self.ids and (columns.get(self.ids) or self.ids.take(indices)),
            folds=self.folds and self.folds.take(indices),
        )

    @property
    def spare_columns(self) -> list[Column]:
        return [*self.columns, *self.beside_truth]

    @property
    def bare_column(self) -> Column | None:
        """The values, if the source is a mere list of them, or a Series with its index."""
        unnamed = [column for column in self.columns if not column.name]
        return unnamed[0] if unnamed and (self.is_series or len(self.columns) == 1) else None

    def use(self, *columns: Column, role: str | None = None) -> None:
        used = set(columns)
        self.columns = [column for column in self.columns if column not in used]
        self.beside_truth = [column for column in self.beside_truth if column not in used]
        if role and (names := [column.name for column in columns if column.name]):
            self.roles.append(f"{role} from {quote(names, 20)}")

    def say(self, text: str) -> None:
        self.notices.append(Notice(text))

    def warn(self, text: str) -> None:
        self.notices.append(Notice(text, is_warning=True))
