"""Several runs on the same test items: their ranking, and which differences are real."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report import metrics
from cifar_report.analysis.alignment import align, have_same_folds, name_runs, shared_groups
from cifar_report.analysis.chance import LEVEL
from cifar_report.analysis.paired_tests import fold_test
from cifar_report.analysis.scoring import estimate
from cifar_report.analysis.sentences import in_points
from cifar_report.errors import InputError
from cifar_report.runs.run import Run
from cifar_report.text import quote


@dataclass(repr=False)
class Comparison:
    """Several runs on the same test items, as `compare` and `sweep` return them.

    Attributes
    ----------
    runs : list of Run
        In the order in which they were given.
    table : DataFrame
        The ranking. Each run has its accuracy and 95% limits, its `difference` from the best with limits, the
        `p_value` after Holm's correction, and whether it is really `worse`.
    verdicts : list of str
        The best run against each other one, in plain words.
    method : str
        The test that was used.
    resamples : DataFrame or None
        If all runs have the same folds, a row for each run and fold, as in caret's `resamples`.
    groups : DataFrame or None
        Of a sweep: a row for each recipe and colour, the winner first.
    failures : dict
        Of a sweep: the error of each run that failed.
    report_path : Path
        The HTML page.

    Examples
    --------
    >>> import cifar_report
    >>> truth = ["cat", "dog"] * 10
    >>> good = cifar_report.evaluate(truth, truth=truth, out="good", verbose=False)
    >>> poor = cifar_report.evaluate(["cat"] * 20, truth=truth, out="poor", verbose=False)
    >>> cifar_report.compare([good, poor]).table["worse"].tolist()
    [False, True]
    """

    runs: Sequence[Run]
    path: Path = Path()
    groups: pd.DataFrame | None = None
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.names = name_runs(self.runs)
        self.tests = align(self.runs, self.names)
        self.right = [test.right for test in self.tests]
        self.item_groups = shared_groups(self.runs)
        self.resamples = self._resamples() if have_same_folds(self.runs) else None
        self.by_folds = self._choose_fold_test()
        self.accuracies = [
            run.metrics["folds"]["mean"]["accuracy"] if self.by_folds else run.accuracy for run in self.runs
        ]
        self.ranking = sorted(range(len(self.runs)), key=lambda index: -self.accuracies[index])
        pairs = list(combinations(range(len(self.runs)), 2))
        corrected = metrics.holm([self.test(a, b).p_value for a, b in pairs])
        self._corrected = dict(zip(map(frozenset, pairs), corrected.tolist(), strict=True))

    def _resamples(self) -> pd.DataFrame:
        rows = [
            {"run": name, "fold": fold, **run.metrics["folds"]["each"][fold]}
            for name, run in zip(self.names, self.runs, strict=True)
            for fold in sorted(run.resamples)
        ]
        table = pd.DataFrame(rows)
        return table.astype(dict.fromkeys(table.columns.drop(["run", "fold", "n"]), float))

    def _choose_fold_test(self) -> bool:
        """Out-of-fold predictions come from models that share training items, which a test by item would ignore."""
        out_of_fold = [name for name, run in zip(self.names, self.runs, strict=True) if run.is_out_of_fold]
        if len(out_of_fold) == len(self.runs) and self.resamples is None:
            raise InputError(
                f"{quote(out_of_fold, 3)} were cross-validated on different folds, so no paired test applies. "
                "Give all the same folds, repeats and groups; in caret, the same seed or index."
            )
        return bool(out_of_fold) and self.resamples is not None

    @property
    def method(self) -> str:
        if self.by_folds:
            return "Nadeau and Bengio's corrected t-test on the folds' accuracies, which allows for their overlap"
        if self.item_groups is not None and self.item_groups.max() + 1 < len(self.item_groups):
            return f"McNemar's test, allowing for the items' {self.item_groups.max() + 1:,} groups"
        return "the exact McNemar test, which looks only at the items that just one of two models gets right"

    @property
    def report_path(self) -> Path:
        return self.path / "compare.html"

    def test(self, a: int, b: int) -> metrics.Difference | metrics.PairedTest:
        """The accuracy of the run at position `a` minus that of `b`, with its limits and its uncorrected p-value."""
        by_folds = fold_test(self.runs[a], self.runs[b]) if self.by_folds else None
        return by_folds or metrics.mcnemar_test(self.right[a], self.right[b], groups=self.item_groups)

    def real_class_differences(self, others: Sequence[int]) -> NDArray[np.bool_]:
        """For each class and each of some other runs, whether its sensitivity really differs from the best run's.

        Holm's correction is over the whole table.
        """
        best, actual = self.ranking[0], self.tests[0].actual
        p_values = np.full((len(self.runs[0].classes), len(others)), np.nan)
        for label, rows in pd.Series(actual).groupby(actual).indices.items():
            p_values[label] = [self._class_p_value(best, other, np.asarray(rows)) for other in others]
        return (metrics.holm(p_values.ravel()) < LEVEL).reshape(p_values.shape)

    def _class_p_value(self, a: int, b: int, rows: NDArray[np.intp]) -> float:
        if self.by_folds:
            label = self.runs[0].classes[self.tests[0].actual[rows[0]]]
            test = fold_test(self.runs[a], self.runs[b], label)
            return np.nan if test is None else test.p_value
        groups = None if self.item_groups is None else self.item_groups[rows]
        return metrics.mcnemar_test(self.right[a][rows], self.right[b][rows], groups=groups).p_value

    def corrected_p(self, a: int, b: int) -> float:
        """Holm's correction, over all pairs of runs."""
        return self._corrected[frozenset((a, b))]

    def is_better(self, a: int, b: int) -> bool:
        return a != b and self.corrected_p(a, b) < LEVEL and self.accuracies[a] > self.accuracies[b]

    def verdict(self, a: int, b: int) -> str:
        """In plain words, for `a` at least as accurate as `b`."""
        test, p = self.test(a, b), self.corrected_p(a, b)
        if np.array_equal(self.right[a], self.right[b]) and not test.difference:
            return f"{self.names[a]} and {self.names[b]} get exactly the same items right."
        lead = in_points(test, p)
        if self.is_better(a, b):
            return f"{self.names[a]} is better than {self.names[b]}, by {lead}."
        return f"{self.names[a]} and {self.names[b]} cannot be told apart: a gap of {lead} could be luck."

    @property
    def verdicts(self) -> list[str]:
        return [self.verdict(self.ranking[0], other) for other in self.ranking[1:]]

    @property
    def table(self) -> pd.DataFrame:
        best, rows = self.ranking[0], []
        for index in self.ranking:
            run = self.runs[index]
            lower, upper = self._limits(index)
            row = {"run": self.names[index], "accuracy": self.accuracies[index], "lower": lower, "upper": upper}
            row["seconds"] = np.nan if run.info.kind == "evaluated" else sum(run.info.seconds.values())
            if index != best:
                test = self.test(index, best)
                row |= {"difference": test.difference, "difference_lower": test.lower, "difference_upper": test.upper}
                row["p_value"] = self.corrected_p(index, best)
            rows.append(row | {"worse": self.is_better(best, index)})
        return pd.DataFrame(rows, columns=list(rows[-1]))

    def _limits(self, index: int) -> tuple[float, float]:
        """The run's own 95% limits, moved along where its accuracy here is the mean over folds."""
        own = estimate(self.runs[index].metrics, "accuracy")
        shift = self.accuracies[index] - own["value"]
        return max(0.0, own["lower"] + shift), min(1.0, own["upper"] + shift)

    def to_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = {
            "n": len(self.right[0]),
            "ranking": self.table.to_dict("records"),
            "verdicts": self.verdicts,
            "method": self.method,
        }
        if self.resamples is not None:
            content["resamples"] = self.resamples.to_dict("records")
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
