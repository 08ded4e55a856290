"""Reading many small image files, from a folder and from archives."""

import shutil
import time
from argparse import Namespace
from pathlib import Path

from PIL import Image
from timing import header, row

from cifar_report import load_data


def measure(options: Namespace, folder: Path) -> None:
    train = load_data(options.data).train
    header(f"Reading {len(train):,} files", "Folder", "zip", "tar.gz")
    for ending in ("png", "jpg"):
        root = folder / ending
        for index, (image, label) in enumerate(zip(train.images, train.labels, strict=True)):
            (root / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(root / str(label) / f"{index}.{ending}")
        times = []
        for source in (root, *(shutil.make_archive(str(root), packing, root) for packing in ("zip", "gztar"))):
            started = time.perf_counter()
            load_data(source)
            times.append(f"{time.perf_counter() - started:.1f} s")
        row(ending, *times)
