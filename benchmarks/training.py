"""Whole training commands against B, the time of the Medium workflow in plain Keras."""

import json
import statistics
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from recording import record_accuracy, record_seconds
from timing import CIFAR_REPORT, PEERS, header, met, row, timed

from cifar_report import load_run


class Target(NamedTuple):
    arguments: str
    seeds: int
    accuracy: float
    times_as_fast: int  # as B


TARGETS = (
    Target("--recipe quick", 1, 0.75, 55),
    Target("--grayscale --recipe quick", 3, 0.75, 55),
    Target("--grayscale", 3, 0.90, 8),
    Target("", 3, 0.92, 8),
    Target("--recipe best", 1, 0.94, 2),
    Target("--recipe dinov2 --train-size 12000", 1, 0.96, 2),
)
ARTICLES_EPOCHS, TIMED_EPOCHS = 11, 2


def measure(options: Namespace, folder: Path) -> None:
    compare_with_baseline(options, folder, {}, record=options.record)


def compare_with_baseline(options: Namespace, folder: Path, env: dict[str, str], *, record: bool) -> None:
    """Both sides run with the variables in `env`."""
    b = _baseline_seconds(options.data, folder, env)
    header("Command", "Accuracy", "Seeds", "From one view", "Calibration error", "Time", "Memory", "Target")
    for number, target in enumerate(TARGETS):
        command = (*CIFAR_REPORT, "run", "--data", options.data, *target.arguments.split())
        results, runs = [], []
        for seed in range(min(target.seeds, options.seeds)):
            out = folder / f"{number}-seed{seed}"
            empty_cache = {"CIFAR_REPORT_CACHE": f"{out}-cache"}
            results.append(timed(*command, "--seed", seed, "--out", out, env=env | empty_cache))
            runs.append(load_run(out))
        accuracy = statistics.mean(run.accuracy for run in runs)
        from_one_view = statistics.mean(run.info.training.accuracy_without_mirroring or run.accuracy for run in runs)
        seconds = statistics.mean(result.seconds for result in results)
        if record and "--train-size" not in target.arguments:
            settings = runs[0].info.settings
            record_accuracy(settings.recipe, accuracy, gray=settings.grayscale)
            record_seconds(settings.recipe, seconds, estimated=False)
        row(
            f"`run {target.arguments}".strip() + "`",
            f"{accuracy:.2%}",
            ", ".join(f"{100 * run.accuracy:.2f}" for run in runs),
            f"{from_one_view:.2%}",
            f"{max(run.metrics['probabilities']['calibration_error'] for run in runs):.3f}",
            f"{seconds:.1f} s = B / {b / seconds:.1f}",
            f"{max(result.megabytes for result in results):,.0f} MB",
            f"{target.accuracy:.0%} {met(accuracy >= target.accuracy)}; "
            f"B / {target.times_as_fast} {met(b / seconds >= target.times_as_fast)}",
        )


def _baseline_seconds(data: Path, folder: Path, env: dict[str, str]) -> float:
    """B. It is printed, with the speed of our port of the same network."""
    script = (sys.executable, PEERS / "plain_keras.py", "--epochs", TIMED_EPOCHS, "--data", data)
    baseline = json.loads(timed(*script, env=env | {"TF_ENABLE_ONEDNN_OPTS": "1"}).output.splitlines()[-1])
    b = baseline["seconds"] + (ARTICLES_EPOCHS - TIMED_EPOCHS) * baseline["seconds_per_epoch"]
    print(f"\nB = {b:.0f} s, at {baseline['seconds_per_epoch']} s an epoch")

    port = ("--grayscale", "--recipe", "medium-article", "--epochs", TIMED_EPOCHS)
    timed(*CIFAR_REPORT, "run", "--data", data, *port, "--out", folder / "medium", env=env)
    ours = 45_000 * TIMED_EPOCHS / load_run(folder / "medium").info.seconds["training"]
    ratio = ours / (50_000 / baseline["seconds_per_epoch"])
    print(f"medium-article: {ours:,.0f} images a second, {ratio:.2f}x the baseline; target 1.25x {met(ratio >= 1.25)}")
    return b
