"""`--require`: rules such as 'accuracy>=0.9' or 'sensitivity[cat]>=0.8'."""

import operator
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from cifar_report.errors import InputError, RequirementError

if TYPE_CHECKING:
    from cifar_report.runs import Run

_RULE = re.compile(r"\s*([\w .-]+?)\s*(?:\[(.+)\])?\s*([<>]=?)\s*(-?\d*[.,]?\d+(?:e-?\d+)?)\s*(%?)\s*", re.DOTALL)
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_EVERY_CLASS = "*"

# Where each statistic stands in metrics.json. None stands for the class.
_OVERALL = {
    "accuracy": ("overall", "Accuracy"),
    "accuracy_lower": ("overall", "AccuracyLower"),
    "kappa": ("overall", "Kappa"),
    "matthews_correlation": ("matthews_correlation",),
    "log_loss": ("probabilities", "log_loss"),
    "brier_score": ("probabilities", "brier_score"),
    "calibration_error": ("probabilities", "calibration_error"),
    "top_2_accuracy": ("probabilities", "top_k_accuracy", "2"),
    "top_5_accuracy": ("probabilities", "top_k_accuracy", "5"),
    "auc": ("probabilities", "macro_auc"),
}
_RATES = "Sensitivity, Specificity, Pos Pred Value, Neg Pred Value, Precision, Recall, F1, Balanced Accuracy"
_BY_CLASS: dict[str, tuple[str | None, ...]] = {
    **{name.lower().replace(" ", "_"): ("by_class", None, name) for name in _RATES.split(", ")},
    "auc": ("probabilities", "by_class", None, "AUC"),
}


class Rule(NamedTuple):
    text: str
    place: tuple[str | None, ...]
    label: str | None
    comparison: str
    bound: float


def parse_rules(texts: Iterable[str]) -> list[Rule]:
    return [_parse(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _parse(text: str) -> Rule:
    if not (match := _RULE.fullmatch(text)):
        raise InputError(
            f"--require cannot read {text!r}. Write it in quotes, as 'accuracy>=0.9' or 'recall[cat]>=0.8'."
        )
    name, label, comparison, number, percent = match.groups()
    name = re.sub(r"[ .-]", "_", name.lower())
    if label is None and name in _BY_CLASS and name not in _OVERALL:
        raise InputError(f"--require {text!r} needs a class, as in {name}[cat]; or {name}[*] for every class.")
    known = _OVERALL if label is None else _BY_CLASS
    if name not in known:
        raise InputError(
            f"--require does not know {text!r}. It knows {', '.join(_OVERALL)}; "
            f"and for a class, {', '.join(_BY_CLASS)}."
        )
    bound = float(number.replace(",", ".")) / (100 if percent else 1)
    if bound > 1 and name not in ("log_loss", "brier_score"):
        raise InputError(f"--require {text!r}: {name} is at most 1. Write {bound / 100:g} or {number}%.")
    return Rule(text, known[name], label, comparison, bound)


def check_rules(rules: list[Rule], classes: list[str], *, has_scores: bool) -> None:
    """Refuse a rule that could never be judged, before the work is done."""
    from cifar_report.labels.classes import position_of

    for rule in rules:
        if rule.label not in (None, _EVERY_CLASS):
            position_of(rule.label, classes, f"--require {rule.text!r}")
        if rule.place[0] == "probabilities" and not has_scores:
            raise InputError(f"--require {rule.text!r} needs scores, and there are only labels. Add score columns.")


def enforce(rules: list[Rule], run: "Run") -> "Run":
    failures = []
    for rule in rules:
        every = rule.label == _EVERY_CLASS and _EVERY_CLASS not in run.classes
        for label in run.classes if every else [rule.label]:
            value: Any = run.metrics
            for key in rule.place:
                value = value.get(label if key is None else key) if value else None
            defined = value is not None and value == value
            if not (defined and _COMPARISONS[rule.comparison](value, rule.bound)):
                found = f"{value:.6g}" if defined else "undefined"
                failures.append(f"{rule.text} (it is {found}{f' for {label}' if every else ''})")
    if failures:
        raise RequirementError(f"Not met: {'; '.join(failures[:10])}{'; …' if failures[10:] else ''}", run)
    return run
