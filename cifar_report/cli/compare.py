"""`cifar-report compare`."""

from typing import TYPE_CHECKING, Any

import click

from cifar_report.cli import options
from cifar_report.cli.terminal import point_to, say, say_json, say_table
from cifar_report.errors import RequirementError
from cifar_report.progress import duration

if TYPE_CHECKING:
    from cifar_report.analysis.comparison import Comparison


@click.command("compare")
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True)
@click.option("--fail-if-worse", is_flag=True, help="Exit with status 3 if a run is really worse than the first.")
@options.out()
@options.overwrite
@options.page
def command(as_json: bool, open_report: bool, **given: Any) -> None:
    """Rank runs, and say which differences are real."""
    from cifar_report.workflow.compare import compare

    try:
        show(compare(**given), as_json=as_json, open_report=open_report)
    except RequirementError as error:
        show(error.result, as_json=as_json, open_report=open_report)
        raise


def show(comparison: "Comparison", *, as_json: bool, open_report: bool) -> None:
    if as_json:
        say_json(comparison.to_dict())
    else:
        rows = [
            [
                row["run"],
                f"{row['accuracy']:.2%}",
                f"{row['lower']:.2%} to {row['upper']:.2%}",
                duration(row["seconds"]) if row["seconds"] > 0 else "-",
                f"{100 * row['difference']:+.2f}" if place else "",
                ("yes" if row["worse"] else "could be luck") if place else "",
            ]
            for place, row in enumerate(comparison.table.to_dict("records"))
        ]
        say_table([["Run", "Accuracy", "95% interval", "Time", "Points", "Really worse?"], *rows])
        if comparison.groups is None:
            say("\n" + "\n".join(comparison.verdicts))
        else:
            _show_groups(comparison.groups.to_dict("records"))
    point_to(comparison.report_path, aside=as_json, open_it=open_report)


def _show_groups(groups: list[dict[Any, Any]]) -> None:
    def with_spread(group: dict[Any, Any], split: str) -> str:
        return f"{group[split]:.2%}" + (f" ± {100 * group[split + '_spread']:.2f}" if group["seeds"] > 1 else "")

    rows = [[g["group"], str(g["seeds"]), with_spread(g, "validation"), with_spread(g, "test")] for g in groups]
    say("")
    say_table([["Recipe", "Seeds", "Validation", "Test"], *rows])
    say(f"\nWinner, by validation accuracy: {groups[0]['group']}")
