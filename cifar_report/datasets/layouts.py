"""Lists the labelled images of a folder, an archive or a manifest, and decides whether tables or folders label them."""

import posixpath
import re
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from cifar_report.datasets.archives import ARCHIVE_SUFFIXES, list_archive
from cifar_report.datasets.class_folders import build_folders
from cifar_report.datasets.companions import IN_FOLDERS
from cifar_report.datasets.file_finder import FileFinder
from cifar_report.datasets.folder_listing import list_by_folders
from cifar_report.datasets.listing import Choices, Listing, quoted_option
from cifar_report.datasets.manifest_search import Manifest, find_manifests
from cifar_report.datasets.manifests import ManifestReader
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.keywords import option
from cifar_report.text import quote

_NAMED_AS_MANIFEST = re.compile(r"manifest|label|metadata|ground_?truth", re.IGNORECASE)


def list_manifest(manifest: Path, choices: Choices) -> Listing:
    tree = Tree(manifest.parent)
    reader = ManifestReader(tree, _finder(tree, choices), choices, Listing())
    if not reader.read(manifest.name):
        raise InputError(f"{manifest} has no labels. Add a column of them, headed 'label'.")
    reader.finish()
    return reader.listing


def list_tree(tree: Tree, choices: Choices) -> Listing:
    if unreadable := tree.names.unreadable:
        raise InputError(f"Cannot read {tree.source / unreadable[0]}. Check that it is there, and its permissions.")
    finder = _finder(tree, choices)
    root = build_folders(tree, tree.images).unwrapped()
    manifests = find_manifests(tree, root, finder, choices.encoding)
    if manifests:
        listing = _from_manifests_or_folders(tree, manifests, finder, choices)
    else:
        _refuse_choices_for_manifests(tree, choices)
        listing = list_by_folders(tree, choices)
    if not listing.entries:
        raise _nothing_found(tree, choices)
    listing.notices += tree.contents.notices if tree.contents else []
    return listing


def _finder(tree: Tree, choices: Choices) -> FileFinder:
    root = choices.image_root
    if root is None:
        return FileFinder(tree, choices.pattern)
    if not root.exists():
        raise InputError(f"There is nothing at {root}. Check {option('image_root')}.")
    contents = None if root.is_dir() else list_archive(root, lambda name: False)
    return FileFinder(Tree(root, contents), choices.pattern)


def _from_manifests_or_folders(tree: Tree, manifests: list[Manifest], finder: FileFinder, choices: Choices) -> Listing:
    main = [manifest for manifest in manifests if manifest.split == "train"]
    held_out = [manifest for manifest in manifests if manifest.split not in (None, "train")]
    general = [manifest for manifest in manifests if manifest.split is None]
    # A table of a few images, beside folders that label them all, is about something else.
    large = [manifest for manifest in general if 2 * manifest.lines >= len(tree.images)]
    is_expected = bool(main or large or any(_NAMED_AS_MANIFEST.search(manifest.path) for manifest in general))
    is_asked_for = choices.path_column or choices.image_root or (choices.label and is_expected and not choices.pattern)
    by_folders = Listing()
    if not is_asked_for and (choices.pattern or not main):
        with suppress(InputError) if is_expected else nullcontext():
            by_folders = list_by_folders(tree, choices)
    if by_folders.entries and choices.pattern:
        return _noting_unused(by_folders, manifests)
    if by_folders.entries:
        general = [manifest for manifest in general if 2 * manifest.lines >= len(by_folders.entries)]
    main = main or general
    top = posixpath.commonpath([posixpath.dirname(manifest.path) for manifest in main + held_out] or [""])
    reader = ManifestReader(tree, finder, choices, Listing(), top and top + "/")
    if main and _read_main(reader, main, by_folders):
        used = main + _read_held_out(reader, held_out)
        _warn_of_unlisted(reader)
    else:  # the folders label the training images, and tables may label the others
        reader.listing = by_folders if by_folders.entries else list_by_folders(tree, replace(choices, label=None))
        reader.classes = {entry.label for entry in reader.listing.entries}
        used = _read_held_out(reader, held_out) if reader.classes else []
    if used:
        reader.finish()
    return _noting_unused(reader.listing, [manifest for manifest in manifests if manifest not in used])


