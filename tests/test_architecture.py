"""The import rules of docs/architecture.md."""

import ast
import re
import sys
from pathlib import Path

import pytest

from tests.conftest import in_process_of_its_own

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "cifar_report"
EVERYWHERE = {file.stem for file in PACKAGE.glob("*.py")} | {"__version__"}


def allowed_imports():
    rows = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
    return {package: set(re.findall(r"`(\w+)`", imports)) for package, imports in rows}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "package",
    [
        folder.name
        for folder in PACKAGE.iterdir()
        if folder.is_dir() and folder.name not in ("templates", "__pycache__")
    ],
)
def test_imports_go_one_way(package):
    allowed = allowed_imports()[package] | {package} | EVERYWHERE
    for file in (PACKAGE / package).rglob("*.py"):
        names = [name.split(".") for name in imported_by(file)]
        assert {name[1] for name in names if name[0] == "cifar_report"} <= allowed, file
        assert file.name == "backend.py" or not {"tensorflow", "keras"} & {name[0] for name in names}, file


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cifar_report.metrics", ["tensorflow", "matplotlib", "cv2", "sklearn"]),
        ("cifar_report.cli", ["numpy", "pandas"]),
    ],
)
def test_light_modules_stay_light(module, heavy):
    script = f"import sys, {module}; print([name for name in {heavy} if name in sys.modules])"
    assert in_process_of_its_own(script, command=[sys.executable, "-c"]).out == "[]\n"
