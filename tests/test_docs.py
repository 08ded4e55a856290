"""Runs the examples in the docs and in docstrings, on small made-up data."""

import doctest
import importlib
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import cifar_report
from tests.conftest import in_process_of_its_own
from tests.made_up import calibrated, class_folders, predictions_table, shapes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_MORE = ("dinov2", "inception", "imagenet", "--scheduler")  # weights or a cluster; tested elsewhere
WITH_EXAMPLES = [file for file in (ROOT / "cifar_report").rglob("*.py") if ">>>" in file.read_text("utf-8")]


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def users_folder(monkeypatch, no_report):
    """The files that the examples name."""
    pyplot.switch_backend("agg")
    monkeypatch.setattr("cifar_report.training.schedule._MAX_EPOCHS", 1)
    images, labels = shapes(45)
    np.savez("set.npz", x_train=images, y_train=labels, x_test=images[:9], y_test=labels[:9])
    monkeypatch.setenv("CIFAR_REPORT_DATA", "set.npz")
    class_folders("photos")
    Image.fromarray(images[0]).save("photo.jpg")
    predictions_table().to_csv("predictions.csv", index=False)
    digits = cifar_report.load_data("digits").test.labels
    yield {"np": np, "labels": digits, "logits": np.log(calibrated(len(digits), 10)[1])}
    pyplot.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, users_folder, cli):
    if re.search(r"report first|first/model", page.read_text("utf-8")):
        cifar_report.run(recipe="mlp", epochs=1, out="first")
    for language, code in blocks(page):
        if language == "python":
            exec(code, users_folder)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if program == "python" and arguments[0].endswith("classify.py"):
                outcome = in_process_of_its_own(*arguments, command=[sys.executable])
                assert outcome.status == 0 and outcome.out.startswith(arguments[1]), (line, outcome.err)
            if program.endswith("cifar-report") and not any(word in line for word in NEEDS_MORE):
                outcome = cli(*(argument for argument in arguments if argument != "--open"))
                # On made-up data a gate may well stay shut.
                assert outcome.status == 0 or (outcome.status == 3 and "--require" in page.read_text("utf-8")), (
                    line,
                    outcome.err,
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("file", WITH_EXAMPLES, ids=lambda file: file.stem)
def test_docstring_examples(file, no_report):
    results = doctest.testmod(importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts)))
    assert results.attempted and not results.failed
