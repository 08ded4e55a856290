"""The confusion matrix and everything that follows from its counts."""

from collections.abc import Sequence
from functools import cached_property
from html import escape
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, position_of, sort_labels
from cifar_report.labels.codes import column_names, kind_of, numeric_rows
from cifar_report.metrics import statistics
from cifar_report.metrics.aliases import Classes, Label, Labels
from cifar_report.metrics.argument_checks import check_share
from cifar_report.metrics.prevalence import Prevalence, prevalence_by_class
from cifar_report.metrics.printout import caret_text
from cifar_report.metrics.statistics import Outcomes
from cifar_report.metrics.tabulate import check_listed, realign, tabulate, whole_if_possible
from cifar_report.text import quote

Mode: TypeAlias = Literal["sens_spec", "prec_recall", "everything"]

_OVERALL = pd.Index(statistics.OVERALL)
_BY_CLASS = pd.Index(statistics.BY_CLASS)
_LIMITS = pd.Index([f"{name} {end}" for name in statistics.WITH_INTERVALS for end in ("Lower", "Upper")])


def confusion_matrix(
    y_true: Labels | None = None,
    y_pred: Labels | None = None,
    labels: Classes | None = None,
    positive: Label | None = None,
    prevalence: Prevalence = None,
    *,
    data: Labels | None = None,
    reference: Labels | None = None,
    sample_weight: ArrayLike | None = None,
    mode: Mode = "sens_spec",
) -> "ConfusionMatrix":
    """Cross-tabulate true and predicted classes, like caret's `confusionMatrix`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes: labels, or one-hot rows of shape (n, classes).
    y_pred : array-like of shape (n,)
        The predicted classes: labels, or rows of scores of shape (n, classes).
    labels : list, optional
        The classes, in order. The default is a Categorical's order, or else all that occur, sorted.
    positive : label, optional
        Of two classes, the positive one. The default is the first, as in caret.
    prevalence : float or mapping, optional
        The share of the positive class, or with more classes that of each, where the model will be used.
        It sets the predictive values. The default is the share in the truth.
    data, reference : array-likes, optional
        caret's names for `y_pred` and `y_true`.
    sample_weight : array-like of shape (n,), optional
        How much each item counts. The default is 1.
    mode : {"sens_spec", "prec_recall", "everything"}, default "sens_spec"
        Which statistics of the classes the printout shows.

    Returns
    -------
    ConfusionMatrix
        Print it for caret's printout. A pair with a missing label is dropped, with a warning.

    Examples
    --------
    >>> confusion_matrix(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"]).overall["Accuracy"].item()
    0.75
    """
    truth = [given for given in (y_true, reference) if given is not None]
    predictions = [given for given in (y_pred, data) if given is not None]
    if len(truth) != 1 or len(predictions) != 1:
        raise InputError("Give the truth once (y_true or reference=) and the predictions once (y_pred or data=).")
    counts, classes = tabulate(truth[0], predictions[0], labels, sample_weight)
    return ConfusionMatrix(counts, classes, positive, prevalence, mode)


