"""A reader's way through a run's report: the address, the lists, the heatmap and the large view."""

import re
from dataclasses import replace

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from cifar_report.analysis.selection import Selection
from cifar_report.datasets.transforms import to_grayscale
from cifar_report.predictions.record import Predictions
from cifar_report.report import pictures
from cifar_report.report.item_data import millionths
from cifar_report.runs.run import Images
from tests.made_up import calibrated, evaluated, predictions_table, shapes
from tests.report.reading import downloaded, listed_ids, mistakes_of, rewritten


def test_back_and_links_keep_the_cell_the_filter_and_the_theme(visit, awkward_run):
    def view(page):
        menus = [page.input_value(menu) for menu in ("#cell-actual", "#cell-predicted", "#class-filter")]
        theme = page.get_attribute("html", "data-theme")
        return menus, theme, listed_ids(page, "#cell"), listed_ids(page, "#grid-mistakes")

    page = visit(awkward_run.report_path)
    page.click('.heatmap [data-cell="4,5"]')
    page.select_option("#class-filter", "3")
    page.click("#theme")
    page.click("nav a[href='#classes']")
    chosen, address = view(page), page.url
    assert chosen[:2] == (["4", "5", "3"], "dark")
    page.goto("data:text/html,another page")
    page.go_back()
    assert view(page) == chosen
    linked = visit(awkward_run.report_path, fragment="#" + address.partition("#")[2])
    assert view(linked) == chosen
    expect(linked.locator("#classes h2")).to_be_in_viewport()

    page.go_back()
    page.go_back()
    expect(page.locator("#class-filter")).to_have_value("")
    assert view(page)[:2] == (["4", "5", ""], "dark")


def test_a_mangled_address_shows_the_usual_view(visit, two_class_run):
    page = visit(two_class_run.report_path, fragment="#nowhere&actual=9&class=__proto__&cut=length&slice=%")
    assert len(listed_ids(page, "#grid-mistakes")) == 21 and page.is_visible("#cut-own")


def test_a_printed_page_says_that_it_is_filtered(visit, digits_run):
    page = visit(digits_run.report_path)
    page.select_option("#class-filter", label="7")
    page.emulate_media(media="print")
    for grid in page.locator("[data-grid]").all():
        assert "Only the actual class 7" in grid.inner_text()


def test_a_grid_has_its_total_the_rest_and_a_download(visit, awkward_run):
    page, mistakes = visit(awkward_run.report_path), mistakes_of(awkward_run)
    assert f"Showing 21 of {len(mistakes)} items" in page.inner_text("#grid-mistakes")
    while page.is_visible("#grid-mistakes .more"):
        page.click("#grid-mistakes .more")
    assert listed_ids(page, "#grid-mistakes") == list(mistakes["id"])
    table = downloaded(page, "#grid-mistakes")
    assert list(table["id"]) == list(mistakes["id"])
    np.testing.assert_allclose(table["confidence"], mistakes["confidence"], atol=1.1e-6)
    assert len(downloaded(page, "#cell")) == awkward_run.metrics["most_confused"][0]["count"]


def test_every_mistake_gets_a_picture_before_most_right_answers(visit, three_runs, monkeypatch):
    run = three_runs[1]
    monkeypatch.setitem(pictures._BUDGET, True, 450_000)
    run = rewritten(run, images=Images(np.arange(900), shapes(900)[0]))
    page = visit(run.report_path, fragment="#cell&actual=2&predicted=1")
    held = int(re.search(r"holds (\d+) images", page.inner_text("#cell"))[1])
    assert held < 450 and page.locator("#cell .tile").count() == len(listed_ids(page, "#cell")) > 90


def test_right_answers_take_little_room_from_mistakes():
    truth, scores = calibrated(10_000, 10, skill=2)
    test = Predictions(np.arange(10_000).astype(str), truth, scores.argmax(axis=1), scores)
    is_right = test.right[Selection(test, 10).ranked]
    assert is_right[: np.flatnonzero(~is_right)[-1]].sum() <= 140


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_stays_still_under_the_pointer(visit, digits_run, width):
    page = visit(digits_run.report_path, width)
    cell = page.locator('.heatmap [data-cell="2,3"]')
    cell.evaluate("cell => cell.scrollIntoView({block: 'end'})")
    box = cell.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        page.wait_for_timeout(150)  # for any smooth scrolling to show
        assert cell.bounding_box() == box and "Actual 2, predicted 3" in page.inner_text("#cell-title")
    on_top = "(() => { const box = document.activeElement.getBoundingClientRect(); return document.activeElement"
    on_top += ".contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) })()"
    for key in ["End", *["ArrowDown"] * 7, "Enter", "Home", *["ArrowUp"] * 9]:
        page.keyboard.press(key)
        assert page.evaluate(on_top), key


