"""The confusion matrix and everything that follows from its counts."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.errors import InputError
from cifar_report.labels.classes import class_list, position_of, sort_labels
from cifar_report.labels.codes import column_names, kind_of, numeric_rows
from cifar_report.metrics import statistics
from cifar_report.metrics.aliases import Floats
from cifar_report.metrics.checks import check_share
from cifar_report.metrics.printout import caret_text
from cifar_report.metrics.statistics import Outcomes
from cifar_report.metrics.tabulate import check_listed, realign, tabulate
from cifar_report.text import quote

Prevalence: TypeAlias = float | Mapping[Any, float] | pd.Series | None

_OVERALL = pd.Index(statistics.OVERALL)
_BY_CLASS = pd.Index(statistics.BY_CLASS)
_LIMITS = pd.Index([f"{name} {end}" for name in statistics.WITH_INTERVALS for end in ("Lower", "Upper")])


def confusion_matrix(
    y_true: Any = None,
    y_pred: Any = None,
    labels: Iterable[Any] | None = None,
    positive: Any = None,
    prevalence: Prevalence = None,
    *,
    data: Any = None,
    reference: Any = None,
    mode: str = "sens_spec",
) -> "ConfusionMatrix":
    """Cross-tabulate true and predicted classes, like caret's `confusionMatrix`.

    Each side is (n,) or (n, 1) labels, or (n, classes) one-hot rows or scores. `reference` and `data`
    are caret's names for `y_true` and `y_pred`. `labels` fixes the classes and their order.
    `prevalence` is one number for two classes, and otherwise maps each class to its share.

    >>> confusion_matrix(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"]).overall["Accuracy"].item()
    0.75
    """
    if (y_true is None) == (reference is None) or (y_pred is None) == (data is None):
        raise InputError("Give the truth once (y_true or reference=) and the predictions once (y_pred or data=).")
    counts, classes = tabulate(reference if y_true is None else y_true, data if y_pred is None else y_pred, labels)
    return ConfusionMatrix(counts, classes, positive, prevalence, mode)


class ConfusionMatrix:
    """Made by `confusion_matrix` or `from_counts`. `counts` has predictions in rows, as in caret."""

    def __init__(
        self,
        counts: NDArray[Any],
        labels: list[Any],
        positive: Any = None,
        prevalence: Prevalence = None,
        mode: str = "sens_spec",
    ) -> None:
        if len(labels) < 2:
            raise InputError(
                f"A confusion matrix needs at least two classes; found {quote(labels) or 'none'}. "
                "List them all in labels=."
            )
        self.counts, self.labels, self.mode = counts, labels, check_mode(mode)
        self._chosen_positive, self._given_prevalence = positive, prevalence
        first = labels[0] if positive is None else positive
        self.positive = labels[position_of(first, labels, "positive")] if len(labels) == 2 else None
        self._prevalence = prevalence_by_class(prevalence, labels, self.positive)
        self._outcomes = Outcomes.of(counts)

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        labels: Iterable[Any] | None = None,
        *,
        rows: Literal["predicted", "actual"],
        positive: Any = None,
        prevalence: Prevalence = None,
        mode: str = "sens_spec",
    ) -> "ConfusionMatrix":
        """Start from a square table. `rows` is "predicted" for caret's and "actual" for scikit-learn's."""
        if rows not in ("predicted", "actual"):
            raise InputError(f"rows must be 'predicted' or 'actual'; got {rows!r}.")
        table = numeric_rows(counts, "counts").astype(np.float64)
        if table.ndim != 2 or not (np.isfinite(table) & (table >= 0)).all():
            raise InputError("counts must be a table of numbers, none negative or missing.")
        if (columns := column_names(counts)) is not None:
            index = class_list(counts.index)
            classes = class_list(dict.fromkeys(columns + index) if labels is None else labels)
            check_listed(columns + index, classes, "counts")
            table = realign(table, index, columns, classes)
        else:
            classes = class_list(range(len(table)) if labels is None else labels)
        if table.shape != (len(classes),) * 2:
            raise InputError(f"counts has shape {table.shape}, but {len(classes)} classes need a square of that side.")
        exact = table if (table % 1).any() else table.astype(np.int64)
        return cls(exact if rows == "predicted" else exact.T, classes, positive, prevalence, mode)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.labels, tupleize_cols=False)

    @property
    def n(self) -> float:
        return self.counts.sum().item()

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.counts, self._index.rename("Prediction"), self._index.rename("Reference"))

    @property
    def overall(self) -> pd.Series:
        return pd.Series(statistics.overall_statistics(self.counts, self._outcomes), _OVERALL, copy=False)

    @property
    def by_class(self) -> pd.DataFrame:
        values = statistics.class_statistics(self._outcomes, self._prevalence)
        return pd.DataFrame(values, self._index, _BY_CLASS, copy=False)

    @property
    def matthews_correlation(self) -> float:
        return statistics.matthews_correlation(self._outcomes)

    @property
    def kappa_z_score(self) -> float:
        """float: Kappa in standard errors, were the predictions independent of the truth. 0 if undefined."""
        if not self.n:
            return 0.0
        predicted, actual = self._outcomes.shares
        return statistics.agreement_z_score(self._outcomes.tp.sum() / self.n, actual, predicted, self.n)

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Exact limits of each class's sensitivity, specificity and predictive values."""
        check_share(level, "level")
        limits = statistics.class_intervals(self._outcomes, self._prevalence, level)
        return pd.DataFrame(limits, self._index, _LIMITS, copy=False)

    def most_confused(self, top: int = 10) -> pd.DataFrame:
        """The commonest mistakes: actual, predicted, count, and its share of the actual class."""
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

    def to_text(self, mode: str | None = None, width: int = 80) -> str:
        """caret's printout. `mode` is "sens_spec" (the default), "prec_recall" or "everything"."""
        shown = self.by_class.drop(columns=list(_HIDDEN[check_mode(self.mode if mode is None else mode)]))
        return caret_text(self.counts, self.labels, self.overall, shown, self.positive, width)

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, under caret's names. `table` has predictions in rows."""
        return {
            "labels": list(self.labels),
            "n": self.n,
            "positive": self.positive,
            "table": self.counts.tolist(),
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


def check_mode(mode: str) -> str:
    if mode not in _HIDDEN:
        raise InputError(f"mode must be one of {quote(_HIDDEN)}; got {mode!r}.")
    return mode


def prevalence_by_class(prevalence: Prevalence, labels: list[Any], positive: Any) -> Floats | None:
    if prevalence is None:
        return None
    named = dict(prevalence.items()) if isinstance(prevalence, Mapping | pd.Series) else None
    if len(labels) == 2:
        if named is None and isinstance(prevalence, Real):
            named = {positive: prevalence}
        if named is None or len(named) != 1:
            raise InputError("With two classes, prevalence is one number: the share of the positive class.")
    elif named is None:
        raise InputError(f"With {len(labels)} classes, prevalence must map each class name to its share.")
    shares = np.full(len(labels), np.nan)
    for label, share in named.items():
        if not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise InputError(f"The prevalence of {label!r} must lie between 0 and 1; got {share!r}.")
        shares[position_of(label, labels, "prevalence")] = share
    if len(labels) == 2:
        return np.where(np.isnan(shares), 1 - np.nansum(shares), shares)
    if missing := [label for label in labels if label not in named]:
        raise InputError(f"prevalence lacks {quote(missing)}. Give a share for every class.")
    return shares
