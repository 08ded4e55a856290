"""How well the audit finds labels that were swapped at random, as whole runs.

python benchmarks/label_swaps.py FOLDER_OF_CLASS_FOLDERS [--share 0.05] [--seeds 3]
"""

import argparse
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
from timing import header, row

import cifar_report


def accused_in(data: cifar_report.Dataset) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        run = cifar_report.run(data, out=folder, images=False, verbose=False)
        return pd.read_csv(run.path / "audit.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--share", type=float, default=0.05)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    data = cifar_report.load_data(options.data)
    count, classes = len(data.ids), len(data.classes)
    print(f"Untouched, of {count:,} images:", accused_in(data)["problem"].value_counts().to_dict())
    header("Seed", "Swapped", "Accused", "Precision", "Recall")
    for seed in range(options.seeds):
        random, labels = np.random.default_rng(seed), data.labels.copy()
        swapped = random.permutation(count)[: round(options.share * count)]
        labels[swapped] = (labels[swapped] + random.integers(1, classes, len(swapped))) % classes
        items = data.items.assign(label=pd.Categorical.from_codes(labels, data.classes))
        accused = accused_in(replace(data, items=items)).query("problem == 'label'")["id"]
        hits = accused.isin(data.ids[swapped]).sum()
        row(seed, len(swapped), len(accused), f"{hits / max(1, len(accused)):.1%}", f"{hits / len(swapped):.1%}")


if __name__ == "__main__":
    main()
