"""The look-alike finder: what it finds in CIFAR-10, and its time at one and ten times that size."""

import time
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import more_images
from timing import header, met, row

from cifar_report import load_data
from cifar_report.datasets.lookalikes import group_lookalikes, match_lookalikes


def measure(options: Namespace, folder: Path) -> None:
    data = load_data(options.data)
    if options.near_duplicates is not None:
        pairs = pd.read_csv(options.near_duplicates)
        known = pairs.loc[pairs["Judgment"] == 1, "TestID"]
        started = time.perf_counter()
        flagged = match_lookalikes(data.test.images, data.train.images).queries
        seconds = time.perf_counter() - started
        found = known.isin(flagged).sum()
        header("CIFAR-10's test images", "Count", "Target", "")
        row("ciFAIR's near-duplicates found", f"{found} of {len(known)}", "at least 170", met(found >= 170))
        row(f"flagged, in {seconds:.1f} s", len(flagged), "at most 400", met(len(flagged) <= 400))

    header("Grouping", "Time", "Processor time", "Images in groups", "Largest group")
    for count in (3_000, 50_000, 500_000):
        images = more_images(data.train.images, count)
        labels = np.resize(data.train.labels, count)
        digests = np.random.default_rng(0).permutation(count).astype(np.uint64)
        started, processor_started = time.perf_counter(), time.process_time()
        groups = group_lookalikes(images, digests, labels)
        seconds, processor = time.perf_counter() - started, time.process_time() - processor_started
        sizes = np.bincount(groups)
        row(
            f"{count:,} images",
            f"{seconds:.1f} s",
            f"{processor:.1f} s",
            f"{(sizes[groups] > 1).mean():.1%}",
            sizes.max(),
        )
