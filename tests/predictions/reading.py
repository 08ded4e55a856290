"""Saves a table or an array as a user would, and reads it back."""

from pathlib import Path

import numpy as np
import pandas as pd

from cifar_report.predictions.reader import read_predictions


def saved(content, stem):
    if isinstance(content, np.ndarray):
        np.save(path := Path(f"{stem}.npy"), content)
        return path
    text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path = Path(f"{stem}.csv")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(content, truth=None, **options):
    if isinstance(truth, np.ndarray | pd.DataFrame):
        truth = saved(truth, "truth")
    return read_predictions(content if isinstance(content, Path) else saved(content, "table"), truth=truth, **options)


def accuracy(table):
    return table.answers.right.mean()


def said(table, *, warnings=False):
    return " ".join(notice.text for notice in table.notices if notice.is_warning or not warnings)
