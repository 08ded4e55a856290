"""Decides which fingerprints show the same thing.

No fixed limit on the correlation suits every set: two different solar cells are more alike than two shots of one
dog. So images are linked when they are far closer to each other than to the rest of their set.
"""

import numpy as np
from numpy.typing import NDArray

from cifar_report.datasets.fingerprints import Rows, Vectors, nearest, whiten

Links = NDArray[np.intp]  # (2, links): the rows at the two ends

# A pair's distance must be under some share of each image's distance to its usual, 20th neighbour. The share is
# strict for simple images such as digits, where close pairs arise by chance, and loose for photos.
_STRICTEST, _LOOSEST = 0.45, 0.75
_FLATNESS_POWER = 10  # gives digits, whose flatness is 0.95, a limit of about 0.6
_USUAL_RANK = 20

_BURST_LENGTH = 8  # the fewest frames that count as a long burst
_BURST_GAP = 1.5  # in steps
_BURST_CORE = 0.9  # the share of the frames that must be within one step of another; the rest lie in the gap
# The longest step between frames → the largest share of the set that such a burst may be. The more of a set looks
# alike, the likelier that it is merely one kind of picture, such as X-rays.
_BURST_STEPS = {0.1: 0.8, 0.14: 0.8, 0.18: 0.8, 0.22: 0.8, 0.27: 0.8, 0.33: 0.4, 0.39: 0.4, 0.46: 0.2, 0.53: 0.2}


def find_links(vectors: Vectors) -> Links:
    """Pairs of look-alikes, enough to connect each group. Blank images have none."""
    shown = np.flatnonzero(vectors.any(axis=1))
    if len(shown) < 2:
        return np.empty((2, 0), np.intp)
    burst_links = shown[_burst_links(vectors[shown])]
    # A long burst would be its own frames' usual neighbours, so one frame stands for it.
    _, firsts = np.unique(connected_parts(burst_links, len(vectors))[shown], return_index=True)
    scenes = shown[firsts]
    close_links = scenes[_close_links(whiten(vectors[scenes]))]
    return np.hstack([burst_links, close_links])


def connected_parts(links: Links, count: int) -> Rows:
    """A part number for each of `count` rows."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def _close_links(vectors: Vectors) -> Links:
    """Pairs that are much closer than either one's usual neighbours."""
    rank = min(_USUAL_RANK, len(vectors) // 2 + 1)  # rank 0 is the image itself
    neighbours, distances = nearest(vectors, vectors, 2 * rank + 1)
    usual = distances[:, rank]
    # Among varied images the 40th neighbour is hardly farther than the 20th. Among simple ones it is.
    farthest = min(2 * rank, len(vectors) - 1)
    flatness = distances[:, farthest // 2] / distances[:, farthest].clip(min=1e-6)
    flatness_nearby = np.median(flatness[neighbours[:, : farthest + 1]], axis=1)
    # In a small set those neighbours are of other classes, which makes even simple images seem varied.
    power = _FLATNESS_POWER + min(1000 / len(vectors), 5)
    reach = usual * np.clip(flatness_nearby**power, _STRICTEST, _LOOSEST)
    rows, ranks = np.nonzero(distances < np.minimum(reach[:, None], reach[neighbours]))
    return np.stack([rows, neighbours[rows, ranks]])


def _burst_links(vectors: Vectors) -> Links:
    """The links within long bursts: many frames, joined by short steps, with a clear gap all round them."""
    count = len(vectors)
    neighbours, distances = nearest(vectors, vectors, _USUAL_RANK + 1, probes=3)
    rows, ranks = np.nonzero(distances < _BURST_GAP * max(_BURST_STEPS))
    links = np.stack([rows, neighbours[rows, ranks]])
    lengths = distances[rows, ranks]
    in_burst = np.zeros(len(lengths), bool)
    for step, share in _BURST_STEPS.items():
        within_gap = lengths < _BURST_GAP * step
        cores = connected_parts(links[:, lengths < step], count)
        wholes = connected_parts(links[:, within_gap], count)
        core_size = np.bincount(cores)[cores]
        whole_size = np.bincount(wholes)[wholes]
        is_long = core_size >= _BURST_LENGTH
        stands_apart = core_size >= _BURST_CORE * whole_size
        leaves_others = whole_size <= share * count
        bursts = wholes[is_long & stands_apart & leaves_others]
        in_burst |= within_gap & np.isin(wholes, bursts)[rows]
    return links[:, in_burst]
