"""Real R's answers (R 4.2.2, caret 6.0-93, pROC 1.18.0), stored so that the tests need no R."""

import json
from pathlib import Path

import pytest
import scipy
from packaging.version import parse as parse_version

FOLDER = Path(__file__).parent / "metrics" / "r_results"


def cases(name, keep=lambda case: True):
    found = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))["cases"]
    return pytest.mark.parametrize("case", [pytest.param(case, id=case["name"]) for case in found if keep(case)])


# Before 1.17, SciPy's binomial tail has only eight right digits for a billion items.
TOLERANCE = 1e-9 if parse_version(scipy.__version__) >= parse_version("1.17") else 1e-8


def close_to(expected):
    numbers = {name: float("nan") if value in (None, "NA", "NaN") else value for name, value in expected.items()}
    return pytest.approx(numbers, rel=TOLERANCE, abs=1e-300, nan_ok=True)


def assert_matches(matrix, case):
    assert matrix.labels == case["levels"]
    assert matrix.table.to_numpy().tolist() == case["table"]
    assert matrix.overall.to_dict() == close_to(case["overall"])
    for label, expected in case["by_class"].items():
        assert matrix.by_class.loc[label].to_dict() == close_to(expected)
    assert matrix.to_text(width=case["width"]) == case["printed"]
