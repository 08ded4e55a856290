"""Time and memory at ten times the usual size."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from inputs import more_images
from timing import CIFAR_REPORT, header, row, timed

from cifar_report import load_data


def measure(options: Namespace, folder: Path) -> None:
    data = load_data(options.data)
    header("`run --grayscale --recipe quick` on", "Time", "Memory")
    for times, classes in ((1, 10), (10, 10), (1, 1000), (10, 1000)):
        arrays = {}
        for name, split in (("train", data.train), ("test", data.test)):
            count = times * len(split)
            arrays[f"x_{name}"] = more_images(split.images, count)
            arrays[f"y_{name}"] = np.tile(split.labels, times) + 10 * (np.arange(count) % (classes // 10))
        np.savez(folder / "set.npz", **arrays)
        result = timed(
            *CIFAR_REPORT,
            "run",
            "--grayscale",
            "--recipe",
            "quick",
            "--data",
            folder / "set.npz",
            "--out",
            folder / "run",
            "--overwrite",
        )
        sizes = f"{len(arrays['x_train']):,} + {len(arrays['x_test']):,} images, {classes:,} classes"
        row(sizes, f"{result.seconds:.0f} s", f"{result.megabytes:,.0f} MB")
