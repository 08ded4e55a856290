"""Runs the benchmarks, and prints each figure and ratio beside its target. Use a quiet machine.

python benchmarks/run.py --data CIFAR10_FOLDER --photos PHOTO_SETS_FOLDER [PART...]
"""

import argparse
import importlib
import tempfile
from pathlib import Path

PARTS = (
    "training",
    "training_avx2",
    "photos",
    "steps",
    "convolutions",
    "other_data",
    "statistics_speed",
    "commands",
    "pages",
    "lookalikes",
    "reading_images",
    "scale",
    "growth",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of: {' '.join(PARTS)}")
    parser.add_argument("--data", type=Path, required=True, help="CIFAR-10 in the binary layout")
    parser.add_argument("--photos", type=Path, help="a folder of NAME-split.csv files, for photos")
    parser.add_argument("--other", type=Path, help="another real image set, for other_data")
    parser.add_argument("--near-duplicates", type=Path, help="ciFAIR's list for CIFAR-10, for lookalikes")
    parser.add_argument("--seeds", type=int, default=3, help="at most this many for each training command")
    parser.add_argument("--keep", type=Path, help="keep the runs in this folder")
    parser.add_argument("--record", action="store_true", help="write the figures that `cifar-report recipes` shows")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / part
            folder.mkdir(parents=True)
            importlib.import_module(part).measure(options, folder)


if __name__ == "__main__":
    main()
