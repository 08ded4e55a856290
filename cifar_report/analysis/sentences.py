"""What the terminal and the pages say about a run's threshold, leaks, folds, ids and members."""

from collections import Counter

from cifar_report.analysis.scoring import TITLES, estimate
from cifar_report.metrics import Difference, PairedTest
from cifar_report.runs.run import Run
from cifar_report.runs.schema import MemberGap

_LEAK_KINDS = {"identical": "an identical image", "same group": "an item of their group", "look-alike": "a look-alike"}


def about_threshold(run: Run) -> str | None:
    if (threshold := run.info.threshold) is None:
        return None
    positive = run.metrics["positive"]
    text = f"An item is called {positive} from a probability of {threshold.value:.4g} up"
    if threshold.rule is not None:
        text += f", chosen for {threshold.rule} on items that were held out from training"
        if run.is_out_of_fold:
            text += "; each fold was scored at a cut that was chosen without it"
    rates = [f"{name} {_share(estimate(run.metrics, name, positive))}" for name in _shown_rates(threshold.rule)]
    return f"{text}. It gives {', '.join(rates[:-1])} and {rates[-1]}."


def _shown_rates(rule: str | None) -> list[str]:
    return ["sensitivity", "specificity", *(["precision"] if rule and rule.startswith("precision") else [])]


def about_leaks(run: Run) -> str | None:
    if (clean := run.metrics.get("without_leaks")) is None or run.info.data.leaks is None:
        return None
    kinds = Counter(kind for _, kind in run.info.data.leaks.pairs().values())
    twins = " or ".join(text for kind, text in _LEAK_KINDS.items() if kinds[kind])
    text = f"{kinds.total():,} of the {run.metrics['n']:,} test items had {twins} in training."
    if not clean["n"]:
        return f"{text} None is left to show how the model does on new items."
    return f"{text} On the other {clean['n']:,}, the accuracy is {_share(clean['statistics']['accuracy'])}."


def about_folds(run: Run) -> str | None:
    if (folds := run.metrics.get("folds")) is None:
        return None
    figures = [
        f"{TITLES[name] if name == 'auc' else name} {mean:.4f} ± {folds['sd'][name]:.4f}"
        for name, mean in folds["mean"].items()
        if _is_defined(mean) and _is_defined(folds["sd"][name])
    ]
    whose = "" if run.is_out_of_fold else " of the training items"
    text = f"Mean and standard deviation over {folds['count']} folds{whose}: {', '.join(figures) or 'undefined'}."
    if run.is_out_of_fold and sum(fold["n"] for fold in folds["each"].values()) > run.metrics["n"]:
        text += " The other figures count each item once, by its first prediction out of fold."
    return text


def about_ids(run: Run) -> str:
    """What the ids mean if they are mere positions; else nothing."""
    ids = run.items["id"]
    numbers = [name.rpartition("/")[2] for name in [ids.iloc[0], *run.test.ids[:20]]]
    if numbers[0] == "0" and all(number.isdecimal() and int(number) < len(ids) for number in numbers):
        return "These items have no names, so an id is the item’s position in its part of the data, counted from 0."
    return ""


def about_best_member(gap: MemberGap) -> str:
    side = "below" if gap.difference < 0 else "above"
    return f"Its accuracy is {side} that of {gap.member} by {in_points(gap, gap.p_value)}."


def in_points(gap: MemberGap | Difference | PairedTest, p_value: float) -> str:
    """The size of a difference in accuracy, with its interval and p-value."""
    chance = "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.4f}"
    lower, upper = (-gap.upper, -gap.lower) if gap.difference < 0 else (gap.lower, gap.upper)
    return f"{100 * abs(gap.difference):.2f} points (95% interval {100 * lower:+.2f} to {100 * upper:+.2f}; {chance})"


def _share(figure: dict[str, float]) -> str:
    if not _is_defined(figure["value"]):
        return "NA"
    limits = f" ({figure['lower']:.1%} to {figure['upper']:.1%})" if _is_defined(figure["lower"]) else ""
    return f"{figure['value']:.1%}{limits}"


def _is_defined(number: float | None) -> bool:
    return number is not None and number == number
