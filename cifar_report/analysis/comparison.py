"""Several runs on the same test items: their ranking, and which differences are real."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cifar_report.analysis.alignment import align, name_runs, shared_validation
from cifar_report.metrics.paired import PairedTest, holm, mcnemar_test
from cifar_report.runs.schema import Run

LEVEL = 0.05


@dataclass(repr=False)
class Comparison:
    """`runs` keeps the order it was given in; `ranking` lists their positions, the most accurate first."""

    runs: Sequence[Run]
    path: Path = Path()
    groups: pd.DataFrame | None = None  # of a sweep: a row for each recipe and colour, the winner first
    failures: dict[str, str] = field(default_factory=dict)  # of a sweep: job → error

    def __post_init__(self) -> None:
        self.names = name_runs(self.runs)
        self.tests = align(self.runs, self.names)
        self.right = [test.actual == test.predicted for test in self.tests]
        self.ranking = sorted(range(len(self.runs)), key=lambda index: -self.right[index].sum())
        pairs = list(combinations(range(len(self.runs)), 2))
        corrected = holm([self.test(a, b).p_value for a, b in pairs])
        self._corrected = dict(zip(map(frozenset, pairs), corrected.tolist(), strict=True))

    @property
    def report_path(self) -> Path:
        return self.path / "compare.html"

    def test(self, a: int, b: int) -> PairedTest:
        return mcnemar_test(self.right[a], self.right[b])

    def corrected_p(self, a: int, b: int) -> float:
        """Holm's correction, over all pairs of runs."""
        return self._corrected[frozenset((a, b))]

    def is_better(self, a: int, b: int) -> bool:
        return a != b and self.corrected_p(a, b) < LEVEL and self.right[a].sum() > self.right[b].sum()

    def verdict(self, a: int, b: int) -> str:
        """In plain words, for `a` at least as accurate as `b`."""
        test, p = self.test(a, b), self.corrected_p(a, b)
        if not test.only_a + test.only_b:
            return f"{self.names[a]} and {self.names[b]} get exactly the same items right."
        chance = "p < 0.0001" if p < 1e-4 else f"p = {p:.4f}"
        interval = f"95% interval {100 * test.lower:+.2f} to {100 * test.upper:+.2f}"
        lead = f"{100 * test.difference:.2f} points ({interval}; {chance})"
        if self.is_better(a, b):
            return f"{self.names[a]} is better than {self.names[b]}, by {lead}."
        return f"{self.names[a]} and {self.names[b]} cannot be told apart: a gap of {lead} could be luck."

    @property
    def verdicts(self) -> list[str]:
        return [self.verdict(self.ranking[0], other) for other in self.ranking[1:]]

    @property
    def table(self) -> pd.DataFrame:
        """The ranking. Each run's difference, with its interval and corrected p-value, is from the first."""
        best, rows = self.ranking[0], []
        for index in self.ranking:
            run, overall, test = self.runs[index], self.runs[index].metrics["overall"], self.test(index, best)
            against = (
                (test.difference, test.lower, test.upper, self.corrected_p(index, best))
                if index != best
                else [np.nan] * 4
            )
            seconds = np.nan if run.info.kind == "evaluated" else sum(run.info.seconds.values())
            limits = overall["AccuracyLower"], overall["AccuracyUpper"]
            rows.append([self.names[index], run.accuracy, *limits, seconds, *against, self.is_better(best, index)])
        against_names = ["difference", "difference_lower", "difference_upper", "p_value", "worse"]
        return pd.DataFrame(rows, columns=["run", "accuracy", "lower", "upper", "seconds", *against_names])

    def to_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = {
            "n": len(self.right[0]),
            "ranking": self.table.to_dict("records"),
            "verdicts": self.verdicts,
        }
        if self.groups is not None:
            content |= {
                "winner": self.groups["group"].iloc[0],
                "groups": self.groups.to_dict("records"),
                "failures": self.failures,
            }
        return content

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(index=False), *self.verdicts])

    def _repr_html_(self) -> str:
        return self.table.to_html(index=False, border=0) + "".join(f"<p>{escape(text)}</p>" for text in self.verdicts)


def group_by_recipe(runs: Sequence[Run]) -> pd.DataFrame:
    """Mean and spread over seeds, ordered by validation accuracy alone, on the items that all runs held back."""
    validations = shared_validation(runs)
    assert validations is not None, "a sweep gives every run validation data"
    grouped = defaultdict(list)
    for run, held in zip(runs, validations, strict=True):
        name = f"{run.info.settings['recipe']} in {'gray' if run.info.settings['grayscale'] else 'colour'}"
        grouped[name].append(((held.actual == held.predicted).mean(), run.accuracy, sum(run.info.seconds.values())))
    rows = []
    for name, results in grouped.items():
        table = pd.DataFrame(results)
        rows.append(
            [
                name,
                len(table),
                table[0].mean(),
                table[0].std(),
                table[1].mean(),
                table[1].std(),
                table[2].mean(),
            ]
        )
    columns = ["group", "seeds", "validation", "validation_spread", "test", "test_spread", "seconds"]
    return pd.DataFrame(rows, columns=columns).sort_values(
        "validation", ascending=False, kind="stable", ignore_index=True
    )
