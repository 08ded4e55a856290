"""Heat maps on real photos: how faithful they are, whether they find the tiles' defects, and what they cost.

python benchmarks/explanations.py faithful DATA RECIPE [--image-size N]
python benchmarks/explanations.py time DATA RECIPE
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from timing import clocked, header, met, row

sys.path.append(str(Path(__file__).parents[1]))

_IMAGES = 60


def faithfulness(options: argparse.Namespace) -> None:
    from tests.faithfulness import hiding_costs, images_of, planned, trained_model

    job = planned(data=options.data, recipe=options.recipe, image_size=options.image_size)
    probabilities_of, maps_of = trained_model(job)
    rows = np.random.default_rng(0).permutation(job.plan.final.test)
    images = images_of(job, rows)
    answers = probabilities_of(images).argmax(axis=1)
    is_right = answers == job.dataset.labels[rows]
    header("Test images", "Hidden by", "Hottest fifth", "Scattered cells", "Same shape, moved", "Twice both")
    for name, chosen in {"answers": np.arange(len(rows)), "mistakes": np.flatnonzero(~is_right)}.items():
        some = chosen[:_IMAGES]
        maps = maps_of(images[some], answers[some])
        for cover in ("mean", "blur"):
            costs = hiding_costs(probabilities_of, images[some], maps, cover, draws=2)
            is_met = costs.hottest >= 2 * max(costs.scattered, costs.moved)
            row(f"{len(some)} {name}", cover, *(f"{cost:.3f}" for cost in costs), met(is_met))

    masks = [_mask(path) for path in job.dataset.originals[rows]]
    flawed = np.flatnonzero([mask is not None and mask.any() for mask in masks])
    if not len(flawed):
        return
    maps = maps_of(images[flawed], answers[flawed])
    covered = np.stack([cv2.resize(masks[index], maps.shape[1:], interpolation=cv2.INTER_AREA) for index in flawed])
    has_defect = covered.reshape(len(flawed), -1) > 0
    hits = has_defect[np.arange(len(flawed)), maps.reshape(len(flawed), -1).argmax(axis=1)]
    header("Test images with a defect", "Hottest cell touches it", "A random cell does")
    for name, chosen in {"right answers": is_right[flawed], "mistakes": ~is_right[flawed]}.items():
        row(f"{chosen.sum()} {name}", f"{hits[chosen].mean():.0%}", f"{has_defect[chosen].mean():.0%}")


def _mask(photo: Any) -> Any:
    path = Path(photo).with_suffix(".png")
    if path == Path(photo) or not path.exists():
        return None
    return (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 127).astype(np.float32)


def time_taken(options: argparse.Namespace) -> None:
    """One whole run, with a clock around each step that explains."""
    started = time.perf_counter()
    import cifar_report
    from cifar_report.workflow import assembling, explaining, folds

    spent: list[float] = []
    steps = (
        (folds, "explain_session"),
        (folds, "_compared_embeddings"),
        (explaining.SolvedExplainer, "explain"),
        (assembling, "add_explanations"),
    )
    for owner, name in steps:
        setattr(owner, name, clocked(getattr(owner, name), spent))
    with tempfile.TemporaryDirectory() as scratch:
        out = options.out or Path(scratch, "run")
        run = cifar_report.run(options.data, recipe=options.recipe, image_size=options.image_size, out=out)
        total = time.perf_counter() - started
        added = sum(spent) / (total - sum(spent))
        header("The run", "Explaining", "Added", "At most a tenth")
        row(f"{total:.1f} s", f"{sum(spent):.2f} s", f"{added:.1%}", met(added <= 0.1))
        print(f"\nThe report has {run.report_path.stat().st_size / 1e6:.2f} MB. {run.info.explanations}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["faithful", "time"])
    parser.add_argument("data")
    parser.add_argument("recipe")
    parser.add_argument("--image-size", type=int)
    parser.add_argument("--out", type=Path, help="keep the timed run in this folder")
    given = parser.parse_args()
    (faithfulness if given.part == "faithful" else time_taken)(given)
