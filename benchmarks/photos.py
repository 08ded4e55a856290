"""The default on photos beside two peers, as whole commands with no cached features.

The folder of photo sets holds NAME-split.csv files with the columns path, label and split.
"""

import json
import os
import statistics
import subprocess
import tempfile
import venv
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from timing import CIFAR_REPORT, PEERS, header, met, row, timed

PEERS_ENVIRONMENT = PEERS / ".venv"  # several gigabytes, so it is kept for the next time
SCRIPTS = {"probe": "dinov2_probe.py", "fastai": "fastai_photos.py"}
MANY_PHOTOS = 1_000
TIMES_AS_FAST = {"probe": (1.5, 3), "fastai": (3, 8)}  # with few photos, and with many
MAX_MEGABYTES = 2_000


class Result(NamedTuple):
    accuracy: float
    seconds: float
    megabytes: float


def ours(manifest: Path) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        run, empty_cache = Path(scratch, "run"), {"CIFAR_REPORT_CACHE": str(Path(scratch, "cache"))}
        done = timed(*CIFAR_REPORT, "run", "--data", manifest, "--out", run, "--json", env=empty_cache)
        if alerts := json.loads((run / "run.json").read_bytes())["alerts"]:
            raise SystemExit(alerts[0])
    return Result(json.loads(done.output)["overall"]["Accuracy"], done.seconds, done.megabytes)


def peer(python: Path, script: str, manifest: Path) -> Result:
    done = timed(python, PEERS / script, manifest)
    return Result(json.loads(done.output.splitlines()[-1])["accuracy"], done.seconds, done.megabytes)


def show(name: str, own: Result, peers: dict[str, Result], *, many: bool) -> None:
    memory = f"{own.megabytes:,.0f} MB: {met(own.megabytes < MAX_MEGABYTES)}"
    row(name, "cifar-report", f"{own.accuracy:.1%}", f"{own.seconds:.1f} s", memory, "", "")
    for program, other in peers.items():
        lead = 100 * (own.accuracy - other.accuracy)
        ratio, target = other.seconds / own.seconds, TIMES_AS_FAST[program][many]
        figures = (f"{other.accuracy:.1%}", f"{other.seconds:.1f} s", f"{other.megabytes:,.0f} MB")
        row(
            name,
            program,
            *figures,
            f"{lead:+.1f}: {met(lead >= -1)}",
            f"{ratio:.1f}x of {target}x: {met(ratio >= target)}",
        )


def peers_python() -> Path:
    python = PEERS_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(PEERS_ENVIRONMENT, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", PEERS / "requirements.txt"], check=True)
    return python


def warm_up(python: Path, manifest: Path, folder: Path) -> None:
    """Each program runs once on a few photos, so that no timed run downloads weights or compiles bytecode."""
    few = pd.read_csv(manifest).groupby(["split", "label"]).head(20)
    few["path"] = [os.path.relpath(manifest.parent / path, folder) for path in few["path"]]
    few.to_csv(folder / "few.csv", index=False)
    ours(folder / "few.csv")
    for script in SCRIPTS.values():
        peer(python, script, folder / "few.csv")


def measure(options: Namespace, folder: Path) -> None:
    if options.photos is None:
        print("\nThe photo sets were not measured. Name their folder with --photos.")
        return
    manifests = sorted(options.photos.glob("*-split.csv"))
    python = peers_python()
    warm_up(python, manifests[0], folder)
    own_errors, probe_errors = [], []
    header("Set", "Program", "Accuracy", "Time", "Memory", "Our lead, in points", "Our speed")
    for manifest in manifests:
        own = ours(manifest)
        peers = {name: peer(python, script, manifest) for name, script in SCRIPTS.items()}
        photos = len(manifest.read_bytes().splitlines()) - 1
        show(manifest.stem.removesuffix("-split"), own, peers, many=photos > MANY_PHOTOS)
        own_errors.append(1 - own.accuracy)
        probe_errors.append(1 - peers["probe"].accuracy)
    share = statistics.mean(own_errors) / statistics.mean(probe_errors)
    print(f"\nOur mean error is {share:.2f} of the probe's, and should be at most 0.75: {met(share <= 0.75)}")
