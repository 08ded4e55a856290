"""Picks the thumbnails that a run folder keeps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.data.images import Pixels
from cifar_report.runs import Images, Predictions
from cifar_report.runs.selection import GRID, Selection

_BUDGET_BYTES = 64 * 2**20


def keep_thumbnails(test: Predictions, class_count: int, read: Callable[[NDArray[Any]], Pixels]) -> Images:
    ranked = Selection(test, class_count).ranked
    rows = np.sort(ranked[: _BUDGET_BYTES // read(ranked[:GRID])[0].nbytes])
    return Images(rows, read(rows))
