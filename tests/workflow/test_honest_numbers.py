"""Groups, folds, thresholds and slices, through the commands."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import cifar_report
from cifar_report import InputError, Optimizer, Recipe, Stack
from cifar_report.analysis.findings import find
from cifar_report.training import loop
from tests.made_up import evaluated, predictions_table, scenes, shapes

pytestmark = pytest.mark.usefixtures("no_report")

MEMORISER = Recipe("memoriser", Stack("D64"), optimizer=Optimizer("adam", 0.002), epochs=25, patience=None)
SMALL = Recipe("small", Stack("C8 P"), optimizer=Optimizer("adam", 0.01), epochs=3, label_smoothing=0.1)


@pytest.fixture
def patients():
    """Five shots each of 60 scenes, whose labels have nothing to do with what they show."""
    rows = []
    for patient, shots in enumerate(scenes(60, 5)):
        for shot, image in enumerate(shots):
            rows.append({"path": f"p{patient}_{shot}.png", "label": "ab"[patient % 2], "who": f"P{patient}"})
            Image.fromarray(image).save(rows[-1]["path"])
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("column", "group"), [("Patient ID", None), ("who", "who"), ("who", r"p(\d+)_"), ("who", None)]
)
def test_a_model_that_only_remembers_gets_no_credit(patients, column, group):
    patients.rename(columns={"who": column}).to_csv("list.csv", index=False)
    run = cifar_report.run("list.csv", recipe=MEMORISER, group=group)
    items = pd.read_csv(run.path / "items.csv")
    assert len(items) == 300 and set(items["split"]) == {"train", "validation", "test"}
    assert items.groupby(column)["split"].nunique().max() == 1 and items["group"].nunique() == 60
    assert run.accuracy < 0.85 and run.metrics["limits"]["groups"] == 12
    assert {"group", column} <= set(pd.read_csv(run.path / "predictions.csv"))


def test_without_groups_that_model_looks_perfect(patients):
    patients.to_csv("list.csv", index=False)
    assert cifar_report.run("list.csv", recipe=MEMORISER, group="none").accuracy > 0.95


def test_a_given_split_is_kept_and_its_twins_are_counted(patients, cli):
    is_test = (patients.index >= 250) | ((patients.index % 5 == 0) & (patients.index < 100))
    patients.drop(columns="who").assign(split=np.where(is_test, "test", "train")).to_csv("list.csv", index=False)
    run = cifar_report.run("list.csv", recipe=MEMORISER)
    leaks = run.info.data.leaks.pairs()
    assert set(run.test.ids) == set(patients["path"][is_test]) and set(leaks) == {f"p{n}_0.png" for n in range(20)}
    assert all(train.split("_")[0] == test.split("_")[0] for test, (train, _) in leaks.items())
    clean = run.predictions.query("id not in @leaks")
    assert run.metrics["without_leaks"]["statistics"]["accuracy"]["value"] == (clean.actual == clean.predicted).mean()
    assert run.images.leaks.shape[:2] == (20, 2)
    assert "20 of the 70 test items had a look-alike" in cli("run", "--resume", "--out", run.path).out


def test_copies_of_each_patient_narrow_no_interval_and_decide_no_comparison(cli):
    runs = {}
    for copies in (1, 25):
        for name, skill in (("a", 1.6), ("b", 1.3)):
            table = predictions_table(60, ["no", "yes"], skill=skill, seed=ord(name)).rename(columns={"id": "subject"})
            runs[name, copies] = evaluated(f"{name}{copies}", table.loc[table.index.repeat(copies)])
    once, often = (np.ptp(runs["a", copies].metrics["limits"]["overall"]["accuracy"]) for copies in (1, 25))
    assert often >= once
    assert "allowing for 60 groups" in cli("evaluate", "a25.csv").err
    assert (
        runs["a", 25].accuracy != runs["b", 25].accuracy and "cannot be told apart" in cli("compare", "a25", "b25").out
    )


def test_a_group_column_of_two_arms_is_no_grouping(cli):
    run = evaluated("run", predictions_table().assign(group=["drug", "placebo"] * 150), by="group")
    assert run.metrics["limits"]["groups"] is None and list(run.metrics["slices"]["group"]) == ["drug", "placebo"]


def test_crossing_groups_need_a_decision():
    table = predictions_table().assign(patient=np.arange(300) % 20, subject=np.arange(300) % 7)
    with pytest.raises(InputError, match="Choose one with group="):
        evaluated("run", table)
    assert evaluated("run", table, group="patient").metrics["limits"]["groups"] == 20


class TestFolds:
    def test_every_item_is_scored_out_of_fold_and_runs_compare(self, cli):
        data = shapes(90)
        run = cifar_report.run(data, recipe=SMALL, epochs=20, patience=20, folds=3, repeats=2, out="small")
        folds, table = run.metrics["folds"], pd.read_csv("small/predictions.csv")
        assert table["id"].tolist() == list(range(90)) and set(table["fold"]) == {f"Fold{n}.Rep1" for n in (1, 2, 3)}
        by_fold = (table["actual"] == table["predicted"]).groupby(table["fold"]).mean()
        assert by_fold.to_dict() == {name: folds["each"][name]["accuracy"] for name in by_fold.index}
        assert folds["count"] == 6 and folds["mean"]["accuracy"] == pytest.approx(
            np.mean([fold.right.mean() for fold in cifar_report.load_run("small").resamples.values()])
        )
        assert run.info.data.counts == {"train": [30] * 3, "test": [30] * 3} and run.info.training.temperature != 1
        assert len(cifar_report.predict(run, data[0])) == 90

        untrained = Recipe("untrained", Stack(""), optimizer=Optimizer("sgd", 1e-9), epochs=1)
        cifar_report.run(data, recipe=untrained, folds=3, repeats=2, out="untrained")
        outcome = cli("compare", "small", "untrained")
        assert "small is better than untrained" in outcome.out and "Nadeau" in outcome.out
        assert len(cifar_report.ensemble(["small", "untrained"]).resamples) == 6
        cifar_report.run(data, recipe=untrained, folds=2, out="other")
        cli("compare", "small", "other").refused("different folds")

    def test_a_users_model_starts_each_fold_afresh(self):
        from cifar_report.networks.backend import keras

        random = np.random.default_rng(0)
        noise = random.integers(0, 256, (80, 8, 8, 3), np.uint8), np.arange(80) % 2
        model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Flatten(), keras.layers.Dense(2)])
        model.compile(keras.optimizers.Adam(0.03))
        run = cifar_report.run(noise, recipe=model, folds=4, epochs=40, validation=0, image_size=8, verbose=False)
        assert run.info.training.train_accuracy > 0.95 and run.accuracy < 0.7

    def test_a_given_test_set_stays_out_of_the_folds(self):
        run = cifar_report.run((shapes(60), shapes(21, seed=1)), recipe=SMALL, folds=2)
        in_folds = {item for fold in run.resamples.values() for item in fold.ids}
        assert run.metrics["n"] == 21 and in_folds == {f"train/{n}" for n in range(60)} and not run.is_out_of_fold

    def test_it_resumes_within_a_fold(self, monkeypatch, capsys):
        real_choice, epochs = loop.choose_batches, []
        options = {"data": shapes(60), "recipe": SMALL, "folds": 2}

        def interrupt(*arguments):
            epochs.append(arguments[-1])
            if len(epochs) == 5:
                raise KeyboardInterrupt
            return real_choice(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(loop, "choose_batches", interrupt)
            cifar_report.run(**options, out="run")
        resumed = cifar_report.run(**options, out="run", resume=True)
        assert "Resuming after epoch 1 of fold 2" in capsys.readouterr().err
        assert np.array_equal(resumed.test.probabilities, cifar_report.run(**options).test.probabilities)


class TestThresholds:
    def test_a_given_cut_decides_every_figure(self, cli):
        table = predictions_table(classes=["ill", "well"], skill=1)
        table.to_csv("table.csv", index=False)
        cli("evaluate", "table.csv", "--threshold", 0.3).refused("--positive")
        cli("evaluate", "table.csv", "--threshold", "sensitivity>=0.9").refused("flatters")
        found = json.loads(cli("evaluate", "table.csv", "--threshold", "0,3", "--positive", "ILL", "--json").out)
        assert found["by_class"]["ill"]["Sensitivity"] == (table["p_ill"][table["actual"] == "ill"] >= 0.3).mean()
        assert found["threshold"]["value"] == 0.3 and found["positive"] == "ill"

    def test_a_rule_is_settled_on_validation_items_and_predict_uses_it(self):
        def two_classes(count, seed):
            images, labels = shapes(count, seed=seed)
            return images, np.where(labels == 0, "yes", "no")

        train, test = two_classes(600, 0), two_classes(150, 1)
        options = {"recipe": SMALL, "epochs": 1, "threshold": "sensitivity>=0.9"}
        run = cifar_report.run((train, test), **options)
        cut, held = run.info.threshold, run.validation
        assert cut.promised and (held.probabilities[held.actual == 1, 1] >= cut.value).mean() > 0.94
        assert np.array_equal(run.test.predicted == 1, run.test.probabilities[:, 1] >= cut.value)
        assert not np.array_equal(run.test.predicted, run.test.probabilities.argmax(axis=1))
        assert list(cifar_report.predict(run, test[0])["predicted"]) == list(run.predictions["predicted"])
        other_labels = cifar_report.run((train, (test[0], np.repeat(["no", "yes"], [10, 140]))), **options)
        assert other_labels.info.threshold == cut
        both = cifar_report.ensemble([run, cifar_report.run((train, test), **options, seed=1)])
        assert list(cifar_report.predict(both, test[0])["predicted"]) == list(both.predictions["predicted"])

    def test_too_few_items_promise_nothing(self, capsys):
        images, labels = shapes(60)
        run = cifar_report.run((images, labels == 0), recipe=SMALL, threshold="recall>=95%")
        assert run.info.threshold.promised is False and "too few" in capsys.readouterr().err


class TestSlices:
    def test_each_slice_has_its_own_statistics_and_a_worse_one_is_found(self, cli):
        good, poor = (predictions_table(400, ["no", "yes"], skill=skill) for skill in (3, 1))
        table = pd.concat([good.assign(site="North"), poor.assign(site="south")]).drop(columns="id")
        table.iloc[0, -1] = "north"
        run = evaluated("run", table, by="Site")
        south = run.metrics["slices"]["Site"]["south"]
        assert list(run.metrics["slices"]["Site"]) == ["North", "south"] and south["n"] == 400
        assert south["statistics"]["auc"]["value"] == pytest.approx(roc_auc_score(poor["actual"], poor["p_yes"]))
        assert "It does worse where Site is south" in [each.headline for each in find(run, run.confusion_matrix)]
        assert f"{south['statistics']['accuracy']['lower']:.3f} to" in cli("evaluate", "run.csv", "--by", "site").out

    @pytest.mark.parametrize("seed", range(3))
    def test_luck_is_no_finding_and_a_measurement_is_cut_into_quarters(self, seed):
        random = np.random.default_rng(seed)
        table = predictions_table(800, skill=1.5).assign(site=random.choice(list("abcdefgh"), 800))
        run = evaluated("run", table.assign(age=random.integers(20, 80, 800)), by=["site", "age"])
        assert "slice" not in [each.kind for each in find(run, run.confusion_matrix)]
        quarters = run.metrics["slices"]["age"]
        assert len(quarters) == 4 and next(iter(quarters)).startswith("20 to 3")
