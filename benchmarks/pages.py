"""The report's budgets: its size, the time to write it, and the time until Chromium has it ready."""

import shutil
import statistics
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
from inputs import made_up_scores, more_images
from playwright.sync_api import sync_playwright
from timing import CIFAR_REPORT, header, median_of, met, row, timed

from cifar_report import evaluate, load_data


def measure(options: Namespace, folder: Path) -> None:
    timed(*CIFAR_REPORT, "run", "--data", options.data, "--grayscale", "--recipe", "quick", "--out", folder / "cifar")
    images, cases = load_data(options.data).train.images, {"CIFAR-10": folder / "cifar"}
    for name, count, classes, skill in (
        ("100,000 images, 90% wrong", 100_000, 10, 0),
        ("1,000 classes, 50,000 images", 50_000, 1000, 3.5),
    ):
        truth = np.arange(count) % classes
        np.save(folder / "truth.npy", truth)
        np.save(folder / "scores.npy", made_up_scores(truth, classes, skill))
        data = (images[:classes], truth[:classes]), (more_images(images, count), truth)
        cases[name] = evaluate(
            folder / "scores.npy", truth=folder / "truth.npy", data=data, out=folder / str(classes), verbose=False
        ).path
    header("Run", "Size", "`report RUN`", "Ready in Chromium", "Target")
    for name, run in cases.items():
        writing, report = median_of(3, *CIFAR_REPORT, "report", run).seconds, run / "report.html"
        megabytes, ready = report.stat().st_size / 1e6, _seconds_to_open(report)
        target = f"15 MB {met(megabytes <= 15)}"
        if name == "CIFAR-10":
            target = f"3 MB, 4 s, 1 s {met(megabytes <= 3 and writing <= 4 and ready <= 1)}"
        row(name, f"{megabytes:.1f} MB", f"{writing:.1f} s", f"{ready:.2f} s", target)


def _seconds_to_open(report: Path) -> float:
    """Until the script has run and a frame is drawn."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for _ in range(3):
            page, started = browser.new_page(), time.perf_counter()
            page.goto(report.resolve().as_uri())
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - started)
    return statistics.median(times)
