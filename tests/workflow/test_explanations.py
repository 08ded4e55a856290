from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cifar_report
from cifar_report.training.occlusion import occlusion_map
from cifar_report.training.saved_model import load_model
from cifar_report.workflow.explaining import nearest
from tests.made_up import class_folders, shapes

pytestmark = pytest.mark.usefixtures("no_report")
BRIEFLY = {"recipe": "mlp", "epochs": 2, "verbose": False}


def neighbours_of(run):
    """For each explained mistake: its row of the items, and its neighbours' rows."""
    images = run.images
    for row, places in zip(images.explained_rows, images.neighbours, strict=True):
        yield run.test_items.iloc[row], run.items.iloc[images.neighbour_rows[places]]


def test_the_nearest_are_in_order_and_never_of_the_same_group():
    angles = np.radians([0, 1, 50, 10, 30, 20])
    embeddings = np.column_stack([np.cos(angles), np.sin(angles)])
    groups, first = np.array([0, 0, 1, 2, 3, 4]), np.array([0])
    assert nearest(embeddings.__getitem__, first, np.arange(1, 6), groups).tolist() == [[3, 5, 4]]
    assert nearest(embeddings.__getitem__, first, np.arange(1, 3), groups).tolist() == [[2, -1, -1]]


def test_with_folds_neighbours_come_from_the_other_folds_and_groups():
    paths = class_folders("photos", 90)
    table = pd.DataFrame({"path": paths, "label": [path.parent.name for path in paths], "tray": np.arange(90) // 3})
    table.to_csv("photos.csv", index=False)
    run = cifar_report.load_run(cifar_report.run("photos.csv", folds=2, repeats=2, group="tray", **BRIEFLY).path)
    assert len(set(run.images.explained_rows)) == len(run.images.heat_maps) > 4
    assert not run.test.right[run.images.explained_rows].any()
    assert run.test_items["fold"].iloc[run.images.explained_rows].nunique() == 2
    for item, others in neighbours_of(run):
        assert item["fold"] not in set(others["fold"]) and item["group"] not in set(others["group"])
    pictures = cifar_report.load_data("photos.csv")
    shown = pd.Index(pictures.ids).get_indexer(run.items["id"].iloc[run.images.neighbour_rows])
    assert (pictures.images[shown] == run.images.neighbour_images).all()


def test_with_a_threshold_the_map_is_for_the_class_that_was_answered():
    images, labels = shapes(150, shares=[0.5, 0.5, 0])
    run = cifar_report.run((images, labels), threshold=0.02, **BRIEFLY)
    rows, model = run.images.explained_rows, load_model(run.model_path)
    assert (run.test.probabilities[rows].argmax(axis=1) != run.test.predicted[rows]).any()
    assert not run.test.right[rows].any()
    for row, stored in zip(rows, run.images.heat_maps, strict=True):
        heat = occlusion_map(lambda some: np.log(model(some)), images[int(run.test.ids[row])], run.test.predicted[row])
        assert np.corrcoef(heat.ravel(), stored.ravel())[0, 1] > 0.99


def test_explaining_changes_no_prediction_and_the_finding_needs_no_images():
    recipe = replace(cifar_report.get_recipe("cnn-dropout"), epochs=1)
    options = {"data": shapes(90, 16), "recipe": recipe, "folds": 2, "verbose": False}
    explained, plain = cifar_report.run(**options), cifar_report.run(**options, images=False)
    assert explained.info.explanations and plain.info.explanations is None
    assert explained.test.probabilities.tobytes() == plain.test.probabilities.tobytes()
    assert explained.info.alike_mistakes == plain.info.alike_mistakes


def test_a_users_subclassed_model_is_explained_too():
    from cifar_report.networks.backend import keras

    @keras.saving.register_keras_serializable()
    class Tiny(keras.Model):
        def __init__(self, **options):
            super().__init__(**options)
            self.pool, self.scores = keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(3)

        def call(self, x):
            return self.scores(self.pool(x))

    run = cifar_report.run(shapes(90), **BRIEFLY | {"recipe": Tiny()})
    assert run.images.heat_maps.max() == 255
    assert all(set(others["split"]) == {"train"} for _, others in neighbours_of(run))


def test_a_very_wide_layer_and_a_shared_one_give_embeddings():
    from cifar_report.networks.backend import keras
    from cifar_report.training.embedding import embedder

    images, head = shapes(4, 64)[0], keras.layers.Dense(3)
    wide = keras.Sequential([keras.Input((64, 64, 3)), keras.layers.Flatten(), head])
    assert embedder(wide, 64, grayscale=False)(images).shape == (4, 4_096)
    pixels = keras.Input((64, 64, 3))
    sharing = keras.Model(pixels, head(keras.layers.Flatten()(pixels)))
    assert embedder(sharing, 64, grayscale=False)(images).shape == (4, 3)
