import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from cifar_report import load_data
from cifar_report.datasets.images import read_images
from tests.datasets.made_up_files import PETS, advice, given, pictures, write

LABELS = PETS * 2


def manifest(path, header, row):
    """Image n is of the class LABELS[n]."""
    lines = []
    for number, name in enumerate(LABELS):
        hot = ",".join(str(int(name == each)) for each in PETS)
        lines.append(row.format(n=number, c=name, k=number % 3, hot=hot, odd=number % 2, here=Path.cwd().as_posix()))
    write(Path("set", path), *([header] if header else []), *lines)


def assert_reads(data, template):
    files = [Path("set", template.format(n=number, c=name)) for number, name in enumerate(LABELS)]
    training = (data.items["split"] == "train") | data.items["split"].isna()
    assert data.items["label"][training].tolist() == LABELS
    assert np.array_equal(data.images[training], read_images(files, 32, data.preprocessing).images)


@pytest.mark.parametrize("source", ["file", "folder", "zip"])
@pytest.mark.parametrize(
    ("files", "table", "header", "row"),
    [
        (["train/{n}.png", "test/{n}.png"], "trainLabels.csv", "id,label", "{n},{c}"),
        (["train_images/{n}.jpg"], "train.csv", "image_id,label", "{n}.jpg,{c}"),
        (["IMG_{n}.jpg"], "truth.csv", "image,bird,cat,dog", "IMG_{n},{hot}"),
        (["a/x{n}.JPG"], "all.csv", "", "x{n},{c}"),
        (["a/{n}.jpg"], "train.txt", "", "a/{n}.jpg   {c}  "),
        (["a/{n}.jpg"], "index.csv", ",photo,breed", "{n},a\\{n}.jpg,{c}"),
        (["a/{n}.jpg"], "metadata.csv", "file_name,class_id,class_name", "a/{n}.jpg,{k},{c}"),
        (["a/{n}.jpg"], "labels.csv", "path,label", "/content/drive/a/{n}.jpg,{c}"),
        (["a/{n}.jpg", "m/{n}.png"], "labels.csv", "mask,image,label", "m/{n}.png,a/{n}.jpg,{c}"),
        (["{c}/{n}.jpg"], "train.txt", "", "{c}/{n}"),
        (["{c}/{n}.jpg"], "train.csv", "name,label", "{n}.jpg,{c}"),
        (["a/{n}.jpg"], "meta/train.csv", "path,label", "a/{n}.jpg,{c}"),
    ],
)
def test_each_row_finds_its_image(files, table, header, row, source):
    pictures(*files, count=6)
    manifest(table, header, row)
    sources = {"file": Path("set", table), "folder": "set", "zip": shutil.make_archive("packed", "zip", ".", "set")}
    assert_reads(load_data(sources[source]), files[0])


def test_a_manifest_in_each_splits_folder():
    for split in ("train", "valid", "test"):
        pictures(split + "/{n}.jpg", count=6)
        manifest(f"{split}/_classes.csv", "filename, bird, cat, dog, Unlabeled", "{n}.jpg, {hot}, 0")
    data = load_data("set")
    assert_reads(data, "train/{n}.jpg")
    assert (data.classes, data.validation.ids[0], data.test.ids[0]) == (PETS, "valid/0.jpg", "test/0.jpg")
    assert given(load_data("set/train/_classes.csv")) == 6


def test_splits_that_share_their_names_get_their_own_files_and_ids():
    pictures("train/{n}.png", "test/{n}.png", count=6)
    manifest("train.csv", "id,label", "{n},{c}")
    manifest("test.csv", "id,label", "{n},{c}")
    Path("set/test/0.png").unlink()
    data = load_data("set")
    assert data.items["id"].is_unique and data.broken == [("0", "no such file")]
    assert [Path(file).parent.name for file in data.originals] == ["train"] * 6 + ["test"] * 5


def test_a_test_table_without_labels_is_left_out():
    pictures("train/{n}.png", "test/t{n}.png", count=6)
    manifest("train.csv", "id,sex,diagnosis", "{n},f,{c}")
    manifest("test.csv", "id,sex", "t{n},f")
    manifest("sample_submission.csv", "id,diagnosis", "t{n},cat")
    data = load_data(**advice("set", "Several columns")[1])
    assert (data.classes, given(data)) == (PETS, 6)
    assert "Left out 6 images that no manifest labels, in 'test'." in data.notes


