import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cifar_report
from cifar_report.privacy import public_ids, public_path
from tests.made_up import class_folders, evaluated, predictions_table

LOCATIONS = [
    "/home/alice/a/{}.jpg",
    "/home/alice/{}",
    "/Users/alice/Pictures/scan {}",
    "/mnt/c/Users/alice/{}.png",
    "/media/alice/stick/{}.jpg",
    "/scratch/alice/set/{}.jpg",
    "C:\\Users\\alice\\Desktop\\{}.jpg",
    "\\\\server\\share\\alice\\{}.jpg",
    "file:///home/alice/my%20photos/{}.jpg",
    "file:///C:/Users/alice/{}",
    "~alice/{}.jpg",
    "../../home/alice/{}.jpg",
]


def holds(folder, text):
    return [file.name for file in Path(folder).rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.mark.parametrize("form", LOCATIONS)
@pytest.mark.parametrize("beside", [[], ["/mnt/d/2.jpg"], ["/home/bob/1.jpg", "plain"]])
def test_no_form_of_path_names_its_user(form, beside):
    public = public_ids([form.format(1), form.format(2), *beside])
    assert len(set(public)) == len(public) and "alice" not in str(public) and "bob" not in str(public)


@given(st.lists(st.tuples(st.sampled_from([*LOCATIONS, "{}.jpg", "a/{}.jpg"]), st.integers(1, 2)), unique=True))
def test_ids_stay_distinct_whatever_their_order(parts):
    ids = [form.format(number) for form, number in parts]
    public = public_ids(ids)
    assert len(set(public)) == len(ids) and public_ids(ids[::-1]) == public[::-1]


def test_a_home_folder_is_not_named():
    assert public_path(Path.home()) == "~"


def test_ids_and_other_columns_from_two_roots():
    table = predictions_table(40)
    table["id"] = [("/home/alice/a/{}.jpg" if row % 2 else "/mnt/d/{}.jpg").format(row) for row in range(40)]
    evaluated("run", table.assign(mask="file:///home/alice/masks/" + table.index.astype(str)))
    assert holds("run", "alice") == [] and "predictions.csv" in holds("run", "39.jpg")


def test_the_files_of_predict(digits_run, tmp_path):
    photos = [tmp_path / "home" / "alice" / "1.png", tmp_path / "elsewhere" / "2.png"]
    for photo in photos:
        photo.parent.mkdir(parents=True)
        Image.fromarray(digits_run.images.test[0]).save(photo)
    table = cifar_report.predict(digits_run, [*photos, photos[0].with_name("absent.png")], out="answers")
    assert table["id"][0] == str(photos[0]) and holds("answers", "alice") == [] and holds("answers", "2.png")


def test_resuming_a_finished_run_with_no_images(digits_run, cli):
    shutil.copytree(digits_run.path, "run")
    assert holds("run", "data:image")
    assert cli("run", "--resume", "--out", "run", "--no-images").status == 0
    assert holds("run", "data:image") == [] and not Path("run/images.npz").exists()


def test_repeating_a_sweep_with_no_images(no_report):
    class_folders("photos")
    options = {"seeds": 2, "data": "photos", "epochs": 1, "out": "sweep"}
    cifar_report.sweep(["mlp"], **options)
    assert len(list(Path("sweep").rglob("images.npz"))) == 2
    cifar_report.sweep(["mlp"], **options, images=False)
    assert list(Path("sweep").rglob("images.npz")) == [] and holds("sweep", "data:image") == []