class TestTheLargeView:
    def test_it_opens_steps_and_closes_by_keyboard(self, visit, two_class_run):
        page, mistakes = visit(two_class_run.report_path), mistakes_of(two_class_run)
        page.focus("#grid-mistakes .download")
        for key in ("Tab", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        second = mistakes.iloc[1]
        site = two_class_run.predictions.set_index("id")["site"][second["id"]]
        assert page.inner_text("#viewer-title") == second["id"]
        assert all(text in page.inner_text("#viewer") for text in (f"{second['confidence']:.1%}", site))
        assert Axe().run(page, context="#viewer").response["violations"] == []
        for _ in range(25):
            page.keyboard.press("ArrowRight")
        page.click("#viewer-previous")
        page.keyboard.press("Escape")
        expect(page.locator(f"#grid-mistakes [data-id='{mistakes['id'].iloc[25]}'] button")).to_be_focused()

    def test_it_shows_what_the_network_saw(self, visit, digits_run):
        colour = shapes(len(digits_run.test.ids), size=128)[0]
        info = replace(digits_run.info, settings=replace(digits_run.info.settings, image_size=16))
        page = visit(rewritten(digits_run, info=info, images=Images(np.arange(len(colour)), colour)).report_path)
        page.click("#grid-sample .card >> nth=4")
        expect(page.locator("#viewer")).to_contain_text("As the network saw it: 16×16 pixels, in gray")
        pixels = page.locator("#viewer canvas").last.evaluate(
            "canvas => [...canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data]"
        )
        seen = to_grayscale(colour[4].reshape(16, 8, 16, 8, 3).mean(axis=(1, 3)))
        assert np.abs(np.reshape(pixels, (16, 16, 4))[..., :3] - seen).mean() < 4

    @pytest.mark.parametrize("place", [".strip", ".samples", "#cell"])
    def test_any_image_opens(self, visit, digits_run, hundred_run, place):
        run = digits_run if place == ".samples" else hundred_run  # the digits may have no mistake to show
        page = visit(run.report_path)
        page.click(f"{place} .opener >> nth=0")
        expect(page.locator("#viewer canvas").first).to_be_visible()
        page.mouse.click(2, 2)
        expect(page.locator(f"{place} .opener").first).to_be_focused()


class TestAHundredClasses:
    def test_a_class_can_be_found_with_what_it_is_taken_for(self, visit, hundred_run):
        page = visit(hundred_run.report_path)
        page.fill("#classes [type=search]", "PER_07")
        assert page.locator("#by-class tbody tr:visible").count() == 1
        page.click("#by-class tbody tr:visible >> text=taken for sweet_pepper_42")
        inside = (hundred_run.test.actual == 7) & (hundred_run.test.predicted == 42)
        assert page.locator("#cell .tile").count() == inside.sum() > 10
        page.emulate_media(media="print")
        assert "Only the 1 of 100 classes" in page.inner_text("#classes")

    def test_the_summary_and_the_charts_name_the_same_weakest(self, visit, hundred_run):
        page = visit(hundred_run.report_path)
        assert "The weakest class is sweet_pepper_07" in page.inner_text("#summary")
        names = [page.locator(f"{chart} text:has-text('sweet')").all_text_contents()[:3] for chart in CHARTS]
        assert names[0][0] == "sweet_pepper_07" and names[0] == names[1] == names[2]

    def test_an_empty_class_has_no_share(self, visit):
        run = evaluated("run", predictions_table(60, skill=9).query("actual != 'dog'"))
        page = visit(run.report_path)
        page.check("#view-row")
        assert [page.inner_text(f'.heatmap [data-cell="{cell}"]') for cell in ("2,0", "1,0")] == ["NA", "0.0%"]


CHARTS = ("#classes svg", "svg[aria-label^=ROC]", "svg[aria-label^=Precision]")
HIDDEN_WIDTH = "strip => strip.scrollWidth - strip.clientWidth"


class TestLegibility:
    def test_the_table_of_classes_fits_a_desktop(self, visit, hundred_run):
        page = visit(hundred_run.report_path)
        assert page.eval_on_selector("#classes .scroll", HIDDEN_WIDTH) == 0 and not page.is_visible("#classes .cue")

    def test_a_phone_is_told_of_hidden_tabs_and_columns(self, visit, hundred_run):
        page = visit(hundred_run.report_path, 320)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        expect(page.locator("#classes .cue")).to_be_visible()
        assert "\u203a" in page.eval_on_selector(".tabs", "tabs => getComputedStyle(tabs, '::after').content")
        page.eval_on_selector("#classes .scroll", "strip => strip.scrollLeft = strip.scrollWidth")
        expect(page.locator("#classes .cue")).to_be_hidden()

    def test_no_name_breaks_inside_a_number(self, visit, two_class_run):
        page = visit(two_class_run.report_path, 320)
        lines = page.eval_on_selector(
            "#grid-mistakes .id",
            """id => [...id.childNodes].filter(part => /\\d/.test(part.textContent)).map(part => {
                const range = new Range();
                range.selectNode(part);
                return new Set([...range.getClientRects()].map(box => box.top)).size;
            })""",
        )
        assert lines == [1, 1, 1]

    def test_ids_and_the_second_probability_are_explained(self, visit, hundred_run, two_class_run):
        page, first = visit(hundred_run.report_path), mistakes_of(hundred_run).iloc[0]
        assert "counted from 0" in page.inner_text("#predictions")
        assert f"% for {first['actual']}" in page.inner_text("#grid-mistakes .card >> nth=0")
        assert "counted from 0" not in two_class_run.report_path.read_text("utf-8")

    def test_a_probability_reads_the_same_everywhere(self, visit, three_runs):
        test = three_runs[0].test
        close_calls = np.resize([0.73746, 0.7374999, 0.73751, *[0.5625] * 7], 900)
        scores = np.where(np.arange(3) == test.predicted[:, None], close_calls[:, None], (1 - close_calls[:, None]) / 2)
        path = rewritten(three_runs[0], test=replace(test, probabilities=scores)).report_path
        scripted, plain = visit(path), visit(path, java_script_enabled=False)
        sure = "#grid-mistakes .odds:has-text('sure')"
        rows = [int(name.removeprefix("item")) for name in listed_ids(plain, "#grid-mistakes")]
        expected = [f"{close_calls[row]:.1%} sure" for row in rows]
        assert scripted.locator(sure).all_inner_texts() == plain.locator(sure).all_inner_texts() == expected
        assert {"73.7% sure", "73.8% sure"} <= set(expected)
        assert millionths([0.7374999, 0.73746]) == [737499, 737460]
