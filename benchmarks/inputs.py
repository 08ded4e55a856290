"""Inputs that several benchmarks make."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from cifar_report.tables.writing import write_table


def made_up_scores(truth: np.ndarray, classes: int, skill: float, seed: int = 0) -> np.ndarray:
    evidence = np.random.default_rng(seed).standard_normal((len(truth), classes), np.float32)
    evidence[np.arange(len(truth)), truth] += skill
    return special.softmax(2 * evidence, axis=1)


def write_predictions(path: Path, rows: int, seed: int = 0) -> None:
    names, truth = np.array([f"class {index}" for index in range(10)]), np.arange(rows) % 10
    scores = made_up_scores(truth, 10, 2.5, seed)
    table = pd.DataFrame({"id": np.arange(rows), "actual": names[truth], "predicted": names[scores.argmax(axis=1)]})
    write_table(table.join(pd.DataFrame(scores, columns=names).add_prefix("p_")), path)


def more_images(images: np.ndarray, count: int) -> np.ndarray:
    """Repeats, each round shifted so that none is a duplicate."""
    return np.concatenate([np.roll(images, turn, axis=2) for turn in range(-(-count // len(images)))])[:count]
