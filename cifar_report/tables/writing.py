"""Writes tables as CSV, for people and other programs."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cifar_report.tables.spreadsheet import guard


def write_table(table: pd.DataFrame, target: Path | pa.NativeFile) -> None:
    """Text is always quoted, so that a class named NA is not read back as a gap."""
    columns = []
    for _, values in table.items():
        column = pa.array(values, from_pandas=True)
        if pa.types.is_dictionary(column.type):
            column = guard(column.dictionary).take(column.indices)
        elif pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = guard(column)
        columns.append(column)
    names = guard(pa.array([str(name) for name in table.columns])).to_pylist()
    csv.write_csv(pa.table(columns, names), target)


def table_bytes(table: pd.DataFrame) -> bytes:
    buffer = pa.BufferOutputStream()
    write_table(table, buffer)
    return buffer.getvalue().to_pybytes()