class ConfusionMatrix:
    """Counts of true against predicted classes, with caret's statistics. Matrices add up with `+`.

    Make one with `confusion_matrix` or `from_counts`, which check their input.

    Parameters
    ----------
    counts : ndarray of shape (classes, classes)
        The counts, with predictions in rows, as in caret.
    labels : list
        The classes, in order.
    positive : label, optional
        Of two classes, the positive one. The default is the first, as in caret.
    prevalence : float or mapping, optional
        The share of the positive class, or with more classes that of each, where the model will be used.
        It sets the predictive values. The default is the share in the truth.
    mode : {"sens_spec", "prec_recall", "everything"}, default "sens_spec"
        Which statistics of the classes the printout shows.

    Attributes
    ----------
    counts, labels, mode
        As above.
    positive : label or None
        The positive class, or None if there are more than two.

    Examples
    --------
    >>> matrix = confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
    >>> matrix.by_class["Sensitivity"].to_dict()
    {'cat': 0.5, 'dog': 1.0}
    >>> (matrix + matrix).n
    6
    """

    def __init__(
        self,
        counts: NDArray[np.integer] | NDArray[np.floating],
        labels: Sequence[Label],
        positive: Label | None = None,
        prevalence: Prevalence = None,
        mode: Mode = "sens_spec",
    ) -> None:
        if len(labels) < 2:
            raise InputError(
                f"A confusion matrix needs at least two classes; found {quote(labels) or 'none'}. "
                "List them all in labels=."
            )
        self.counts: NDArray[Any] = counts
        self.labels: list[Any] = list(labels)
        self.mode = check_mode(mode)
        self._chosen_positive, self._given_prevalence = positive, prevalence
        first = labels[0] if positive is None else positive
        self.positive = labels[position_of(first, labels, "positive")] if len(labels) == 2 else None
        self._prevalence = prevalence_by_class(prevalence, self.labels, self.positive)
        self._outcomes = Outcomes.of(counts)

    @classmethod
    def from_counts(
        cls,
        counts: ArrayLike,
        labels: Classes | None = None,
        *,
        rows: Literal["predicted", "actual"],
        positive: Label | None = None,
        prevalence: Prevalence = None,
        mode: Mode = "sens_spec",
    ) -> "ConfusionMatrix":
        """Start from a square table of counts.

        Parameters
        ----------
        counts : array-like of shape (classes, classes)
            The counts. A DataFrame's rows and columns are matched by name.
        labels : list, optional
            The classes, in order. The default is a DataFrame's names, or else 0, 1, 2 and so on.
        rows : {"predicted", "actual"}
            What the rows are: "predicted" in caret's tables, and "actual" in scikit-learn's.
        positive : label, optional
            Of two classes, the positive one. The default is the first, as in caret.
        prevalence : float or mapping, optional
            The share of the positive class, or with more classes that of each, where the model will be used.
            It sets the predictive values. The default is the share in the truth.
        mode : {"sens_spec", "prec_recall", "everything"}, default "sens_spec"
            Which statistics of the classes the printout shows.

        Returns
        -------
        ConfusionMatrix

        Examples
        --------
        >>> ConfusionMatrix.from_counts([[8, 2], [1, 9]], ["ill", "well"], rows="actual").counts.tolist()
        [[8, 1], [2, 9]]
        """
        if rows not in ("predicted", "actual"):
            raise InputError(f"rows must be 'predicted' or 'actual'; got {rows!r}.")
        table = numeric_rows(counts, "counts").astype(np.float64)
        if table.ndim != 2 or not (np.isfinite(table) & (table >= 0)).all():
            raise InputError("counts must be a table of numbers, none negative or missing.")
        if (columns := column_names(counts)) is not None:
            index = class_list(pd.DataFrame(counts).index)
            classes = class_list(dict.fromkeys(columns + index) if labels is None else labels)
            check_listed(columns + index, classes, "counts")
            table = realign(table, index, columns, classes)
        else:
            classes = class_list(range(len(table)) if labels is None else labels)
        if table.shape != (len(classes),) * 2:
            raise InputError(f"counts has shape {table.shape}, but {len(classes)} classes need a square of that side.")
        exact = whole_if_possible(table)
        return cls(exact if rows == "predicted" else exact.T, classes, positive, prevalence, mode)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.labels, tupleize_cols=False)

    @property
    def n(self) -> float:
        """int or float: The number of items, or the sum of their weights."""
        return self.counts.sum().item()

    @property
    def table(self) -> pd.DataFrame:
        """DataFrame of shape (classes, classes): The counts, with predictions in rows and the truth in columns."""
        return pd.DataFrame(self.counts, self._index.rename("Prediction"), self._index.rename("Reference"))

    @property
    def overall(self) -> pd.Series:
        """Series: caret's overall statistics.

        They are Accuracy, Kappa, AccuracyLower, AccuracyUpper, AccuracyNull, AccuracyPValue and McnemarPValue.
        The last tests whether mistakes go both ways equally often. It does not compare models.
        """
        return pd.Series(statistics.overall_statistics(self.counts, self._outcomes), _OVERALL, copy=False)

    @property
    def by_class(self) -> pd.DataFrame:
        """DataFrame of shape (classes, 11): caret's statistics of each class against the rest, NaN if undefined."""
        values = statistics.class_statistics(self._outcomes, self._prevalence)
        return pd.DataFrame(values, self._index, _BY_CLASS, copy=False)

    @property
    def matthews_correlation(self) -> float:
        """float: The correlation of truth and prediction, from -1 to 1. NaN if either has only one class."""
        return statistics.matthews_correlation(self._outcomes)

    @property
    def kappa_z_score(self) -> float:
        """float: Kappa in standard errors, were the predictions independent of the truth. 0 if undefined."""
        if not self.n:
            return 0.0
        predicted, actual = self._outcomes.shares
        return statistics.agreement_z_score(self._outcomes.accuracy, actual, predicted, self.n)

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Exact limits of each class's sensitivity, specificity and predictive values, for independent items.

        Parameters
        ----------
        level : float, default 0.95
            The confidence level of the limits.

        Returns
        -------
        DataFrame of shape (classes, 8)
            "Sensitivity Lower", "Sensitivity Upper" and so on. Weights count as numbers of items.
        """
        check_share(level, "level")
        limits = statistics.class_intervals(self._outcomes, self._prevalence, level)
        return pd.DataFrame(limits, self._index, _LIMITS, copy=False)

    def most_confused(self, top: int = 10) -> pd.DataFrame:
        """The commonest mistakes.

        Parameters
        ----------
        top : int, default 10
            The most rows to return.

        Returns
        -------
        DataFrame
            `actual`, `predicted`, `count`, and its `share` of the actual class, with the highest count first.
        """
        predicted, actual = np.divmod(np.flatnonzero(self.counts > 0), len(self.labels))
        wrong = predicted != actual
        predicted, actual = predicted[wrong], actual[wrong]
        counts = self.counts[predicted, actual]
        chosen = np.argsort(-counts, kind="stable")[:top]
        predicted, actual, counts = predicted[chosen], actual[chosen], counts[chosen]
        share = counts / (self._outcomes.tp + self._outcomes.fn)[actual]
        names = self._index.array
        table = {
            "actual": names.take(actual),
            "predicted": names.take(predicted),
            "count": counts,
            "share": share,
        }
        return pd.DataFrame(table, copy=False)

    def to_text(self, mode: Mode | None = None, width: int = 80) -> str:
        """caret's printout.

        Parameters
        ----------
        mode : {"sens_spec", "prec_recall", "everything"}, optional
            Which statistics of the classes to show. The default is the matrix's own mode.
        width : int, default 80
            The number of characters at which tables wrap.

        Returns
        -------
        str
        """
        shown = self.by_class.drop(columns=list(_HIDDEN[check_mode(self.mode if mode is None else mode)]))
        return caret_text(self.counts, self.labels, self.overall, shown, self.positive, width)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain Python values, under caret's names.

        Returns
        -------
        dict
            "labels", "n", "positive", "table" (with predictions in rows), "overall", "by_class", "intervals",
            "matthews_correlation" and "most_confused".
        """
        return self._statistics() | {"table": self.counts.tolist()}

    def _statistics(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "n": self.n,
            "positive": self.positive,
            "overall": self.overall.to_dict(),
            "by_class": self.by_class.to_dict("index"),
            "intervals": self.intervals().to_dict("index"),
            "matthews_correlation": self.matthews_correlation,
            "most_confused": self.most_confused().to_dict("records"),
        }

    def __add__(self, other: object) -> "ConfusionMatrix":
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        classes = list(dict.fromkeys(self.labels + other.labels))
        kind_of(classes, "The sum")
        if all(part.labels == sort_labels(part.labels) for part in (self, other)):
            classes = sort_labels(classes)
        positives = {part._chosen_positive for part in (self, other)} - {None}
        if len(positives) > 1 or self._prevalence_by_name() != other._prevalence_by_name():
            raise InputError("These matrices differ in positive= or prevalence=. Give both the same to add them.")
        first, second = (realign(part.counts, part.labels, part.labels, classes) for part in (self, other))
        positive = positives.pop() if positives else None
        return ConfusionMatrix(first + second, classes, positive, self._given_prevalence, self.mode)

    def __radd__(self, other: object) -> "ConfusionMatrix":
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def _prevalence_by_name(self) -> dict[Any, float] | None:
        return None if self._prevalence is None else dict(zip(self.labels, self._prevalence, strict=True))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        if len(self.labels) <= 30:
            return self.to_text()
        return f"<ConfusionMatrix: {len(self.labels)} classes, {self.n:,} items; print() it for all statistics>"

    def _repr_html_(self) -> str:
        tables = (self.table, self.overall.to_frame("Overall").T, self.by_class)
        html = [table.to_html(max_rows=30, max_cols=30, float_format="{:.4g}".format, border=0) for table in tables]
        positive = "" if self.positive is None else f"<p>Positive class: {escape(str(self.positive))}</p>"
        return "".join(html) + positive


_HIDDEN = {
    "sens_spec": ("Precision", "Recall", "F1"),
    "prec_recall": statistics.WITH_INTERVALS,
    "everything": (),
}


def check_mode(mode: Mode) -> Mode:
    if mode not in _HIDDEN:
        raise InputError(f"mode must be one of {quote(_HIDDEN)}; got {mode!r}.")
    return mode
