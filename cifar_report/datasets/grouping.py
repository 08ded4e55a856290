"""Which images must stay together in a split, and which test images training has seen all the same."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cifar_report.datasets.images import Pixels
from cifar_report.datasets.lookalikes import group_lookalikes
from cifar_report.datasets.splits import Rows, given_splits
from cifar_report.progress import Notice
from cifar_report.tables.groups import given_groups, group_codes
from cifar_report.tables.items import TEXT, ids_of, labels_of


class Grouping(NamedTuple):
    codes: NDArray[np.intp]  # for split plans; identical images always share one
    names: pd.Series | None  # the items' `group` column
    kind: Literal["given", "look-alikes"] | None
    source: str | None  # the column or the pattern
    notices: list[Notice]


def group_images(
    items: pd.DataFrame, images: Pixels, digests: NDArray[np.uint64], chosen: str | None, *, built_in: bool
) -> Grouping:
    """The groups that the user gives, or else look-alikes. `images` are whole pictures at the base size."""
    given = given_groups(items, chosen)
    if given.names is not None:
        codes = _joined_by_identical_images(group_codes(given.names), images, digests)
        return Grouping(codes, given.names, "given", given.source, given.notices)
    if built_in or chosen is not None:
        return Grouping(pd.factorize(digests)[0], None, None, chosen, given.notices)
    codes = _lookalike_codes(items, images, digests)
    sizes = np.bincount(codes)
    if sizes.max() == 1:
        return Grouping(codes, None, None, None, given.notices)
    first_ids = pd.Series(ids_of(items), dtype=TEXT).groupby(codes).transform("min")
    names = ("like " + first_ids).where(sizes[codes] > 1)
    count = np.count_nonzero(sizes > 1)
    groups = "one group" if count == 1 else f"{count:,} groups of up to {sizes.max():,}"
    text = (
        f"Look-alikes: {sizes[sizes > 1].sum():,} images form {groups}. "
        "Each group stays together, and counts as one in the intervals."
    )
    return Grouping(codes, names, "look-alikes", None, [*given.notices, Notice(text)])


def _lookalike_codes(items: pd.DataFrame, images: Pixels, digests: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The training images are grouped by themselves, so that a given test set has no say in their split."""
    labels, train = labels_of(items), given_splits(items).train
    if len(train) == len(items):
        return group_lookalikes(images, digests, labels)
    codes = np.zeros(len(items), np.intp)
    for rows in (train, np.setdiff1d(np.arange(len(items)), train)):
        codes[rows] = codes.max() + 1 + group_lookalikes(images[rows], digests[rows], labels[rows])
    return pd.factorize(codes)[0]


def _joined_by_identical_images(codes: NDArray[np.intp], images: Pixels, digests: NDArray[np.uint64]) -> NDArray[Any]:
    """Two groups that share a picture become one. A blank picture says nothing about where it came from."""
    from scipy.sparse import coo_array, csgraph

    copies, originals = twins(digests, np.arange(len(codes)), np.arange(len(codes)))
    differing = codes[copies] != codes[originals]
    copies, originals = copies[differing], originals[differing]
    telling = np.ptp(images[copies], axis=(1, 2)).any(axis=1)
    ends = codes[copies[telling]], codes[originals[telling]]
    links = coo_array((np.ones(telling.sum()), ends), shape=(codes.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][codes]


def twins(keys: NDArray[Any], rows: Rows, among: Rows) -> tuple[Rows, Rows]:
    """Those of `rows` whose key is also found `among` other rows, and for each the first of those."""
    firsts = among[~pd.Index(keys[among]).duplicated()]
    found = pd.Index(keys[firsts]).get_indexer(pd.Index(keys[rows]))
    return rows[found >= 0], firsts[found[found >= 0]]
