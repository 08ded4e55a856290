import csv
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cifar_report
from tests import r_results
from tests.conftest import in_process_of_its_own
from tests.made_up import AWKWARD, class_folders, evaluated, predictions_table

pytestmark = pytest.mark.usefixtures("no_report")


@r_results.cases("r_exports/expected")
def test_what_r_exports_prints_what_caret_prints(case, cli):
    outcome = cli("evaluate", r_results.FOLDER / "r_exports" / case["name"], "--out", "run")
    assert (outcome.status, outcome.out) == (0, case["printed"])
    assert f"truth from {case['truth_column']!r}" in outcome.err
    assert ("Dropped 12 of 300" in outcome.err) == (case["rows_used"] == 288)
    assert cifar_report.load_run("run").test.probabilities.shape == (case["rows_used"], 4)


def test_json_is_the_metrics_file(cli):
    predictions_table().to_csv("table.csv")
    assert cli("evaluate", "table.csv", "--json", "--out", "run").out == Path("run/metrics.json").read_text("utf-8")


@pytest.mark.parametrize("with_scores", [True, False])
def test_awkward_labels_survive_and_stay_text_in_a_spreadsheet(with_scores):
    labels = [*AWKWARD, "-2+3", "@x", "'=quoted", "-1", "two\nlines"]
    predictions_table(classes=labels).iloc[:, : None if with_scores else 3].to_csv(
        "table.csv", quoting=csv.QUOTE_NONNUMERIC, index=False
    )
    Path("table.csv").write_text(Path("table.csv").read_text("utf-8").replace("\"'=quoted", "\"''=quoted"), "utf-8")
    first = cifar_report.evaluate("table.csv")
    again = cifar_report.evaluate(first.path / "predictions.csv")
    assert sorted(first.classes) == sorted(labels) and first.metrics["n"] == 300
    pd.testing.assert_frame_equal(again.predictions, first.predictions)
    with (first.path / "predictions.csv").open(newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'007", "'-2+3", "'@x", "-1", "None"} <= cells and not any(cell.startswith("=") for cell in cells)


def test_class_names_cannot_drive_the_terminal(cli):
    predictions_table(classes=["\x1b]0;owned\x07", "b", "c"]).to_csv("table.csv")
    outcome = cli("evaluate", "table.csv")
    assert outcome.status == 0 and "\x1b" not in outcome.out + outcome.err


def test_requirements(cli):
    Path("table.csv").write_text("actual,predicted\ncat,cat\ncat,dog\ndog,dog\ndog,dog\n", "utf-8")
    assert cli("evaluate", "table.csv", "--require", "accuracy>=75%", "--require", "Sensitivity[dog] > 0.9").status == 0
    outcome = cli("evaluate", "table.csv", "--require", "sensitivity[*]>=0.8", "--out", "run")
    outcome.refused("0.5 for cat", status=3)
    assert "Confusion Matrix" in outcome.out and Path("run/report.html").exists()
    cli("evaluate", "table.csv", "--require", "log_loss<1").refused("needs scores")


def test_data_attaches_images_only_if_the_labels_line_up(cli):
    data = cifar_report.load_data("digits")
    test, originals = data.test, data.originals[data.hold_out.test]
    np.save("scores.npy", np.eye(10)[test.labels] * 5 - 1)
    np.save("truth.npy", test.labels)
    run = cifar_report.evaluate("scores.npy", truth="truth.npy", data="digits")
    assert list(run.test.ids) == list(test.ids) and np.array_equal(run.images.test, originals.repeat(3, axis=3))
    np.save("scores.npy", np.eye(10)[test.labels[::-1]] * 5 - 1)
    np.save("truth.npy", test.labels[::-1])
    cli("evaluate", "scores.npy", "--truth", "truth.npy", "--data", "digits").refused("labels differ")


def test_images_are_attached_by_path(cli):
    paths = class_folders("photos", 6, size=40)
    table = pd.DataFrame(
        {
            "path": [path.relative_to("photos") for path in paths],
            "label": [p.parent.name for p in paths],
            "pred": "disc",
        }
    )
    paths[1].unlink()
    run = evaluated("run", table, image_root="photos")
    assert run.images.test_rows.tolist() == [0, 2, 3, 4, 5] and run.info.data.broken[0][0] == "ring/1.png"
    cli("evaluate", "run.csv", "--images", "elsewhere").refused("--images")


@pytest.mark.parametrize(("name", "accuracy"), [("cifar10", 0.9294), ("cifar100", 0.6930)])
def test_a_third_partys_predictions(shared, cli, name, accuracy):
    files = shared / "predictions"
    outcome = cli("evaluate", files / f"{name}_probabilities.npy", "--truth", files / f"{name}_labels.npy", "--json")
    assert json.loads(outcome.out)["overall"]["Accuracy"] == accuracy


def test_it_works_without_tensorflow():
    predictions_table().to_csv("table.csv")
    script = "import sys; sys.modules.update(tensorflow=None, keras=None); from cifar_report.cli import main; main()"
    assert in_process_of_its_own(script, "evaluate", "table.csv", command=[sys.executable, "-c"]).status == 0


def test_carets_resampled_predictions_can_be_compared(cli):
    caret = Path(__file__).parents[1] / "predictions" / "caret"
    for name in ("knn_all_tuning_values", "knn_final", "glm_final"):
        outcome = cli("evaluate", caret / f"{name}.csv", "--out", name, "--json")
        assert json.loads(outcome.out)["n"] == 300
    assert cli("compare", "knn_all_tuning_values", "glm_final").status == 0


def test_our_predictions_read_back_with_folds_groups_a_threshold_and_the_users_columns():
    table = predictions_table(classes=["no", "yes"], skill=1).rename(columns={"actual": "diagnosis"})
    table = table.assign(fold=table.index % 5, patient=table.index // 2, label="x", target="y", count=2, p_value=0.5)
    first = cifar_report.evaluate(table, truth="diagnosis", scores="p_", threshold=0.2)
    again = cifar_report.evaluate(first.path / "predictions.csv")
    pd.testing.assert_frame_equal(again.predictions, first.predictions, check_like=True)
    assert {"fold", "group", "user_label", "user_p_value"} <= set(first.predictions)


@pytest.mark.parametrize("count", [100, 101])
def test_very_many_classes_get_a_summary_and_the_rest_stays_in_the_folder(count, cli):
    actual = np.repeat([f"kind{number}" for number in range(count)], 5)
    predicted = np.where(actual == "kind77", "kind3", actual)
    pd.DataFrame({"actual": actual, "predicted": predicted}).to_csv("table.csv", index=False)
    lines = cli("evaluate", "table.csv", "--out", "run").out.splitlines()
    assert len(json.loads(Path("run/metrics.json").read_bytes())["by_class"]) == count
    if count == 100:
        assert lines[0] == "Confusion Matrix and Statistics"
    else:
        assert len(lines) < 20 and "metrics.json" in lines[0]
        assert lines[2].split()[:2] == ["kind77", "0.0000"] and "Test accuracy 99.01%" in lines[-1]
