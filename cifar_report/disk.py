"""Moves and removes files. On Windows that fails while another program, often a virus scanner, has one open."""

from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_exponential

LOCK_FILE = ".cifar-report.lock"  # marks a folder that a command is writing to
PATIENCE_SECONDS = 3

_patiently = retry(
    retry=retry_if_exception_type(PermissionError),
    wait=wait_exponential(multiplier=0.02, max=0.5),
    stop=lambda state: stop_after_delay(PATIENCE_SECONDS)(state),
    reraise=True,
)


@_patiently
def move(source: Path, target: Path) -> None:
    """Atomically, and over any file that is there."""
    source.replace(target)


@_patiently
def remove(file: Path) -> None:
    file.unlink(missing_ok=True)