def test_class_folders_for_training_and_a_table_for_validation():
    pictures("train/{c}/{n}.jpg", "val/images/v{n}.jpg", count=6)
    manifest("val/val_annotations.txt", "", "v{n}.jpg\t{c}\t{odd}\t63")
    assert load_data("set").test.labels.tolist() == [0, 1, 2] * 2


def test_bare_lists_split_class_folders():
    pictures("images/{c}/{c}{n}.jpg", count=6)
    manifest("train_list.txt", "", "{c}{n}.jpg")
    write("set/test_list.txt", "cat0.jpg", "dog0.jpg")
    assert load_data("set").test.labels.tolist() == [1, 2]


def test_json_lines():
    pictures("train/{n}.png", count=6)
    write(
        "set/train/metadata.jsonl", *(json.dumps({"file_name": f"{n}.png", "label": c}) for n, c in enumerate(LABELS))
    )
    assert_reads(load_data("set"), "train/{n}.png")


@pytest.mark.parametrize(
    ("name", "cells", "split"),
    [
        ("is_valid", ("False", "True"), "validation"),
        ("is_train", "10", "test"),
        ("Usage", ("Training", "PublicTest"), "test"),
    ],
)
def test_a_column_gives_the_split_and_the_others_are_kept(name, cells, split):
    pictures("{n}.png", count=6)
    write("set/a.csv", f"path,label,{name},site", *(f"{n}.png,{c},{cells[n > 3]},s{n}" for n, c in enumerate(LABELS)))
    data = load_data("set/a.csv")
    assert given(data) == {"train": 4, split: 2} and data.test.ids.tolist() == ["4.png", "5.png"]
    assert data.items.columns.tolist() == ["id", "label", "split", "site"] and data.items["site"][5] == "s5"


def test_columns_without_a_header_are_chosen_by_number():
    pictures("a/{n}.png", count=6)
    manifest("labels.csv", "", "a/{n}.png  {odd}.0     {c}")
    answers = advice("set/labels.csv", "Several columns")
    assert [load_data(**options).classes for options in answers] == [["0", "1"], PETS]


def test_several_ones_in_a_row():
    pictures("{n}.png", count=6)
    manifest("a.csv", "path,blurred,bird,cat,dog", "{n}.png,{odd},{hot}")
    (options,) = advice("set/a.csv", "row 2 .* marks 'blurred', 'cat'")
    assert load_data(**options).classes == ["0", "1"]
    assert_reads(load_data("set/a.csv", label="bird,cat,dog"), "{n}.png")


@pytest.mark.parametrize(
    ("files", "match"), [(["a/{n}.jpg", "b/{n}.jpg"], "in both 'a' and 'b'"), (["{n}.jpg", "{n}.png"], "could mean")]
)
def test_a_name_that_fits_two_files_is_a_question(files, match):
    pictures(*files, count=6)
    manifest("labels.csv", "id,label", "{n},{c}")
    for options, template in zip(advice("set", match)[:2], files, strict=True):
        assert_reads(load_data(**options), template)


def test_images_elsewhere():
    pictures("far/away/{n}.jpg", count=6)
    manifest("tables/list.csv", "id,label", "{n},{c}")
    advice("set/tables/list.csv", "image_root=")
    for root in ("set/far", shutil.make_archive("far", "zip", "set/far")):
        assert_reads(load_data("set/tables/list.csv", image_root=root), "far/away/{n}.jpg")


def test_several_manifests_are_a_question():
    pictures("a/{n}.jpg", count=6)
    manifest("defects.csv", "path,label", "a/{n}.jpg,{c}")
    manifest("labels.csv", "path,label", "a/{n}.jpg,{odd}")
    (options,) = advice("set", "several manifests: 'defects.csv', 'labels.csv'")
    assert load_data(**options).classes == PETS


def test_a_table_beside_class_folders():
    pictures("{c}/{n}.jpg", count=4)
    write("set/blurred.csv", "path,why", "cat/0.jpg,dark", "dog/0.jpg,shaken")
    assert given(load_data("set")) == 12
    manifest("authors.csv", "path,author", "{c}/{odd}.jpg,a{odd}")
    assert [load_data(**options).classes for options in advice("set", "different classes")] == [["a0", "a1"], PETS]


def test_the_encoding_of_a_manifest():
    pictures("{n}.jpg", count=4)
    write(
        "set/a.csv", "path,label", *(f"{n}.jpg,{c}" for n, c in enumerate(["кошка", "собака"] * 2)), encoding="koi8-r"
    )
    assert load_data("set", encoding="koi8-r").classes == ["кошка", "собака"]
    assert any("is not UTF-8" in note for note in load_data("set").notes)
