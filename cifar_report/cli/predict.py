"""`cifar-report predict`."""

from typing import Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import point_to, say_json, say_table
from cifar_report.errors import InputError
from cifar_report.progress import warn


@click.command("predict")
@click.argument("run")
@click.argument("files", metavar="IMAGE|FOLDER...", nargs=-1, required=True)
@click.option("--top", type=int, metavar="K", help="Classes to show for each image.  [default: 3; 5 for imagenet]")
@click.option("--weights", metavar="DIR", help="For imagenet, a folder with InceptionV3's weights.")
@options.out("Also write a CSV and an HTML grid here.")
@options.overwrite
@options.page
def command(
    run: str,
    files: tuple[str, ...],
    top: int | None,
    images: bool,
    as_json: bool,
    open_report: bool,
    **given: Any,
) -> None:
    """Classify photos with a run's model.

    RUN is a run folder; or imagenet, for InceptionV3's own 1,000 classes.
    """
    if open_report and given["out"] is None:
        raise InputError("--open needs a page to open. Pass --out DIR.")
    from cifar_report.workflow.predict import predict, top_classes

    top = (5 if run == "imagenet" else 3) if top is None else top
    table = predict(run, files, top=top, show_images=images, **given)
    problems = table["problem"].fillna("").tolist()
    results = list(zip(table["id"].tolist(), top_classes(table, top), problems, strict=True))
    if as_json:
        say_json([{"id": name, "top": dict(best), "problem": problem or None} for name, best, problem in results])
    elif rows := [[name, *(f"{label} {p:.1%}" for label, p in best)] for name, best, _ in results if best]:
        say_table(rows, left=range(top + 1))
    if given["out"] is not None:
        point_to(given["out"] / "predictions.html", aside=True, open_it=open_report)
    if unread := [f"{name}: {problem}" for name, _, problem in results if problem]:
        if len(unread) == 1:
            raise InputError(f"Cannot read {unread[0]}. Check or replace the file.")
        for line in unread:
            warn(line)
        raise InputError(f"{len(unread):,} of {len(results):,} files could not be read. Check or replace them.")
