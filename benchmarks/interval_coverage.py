"""How often the limits, tests and thresholds keep their promises on seeded, made-up data in groups.

python benchmarks/interval_coverage.py [--rounds 1000] [limits] [tests] [thresholds]
"""

import argparse
import itertools
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, met, row

from cifar_report import metrics

sys.path.append(str(Path(__file__).parents[1]))
from tests.metrics.grouped_data import Population

TEN = (0.1,) * 10
GROUPED = {
    "8 groups": (8, Population()),
    "30 groups, no correlation": (30, Population(correlation=0, one_class=False)),
    "30 groups, weak correlation": (30, Population(correlation=0.1)),
    "30 groups, strong correlation": (30, Population(correlation=0.9)),
    "30 groups of 25 copies": (30, Population(correlation=1, size=25)),
    "30 unequal groups, 97% right": (30, Population(skill=2.7, correlation=0.8, unequal=True)),
    "100 groups, 99% right": (100, Population(skill=3.3, correlation=0.9)),
    "100 unequal groups, a class of 10%": (100, Population((0.1, 0.9), correlation=0.8, unequal=True)),
    "100 groups of mixed classes, too sure": (100, Population((0.2, 0.3, 0.5), one_class=False, sureness=2)),
    "200 groups, 10 classes": (200, Population(TEN, skill=2.5, size=4, unequal=True)),
    "300 groups, mostly single items": (300, Population(correlation=0.95, size=1.2, unequal=True)),
    "1,000 unequal groups": (1000, Population((0.3, 0.7), size=4, unequal=True, sureness=1.5)),
}
UNGROUPED = {
    "50 items": (50, Population(size=1)),
    "200 items, 97% right": (200, Population(skill=2.7, size=1)),
    "200 items, a class of 10%": (200, Population((0.1, 0.9), size=1)),
    "200 items, too sure": (200, Population(skill=2.7, size=1, sureness=3)),
    "1,000 items, 10 classes": (1000, Population(TEN, skill=2.5, size=1)),
}


def limits_of(truth, probabilities, groups=None) -> pd.DataFrame:
    """The overall statistics, and those of the first class."""
    classes = range(probabilities.shape[1])
    overall, by_class = metrics.confidence_limits(
        truth, probabilities.argmax(axis=1), probabilities, groups=groups, labels=classes
    )
    return pd.concat([overall, by_class.loc[0].add_prefix("class ", axis=0)])


def limits(rounds: int) -> None:
    for scenarios in (GROUPED, UNGROUPED):
        header("Scenario", "Accuracy's coverage", "Width / needed", "Least coverage", "Below 93%")
        coverages = {}
        for name, (count, population) in scenarios.items():
            random = np.random.default_rng(0)
            true = limits_of(*population.draw_all(random))["estimate"]
            if population.sureness == 1:
                true["calibration_error"] = 0
            found = np.array([limits_of(*population.draw(count, random)) for _ in range(rounds)])
            estimate, lower, upper = (pd.DataFrame(found[:, :, part], columns=true.index) for part in range(3))
            coverage = coverages[name] = ((lower <= true) & (true <= upper)).sum() / lower.notna().sum()
            width = (upper - lower)["accuracy"].mean() / (2 * 1.96 * estimate["accuracy"].std())
            missed = ", ".join(f"{statistic} {share:.1%}" for statistic, share in coverage[coverage < 0.93].items())
            least = f"{coverage.min():.1%} ({coverage.idxmin()})"
            row(name, f"{coverage['accuracy']:.1%}", f"{width:.1f}", least, missed or "none")
        header("Statistic", "Least coverage", "Target")
        for statistic, share in pd.DataFrame(coverages).min(axis=1).items():
            row(statistic, f"{share:.1%}", met(share >= 0.93))


def tests(rounds: int) -> None:
    header(
        "Scenario",
        "McNemar's size",
        "ignoring groups",
        "Its coverage",
        "Subgroup's size",
        "ignoring groups",
        "ROC test's size",
    )
    for name, (count, population) in GROUPED.items():
        random = np.random.default_rng(0)
        weaker = population._replace(skill=0.8 * population.skill)
        gap = metrics.accuracy(*population.draw_all(random)) - metrics.accuracy(*weaker.draw_all(random))
        events = []
        for _ in range(rounds):
            truth, probabilities, groups = population.draw(count, random)
            right = probabilities.argmax(axis=1) == truth
            rival = population.probabilities(truth, groups, random)
            as_good = rival.argmax(axis=1) == truth
            worse = weaker.probabilities(truth, groups, random).argmax(axis=1) == truth
            against_worse = metrics.mcnemar_test(right, worse, groups=groups)
            inside = groups % 4 == 0
            events.append(
                [
                    metrics.mcnemar_test(right, as_good, groups=groups).p_value < 0.05,
                    metrics.mcnemar_test(right, as_good).p_value < 0.05,
                    against_worse.lower <= gap <= against_worse.upper,
                    metrics.subgroup_test(right, inside, groups=groups).p_value < 0.05,
                    metrics.subgroup_test(right, inside).p_value < 0.05,
                    0 < np.mean(truth == 0) < 1
                    and metrics.roc_test(truth, probabilities, rival, positive=0, groups=groups).p_value < 0.05,
                ]
            )
        row(name, *(f"{share:.1%}" for share in np.mean(events, axis=0)))


def rate_at(threshold: float, statistic: str, truth, probabilities) -> float:
    return getattr(metrics, statistic)(truth == 1, probabilities[:, 1] >= threshold, positive=True)


def thresholds(rounds: int) -> None:
    header("Data", "Target", "Judged on", "Promised", "Promised and missed", "Mean rate if promised", "At most 10%")
    scenarios = {
        "400 items": (400, Population(size=1)),
        "2,000 items, 20% positive": (2000, Population((0.8, 0.2), size=1)),
        "200 unequal groups": (200, Population(correlation=0.8, size=5, unequal=True)),
    }
    targets = {"sensitivity": 0.95, "specificity": 0.9, "precision": 0.9}
    for name, statistic, on_new_set in itertools.product(scenarios, targets, (False, True)):
        (count, population), target, random = scenarios[name], targets[statistic], np.random.default_rng(0)
        everything = population.draw_all(random, 200_000)
        rates = []
        for _ in range(rounds):
            truth, probabilities, groups = population.draw(count, random)
            judged = population.draw(count, random)[:2] if on_new_set else everything
            new_items = np.count_nonzero(judged[0] == (statistic != "specificity")) if on_new_set else None
            rule = {"statistic": statistic, "target": target, "groups": groups, "new_items": new_items}
            chosen = metrics.choose_threshold(truth, probabilities, positive=1, **rule)
            if chosen.promised:
                rates.append(rate_at(chosen.threshold, statistic, *judged))
        missed = np.count_nonzero(np.less(rates, target)) / rounds
        judged_on = "as many new items" if on_new_set else "the population"
        figures = (f"{share:.1%}" for share in (len(rates) / rounds, missed, np.mean(rates)))
        row(name, f"{statistic} {target}", judged_on, *figures, met(missed <= 0.1))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (limits, tests, thresholds)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {' '.join(parts)}")
    parser.add_argument("--rounds", type=int, default=1000, help="samples for each scenario")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.rounds)
