"""Writes tables as CSV, for people and other programs."""

from pathlib import Path

import pandas as pd


def write_table(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False)
