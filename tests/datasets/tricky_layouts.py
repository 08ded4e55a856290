"""Small copies of layouts from public projects. Each docstring has the command, and what is right."""

import shutil
import zipfile

import numpy as np
from PIL import Image

CASES = {}
CLASSES = ["bird", "cat", "dog"]


def case(function):
    CASES[function.__name__] = function
    return function


def random_for(path):
    return np.random.default_rng(list(path.as_posix().encode()))


def picture(path, kind=0):
    rng = random_for(path)
    pixels = rng.integers(0, 120, (40, 40, 3), dtype=np.uint8)
    pixels[..., kind % 3] += 120
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def class_folders(root, count=6, classes=CLASSES):
    for kind, name in enumerate(classes):
        for index in range(count):
            picture(root / name / f"{name}_{index}.jpg", kind)


def flat(root, name, count=18):
    """Images in one folder; gives (file name, class number) for each."""
    items = [(name.format(index), index % 3) for index in range(1, count + 1)]
    for file, kind in items:
        picture(root / file, kind)
    return items


def table(path, header, rows, separator=","):
    lines = ([header] if header else []) + [separator.join(map(str, row)) for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


@case
def splits_with_longer_names(root):
    """run --data .: the classes bird, cat and dog, with the given splits."""
    class_folders(root / "training_set")
    class_folders(root / "test_set", 3)


@case
def doubled_splits(root):
    """run --data .: three classes; train.zip and test.zip were each unpacked into a folder."""
    class_folders(root / "train" / "train")
    class_folders(root / "test" / "test", 3)


@case
def twelve_bit_tiff(root):
    """run --data .: usable contrast, or a warning."""
    rng = random_for(root)
    for kind, name in enumerate(["clear", "lesion"]):
        (root / name).mkdir()
        for index in range(8):
            Image.fromarray(rng.integers(0, 2048 * (kind + 1), (40, 40), dtype=np.uint16)).save(
                root / name / f"{index}.tif"
            )


@case
def float_tiff(root):
    """run --data .: 0 to 1 scaled to 0 to 255, as for arrays, or a message about float pixels."""
    rng = random_for(root)
    for kind, name in enumerate(["clear", "lesion"]):
        (root / name).mkdir()
        for index in range(8):
            Image.fromarray(rng.random((40, 40), dtype=np.float32) * (kind + 1) / 2).save(root / name / f"{index}.tif")


@case
def kaggle_ids(root):
    """run --data . (or trainLabels.csv): three classes."""
    items = flat(root / "train", "{}.png")
    flat(root / "test", "{}.png", 6)
    table(root / "trainLabels.csv", "id,label", [(file[:-4], CLASSES[kind]) for file, kind in items])


@case
def bare_names_beside_folder(root):
    """run --data .: three classes."""
    items = flat(root / "train_images", "{}.jpg")
    table(root / "train.csv", "image_id,label", items)


@case
def roboflow_one_hot(root):
    """run --data . (or train/_classes.csv): three classes."""
    for split in ("train", "valid", "test"):
        rows = [(file, *np.eye(3, dtype=int)[kind]) for file, kind in flat(root / split, "a{}_jpg.rf.0f.jpg")]
        table(root / split / "_classes.csv", "filename, bird, cat, dog", rows, ", ")


@case
def one_hot_truth(root):
    """run --data truth.csv: three classes."""
    truth = np.arange(30) % 3
    for index, kind in enumerate(truth):
        picture(root / f"IMG_{index}.jpg", kind)
    table(root / "truth.csv", "image,bird,cat,dog", [(f"IMG_{i}", *np.eye(3)[k]) for i, k in enumerate(truth)])


@case
def caffe_trailing_spaces(root):
    """run --data train.txt: three classes."""
    items = flat(root, "image_{}.jpg")
    (root / "train.txt").write_text(
        "".join(f"{f} {k}{' ' * (2 if i == 1 else 1)}\n" for i, (f, k) in enumerate(items)), encoding="utf-8"
    )


@case
def zipped(root):
    """run --data archive.zip: three classes, or advice to unpack it."""
    class_folders(root / "photos")
    with zipfile.ZipFile(root / "archive.zip", "w") as archive:
        for file in sorted((root / "photos").rglob("*.jpg")):
            archive.write(file, file.relative_to(root))


@case
def class_of_other_files(root):
    """run --data .: an error that dog/ gave no image."""
    class_folders(root, classes=CLASSES[:2])
    (root / "dog").mkdir()
    for index in range(6):
        (root / "dog" / f"{index}.dcm").write_bytes(bytes(128) + b"DICM")


@case
def class_in_file_name(root):
    """run --data .: a refusal, or the classes cat and dog; not test1 and train."""
    for kind, name in enumerate(["cat", "dog"]):
        for index in range(6):
            picture(root / "train" / f"{name}.{index}.jpg", kind)
    flat(root / "test1", "{}.jpg", 5)


@case
def white_on_transparent(root):
    """run --data .: the shapes stay visible."""
    for kind, name in enumerate(["bar", "post"]):
        (root / name).mkdir()
        for index in range(8):
            pixels = np.full((40, 40, 4), (255, 255, 255, 0), np.uint8)
            pixels[8 + index : 14 + index, 5:35, 3] = 255
            Image.fromarray(pixels.swapaxes(0, 1) if kind else pixels).save(root / name / f"{index}.png")


@case
def validation_equals_test(root):
    """run --data .: the test images steer neither stopping nor calibration."""
    class_folders(root / "train", 12)
    class_folders(root / "val")
    shutil.copytree(root / "val", root / "test")
