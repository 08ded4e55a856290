"""Trains each published recipe in full on CIFAR-10, and prints published beside measured.

    python benchmarks/reproduce.py --data PATH [NAME...]

Each run gets one core, so that two can go at once and its processor time does not depend on what else
the machine is doing. Runs that are already in --out are not repeated.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recording import record_accuracy, record_seconds

from cifar_report import load_run
from cifar_report.recipe.builtin import RECIPES
from cifar_report.recipe.catalogue import PUBLISHED
from cifar_report.recipe.schema import Pretrained

TUTORIALS = "r-tuned resnet20 r-baseline cnn cnn-dropout cnn-batchnorm cnn-augmented mlp convnet mergesum"
EXPERIMENTS = {
    "medium-article": "--recipe medium-article --grayscale",
    **{name: f"--recipe {name}" for name in TUTORIALS.split()},
    **{f"mlp-seed{seed}": f"--recipe mlp --seed {seed}" for seed in (1, 2, 3, 4)},
    "1000-images-augmented": "--recipe cnn-augmented --train-size 1000",
    "1000-images-plain": "--recipe cnn-augmented --train-size 1000 --no-augment",
    "resnet56-3-epochs": "--recipe resnet56 --epochs 3",
    "inception": "--recipe inception",
    **{f"inception-seed{seed}": f"--recipe inception --seed {seed}" for seed in (1, 2, 3)},
    "dinov2": "--recipe dinov2",
    "dinov2-2000-labels": "--recipe dinov2 --train-size 2000",
    "dinov2-300-labels": "--recipe dinov2 --train-size 300",
}


def measure(name: str, data: str, out: Path) -> str:
    folder, timing = out / name, out / f"{name}.seconds"
    if not timing.exists():
        command = [sys.executable, "-m", "cifar_report", "run", *EXPERIMENTS[name].split(), "--data", data]
        one_core = {**os.environ, "TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
        with (out / f"{name}.log").open("w") as log:
            process = subprocess.Popen([*command, "--out", folder, "--overwrite"], env=one_core, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            return f"| {name} | failed; see {log.name} |"
        timing.write_text(f"{usage.ru_utime + usage.ru_stime:.0f}", "utf-8")
    overall = json.loads((folder / "metrics.json").read_text("utf-8"))["overall"]
    training = json.loads((folder / "run.json").read_text("utf-8"))["training"]
    published = f"{PUBLISHED[name].accuracy:.2%}" if name in PUBLISHED else "none"
    interval = f"{overall['AccuracyLower']:.1%} to {overall['AccuracyUpper']:.1%}"
    cells = [
        name,
        published,
        f"{overall['Accuracy']:.2%}",
        interval,
        training["stopped_epoch"],
        f"{timing.read_text('utf-8')} s",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(EXPERIMENTS))
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", type=Path, default=Path("reports/reproduce"))
    parser.add_argument("--record", action="store_true", help="write the figures that `cifar-report recipes` shows")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    print("| Run | Published | Measured | 95% interval | Epochs | Time on one core |\n|---|---|---|---|---|---|")
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for row in pool.map(lambda name: measure(name, options.data, options.out), options.names):
            print(row, flush=True)
    for name in RECIPES.keys() & options.names if options.record else ():
        run = load_run(options.out / name)
        record_accuracy(name, run.accuracy, gray=run.info.settings.grayscale)
        if isinstance(RECIPES[name].network, Pretrained):  # the others' times come from steps.py
            record_seconds(name, float((options.out / f"{name}.seconds").read_text("utf-8")) / 2, estimated=True)


if __name__ == "__main__":
    main()
