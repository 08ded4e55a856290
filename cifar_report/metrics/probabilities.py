"""How good predicted probabilities are, as means of a score for each item."""

import numpy as np
from numpy.typing import ArrayLike

from cifar_report.errors import InputError
from cifar_report.metrics.aliases import Classes, Codes, Floats, Label, Labels
from cifar_report.metrics.score_matrix import Scored, match_probabilities, match_scores


def log_loss(
    y_true: Labels, probabilities: ArrayLike, *, labels: Classes | None = None, positive: Label | None = None
) -> float:
    """Minus the mean logarithm of the true class's probability, which counts as at least 2^-52.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    positive : label, optional
        With one probability an item, the class that it belongs to.

    Returns
    -------
    float
        0 is best. Equal probabilities for k classes give log(k).

    Examples
    --------
    >>> round(log_loss(["cat", "dog"], [[0.5, 0.5], [0.5, 0.5]], labels=["cat", "dog"]), 4)
    0.6931
    """
    return float(log_losses(match_probabilities(y_true, probabilities, labels, positive)).mean())


def brier_score(
    y_true: Labels, probabilities: ArrayLike, *, labels: Classes | None = None, positive: Label | None = None
) -> float:
    """The mean squared distance from the probabilities to the one-hot truth.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes) or (n,)
        A column for each class, or the probability of `positive` alone.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.
    positive : label, optional
        With one probability an item, the class that it belongs to.

    Returns
    -------
    float
        From 0, which is best, to 2. For two classes it is halved, as in scikit-learn.

    Examples
    --------
    >>> brier_score(["ill", "well"], [0.75, 0.25], positive="ill")
    0.0625
    """
    return float(squared_errors(match_probabilities(y_true, probabilities, labels, positive)).mean())


def top_k_accuracy(y_true: Labels, probabilities: ArrayLike, *, k: int = 5, labels: Classes | None = None) -> float:
    """The share of items whose true class is among the k highest scores.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    probabilities : array-like of shape (n, classes)
        Any scores that rank the classes. A tie goes to the earlier column.
    k : int, default 5
        How many of the highest scores count.
    labels : list, optional
        The class of each column. The default is a DataFrame's column names, or else 0, 1, 2 and so on.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> top_k_accuracy([1, 2], [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]], k=2)
    0.5
    """
    if k < 1:
        raise InputError(f"k must be at least 1; got {k!r}.")
    return float((classes_ahead(match_scores(y_true, probabilities, labels)) < k).mean())


def log_losses(scored: Scored, least_probability: float = 2.0**-52) -> Floats:
    return -np.log(np.clip(scored.scores_of(scored.actual), least_probability, 1))


def squared_errors(scored: Scored) -> Floats:
    squares = np.einsum("ij,ij->i", scored.scores, scored.scores, dtype=np.float64)
    distances = squares - 2 * scored.scores_of(scored.actual) + 1
    return distances / 2 if len(scored.classes) == 2 else distances


def classes_ahead(scored: Scored) -> Codes:
    """For each item, how many classes rank above the true one."""
    actual, scores = scored.actual[:, None], scored.scores
    own = np.take_along_axis(scores, actual, axis=1)
    ahead = (scores > own) | ((scores == own) & (np.arange(len(scored.classes)) < actual))
    return np.count_nonzero(ahead, axis=1)
