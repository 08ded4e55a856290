"""caret's printout of a confusion matrix, character for character."""

import math
import unicodedata
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from cifar_report.metrics.r_format import format_group, format_p_values, format_rounded, wrap_columns
from cifar_report.text import display_width, pad_right

_SPACER = ("", "")
_ESCAPES = {
    "\\": "\\\\",
    "\a": r"\a",
    "\b": r"\b",
    "\f": r"\f",
    "\n": r"\n",
    "\r": r"\r",
    "\t": r"\t",
    "\v": r"\v",
}


def caret_text(
    counts: NDArray[Any],
    labels: list[Any],
    overall: pd.Series,
    by_class: pd.DataFrame,
    positive: Any,
    width: int,
) -> str:
    """`by_class` holds just the statistics to show."""
    names = [_escape(str(label)) for label in labels]
    lines = ["Confusion Matrix and Statistics", "", *_count_lines(counts, names, width)]
    summary = _overall_rows(overall)
    columns = _class_columns(counts, by_class)
    if len(labels) == 2:
        chosen = labels.index(positive)
        summary += [_SPACER, *zip(by_class.columns, columns[chosen], strict=True)]
        summary += [_SPACER, ("'Positive' Class", names[chosen]), _SPACER]
        lines += _labelled_lines(summary, width)
    else:
        headed = [[f"Class: {name}", *column] for name, column in zip(names, columns, strict=True)]
        lines += ["", "Overall Statistics", *_labelled_lines(summary, width), "", "Statistics by Class:", ""]
        lines += wrap_columns(["", *by_class.columns], headed, width)
    return "\n".join(lines) + "\n"


def _escape(name: str) -> str:
    def escaped(character: str) -> str:
        if unicodedata.category(character) != "Cc":
            return character
        return f"\\{ord(character):03o}" if character.isascii() else f"\\u{ord(character):04x}"

    return "".join(_ESCAPES.get(character) or escaped(character) for character in name)


def _count_lines(counts: NDArray[Any], names: list[str], width: int) -> list[str]:
    distinct = pd.unique(counts.ravel()).tolist()
    if counts.dtype.kind == "f":
        texts = format_group(distinct, digits=7)
    else:
        texts = [str(count).rjust(len(str(max(distinct)))) for count in distinct]
    text_of = dict(zip(distinct, texts, strict=True))
    columns = [[name, *map(text_of.__getitem__, column)] for name, column in zip(names, counts.T.tolist(), strict=True)]
    indent = " " * max(2, 10 - max(map(display_width, names)))
    return wrap_columns(["Prediction", *(indent + name for name in names)], columns, width, title="Reference")


def _overall_rows(overall: pd.Series) -> list[tuple[str, str]]:
    lower, upper = (format_rounded(overall[name], "NA") for name in ("AccuracyLower", "AccuracyUpper"))
    accuracy_p, mcnemar_p = format_p_values([overall["AccuracyPValue"], overall["McnemarPValue"]])
    return [
        _SPACER,
        ("Accuracy", format_rounded(overall["Accuracy"], "NaN")),
        ("95% CI", f"({lower}, {upper})"),
        ("No Information Rate", format_rounded(overall["AccuracyNull"], "NA")),
        ("P-Value [Acc > NIR]", accuracy_p),
        _SPACER,
        ("Kappa", format_rounded(overall["Kappa"], "NaN")),
        _SPACER,
        ("Mcnemar's Test P-Value", mcnemar_p),
    ]


def _labelled_lines(rows: list[tuple[str, str]], width: int) -> list[str]:
    labels = [f" {label and label + ' :':>24}" for label, _ in rows]
    value_width = max(display_width(value) for _, value in rows)
    values = [" " + pad_right(value, value_width) for _, value in rows]
    if len(labels[0]) + 1 + value_width >= width:  # to R this is a matrix too, and it wraps
        return labels + values
    return [label + value for label, value in zip(labels, values, strict=True)]


def _class_columns(counts: NDArray[Any], by_class: pd.DataFrame) -> list[list[str]]:
    """Each class's statistics as text. R tells 0/0 (NaN) from a rate that lacks its inputs (NA)."""
    actual, predicted = counts.sum(axis=0), counts.sum(axis=1)
    n = actual.sum()
    columns = []
    for values, in_truth, in_predictions in zip(by_class.to_numpy().tolist(), actual, predicted, strict=True):
        has_both_rates = 0 < in_truth < n
        zero_over_zero = {
            "Pos Pred Value": has_both_rates,
            "Neg Pred Value": has_both_rates,
            "F1": in_truth > 0 and in_predictions > 0,
            "Prevalence": True,
            "Detection Rate": True,
            "Detection Prevalence": True,
        }
        has_gaps = any(map(math.isnan, values))
        missing = ["NaN" if zero_over_zero.get(name) else "NA" for name in by_class.columns] if has_gaps else None
        columns.append(format_group(values, missing=missing))
    return columns
