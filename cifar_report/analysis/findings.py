"""What stands out in a run, in plain words. A finding must be both large and unlikely to be luck."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from cifar_report.analysis.chance import LEVEL, beats_largest_class, effective_n, no_better_than_chance
from cifar_report.analysis.selection import probability_of
from cifar_report.analysis.sentences import about_leaks
from cifar_report.analysis.worse_slices import worse_slices
from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs.run import Run

FEW_ITEMS = 30

Level = Literal["alarm", "warning", "note"]


class Finding(NamedTuple):
    kind: str
    level: Level
    headline: str
    evidence: str
    advice: str
    section: str
    cell: tuple[int, int] | None = None  # (actual, predicted), to open in the heatmap


def find(run: Run, matrix: ConfusionMatrix) -> list[Finding]:
    checks = (
        _chance,
        _leaks,
        _unanswered,
        _slices,
        _overfitting,
        _undertraining,
        _confidence,
        _imbalance,
        _small_classes,
        _broken,
        _blank,
    )
    found = [finding for check in checks for finding in check(run)]
    if not no_better_than_chance(run):
        found += [
            *([] if run.info.threshold else _weak_classes(run, matrix)),
            *_confusions(run, matrix),
            *_few_images(run),
        ]
    return sorted(found, key=lambda finding: ("alarm", "warning", "note").index(finding.level))


def _accuracy_of_likeliest(run: Run) -> float:
    """The test accuracy as training accuracy is taken: without any threshold."""
    if run.info.threshold is None or run.test.probabilities is None:
        return run.accuracy
    return float((run.test.probabilities.argmax(axis=1) == run.test.actual).mean())


def _listed(phrases: Iterable[str], most: int = 3) -> str:
    items = list(phrases)
    items[most:] = [f"{len(items) - most:,} more"] if len(items) > most else []
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _chance(run: Run) -> Iterator[Finding]:
    null, n = run.metrics["overall"]["AccuracyNull"], run.metrics["n"]
    evidence = f"It gets {run.accuracy:.1%} of {n:,} items right; always naming the largest class gets {null:.1%}."
    if no_better_than_chance(run):
        if (run.metrics["overall"]["Kappa"] or 0) > 0.3:
            advice = "Add test items: these are too few to show a difference."
        elif run.info.training:
            advice = "Check that the labels belong to the images, then train with more images or more --epochs."
        else:
            advice = "Check that the rows line up, and that the score columns are in the order of --classes."
        yield Finding("chance", "alarm", "This model is no better than chance", evidence, advice, "confusion")
    elif not beats_largest_class(run) and run.info.threshold is None:
        advice = "It does tell the classes apart, so judge it by each class's sensitivity and precision."
        yield Finding(
            "majority", "warning", "By accuracy, it does not beat the largest class", evidence, advice, "classes"
        )


def _leaks(run: Run) -> Iterator[Finding]:
    if evidence := about_leaks(run):
        share = 1 - run.metrics["without_leaks"]["n"] / run.metrics["n"]
        advice = "Report the accuracy without them; or put each pair in one split, and train again."
        level: Level = "warning" if share >= 0.01 else "note"
        yield Finding("leaks", level, "Some test images have twins in training", evidence, advice, "data")


def _unanswered(run: Run) -> Iterator[Finding]:
    if count := run.metrics.get("unanswered"):
        answered = run.metrics["n"]
        evidence = (
            f"{count:,} of {answered + count:,} items are left out of these figures. With them as mistakes, "
            f"the accuracy is {run.accuracy * answered / (answered + count):.1%}."
        )
        advice = "Give each item a prediction, or report how many have none."
        yield Finding("unanswered", "warning", "Some items have no prediction", evidence, advice, "data")


def _slices(run: Run) -> Iterator[Finding]:
    if worse := worse_slices(run):
        phrases = (
            f"{each.statistic} is {each.inside:.1%} where {each.column} is {each.value}, against {each.outside:.1%}"
            for each in worse
        )
        yield Finding(
            "slice",
            "warning",
            f"It does worse where {worse[0].column} is {worse[0].value}",
            f"Beyond luck, {_listed(phrases)} on the other items.",
            "Report that slice's own figures, and add training examples from it.",
            "slices",
        )


def _blank(run: Run) -> Iterator[Finding]:
    if blank := run.info.data.blank:
        evidence = f"{_listed(blank)} came out all one colour."
        yield Finding("blank", "warning", "Some images are blank", evidence, "Replace or remove them.", "data")


def _overfitting(run: Run) -> Iterator[Finding]:
    if training := run.info.training:
        seen, unseen = training.train_accuracy, _accuracy_of_likeliest(run)
        error = np.sqrt(seen * (1 - seen) / training.train_accuracy_items + unseen * (1 - unseen) / effective_n(run))
        if seen - unseen >= max(0.1, 2 * error):
            advice = "Add training images"
            if not run.info.settings.augmentation or not run.info.settings.augmentation.get("shift"):
                advice = "Try --recipe balanced, which augments its images"
            elif not run.info.settings.augmentation.get("flip"):
                advice += "; or pass --flip, if a mirrored image keeps its class"
            evidence = f"It gets {seen:.1%} of its training images right, but {unseen:.1%} of new ones."
            yield Finding("overfitting", "warning", "The model overfits", evidence, advice + ".", "training")


def _undertraining(run: Run) -> Iterator[Finding]:
    if (training := run.info.training) and run.history is not None and not no_better_than_chance(run):
        losses = run.history.get("val_loss", run.history["loss"]).to_numpy()
        still_falling = len(losses) == training.epochs_planned and losses.argmin() == len(losses) - 1
        if (
            still_falling
            and training.train_accuracy < 0.9
            and training.train_accuracy - _accuracy_of_likeliest(run) < 0.05
        ):
            other = ", or --recipe balanced" if training.recipe == "quick" else ""
            yield Finding(
                "undertraining",
                "note",
                "More epochs should help",
                f"The loss was still falling, and even training images are only {training.train_accuracy:.1%} right.",
                f"Try --epochs {max(4, 2 * len(losses))}{other}.",
                "training",
            )


def _confidence(run: Run) -> Iterator[Finding]:
    if run.test.probabilities is not None:
        top = probability_of(run.test, run.test.predicted)
        sure, right = float(top.mean()), run.accuracy
        error = np.sqrt(max(float((top * (1 - top)).mean()), right * (1 - right)) / effective_n(run))
        if abs(sure - right) >= max(0.03 if sure > right else 0.06, 3 * error):
            kind = "over-confident" if sure > right else "under-confident"
            advice = "Fit a temperature on validation data before you rely on its probabilities"
            if run.info.training:
                calibrated = run.info.training.temperature is not None
                advice = (
                    "Calibrate on more images, with a larger --validation"
                    if calibrated
                    else "Try --recipe balanced, which calibrates itself"
                )
            evidence = f"On average it is {sure:.1%} sure, and {right:.1%} right."
            yield Finding(kind, "warning", f"The model is {kind}", evidence, advice + ".", "confidence")


def _imbalance(run: Run) -> Iterator[Finding]:
    split = "train" if "train" in run.info.data.counts else "test"
    counts = np.array(run.info.data.counts[split])
    largest, smallest = counts.argmax(), np.where(counts > 0, counts, np.inf).argmin()
    # Among many equal classes, luck alone makes the largest several times the smallest.
    uneven = special.chdtrc(len(counts) - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean()) < 0.001
    if counts[largest] >= 4 * counts[smallest] and uneven:
        rates = np.array([row["Sensitivity"] for row in run.metrics["by_class"].values()], float)
        yield Finding(
            "imbalance",
            "warning",
            "The classes are imbalanced",
            f"The {split} split has {counts[largest]:,} of {run.classes[largest]} but {counts[smallest]:,} of "
            f"{run.classes[smallest]}. With equal classes, accuracy would be {np.nanmean(rates):.1%}.",
            "Judge by each class's sensitivity, and add items to the small classes.",
            "data",
        )


def _small_classes(run: Run) -> Iterator[Finding]:
    counts = run.info.data.counts["test"]
    if small := sorted((count, name) for count, name in zip(counts, run.classes, strict=True) if count < FEW_ITEMS):
        yield Finding(
            "small-classes",
            "note",
            "The classes are too small to judge"
            if len(small) == len(counts)
            else "Some classes are too small to judge",
            f"Under {FEW_ITEMS} test items: {_listed(f'{name} ({count})' for count, name in small)}.",
            "Go by their intervals, and add test items.",
            "classes",
        )


def _broken(run: Run) -> Iterator[Finding]:
    if broken := run.info.data.broken:
        evidence = f"{_listed(name for name, _ in broken)}."
        yield Finding("broken", "note", "Some files could not be read", evidence, "Replace or remove them.", "data")


def _few_images(run: Run) -> Iterator[Finding]:
    each = np.median(run.info.data.counts.get("train", [np.inf]))
    if each <= (200 if run.accuracy < 0.9 else 50) and (run.info.settings.network or {}).get("kind") != "Pretrained":
        yield Finding(
            "few-images",
            "note",
            "There are few images to learn from",
            f"A class has about {each:.0f} training images, which is little for a network that starts from nothing.",
            "Try --recipe dinov2, which starts from a pretrained one.",
            "data",
        )


def _weak_classes(run: Run, matrix: ConfusionMatrix) -> Iterator[Finding]:
    right, totals = matrix.counts.diagonal(), matrix.counts.sum(axis=0)
    rates = right / np.maximum(totals, 1)
    weight = effective_n(run) / run.metrics["n"]
    by_luck = special.betainc((totals - right) * weight, right * weight + 1, 1 - run.accuracy) * len(totals)
    is_weak = (totals > 0) & (by_luck < LEVEL) & (rates <= run.accuracy - 0.05)
    weak = [c for c in np.argsort(rates, kind="stable") if is_weak[c]]
    if weak:
        yield Finding(
            "weak-classes",
            "note",
            f"The weakest class is {run.classes[weak[0]]}",
            f"Sensitivity is low for {_listed(f'{run.classes[c]} ({rates[c]:.1%})' for c in weak)}, "
            f"against {run.accuracy:.1%} overall.",
            "Look through those mistakes for what they share, and add training examples like them.",
            "classes",
        )


def _confusions(run: Run, matrix: ConfusionMatrix) -> Iterator[Finding]:
    k, totals = len(run.classes), matrix.counts.sum(axis=0)
    errors = totals - matrix.counts.diagonal()
    for pair in matrix.most_confused(1).to_dict("records") if k > 2 else ():
        actual, predicted = run.classes.index(pair["actual"]), run.classes.index(pair["predicted"])
        count, others = np.array([pair["count"], errors[actual] - pair["count"]]) * effective_n(run) / run.metrics["n"]
        by_luck = special.betainc(count, others + 1, 1 / (k - 1)) * k * (k - 1)
        if by_luck < LEVEL and pair["share"] >= 0.03:
            yield Finding(
                "confusion",
                "note",
                f"Class {pair['actual']} is often taken for {pair['predicted']}",
                f"That happens {pair['count']:,} times ({pair['share']:.1%} of the class), "
                f"and {matrix.counts[actual, predicted]:,} times the other way.",
                "Check those items' labels, and whether the input shows enough to tell the two apart.",
                "confusion",
                (actual, predicted),
            )
