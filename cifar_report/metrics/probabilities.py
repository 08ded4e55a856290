"""How good predicted probabilities are.

`probabilities` is (n, classes). Its columns are a DataFrame's names, else `labels`, else 0, 1, 2...
For two classes it may be (n,), the probability of `positive`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.metrics.score_matrix import Scored, match_probabilities, match_scores

Labels = Iterable[Any] | None


def log_loss(y_true: Any, probabilities: Any, *, labels: Labels = None, positive: Any = None) -> float:
    """Minus the mean logarithm of the true class's probability, which counts as at least 2^-52.

    >>> round(log_loss(["cat", "dog"], [[0.5, 0.5], [0.5, 0.5]], labels=["cat", "dog"]), 4)
    0.6931
    """
    of_truth = _of_true_class(match_probabilities(y_true, probabilities, labels, positive))
    return float(-np.log(np.clip(of_truth, 2.0**-52, 1)).mean())


def brier_score(y_true: Any, probabilities: Any, *, labels: Labels = None, positive: Any = None) -> float:
    """The mean squared distance to the one-hot truth; halved for two classes, as in scikit-learn."""
    scored = match_probabilities(y_true, probabilities, labels, positive)
    squares = np.einsum("ij,ij->i", scored.scores, scored.scores, dtype=np.float64)
    distance = float((squares - 2 * _of_true_class(scored) + 1).mean())
    return distance / 2 if len(scored.classes) == 2 else distance


def top_k_accuracy(y_true: Any, probabilities: Any, *, k: int = 5, labels: Labels = None) -> float:
    """The share of items whose true class is among the k highest scores. Ties go to the earlier column."""
    if k < 1:
        raise InputError(f"k must be at least 1; got {k!r}.")
    actual, scores, classes = match_scores(y_true, probabilities, labels)
    own = np.take_along_axis(scores, actual[:, None], axis=1)
    ahead = (scores > own) | ((scores == own) & (np.arange(len(classes)) < actual[:, None]))
    return float((np.count_nonzero(ahead, axis=1) < k).mean())


def calibration_curve(
    y_true: Any, probabilities: Any, *, bins: int = 15, labels: Labels = None, positive: Any = None
) -> pd.DataFrame:
    """Mean confidence, accuracy and count in equal-width bins of the top probability. No empty bins."""
    if bins < 1:
        raise InputError(f"bins must be at least 1; got {bins!r}.")
    confidence, right = _top_choice(match_probabilities(y_true, probabilities, labels, positive))
    bin_of = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], confidence)
    count, total_confidence, total_right = (np.bincount(bin_of, each) for each in (None, confidence, right))
    used = count > 0
    count = count[used]
    return pd.DataFrame(
        {"confidence": total_confidence[used] / count, "accuracy": total_right[used] / count, "count": count}
    )


def calibration_error(
    y_true: Any, probabilities: Any, *, bins: int = 15, labels: Labels = None, positive: Any = None
) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy over the bins."""
    curve = calibration_curve(y_true, probabilities, bins=bins, labels=labels, positive=positive)
    return float(np.average((curve["confidence"] - curve["accuracy"]).abs(), weights=curve["count"]))


def coverage_curve(y_true: Any, probabilities: Any, *, labels: Labels = None, positive: Any = None) -> pd.DataFrame:
    """For each threshold, the share of items at least that confident, and the accuracy on them."""
    confidence, right = _top_choice(match_probabilities(y_true, probabilities, labels, positive))
    order = np.argsort(-confidence)
    confidence = confidence[order]
    kept = np.append(np.flatnonzero(np.diff(confidence)) + 1, len(order))  # ties stand or fall together
    accuracy = np.cumsum(right[order])[kept - 1] / kept
    return pd.DataFrame({"threshold": confidence[kept - 1], "coverage": kept / len(order), "accuracy": accuracy})


def _of_true_class(scored: Scored) -> NDArray[np.float64]:
    return scored.scores[np.arange(len(scored.actual)), scored.actual].astype(np.float64)


def _top_choice(scored: Scored) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    choice = scored.scores.argmax(axis=1)
    return scored.scores[np.arange(len(choice)), choice].astype(np.float64), choice == scored.actual
