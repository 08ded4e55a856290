"""Finds the classes below one folder: from its subfolders, or else from the names of its files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from cifar_report.datasets.companions import IN_FOLDERS, without_ending
from cifar_report.datasets.listing import Choices, Listing, quoted_option, split_in_name
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.text import as_text, quote

# Folders with these names hold something else than one class.
_NO_CLASS = re.compile(
    r"(.*[ _-])?(images?|imgs?|jpegimages|masks|labels?|annotations?|ground_?truth|meta|metadata|docs|reports)",
    re.IGNORECASE,
)
_WORDS_AND_NUMBER = re.compile(r"(\D*[^\W\d_])[\W_]*\d+\)?")
_CAMERA_WORDS = re.compile(r"(^|[\W_])(im|img|images?|dsc[fn]?|pxl|p|pic|photo|frame|screenshot|scan|mask)$")


@dataclass
class Folder:
    path: str  # from the data's root, with a closing slash
    images: list[str] = field(default_factory=list)  # at any depth
    children: dict[str, "Folder"] = field(default_factory=dict)  # those with images
    imageless: list[str] = field(default_factory=list)  # the names of the other subfolders

    @property
    def name(self) -> str:
        return self.path.removesuffix("/").rpartition("/")[2]

    def unwrapped(self, classes: Collection[str] = ()) -> "Folder":
        """Below any folders that only wrap the next, as unpacking makes them."""
        folder = self
        while len(folder.children) == 1:
            (child,) = folder.children.values()
            if not child.children or class_name(child.name) in classes:
                break
            folder = child
        return folder


def build_folders(tree: Tree, images: list[str]) -> Folder:
    folders = {"": Folder("")}
    for file in images:
        folder = folders[""]
        folder.images.append(file)
        for name in file.split("/")[:-1]:
            if name not in folder.children:
                folder.children[name] = folders[f"{folder.path}{name}/"] = Folder(f"{folder.path}{name}/")
            folder = folder.children[name]
            folder.images.append(file)
    for path in sorted(tree.names.folders):
        name = path.rpartition("/")[2]
        parent = folders.get(path.removesuffix(name))
        is_ours = any(output.startswith(path + "/") for output in tree.outputs)
        if parent and name not in parent.children and not is_ours:
            parent.imageless.append(name)
    return folders[""]


def class_name(name: str) -> str:
    return unicodedata.normalize("NFC", as_text(name))  # macOS spells accents apart


@dataclass
class ClassFinder:
    source: Path
    choices: Choices
    listing: Listing

    def label(self, folder: Folder, known: Collection[str] = (), *, check_level: bool = True) -> dict[str, str]:
        """File → class; empty if the images have no labels. `known` are the training classes, for another split."""
        chosen = self.choices.label
        if chosen is not None and not chosen.isdecimal():
            return self._by_expression(folder, chosen)
        folder = folder.unwrapped(known)
        names = {class_name(name) for name in folder.children}
        has_class_folders = len(names) > 1 or not names.isdisjoint(known)
        if not has_class_folders and (by_name := self._by_file_name(folder, known)):
            return by_name
        if has_class_folders or (names and not known):
            self._check_imageless(folder)
        if not has_class_folders:
            return {}
        if chosen is None and check_level:
            self._check_class_level(folder)
        return self._by_level(folder, int(chosen or 1))

    def _by_level(self, folder: Folder, level: int) -> dict[str, str]:
        labels, loose = {}, []
        for file in folder.images:
            parents = file.removeprefix(folder.path).split("/")[:-1]
            if level > 1:
                parents[1:] = [name for name in parents[1:] if not split_in_name(name)]
            if 1 <= level <= len(parents):
                labels[file] = class_name(parents[level - 1])
            else:
                loose.append(file.removeprefix(folder.path))
        if not labels:
            raise InputError(f"{self.source} has no folders at level {level}. Pass {option('label', 1)} for the first.")
        if loose:
            self.listing.warn(f"Left out {len(loose):,} images that are in no class folder: {quote(loose, 3)}.")
        return labels

    def _by_expression(self, folder: Folder, pattern: str) -> dict[str, str]:
        try:
            expression = re.compile(pattern)
        except re.error as error:
            raise InputError(
                f"{option('label')} is no regular expression ({error}). Write one such as (cat|dog)."
            ) from error
        labels = {}
        for file in folder.images:
            if match := expression.search(file):
                labels[file] = class_name("/".join(filter(None, match.groups())) or match[0])
        if labels and len(labels) < len(folder.images):
            missed = next(file for file in folder.images if file not in labels)
            raise InputError(f"{quoted_option('label', pattern)} does not match {missed!r}. Let it match every path.")
        return labels

    def _by_file_name(self, folder: Folder, known: Collection[str]) -> dict[str, str]:
        """Only where every name is words and then a number, as in cat.7.jpg."""
        labels = {}
        for file in folder.images:
            if not (match := _WORDS_AND_NUMBER.fullmatch(without_ending(file.rpartition("/")[2]))):
                return {}
            labels[file] = class_name(match[1])
        counts = Counter(labels.values())
        if known:
            return {} if counts.keys().isdisjoint(known) else labels
        are_classes = not any(_CAMERA_WORDS.search(name.lower()) or split_in_name(name) == "test" for name in counts)
        if not are_classes or len(counts) < 2 or min(counts.values()) < 2:
            return {}
        example = folder.images[0]
        self.listing.note(
            f"The classes come from the file names: {example.rpartition('/')[2]!r} is {labels[example]!r}."
        )
        return labels

    def _check_imageless(self, folder: Folder) -> None:
        lost = [name for name in folder.imageless if not _NO_CLASS.fullmatch(name)]
        if lost and self.choices.pattern is None:
            raise InputError(
                f"In {self.source / folder.path}, no image is found in {quote(lost)}. If that is a class, save its "
                f"pictures as JPEG, PNG or TIFF. To leave it out, pass {quoted_option('path', IN_FOLDERS)}."
            )
        if lost:
            self.listing.warn(f"Left out {quote(lost)}, which gave no image.")

    def _check_class_level(self, folder: Folder) -> None:
        """Sibling folders that hold the same folders could be splits, patients or classes."""
        place = self.source / folder.path
        inner = [child.unwrapped().children for child in folder.children.values()]
        counts = Counter(name for names in inner if len(names) > 1 for name in names)
        shared = [name for name, count in counts.items() if count > 1]
        if len(shared) > 1 and 2 * len(shared) >= len(counts):
            first = next(iter(folder.children.values()))
            level = first.unwrapped().path.count("/") - folder.path.count("/") + 1
            raise InputError(
                f"In {place}, {quote(folder.children, 4)} hold the same folders: {quote(shared, 4)}. If they are "
                f"splits, name them train, val and test. Or pass {option('label', 1)} to make them the classes, "
                f"or {option('label', level)} to pool them."
            )
        for child in folder.children.values():
            if len(child.unwrapped().children.keys() & folder.children.keys()) > 1:
                raise InputError(
                    f"In {place}, {child.name!r} holds the classes again. Move it away, or read it alone with "
                    f"{quoted_option('path', child.path + '*')}."
                )
        containers = [name for name in folder.children if _NO_CLASS.fullmatch(name) and name.isalpha()]
        if containers and len(folder.children) <= 3:
            raise InputError(
                f"In {place}, {quote(folder.children)} do not look like classes. If they are, pass "
                f"{option('label', 1)}. Or read one alone, with {quoted_option('path', containers[0] + '/*')}."
            )
