"""Classifies images with the model in this folder. Written by cifar-report.

    pip install numpy "pillow>=11.3" opencv-python-headless
    pip install ai-edge-litert    (for model.tflite; for model.onnx: pip install onnxruntime)
    python classify.py IMAGE...

Each line of output has a file, its class and that class's probability, with tabs between them.
export.json describes the model, and how an image becomes its input.
"""

import io
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

# Pillow's other formats include EPS, which it hands to Ghostscript to run.
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM"]
with suppress(ImportError):  # only HEIC photos need it
    import pillow_heif

    pillow_heif.register_heif_opener()
    FORMATS.append("HEIF")

Array = NDArray[Any]


class ExportedModel:
    """The model in a folder. `about` is the content of its export.json."""

    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        self.about = json.loads(Path(folder, "export.json").read_bytes())
        content = Path(folder, self.about["model"]).read_bytes()
        if self.about["format"] == "litert":
            from ai_edge_litert.interpreter import Interpreter

            self.runtime = Interpreter(model_content=content).get_signature_runner()
        else:
            import onnxruntime

            self.runtime = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])

    def prepare(self, image: str | Path | Array) -> dict[str, Array]:
        """The model's inputs for a file, or for bytes of shape (height, width, 3)."""
        inputs = {}
        for name, settings in self.about["inputs"].items():
            pixels = image if isinstance(image, np.ndarray) else read_pixels(image, settings)
            inputs[name] = resize(pixels, settings["size"], settings["fit"])
        return inputs

    def classify(self, prepared: list[dict[str, Array]]) -> tuple[Array, Array]:
        """For any number of prepared images, each one's position in about["classes"], and all probabilities."""
        batch = {name: np.array([each[name] for each in prepared], np.float32) for name in self.about["inputs"]}
        if self.about["format"] == "litert":
            outputs = self.runtime(**batch)
        else:
            names = list(self.about["outputs"])
            outputs = dict(zip(names, self.runtime.run(names, batch), strict=True))
        return decide(outputs, self.about), outputs["probabilities"]


def read_pixels(path: str | Path, settings: dict[str, Any]) -> Array:
    """A file as upright, opaque, 8-bit RGB."""
    with Image.open(path, formats=FORMATS) as file:
        file.draft("RGB", (settings["size"], settings["size"]))
        may_have_deep_colour = file.format in ("PNG", "TIFF") and file.mode.startswith("RGB")
        ImageOps.exif_transpose(file, in_place=True)
        if file.mode.startswith(("I", "F")):  # gray, with over 8 bits
            values = np.asarray(file)
            image = Image.fromarray(to_bytes(values, settings["levels"])).convert("RGBA")
            if "transparency" in file.info:
                image.putalpha(Image.fromarray(values != file.info["transparency"]))
        else:
            image = file.convert("RGBA")
    if may_have_deep_colour and settings["levels"]:  # Pillow has kept only the upper 8 bits
        colours = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if colours is not None and colours.dtype != np.uint8:
            rgb = to_bytes(colours[..., ::-1], settings["levels"])
            image = Image.fromarray(np.dstack([rgb, np.asarray(image.getchannel("A"))]))
    background = Image.new("RGBA", image.size, (settings["background"],) * 3)
    return np.asarray(Image.alpha_composite(background, image).convert("RGB"))


def to_bytes(values: Array, levels: list[float] | None) -> Array:
    if levels:
        black, white = levels
        precision = np.float32 if values.itemsize <= 2 else np.float64
        values = np.rint(np.subtract(values, black, dtype=precision) * (255 / (white - black)))
    elif values.dtype.kind != "f":
        values = values >> 8
    return np.clip(np.nan_to_num(values), 0, 255).astype(np.uint8)


def resize(pixels: Array, size: int, fit: str) -> Array:
    if fit == "crop":
        side = min(pixels.shape[:2])
        top = (pixels.shape[0] - side) // 2
        left = (pixels.shape[1] - side) // 2
        pixels = pixels[top : top + side, left : left + side]
    method = cv2.INTER_AREA if max(pixels.shape[:2]) >= 1.5 * size else cv2.INTER_CUBIC
    return cv2.resize(pixels, (size, size), interpolation=method)


def decide(outputs: dict[str, Array], about: dict[str, Any]) -> Array:
    probabilities = outputs["probabilities"]
    if "votes" in outputs:
        has_most_votes = outputs["votes"] == outputs["votes"].max(axis=1, keepdims=True)
        return np.where(has_most_votes, probabilities, -1).argmax(axis=1)
    if about["threshold"] is None:
        return probabilities.argmax(axis=1)
    positive = about["classes"].index(about["positive"])
    return np.where(probabilities[:, positive] >= np.float32(about["threshold"]), positive, 1 - positive)


def main(paths: list[str]) -> int:
    if not paths:
        print("Usage: python classify.py IMAGE...", file=sys.stderr)
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, redirected output may lack some letters
        sys.stdout.reconfigure(errors="backslashreplace")
    model = ExportedModel()
    status = 0
    for path in paths:
        try:
            prepared = model.prepare(path)
        except Exception as error:  # each decoder fails in its own way
            print(f"Cannot read {path}: {error}", file=sys.stderr)
            status = 2
            continue
        answers, probabilities = model.classify([prepared])
        answer = answers[0]
        print(path, model.about["classes"][answer], f"{probabilities[0, answer]:.6f}", sep="\t")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
