import doctest
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report.analysis import advice, changed_command
from cifar_report.analysis.findings import find
from cifar_report.runs.run import Images
from tests.made_up import class_folders, evaluated, predictions_table, shapes

PRETRAINED = ("dinov2", "inception")


@pytest.fixture(scope="module")
def poor_run(tmp_path_factory):
    """It has a weak class, a confusion, a rare class and too much confidence."""
    table = predictions_table(1500, skill=2).drop(index=range(0, 1500, 2))
    table = table[(table["actual"] != "bird") | (table.index < 100)]
    table.loc[table.index[table["actual"] == "cat"][:100], ["predicted", "p_bird", "p_cat", "p_dog"]] = ["dog", 0, 0, 1]
    return evaluated(tmp_path_factory.mktemp("advice") / "run", table)


@pytest.fixture
def run_of(poor_run, digits_run):
    """As if this command had trained it, and it overfitted."""

    def make(command, name="mine", side=32):
        recipe = re.search(r"--recipe (\S+)", command)[1]
        size = re.search(r"--image-size (\d+)", command)
        settings = replace(
            digits_run.info.settings,
            recipe=recipe,
            grayscale="--grayscale" in command,
            network={"kind": "Pretrained" if recipe in PRETRAINED else "Stack"},
            image_size=int(size[1]) if size else 32,
        )
        data = replace(poor_run.info.data, name=name, counts={"train": [20, 900, 900], **poor_run.info.data.counts})
        training = replace(digits_run.info.training, recipe=recipe, train_accuracy=1.0)
        info = replace(poor_run.info, kind="trained", command=command, settings=settings, data=data, training=training)
        return replace(poor_run, info=info, images=Images(np.arange(3), shapes(3, side)[0]))

    return make


def advice_for(run):
    return {finding.kind: finding.advice for finding in find(run, run.confusion_matrix)}


@pytest.mark.parametrize("side", [32, 128])
@pytest.mark.parametrize("recipe", ["mlp", "quick", "balanced", "best", *PRETRAINED])
def test_following_advice_never_leads_back(run_of, recipe, side):
    def follow(path):
        for command in {step.command for step in advice_for(run_of(path[-1], side=side)).values()} - {None}:
            assert frozenset(command.split()) not in {frozenset(earlier.split()) for earlier in path}, path
            follow([*path, command])

    follow([f"cifar-report run --data mine --grayscale --no-augment --recipe {recipe}"])


def test_a_benchmark_is_sent_to_colour_and_best_and_never_to_more_examples(run_of):
    command = "cifar-report run --data cifar10 --grayscale --recipe balanced --epochs 3"
    fixed, own = advice_for(run_of(command, "CIFAR-10")), advice_for(run_of(command))
    assert fixed["weak-classes"].command == "cifar-report run --data cifar10 --grayscale --recipe best"
    assert fixed["confusion"].command == command.replace(" --grayscale", "")
    assert {"imbalance", "small-classes", "overfitting"} <= set(fixed)
    assert not any("Add " in step.text for step in fixed.values()) and "Add " in own["weak-classes"].text


def test_an_overfitting_pretrained_run_is_not_sent_to_train_from_nothing(run_of):
    steps = advice_for(run_of("cifar-report run --data mine --recipe dinov2", side=128))
    assert "overfitting" in steps and all("dinov2" in step.command for step in steps.values() if step.command)


def test_augmentation_is_turned_on_only_where_the_recipe_has_some(run_of):
    command = "cifar-report run --no-augment --recipe "
    assert advice_for(run_of(command + "best"))["overfitting"].command == "cifar-report run --recipe best"
    assert advice_for(run_of(command + "mlp"))["overfitting"].command == "cifar-report run --recipe balanced"


def test_a_costly_cut_is_a_finding():
    run = evaluated("run", predictions_table(400, ["no", "yes"], skill=1).drop(columns="predicted"), threshold=0.05)
    assert "costly-cut" in advice_for(run)


def test_an_ensemble_that_is_as_good_as_its_members_is_no_finding(no_report):
    members = [evaluated(f"run{seed}", predictions_table(600, seed=seed)) for seed in range(2)]
    run = cifar_report.ensemble(members, verbose=False)
    assert run.info.ensemble.against_best.difference > 0 and "worse-ensemble" not in advice_for(run)


def test_every_command_is_accepted_as_printed(cli, no_report, monkeypatch):
    """Up to the training itself, by which time the options have been checked against the data."""
    for path in class_folders("it's mine", 90):
        if path.parent.name == "ring":
            path.unlink()
    Path("it's mine/ring").rmdir()
    options = "--recipe mlp --epochs 1 --image-size 8 --grayscale --no-augment --train-size 30 --validation 0"
    assert cli("run", "--data", "it's mine", *options.split(), "--out", "run").status == 0
    run, planned = cifar_report.load_run("run"), []

    def stop_before_training(job, *_):
        planned.append(job)
        raise cifar_report.RunError("Planned.")

    monkeypatch.setattr("cifar_report.workflow.run.run_job", stop_before_training)
    monkeypatch.setattr("cifar_report.networks.pretrained.hub.weights_file", lambda *_: Path("run/run.json"))
    steps = [advice.all_training_images, advice.more_test_items, advice.colour]
    steps += [advice.balanced, advice.pretrained, advice.more_epochs, advice.calibration]
    for count, step in enumerate([*(step(run) for step in steps), advice.cut_for(run, "disc")], 1):
        outcome = cli(*shlex.split(step.command)[1:])
        assert len(planned) == count, (step.command, outcome.err)
        assert planned[-1].settings != run.info.settings


def test_a_command_or_a_python_call_is_changed():
    assert doctest.testmod(changed_command) == (0, 2)
