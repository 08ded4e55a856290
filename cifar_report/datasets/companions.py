"""Chooses the files to read where photos have companions: masks, or copies in another format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from cifar_report.datasets.listing import Listing, quoted_option
from cifar_report.errors import InputError
from cifar_report.text import quote

EVERY_FILE = "*"
IN_FOLDERS = "*/*"  # unlike EVERY_FILE, it leaves masks out

_MASK = re.compile(r"(.+)[ _.-](mask|seg|segmentation|gt)([ _-]?\d+)?", re.IGNORECASE)


def without_ending(file: str) -> str:
    return file.rpartition(".")[0]


def matching(images: list[str], pattern: str | None, source: Path) -> list[str]:
    """The files whose path ends as the pattern says, in any case. A * also stands for several folders."""
    if pattern is None:
        return images
    expression = re.compile(translate("*/" + pattern.replace("\\", "/")), re.IGNORECASE)
    chosen = [file for file in images if expression.match("/" + file)]
    if not chosen:
        raise InputError(
            f"No image in {source} matches {quoted_option('path', pattern)}. "
            f"Fit the pattern to paths such as {quote(images, 2) or 'cat/1.jpg'}."
        )
    return chosen


def without_masks(images: list[str], listing: Listing) -> list[str]:
    """Leaves out a file such as 7_mask.png, if there is a photo such as 7.jpg beside it."""
    stems = {without_ending(file) for file in images}
    masks = {file for file in images if (match := _MASK.fullmatch(without_ending(file))) and match[1] in stems}
    if masks:
        listing.warn(
            f"Left out {len(masks):,} files that are named as masks of the photos beside them, such as "
            f"{min(masks).rpartition('/')[2]!r}. To keep them, pass {quoted_option('path', EVERY_FILE)}."
        )
    return [file for file in images if file not in masks]


def refuse_twins(images: Iterable[str], source: Path) -> None:
    """Files that differ only in their ending may be a photo and its mask, one photo twice, or two photos."""
    by_stem = defaultdict(list)
    for file in images:
        by_stem[without_ending(file)].append(file)
    twins = [files for files in by_stem.values() if len(files) > 1]
    if twins:
        raise InputError(
            f"In {source}, {len(twins):,} names come with several endings, as a photo and its mask do: "
            f"{quote(twins[0])}. Choose {ending_choices(file for files in twins for file in files)}, "
            f"or read all with {quoted_option('path', EVERY_FILE)}."
        )


def ending_choices(files: Iterable[str]) -> str:
    endings = Counter(file.rpartition(".")[2].lower() for file in files)
    return " or ".join(quoted_option("path", f"*.{ending}") for ending, _ in endings.most_common(3))
