import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from cifar_report import InputError, load_data
from cifar_report.datasets.images import read_images
from cifar_report.datasets.preprocessing import Preprocessing

RAMP = np.linspace(0, 1, 32 * 32).reshape(32, 32)
COLOURS = np.dstack([RAMP, RAMP.T, 1 - RAMP])


def save(path, values, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if path.endswith(".png"):
        cv2.imwrite(path, values[..., ::-1] if values.ndim == 3 else values)
    elif options.get("planarconfig") == "separate":
        tifffile.imwrite(path, values.transpose(2, 0, 1), photometric="rgb", **options)
    else:
        tifffile.imwrite(path, values, **{"photometric": "rgb" if values.ndim == 3 else "minisblack"} | options)


@pytest.mark.parametrize(
    ("ending", "values", "kind", "low", "high", "options"),
    [
        ("tif", RAMP, "u2", 0, 4095, {}),
        ("png", RAMP, "u2", 0, 4095, {}),
        ("png", COLOURS, "u2", 0, 4095, {}),
        ("png", COLOURS, "u2", 0, 65535, {}),
        ("tif", COLOURS, "u2", 0, 4095, {"compression": "lzw"}),
        ("tif", COLOURS, "u2", 0, 4095, {"planarconfig": "separate"}),
        ("tif", COLOURS, "u2", 0, 4095, {"planarconfig": "contig", "photometric": "minisblack"}),
        ("tif", RAMP, "u2", 29_000, 31_000, {}),
        ("tif", RAMP, "i2", -1024, 3000, {"byteorder": ">", "compression": "zlib"}),
        ("tif", RAMP, "u4", 0, 4e9, {}),
        ("tif", RAMP, "i4", -1e6, 1e6, {}),
        ("tif", RAMP, "f4", 0, 1, {}),
        ("tif", RAMP, "f2", 0, 255, {}),
        ("tif", COLOURS, "f8", -1e-3, 1e-3, {}),
    ],
)
def test_deep_files_share_one_range(ending, values, kind, low, high, options):
    for name, brightness in (("dark", 0.5), ("light", 1)):
        save(f"set/{name}/0.{ending}", (low + (high - low) * values * brightness).astype(kind), **options)
    data = load_data("set")
    expected = 255 * np.atleast_3d(values)
    assert np.abs(data.images - np.stack([expected / 2, expected])).max() < 3
    assert np.array_equal(read_images(data.originals, 32, data.preprocessing).images, data.images)


def test_the_range_heeds_neither_hot_pixels_nor_gaps_nor_test_images():
    flawed = RAMP.astype("f4")
    flawed[3, :3] = 1e6, np.nan, -3.4e38
    for name in ("a", "b"):
        save(f"set/train/{name}/0.tif", flawed)
        save(f"set/test/{name}/0.tif", flawed * 100)
    assert load_data("set").preprocessing.levels == (0, 1)


@pytest.mark.parametrize(("shades", "background"), [((255, 255), 0), ((0, 255), 128), ((0, 90), 255)])
def test_shapes_on_transparency_stay_visible(shades, background):
    for number, shade in enumerate(shades):
        pixels = np.full((32, 32, 4), (shade, shade, shade, 0), np.uint8)
        pixels[8 : 16 + number, 8:24, 3] = 255
        Path(f"set/{number}").mkdir(parents=True)
        Image.fromarray(pixels).save(f"set/{number}/0.png")
    data = load_data("set")
    assert data.preprocessing.background == background and data.digests[0] != data.digests[1]
    assert data.images[:, 0, 0, 0].tolist() == [background] * 2 and tuple(data.images[:, 9, 9, 0]) == shades


def test_blank_images_are_named(capsys):
    save("set/a/0.png", (RAMP * 255).astype("u1"))
    save("set/b/0.png", np.full((9, 9), 7, "u1"))
    assert load_data("set").blank == ["b/0.png"] and "'b/0.png'" in capsys.readouterr().err


def test_a_digest_knows_the_shape_but_not_the_range_or_background():
    save("deep.tif", (RAMP * 4095).astype("u2"))
    Image.fromarray((np.dstack([COLOURS, RAMP]) * 255).astype("u1")).save("clear.png")
    for name, shape in (("square.png", (32, 32)), ("wide.png", (16, 64)), ("tall.png", (64, 16))):
        save(name, (RAMP * 255).astype("u1").reshape(shape))
    files = ["deep.tif", "clear.png", "square.png", "wide.png", "tall.png"]
    plain, other = (
        read_images(files, 32, each).digests for each in (Preprocessing(), Preprocessing("whole", (0, 9), 0))
    )
    assert np.array_equal(plain, other) and len(set(plain)) == 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_tiff_is_turned_as_pillow_turns_a_plain_one(orientation):
    for name, kind in (("plain.tif", "u1"), ("deep.tif", "u2")):
        save(name, (COLOURS * 255).astype(kind), extratags=[(274, "H", 1, orientation)])
    plain, deep = read_images(["plain.tif", "deep.tif"], 32, Preprocessing(levels=(0, 255))).images
    assert np.array_equal(plain, deep)


def test_without_levels_deep_files_read_as_old_runs_expect():
    save("colour.png", (COLOURS * 65535).astype("u2"))
    save("float.tif", (RAMP * 300 - 20).astype("f4"))
    for name in ("colour.png", "float.tif"):
        with Image.open(name) as image:
            assert np.array_equal(read_images([name], 32, Preprocessing("crop")).images[0], image.convert("RGB"))


@pytest.mark.parametrize(
    ("options", "size", "is_read"),
    [
        ({}, (16320, 12240), True),
        ({"format": "MPO", "save_all": True, "append_images": [Image.new("L", (8, 8))]}, (16320, 12240), True),
        ({"progressive": True}, (16320, 12240), False),
        ({}, (60_000, 60_000), False),
    ],
)
def test_the_limit_on_a_jpeg_is_on_what_is_decoded(options, size, is_read):
    Image.new("L", (64, 64), 128).save("photo.jpg", **options)
    content = Path("photo.jpg").read_bytes()  # a decoder fills what the data lacks with gray
    Path("photo.jpg").write_bytes(
        content.replace(struct.pack(">BHH", 8, 64, 64), struct.pack(">BHH", 8, *size[::-1]), 1)
    )
    decoded = read_images(["photo.jpg"], 224, Preprocessing())
    if is_read:
        assert (decoded.problems, decoded.sides[0], decoded.images.min()) == ({}, 12240, 128)
    else:
        assert "megapixels" in decoded.problems[0]


def arrays(y_train, y_test, classes):
    images = np.random.default_rng(0).integers(0, 256, (8, 8, 8), np.uint8)
    return load_data(((images[: len(y_train)], y_train), (images[-len(y_test) :], y_test)), classes=classes)


@pytest.mark.parametrize(
    ("y_train", "y_test", "classes", "expected"),
    [
        ([1, 2, 3], [1, 2], ["a", "b", "c"], ["a", "b"]),
        ([0, 1, 2], [1, 2], ["a", "b", "c"], ["b", "c"]),
        ([0, 1, 2], [1, 2], ["1", "2", "3"], ["2", "3"]),
        ([1, 2, 3], [1, 2], ["1", "2", "3"], ["1", "2"]),
        ([10, 20], [20], [20, 10], ["20"]),
        ([1, 2, 3], np.eye(3)[[1, 2]], None, ["2", "3"]),
        (np.eye(3), np.eye(3)[[0]], [2, 1, 0], ["2"]),
        (["0", "1", "2"], ["0"], [2, 1, 0], ["0"]),
    ],
)
def test_whole_numbers_are_read_one_way_in_all_splits(y_train, y_test, classes, expected):
    data = arrays(y_train, y_test, classes)
    assert [data.classes[label] for label in data.test.labels] == expected


@pytest.mark.parametrize(
    ("y_train", "y_test", "classes", "message"),
    [
        ([0, 1, 2], [0], [2, 1, 0], "names or positions from 0"),
        ([1, 2], [1], ["a", "b", "c"], "positions from 0 or positions from 1"),
        ([0, 1, 2], [1, 3], ["a", "b", "c"], "neither names"),
    ],
)
def test_whole_numbers_with_two_readings_or_none_are_refused(y_train, y_test, classes, message):
    with pytest.raises(InputError, match=message):
        arrays(y_train, y_test, classes)


@pytest.mark.parametrize(("kind", "low", "high"), [("u2", 0, 4095), ("i2", -1024, 32_000), ("f4", -1, 1)])
def test_the_advice_for_arrays_out_of_range_works(kind, low, high):
    x = np.stack([low + (high - low) * RAMP] * 2).astype(kind)
    with pytest.raises(InputError, match="Scale all images alike") as refusal:
        load_data((x, [0, 1]))
    scaled = eval(str(refusal.value).rpartition(": ")[2], {"x": x})
    assert np.abs(load_data((scaled, [0, 1])).images[0, ..., 0] - 255 * RAMP).max() < 1
