"""Networks of every kind, in both runtimes."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report import RunError, build_model
from cifar_report.exporting import checking
from cifar_report.exporting.eight_bits import round_some, to_8_bits
from cifar_report.networks.backend import keras
from cifar_report.recipe.builtin import RECIPES
from cifar_report.recipe.schema import Pretrained
from cifar_report.training.calibration import Calibration
from cifar_report.training.saved_model import Exporter
from cifar_report.workflow import export as workflow
from tests.made_up import class_folders, shapes

layers = keras.layers
FORMAT_1 = Path(__file__).parents[1] / "runs" / "format-1"


def run_with(*middle):
    """A run's folder whose model has these layers."""
    shutil.copytree(FORMAT_1 / "trained", "run")
    start = [keras.Input((16, 16, 3)), layers.Rescaling(1 / 255)]
    keras.Sequential([*start, *middle, layers.Flatten(), layers.Dense(3, "softmax")]).save("run/model.keras")
    return "run"


def test_the_pretrained_networks_resizing_and_gelu(file_format):
    enlarge = layers.Resizing(45, 37, "bicubic")
    reduce = layers.Resizing(10, 12, "bicubic", antialias=True)
    run = run_with(keras.Sequential([enlarge]), layers.Conv2D(4, 3, activation="gelu"), reduce)
    assert cifar_report.export(run, format=file_format, verbose=False).agreement.largest_difference < 1e-5


def test_a_large_model_gets_8_bits_unless_they_change_its_answers(file_format, monkeypatch, capsys):
    monkeypatch.setattr(workflow, "LARGEST_FLOAT_BYTES", 700_000)
    convolutions = [layers.Conv2D(96, 3, 2, activation="relu") for _ in range(2)]
    run = run_with(*convolutions, layers.Flatten(), layers.Dense(200))
    small = cifar_report.export(run, format=file_format, verbose=False)
    assert small.weights == "int8" and 0 < small.agreement.largest_difference < 0.005
    monkeypatch.setitem(checking.LIMITS, "int8", 1e-7)
    large = cifar_report.export(run, format=file_format, verbose=False)
    assert large.weights == "float32" and "stay float32" in capsys.readouterr().err
    assert small.model_path.stat().st_size <= 700_000 < large.model_path.stat().st_size


@pytest.mark.parametrize("axis", [0, -1])
def test_rounding_is_within_half_a_step_of_each_channel(axis):
    weights = np.random.default_rng(0).normal(size=(5, 3, 5)).astype(np.float32)
    channels = np.moveaxis(weights, axis, 0)
    channels[0] = 0
    channels[1] *= 1000
    integers, scales = to_8_bits(weights, axis)
    errors = np.moveaxis(np.abs(integers * scales - weights), axis, 0)
    assert (errors.max(axis=(1, 2)) <= np.abs(channels).max(axis=(1, 2)) / 253).all()


def test_weights_that_were_rounded_before_lose_nothing():
    random = np.random.default_rng(0)
    integers = np.rint(random.uniform(-1, 1, (300, 40)) * random.integers(60, 128, 40))
    integers[:20, 0] = 0
    weights = (integers * random.uniform(0.001, 1, 40)).astype(np.float32)
    rounded = to_8_bits(weights, -1)
    np.testing.assert_allclose(rounded.integers * rounded.scales, weights, rtol=1e-5)
    others = {name: (random.normal(size=(rows, 40)), -1) for name, rows in [("small", 100), ("large", 200)]}
    tensors = others | {"exact": (weights, -1)}
    assert set(round_some(tensors, 0)) == {"exact"}
    assert set(round_some(tensors, 3 * weights.size)) == {"exact", "large"}


def test_a_layer_that_the_format_lacks_is_named(file_format):
    run = run_with(layers.Resizing(8, 8, "lanczos3", crop_to_aspect_ratio=True))
    with pytest.raises(RunError, match=r"cannot take this model \(it has no ScaleAndTranslate\). Try format="):
        cifar_report.export(run, format=file_format, out="out", verbose=False)
    assert not Path("out").exists()


@pytest.mark.skipif(not os.environ.get("TEST_RUNTIMES"), reason="set TEST_RUNTIMES=1 to convert every recipe")
@pytest.mark.parametrize("name", [name for name, each in RECIPES.items() if not isinstance(each.network, Pretrained)])
def test_each_recipes_network(name, file_format, two_runs):
    """Untrained and in gray, with mirrored views, and with moved ones where the recipe has them."""
    images, _ = shapes(8)
    keras.utils.set_random_seed(0)
    network = build_model(name, classes=2, images=cifar_report.to_grayscale(images) / 255)
    shift = RECIPES[name].shift_averaging
    saver = Exporter(network, 32, grayscale=True, mirror=True, shift=shift, gives_probabilities=True)
    shutil.copytree(two_runs[0].path, "run")
    saver.save(Path("run/model.keras"), Calibration(np.zeros(2)))
    info = json.loads(Path("run/run.json").read_bytes())
    info["data"]["image_size"] = [32, 32]
    Path("run/run.json").write_text(json.dumps(info), "utf-8")
    exported = cifar_report.export("run", format=file_format, verbose=False)
    assert exported.weights == "float32" and exported.agreement.largest_difference < 1e-4


@pytest.mark.skipif(not os.environ.get("TEST_PRETRAINED"), reason="set TEST_PRETRAINED=1 to use pretrained weights")
@pytest.mark.parametrize("name", ["dinov2", "inception"])
def test_a_pretrained_model_fits_in_30_megabytes(name, file_format, no_report):
    class_folders("photos", count=30)
    run = cifar_report.run("photos", recipe=name, grayscale=name == "inception", verbose=False)
    exported = cifar_report.export(run, format=file_format, verbose=False)
    assert exported.weights == "int8" and exported.model_path.stat().st_size <= 30e6
