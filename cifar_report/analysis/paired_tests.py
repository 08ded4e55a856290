"""The paired test of two runs' accuracies, on all test items or on one class's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cifar_report import metrics
from cifar_report.runs.run import Run
from cifar_report.runs.schema import MemberGap


def fold_test(a: Run, b: Run, label: str | None = None) -> metrics.Difference | None:
    """Over two runs' shared folds: `a`'s accuracy minus `b`'s, or their sensitivities for the class `label`.

    None if fewer than two folds hold the class.
    """
    shares = [_shares_right(run, label) for run in (a, b)]
    if len(shares[0]) < 2:
        return None
    test_share = np.mean([len(fold.ids) for fold in a.resamples.values()]) / len(a.test.ids)
    return metrics.resampled_t_test(*shares, test_share=float(test_share))


def _shares_right(run: Run, label: str | None) -> list[float]:
    shares = []
    for name in sorted(run.resamples):
        fold = run.resamples[name]
        right = fold.right if label is None else fold.right[fold.actual == run.classes.index(label)]
        if len(right):
            shares.append(float(right.mean()))
    return shares


def against_best_member(
    ensemble: Run, members: Sequence[Run], names: Sequence[str], right: Sequence[NDArray[Any]]
) -> MemberGap:
    """`right` says which of the ensemble's test items each member gets right."""
    tests = []
    for member, is_right in zip(members, right, strict=True):
        by_folds = fold_test(ensemble, member) if ensemble.is_out_of_fold else None
        tests.append(by_folds or metrics.mcnemar_test(ensemble.test.right, is_right, groups=ensemble.test_groups))
    # The best of several looks better than it is, which the correction allows for.
    p_values = metrics.holm([test.p_value for test in tests])
    best = int(np.argmin([test.difference for test in tests]))
    test = tests[best]
    return MemberGap(names[best], float(test.difference), float(test.lower), float(test.upper), float(p_values[best]))
