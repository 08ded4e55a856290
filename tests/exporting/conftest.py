from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import cifar_report
from cifar_report import Recipe, Stack
from tests.made_up import shapes

AWKWARD_CLASSES = ["007", '猫 "x"\'); </script>']


@pytest.fixture(scope="session")
def two_runs(tmp_path_factory, own_environment):
    """They differ in size, fit, colour, threshold and the order of their classes."""
    folder = tmp_path_factory.mktemp("runs")
    images, labels = shapes(120)
    labels = (labels == 1).astype(int)
    recipe = Recipe("tiny", Stack("C8 P"), mirror_averaging=True, shift_averaging=True)
    common = {"recipe": recipe, "epochs": 2, "flip": True, "positive": "007", "verbose": False}

    def data(y):
        return (images[:90], y[:90]), (images[90:], y[90:])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cifar_report.report.run_page.render_report", lambda run: {"report.html": b"left out"})
        first = {"classes": AWKWARD_CLASSES, "grayscale": True, "image_size": 16, "threshold": 0.66}
        second = {"classes": AWKWARD_CLASSES[::-1], "fit": "crop", "image_size": 12}
        return (
            cifar_report.run(data(labels), out=folder / "gray", **first, **common),
            cifar_report.run(data(1 - labels), out=folder / "colour", **second, **common),
        )


@pytest.fixture(scope="session", params=["litert", "onnx"])
def file_format(request):
    if request.param == "onnx":
        pytest.importorskip("tf2onnx", reason="needs the onnx extra")
    return request.param


@pytest.fixture(scope="session")
def exported(two_runs, file_format, tmp_path_factory):
    return cifar_report.export(two_runs[0], format=file_format, out=tmp_path_factory.mktemp("export"), verbose=False)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Files of many kinds, sizes and orientations."""
    folder = tmp_path_factory.mktemp("photos")
    random = np.random.default_rng(0)
    picture = Image.fromarray(shapes(1, 200)[0][0]).resize((301, 170))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        picture.save(folder / f"turned-{orientation}.jpg", exif=exif)
    picture.save(folder / "turned.png", exif=exif)
    for side in (7, 16, 23, 24, 63, 64):
        picture.resize((side, side + 1)).save(folder / f"side-{side}.jpg")
    for mode, suffix in [("CMYK", "jpg"), ("L", "jpg"), ("1", "png"), ("P", "gif"), ("RGB", "tif"), ("RGB", "bmp")]:
        picture.convert(mode).save(folder / f"{mode}.{suffix}")
    picture.convert("P").save(folder / "palette.png", transparency=0)
    picture.putalpha(Image.fromarray(random.integers(0, 256, (170, 301), np.uint8)))
    picture.save(folder / "été 猫.png")
    picture.save(folder / "clear.webp")
    deep = random.integers(0, 4096, (40, 50), np.uint16)
    Image.fromarray(deep).save(folder / "deep.png", transparency=int(deep[0, 0]))
    Image.fromarray(deep).save(folder / "deep.tif")
    Image.fromarray(deep.astype(np.float32) / 7).save(folder / "float.tif")
    colours = random.integers(0, 4096, (40, 50, 3), np.uint16)
    for suffix in (".png", ".tif"):
        Path(folder, f"deep-colour{suffix}").write_bytes(cv2.imencode(suffix, colours)[1])
    return sorted(folder.iterdir())
