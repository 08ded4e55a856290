"""Whether mistakes gather among items that look alike.

It is a scan test (Kulldorff, 1997). Each item and its nearest others of the same class form a neighbourhood. The one
that is richest in mistakes is held against the richest after the mistakes are dealt out at random within each class.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from cifar_report.analysis import advice
from cifar_report.analysis.chance import LEVEL
from cifar_report.analysis.finding import Advice, Finding, Link
from cifar_report.analysis.selection import Rows, rank_within
from cifar_report.predictions.record import Predictions
from cifar_report.runs.run import Run
from cifar_report.runs.schema import AlikeMistakes
from cifar_report.tables.join import find_rows

_MOST_ITEMS, _MOST_OF_A_CLASS = 2_000, 500
_SIZES = (3, 5, 8, 13, 21, 34)  # of the neighbourhoods
_FEWEST_MISTAKES = 3
_TIMES_AS_OFTEN = 3  # as in the rest of the class
_SHUFFLES = 999
_RIVALS = 9


class _Scan(NamedTuple):
    """One class's best neighbourhood."""

    score: float
    members: Rows
    rows: Rows  # the whole class
    by_luck: NDArray[Any]  # the best score after each shuffle


def items_to_compare(labels: NDArray[Any], groups: NDArray[Any]) -> Rows:
    """A bounded, random sample with one item of a class from each group, since repeated shots fail together."""
    order = np.random.default_rng(0).permutation(len(labels))
    is_repeat = pd.DataFrame({"label": labels[order], "group": groups[order]}).duplicated().to_numpy()
    order = order[~is_repeat]
    return np.sort(order[rank_within(labels, order) < _MOST_OF_A_CLASS][:_MOST_ITEMS])


def find_alike_mistakes(items: Predictions, embeddings: NDArray[Any]) -> AlikeMistakes | None:
    """The neighbourhood that is richest in mistakes, if luck does not explain it. `items` must be independent."""
    random, is_wrong = np.random.default_rng(0), ~items.right
    classes = [np.flatnonzero(items.actual == label) for label in np.unique(items.actual)]
    means = np.stack([embeddings[rows].mean(axis=0, dtype=np.float32) for rows in classes])
    scans = [
        _scan(_looks(embeddings[rows], means - mean), rows, is_wrong[rows], random)
        for rows, mean in zip(classes, means, strict=True)
        if _FEWEST_MISTAKES <= is_wrong[rows].sum() <= len(rows) - _FEWEST_MISTAKES
    ]
    if not scans:
        return None
    best = max(scans, key=lambda scan: scan.score)
    by_luck = np.max([scan.by_luck for scan in scans], axis=0)
    p_value = (1 + np.count_nonzero(by_luck >= best.score)) / (1 + _SHUFFLES)
    if p_value >= LEVEL:
        return None
    mistakes = best.members[is_wrong[best.members]]
    return AlikeMistakes(
        ids=items.ids[mistakes].tolist(),
        alike_items=len(best.members),
        other_items=len(best.rows) - len(best.members),
        other_mistakes=int(is_wrong[best.rows].sum()) - len(mistakes),
        p_value=float(p_value),
    )


def _looks(embeddings: NDArray[Any], to_classes: NDArray[Any]) -> NDArray[Any]:
    """What sets one class's items apart from each other, besides leaning towards a nearby class.

    Every mistake leans so, and without this nearly every model's mistakes would be called alike.
    """
    rivals = to_classes[np.argsort(np.linalg.norm(to_classes, axis=1))[1 : 1 + _RIVALS]]
    leanings = np.linalg.qr(rivals[: (embeddings.shape[1] - 1) // 2].T)[0]
    looks = embeddings - embeddings.mean(axis=0, dtype=np.float32)
    looks -= looks @ leanings @ leanings.T
    return looks / np.maximum(np.linalg.norm(looks, axis=1, keepdims=True), 1e-12)


def _scan(looks: NDArray[Any], rows: Rows, is_wrong: NDArray[np.bool_], random: np.random.Generator) -> _Scan:
    # Ties are broken at random, because a file's order may go with its mistakes.
    shuffled = random.permutation(len(rows))
    nearest = shuffled[np.argsort(-looks @ looks[shuffled].T, axis=1, kind="stable")[:, : _SIZES[-1]]]
    deals = random.permuted(np.tile(is_wrong, (1 + _SHUFFLES, 1)), axis=1)
    deals[0] = is_wrong
    deals = np.ascontiguousarray(deals.T, np.uint8)
    counts = np.zeros_like(deals)  # (neighbourhoods, deals)
    best, members = np.zeros(1 + _SHUFFLES), rows[:0]
    for size in range(1, min(_SIZES[-1], len(rows) // 2) + 1):
        counts += deals[nearest[:, size - 1]]
        if size in _SIZES:
            scores = _scores(size, len(rows), int(is_wrong.sum()))[counts.max(axis=0)]
            if scores[0] > best[0]:
                members = rows[nearest[counts[:, 0].argmax(), :size]]
            best = np.maximum(best, scores)
    return _Scan(best[0], members, rows, best[1:])


def _scores(size: int, items: int, mistakes: int) -> NDArray[np.float64]:
    """For each count of mistakes in a neighbourhood, a log likelihood ratio; 0 for counts too low to matter."""

    def fit(wrong: Any, total: int) -> Any:
        return special.xlogy(wrong, wrong / total) + special.xlogy(total - wrong, 1 - wrong / total)

    inside = np.arange(min(size, mistakes) + 1)
    outside = np.minimum(mistakes - inside, items - size)
    matters = (inside >= _FEWEST_MISTAKES) & (inside / size >= _TIMES_AS_OFTEN * outside / (items - size))
    return np.where(matters, fit(inside, size) + fit(outside, items - size) - fit(mistakes, items), 0)


def alike_mistakes(run: Run) -> Iterator[Finding]:
    if (found := run.info.alike_mistakes) is None:
        return
    name = run.classes[run.test.actual[alike_rows(run)[0]]]
    text = "See what they share: a background, a pose, or a doubtful label."
    yield Finding(
        "alike-mistakes",
        "note",
        f"Mistakes on {name} look alike",
        f"The model fails on {len(found.ids):,} of {found.alike_items:,} similar items of {name}, against "
        f"{found.other_mistakes:,} of the {found.other_items:,} others compared. That is beyond luck "
        f"(p = {found.p_value:.3f}).",
        Advice(text + advice.add_items(run, "Add training examples like them.")).then(advice.stronger_model(run)),
        Link("grid-alike"),
    )


def alike_rows(run: Run) -> Rows:
    """The finding's rows of `run.test`, from the middle of their neighbourhood outwards."""
    found = run.info.alike_mistakes
    return find_rows(np.array(found.ids, object), run.test.ids) if found else np.zeros(0, np.intp)
