"""Reads a tree of folders: which are splits, by their names and by what they hold, and then their classes."""

import re
from collections.abc import Iterator

from cifar_report.datasets.class_folders import ClassFinder, Folder, class_name
from cifar_report.datasets.listing import quoted_option, split_in_name
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.tables.items import SPLITS
from cifar_report.tables.roles import split_named
from cifar_report.text import quote

Labelled = dict[str, dict[str, str]]  # split → file → class

_TEST_FOLDER = re.compile(r"test(ing)?[ _-]?(set|data|images|\d+)?", re.IGNORECASE)


def label_folders(root: Folder, finder: ClassFinder) -> Labelled:
    """Empty if the folders give no classes."""
    if splits := _splits_above_classes(root, finder):
        return _read_splits(root, splits, finder)
    if _has_splits_below_classes(root):
        return _read_splits_below_classes(root, finder)
    held_out = {name: split for name, child in root.children.items() if (split := _split_among_classes(child))}
    if not held_out or len(held_out) == len(root.children) or finder.choices.label == "1":
        labels = finder.label(root)
        return {"train": labels} if labels else {}
    held_out_paths = tuple(root.children[name].path for name in held_out)
    rest = Folder(
        root.path,
        images=[file for file in root.images if not file.startswith(held_out_paths)],
        children={name: child for name, child in root.children.items() if name not in held_out},
        imageless=root.imageless,
    )
    return _label_splits({"train": [rest]} | _by_split(root, held_out), finder)


def _split_among_classes(folder: Folder) -> str | None:
    """As in cat/, dog/ and test/. A class may be called valid or test_tube, but then it holds no classes."""
    split = split_in_name(folder.name)
    is_split = _TEST_FOLDER.fullmatch(folder.name) or (split != "train" and len(_classes_below(folder)) > 1)
    return split if is_split else None


def _by_split(root: Folder, named: dict[str, str]) -> dict[str, list[Folder]]:
    folders = {split: [root.children[name] for name in named if named[name] == split] for split in SPLITS}
    return {split: found for split, found in folders.items() if found}


def _chain(folder: Folder) -> Iterator[Folder]:
    """A folder, and those that it only wraps."""
    yield folder
    while folder is not folder.unwrapped():
        (folder,) = folder.children.values()
        yield folder


def _split_of(folder: Folder) -> str | None:
    return next(filter(None, (split_in_name(each.name) for each in _chain(folder))), None)


def _classes_below(folder: Folder) -> set[str]:
    return {class_name(name) for name in folder.unwrapped().children}


def _splits_above_classes(root: Folder, finder: ClassFinder) -> dict[str, str]:
    """Folder → split; empty if the folders are classes, of which one may be the vehicle "train"."""
    named = {name: split for name, child in root.children.items() if (split := _split_of(child))}
    training = [root.children[name] for name, split in named.items() if split == "train"]
    if not training or _has_splits_below_classes(root):
        return {}
    has_other_splits = len(set(named.values())) > 1
    holds_classes = any(len(_classes_below(folder)) > 1 for folder in training)
    others = [name for name in root.children if name not in named]
    if finder.choices.label == "1" and not (holds_classes and (has_other_splits or not others)):
        return {}
    if not holds_classes and not (has_other_splits and len(named) >= len(others)):
        return {}
    if others and not has_other_splits:
        raise InputError(
            f"In {finder.source / root.path}, {training[0].name!r} could be a split or a class, beside "
            f"{quote(others, 4)}. If those are splits, name them val or test. Or read it alone with "
            f"{quoted_option('path', training[0].path + '*')}, or pass {option('label', 1)} if all are classes."
        )
    evaluations = [name for name in named if "eval" in name.lower()]
    if "validation" not in named.values() and len(evaluations) == 1 and list(named.values()).count("test") == 2:
        named[evaluations[0]] = "validation"
    return named


