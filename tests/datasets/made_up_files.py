"""Small folders and tables, and a way to follow a message's advice."""

import ast
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cifar_report import InputError, load_data

PETS = ["bird", "cat", "dog"]


def picture(path):
    """Noise that differs for each path."""
    pixels = np.random.default_rng(zlib.crc32(Path(path).as_posix().encode())).integers(0, 256, (12, 12, 3), np.uint8)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def pictures(*templates, count=2, root="set"):
    """{c} stands for each class, and {n} for each number."""
    paths = {each.format(c=name, n=number) for each in templates for name in PETS for number in range(count)}
    for path in paths:
        picture(Path(root, path))


def write(path, *lines, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n", encoding=encoding)


def given(data):
    """How many images each split has, as the reader gave them."""
    counts = data.items["split"].value_counts()
    return counts[counts > 0].to_dict() or len(data.items)


def advice(data, match, **options):
    """The keywords that the refusal offers, each ready for `load_data`."""
    with pytest.raises(InputError, match=match) as refusal:
        load_data(data, **options)
    assert "\n" not in str(refusal.value)
    offers = re.findall(r"(\w+)=('[^']*'|\d+)", str(refusal.value))
    return [{"data": data, **options, keyword: ast.literal_eval(value)} for keyword, value in offers]
