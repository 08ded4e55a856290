"""`cifar-report compare`: one page for several runs."""

import os
from collections.abc import Sequence

from cifar_report.analysis.alignment import pooled_images
from cifar_report.analysis.comparison import Comparison
from cifar_report.errors import RequirementError
from cifar_report.runs import Run, RunFolder, claim_folder, load_runs
from cifar_report.runs.folder import COMPARE
from cifar_report.runs.store import save_files


def compare(
    runs: Sequence[str | os.PathLike[str] | Run],
    *,
    fail_if_worse: bool = False,
    images: bool = True,
    title: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Rank runs on the same test items, test their differences, and write compare.html.

    With `fail_if_worse`, a run that is really worse than the first raises `RequirementError` at the end.
    """
    comparison = Comparison(load_runs(runs))
    with claim_folder(out, name="compare", overwrite=overwrite, layout=COMPARE) as folder:
        publish_comparison(comparison, folder, title or f"{len(comparison.runs)} runs compared", images=images)
    if fail_if_worse and (worse := [index for index in comparison.ranking if comparison.is_better(0, index)]):
        raise RequirementError(" ".join(comparison.verdict(0, index) for index in worse), comparison)
    return comparison


def publish_comparison(comparison: Comparison, folder: RunFolder, title: str, *, images: bool) -> None:
    from cifar_report.report.compare_page import render_comparison

    comparison.path = folder.path
    files = render_comparison(comparison, title, pooled_images(comparison.runs) if images else None)
    save_files(files, comparison.to_dict(), folder)
