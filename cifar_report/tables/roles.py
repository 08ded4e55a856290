"""The usual names of a table's columns and values. Column names are compared by `key_of`."""

import re


def _with_endings(*stems: str) -> frozenset[str]:
    return frozenset(stem + ending for stem in stems for ending in ("", "label", "labels", "class", "name"))


TRUTH_KEYS = _with_endings(
    "actual",
    "true",
    "truth",
    "groundtruth",
    "gt",
    "gold",
    "obs",
    "observed",
    "reference",
    "ref",
    "target",
    "expected",
) | {"label", "labels", "class", "targets", "y", "ytrue", "ytest", "yactual", "givenlabel"}


PREDICTED_KEYS = _with_endings("predicted", "pred", "prediction", "predict") | {
    "predictions",
    "preds",
    "ypred",
    "ypredicted",
    "yhat",
    "estimate",
}


PATH_KEYS = (
    "path",
    "file",
    "filename",
    "filepath",
    "image",
    "imagepath",
    "imagefile",
    "imagename",
    "img",
    "imgpath",
)


ID_KEYS = (
    "id",
    *PATH_KEYS,
    "imageid",
    "sampleid",
    "itemid",
    "rowindex",
    "index",
    "idx",
    "row",
    "unnamed0",
    "",
)
SPLIT_KEYS = ("split", "set", "subset", "partition")

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_IMAGE_SUFFIXES = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".webp",
        ".bmp",
        ".gif",
        ".tif",
        ".tiff",
        ".avif",
        ".heic",
        ".heif",
        ".ppm",
        ".pgm",
    ]
)


def split_named(name: str, *, anywhere: bool = False) -> str | None:
    words = re.split(r"[\W_]+", name.lower()) if anywhere else [name.lower()]
    return next((_SPLITS[word] for word in words if word in _SPLITS), None)


def has_image_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in _IMAGE_SUFFIXES
