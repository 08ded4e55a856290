"""Runs whose pages the browser tests read. Each is made once."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cifar_report
from tests.made_up import AWKWARD, calibrated, evaluated, predictions_table, shapes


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
    table = pd.concat([good.assign(site="north"), poor.assign(site="south & =east")]).drop(columns="predicted")
    table["id"] = [f"scans/2021_03/patient_{1234560 + row}.png" for row in range(600)]
    table["patient"] = np.arange(600) // 2
    table["Resample"] = [f"Fold{row // 2 % 3 + 1}" for row in range(600)]
    return evaluated(folder / "two", table, threshold=0.3, by="site")


@pytest.fixture(scope="session")
def hundred_run(folder):
    """100 named classes with images. One has no test item, and one is mostly taken for another."""
    truth, scores = calibrated(2500, 100, skill=3.5)
    muddled = np.flatnonzero(truth == 7)[3:]
    scores[muddled] = np.where(np.arange(100) == 42, 0.901, 0.001)
    truth, scores = truth[truth != 99], scores[truth != 99]
    images, names = shapes(len(truth))[0], [f"sweet_pepper_{number:02}" for number in range(100)]
    data = cifar_report.load_data(((images[:100], np.arange(100)), (images, truth)), classes=names)
    return cifar_report.evaluate(scores, truth=truth, data=data, out=folder / "hundred", verbose=False)


@pytest.fixture(scope="session")
def three_runs(folder):
    """On the same items: a good model, one that differs only on dogs and by luck, and a poor one."""
    good, poor = predictions_table(900, skill=2.5), predictions_table(900, skill=0.5, seed=2)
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
