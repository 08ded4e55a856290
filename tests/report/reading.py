"""What a reader gets out of a page."""

import pandas as pd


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
