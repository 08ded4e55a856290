import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cifar_report
from cifar_report.analysis.label_audit import audit_labels
from cifar_report.predictions.record import Predictions
from tests.made_up import calibrated, class_folders, evaluated, predictions_table


def audit_with_swaps(share, skill, seed=0, count=3000):
    truth, probabilities = calibrated(count, 6, skill=skill, seed=seed)
    random = np.random.default_rng(seed)
    swapped = random.permutation(count)[: round(share * count)]
    truth[swapped] = (truth[swapped] + random.integers(1, 6, len(swapped))) % 6
    held_out = Predictions(np.arange(count).astype(object), truth, probabilities.argmax(axis=1), probabilities)
    return audit_labels(held_out, list("abcdef")), set(swapped)


@pytest.mark.parametrize("share", [0.05, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_swapped_labels_are_found(share, seed):
    audit, swapped = audit_with_swaps(share, skill=3.5, seed=seed)
    accused = {entry.id for entry in audit.entries}
    assert len(accused & swapped) >= max(0.8 * len(accused), 0.8 * len(swapped))


@pytest.mark.parametrize("skill", [3, 3.5, 5])
def test_a_models_own_mistakes_are_not_taken_for_wrong_labels(skill):
    audit, _ = audit_with_swaps(0, skill)
    assert not audit.too_weak and len(audit.entries) <= 3000 / 100


@pytest.mark.parametrize("skill", [0.2, 1, 2])
def test_a_weak_model_accuses_none(skill):
    audit, _ = audit_with_swaps(0.05, skill)
    assert audit.too_weak and audit.entries == []


def test_evaluated_predictions_get_the_file_and_the_section(visit):
    table = predictions_table(600, ["bird", "cat", "<b>dog"], skill=4)
    surest = table["p_<b>dog"].nlargest(12).index
    table.loc[surest, "actual"] = "cat"
    run = evaluated("run", table)
    audit = pd.read_csv("run/audit.csv")
    assert list(audit.columns) == ["id", "problem", "score", "suggestion"]
    assert set(audit["id"][:12]) == set(table["id"][surest]) and set(audit["suggestion"][:12]) == {"<b>dog"}
    page = visit(run.report_path)
    assert page.inner_text("#audit-label li >> nth=0").endswith("<b>dog? 100.0%")
    assert page.locator("[data-finding=labels]").count() == 1
    weak = evaluated("weak", predictions_table(skill=1))
    assert "too weak" in visit(weak.report_path).inner_text("#audit") and pd.read_csv("weak/audit.csv").empty


def test_a_run_audits_its_training_images_too(visit):
    paths = class_folders("photos", 120)
    shutil.copy(paths[0], "photos/ring/copy.png")
    stripes = np.tile(np.array([[255, 0, 0], [0, 255, 255]], np.uint8), (32, 16, 1))
    Image.fromarray(stripes).save("photos/disc/stripes.png")
    Image.new("RGB", (32, 32)).save("photos/disc/black.png")
    Path("photos/disc/cut.png").write_bytes(b"\x89PNG")
    run = cifar_report.run("photos", recipe="mlp", epochs=1)
    found = pd.read_csv(run.path / "audit.csv").groupby("problem")["id"].agg(set).to_dict()
    assert "disc/stripes.png" in found["outlier"] and len(found.pop("outlier")) <= 3
    assert found == {
        "look-alike": {"disc/0.png", "ring/copy.png"},
        "blank": {"disc/black.png"},
        "broken": {"disc/cut.png"},
    }
    page = visit(run.report_path)
    assert page.locator("#audit-look-alike img").count() == 2
    page.click("#audit-outlier img >> nth=0")
    assert "disc/stripes.png" in page.inner_text("dialog")
    cifar_report.write_report(run, images=False)
    assert visit(run.report_path).locator("#audit img").count() == 0
