"""The time of folds, look-alikes, slices, the audit and heat maps, at one and at ten times a usual size."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from inputs import made_up_scores
from timing import clocked, header, met, row

import cifar_report
from cifar_report.analysis import class_findings, scoring
from cifar_report.datasets import grouping
from cifar_report.workflow import assembling, folds

Steps = dict[str, list[tuple[Any, str]]]  # a feature → the modules and names of the functions that do its work

IN_A_RUN: Steps = {
    "three folds, with their training": [(folds, "train_resample")],
    "look-alikes": [(grouping, "group_lookalikes")],
    "the audit": [(assembling, "add_audit")],
    "heat maps and neighbours": [(folds, "explain_session"), (assembling, "add_explanations")],
}
IN_EVALUATE: Steps = {
    "slices, with groups": [(scoring, "slice_rows"), (scoring, "_of_rows"), (class_findings, "worse_slices")],
}


def measure(options: Namespace, folder: Path) -> None:
    train = cifar_report.load_data(options.data).train

    def run(count: int) -> None:
        np.savez(folder / "set.npz", x_train=train.images[:count], y_train=train.labels[:count])
        cifar_report.run(folder / "set.npz", recipe="quick", folds=3, out=folder / "run", overwrite=True, verbose=False)

    def evaluate(count: int) -> None:
        random = np.random.default_rng(0)
        truth = random.integers(10, size=count)
        predicted = made_up_scores(truth, 10, 2.5).argmax(axis=1)
        columns = {"site": random.integers(12, size=count), "patient": np.arange(count) // 5}
        table = pd.DataFrame({"actual": truth, "predicted": predicted, **columns})
        cifar_report.evaluate(table, by="site", out=folder / "evaluated", overwrite=True, verbose=False)

    header("Work", "Items", "Time", "At ten times as many", "Growth", "At most 10x")
    for work, steps, count in ((run, IN_A_RUN, 5_000), (evaluate, IN_EVALUATE, 100_000)):
        work(count // 10)  # so that imports are not timed
        usual, large = (_seconds(work, steps, size) for size in (count, 10 * count))
        for name in steps:
            growth = large[name] / usual[name]
            row(name, f"{count:,}", f"{usual[name]:.2f} s", f"{large[name]:.2f} s", f"{growth:.1f}x", met(growth <= 10))


def _seconds(work: Callable[[int], None], steps: Steps, count: int) -> dict[str, float]:
    spent: dict[str, list[float]] = {name: [] for name in steps}
    with ExitStack() as patches:
        for name, functions in steps.items():
            for module, function in functions:
                patches.enter_context(patch.object(module, function, clocked(getattr(module, function), spent[name])))
        work(count)
    return {name: sum(seconds) for name, seconds in spent.items()}
