import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cifar_report import InputError, load_data
from cifar_report.datasets.images import read_images
from cifar_report.datasets.preprocessing import Preprocessing
from tests.made_up import SHAPES, class_folders, shapes


def counts(data):
    return {name: np.bincount(data.labels[rows], minlength=3).tolist() for name, rows in data.hold_out.splits.items()}


def test_class_folders_are_split_by_class_and_clutter_is_ignored(capsys):
    class_folders("photos")
    for clutter in (".DS_Store", "disc/Thumbs.db", "disc/._0.png", "__MACOSX/disc/0.png", "ring/notes.txt"):
        Path("photos", clutter).parent.mkdir(parents=True, exist_ok=True)
        Path("photos", clutter).write_bytes(b"clutter")
    Path("photos/ring/cut.JPG").write_bytes(b"\xff\xd8\xff")
    data = load_data("photos")
    assert (data.classes, counts(data)) == (SHAPES, {"train": [8] * 3, "test": [2] * 3})
    assert [name for name, _ in data.broken] == ["ring/cut.JPG"]
    assert "ring/cut.JPG" in capsys.readouterr().err


def test_given_splits_match_classes_by_name():
    for seed, split in enumerate(("Train", "valid", "test")):
        class_folders(Path("photos", split), 9, seed=seed)
    shutil.rmtree("photos/test/disc")
    data = load_data("photos")
    assert counts(data) == {"train": [3, 3, 3], "validation": [3, 3, 3], "test": [0, 3, 3]}
    Path("photos/test/ring").rename("photos/test/hoop")
    with pytest.raises(InputError, match="'hoop'"):
        load_data("photos")


def test_a_class_may_be_called_train():
    class_folders("photos")
    Path("photos/disc").rename("photos/train")
    assert load_data("photos").classes == ["ring", "square", "train"]


def test_the_splits_do_not_depend_on_the_image_size():
    class_folders("photos", size=80)
    small, large = load_data("photos"), load_data("photos", image_size=64)
    assert large.test.images.shape[1:] == (64, 64, 3) and list(large.test.ids) == list(small.test.ids)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{path},{label}"),
        ("Label\tFile Name\n", "{label}\t{path}"),
        ("My photos\n\nid;path;label\n", "7;{path};{label}\n"),
        ("@FILE\tFILE\n", "{path}\t{label}.txt"),
    ],
)
def test_manifests(header, row):
    paths = class_folders("photos")
    for name in SHAPES:
        Path(f"{name}.txt").write_text(name + "\n", "utf-8")
    Path("list.csv").write_text(header + "\n".join(row.format(path=p, label=p.parent.name) for p in paths), "utf-8")
    data, expected = load_data("list.csv"), load_data("photos")
    assert data.classes == SHAPES and sorted(map(bytes, data.test.images)) == sorted(map(bytes, expected.test.images))


def test_a_folder_of_manifests_with_absolute_paths_names_no_user():
    paths = [path.resolve() for path in class_folders("set/photos")]
    for name, part in (("train-index.csv", paths[:21]), ("test-index.csv", paths[21:])):
        Path("set", name).write_text("\n".join(f"{path},{path.parent.name}" for path in part), "utf-8")
    assert list(load_data("set").test.ids[:2]) == ["disc/21.png", "ring/22.png"]


@pytest.mark.parametrize(
    "form", [lambda x: x, lambda x: x / 255, lambda x: x.astype(int), lambda x: x.transpose(0, 3, 1, 2)]
)
def test_npz_in_each_usual_form(form):
    x, y = shapes(12)
    np.savez("set.npz", x_train=form(x), y_train=y[:, None], x_test=form(x[:3]), y_test=np.eye(3)[y[:3]])
    data = load_data("set.npz")
    assert np.array_equal(data.train.images, x) and data.test.labels.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x_train": np.array([{}], object)}, "pickles"),
        ({"x_train": shapes(12)[0] - 100.0}, "0 to 255"),
        ({"y_train": np.arange(5) % 3}, "5 labels"),
        ({"x_test": shapes(3)[0]}, "y_test"),
        ({"y_train": np.zeros(12)}, "two classes"),
    ],
)
def test_bad_npz(change, message):
    np.savez("set.npz", **dict(zip(("x_train", "y_train"), shapes(12), strict=True)) | change)
    with pytest.raises(InputError, match=message):
        load_data("set.npz")


def read_one(path, size=32):
    decoded = read_images([path], size, Preprocessing())
    assert decoded.problems == {}
    return decoded.images[0].astype(int)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("猫 é.webp", Image.new("RGB", (40, 50), (200, 30, 60)), (200, 30, 60)),
        ("cmyk.jpg", Image.new("CMYK", (40, 40), (0, 255, 255, 0)), (255, 0, 0)),
        ("clear.png", Image.new("RGBA", (40, 40), (0, 0, 0, 0)), (255, 255, 255)),
        ("half.png", Image.new("LA", (40, 40), (0, 128)), (127, 127, 127)),
        ("deep.png", Image.fromarray(np.full((40, 40), 0x4000, np.uint16)), (64, 64, 64)),
        ("palette.gif", Image.new("RGB", (40, 40), (0, 102, 204)).quantize(), (0, 102, 204)),
    ],
)
def test_every_kind_of_image_comes_out_as_it_looks(name, image, expected):
    image.save(name)
    assert np.abs(read_one(name) - expected).max() <= 3


def test_exif_rotation():
    upright = shapes(1)[0][0]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save("turned.png", exif=exif)
    assert np.array_equal(read_one("turned.png"), upright)


def test_real_photos_in_every_orientation(shared):
    upright, *others = (read_one(path) for path in sorted((shared / "photos" / "exif").glob("*.jpg")))
    assert len(others) == 7 and max(np.abs(other - upright).mean() for other in others) < 3


def test_png_suite_equals_opencv(shared):
    import cv2

    for path in sorted((shared / "photos" / "pngsuite").glob("*.png")):
        theirs = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        theirs = theirs / np.iinfo(theirs.dtype).max
        if path.name.startswith(("tbbn0g", "tbwn0g")):  # OpenCV ignores a transparent gray; the corners have it
            assert read_one(path)[0, 0].tolist() == [255] * 3, path.name
        else:
            colour = theirs[..., None] if theirs.ndim == 2 else theirs[..., 2::-1]
            alpha = theirs[..., 3:] if theirs.shape[2:] == (4,) else 1
            assert np.abs(read_one(path) - 255 * (colour * alpha + 1 - alpha)).max() < 2.5, path.name


@pytest.mark.parametrize("side", [11_500, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(side):
    Image.new("1", (1, 1)).save("huge.png")
    content = bytearray(Path("huge.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("huge.png").write_bytes(content)
    assert "megapixels" in read_images(["huge.png"], 32, Preprocessing()).problems[0]
