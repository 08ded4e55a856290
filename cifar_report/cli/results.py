"""What each command prints."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from cifar_report.cli.terminal import point_to, say, say_json, say_table
from cifar_report.errors import InputError, RequirementError
from cifar_report.progress import duration, warn

if TYPE_CHECKING:
    import pandas as pd

    from cifar_report.analysis.comparison import Comparison
    from cifar_report.recipe.catalogue import RecipeFigures
    from cifar_report.runs.run import Run

_WEAKEST_SHOWN = 10


def finish(work: Callable[[], "Run"], show: Callable[["Run"], None], *, as_json: bool, open_report: bool) -> None:
    """Do a command's work and show its run, also when a requirement is not met."""
    unmet = None
    try:
        run = work()
    except RequirementError as error:
        run, unmet = error.result, error
    from cifar_report.analysis.chance import no_better_than_chance

    if as_json:
        say_json(run.metrics)
    else:
        show(run)
    if no_better_than_chance(run):
        null = run.metrics["overall"]["AccuracyNull"]
        warn(
            f"This model is no better than chance: {run.accuracy:.1%} right of {run.metrics['n']:,}, "
            f"and always naming the largest class gets {null:.1%}."
        )
    point_to(run.report_path, aside=as_json or run.info.kind == "evaluated", open_it=open_report)
    if unmet:
        raise unmet


def show_run(run: "Run") -> None:
    _show_classes(run)
    say("")
    _show_headline(run)
    _show_details(run)


def show_printout(run: "Run") -> None:
    """caret's text stays caret's. What it cannot say follows it, aside. Too many classes for it get a summary."""
    from cifar_report.analysis.weakness import MOST_CLASSES_PRINTED

    if len(run.classes) > MOST_CLASSES_PRINTED:
        show_run(run)
        return
    say(run.confusion_matrix.to_text().removesuffix("\n"))
    if run.metrics["limits"]["groups"]:
        say("caret's interval takes the items to be independent, and these come in groups.", aside=True)
        _show_headline(run, aside=True)
    _show_details(run, aside=True)


def _show_classes(run: "Run") -> None:
    from cifar_report.analysis.weakness import MOST_CLASSES_PRINTED, weakest_first

    shown = run.classes
    if len(shown) > MOST_CLASSES_PRINTED:
        shown = [run.classes[label] for label in weakest_first(run, run.confusion_matrix)[:_WEAKEST_SHOWN]]
        say(f"The {len(shown)} weakest of {len(run.classes):,} classes. All are in {run.path / 'metrics.json'}.")
    names = ("Sensitivity", "Specificity", "Precision", "F1", "Balanced Accuracy")
    rows = [[label, *(_number(run.metrics["by_class"][label][name], ".4f") for name in names)] for label in shown]
    say_table([["Class", *names], *rows])


def _show_headline(run: "Run", *, aside: bool = False) -> None:
    limits = run.metrics["limits"]
    lower, upper = (_number(limit, ".2%") for limit in limits["overall"]["accuracy"])
    groups = f", allowing for {limits['groups']:,} groups" if limits["groups"] else ""
    name = "Out-of-fold accuracy" if run.is_out_of_fold else "Test accuracy"
    kappa = _number(run.metrics["overall"]["Kappa"], ".4f")
    say(f"{name} {run.accuracy:.2%} (95% interval {lower} to {upper}{groups}), kappa {kappa}", aside=aside)


def _show_details(run: "Run", *, aside: bool = False) -> None:
    from cifar_report.analysis import sentences
    from cifar_report.analysis.scoring import TITLES

    for text in filter(None, [sentences.about_threshold(run), sentences.about_leaks(run), sentences.about_folds(run)]):
        say(text, aside=aside)
    for column, slices in run.metrics.get("slices", {}).items():
        names = list(next(iter(slices.values()))["statistics"])
        rows = [
            [value, f"{each['n']:,}", *(_with_limits(each["statistics"][name]) for name in names)]
            for value, each in slices.items()
        ]
        say("")
        say_table([[column, "Items", *(TITLES[name] for name in names)], *rows])


