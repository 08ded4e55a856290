"""Findings about parts of the test set: classes, pairs of classes, and slices."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from cifar_report.analysis import advice
from cifar_report.analysis.chance import LEVEL, effective_n
from cifar_report.analysis.finding import Advice, Finding, Link, listed
from cifar_report.analysis.weakness import clearly_weak, sensitivities, taken_for
from cifar_report.analysis.worse_slices import worse_slices
from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs.run import Run

FEW_ITEMS = 30


def slices(run: Run) -> Iterator[Finding]:
    if not (worse := worse_slices(run)):
        return
    phrases = (
        f"{each.statistic} is {each.inside:.1%} where {each.column} is {each.value}, against {each.outside:.1%}"
        for each in worse
    )
    worst = worse[0]
    text = "Report that slice's own figures." + advice.add_items(run, "More training examples from it would help.")
    yield Finding(
        "slice",
        "warning",
        f"It does worse where {worst.column} is {worst.value}",
        f"Beyond luck, {listed(phrases)} on the other items.",
        Advice(text).then(advice.stronger_model(run)),
        Link.to_mistakes(in_slice=f"{worst.column}={worst.value}"),
    )


def imbalance(run: Run) -> Iterator[Finding]:
    split = "train" if "train" in run.info.data.counts else "test"
    counts = np.array(run.info.data.counts[split])
    largest, smallest = int(counts.argmax()), int(np.where(counts > 0, counts, np.inf).argmin())
    # Among many equal classes, luck alone makes the largest several times the smallest.
    uneven = special.chdtrc(len(counts) - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean()) < 0.001
    if counts[largest] < 4 * counts[smallest] or not uneven:
        return
    rates = sensitivities(run)
    step = Advice("Judge by each class's sensitivity." + advice.add_items(run, "Add items to the small classes."))
    if rates[smallest] < 0.8:
        step = step.then(advice.cut_for(run, run.classes[smallest]) or advice.stronger_model(run))
    yield Finding(
        "imbalance",
        "warning",
        "The classes are imbalanced",
        f"The {split} split has {counts[largest]:,} of {run.classes[largest]} but {counts[smallest]:,} of "
        f"{run.classes[smallest]}. With equal classes, accuracy would be {np.nanmean(rates):.1%}.",
        step,
        Link("cell", smallest, "any"),
    )


def small_classes(run: Run) -> Iterator[Finding]:
    counts = run.info.data.counts["test"]
    small = [int(label) for label in np.argsort(counts, kind="stable") if counts[label] < FEW_ITEMS]
    if not small:
        return
    which = "The classes" if len(small) == len(counts) else "Some classes"
    step = advice.more_test_items(run) or Advice(advice.add_items(run, "Add test items."))
    with_items = next((label for label in small if counts[label]), None)
    yield Finding(
        "small-classes",
        "note",
        f"{which} are too small to judge",
        f"Under {FEW_ITEMS} test items: {listed(f'{run.classes[label]} ({counts[label]})' for label in small)}.",
        Advice("Go by their intervals.").then(step),
        Link("classes") if with_items is None else Link("cell", with_items, "any"),
    )


def weak_classes(run: Run, matrix: ConfusionMatrix) -> Iterator[Finding]:
    # A threshold favours one class on purpose.
    if run.info.threshold or not (weak := clearly_weak(run, matrix)):
        return
    rates = sensitivities(run)
    other, times = taken_for(matrix)[weak[0]]
    text = "Look through those mistakes for what they share."
    text += advice.add_items(run, "Add training examples like them.")
    yield Finding(
        "weak-classes",
        "note",
        f"The weakest class is {run.classes[weak[0]]}",
        f"Sensitivity is low for {listed(f'{run.classes[c]} ({rates[c]:.1%})' for c in weak)}, "
        f"against {run.accuracy:.1%} overall. The weakest is most often taken for {run.classes[other]}, in {times:,} "
        f"of its {run.info.data.counts['test'][weak[0]]:,} items.",
        Advice(text).then(advice.stronger_model(run)),
        Link.to_mistakes(weak[0]),
    )


def costly_cut(run: Run) -> Iterator[Finding]:
    rates = sensitivities(run)
    if not run.info.threshold or not (rates < 0.5).any():
        return
    lost = int(np.nanargmin(rates))
    step = Advice("No cut gains on one class without losing on the other; only a better model does.")
    yield Finding(
        "costly-cut",
        "warning",
        f"At this cut, most of {run.classes[lost]} is taken for {run.classes[1 - lost]}",
        f"It gets only {rates[lost]:.1%} of that class right.",
        step.then(advice.stronger_model(run)),
        Link("cell", lost, 1 - lost),
    )


def confusion(run: Run, matrix: ConfusionMatrix) -> Iterator[Finding]:
    k = len(run.classes)
    errors = matrix.counts.sum(axis=0) - matrix.counts.diagonal()
    for pair in matrix.most_confused(1).to_dict("records") if k > 2 else ():
        actual, predicted = run.classes.index(pair["actual"]), run.classes.index(pair["predicted"])
        count, others = np.array([pair["count"], errors[actual] - pair["count"]]) * effective_n(run) / run.metrics["n"]
        by_luck = special.betainc(count, others + 1, 1 / (k - 1)) * k * (k - 1)
        if by_luck < LEVEL and pair["share"] >= 0.03:
            step = Advice("See whether the input shows enough to tell the two apart.")
            yield Finding(
                "confusion",
                "note",
                f"Class {pair['actual']} is often taken for {pair['predicted']}",
                f"That happens {pair['count']:,} times ({pair['share']:.1%} of the class), "
                f"and {matrix.counts[actual, predicted]:,} times the other way.",
                step.then(advice.colour(run) or advice.stronger_model(run)),
                Link("cell", actual, predicted),
            )
