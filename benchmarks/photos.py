"""The default on photos beside two peers, as whole commands with no cached features. Use a quiet machine.

python benchmarks/photos.py PHOTO_SETS_FOLDER --peers PYTHON [--fastai PYTHON]

The folder holds NAME-split.csv files with the columns path, label and split. Have every program's weights
downloaded and its bytecode compiled beforehand, or the first set pays for that.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import CIFAR_REPORT, header, met, row, timed

PEERS = Path(__file__).with_name("peers")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the photo sets")
    parser.add_argument("--peers", type=Path, help="a Python with the peers' libraries; without it, only ours runs")
    parser.add_argument("--fastai", type=Path, help="another Python for fastai, which needs an older PyTorch")
    options = parser.parse_args()
    scripts = {
        "probe": (options.peers, "dinov2_probe.py"),
        "fastai": (options.fastai or options.peers, "fastai_photos.py"),
    }
    own_errors, probe_errors = [], []
    header("Set", "Program", "Accuracy", "Time", "Memory", "Our lead, in points", "Our speed")
    for manifest in sorted(options.folder.glob("*-split.csv")):
        own = ours(manifest)
        peers = {name: peer(python, script, manifest) for name, (python, script) in scripts.items() if python}
        photos = len(manifest.read_bytes().splitlines()) - 1
        show(manifest.stem.removesuffix("-split"), own, peers, many=photos > MANY_PHOTOS)
        own_errors.append(1 - own.accuracy)
        if "probe" in peers:
            probe_errors.append(1 - peers["probe"].accuracy)
    if probe_errors:
        share = statistics.mean(own_errors) / statistics.mean(probe_errors)
        print(f"\nOur mean error is {share:.2f} of the probe's, and should be at most 0.75: {met(share <= 0.75)}")


if __name__ == "__main__":
    main()
