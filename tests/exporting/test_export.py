"""`export`, from a run's folder to its script's answers."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report import InputError, RunError
from cifar_report.datasets.images import read_images
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.exporting import classify
from cifar_report.exporting.checking import Agreement
from cifar_report.exporting.classify import ExportedModel
from cifar_report.exporting.formats import FORMATS
from tests.conftest import in_process_of_its_own

FORMAT_1 = Path(__file__).parents[1] / "runs" / "format-1"
slow = pytest.mark.skipif(not os.environ.get("TEST_RUNTIMES"), reason="set TEST_RUNTIMES=1 for fresh processes")


def assert_script_answers_as_predict(python, exported, run, files, tolerance=1e-4):
    outcome = in_process_of_its_own(exported.script_path, *files, command=[python, "-I", "-X", "utf8"])
    assert outcome.status == 0, outcome.err
    rows = [line.split("\t") for line in outcome.out.splitlines()]
    expected = cifar_report.predict(run, files, verbose=False)
    assert [row[0] for row in rows] == list(map(str, files))
    assert [row[1] for row in rows] == expected["predicted"].tolist()
    np.testing.assert_allclose([float(row[2]) for row in rows], expected["confidence"], atol=tolerance)


def test_the_script_gives_predicts_answers(exported, two_runs, photos):
    assert_script_answers_as_predict(sys.executable, exported, two_runs[0], photos)


@slow
def test_the_runtime_alone_is_enough(exported, file_format, two_runs, photos):
    venv.create("fresh", with_pip=True)
    python = Path("fresh", "Scripts/python.exe" if sys.platform == "win32" else "bin/python").absolute()
    needs = [FORMATS[file_format].runtime, "numpy", "pillow", "opencv-python-headless"]
    subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", "--no-compile", *needs], check=True)
    for absent in ("tensorflow", "keras", "cifar_report"):
        assert in_process_of_its_own("-c", f"import {absent}", command=[python, "-I"]).status == 1
    assert_script_answers_as_predict(python, exported, two_runs[0], photos)


@pytest.mark.parametrize("size", [16, 154])
@pytest.mark.parametrize(
    "preprocessing", [Preprocessing(), Preprocessing("crop"), Preprocessing(levels=(100.0, 4000.0), background=128)]
)
def test_the_script_reads_the_very_pixels_that_training_does(photos, preprocessing, size):
    expected = read_images(photos, size, preprocessing)
    assert not expected.problems
    for path, pixels in zip(photos, expected.images, strict=True):
        read = classify.read_pixels(path, {"size": size, **vars(preprocessing)})
        np.testing.assert_array_equal(classify.resize(read, size, preprocessing.fit), pixels, path.name)


def test_the_script_names_a_file_that_it_cannot_read_and_goes_on(exported, photos):
    outcome = in_process_of_its_own(exported.script_path, "gone.jpg", photos[0], command=[sys.executable])
    assert outcome.status == 2 and "Cannot read gone.jpg" in outcome.err and len(outcome.out.splitlines()) == 1


def test_the_folder_describes_the_model_and_names_no_path(exported, two_runs):
    about = json.loads((exported.path / "export.json").read_bytes())
    assert (about["classes"], about["positive"], about["threshold"]) == (two_runs[0].classes, "007", 0.66)
    assert about["inputs"]["pixels"]["shape"] == [None, 16, 16, 3]
    assert (about["weights"], about["agreement"]["images"], about["agreement"]["share_equal"]) == ("float32", 30, 1)
    assert about["files"] == sorted(file.name for file in exported.path.iterdir())
    for file in exported.path.iterdir():
        for folder in (two_runs[0].path.parent, exported.path, Path(cifar_report.__file__).parent, sys.prefix):
            assert os.fsencode(folder) not in file.read_bytes()


def test_any_batch_size_gives_the_same_probabilities(exported, photos):
    model = ExportedModel(exported.path)
    prepared = [model.prepare(path) for path in photos]
    together = model.classify(prepared)[1]
    for count in (1, 5, 2):
        np.testing.assert_allclose(model.classify(prepared[:count])[1], together[:count], atol=1e-6)


@pytest.mark.parametrize(
    ("outputs", "threshold", "expected"),
    [
        ({"probabilities": [[0.7, 0.3], [0.71, 0.29]]}, 0.3, [1, 0]),
        ({"probabilities": [[0.7, 0.3], [0.4, 0.6]]}, None, [0, 1]),
        ({"probabilities": [[0.7, 0.3], [0.4, 0.6]], "votes": [[1, 2], [1, 1]]}, None, [1, 1]),
    ],
)
def test_the_decision(outputs, threshold, expected):
    outputs = {name: np.array(rows, np.float32) for name, rows in outputs.items()}
    about = {"classes": ["no", "yes"], "positive": "yes", "threshold": threshold}
    assert classify.decide(outputs, about).tolist() == expected


def test_unlike_members_become_one_model(two_runs, file_format, photos, no_report):
    ensemble = cifar_report.ensemble(two_runs, method="vote", verbose=False)
    exported = cifar_report.export(ensemble, format=file_format, check_images=photos[0].parent, verbose=False)
    assert exported.agreement.equal_answers == len(photos) and exported.agreement.largest_difference < 1e-5
    model = ExportedModel(exported.path)
    assert [(each["size"], each["fit"]) for each in model.about["inputs"].values()] == [(16, "whole"), (12, "crop")]
    assert list(model.about["outputs"]) == ["probabilities", "votes"]
    answers, probabilities = model.classify([model.prepare(path) for path in photos])
    expected = cifar_report.predict(ensemble, photos, verbose=False)
    assert answers.tolist() == expected["predicted"].cat.codes.tolist()
    np.testing.assert_allclose(probabilities, expected.filter(regex="^p_"), atol=1e-5)


def test_an_ensemble_of_format_1(file_format, capfd):
    exported = cifar_report.export(FORMAT_1 / "ensemble", format=file_format, verbose=False)
    assert capfd.readouterr() == ("", "")
    assert exported.path.parent == Path("reports") and exported.agreement.share_equal == 1
    assert ExportedModel(exported.path).about["inputs"]["pixels"]["fit"] == "crop"


@slow
def test_the_command_is_quiet_from_its_start(file_format):
    outcome = in_process_of_its_own("export", FORMAT_1 / "ensemble", "--format", file_format)
    assert outcome.err.splitlines() == [f"Converting the model to {FORMATS[file_format].title}"]
    assert outcome.status == 0 and len(outcome.out.splitlines()) == 3 and "(100.0%" in outcome.out


def test_a_run_without_images_says_what_it_was_checked_on(cli, photos):
    shutil.copytree(FORMAT_1 / "trained", "run", ignore=shutil.ignore_patterns("images.npz"))
    outcome = cli("export", "run")
    assert "sample photos" in outcome.out and "--check-images" in outcome.err
    Path("broken.jpg").write_bytes(b"no image")
    cli("export", "run", "--check-images", "broken.jpg").refused("broken.jpg", "--check-images")
    outcome = cli("export", "run", "--check-images", photos[0], "--check-images", "broken.jpg", "--json")
    assert json.loads(outcome.out)["agreement"]["images"] == 1 and "leaves out 1" in outcome.err


def test_only_our_files_are_replaced_and_only_when_asked(cli, exported, two_runs):
    shutil.copytree(exported.path, "out")
    Path("out/notes.txt").touch()
    cli("export", two_runs[0].path, "--out", "out").refused("already holds an exported model", "--overwrite")
    assert cli("export", FORMAT_1 / "trained", "--out", "out", "--overwrite").status == 0
    left = sorted(file.name for file in Path("out").iterdir())
    assert left == ["classify.py", "export.json", "model.tflite", "notes.txt"]
    Path("own").mkdir()
    Path("own/classify.py").touch()
    cli("export", two_runs[0].path, "--out", "own", "--overwrite").refused("is in the way")


def test_a_model_that_disagrees_is_not_left(exported, two_runs, monkeypatch):
    shutil.copytree(exported.path, "old")
    before = {file.name: file.read_bytes() for file in Path("old").iterdir()}
    file_format = ExportedModel(exported.path).about["format"]
    monkeypatch.setattr(FORMATS[file_format].converter(), "convert", lambda graph: exported.model_path.read_bytes())
    monkeypatch.setattr(classify, "resize", lambda pixels, size, fit: np.zeros((size, size, 3)))
    for out in ("old", "new"):
        with pytest.raises(RunError, match=r"disagrees.*the limit is 0.001"):
            cifar_report.export(two_runs[0], format=file_format, out=out, overwrite=True, verbose=False)
    assert {file.name: file.read_bytes() for file in Path("old").iterdir()} == before
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("equal", "difference", "passes"), [(95, 0.1, True), (94, 0, False), (100, 0.11, False), (100, np.nan, False)]
)
def test_the_limits(equal, difference, passes):
    assert Agreement("photos", 100, equal, difference, limit=0.1).is_close_enough == passes


def test_refusals(cli, monkeypatch):
    cli("export", FORMAT_1 / "evaluated").refused("evaluated predictions, with no model")
    cli("export", "nowhere").refused("holds no finished run")
    cli("export", FORMAT_1 / "trained", "--format", "coreml").refused("--format must be litert or onnx")
    monkeypatch.setitem(sys.modules, "tf2onnx", None)
    with pytest.raises(InputError, match=r"needs tf2onnx.*\.\[onnx\]"):
        cifar_report.export(FORMAT_1 / "trained", format="onnx")
    assert not Path("reports").exists()