def _with_limits(estimate: dict[str, float | None]) -> str:
    value, lower, upper = (_number(estimate[key], ".3f") for key in ("value", "lower", "upper"))
    return value if "NA" in (value, lower) else f"{value} ({lower} to {upper})"


def _number(value: float | None, layout: str) -> str:
    return "NA" if value is None or value != value else format(value, layout)


def show_comparison(comparison: "Comparison", *, as_json: bool, open_report: bool) -> None:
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
        if comparison.resamples is not None:
            _show_resamples(comparison.resamples)
        if comparison.groups is None:
            say("\n" + "\n".join(comparison.verdicts))
        else:
            _show_recipes_of_sweep(comparison.groups.to_dict("records"))
        say(f"The test: {comparison.method}.")
    point_to(comparison.report_path, aside=as_json, open_it=open_report)


def _show_resamples(resamples: "pd.DataFrame") -> None:
    from cifar_report.analysis.scoring import TITLES

    names = [name for name in resamples.columns if name in TITLES]
    rows = [
        [str(run), *(f"{_number(folds[name].mean(), '.4f')} ± {_number(folds[name].std(), '.4f')}" for name in names)]
        for run, folds in resamples.groupby("run", sort=False)
    ]
    say(f"\nMean and standard deviation over {resamples['fold'].nunique()} folds:")
    say_table([["Run", *(TITLES[name] for name in names)], *rows])


def _show_recipes_of_sweep(groups: list[dict[Any, Any]]) -> None:
    def with_spread(group: dict[Any, Any], split: str) -> str:
        return f"{group[split]:.2%}" + (f" ± {100 * group[split + '_spread']:.2f}" if group["seeds"] > 1 else "")

    rows = [[g["group"], str(g["seeds"]), with_spread(g, "validation"), with_spread(g, "test")] for g in groups]
    say("")
    say_table([["Recipe", "Seeds", "Validation", "Test"], *rows])
    say(f"\nWinner, by validation accuracy: {groups[0]['group']}")


def show_predictions(table: "pd.DataFrame", top: list[list[tuple[str, float]]], *, as_json: bool) -> None:
    marks = ("unsure", "unfamiliar")
    columns = table[["id", "problem", *marks]].fillna({"problem": ""})
    results = list(zip(columns.to_dict("records"), top, strict=True))
    if as_json:
        say_json([row | {"top": dict(best), "problem": row["problem"] or None} for row, best in results])
        return
    rows = [
        [row["id"], *(f"{label} {p:.1%}" for label, p in best), ", ".join(mark for mark in marks if row[mark])]
        for row, best in results
        if best
    ]
    if rows:
        say_table(rows, left=range(len(rows[0])))
    if count := table["unfamiliar"].sum():
        warn(f"Unlike the training images: {count:,} of {len(table):,}. Trust no answer that is marked unfamiliar.")


def refuse_unread(table: "pd.DataFrame") -> None:
    unread = [f"{name}: {problem}" for name, problem in table[["id", "problem"]].dropna().to_numpy()]
    if len(unread) == 1:
        raise InputError(f"Cannot read {unread[0]}. Check or replace the file.")
    for line in unread:
        warn(line)
    if unread:
        raise InputError(f"{len(unread):,} of {len(table):,} files could not be read. Check or replace them.")


def show_recipes(recipes: Sequence["RecipeFigures"]) -> None:
    rows = []
    for recipe in recipes:
        accuracies = (recipe["published"], recipe["colour"], recipe["gray"])
        time = ("about " if recipe["seconds_estimated"] else "") + duration(recipe["seconds"])
        cells = ["-" if accuracy is None else f"{accuracy:.1%}" for accuracy in accuracies]
        rows.append([recipe["name"], *cells, time, recipe["description"]])
    say_table([["Recipe", "Published", "Colour", "Gray", "Time", ""], *rows], left=(0, 5))
    say("\nTest accuracy on CIFAR-10: as published, and as we measured it in colour and in gray.")
    say("Times are for two cores of a recent AMD EPYC; an older laptop may take several times as long.")
    say('Those with "about" are estimates, scaled up from a part of the work.')
