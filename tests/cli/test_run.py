import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cifar_report
from tests.conftest import in_process_of_its_own
from tests.made_up import cifar_folder, class_folders, shapes

PYTHON = [sys.executable, "-c"]


def test_the_main_job(digits_outcome, digits_run):
    outcome, folder = digits_outcome
    first, *rest = outcome.err.splitlines()
    assert "balanced" in first and "medium-article" not in first
    assert all(line.startswith(("Data: Handwritten digits", "Classes: 0 (178), 1 (182)", "Epoch")) for line in rest)
    assert "Sensitivity" in outcome.out and outcome.out.endswith(f"{Path('reports', folder.name, 'report.html')}\n")
    assert digits_run.accuracy > 0.95 and "flip" not in digits_run.info.settings.augmentation
    on_disk = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    assert on_disk == digits_run.info.files
    assert {"history.csv", "model.keras", "predictions.csv", "figures/confusion.svg"} < set(on_disk)
    json.loads((folder / "metrics.json").read_text("utf-8"), parse_constant=pytest.fail)


def test_a_run_on_cifar_points_to_the_articles_network(cli, no_report):
    cifar_folder("cifar-batches", binary=True)
    outcome = cli("run", "--data", "cifar-batches", "--recipe", "mlp", "--epochs", 1)
    assert "--recipe medium-article" in outcome.err.splitlines()[0]


def test_plain_keras_reproduces_the_predictions(digits_run):
    np.save("images.npy", cifar_report.load_data("digits").test.images)
    script = (
        "import sys; sys.modules['cifar_report'] = None; import keras, numpy as np;"
        "np.save('again.npy', keras.saving.load_model(sys.argv[1]).predict(np.load('images.npy'), verbose=0))"
    )
    assert in_process_of_its_own(script, digits_run.model_path, command=PYTHON).status == 0
    stored = pd.read_csv(digits_run.path / "predictions.csv").filter(like="p_")
    np.testing.assert_allclose(np.load("again.npy"), stored, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("--greyscale", "--grayscale"),
        ("--recipe quik", "Did you mean quick?"),
        ("--epochs 0", "--epochs"),
        ("--validation 20", "--validation"),
        ("--data nowhere", "nowhere"),
        ("--train-size 3", "--train-size"),
        ("--flip", "mirrored digit"),
        ("--validation 0 --patience 2", "--patience"),
        ("--require accuracy>=90", "0.9"),
        ("--require recall[cat]>0.5", "'cat'"),
        ("--resume", "--out"),
        ("--threshold 0.3", "two classes"),
        ("--threshold often", "sensitivity>=0.95"),
        ("--repeats 2", "--folds"),
        ("--by site", "no spare column"),
        ("--group patient", "does not match"),
        ("--fit pad", "whole or crop"),
        ("--resume --out mistyped", "nothing to resume"),
        ("--out file/inside", "Cannot write"),
    ],
)
def test_mistakes_are_reported_before_tensorflow_loads(cli, monkeypatch, arguments, phrase):
    monkeypatch.setitem(sys.modules, "cifar_report.networks.backend", None)
    Path("file").touch()
    cli("run", *arguments.split()).refused(phrase)
    assert not list(Path().glob("reports/*"))


def test_no_better_than_chance_is_said_and_no_image_is_kept(cli):
    images, labels = shapes(90)
    np.savez("noise.npz", x_train=images, y_train=np.random.default_rng(0).permutation(labels))
    outcome = cli(
        "run",
        "--data",
        Path("noise.npz").resolve(),
        "--recipe",
        "mlp",
        "--epochs",
        1,
        "--no-images",
        "--out",
        "run",
        "--require",
        "accuracy>0.9",
    )
    outcome.refused("accuracy>0.9", status=3)
    page = Path("run/report.html").read_text("utf-8")
    assert "no better than chance" in outcome.err and page.index("no better than chance") < page.index("Error rate")
    assert not Path("run/images.npz").exists()
    for file in filter(Path.is_file, Path("run").rglob("*")):
        assert b"data:image" not in file.read_bytes() and str(Path.cwd()).encode() not in file.read_bytes()


def test_from_photos_to_predictions(cli):
    class_folders("photos", 60, size=150)
    Path("photos/disc/cut.png").write_bytes(b"\x89PNG")
    assert cli("run", "--data", "photos", "--recipe", "quick", "--epochs", 20, "--out", "run").status == 0
    run = cifar_report.load_run("run")
    assert run.accuracy > 0.8 and run.images.test.shape[1:] == (128, 128, 3)
    assert all(text in run.report_path.read_text("utf-8") for text in ("disc/cut.png", "--recipe dinov2"))

    outcome = cli("predict", "run", "photos", "absent.jpg", "--top", 2, "--out", "answers")
    outcome.refused("2 of 62 files")
    assert len(outcome.out.splitlines()) == 60 and outcome.out.count("%") == 120
    answers = pd.read_csv("answers/predictions.csv", index_col="id").loc[[f"photos/{name}" for name in run.test.ids]]
    np.testing.assert_allclose(answers.filter(like="p_"), run.test.probabilities, atol=1e-5)
    cli("predict", "run", "photos", "--out", "answers").refused("--overwrite")
    cli("predict", "run", "photos", "--out", "run", "--overwrite").refused("in the way")


def test_a_test_image_saved_as_png_gets_its_stored_probabilities(digits_run, cli):
    Image.fromarray(digits_run.images.test[5]).save("五.png")
    top = json.loads(cli("predict", digits_run.path, "五.png", "--top", 10, "--json").out)[0]["top"]
    np.testing.assert_allclose([top[name] for name in digits_run.classes], digits_run.test.probabilities[5], atol=1e-5)


def test_a_model_file_that_carries_code_is_refused(digits_run, cli):
    import shutil

    from cifar_report.networks.backend import keras

    shutil.copytree(digits_run.path, "run")
    keras.Sequential([keras.Input((32, 32, 3)), keras.layers.Lambda(lambda x: x[:, 0, :10, 0])]).save("run/model.keras")
    Image.new("RGB", (8, 8)).save("photo.png")
    cli("predict", "run", "photo.png").refused("cannot be loaded safely")


def test_recipes_lists_each_with_its_figures(cli):
    from cifar_report.recipe.builtin import RECIPES

    assert [recipe["name"] for recipe in json.loads(cli("recipes", "--json").out)] == list(RECIPES)
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    for recipe in cifar_report.recipes():  # the list and the manual must not drift apart
        for accuracy in filter(None, (recipe["gray"], recipe["colour"], recipe["published"])):
            assert f"{accuracy:.2%}".replace("0%", "") in manual, recipe["name"]
    assert "72.9%" in next(line for line in cli("recipes").out.splitlines() if line.startswith("medium-article"))
