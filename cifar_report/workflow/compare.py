"""`cifar-report compare`: one page for several runs."""

from cifar_report import progress
from cifar_report.analysis.alignment import pooled_images
from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.narrowing import on_same_items
from cifar_report.errors import RequirementError
from cifar_report.runs.folder import COMPARE, OutputFolder, claim_folder
from cifar_report.runs.store import load_runs, save_files
from cifar_report.workflow.option_fields import takes
from cifar_report.workflow.options import CompareOptions


@takes(CompareOptions)
def compare(options: CompareOptions) -> Comparison:
    """Rank runs on the same test items, test their differences, and write compare.html.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import cifar_report
    >>> truth = ["cat", "dog"] * 10
    >>> _ = cifar_report.evaluate(truth, truth=truth, out="new", verbose=False)
    >>> _ = cifar_report.evaluate(["cat"] * 20, truth=truth, out="old", verbose=False)
    >>> cifar_report.compare(["old", "new"]).table["run"].tolist()
    ['new', 'old']
    """
    with progress.verbosity(options.verbose):
        comparison = Comparison(on_same_items(load_runs(options.runs, images=options.images)))
    title = options.title or f"{len(comparison.runs)} runs compared"
    with (
        progress.verbosity(options.verbose),
        claim_folder(options.out, name="compare", overwrite=options.overwrite, kind=COMPARE) as folder,
    ):
        publish_comparison(comparison, folder, title, images=options.images)
    worse = [index for index in comparison.ranking if comparison.is_better(0, index)]
    if options.fail_if_worse and worse:
        raise RequirementError(" ".join(comparison.verdict(0, index) for index in worse), comparison)
    return comparison


def publish_comparison(comparison: Comparison, folder: OutputFolder, title: str, *, images: bool) -> None:
    from cifar_report.report.compare_page import render_comparison

    comparison.path = folder.path
    files = render_comparison(comparison, title, pooled_images(comparison.runs) if images else None)
    save_files(files, comparison.to_dict(), folder)
