"""Finds the manifests among the text files of a folder, and tells which split each is for."""

import posixpath
import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from cifar_report.datasets.class_folders import Folder
from cifar_report.datasets.file_finder import FileFinder
from cifar_report.datasets.listing import split_in_name
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.tables.decoding import read_text
from cifar_report.tables.roles import has_image_suffix

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl")

_MOST_IN_A_FOLDER = 30  # more are one for each image, such as boxes or captions
_LINES_TO_TRY = 60
_RESULTS = re.compile(r"submission|prediction", re.IGNORECASE)


class Manifest(NamedTuple):
    path: str
    split: str | None
    lines: int


def is_table(name: str) -> bool:
    return name.lower().endswith(MANIFEST_SUFFIXES)


def find_manifests(tree: Tree, root: Folder, finder: FileFinder, encoding: str | None) -> list[Manifest]:
    """The tables near the `root` of the images, most of whose lines name an image."""
    tables = [file for file in tree.names.files if is_table(file)]
    in_folder = Counter(map(posixpath.dirname, tables))
    manifests = []
    for table in tables:
        folder, _, name = table.rpartition("/")
        split = split_in_name(name.rpartition(".")[0])
        if _RESULTS.search(name) or table.startswith(tree.outputs) or not _is_near(folder, root):
            continue
        if in_folder[folder] > _MOST_IN_A_FOLDER and not (split and name.rpartition(".")[0][-1].isalpha()):
            continue
        split = split or split_in_name(posixpath.basename(folder))
        try:
            text = tree.read(table, partial(read_text, encoding=encoding)).text
        except InputError:
            if split or not name.lower().endswith(".txt"):
                raise
            continue
        lines = [line for line in text.splitlines() if line.strip(" \t,;") and not line.startswith("#")]
        sample = lines[:: len(lines) // _LINES_TO_TRY + 1]
        if 2 * sum(_names_an_image(line, finder) for line in sample) >= len(sample) > 0:
            manifests.append(Manifest(table, split, len(lines)))
    return manifests


def _is_near(folder: str, root: Folder) -> bool:
    """Above the images, in a split's folder, or in one such as meta/. Not in a class's folder."""
    path = folder and folder + "/"
    if root.path.startswith(path):
        return True
    depth = path.count("/") - root.path.count("/")
    name = posixpath.basename(folder)
    if split_in_name(name):
        return depth <= 2
    is_among_classes = path == f"{root.path}{name}/" and name in root.children and len(root.children) > 1
    return depth <= 1 and not is_among_classes


def _names_an_image(line: str, finder: FileFinder) -> bool:
    cells = {cell.strip() for cell in re.split(r'[,;|\t"]', line)[:50]} | set(line.split()[:50])
    return any(has_image_suffix(cell) or finder.search(cell.replace("\\", "/")) for cell in cells if cell)
