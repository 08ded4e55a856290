"""Our statistics beside scikit-learn, PyCM and caret."""

import shutil
import subprocess
import warnings
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pycm
from scipy import special
from sklearn import metrics as sk
from timing import header, median_seconds, met, row

from cifar_report import metrics

SIZES = ((10_000, 10), (1_000_000, 10), (10_000_000, 10), (50_000, 1_000))

# caret takes only factors, so making them is part of its time for other labels.
CARET = """
suppressMessages(library(caret)); given <- commandArgs(TRUE); n <- as.numeric(given[1]); k <- as.integer(given[2])
truth <- sample(k, n, TRUE); guess <- ifelse(runif(n) < 0.8, truth, sample(k, n, TRUE)); names <- paste0("class_", 1:k)
time <- function(a, b) {
  times <- c()
  while (sum(times) < 0.5) times <- c(times, system.time(confusionMatrix(as.factor(b), as.factor(a)), FALSE)[[3]])
  median(times)
}
words <- list(names[truth], names[guess]); factors <- lapply(words, factor)
cat(time(truth, guess), time(words[[1]], words[[2]]), time(factors[[1]], factors[[2]]))
"""


def all_of_ours(truth: Any, guess: Any) -> object:
    matrix = metrics.confusion_matrix(truth, guess)
    return (
        matrix.table,
        matrix.overall,
        matrix.by_class,
        matrix.intervals(),
        matrix.matthews_correlation,
        matrix.most_confused(),
    )


def caret_seconds(rows: int, classes: int) -> list[float]:
    if shutil.which("Rscript") and classes <= 100:  # with 1,000 classes it runs for many minutes
        done = subprocess.run(["Rscript", "-e", CARET, str(rows), str(classes)], capture_output=True, text=True)
        if done.returncode == 0:
            return [float(seconds) for seconds in done.stdout.split()]
    return [np.inf] * 3


def confusion_matrices() -> None:
    header(
        "Rows × classes",
        "Labels",
        "Ours",
        "scikit-learn matrix",
        "scikit-learn report",
        "PyCM",
        "caret",
        "Lead on the fastest full set",
        "Lead on the matrix",
        "Target",
    )
    for rows, classes in SIZES:
        random, names = np.random.default_rng(0), np.array([f"class_{index}" for index in range(classes)])
        truth = random.integers(classes, size=rows)
        guess = np.where(random.random(rows) < 0.8, truth, random.integers(classes, size=rows))
        forms = {
            "integer": lambda codes, _: codes,
            "string": lambda codes, names: names[codes],
            "categorical": lambda codes, names: pd.Series(pd.Categorical.from_codes(codes, names)),
        }
        for (kind, form), caret in zip(forms.items(), caret_seconds(rows, classes), strict=True):
            a, b = form(truth, names), form(guess, names)
            plain = [np.asarray(side) for side in (a, b)]  # PyCM takes no Series
            ours, matrix, report, other = (
                median_seconds(work)
                for work in (
                    partial(all_of_ours, a, b),
                    partial(sk.confusion_matrix, a, b),
                    partial(sk.classification_report, a, b),
                    partial(pycm.ConfusionMatrix, *plain),
                )
            )
            lead = min(report, other, caret) / ours
            times = (
                "not run" if t == np.inf else f"{1000 * t:,.{int(t < 0.1)}f}"
                for t in (ours, matrix, report, other, caret)
            )
            verdict = met(lead >= 2 and (rows < 10**6 or matrix / ours >= 2))
            row(f"{rows:,} × {classes:,}", kind, *times, f"{lead:.1f}x", f"{matrix / ours:.1f}x", verdict)


def made_up(rows: int, classes: int) -> tuple[Any, Any, Any]:
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=rows)
    evidence = random.normal(size=(rows, classes))
    evidence[np.arange(rows), truth] += 1.5
    return truth, evidence.argmax(axis=1), special.softmax(evidence, axis=1)


def caret_jobs(rows: int) -> dict[str, list[Callable[[], object]]]:
    """Ours first, then its peers. Where no peer does the whole job, they do the nearest part of it."""
    truth, guess, probabilities = made_up(rows, 10)
    two, two_guess, both = made_up(rows, 2)
    score, cuts = both[:, 1].copy(), np.linspace(0, 1, 21)
    weights = np.random.default_rng(1).random(rows)
    rival = (score + weights) / 2
    their_matrix = partial(pycm.ConfusionMatrix, truth, guess)
    return {
        "post_resample": [
            lambda: metrics.post_resample(truth, guess),
            lambda: (sk.accuracy_score(truth, guess), sk.cohen_kappa_score(truth, guess)),
            their_matrix,
        ],
        "two_class_summary": [
            lambda: metrics.two_class_summary(two, two_guess, score, positive=1),
            lambda: (sk.roc_auc_score(two, score), sk.confusion_matrix(two, two_guess)),
        ],
        "multi_class_summary": [
            lambda: metrics.multi_class_summary(truth, guess, probabilities),
            lambda: (
                sk.log_loss(truth, probabilities),
                sk.roc_auc_score(truth, probabilities, multi_class="ovr"),
                sk.average_precision_score(truth, probabilities),
                sk.confusion_matrix(truth, guess),
            ),
        ],
        "thresholder, 21 cuts": [
            lambda: metrics.thresholder(two, score, cuts, positive=1),
            lambda: [sk.confusion_matrix(two, score > cut) for cut in cuts],
            lambda: sk.roc_curve(two, score, drop_intermediate=False),
        ],
        "lift": [
            lambda: metrics.lift(two, score, positive=1),
            lambda: sk.roc_curve(two, score, drop_intermediate=False),
        ],
        "weighted kappa": [
            lambda: metrics.kappa(truth, guess, weights="quadratic"),
            lambda: sk.cohen_kappa_score(truth, guess, weights="quadratic"),
        ],
        "case weights": [
            lambda: metrics.confusion_matrix(truth, guess, sample_weight=weights).by_class,
            lambda: sk.classification_report(truth, guess, sample_weight=weights),
            lambda: pycm.ConfusionMatrix(truth, guess, sample_weight=weights),
        ],
        "roc_test": [
            lambda: metrics.roc_test(two, score, rival, positive=1),
            lambda: (sk.roc_auc_score(two, score), sk.roc_auc_score(two, rival)),
        ],
    }


def rest_of_caret() -> None:
    header("Function", "Rows", "Ours, ms", "Fastest peer, ms", "Lead", "Target")
    for rows in (10_000, 1_000_000):
        for name, works in caret_jobs(rows).items():
            ours, *peers = (median_seconds(work) for work in works)
            lead = min(peers) / ours
            row(name, f"{rows:,}", f"{1000 * ours:.1f}", f"{1000 * min(peers):.1f}", f"{lead:.1f}x", met(lead >= 2))


def summaries() -> None:
    header("Rows × classes", "summarize, s", "with groups of five, s")
    for rows, classes in ((1_000_000, 10), (50_000, 1_000)):
        work = partial(metrics.summarize, *made_up(rows, classes), [str(index) for index in range(classes)])
        groups = np.random.default_rng(1).integers(rows // 5, size=rows)
        row(
            f"{rows:,} × {classes:,}",
            f"{median_seconds(work):.2f}",
            f"{median_seconds(partial(work, groups=groups)):.2f}",
        )


def measure(options: Namespace, folder: Path) -> None:
    warnings.simplefilter("ignore")
    confusion_matrices()
    rest_of_caret()
    summaries()
