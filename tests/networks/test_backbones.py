import json
import os
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report.networks.pretrained import hub
from cifar_report.training.feature_cache import cached_features
from cifar_report.training.saved_model import load_model
from tests.made_up import class_folders, shapes

PUBLISHERS = json.loads(Path(__file__).with_name("publishers_features.json").read_text("utf-8"))


def weights(backbone):
    """About 90 MB each, so only on request."""
    if not os.environ.get("TEST_PRETRAINED"):
        pytest.skip("downloads pretrained weights; set TEST_PRETRAINED=1")
    return hub.weights_file(backbone, None)


def waves(side):
    y, x, channel = np.indices((side, side, 3))
    return 0.5 + 0.25 * np.sin(x * (channel + 1) / 9 + y / 13) + 0.25 * np.cos(x * y / 700)


def test_inceptions_features_equal_the_publishers():
    from cifar_report.networks.pretrained.backbones import build_backbone

    backbone = build_backbone(cifar_report.get_recipe("inception").network, weights("inception"), (299, 299, 3))
    np.testing.assert_allclose(backbone(waves(299)[None])[0], PUBLISHERS["inception"], atol=1e-3)


def test_dinov2s_class_token_equals_the_publishers_and_stays_close_in_eight_bits():
    from cifar_report.networks.pretrained.dinov2 import POOLED
    from cifar_report.networks.pretrained.dinov2_keras import keras_dinov2
    from cifar_report.networks.pretrained.dinov2_onnx import Extractor
    from cifar_report.networks.pretrained.dinov2_weights import dinov2_layers

    def class_token(features):
        return np.reshape(features, (len(POOLED), -1))[POOLED.index((12, "class"))]

    file, image = weights("dinov2"), waves(154)[None]
    exact = keras_dinov2(dinov2_layers(file, 154, 154, rounded=False), 154, 3)(image)
    np.testing.assert_allclose(class_token(exact), PUBLISHERS["dinov2"], atol=1e-3)
    rough = Extractor(dinov2_layers(file, 154, 154), 154, 3)(np.rint(255 * image).astype(np.uint8))
    assert np.corrcoef(class_token(rough), PUBLISHERS["dinov2"])[0, 1] > 0.97


def test_a_pretrained_run_is_an_ordinary_run(cli):
    class_folders("photos", 45, size=200)
    options = ("--test-size", 9, "--grayscale", "--weights", weights("dinov2").parent)
    assert cli("run", "--data", "photos", *options, "--out", "run").status == 0
    run = cifar_report.load_run("run")
    assert run.accuracy > 0.85 and run.info.settings.image_size == 196
    assert "One image’s features" in run.report_path.read_text("utf-8")
    again = cifar_report.predict(run, [Path("photos", name) for name in run.test.ids])
    np.testing.assert_allclose(again.filter(like="p_"), run.test.probabilities, atol=1e-4)


@pytest.mark.parametrize(("asked", "seen"), [(224, 224), (200, 196), (64, 154)])
def test_the_network_sees_the_pixels_that_are_asked_for(asked, seen, no_report):
    weights("dinov2")
    run = cifar_report.run(shapes(9, 224), recipe="dinov2", image_size=asked, test_size=3)
    backbone = load_model(run.model_path).get_layer("pretrained_network").get_layer("dinov2")
    tokens = next(layer for layer in backbone.layers if type(layer).__name__ == "EinsumDense").output.shape[1]
    assert tokens == 1 + (seen // 14) ** 2 and run.info.settings.network["side"] == seen


def test_imagenet_labels(shared, cli):
    weights("inception")
    top = json.loads(cli("predict", "imagenet", shared / "photos" / "objects" / "dog.jpg", "--json").out)[0]["top"]
    assert len(top) == 5 and "beagle" in top


def test_wrong_weights_are_named(cli):
    safetensors = pytest.importorskip("safetensors.numpy")
    cli("run", "--recipe", "dinov2", "--weights", "nowhere").refused("model.safetensors")
    safetensors.save_file({"other": np.zeros(3, np.float32)}, "model.safetensors")
    cli("run", "--recipe", "dinov2", "--weights", ".").refused("facebook/dinov2-small")


def test_the_cache_resumes_and_serves_any_subset(tmp_path):
    images, computed = shapes(700, 8)[0], []

    def extract(batch):
        if len(computed) == 600 and not Path("interrupted").exists():
            Path("interrupted").touch()
            raise KeyboardInterrupt
        computed.extend(batch)
        return batch.mean(axis=(1, 2), dtype=np.float32)

    with pytest.raises(KeyboardInterrupt):
        cached_features(tmp_path / "cache", images, extract)
    (tmp_path / "cache" / "cut.npz").write_bytes(b"PK\x03\x04")
    for part in (images[::-1], images[100:200]):
        np.testing.assert_allclose(
            cached_features(tmp_path / "cache", part, extract), part.mean(axis=(1, 2)), rtol=1e-5
        )
    assert len(computed) == 600 + 200