def _read_splits(root: Folder, named: dict[str, str], finder: ClassFinder) -> Labelled:
    place = finder.source / root.path
    folders = _by_split(root, named)
    classes = {name for folder in folders["train"] for name in _classes_below(folder)}
    for name in sorted(root.children.keys() - named.keys()):
        child = root.children[name]
        inner = _classes_below(child)
        if len(classes) > 1 and (len(inner & classes) > 1 or inner >= named.keys()):
            raise InputError(
                f"In {place}, {name!r} holds the same folders as {quote(named)} or its classes, and its name gives "
                "no split. Rename it val or test, or move it away."
            )
        finder.listing.warn(f"Left out the {len(child.images):,} images in {name!r}, which is not named as a split.")
    if loose := len(root.images) - sum(len(child.images) for child in root.children.values()):
        finder.listing.warn(f"Left out {loose:,} images that are in no split's folder.")
    for name in filter(split_in_name, root.imageless):
        finder.listing.warn(f"Left out {name!r}, which gave no image.")
    if len(classes) == 1 and (varied := [f for f in root.children.values() if len(_classes_below(f)) > 1]):
        richest = max(varied, key=lambda folder: len(folder.images))
        raise InputError(
            f"In {place}, the training images have only the class {quote(classes)}, and a classifier needs examples "
            f"of each. To learn from {richest.name!r} alone, pass {quoted_option('data', str(place / richest.name))}"
            " (unpack an archive first)."
        )
    return _label_splits(folders, finder)


def _label_splits(folders: dict[str, list[Folder]], finder: ClassFinder) -> Labelled:
    """`folders` begins with the training split."""
    labelled: Labelled = {}
    classes: set[str] = set()
    for split, candidates in folders.items():
        used = []
        for folder in candidates:
            if labels := finder.label(folder, classes):
                labelled.setdefault(split, {}).update(labels)
                used.append(folder.name)
            else:
                finder.listing.warn(f"Left out the {len(folder.images):,} images in {folder.name!r}: no labels.")
        if not labelled:
            return {}
        # train_1 and train_2 are parts of one split. train_images and train_masks are not.
        if len({split_named(name) or re.sub(r"[\W\d_]", "", name.lower()) for name in used}) > 1:
            raise InputError(
                f"In {finder.source}, {quote(used)} could each be the {split} split. Move all but one away."
            )
        if any(name and split_named(name) != split for name in used):
            finder.listing.note(f"The {split} split is {quote(used)}.")
        classes = set(labelled["train"].values())
    return labelled


def _has_splits_below_classes(root: Folder) -> bool:
    """As in cat/train, cat/test, dog/train and dog/test."""
    below = [{split_in_name(name) for name in child.unwrapped().children} for child in root.children.values()]
    with_splits = [splits for splits in below if "train" in splits and None not in splits]
    return len(below) > 1 and 2 * len(with_splits) > len(below) and any(len(splits) > 1 for splits in with_splits)


def _read_splits_below_classes(root: Folder, finder: ClassFinder) -> Labelled:
    place = finder.source / root.path
    split_of: dict[str, str | None] = {}
    for child in root.children.values():
        for name, folder in child.unwrapped().children.items():
            if len(_classes_below(folder)) > 1 and finder.choices.label is None:
                raise InputError(
                    f"In {place}, each of {quote(root.children, 4)} looks like a data set of its own. Choose one, as "
                    f"with {quoted_option('path', child.path + '*')}, or pass {option('label', 1)} if they are classes."
                )
            split_of.update(dict.fromkeys(folder.images, split_in_name(name)))
    labelled: Labelled = {"train": {}}
    for file, label in finder.label(root, check_level=False).items():
        if (split := split_of.get(file)) is None:
            raise InputError(f"In {finder.source}, {file!r} is in no split's folder. Move it into train, val or test.")
        labelled.setdefault(split, {})[file] = label
    return labelled
