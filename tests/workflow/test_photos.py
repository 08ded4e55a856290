"""The default on photos. A network of DINOv2's shape with random weights stands in for the published one."""

import json
import os
import shutil
import socket
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import cifar_report
from cifar_report.networks.pretrained import hub
from cifar_report.training.saved_model import load_model
from cifar_report.workflow.auditing import held_out_probabilities
from cifar_report.workflow.choosing import choose_recipe, load_and_choose
from cifar_report.workflow.folds import new_checkpoint, train_job
from cifar_report.workflow.jobs import plan_job
from cifar_report.workflow.options import RunOptions
from tests.conftest import in_process_of_its_own
from tests.made_up import class_folders, shapes


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    random = np.random.default_rng(0)

    def noise(*shape):
        return 0.03 * random.standard_normal(shape, np.float32)

    block = {f"layer_scale{index}.lambda1": np.full(384, 0.3, np.float32) for index in (1, 2)}
    sizes = {f"attention.attention.{name}": (384, 384) for name in ("query", "key", "value")}
    sizes |= {"attention.output.dense": (384, 384), "mlp.fc1": (32, 384), "mlp.fc2": (384, 32)}
    for name, size in sizes.items():
        block |= {f"{name}.weight": noise(*size), f"{name}.bias": noise(size[0])}
    for name in ("norm1", "norm2"):
        block |= {f"{name}.weight": 1 + noise(384), f"{name}.bias": noise(384)}
    arrays = {f"encoder.layer.{index}.{name}": value for index in range(12) for name, value in block.items()}
    arrays |= {
        "layernorm.weight": 1 + noise(384),
        "layernorm.bias": noise(384),
        "embeddings.cls_token": noise(1, 1, 384),
        "embeddings.position_embeddings": noise(1, 17, 384),
        "embeddings.patch_embeddings.projection.weight": noise(384, 3, 14, 14),
        "embeddings.patch_embeddings.projection.bias": noise(384),
    }
    folder = tmp_path_factory.mktemp("weights")
    safetensors.numpy.save_file(arrays, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    class_folders(folder, 45, size=80)
    return folder


@pytest.fixture(scope="module")
def folded(photos, weights, tmp_path_factory):
    return cifar_report.run(photos, weights=weights, out=tmp_path_factory.mktemp("folded"), verbose=False)


def job_for(data, **options):
    return plan_job(*load_and_choose(RunOptions(data, **options))[:2])


def test_photos_are_cross_validated_and_the_command_names_the_recipe(folded):
    assert "--recipe dinov2" in folded.info.command and folded.info.alerts == []
    assert folded.is_out_of_fold and len(folded.test.ids) == 45 and len(folded.resamples) == 5
    assert folded.history is None and "solved in one step" in folded.report_path.read_text("utf-8")


@pytest.mark.parametrize(
    ("size", "options", "recipe", "reason"),
    [
        (64, {}, "balanced", "tiny"),
        (80, {}, "dinov2", "photos"),
        (80, {"validation": 0.2, "image_size": 48, "test_size": 3, "flip": False}, "dinov2", "photos"),
        (80, {"flip": True}, "balanced", "flip"),
        (80, {"epochs": 3}, "balanced", "epochs"),
        (80, {"patience": 0}, "balanced", "patience"),
        (80, {"batch_size": 8}, "balanced", "batch_size"),
    ],
)
def test_the_default_follows_the_data_and_the_options(size, options, recipe, reason, monkeypatch):
    monkeypatch.setattr(hub, "weights_file", lambda *_: Path("had"))
    choice = choose_recipe(RunOptions(**options), cifar_report.load_data(shapes(9, size)))
    assert choice.recipe == recipe and reason in choice.reason and choice.alert is None


def test_options_that_ask_for_a_hold_out_get_one(photos, weights):
    assert len(job_for(photos, weights=weights, test_size=6).plan.final.test) == 6
    assert len(job_for(photos, weights=weights, validation=0.25).plan.final.validation) == 9
    assert len(job_for(photos, weights=weights, repeats=2).plan.resamples) == 10
    assert "epochs" in job_for(photos, weights=weights, recipe="dinov2", epochs=2).notices[-1].text


@pytest.mark.parametrize("hangs", [False, True])
def test_weights_that_cannot_be_had_are_given_up_within_seconds(hangs, photos):
    script = (
        "import sys, time, huggingface_hub.file_download\n"
        "from cifar_report.workflow import choosing, options\n"
        "choosing.hub._ANSWER_SECONDS = 1\n"
        "data = choosing.DataPreparer(options.RunOptions(sys.argv[1])).whole\n"
        "started = time.monotonic()\n"
        "print(choosing.choose_recipe(options.RunOptions(), data), time.monotonic() - started < 10)"
    )
    with closing(socket.socket()) as server:
        server.bind(("127.0.0.1", 0))
        if hangs:
            server.listen()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{server.getsockname()[1]}", "HF_HUB_CACHE": "hub", "NO_PROXY": "*"}
        env = os.environ | own | {"HF_HUB_OFFLINE": "0"}
        outcome = in_process_of_its_own(script, photos, command=[sys.executable, "-c"], env=env)
    assert "recipe='balanced'" in outcome.out and "Could not download" in outcome.out, outcome.err
    assert outcome.out.endswith("True\n")


def test_the_fallback_is_said_first_and_outlasts_a_resume(photos, cli, monkeypatch, no_report):
    def offline(*_):
        raise cifar_report.RunError("Could not download it.")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cifar_report.training.schedule._MAX_EPOCHS", 1)
    shutil.copytree(photos, "photos")
    Path("photos/disc/cut.png").write_bytes(b"cut")
    with monkeypatch.context() as patch:
        patch.setattr(hub, "weights_file", offline)
        patch.setattr("cifar_report.workflow.run.train_job", interrupt)
        first = cli("run", "--data", "photos")
    assert first.err.startswith("Recipe balanced, in colour, since the weights of dinov2 could not be had.")
    (folder,) = Path("reports").glob("*-balanced")
    assert cli("run", "--resume", "--out", folder).status == 0
    info = cifar_report.load_run(folder).info
    assert "--recipe balanced" in info.command and "Could not download" in info.alerts[0]


def test_predict_and_the_keras_model_give_the_stored_answers(weights, no_report):
    """In gray, and enlarged within the model."""
    images, labels = shapes(45, 48)
    data = ((images[:30], labels[:30]), (images[30:], labels[30:]))
    run = cifar_report.run(data, recipe="dinov2", weights=weights, grayscale=True, images=False, verbose=False)
    again = cifar_report.predict(run, images[:29:-1])[::-1]
    np.testing.assert_allclose(again.filter(regex="^p_"), run.test.probabilities, atol=1e-4)
    model = load_model(run.model_path)
    np.testing.assert_allclose(model(images[30:].astype(np.float32)), run.test.probabilities, atol=0.1)
    assert all(type(layer).__module__.startswith("keras.") for layer in model._flatten_layers())
    assert len(run.validation.ids) == 30


def test_a_fold_learns_nothing_from_the_items_that_it_scores(photos, weights):
    job = job_for(photos, weights=weights, folds=2)
    fold, labels = job.plan.folds[0], job.dataset.labels.copy()
    before = train_job(job, Path("before.keras"), new_checkpoint(job), lambda: None)
    labels[fold.test] = (labels[fold.test] + 1) % 3
    job.dataset.labels = labels
    job.dataset.originals = job.dataset.originals.copy()
    job.dataset.originals[fold.test[1:]] = job.dataset.originals[fold.test[0]]
    after = train_job(job, Path("after.keras"), new_checkpoint(job), lambda: None)
    np.testing.assert_array_equal(before.results[0].held_out, after.results[0].held_out)
    np.testing.assert_array_equal(before.results[0].test[0], after.results[0].test[0])
    np.testing.assert_allclose(held_out_probabilities(job, before).sum(axis=1), np.ones(45), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(before.embeddings, axis=1), np.ones(45), atol=1e-2)


def test_a_trained_network_gives_embeddings():
    job = job_for(shapes(30, 16), recipe="mlp", epochs=1, grayscale=True)
    trained = train_job(job, Path("model.keras"), new_checkpoint(job), lambda: None)
    assert trained.compared_embeddings.shape[1] == 256
    assert held_out_probabilities(job, trained) is None


def test_folds_compare_and_combine_with_a_hold_out_and_predict_marks(folded, photos, cli, no_report):
    plain = cifar_report.run(photos, recipe="mlp", epochs=1, images=False, verbose=False)
    right = folded.predictions.set_index("id").loc[plain.test.ids].eval("actual == predicted").mean()
    table = cifar_report.compare([folded, plain], verbose=False).table.set_index("run")
    assert table.loc[folded.path.name, "accuracy"] == pytest.approx(right)
    both = cifar_report.ensemble([folded, plain], images=False, verbose=False)
    Image.new("RGB", (80, 80), "white").save("white.png")
    own = class_folders("new", 9, size=80, seed=1)
    for run in (plain, both):
        marks = cifar_report.predict(run, ["white.png", "missing.png", *own], min_confidence=0.6, verbose=False)
        assert marks["unfamiliar"].tolist()[:2] == [True, False] and marks["unfamiliar"][2:].sum() <= 1
        assert marks["unsure"].tolist() == (marks["confidence"] < 0.6).tolist()
    assert cli("predict", plain.path, "white.png", "--min-confidence", 1).out.endswith("unsure, unfamiliar\n")
    (row,) = json.loads(cli("predict", plain.path, "white.png", "--json").out)
    assert (row["unsure"], row["unfamiliar"]) == (False, True)


def test_a_model_that_keeps_nothing_marks_nothing_and_says_so(cli, no_report):
    run = cifar_report.run(shapes(30, 16), recipe="mlp", epochs=1, verbose=False)
    load_model(run.model_path).save(run.model_path)
    Image.new("RGB", (80, 80), "white").save("white.png")
    outcome = cli("predict", run.path, "white.png")
    assert "unfamiliar" not in outcome.out and "none is marked" in outcome.err


def test_a_sweep_judges_all_on_one_split_and_repeats_nothing(photos, weights, no_report, capsys):
    options = {"data": photos, "weights": weights, "seeds": 2, "images": False}
    first = cifar_report.sweep(["dinov2"], **options)
    assert [run.is_out_of_fold for run in first.runs] == [False, False]
    cifar_report.sweep(["dinov2"], **options)
    assert "2 already finished" in capsys.readouterr().err


def test_a_cluster_gives_the_same_answers(folded, photos, weights, no_report):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="inproc", dashboard_address=None) as cluster:
        options = {"data": photos, "weights": weights, "folds": 5, "seeds": 2, "images": False, "verbose": False}
        result = cifar_report.sweep(["dinov2"], scheduler=cluster.scheduler_address, **options)
    np.testing.assert_allclose(result.runs[0].test.probabilities, folded.test.probabilities, atol=1e-4)
