"""Findings about the model as a whole: chance, overfitting, training, confidence and an ensemble's members."""

from collections.abc import Iterator

import numpy as np

from cifar_report.analysis import advice
from cifar_report.analysis.chance import LEVEL, beats_largest_class, effective_n, no_better_than_chance
from cifar_report.analysis.finding import Advice, Finding, Link
from cifar_report.analysis.selection import probability_of
from cifar_report.analysis.sentences import about_best_member
from cifar_report.keywords import flag
from cifar_report.runs.run import Run
from cifar_report.shell import command_line, path_argument


def chance(run: Run) -> Iterator[Finding]:
    null, n = run.metrics["overall"]["AccuracyNull"], run.metrics["n"]
    evidence = f"It gets {run.accuracy:.1%} of {n:,} items right; always naming the largest class gets {null:.1%}."
    if no_better_than_chance(run):
        headline = "This model is no better than chance"
        yield Finding("chance", "alarm", headline, evidence, _against_chance(run), Link.to_mistakes())
    elif not beats_largest_class(run) and run.info.threshold is None:
        step = Advice("It does tell the classes apart, so judge it by each class's sensitivity and precision.")
        step = step.then(advice.stronger_model(run))
        headline = "By accuracy, it does not beat the largest class"
        yield Finding("majority", "warning", headline, evidence, step, Link.to_mistakes())


def _against_chance(run: Run) -> Advice:
    if (run.metrics["overall"]["Kappa"] or 0) > 0.3:
        text = "These test items are too few to show a difference." + advice.add_items(run, "Add more.")
        return Advice(text).then(advice.more_test_items(run))
    if run.info.training:
        check = Advice("" if advice.is_fixed(run) else "Check that the labels belong to the images.")
        return check.then(advice.stronger_model(run) or advice.more_epochs(run))
    return Advice(f"Check that the rows line up, and that the score columns are in the order of {flag('classes')}.")


def worse_than_a_member(run: Run) -> Iterator[Finding]:
    ensemble = run.info.ensemble
    if ensemble is None or (gap := ensemble.against_best) is None or gap.difference >= 0 or gap.p_value >= LEVEL:
        return
    step = Advice(
        f"Use {gap.member} alone, or combine only runs that are about as good. See which fall behind; choosing "
        "members by these test items flatters the result.",
        command_line(["compare", *(path_argument(member.name) for member in ensemble.members)]),
    )
    headline = "The ensemble is worse than its best member"
    yield Finding("worse-ensemble", "warning", headline, about_best_member(gap), step, Link("ensemble"))


def overfitting(run: Run) -> Iterator[Finding]:
    training = run.info.training
    if not training or training.head:  # a solved head fits its training images by design
        return
    seen, unseen = training.train_accuracy, _accuracy_of_likeliest(run)
    error = np.sqrt(seen * (1 - seen) / training.train_accuracy_items + unseen * (1 - unseen) / effective_n(run))
    if seen - unseen >= max(0.1, 2 * error):
        evidence = f"It gets {seen:.1%} of its training images right, but {unseen:.1%} of new ones."
        last_word = "Go by the figure for new ones: no recipe here needs fewer images."
        last_word += advice.add_items(run, "More training images would narrow the gap.")
        step = advice.less_overfitting(run) or Advice(last_word)
        yield Finding("overfitting", "warning", "The model overfits", evidence, step, Link.to_mistakes())


def undertraining(run: Run) -> Iterator[Finding]:
    if not (training := run.info.training) or run.history is None or not (step := advice.more_epochs(run)):
        return
    losses = run.history.get("val_loss", run.history["loss"]).to_numpy()
    still_falling = len(losses) == training.epochs_planned and losses.argmin() == len(losses) - 1
    gap = training.train_accuracy - _accuracy_of_likeliest(run)
    if still_falling and training.train_accuracy < 0.9 and gap < 0.05:
        evidence = f"The loss was still falling, and even training images are only {training.train_accuracy:.1%} right."
        yield Finding("undertraining", "note", "More epochs should help", evidence, step, Link("training"))


def confidence(run: Run) -> Iterator[Finding]:
    if run.test.probabilities is None:
        return
    top = probability_of(run.test, run.test.predicted)
    sure, right = float(top.mean()), run.accuracy
    error = np.sqrt(max(float((top * (1 - top)).mean()), right * (1 - right)) / effective_n(run))
    if abs(sure - right) >= max(0.03 if sure > right else 0.06, 3 * error):
        kind = "over-confident" if sure > right else "under-confident"
        evidence = f"On average it is {sure:.1%} sure, and {right:.1%} right."
        step = advice.calibration(run) or Advice("Calibrate it on data like this before you rely on its probabilities.")
        link = Link("grid-mistakes" if sure > right else "grid-unsure")
        yield Finding(kind, "warning", f"The model is {kind}", evidence, step, link)


def _accuracy_of_likeliest(run: Run) -> float:
    """The test accuracy as training accuracy is taken: without any threshold."""
    if run.info.threshold is None or run.test.probabilities is None:
        return run.accuracy
    return float((run.test.probabilities.argmax(axis=1) == run.test.actual).mean())
