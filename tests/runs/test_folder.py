import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

import cifar_report
from cifar_report import InputError, load_run
from cifar_report.runs.schema import FORMAT_VERSION, RunInfo
from tests.made_up import evaluated, predictions_table

FORMAT_1 = Path(__file__).with_name("format-1")
FORMAT_2 = Path(__file__).with_name("format-2")
RELEASED = sorted(Path(__file__).parent.glob("format-*/*"))


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_folder_of_a_release_still_opens_whole(folder):
    """Each was saved by the release that brought its format. Never write them again."""
    before = contents(shutil.copytree(folder, "run"))
    run = cifar_report.write_report("run")
    assert f"{run.accuracy:.2%}" in run.report_path.read_text("utf-8")
    assert run.info.kind == json.loads(before[Path("run/run.json")])["kind"]
    assert run.confusion_matrix.overall["Kappa"] == pytest.approx(run.metrics["overall"]["Kappa"])
    assert {file: file.read_bytes() for file in before} == before
    if folder.name in ("trained", "ensemble"):
        again = cifar_report.predict(run, run.images.test)
        np.testing.assert_allclose(again.filter(like="p_"), run.test.probabilities[run.images.test_rows], atol=1e-4)


def test_format_2_keeps_its_groups_folds_threshold_and_explanations():
    trained, folds = load_run(FORMAT_2 / "trained"), load_run(FORMAT_2 / "folds")
    assert (trained.info.positive, trained.info.threshold.value) == ("ring", 0.4)
    assert (len(trained.items), trained.items["group"].nunique()) == (100, 50)
    assert set(trained.metrics["slices"]["site"]) == {"east", "north", "south"}
    assert len(folds.resamples) == 3 and len(folds.test.ids) == 100
    assert folds.info.explanations and folds.images.heat_maps.shape[1:] == (8, 8)


def test_the_current_format_has_folders_to_test_later_releases_on():
    assert f"format-{FORMAT_VERSION}" in {folder.parent.name for folder in RELEASED}


def test_a_model_of_format_1_still_gets_cropped_images():
    run = load_run(FORMAT_1 / "trained")
    wide = np.pad(run.images.test, ((0, 0), (0, 0), (30, 30), (0, 0)), constant_values=255)
    Image.fromarray(wide[0]).save("wide.png")
    for folder in ("trained", "ensemble"):
        expected = cifar_report.predict(FORMAT_1 / folder, run.images.test).filter(like="p_")
        np.testing.assert_allclose(cifar_report.predict(FORMAT_1 / folder, wide).filter(like="p_"), expected)
        from_file = cifar_report.predict(FORMAT_1 / folder, "wide.png").filter(like="p_")
        np.testing.assert_allclose(from_file, expected[:1], atol=1e-5)


def test_format_1_gains_items_and_limits_and_works_with_the_other_commands(cli, no_report):
    run = load_run(FORMAT_1 / "trained")
    assert run.items["id"].is_unique and len(run.items) == len(run.test.ids) + len(run.validation.ids)
    assert run.metrics["limits"]["overall"]["accuracy"][0] == pytest.approx(run.metrics["overall"]["AccuracyLower"])
    assert run.info.settings.network["kind"] and run.info.settings.image_scales
    for name in ("a", "b"):
        shutil.copytree(run.path, name)
    assert cifar_report.ensemble(["a", "b"]).accuracy == run.accuracy
    assert cli("compare", "a", "b").status == cli("run", "--resume", "--out", "a").status == 0


def test_the_stored_schema_changes_only_on_purpose():
    """Within a format, a field may be added if it has a default. Any other change needs a migration."""
    published = json.loads((Path(__file__).parents[2] / "docs" / "run.schema.json").read_text("utf-8"))

    def outline(schema):
        return {name: (list(each["properties"]), each.get("required") or []) for name, each in schema["$defs"].items()}

    assert outline(msgspec.json.schema(RunInfo)) == outline(published)


def test_no_images_on_a_finished_run_clears_the_whole_folder():
    shutil.copytree(FORMAT_1 / "trained", "run")
    cifar_report.write_report("run")
    assert sum(b"data:image" in content for content in contents("run").values()) == 4
    cifar_report.write_report("run", images=False)
    assert not any(b"data:image" in content for content in contents("run").values())
    assert not Path("run/images.npz").exists() and load_run("run").images is None


def test_a_newer_format_asks_for_an_upgrade():
    Path("run.json").write_text('{"format_version": 99}', "utf-8")
    with pytest.raises(InputError, match="Upgrade"):
        load_run(".")


@pytest.mark.usefixtures("no_report")
class TestNothingIsLost:
    def test_a_run_is_replaced_only_when_asked_and_other_files_stay(self):
        evaluated("run")
        Path("run/model.keras.txt").write_text("my notes", "utf-8")
        before = contents("run")
        with pytest.raises(InputError, match="overwrite=True"):
            evaluated("run", predictions_table(50))
        assert contents("run") == before
        assert (
            evaluated("run", predictions_table(50), overwrite=True).metrics["n"] == load_run("run").metrics["n"] == 50
        )
        assert Path("run/model.keras.txt").read_text("utf-8") == "my notes"

    def test_a_failed_overwrite_leaves_the_old_run(self):
        evaluated("run")
        before = contents("run")
        with pytest.raises(InputError):
            evaluated("run", predictions_table().drop(columns="actual"), overwrite=True)
        assert contents("run") == before

    def test_a_file_that_we_did_not_write_is_never_replaced(self):
        Path("mine").mkdir()
        Path("mine/report.html").write_text("my page", "utf-8")
        with pytest.raises(InputError, match="in the way"):
            evaluated("mine", overwrite=True)
        assert contents("mine") == {Path("mine/report.html"): b"my page"}

    def test_an_input_is_never_replaced(self):
        evaluated("run")
        with pytest.raises(InputError, match="is an input"):
            cifar_report.evaluate("run/predictions.csv", out="run", overwrite=True)

    def test_a_listing_cannot_name_files_elsewhere(self):
        evaluated("run")
        Path("precious.txt").touch()
        info = json.loads(Path("run/run.json").read_text("utf-8"))
        info["files"] += ["../precious.txt", "figures/../../precious.txt", str(Path("precious.txt").resolve())]
        Path("run/run.json").write_text(json.dumps(info), "utf-8")
        evaluated("run", overwrite=True)
        assert Path("precious.txt").exists()


def test_the_run_is_safe_if_its_report_fails(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(cifar_report.RunError, match="cifar-report report run"):
        patch.setattr("cifar_report.report.run_page.render_report", lambda run: 1 / 0)
        evaluated("run")
    assert cifar_report.write_report("run").report_path.exists()