def _read_main(reader: ManifestReader, candidates: list[Manifest], by_folders: Listing) -> bool:
    """Read the manifest with the training images, if it has labels."""
    source, manifest = reader.tree.source, candidates[0]
    choice = quoted_option("data", str(source / manifest.path))
    if reader.tree.contents is not None:
        choice += " once it is unpacked"
    or_folders = f", or read the class folders with {quoted_option('path', IN_FOLDERS)}" if by_folders.entries else ""
    if len(candidates) > 1:
        names = quote(each.path for each in candidates)
        raise InputError(f"{source} has several manifests: {names}. Name one, as with {choice}{or_folders}.")
    try:
        has_labels = reader.read(manifest.path, manifest.split)
    except InputError as error:
        raise InputError(f"{str(error).removesuffix('.')}{or_folders}.") from error
    if not _NAMED_AS_MANIFEST.search(manifest.path) and _contradict(reader.listing, by_folders):
        raise InputError(
            f"In {source}, {manifest.path} and the folders give different classes. Pass {choice}{or_folders}."
        )
    _take_splits(reader.listing, by_folders)
    return has_labels


def _read_held_out(reader: ManifestReader, manifests: list[Manifest]) -> list[Manifest]:
    """Read those for splits that are still missing, and return the ones with labels."""
    present = {entry.split for entry in reader.listing.entries}
    used: list[Manifest] = []
    for manifest in manifests:
        if manifest.split not in present and reader.read(manifest.path, manifest.split):
            used.append(manifest)
    if len({manifest.split for manifest in used}) < len(used):
        names = quote(manifest.path for manifest in used)
        raise InputError(f"Several manifests in {reader.tree.source} name the same split: {names}. Keep one each.")
    return used


def _warn_of_unlisted(reader: ManifestReader) -> None:
    if unlisted := [file for file in reader.finder.images if file not in reader.listed]:
        folders = dict.fromkeys(posixpath.basename(posixpath.dirname(file)) or "." for file in unlisted)
        reader.listing.warn(f"Left out {len(unlisted):,} images that no manifest labels, in {quote(folders, 4)}.")


def _contradict(by_manifest: Listing, by_folders: Listing) -> bool:
    """Whether the two sort the images differently. Other names for the same classes are no contradiction."""
    folder_of = {entry.file: entry.label for entry in by_folders.entries}
    pairs = {(entry.label, folder_of[entry.file]) for entry in by_manifest.entries if entry.file in folder_of}
    return any(len(set(names)) < len(pairs) for names in zip(*pairs, strict=True))


def _take_splits(by_manifest: Listing, by_folders: Listing) -> None:
    """A manifest without splits keeps those of the folders that its files are in."""
    if all(entry.split == "train" for entry in by_manifest.entries):
        split_of = {entry.file: entry.split for entry in by_folders.entries}
        by_manifest.entries = [e._replace(split=split_of.get(e.file, "train")) for e in by_manifest.entries]


def _noting_unused(listing: Listing, manifests: list[Manifest]) -> Listing:
    if manifests:
        listing.note(f"Took no labels from {quote(posixpath.basename(manifest.path) for manifest in manifests)}.")
    return listing


def _refuse_choices_for_manifests(tree: Tree, choices: Choices) -> None:
    is_zip = tree.source.suffix.lower() == ".zip"
    given = {"path": choices.path_column, "image_root": choices.image_root, "encoding": not is_zip and choices.encoding}
    if keyword := next(filter(given.get, given), None):
        hint = f", or give a pattern, as in {quoted_option('path', '*.jpg')}" if keyword == "path" else ""
        raise InputError(f"{option(keyword)} is for a manifest, and {tree.source} has none. Leave it out{hint}.")


def _nothing_found(tree: Tree, choices: Choices) -> InputError:
    archives = [file for file in tree.names.files if file.lower().endswith(ARCHIVE_SUFFIXES)]
    if archives and not tree.images:
        way_out = f"Unpack {quote(archives, 3)} first."
    elif choices.label:
        way_out = f"Check {option('label')}: for folders it is a level, or a regular expression for the paths."
    else:
        way_out = "Put each class's images in a folder named after it, such as cat/ and dog/, or add a manifest."
        if tree.images:
            way_out += f" If the names hold the class, pick it out, as with {quoted_option('label', '(cat|dog)')}."
    return InputError(f"{tree.source} holds no CIFAR batches, manifest with labels, or two class folders. {way_out}")
