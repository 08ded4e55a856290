import os
import shutil
from pathlib import Path

import pytest

from cifar_report import InputError, load_data
from cifar_report.runs.folder import lock_folder
from tests.datasets.made_up_files import PETS, advice, given, picture, pictures, write

TWO = {"train": 6, "test": 6}
THREE = TWO | {"validation": 6}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["training_set/{c}", "test_set/{c}"], TWO),
        (["train/train/{c}", "test/test/{c}"], TWO),
        (["seg_train/seg_train/{c}", "seg_test/seg_test/{c}", "seg_pred/seg_pred"], TWO),
        (["a/b/TrainSet/images/{c}", "a/b/TestSet/images/{c}", "a/b/Val2017/{c}"], THREE),
        (["training/{c}", "validation/{c}", "evaluation/{c}"], THREE),
        (["train/{c}", "eval/{c}", "test/{c}"], THREE),
        (["part1/train/{c}", "part2/test/{c}"], TWO),
        (["{c}/train", "{c}/test"], TWO),
        (["images/{c}", "test/{c}"], TWO),
        (["{c}", "val/{c}"], {"train": 6, "validation": 6}),
        (["train/{c}", "val/{c}", "test/unknown"], {"train": 6, "validation": 6}),
        (["train/{c}/Imgs", "test/cat/Imgs"], {"train": 6, "test": 2}),
        (["train_1/{c}", "train_2/{c}"], 12),
        (["train/{c}", "test"], 6),
        (["{c}", "test"], 6),
        (["photos/photos/{c}/Imgs"], 6),
    ],
)
def test_splits_are_found_by_structure(folders, expected, packing):
    pictures(*(folder + "/{n}.png" for folder in folders))
    data = load_data(shutil.make_archive("packed", packing, "set") if packing else "set")
    assert (data.classes, given(data)) == (PETS, expected)
    assert all(label in name.split("/") for name, label in zip(data.ids, data.items["label"], strict=True))


@pytest.mark.parametrize(
    "classes", [["car", "train"], ["invalid", "valid"], ["ant", "bee", "bullet_train", "cat", "test_tube"]]
)
def test_classes_may_be_named_like_splits(classes):
    pictures(*(name + "/{n}.png" for name in classes))
    assert load_data("set").classes == classes


def test_a_lone_validation_split_is_the_test_set():
    pictures("Train/{c}/{n}.png", "Validation/{c}/{n}.png")
    data = load_data("set")
    assert len(data.train) == 6 and data.validation is None
    assert [name.split("/")[0] for name in data.test.ids] == ["Validation"] * 6


def test_a_copy_of_the_test_set_does_not_validate():
    pictures("train/{c}/{n}.png", "val/{c}/{n}.png")
    shutil.copytree("set/val", "set/test")
    data = load_data("set")
    assert (len(data.train), data.validation, len(data.test)) == (6, None, 6)


def test_classes_in_file_names_and_an_unlabelled_test_folder(capsys):
    pictures("train/{c}.{n}.jpg", "test1/{n}.jpg")
    data = load_data(Path("set").resolve())
    assert (data.classes, given(data)) == (PETS, 6)
    assert "'test1': no labels" in capsys.readouterr().err
    assert any("'test1'" in note for note in data.notes) and str(Path.cwd()) not in str(data.notes)


@pytest.mark.parametrize("names", [["IMG_{n}.jpg", "DSC_{n}.jpg"], ["{n}_{c}_a.jpg"]])
def test_other_file_names_are_no_classes(names):
    pictures(*names)
    advice("set", "two class folders")


def test_an_expression_picks_the_class_out_of_a_name():
    pictures("{n}_{c}_a.jpg")
    assert load_data("set", label="_([a-z]+)_").classes == PETS
    advice("set", "does not match '0_bird_a.jpg'", label="(cat|dog)")


