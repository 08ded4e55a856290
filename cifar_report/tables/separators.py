"""Finds what separates the cells of a text table, from its first rows."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

_SEPARATORS = "\t;|, "  # by preference: commas and spaces also turn up inside cells
_SAMPLE_ROWS = 200


@dataclass
class Row:
    cells: list[str]
    start: int
    end: int


def is_full(cells: list[str], width: int) -> bool:
    """A row with one cell filled is a title, unless it heads a single column behind an index."""
    behind_index = len(cells) == width == 2 and not cells[0]
    return behind_index or (len(cells) >= width - 1 and sum(map(bool, cells)) >= min(2, width))


def sniff(sample: str) -> tuple[str, list[Row], int]:
    """The separator that gives most rows one width, the first rows, and that width."""
    candidates: list[tuple[bool, int, int, str, list[Row], int]] = []
    for separator in _SEPARATORS:
        rows = _first_rows(sample, separator)
        widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
        width, agreeing = widths.most_common(1)[0] if widths else (1, 0)
        if agreeing * 2 >= len(rows) or (agreeing > 1 and len(rows[-1].cells) == width):
            # A space is a last resort, since titles have spaces too.
            candidates.append(
                (separator != " ", agreeing + (separator == ";"), -len(candidates), separator, rows, width)
            )
    return max(candidates)[3:] if candidates else (",", _first_rows(sample, ","), 1)


def without_padding(text: str) -> str | None:
    """Columns that were lined up with spaces, with one space between them. None if the spaces are empty cells."""
    if not any(padding in text for padding in ("  ", " \n", " \r", "\n ")):
        return None
    single_spaced = re.sub(r'("[^"]*")| +( )', r"\1\2", text)
    unpadded = "\n".join(line.strip(" ") for line in single_spaced.splitlines())
    return unpadded if _lines_of_one_width(unpadded) >= _lines_of_one_width(text) else None


def _lines_of_one_width(text: str) -> int:
    return max(Counter(line.count(" ") for line in text.splitlines() if line.strip()).values())


def _first_rows(sample: str, separator: str) -> list[Row]:
    stream, rows, start = io.StringIO(sample, newline=""), [], 0
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=separator != " ")
    with suppress(csv.Error):  # under the wrong separator, a long line is one oversized cell
        for cells in islice(reader, _SAMPLE_ROWS):
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(stripped, start, stream.tell()))
            start = stream.tell()
    return rows
