"""Runs whose pages the browser tests read. Each is made once."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cifar_report
from cifar_report.runs.run import Images
from cifar_report.tables.items import TEXT
from tests.made_up import AWKWARD, evaluated, predictions_table, shapes
from tests.report.reading import rewritten


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="session")
def awkward_run(folder):
    table = predictions_table(900, AWKWARD, skill=1.5)
    table["id"] = [f"</script><!--{index}" for index in range(900)]
    return evaluated(folder / "awkward", table, title="<b>{{7*7}}</b>")


@pytest.fixture(scope="session")
def two_class_run(folder):
    """With a threshold, groups, folds, and a site where it does worse. The positive class sorts last."""
    good, poor = (predictions_table(300, ["no", "yes"], skill=skill) for skill in (2.5, 0.6))
    table = pd.concat([good, poor]).drop(columns="predicted")
    table["id"] = [f"scans/2021_03/patient_{1234560 + row}.png" for row in range(600)]
    run, patients = evaluated(folder / "two", table, threshold=0.3), np.arange(600) // 2
    columns = {"site": np.repeat(["north", "south & =east"], 300), "group": patients, "fold": patients % 3 + 1}
    items = run.items.assign(**{name: pd.array(values.astype(str), TEXT) for name, values in columns.items()})
    folds = {str(fold + 1): run.test.take(patients % 3 == fold) for fold in range(3)}
    run.info.settings.by = ["site"]
    return rewritten(run, run.path, items=items, resamples=folds)


@pytest.fixture(scope="session")
def hundred_run(folder):
    """100 named classes with images and numbered items. One class is mostly taken for another."""
    table = predictions_table(2500, [f"sweet_pepper_{number:02}" for number in range(100)], skill=3.5)
    muddled = table.index[table["actual"] == "sweet_pepper_07"][3:]
    table.loc[muddled, table.columns[3:]] = np.where(np.arange(100) == 42, 0.901, 0.001)
    run = evaluated(folder / "hundred", table.drop(columns=["id", "predicted"]))
    return rewritten(run, run.path, images=Images(np.arange(2500), shapes(2500)[0]))


@pytest.fixture(scope="session")
def three_runs(folder):
    """On the same items: a good model, one that differs only on dogs and by luck, and a poor one."""
    good, poor = predictions_table(900, skill=2.5), predictions_table(900, skill=0.5, seed=2)
    poor.loc[poor["actual"] == "dog", ["predicted", "p_bird", "p_cat", "p_dog"]] = ["cat", 0.3, 0.4, 0.3]
    second = predictions_table(900, skill=2.5, seed=1)
    lost = second.index[second["actual"] == "dog"][:90]
    second.loc[lost, ["predicted", "p_bird", "p_cat", "p_dog"]] = ["cat", 0.1, 0.8, 0.1]
    tables = {"good": good, "second": second, "poor": poor}
    return [evaluated(folder / name, table) for name, table in tables.items()]


@pytest.fixture(scope="session")
def vote(folder, three_runs):
    return cifar_report.ensemble(three_runs, method="vote", out=folder / "vote", verbose=False)


@pytest.fixture(scope="session")
def sweep(folder, own_environment):
    return cifar_report.sweep(["mlp"], seeds=2, data="digits", epochs=2, image_size=8, out=folder / "sweep")


@pytest.fixture(scope="session")
def pages(folder, digits_run, two_class_run, vote, sweep):
    Image.fromarray(digits_run.images.test[0]).save(folder / "<i>.png")
    cifar_report.predict(digits_run, [folder / "<i>.png", folder / "absent.png"], out=folder / "predict")
    return {
        "report": digits_run.report_path,
        "two classes": two_class_run.report_path,
        "ensemble": vote.report_path,
        "sweep": sweep.report_path,
        "predict": folder / "predict" / "predictions.html",
    }
