"""The tuned recipes, unchanged, on data that they were not tuned on."""

import json
from argparse import Namespace
from pathlib import Path

import numpy as np
from timing import CIFAR_REPORT, header, row, timed

from cifar_report import load_data


def measure(options: Namespace, folder: Path) -> None:
    (x, y), (x_test, y_test) = load_data(options.data).arrays()
    # 2,000 automobiles against 100 trucks, tested on equal numbers of both.
    rows = np.concatenate([np.flatnonzero(y == 1)[:2000], np.flatnonzero(y == 9)[:100]])
    tested = np.isin(y_test[:, 0], (1, 9))
    np.savez(folder / "imbalanced.npz", x_train=x[rows], y_train=y[rows], x_test=x_test[tested], y_test=y_test[tested])
    sets = {
        "digits": ["digits"],
        "CIFAR-10, 30 a class": [options.data, "--train-size", 300],
        "CIFAR-10, 1,000 images": [options.data, "--train-size", 1000],
        "two classes, 20 to 1": [folder / "imbalanced.npz"],
        **({options.other.stem: [options.other]} if options.other else {}),
    }
    recipes = ("medium-article", "quick", "balanced")
    header("Data", *recipes)
    for number, (name, data) in enumerate(sets.items()):
        cells = []
        for recipe in recipes:
            if recipe == "medium-article" and data == [options.other]:  # it would take longer than all the rest
                cells.append("not run")
                continue
            result = timed(
                *CIFAR_REPORT,
                "run",
                "--json",
                "--recipe",
                recipe,
                "--out",
                folder / f"{number}-{recipe}",
                "--data",
                *data,
            )
            cells.append(f"{json.loads(result.output)['overall']['Accuracy']:.1%} in {result.seconds:.0f} s")
        row(name, *cells)
