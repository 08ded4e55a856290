"""Findings about the data: twins, missing answers, bad files and labels, too few images, and colour left unused."""

from collections.abc import Iterator

import numpy as np

from cifar_report.analysis import advice
from cifar_report.analysis.finding import Advice, Finding, Level, Link, listed
from cifar_report.analysis.label_audit import audit_of
from cifar_report.analysis.selection import audit_entries
from cifar_report.analysis.sentences import about_leaks
from cifar_report.runs.run import Run

# Even a clean set has a few of its labels disputed.
_NOTABLE_LABELS = 10
_NOTABLE_SHARE = 0.015
_MEND_FILES = Advice("Replace or remove them.")


def leaks(run: Run) -> Iterator[Finding]:
    if evidence := about_leaks(run):
        share = 1 - run.metrics["without_leaks"]["n"] / run.metrics["n"]
        level: Level = "warning" if share >= 0.01 else "note"
        step = Advice("Report the accuracy without them.")
        if not advice.is_fixed(run):
            step = step.then(Advice("Or put each pair in one split, and train again."))
        yield Finding("leaks", level, "Some test images have twins in training", evidence, step, Link("twins"))


def unanswered(run: Run) -> Iterator[Finding]:
    if count := run.metrics.get("unanswered"):
        answered = run.metrics["n"]
        evidence = (
            f"{count:,} of {answered + count:,} items are left out of these figures. With them as mistakes, "
            f"the accuracy is {run.accuracy * answered / (answered + count):.1%}."
        )
        step = Advice("Give each item a prediction, or report how many have none.")
        yield Finding("unanswered", "warning", "Some items have no prediction", evidence, step, Link("unanswered"))


def blank(run: Run) -> Iterator[Finding]:
    if names := run.info.data.blank:
        evidence = f"{listed(names)} came out all one colour."
        yield Finding("blank", "warning", "Some images are blank", evidence, _MEND_FILES, Link("blank"))


def broken(run: Run) -> Iterator[Finding]:
    if files := run.info.data.broken:
        evidence = f"{listed(name for name, _ in files)}."
        yield Finding("broken", "note", "Some files could not be read", evidence, _MEND_FILES, Link("broken"))


def few_images(run: Run) -> Iterator[Finding]:
    if "train" not in run.info.data.counts or advice.is_pretrained(run):
        return
    each = np.median(run.info.data.counts["train"])
    step = advice.all_training_images(run) or advice.pretrained(run)
    if step and each <= (200 if run.accuracy < 0.9 else 50):
        evidence = (
            f"A class has about {each:.0f} training images, which is little for a network that starts from nothing."
        )
        yield Finding("few-images", "note", "There are few images to learn from", evidence, step, Link("data"))


def gray(run: Run) -> Iterator[Finding]:
    if run.accuracy < 0.98 and (step := advice.colour(run)):
        evidence = f"The images have colour, but the network saw them in gray, and got {1 - run.accuracy:.1%} wrong."
        yield Finding("gray", "note", "Colour may help", evidence, step, Link.to_mistakes())


def audit(run: Run) -> Iterator[Finding]:
    found = audit_of(run)
    labels = audit_entries(found, "label")
    if len(labels) >= max(_NOTABLE_LABELS, _NOTABLE_SHARE * found.labels_judged):
        evidence = f"The model is sure of another class for {len(labels):,} of {found.labels_judged:,} items."
        step = Advice("Look at them, and correct the labels that are wrong.")
        yield Finding("labels", "warning", "Some labels are likely wrong", evidence, step, Link("audit-label"))
    if pairs := audit_entries(found, "look-alike"):
        evidence = f"{pairs[0].id} looks like {pairs[0].suggestion}"
        evidence += f"; there are {len(pairs):,} such pairs." if len(pairs) > 1 else "."
        step = Advice("Where a pair shows the same thing, keep the right label.")
        headline = "Some nearly equal images have different labels"
        yield Finding("conflicts", "note", headline, evidence, step, Link("audit-look-alike"))
