"""Whatever step of a replacement fails, the folder is the old run or the new one."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

import cifar_report
from cifar_report import InputError, RunError, disk, load_run
from cifar_report.runs.commit import STAGING
from tests.made_up import evaluated, predictions_table

pytestmark = pytest.mark.usefixtures("no_report")

TRAINED = Path(__file__).with_name("format-1") / "trained"
FIGURES = {name for name in load_run(TRAINED).info.files if name.startswith("figures/")}  # listed, but not stored


class Killed(BaseException):
    pass


def fail_from_step(patch, first_failure, error):
    """From that step on, no file can be moved or removed; nor can a killed process clean up."""
    steps = count()

    def guarded(real):
        def call(*arguments):
            if next(steps) >= first_failure:
                if error is Killed:
                    patch.setattr(shutil, "rmtree", lambda *_, **__: None)
                raise error()
            real(*arguments)

        return call

    for name in ("move", "remove"):
        patch.setattr(disk, name, guarded(getattr(disk, name)))


def assert_whole(folder):
    run = load_run(folder)
    assert {file.name for file in Path(folder).iterdir() if file.name != STAGING} == set(run.info.files) - FIGURES
    assert (
        len((run.path / "predictions.csv").read_text("utf-8").splitlines()) - 1 == run.metrics["n"] == len(run.test.ids)
    )
    return run


@pytest.mark.parametrize("error", [Killed, PermissionError])
def test_a_failure_at_each_step(monkeypatch, error):
    kinds, old = [], cifar_report.write_report(shutil.copytree(TRAINED, "old")).path
    for step in count():
        folder = shutil.copytree(old, f"run{step}")
        with monkeypatch.context() as patch:
            fail_from_step(patch, step, error)
            try:
                evaluated(folder, predictions_table(50), overwrite=True)
                break
            except (Killed, RunError, PermissionError):
                pass
        retried = shutil.copytree(folder, f"retried{step}")
        kinds.append(assert_whole(folder).info.kind)
        evaluated(retried, predictions_table(60), overwrite=True)
        assert assert_whole(retried).metrics["n"] == 60
    assert kinds[0] == "trained" and set(kinds[1:]) == {"evaluated"} and len(kinds) > 12


def test_a_table_that_is_open_in_a_spreadsheet(cli, monkeypatch):
    evaluated("run")
    predictions_table(50).to_csv("new.csv")
    real_replace = Path.replace

    def replace(source, target):
        if target.name == "predictions.csv":
            raise PermissionError(13, "Access is denied")
        return real_replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "PATIENCE_SECONDS", 0.05)
        patch.setattr(Path, "replace", replace)
        for _ in range(2):
            cli("evaluate", "new.csv", "--out", "run", "--overwrite").refused("predictions.csv", "Close", status=1)
    assert cli("report", "run").status == 0 and assert_whole("run").metrics["n"] == 50


@pytest.mark.parametrize("listing", [b"", b'{"kind": "tra', None])
def test_a_damaged_run_can_be_replaced_and_nothing_is_deleted(listing):
    shutil.copytree(TRAINED, "run")
    Path("run/run.json").unlink()
    if listing is not None:
        Path("run/run.json").write_bytes(listing)
    with pytest.raises(InputError, match=r"damaged.*overwrite=True"):
        evaluated("run")
    evaluated("run", overwrite=True)
    assert load_run("run").info.kind == "evaluated" and not Path("run/model.keras").exists()
    assert Path("run/damaged/model.keras").read_bytes() == (TRAINED / "model.keras").read_bytes()


@pytest.mark.parametrize("damage", [lambda content: content[:200], lambda content: b"no archive"])
def test_a_damaged_file_is_named(cli, damage):
    for name in ("images.npz", "model.keras"):
        (Path(shutil.copytree(TRAINED, name)) / name).write_bytes(damage((TRAINED / name).read_bytes()))
    outcome = cli("report", "images.npz")
    outcome.refused("images.npz is damaged", "Delete that file")
    assert "pickle" not in outcome.err and cli("report", "images.npz", "--no-images").status == 0
    cli("predict", "model.keras", "photo.png").refused("model.keras is damaged")
    cli("ensemble", "model.keras", "images.npz").refused("model.keras is damaged")


def test_a_journal_cannot_name_files_elsewhere():
    evaluated("run")
    Path("precious.txt").touch()
    Path("run/notes.txt").touch()
    for name in ("../precious.txt", "notes.txt", "figures/../../precious.txt"):
        Path("run", STAGING).mkdir()
        Path("run", STAGING, "journal").write_text(
            json.dumps({"listing": "run.json", "add": [], "remove": [name]}), "utf-8"
        )
        cifar_report.load_run("run")
    assert Path("precious.txt").exists() and Path("run/notes.txt").exists()
