import base64
import csv
import io
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

from cifar_report.report import item_data
from tests.made_up import AWKWARD, evaluated, predictions_table
from tests.report.reading import downloaded, listed_ids


def test_each_cell_lists_exactly_its_items(visit, awkward_run):
    page, table = visit(awkward_run.report_path), awkward_run.predictions
    stored = pd.read_csv(awkward_run.path / "predictions.csv", dtype=str, keep_default_na=False)
    assert list(stored["id"]) == list(table["id"])
    for actual, predicted in [(0, 0), (0, 1), (1, 0), (4, 5), (8, 3)]:
        cell = page.locator(f'.heatmap [data-cell="{actual},{predicted}"]')
        cell.click()
        inside = (stored["actual"].str.lstrip("'") == AWKWARD[actual]) & (
            stored["predicted"].str.lstrip("'") == AWKWARD[predicted]
        )
        assert sorted(listed_ids(page, "#cell")) == sorted(stored["id"][inside])
        assert cell.inner_text() == str(inside.sum())
    page.locator('.heatmap [data-cell="0,0"]').focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#cell-title").startswith("Actual $x$, predicted {{7*7}}: ")


def test_the_numbers_are_those_of_the_metrics_file(visit, awkward_run):
    page, stored = visit(awkward_run.report_path), json.loads((awkward_run.path / "metrics.json").read_text("utf-8"))
    shown = dict(
        page.eval_on_selector_all("[data-metric]", "all => all.map(one => [one.dataset.metric, one.textContent])")
    )
    values = stored["overall"] | stored["probabilities"]
    assert len(shown) == 7
    assert shown == {name: format(values[name], ".2%" if name.startswith("Accuracy") else ".4f") for name in shown}
    rows = page.eval_on_selector_all(
        "#by-class tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.firstChild.textContent))"
    )
    assert {row[0]: row[2:11] for row in rows} == {
        label: [f"{value:.4f}" for name, value in by_name.items() if name not in ("Precision", "Recall")]
        for label, by_name in stored["by_class"].items()
    }
    page.click("#by-class th:has-text('F1') button")
    assert page.eval_on_selector_all("#by-class tbody th", "all => all.map(th => th.firstChild.data)") == sorted(
        AWKWARD, key=lambda c: round(stored["by_class"][c]["F1"], 4)
    )


def test_names_show_as_typed_also_in_figures_and_downloads(visit, awkward_run):
    page = visit(awkward_run.report_path)
    assert page.inner_text("h1") == "<b>{{7*7}}</b>" and page.locator("img").count() == 0
    assert set(AWKWARD[1:]) <= set(page.locator("#classes svg text").all_text_contents())
    assert set(AWKWARD[1:]) <= set(
        ElementTree.parse(awkward_run.path / "figures" / "confusion.svg").getroot().itertext()
    )
    address = page.get_attribute("a[download='classes.csv']", "href")
    rows = list(csv.reader(io.StringIO(base64.b64decode(address.partition(",")[2]).decode("utf-8-sig"))))
    assert {"'=1+1", "猫"} <= {row[0] for row in rows}
    assert set(downloaded(page, "#grid-unsure")["actual"]) == {row[0] for row in rows[1:]}


def test_each_picture_is_its_own_item_and_the_filter_works(visit, digits_run):
    page = visit(digits_run.report_path)
    page.select_option("#class-filter", label="7")
    cards = page.locator("#grid-sample .card:visible")
    assert cards.locator(".actual").all_inner_texts() == ["7"] * 21
    row = list(digits_run.test.ids).index(cards.nth(20).get_attribute("data-id"))
    seen = (
        Image.open(io.BytesIO(cards.nth(20).locator(".tile").screenshot())).convert("RGB").resize((8, 8), Image.NEAREST)
    )
    assert np.abs(np.asarray(seen, int) - digits_run.images.test[row]).mean() < 3


def test_it_reads_without_javascript_and_prints(visit, digits_run):
    page = visit(digits_run.report_path, java_script_enabled=False)
    for part in (
        ".lead",
        ".heatmap",
        "#by-class",
        "#grid-sample .tile",
        "#confidence svg",
        "#training svg",
        "#command",
    ):
        assert page.locator(part).first.is_visible(), part
    page.check("#view-row")
    assert page.inner_text('.heatmap [data-cell="0,0"]').endswith("%")
    assert 3 <= page.pdf().count(b"/Type /Page\n") <= 9


def test_the_policy_forbids_requests_and_no_path_is_given_away(browser, digits_run):
    page = browser.new_page()
    page.goto(digits_run.report_path.as_uri())
    assert page.evaluate("fetch('data:,').then(() => 'allowed', () => 'refused')") == "refused"
    page.close()
    for private in (str(digits_run.path.parent), os.path.expanduser("~/")):  # noqa: PTH111
        assert private not in digits_run.report_path.read_text("utf-8") + (digits_run.path / "run.json").read_text(
            "utf-8"
        )


@pytest.mark.parametrize("name", ["report", "two classes", "ensemble", "sweep", "predict"])
@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_pages_are_accessible_and_fit_the_screen(visit, pages, name, width, scheme):
    page = visit(pages[name], width, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    violations = Axe().run(page).response["violations"]
    serious = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    assert serious == []


def test_many_classes_and_items_say_what_was_left_out(visit, monkeypatch):
    monkeypatch.setattr(item_data, "MOST_ITEMS", 1000)
    run = evaluated("run", predictions_table(3000, [f"class {i}" for i in range(120)], skill=2).iloc[:, :3])
    page = visit(Path("run/report.html"))
    assert "1,000 of the 3,000 items" in page.inner_text("#cell") and page.locator(".heatmap tbody tr").count() == 18
    assert "printout is left out" in page.inner_text("#classes") and page.locator("#confidence, #training").count() == 0
    wrong = (~run.test.right).sum()
    assert f"of {wrong:,} items. The page lists" in page.inner_text("#grid-mistakes .status")
    assert run.metrics["most_confused"][0]["actual"] in page.inner_text("#cell-title")
