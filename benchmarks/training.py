"""Whole training commands against B, the time of the Medium workflow in plain Keras."""

import json
import statistics
import sys
from argparse import Namespace
from pathlib import Path

from recording import record_accuracy, record_seconds
from timing import CIFAR_REPORT, header, met, row, timed

from cifar_report import load_run

# Options, seeds, least accuracy, and the most time as B / this.
TARGETS = (
    ("--recipe quick", 1, 0.73, 45),
    ("--grayscale --recipe quick", 3, 0.73, 45),
    ("--grayscale", 3, 0.88, 4),
    ("", 3, 0.903, 4),
    ("--recipe best", 1, 0.94, 1),
)


def measure(options: Namespace, folder: Path) -> None:
    command = (sys.executable, options.baseline, "--epochs", 2, "--data", options.data)
    baseline = json.loads(timed(*command, env={"TF_ENABLE_ONEDNN_OPTS": "1"}).output.splitlines()[-1])
    b = baseline["seconds"] + 9 * baseline["seconds_per_epoch"]
    print(f"\nB = {b:.0f} s, at {baseline['seconds_per_epoch']} s an epoch")

    run = (*CIFAR_REPORT, "run", "--data", options.data, "--json")
    timed(*run, "--grayscale", "--recipe", "medium-article", "--epochs", 2, "--out", folder / "medium")
    ours = 45_000 * 2 / json.loads((folder / "medium" / "run.json").read_text("utf-8"))["seconds"]["training"]
    ratio = ours / (50_000 / baseline["seconds_per_epoch"])
    print(f"medium-article: {ours:,.0f} images a second, {ratio:.2f}x the baseline; target 1.25x {met(ratio >= 1.25)}")

    header("Command", "Accuracy", "Seeds", "Without mirroring", "Calibration error", "Time", "Memory", "Target")
    for number, (arguments, seeds, least, fraction) in enumerate(TARGETS):
        folders = [folder / f"{number}-seed{seed}" for seed in range(min(seeds, options.seeds))]
        results = [timed(*run, *arguments.split(), "--seed", seed, "--out", out) for seed, out in enumerate(folders)]
        metrics = [json.loads(result.output) for result in results]
        accuracies = [each["overall"]["Accuracy"] for each in metrics]
        unmirrored = [
            json.loads((out / "run.json").read_text("utf-8"))["training"]["accuracy_without_mirroring"]
            for out in folders
        ]
        accuracy, seconds = statistics.mean(accuracies), statistics.mean(result.seconds for result in results)
        if options.record:
            settings = load_run(folders[0]).info.settings
            record_accuracy(settings.recipe, accuracy, gray=settings.grayscale)
            record_seconds(settings.recipe, seconds, estimated=False)
        row(
            f"`run {arguments}".strip() + "`",
            f"{accuracy:.2%}",
            ", ".join(f"{100 * each:.2f}" for each in accuracies),
            f"{statistics.mean(unmirrored):.2%}",
            f"{max(each['probabilities']['calibration_error'] for each in metrics):.3f}",
            f"{seconds:.1f} s = B / {b / seconds:.1f}",
            f"{max(result.megabytes for result in results):,.0f} MB",
            f"{least:.1%} {met(accuracy >= least)}; B / {fraction} {met(seconds <= b / fraction)}",
        )
