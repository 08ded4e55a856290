"""All our statistics together, beside scikit-learn, PyCM and caret."""

import shutil
import subprocess
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pycm
from sklearn.metrics import classification_report
from sklearn.metrics import confusion_matrix as bare_matrix
from timing import header, median_seconds, met, row

from cifar_report.metrics import confusion_matrix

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
    matrix = confusion_matrix(truth, guess)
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


def measure(options: Namespace, folder: Path) -> None:
    warnings.simplefilter("ignore")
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
                    partial(bare_matrix, a, b),
                    partial(classification_report, a, b),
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
