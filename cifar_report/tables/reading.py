"""Reads delimited text as people save it: any usual separator, a title above the header, empty rows."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.progress import Notice
from cifar_report.tables.decoding import read_text
from cifar_report.tables.separators import is_full, sniff, without_padding
from cifar_report.tables.spreadsheet import unguard

MAX_ROWS = 10_000_000

GAPS = ("NA", "N/A", "n/a", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "<NA>", "NaN", "nan")
_SAMPLE_CHARACTERS = 2**20


@dataclass(eq=False)
class Column:
    name: str
    cells: pa.Array  # text, null for an unquoted NA; or numbers, from a table in memory
    levels: list[str] | None = None  # a factor's, in their order

    @cached_property
    def key(self) -> str:
        return key_of(self.name)

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """None unless every cell is a number or a gap."""
        return None if _to_numbers(self.cells[:50]) is None else _to_numbers(self.cells)

    @cached_property
    def has_fractions(self) -> bool:
        if self.numbers is None:
            return False
        return any((np.floor(numbers) < numbers).any() for numbers in (self.numbers[:50], self.numbers))

    @cached_property
    def coded(self) -> pa.DictionaryArray:
        """The texts, numbered in the order in which they first appear."""
        raw = pc.dictionary_encode(self.cells)
        cleaned = pc.dictionary_encode(Column(self.name, raw.dictionary).texts())
        return cleaned.take(raw.indices)

    @cached_property
    def is_unique(self) -> bool:
        first_cells = Column(self.name, self.cells[:200])
        return all(len(pc.unique(column.texts())) == len(column.cells) for column in (first_cells, self))

    def take(self, rows: Any) -> "Column":
        return Column(self.name, self.cells.take(rows), self.levels)

    def first_text(self) -> str:
        """A cell that is not a number."""
        cells = self.cells
        while len(cells) > 1:
            half = len(cells) // 2
            cells = cells[:half] if _to_numbers(cells[:half]) is None else cells[half:]
        return cells[0].as_py()

    def texts(self) -> pa.Array:
        """The cells without spaces around them. An empty one is null."""
        return self._texts

    @cached_property
    def _texts(self) -> pa.Array:
        trimmed = pc.utf8_trim_whitespace(pc.cast(self.cells, pa.large_string()))
        is_empty = pc.equal(trimmed, "")
        return unguard(pc.if_else(is_empty, None, trimmed) if is_empty.true_count else trimmed)


def key_of(name: str) -> str:
    """A name without its case and punctuation, so that y_true, Y.True and "y true" are one."""
    return re.sub(r"[\W_]+", "", name.casefold())


class Table(NamedTuple):
    columns: list[Column]
    notices: list[Notice]


def read_table(
    path: Path,
    is_header: Callable[[list[str]], bool],
    is_data: Callable[[list[str]], bool],
    real_names: Collection[str] = (),
    encoding: str | None = None,
) -> Table:
    """Read a delimited text file, with every cell as text.

    Parameters
    ----------
    path : Path
    is_header, is_data : callable
        Tests of a row's cells. The first row that `is_header` names the columns; failing that, the first full row
        does, unless it `is_data`. Columns without a header are named "".
    real_names : collection of str, optional
        Labels that only look like gaps, such as a class named NA.
    encoding : str, optional
        As for `read_text`.

    Returns
    -------
    Table
        The `columns`, and `notices` for the user.
    """
    text, notices = read_text(path, encoding)
    separator, rows, width = sniff(text[:_SAMPLE_CHARACTERS])
    if (separator == " " or width == 1) and (unpadded := without_padding(text)) is not None:
        text = unpadded
        separator, rows, width = sniff(text[:_SAMPLE_CHARACTERS])
    if not rows:
        raise InputError(f"{path} has no rows. Check that it was saved.")
    full = [row for row in rows if is_full(row.cells, width)] or rows
    header = next((row for row in full[:20] if is_header(row.cells)), None)
    first = header or next((row for row in full if len(row.cells) == width), full[0])
    if header is None and not is_data(first.cells):
        header = first = next(row for row in full if len(row.cells) in (width, width - 1) or row is first)
    names = list(header.cells) if header else [""] * width
    if len(names) == width - 1:  # R's write.table has no header for its row names; a trailing separator has none
        trailing = not any(row.cells[-1] for row in rows if len(row.cells) == width)
        names.insert(len(names) if trailing else 0, "")
    names = (names + [""] * width)[:width]
    named = {*real_names, *(name.rpartition("_")[2] for name in names)}
    gaps = [gap for gap in GAPS if gap not in named]
    body = _parse(path, text, header.end if header else first.start, separator, width, gaps)
    if header and len(body[0]):  # files that were joined end to end repeat their header
        repeats = [pc.equal(cells, name) for cells, name in zip(body, names, strict=True) if name][:3]
        body = _without(body, pc.fill_null(reduce(pc.and_, repeats), False)) if len(repeats) > 1 else body
    if not len(body[0]):
        raise InputError(f"{path} has a header but no rows. Check that it was saved whole.")
    check_rows(len(body[0]), path)
    columns = map(Column, unguard(pa.array(names)).to_pylist(), body)
    filled = [column for column in columns if column.name or column.texts().null_count < len(column.cells)]
    if not filled:
        raise InputError(f"{path} has only gaps. Check that it was saved whole.")
    return Table(filled, notices)


def check_rows(count: int, path: Path | str) -> None:
    if count > MAX_ROWS:
        raise InputError(
            f"{path} has {count:,} rows, and the limit is {MAX_ROWS:,}. Use a sample, or the metrics library."
        )


def _parse(path: Path, text: str, start: int, separator: str, width: int, gaps: list[str]) -> list[pa.Array]:
    names, ragged = [str(index) for index in range(width)], []

    def on_ragged(row: Any) -> str:
        if not row.text.strip(separator + ' \t"\x1a') or row.text.startswith(("#", "```")):
            return "skip"
        ragged.append(row)
        return "error"

    if separator != " " and f"{separator} " in text[start:_SAMPLE_CHARACTERS]:  # typed by hand: a, "b", NA
        text = text[:start] + re.sub(rf'("[^"]*")| *({re.escape(separator)}) *', r"\1\2", text[start:])
    skipped = len(text[:start].encode(errors="replace"))
    body = memoryview(text.encode(errors="replace"))[skipped:]  # without another copy of a large file
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=gaps,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} is not a table ({error}). Save it as CSV.") from error
        row = ragged[0]
        raise InputError(
            f"In {path}, data row {row.number} has {row.actual_columns} cells where the others have {width}: "
            f"{row.text[:60]!r}. Mend or remove that row."
        ) from error
    columns = [column.combine_chunks() for column in table.columns]
    blank = reduce(pc.and_, (pc.fill_null(pc.equal(cells, ""), False) for cells in columns))
    return _without(columns, blank)


def _without(columns: list[pa.Array], unwanted: pa.Array) -> list[pa.Array]:
    return [cells.filter(pc.invert(unwanted)) for cells in columns] if unwanted.true_count else columns


def _to_numbers(cells: pa.Array) -> NDArray[np.float64] | None:
    try:
        return pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        pass
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, pa.array(["", *GAPS], cells.type)), None, cells)
    scale = np.where(pc.fill_null(pc.ends_with(cells, "%"), False), 0.01, 1)
    cells = pc.replace_substring(pc.replace_substring(pc.utf8_rtrim(cells, "% \xa0"), ",", "."), "−", "-")
    try:
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False) * scale
    except pa.ArrowInvalid:
        return None
