"""Writes a page for a test, and reads from it what a reader would."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cifar_report.analysis.scoring import score_run
from cifar_report.report.run_page import render_report


def rewritten(run, folder=".", **changes):
    """The run with some of it changed, scored again, and with its report in that folder."""
    run = replace(run, path=Path(folder), **changes)
    run.metrics = score_run(run)
    run.report_path.write_bytes(render_report(run)["report.html"])
    return run


def listed_ids(page, within):
    return page.eval_on_selector_all(f"{within} .card", "cards => cards.map(card => card.dataset.id)")


def downloaded(page, within, button=".download"):
    with page.expect_download() as download:
        page.click(f"{within} {button}")
    return pd.read_csv(download.value.path(), dtype={"id": str, "actual": str, "predicted": str}, keep_default_na=False)


def mistakes_of(run):
    """The surest first."""
    table = run.predictions[["id", "actual", "predicted"]].astype(str)
    table["confidence"] = run.test.probabilities[range(len(table)), run.test.predicted]
    return table[~run.test.right].sort_values("confidence", ascending=False, kind="stable")
