"""The rules of docs/architecture.md."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.conftest import in_process_of_its_own

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "cifar_report"
FILES = sorted(PACKAGE.rglob("*.py"))
PACKAGES = sorted({file.relative_to(PACKAGE).parts[0] for file in FILES if file.parent != PACKAGE})
EVERYWHERE = {file.stem for file in PACKAGE.glob("*.py")} | {"__version__"}


def allowed_imports():
    rows = re.findall(
        r"^\| `(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.MULTILINE
    )
    return {package: set(re.findall(r"`(\w+)`", imports)) for package, imports in rows}


def nodes_of(file):
    """All but those that only a type checker runs."""
    tree = ast.parse(file.read_text("utf-8"))
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    return ast.walk(tree)


def imported_by(file):
    for node in nodes_of(file):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_the_table_lists_each_package_and_points_down():
    order = list(allowed_imports())
    assert sorted(order) == PACKAGES
    for package, imports in allowed_imports().items():
        assert imports <= set(order[order.index(package) + 1 :])


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_go_one_way(package):
    allowed = allowed_imports()[package] | {package} | EVERYWHERE
    for file in (PACKAGE / package).rglob("*.py"):
        names = list(imported_by(file))
        ours = [name[1:] for name in names if name[0] == "cifar_report" and name[1:]]
        assert {name[0] for name in ours} <= allowed, file
        assert file.name == "backend.py" or not {"tensorflow", "keras"} & {name[0] for name in names}, file
        if package != "metrics":
            assert all(len(name) <= 2 for name in ours if name[0] == "metrics"), f"{file} reaches into metrics"


def test_a_file_name_has_one_meaning():
    """But for a schema, which recipes and runs each have, and `run`, the command and its result."""
    names = Counter(file.stem for file in FILES if not file.stem.startswith("__"))
    assert {name for name, count in names.items() if count > 1} == {"schema", "run"}


def test_no_error_spells_out_a_flag():
    """Python callers see the same messages, so `keywords.option` must name the options."""
    for file in (file for file in FILES if "cli" not in file.parts):
        for node in nodes_of(file):
            if isinstance(node, ast.Call) and re.search("Error$|Notice$|warn$|note$", ast.unparse(node.func)):
                text = re.sub(r"command_line\(.*?\)\)?|dask worker.*", "", ast.unparse(node))
                assert not re.search(r"--[a-z]", text), (file, node.lineno)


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
