"""Finds the files that a manifest names, also where its paths lack the folder or the ending."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cifar_report.datasets.companions import ending_choices, matching, without_ending
from cifar_report.datasets.listing import quoted_option, split_in_name
from cifar_report.datasets.trees import Tree
from cifar_report.errors import InputError
from cifar_report.privacy import LOCATION
from cifar_report.text import quote

_SAMPLE = 40


class Route(NamedTuple):
    """How a column's cells lead to files."""

    home: str | None  # the folder that they start from; None if each file must be searched for
    foreign: str = ""  # the start of every cell that only the author's machine had


class Match(NamedTuple):
    folder: str  # what the cell lacks in front
    file: str


@dataclass
class FileFinder:
    tree: Tree
    pattern: str | None = None

    @cached_property
    def images(self) -> list[str]:
        return matching(self.tree.images, self.pattern, self.tree.source)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """By the last one and two parts of each path, with and without its ending."""
        index = defaultdict(list)
        for file in self.images:
            parts = _folded(file).split("/")
            for tail in {parts[-1], "/".join(parts[-2:])}:
                index[tail].append(file)
                index[without_ending(tail)].append(file)
        return index

    def search(self, cell: str) -> list[Match]:
        wanted = _folded(posixpath.normpath(cell))
        depth = wanted.count("/") + 1
        matches = []
        for file in self._by_ending.get("/".join(wanted.split("/")[-2:]), ()):
            parts = file.split("/")
            tail = _folded("/".join(parts[-depth:]))
            if wanted in (tail, without_ending(tail)):
                matches.append(Match("/".join(parts[:-depth]), file))
        return matches

    def direct_route(self, cells: Sequence[str], home: str) -> Route | None:
        """Paths from the manifest's folder, or from the one above. No folder is walked for this."""
        sample = _sample(cells)
        for start in (home, posixpath.join(home, "..")):
            if 2 * sum(self.tree.has(_joined(start, cell)) for cell in sample) >= len(sample) > 0:
                return Route(start)
        return None

    def search_route(self, cells: Sequence[str], *, most: bool) -> Route | None:
        """If `most` cells, or else any, name an image somewhere in the tree."""
        sample = _sample(cells) if most else cells
        for foreign in _foreign_starts(cells):
            found = sum(bool(self.search(cell.removeprefix(foreign))) for cell in sample)
            if found and (2 * found >= len(sample) or not most):
                return Route(None, foreign)
        return None

    def find(self, route: Route, cells: list[str], labels: list[str], split: str) -> list[str | None]:
        """The file for each row of one split; None if there is none."""
        if route.home is not None:
            files = [_joined(route.home, cell) for cell in cells]
            return [file if self.tree.contents is None or self.tree.has(file) else None for file in files]
        rows = [self.search(cell.removeprefix(route.foreign)) for cell in cells]
        if _rival_folders(rows):
            rows = _within_split(rows, split)
            rows = [_within_class(matches, label) for matches, label in zip(rows, labels, strict=True)]
        if rivals := _rival_folders(rows):
            rows = self._without_lesser(rows, rivals)
        if twins := next((matches for matches in rows if len(matches) > 1), None):
            files = [match.file for match in twins]
            raise InputError(f"One row could mean {quote(files)}. Choose {ending_choices(files)}.")
        return [matches[0].file if matches else None for matches in rows]

    def _without_lesser(self, rows: list[list[Match]], rivals: set[str]) -> list[list[Match]]:
        """A folder that has only a few of the names has them by chance."""
        counts = Counter(folder for matches in rows for folder in {match.folder for match in matches} & rivals)
        (best, most), (second, next_most) = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:2]
        if 2 * next_most > most:
            places = [quoted_option("image_root", str(self.tree.source / folder)) for folder in (best, second)]
            if self.tree.contents is not None or not (best and second):
                places = [quoted_option("path", f"{folder}/*") for folder in (best, second) if folder]
            raise InputError(f"The listed names are in both {best!r} and {second!r}. Choose {' or '.join(places)}.")
        return [[match for match in matches if match.folder == best or match.folder not in rivals] for matches in rows]


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _joined(folder: str, cell: str) -> str:
    return posixpath.normpath(posixpath.join(folder, cell))


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: len(cells) // _SAMPLE + 1]


def _foreign_starts(cells: Sequence[str]) -> list[str]:
    """Ever longer starts to drop from paths such as /content/drive/cat/1.jpg. Never a folder that names a split."""
    starts = [""]
    if cells and re.match(LOCATION, cells[0]):
        shared = posixpath.commonprefix(list(cells))
        for name in shared.split("/")[:-1]:
            if split_in_name(name):
                break
            starts.append(f"{starts[-1]}{name}/")
    return starts


def _rival_folders(rows: list[list[Match]]) -> set[str]:
    folders = ({match.folder for match in matches} for matches in rows if len(matches) > 1)
    return {folder for each in folders if len(each) > 1 for folder in each}


def _within_split(rows: list[list[Match]], split: str) -> list[list[Match]]:
    """train/1.png and test/1.png are both "1". Without a folder of its own, a split is drawn from training."""
    folders = {match.folder for matches in rows for match in matches}
    split_of = {folder: next(filter(None, map(split_in_name, folder.split("/"))), None) for folder in folders}
    allowed = {split} if split in split_of.values() else {None, "train"}
    return [[match for match in matches if split_of[match.folder] in allowed] for matches in rows]


def _within_class(matches: list[Match], label: str) -> list[Match]:
    return [match for match in matches if label in match.folder.split("/")] or matches
