"""What stands out in a run, in plain words. A finding must be both large and unlikely to be luck."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from cifar_report.metrics import ConfusionMatrix
from cifar_report.runs import Run

FEW_ITEMS = 30
_LUCK = 0.05


class Finding(NamedTuple):
    kind: str
    level: Literal["alarm", "warning", "note"]
    headline: str
    evidence: str
    advice: str
    section: str
    cell: tuple[int, int] | None = None  # (actual, predicted), to open in the heatmap


def find(run: Run, matrix: ConfusionMatrix) -> list[Finding]:
    checks = (
        _chance,
        _duplicates,
        _overfitting,
        _undertraining,
        _confidence,
        _imbalance,
        _small_classes,
        _broken,
    )
    found = [finding for check in checks for finding in check(run)]
    if not run.no_better_than_chance:
        found += [*_weak_classes(run, matrix), *_confusions(run, matrix), *_few_images(run)]
    return sorted(found, key=lambda finding: ("alarm", "warning", "note").index(finding.level))


def _listed(phrases: Iterable[str], most: int = 3) -> str:
    items = list(phrases)
    items[most:] = [f"{len(items) - most:,} more"] if len(items) > most else []
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _chance(run: Run) -> Iterator[Finding]:
    null, n = run.metrics["overall"]["AccuracyNull"], run.metrics["n"]
    evidence = f"It gets {run.accuracy:.1%} of {n:,} items right; always naming the largest class gets {null:.1%}."
    if run.no_better_than_chance:
        if (run.metrics["overall"]["Kappa"] or 0) > 0.3:
            advice = "Add test items: these are too few to show a difference."
        elif run.info.training:
            advice = "Check that the labels belong to the images, then train with more images or more --epochs."
        else:
            advice = "Check that the rows line up, and that the score columns are in the order of --classes."
        yield Finding("chance", "alarm", "This model is no better than chance", evidence, advice, "confusion")
    elif not run.beats_largest_class:
        advice = "It does tell the classes apart, so judge it by each class's sensitivity and precision."
        yield Finding(
            "majority", "warning", "By accuracy, it does not beat the largest class", evidence, advice, "classes"
        )


def _duplicates(run: Run) -> Iterator[Finding]:
    if pairs := run.info.data.duplicates:
        share = len(pairs) / run.metrics["n"]
        yield Finding(
            "duplicates",
            "warning" if share >= 0.01 else "note",
            "Some test images are also training images",
            f"{len(pairs):,} of them ({share:.1%}) have an identical twin, which flatters the accuracy.",
            "Remove the twins from the training data.",
            "data",
        )


def _overfitting(run: Run) -> Iterator[Finding]:
    if training := run.info.training:
        seen, unseen = training.train_accuracy, run.accuracy
        error = np.sqrt(seen * (1 - seen) / training.train_accuracy_items + unseen * (1 - unseen) / run.metrics["n"])
        if seen - unseen >= max(0.1, 2 * error):
            advice = "Add training images"
            if not run.info.settings.get("augmentation", {}).get("shift"):
                advice = "Try --recipe balanced, which augments its images"
            elif not run.info.settings["augmentation"].get("flip"):
                advice += "; or pass --flip, if a mirrored image keeps its class"
            evidence = f"It gets {seen:.1%} of its training images right, but {unseen:.1%} of new ones."
            yield Finding("overfitting", "warning", "The model overfits", evidence, advice + ".", "training")


def _undertraining(run: Run) -> Iterator[Finding]:
    if (training := run.info.training) and run.history is not None and not run.no_better_than_chance:
        losses = run.history.get("val_loss", run.history["loss"]).to_numpy()
        still_falling = len(losses) == training.epochs_planned and losses.argmin() == len(losses) - 1
        if still_falling and training.train_accuracy < 0.9 and training.train_accuracy - run.accuracy < 0.05:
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
    if (probabilities := run.test.probabilities) is not None:
        top = probabilities.max(axis=1)
        sure, right = float(top.mean()), float((probabilities.argmax(axis=1) == run.test.actual).mean())
        error = np.sqrt(max(float((top * (1 - top)).mean()), right * (1 - right)) / len(top))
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
    if each <= (200 if run.accuracy < 0.9 else 50) and "Pretrained" not in run.info.settings.get("network", {}):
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
    by_luck = special.bdtr(right, totals, run.accuracy) * len(totals)
    weak = [c for c in np.argsort(rates, kind="stable") if by_luck[c] < _LUCK and rates[c] <= run.accuracy - 0.05]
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
        by_luck = special.bdtrc(pair["count"] - 1, errors[actual], 1 / (k - 1)) * k * (k - 1)
        if by_luck < _LUCK and pair["share"] >= 0.03:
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