@pytest.mark.parametrize(
    ("folders", "match", "outcomes"),
    [
        (["a/{c}", "b/{c}"], "hold the same folders", [(["a", "b"], 12), (PETS, 12)]),
        (["a/a/{c}", "b/b/{c}"], "hold the same folders", [(["a", "b"], 12), (PETS, 12)]),
        (["train/{c}", "extra/{c}"], "a split or a class", [(PETS, 6), (["extra", "train"], 12)]),
        (["{c}", "copy/{c}"], "holds the classes again", [(PETS, 6)]),
        (["train/good", "test/{c}", "ground_truth/{c}"], "only the class 'good'", [(PETS, 6)]),
        (
            ["v1/train/{c}", "v1/test/{c}", "v2/train/{c}", "v2/test/{c}"],
            "of its own",
            [(PETS, TWO), (["v1", "v2"], {"train": 12, "test": 12})],
        ),
        (["train/{c}", "test/{c}", "extra/{c}"], "its name gives no split", []),
        (["train_images/{c}", "train_masks/{c}", "test/{c}"], "could each be the train split", []),
    ],
)
def test_two_readings_are_a_question_whose_answers_work(folders, match, outcomes):
    pictures(*(folder + "/{n}.png" for folder in folders))
    answers = [load_data(**options) for options in advice("set", match)]
    assert [(data.classes, given(data)) for data in answers] == outcomes


def test_images_and_masks_are_no_classes():
    pictures("images/{c}_{n}.jpg", "masks/{c}_{n}.png")
    assert load_data(**advice("set", "do not look like classes")[1]).classes == PETS


def test_files_that_differ_in_their_ending_need_a_decision():
    pictures("{c}/Imgs/{n}.jpg", "{c}/Imgs/{n}.png")
    answers = [load_data(**options) for options in advice("set", "several endings")]
    assert [sorted({name[-3:] for name in data.ids}) for data in answers] == [["jpg"], ["png"], ["jpg", "png"]]


def test_files_named_as_masks_are_left_out():
    pictures("{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png")
    data = load_data("set")
    assert given(data) == 6 and any("6 files that are named as masks" in note for note in data.notes)
    assert given(load_data("set", path="*")) == 12


def test_a_class_folder_without_images_is_an_error():
    pictures("{c}/{n}.jpg")
    write("set/fox/0.dcm", "DICM")
    (options,) = advice("set", "no image is found in 'fox'")
    assert load_data(**options).classes == PETS
    write("set/fox/0.jpg", "not a picture")
    advice("set", "No train image of 'fox'")


def test_an_unreadable_class_folder_is_an_error(monkeypatch):
    pictures("{c}/{n}.jpg")
    scandir = os.scandir

    def denying(path):
        if Path(path).name == "dog":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denying)
    advice("set", "Cannot read .*dog")


def test_our_own_results_are_neither_classes_nor_manifests():
    pictures("{c}/{n}.jpg")
    write("set/first/run.json", "{}")
    write("set/first/items.csv", "id,label", *(f"{name}/{n}.jpg,{n}" for name in PETS for n in range(2)))
    with lock_folder(Path("set/runs/second")):
        assert load_data("set").classes == PETS


@pytest.mark.parametrize("data", ["digits", "set"])
@pytest.mark.parametrize("options", [{"path": "file"}, {"image_root": "."}, {"encoding": "gbk"}, {"label": "kind"}])
def test_options_are_refused_where_they_cannot_apply(data, options):
    pictures("{c}/{n}.jpg")
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        load_data(data, **options)


def test_advice_in_a_command_survives_the_shell(cli):
    picture("set/cat/0.jpg")
    picture("set/cat/0.png")
    cli("run", "--data", "set").refused('--path "*.jpg"')


def test_the_real_photo_sets(shared):
    sets = shared / "photo-sets"
    assert len(load_data(sets / "ants-bees").test) == 153
    assert given(load_data(**advice(sets / "tiles", "several endings")[0])) == 1344
    advice(sets / "solar-cells", "'defects.csv', 'labels.csv'")
    assert load_data(**advice(sets / "solar-cells" / "labels.csv", "Several columns")[1]).classes == ["mono", "poly"]
