"""Rules that a run must meet, such as "accuracy>=0.9" or "sensitivity_lower[cat]>=0.8"."""

import math
import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

from cifar_report.analysis.scoring import BY_CLASS, OVERALL, estimate, with_unanswered_as_mistakes
from cifar_report.errors import InputError, RequirementError
from cifar_report.keywords import option
from cifar_report.labels.classes import position_of
from cifar_report.runs.run import Run

_RULE = re.compile(r"\s*([\w .-]+?)\s*(?:\[(.+)\])?\s*([<>]=?)\s*(-?\d*[.,]?\d+(?:e-?\d+)?)\s*(%?)\s*", re.DOTALL)
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_EVERY_CLASS = "*"
_MAX_FAILURES_SHOWN = 10


class Rule(NamedTuple):
    text: str
    statistic: str
    part: str  # "value", or its "lower" or "upper" limit
    label: str | None
    comparison: str
    bound: float

    @property
    def is_by_class(self) -> bool:
        return self.label is not None or self.statistic not in OVERALL


def parse_rules(texts: Iterable[str]) -> list[Rule]:
    return [_parse(text) for text in dict.fromkeys(texts)]


def _parse(text: str) -> Rule:
    if not (match := _RULE.fullmatch(text)):
        raise InputError(
            f"{option('require')} cannot read {text!r}. "
            'Write it in double quotes, as "accuracy>=0.9" or "recall[cat]>=0.8".'
        )
    name, label, comparison, number, percent = match.groups()
    name = re.sub(r"[ .-]", "_", name.lower())
    statistic, _, part = name.rpartition("_")
    if part not in ("lower", "upper"):
        statistic, part = name, "value"
    if statistic not in (BY_CLASS if label is not None else OVERALL | BY_CLASS):
        raise InputError(
            f"{option('require')} does not know {text!r}. It knows {', '.join(OVERALL)}; "
            f"and for a class, {', '.join(BY_CLASS)}; each also with _lower or _upper."
        )
    bound = float(number.replace(",", ".")) / (100 if percent else 1)
    if bound > 1 and statistic not in ("log_loss", "brier_score"):
        raise InputError(f"In the rule {text!r}, {statistic} is at most 1. Write {bound / 100:g} or {number}%.")
    return Rule(text, statistic, part, label, comparison, bound)


def check_rules(rules: list[Rule], classes: list[str], positive: str | None, *, has_scores: bool) -> None:
    """Refuse a rule that could never be judged, before the work is done."""
    for rule in rules:
        if rule.label is None and rule.is_by_class and positive is None:
            name = rule.statistic + ("" if rule.part == "value" else f"_{rule.part}")
            raise InputError(f"The rule {rule.text!r} needs a class, as in {name}[cat]; or {name}[*] for every class.")
        if rule.label not in (None, _EVERY_CLASS):
            position_of(rule.label, classes, f"The rule {rule.text!r}")
        place = BY_CLASS[rule.statistic] if rule.is_by_class else OVERALL[rule.statistic]
        if place[0] == "probabilities" and not has_scores:
            raise InputError(f"The rule {rule.text!r} needs scores, and there are only labels. Add score columns.")


def enforce(rules: list[Rule], run: Run) -> Run:
    """Where items have no answer, a rule must also hold with each of them counted as a mistake."""
    views = {"": run.metrics}
    if rules and (unanswered := run.metrics.get("unanswered")):
        views[f", with {unanswered:,} unanswered items as mistakes"] = with_unanswered_as_mistakes(run)
    failures = []
    for rule in rules:
        every = rule.label == _EVERY_CLASS and _EVERY_CLASS not in run.classes
        own = rule.label or (run.info.positive if rule.is_by_class else None)
        for label in run.classes if every else [own]:
            for remark, summary in views.items():
                value = estimate(summary, rule.statistic, label)[rule.part]
                if not _COMPARISONS[rule.comparison](value, rule.bound):
                    found = "undefined" if math.isnan(value) else f"{value:.6g}"
                    failures.append(f"{rule.text} (it is {found}{f' for {label}' if every else ''}{remark})")
                    break
    if failures:
        more = "; …" if len(failures) > _MAX_FAILURES_SHOWN else ""
        raise RequirementError(f"Not met: {'; '.join(failures[:_MAX_FAILURES_SHOWN])}{more}", run)
    return run
