"""The commands. Each imports its work only when it is called."""

import json
from pathlib import Path
from typing import Any

import click

import cifar_report
from cifar_report.cli import results
from cifar_report.cli.flags import as_json, expand_wildcards, flags_of
from cifar_report.cli.terminal import point_to, say, say_json
from cifar_report.errors import InputError, RequirementError, RunError
from cifar_report.workflow import options


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(cifar_report.__version__, prog_name="cifar-report")
def commands() -> None:
    """Train an image classifier, or evaluate any model's predictions, and get one offline report.

    Start with: cifar-report run --grayscale
    """


@commands.command()
@flags_of(options.RunOptions)
def run(as_json: bool, open_report: bool, **given: Any) -> None:
    """Train a classifier, score it, and write its report."""
    results.finish(lambda: cifar_report.run(**given), results.show_run, as_json=as_json, open_report=open_report)


@commands.command()
@click.argument("file")
@flags_of(options.EvaluateOptions)
def evaluate(as_json: bool, open_report: bool, **given: Any) -> None:
    """Print caret's statistics and write the report for any model's predictions.

    FILE is a CSV or other delimited table, or an .npy file with --truth.
    """
    results.finish(
        lambda: cifar_report.evaluate(**given), results.show_printout, as_json=as_json, open_report=open_report
    )


@commands.command()
@click.argument("run")
@flags_of(options.ReportOptions)
def report(as_json: bool, open_report: bool, **given: Any) -> None:
    """Write a run's report again, from its folder alone."""
    results.finish(lambda: cifar_report.write_report(**given), lambda _: None, as_json=as_json, open_report=open_report)


@commands.command()
@click.argument("run")
@click.argument("images", metavar="IMAGE|FOLDER...", nargs=-1, required=True, callback=expand_wildcards)
@flags_of(options.PredictOptions)
def predict(as_json: bool, open_report: bool, **given: Any) -> None:
    """Classify photos with a run's model.

    RUN is a run folder; or imagenet, for InceptionV3's own 1,000 classes.
    """
    if open_report and given["out"] is None:
        raise InputError("--open needs a page to open. Pass --out DIR.")
    from cifar_report.workflow.predict import classes_to_show, top_classes

    table = cifar_report.predict(**given)
    results.show_predictions(table, top_classes(table, classes_to_show(given["run"], given["top"])), as_json=as_json)
    if given["out"] is not None:
        point_to(Path(given["out"], "predictions.html"), aside=True, open_it=open_report)
    results.refuse_unread(table)


@commands.command()
@click.argument("run")
@flags_of(options.ExportOptions)
def export(as_json: bool, **given: Any) -> None:
    """Write a run's model for LiteRT or ONNX Runtime, with a script that uses it.

    The model needs neither TensorFlow nor this package, and is checked against the run's.
    """
    exported = cifar_report.export(**given)
    if as_json:
        say_json({"path": str(exported.path), **json.loads((exported.path / "export.json").read_bytes())})
        return
    megabytes = exported.model_path.stat().st_size / 10**6
    say(f"Checked against the run's Keras model on {exported.agreement.source}: {exported.agreement}.")
    say(f"Model: {exported.model_path} ({megabytes:,.2f} MB, {exported.weights} weights)")
    say(f"Script: {exported.script_path}")


export.params = [parameter for parameter in export.params if parameter.name != "open_report"]  # it writes no page


@commands.command()
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True, callback=expand_wildcards)
@flags_of(options.CompareOptions)
def compare(as_json: bool, open_report: bool, **given: Any) -> None:
    """Rank runs, and say which differences are real."""
    try:
        results.show_comparison(cifar_report.compare(**given), as_json=as_json, open_report=open_report)
    except RequirementError as error:
        results.show_comparison(error.result, as_json=as_json, open_report=open_report)
        raise


@commands.command()
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True, callback=expand_wildcards)
@flags_of(options.EnsembleOptions)
def ensemble(as_json: bool, open_report: bool, **given: Any) -> None:
    """Combine runs into one, with its own report."""
    results.finish(lambda: cifar_report.ensemble(**given), results.show_run, as_json=as_json, open_report=open_report)


@commands.command(options_metavar="[OPTIONS] --recipe")
@click.argument("more_recipes", metavar="NAME...", nargs=-1)
@click.option("--recipe", multiple=True, required=True, metavar="NAME...", help="The recipes to try.")
@click.option("--colour", "--color", "colour", is_flag=True, help="Train in colour; with --grayscale, both.")
@flags_of(options.SweepOptions)
def sweep(
    recipe: tuple[str, ...], more_recipes: tuple[str, ...], colour: bool, as_json: bool, open_report: bool, **given: Any
) -> None:
    """Run several recipes and seeds, and pick the best on validation data."""
    names = [name for listed in (*recipe, *more_recipes) for name in listed.split(",")]
    if given["grayscale"] and colour:
        given["grayscale"] = [True, False]
    comparison = cifar_report.sweep(names, **given)
    results.show_comparison(comparison, as_json=as_json, open_report=open_report)
    if comparison.failures:
        raise RunError(f"Some runs failed: {', '.join(comparison.failures)}. The same command tries just those again.")


@commands.command()
@as_json
def recipes(as_json: bool) -> None:
    """List the recipes, with their accuracy and the time to expect."""
    if as_json:
        say(json.dumps(cifar_report.recipes(), indent=1))
    else:
        results.show_recipes(cifar_report.recipes())
