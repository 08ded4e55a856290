"""What a run records about when and where it was made. It names no user, host or path."""

import os
import platform
from datetime import UTC, datetime
from importlib import metadata

from cifar_report import __version__


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def versions(*distributions: str) -> dict[str, str]:
    found = {name: metadata.version(name) for name in ("numpy", "pandas", "scipy", *distributions)}
    return {"cifar-report": __version__, "python": platform.python_version(), **found}


def hardware(device: str = "CPU") -> dict[str, str]:
    return {
        "device": device,
        "system": f"{platform.system()} {platform.machine()}",
        "cores": str(os.cpu_count()),
    }
