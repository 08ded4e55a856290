"""The main paths once more in Firefox, whose dialogs, canvases, history and downloads are its own."""

import pandas as pd
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.report.reading import mistakes_of


def find(firefox, selector):
    found = firefox.find_element("css selector", selector)
    firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
    return found


def soon(firefox, condition):
    return WebDriverWait(firefox, 20, poll_frequency=0.05).until(lambda _: condition())


@pytest.mark.parametrize("name", ["report", "two classes", "ensemble", "sweep", "predict"])
def test_each_page_runs_its_script_and_fits(firefox, pages, name):
    firefox.get(pages[name].as_uri())
    assert find(firefox, ".card .opener").is_displayed()
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_the_view_survives_back_and_a_list_downloads(firefox, two_class_run):
    firefox.get(two_class_run.report_path.as_uri())
    find(firefox, '.heatmap [data-cell="0,1"]').click()
    Select(find(firefox, "#class-filter")).select_by_visible_text("no")
    find(firefox, "#cut-slider").send_keys(Keys.END)
    firefox.get("about:blank")
    firefox.back()
    assert find(firefox, "#cell-title").text.startswith("Actual yes, predicted no")
    assert find(firefox, "#class-filter").get_property("value") == "1"
    assert find(firefox, "#cut-false-positives").text == "0"

    find(firefox, "#grid-mistakes .download").click()
    file = firefox.downloads / "mistakes.csv"
    soon(firefox, lambda: file.exists() and file.stat().st_size)
    assert list(pd.read_csv(file)["id"]) == list(mistakes_of(two_class_run).query("actual == 'no'")["id"])


def test_an_image_opens_large_and_the_focus_returns(firefox, digits_run):
    firefox.get(digits_run.report_path.as_uri())
    find(firefox, "#grid-sample .opener").send_keys(Keys.ENTER)
    firefox.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
    read_gray = """const canvas = document.querySelector("#viewer figure:last-child canvas");
        return canvas && [...canvas.getContext("2d").getImageData(0, 0, 8, 8).data].filter((_, i) => i % 4 === 0)"""
    soon(firefox, lambda: firefox.execute_script(read_gray) == digits_run.images.test[1, ..., 0].ravel().tolist())
    firefox.switch_to.active_element.send_keys(Keys.ESCAPE)
    focused_id = "return document.activeElement.parentElement.dataset.id"
    soon(firefox, lambda: firefox.execute_script(focused_id) == digits_run.test.ids[1])
