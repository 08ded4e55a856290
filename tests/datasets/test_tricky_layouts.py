from pathlib import Path

import numpy as np
import pytest

from cifar_report import InputError, load_data
from tests.datasets.made_up_files import given
from tests.datasets.tricky_layouts import CASES, CLASSES

NUMBERS = ["0", "1", "2"]


def load(case, name="."):
    Path("set").mkdir()
    CASES[case](Path("set"))
    return load_data(Path("set", name))


@pytest.mark.parametrize(
    ("case", "name", "classes", "counts"),
    [
        ("splits_with_longer_names", ".", CLASSES, {"train": 18, "test": 9}),
        ("doubled_splits", ".", CLASSES, {"train": 18, "test": 9}),
        ("kaggle_ids", ".", CLASSES, 18),
        ("kaggle_ids", "trainLabels.csv", CLASSES, 18),
        ("bare_names_beside_folder", ".", NUMBERS, 18),
        ("roboflow_one_hot", ".", CLASSES, {"train": 18, "validation": 18, "test": 18}),
        ("roboflow_one_hot", "train/_classes.csv", CLASSES, 18),
        ("one_hot_truth", "truth.csv", CLASSES, 30),
        ("caffe_trailing_spaces", "train.txt", NUMBERS, 18),
        ("zipped", "archive.zip", CLASSES, 18),
        ("class_in_file_name", ".", ["cat", "dog"], 12),
    ],
)
def test_classes_and_splits(case, name, classes, counts):
    data = load(case, name)
    assert (data.classes, given(data)) == (classes, counts)
    assert np.array_equal(data.images.mean(axis=(1, 2)).argmax(axis=1), data.labels)  # each class has its own colour


@pytest.mark.parametrize("case", ["twelve_bit_tiff", "float_tiff"])
def test_deep_pixels_keep_their_contrast(case):
    data = load(case)
    assert [data.images[data.labels == label].mean() for label in (0, 1)] == pytest.approx([64, 128], abs=3)


def test_white_shapes_stay_visible():
    assert np.ptp(load("white_on_transparent").images, axis=(1, 2, 3)).min() == 255


def test_a_class_of_other_files_is_named():
    with pytest.raises(InputError, match="no image is found in 'dog'"):
        load("class_of_other_files")


def test_a_copy_of_the_test_images_steers_nothing():
    data = load("validation_equals_test")
    assert (len(data.train), data.validation, len(data.test)) == (36, None, 18)
