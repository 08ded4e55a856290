"""The confusion matrix as a table to explore. With many classes, it shows the most confused ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report.metrics import ConfusionMatrix

_MAX_WHOLE_MATRIX = 26
_SHOWN_OF_MANY = 18


def heatmap(matrix: ConfusionMatrix) -> dict[str, Any]:
    counts, shown = matrix.counts.T, _shown_classes(matrix)
    part = counts[np.ix_(shown, shown)]
    with np.errstate(invalid="ignore"):  # a share of no items is undefined
        views = {
            "count": part,
            "row": part / counts.sum(axis=1)[shown, None],
            "column": part / counts.sum(axis=0)[None, shown],
        }
    shades = {name: _shades(np.nan_to_num(values)) for name, values in views.items()}
    rows = [
        [
            {
                "actual": actual,
                "predicted": predicted,
                **{name: values[i, j].item() for name, values in views.items()},
                "shades": {name: round(100 * values[i, j].item()) for name, values in shades.items()},
            }
            for j, predicted in enumerate(shown)
        ]
        for i, actual in enumerate(shown)
    ]
    return {"shown": shown, "rows": rows, "whole": len(shown) == len(counts)}


def _shades(values: NDArray[Any]) -> NDArray[Any]:
    """Right answers and mistakes each get their own scale, or the diagonal would drown the rest."""
    right = np.eye(len(values), dtype=bool)
    largest = np.where(right, values[right].max(), values[~right].max())
    return (values / np.maximum(largest, 1e-12)) ** 0.7


def _shown_classes(matrix: ConfusionMatrix) -> list[int]:
    if len(matrix.labels) <= _MAX_WHOLE_MATRIX:
        return list(range(len(matrix.labels)))
    pairs = matrix.most_confused(_SHOWN_OF_MANY**2)[["actual", "predicted"]].to_numpy().ravel()
    names = list(dict.fromkeys([*pairs, *matrix.labels]))[:_SHOWN_OF_MANY]
    return [matrix.labels.index(name) for name in names]
