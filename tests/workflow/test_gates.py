"""No gate opens by mistake."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import cifar_report
from cifar_report import Optimizer, Recipe, Stack, metrics
from cifar_report.labels.classes import evident_positive
from cifar_report.training import loop
from tests.made_up import evaluated, predictions_table, shapes

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.mark.parametrize("third_class", ["", "fox,fox\n"])
@pytest.mark.parametrize("rule", ["accuracy>=0.99", "kappa>0.9", "recall[*]>0.6", "f1[cat]>0.9", "accuracy_upper>=1"])
def test_an_unanswered_item_is_a_mistake(cli, rule, third_class):
    answered = "actual,predicted\ncat,cat\ndog,dog\n" + third_class
    Path("table.csv").write_text(answered, "utf-8")
    assert cli("evaluate", "table.csv", "--require", rule).status == 0
    Path("table.csv").write_text(answered + "cat,\ndog,\n", "utf-8")
    cli("evaluate", "table.csv", "--require", rule).refused("2 unanswered items as mistakes", status=3)


@pytest.mark.parametrize("rule", ["log_loss<1", "auc>0.9", "top_2_accuracy>0.9", "brier_score<0.3"])
def test_an_item_without_scores_is_a_mistake(cli, rule):
    table = predictions_table(skill=4).drop(columns="predicted")
    table.to_csv("table.csv", index=False)
    assert cli("evaluate", "table.csv", "--require", rule).status == 0
    table.iloc[:100, 2:] = None
    table.to_csv("table.csv", index=False)
    cli("evaluate", "table.csv", "--require", rule).refused("100 unanswered", status=3)


@pytest.mark.parametrize(
    "name", ["accuracy", "kappa", "matthews_correlation", "auc", "sensitivity", "f1", "balanced_accuracy", "precision"]
)
def test_any_statistic_has_a_lower_limit(cli, name):
    run = evaluated("run", predictions_table(classes=["no", "yes"], skill=1.5))
    limits = run.metrics["limits"]
    lower = (limits["overall"].get(name) or limits["by_class"]["yes"][name])[0]
    assert cli("evaluate", "run.csv", "--require", f"{name}_lower>={lower - 1e-6:.7f}").status == 0
    assert cli("evaluate", "run.csv", "--require", f"{name}_lower>={lower + 1e-6:.7f}").status == 3
    assert cli("evaluate", "run.csv", "--require", f"{name}>={lower + 1e-6:.7f}").status == 0


def test_resuming_keeps_the_rules(cli, monkeypatch):
    real_choice = loop.choose_batches

    def interrupt(recipe, losses, seed, epoch):
        if epoch == 2:
            raise KeyboardInterrupt
        return real_choice(recipe, losses, seed, epoch)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "choose_batches", interrupt)
        cli("run", "--recipe", "mlp", "--epochs", 2, "--image-size", 8, "--out", "run", "--require", "accuracy>=1")
    for state in ("Resuming after epoch 1", "had already finished"):
        outcome = cli("run", "--resume", "--out", "run", "--require", "kappa>0")
        outcome.refused("accuracy>=1", status=3)
        assert state in outcome.err


def test_only_training_can_be_resumed(cli):
    evaluated("run")
    cli("run", "--resume", "--out", "run").refused("written by evaluate")


def test_a_sweep_pools_only_seeds_and_reuses_only_its_like(capsys, monkeypatch):
    monkeypatch.setattr("cifar_report.report.compare_page.render_comparison", lambda *_: {"compare.html": b""})
    good = Recipe("same", Stack("C8 P"), optimizer=Optimizer("adam", 0.01), epochs=3, validation=0.3)
    recipes, options = [replace(good, optimizer=Optimizer("sgd", 1e-9)), good], {"data": shapes(120), "out": "sweep"}
    result = cifar_report.sweep(recipes, **options)
    assert result.groups[["group", "seeds"]].to_numpy().tolist() == [
        ["same in colour (2)", 1],
        ["same in colour (1)", 1],
    ]
    for run, (part, key) in zip(
        result.runs, [("versions", "cifar-report"), ("hardware", "training precision")], strict=True
    ):
        info = json.loads((run.path / "run.json").read_text("utf-8"))
        info[part][key] = "another"
        (run.path / "run.json").write_text(json.dumps(info), "utf-8")
        shutil.move(run.path, run.path.with_name(key))
    capsys.readouterr()
    cifar_report.sweep(recipes, **options)
    assert "0 already finished, 2 to do" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("0", "1"), ("FALSE", "TRUE"), ("no", "yes"), ("neg", "pos"), ("X0", "X1"), ("-1", "1"), ("no_tumor", "tumor")],
)
def test_the_commands_take_the_evident_positive_class(cli, negative, positive):
    table = pd.DataFrame({"actual": [negative] * 2 + [positive] * 4, "predicted": [negative] * 3 + [positive] * 3})
    table.to_csv("table.csv", index=False)
    outcome = cli("evaluate", "table.csv")
    assert "Sensitivity : 0.75" in outcome.out and f"The positive class is {positive!r}" in outcome.err
    assert "Sensitivity : 1.00" in cli("evaluate", "table.csv", "--positive", negative).out
    assert metrics.confusion_matrix(table["actual"], table["predicted"], [negative, positive]).positive == negative


@pytest.mark.parametrize("classes", [["cat", "dog"], ["1", "2"], ["0", "1", "2"], ["nose", "se"], ["F", "M"]])
def test_other_names_show_no_positive_class(classes):
    assert evident_positive(classes) is None
