"""What the benchmarks share: timing whole commands, and printing rows."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

CIFAR_REPORT = [sys.executable, "-m", "cifar_report"]
PEERS = Path(__file__).with_name("peers")


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(*command: object, env: dict[str, str] | None = None, status: int = 0) -> Timed:
    """Wall time and peak memory, with none of the caller's TensorFlow settings."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TF_")} | (env or {})
    # A child starts with its parent's peak memory, so a small process in between does the measuring.
    with tempfile.NamedTemporaryFile("r") as result:
        done = subprocess.run(
            [sys.executable, __file__, result.name, *map(str, command)], env=clean, capture_output=True, text=True
        )
        if done.returncode != status:
            raise SystemExit(f"{command} failed:\n{done.stderr[-2000:]}")
        return Timed(*json.load(result), done.stdout)


def median_of(runs: int, *command: object, status: int = 0) -> Timed:
    return sorted(timed(*command, status=status) for _ in range(runs))[runs // 2]


def median_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """Within this process: as many runs as fit the budget, and at least one."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def clocked(work: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    """`work`, which now adds the time of each call to `seconds`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        started = time.perf_counter()
        result = work(*arguments, **keywords)
        seconds.append(time.perf_counter() - started)
        return result

    return call


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def met(condition: bool) -> str:
    return "met" if condition else "**missed**"


if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    Path(sys.argv[1]).write_text(json.dumps([time.perf_counter() - started, megabytes]), "utf-8")
    sys.exit(os.waitstatus_to_exitcode(status))
