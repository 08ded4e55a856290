"""export.json: all that someone needs to use the model, in any language."""

from typing import Any, NamedTuple

from cifar_report import __version__
from cifar_report.datasets.preprocessing import Preprocessing
from cifar_report.exporting.formats import FORMATS

FORMAT_VERSION = 1


class Input(NamedTuple):
    size: int
    preprocessing: Preprocessing


def name_inputs(inputs: list[Input]) -> dict[Input, str]:
    """Members of an ensemble share an input if they read images alike."""
    distinct = list(dict.fromkeys(inputs))
    if len(distinct) == 1:
        return {distinct[0]: "pixels"}
    return {each: f"pixels_{number}" for number, each in enumerate(distinct, 1)}


def describe(
    format_name: str,
    *,
    title: str,
    inputs: dict[Input, str],
    classes: list[str],
    positive: int,
    threshold: float | None,
    with_votes: bool,
) -> dict[str, Any]:
    outputs = {"probabilities": _tensor([len(classes)]) | {"meaning": "For each of `classes`. They add up to 1."}}
    decision = "The class with the highest probability."
    if with_votes:
        outputs["votes"] = _tensor([len(classes)]) | {"meaning": "How many members chose each of `classes`."}
        decision = "The class with the most votes; of several, the one with the highest probability."
    elif threshold is not None:
        decision = "`positive` if its probability is at least `threshold`, both as float32; else the other class."
    return {
        "format_version": FORMAT_VERSION,
        "written_by": f"cifar-report {__version__}",
        "title": title,
        "format": format_name,
        "model": FORMATS[format_name].file,
        "runtime": FORMATS[format_name].runtime,
        "classes": classes,
        "positive": classes[positive] if len(classes) == 2 else None,
        "threshold": threshold,
        "decision": decision,
        "inputs": {name: _describe_input(*each) for each, name in inputs.items()},
        "outputs": outputs,
    }


def _tensor(shape: list[int]) -> dict[str, Any]:
    return {"shape": [None, *shape], "type": "float32"}


def _describe_input(size: int, preprocessing: Preprocessing) -> dict[str, Any]:
    return _tensor([size, size, 3]) | {
        "size": size,
        "fit": preprocessing.fit,
        "levels": preprocessing.levels,
        "background": preprocessing.background,
        "steps": _steps(size, preprocessing),
    }


def _steps(size: int, preprocessing: Preprocessing) -> dict[str, str]:
    levels = "Of integers with over 8 bits, keep value >> 8. Cut the fraction off floats. Clip both to 0..255."
    if preprocessing.levels:
        black, white = preprocessing.levels
        levels = (
            f"If the file has over 8 bits, take (value - {black!r}) * 255 / {white - black!r}, round it with halves "
            "to even, and clip it to 0..255. NaN becomes 0."
        )
    fit = "Keep the whole image. The next step stretches it to a square."
    if preprocessing.fit == "crop":
        fit = "Crop to the central square: side = min(width, height), from ((width - side) // 2, (height - side) // 2)."
    return {
        "decode": (
            "Decode the file's first picture, with no colour profile. Have libjpeg decode a JPEG at 1/8, 1/4 or 1/2 "
            f"of its size: the smallest that leaves both sides at least {size} pixels, as Pillow's Image.draft does."
        ),
        "orient": "Turn it upright by its EXIF orientation.",
        "levels": levels,
        "transparency": f"Convert it to RGB, laid over the gray {preprocessing.background} where it is transparent.",
        "fit": fit,
        "resize": (
            f"Resize the 8-bit image to {size} by {size} with OpenCV's resize: INTER_AREA if its longer side is now "
            f"at least {1.5 * size:g} pixels, and else INTER_CUBIC."
        ),
        "feed": (
            "Pass (images, rows, columns, RGB) as float32 from 0 to 255. The model itself does any scaling, "
            "conversion to gray, and averaging over mirrored or shifted views."
        ),
    }
