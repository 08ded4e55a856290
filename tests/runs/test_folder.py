import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report import InputError, load_run
from tests.made_up import evaluated, predictions_table

FORMAT_1 = Path(__file__).with_name("format-1")


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("kind", ["trained", "evaluated", "ensemble"])
def test_a_folder_of_format_1_still_opens_whole(kind):
    """These folders were saved by the first release. Never write them again."""
    before = contents(shutil.copytree(FORMAT_1 / kind, "run"))
    run = cifar_report.write_report("run")
    assert run.info.kind == kind and f"{run.accuracy:.2%}" in run.report_path.read_text()
    assert run.confusion_matrix.overall["Kappa"] == pytest.approx(run.metrics["overall"]["Kappa"])
    assert {file: file.read_bytes() for file in before} == before
    if kind != "evaluated":
        again = cifar_report.predict(run, run.images.test)
        np.testing.assert_allclose(again.filter(like="p_"), run.test.probabilities[run.images.test_rows], atol=1e-4)


def test_no_images_on_a_finished_run_clears_the_whole_folder():
    shutil.copytree(FORMAT_1 / "trained", "run")
    cifar_report.write_report("run")
    assert sum(b"data:image" in content for content in contents("run").values()) == 4
    cifar_report.write_report("run", images=False)
    assert not any(b"data:image" in content for content in contents("run").values())
    assert not Path("run/images.npz").exists() and load_run("run").images is None


def test_a_newer_format_asks_for_an_upgrade():
    Path("run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        load_run(".")


@pytest.mark.usefixtures("no_report")
class TestNothingIsLost:
    def test_a_run_is_replaced_only_when_asked_and_other_files_stay(self):
        evaluated("run")
        Path("run/model.keras.txt").write_text("my notes")
        before = contents("run")
        with pytest.raises(InputError, match="overwrite=True"):
            evaluated("run", predictions_table(50))
        assert contents("run") == before
        assert (
            evaluated("run", predictions_table(50), overwrite=True).metrics["n"] == load_run("run").metrics["n"] == 50
        )
        assert Path("run/model.keras.txt").read_text() == "my notes"

    def test_a_failed_overwrite_leaves_the_old_run(self):
        evaluated("run")
        before = contents("run")
        with pytest.raises(InputError):
            evaluated("run", predictions_table().drop(columns="actual"), overwrite=True)
        assert contents("run") == before

    def test_a_file_that_we_did_not_write_is_never_replaced(self):
        Path("mine").mkdir()
        Path("mine/report.html").write_text("my page")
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
        info = json.loads(Path("run/run.json").read_text())
        info["files"] += ["../precious.txt", "figures/../../precious.txt", str(Path("precious.txt").resolve())]
        Path("run/run.json").write_text(json.dumps(info))
        evaluated("run", overwrite=True)
        assert Path("precious.txt").exists()


def test_the_run_is_safe_if_its_report_fails(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(cifar_report.RunError, match="cifar-report report run"):
        patch.setattr("cifar_report.report.run_page.render_report", lambda run: 1 / 0)
        evaluated("run")
    assert cifar_report.write_report("run").report_path.exists()
