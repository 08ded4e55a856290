"""Lists the images that folders or file names label."""

import posixpath
from collections import Counter

from cifar_report.datasets.class_folders import ClassFinder, Folder, build_folders
from cifar_report.datasets.companions import EVERY_FILE, matching, refuse_twins, without_masks
from cifar_report.datasets.listing import Choices, Entry, Listing, split_in_name
from cifar_report.datasets.split_folders import label_folders
from cifar_report.datasets.trees import Tree
from cifar_report.tables.roles import has_image_suffix
from cifar_report.text import as_text, quote


def list_by_folders(tree: Tree, choices: Choices) -> Listing:
    """Without entries if they give no classes."""
    listing = Listing()
    images = matching(tree.images, choices.pattern, tree.source)
    if unmatched := len(tree.images) - len(images):
        listing.note(f"Left out {unmatched:,} images that do not match {choices.pattern!r}.")
    if choices.pattern != EVERY_FILE:
        images = without_masks(images, listing)
        refuse_twins(images, tree.source)
    root = build_folders(tree, images).unwrapped()
    labelled = label_folders(root, ClassFinder(tree.source, choices, listing))
    wrappers = _wrappers(root)
    for split, labels in labelled.items():
        for file, label in labels.items():
            listing.entries.append(Entry(as_text(file.removeprefix(wrappers)), tree.locate(file), label, split))
    listing.entries.sort(key=lambda entry: entry.id)
    others = Counter(posixpath.splitext(f)[1].lower() for f in tree.names.files if not has_image_suffix(f))
    if others:
        listing.note(f"Ignored {others.total():,} files that are no images: {quote(dict(others.most_common()), 4)}.")
    return listing


def _wrappers(root: Folder) -> str:
    """The start that all paths share, and that ids do without. A split's folder stays."""
    return root.path.removesuffix(f"{root.name}/") if split_in_name(root.name) == "train" else root.path
