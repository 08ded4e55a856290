"""The heat map and the nearest training images in the large view, and the finding about mistakes that look alike."""

from dataclasses import replace

import numpy as np
import pytest

import cifar_report
from cifar_report.runs.schema import AlikeMistakes
from tests.report.reading import listed_ids, mistakes_of, rewritten

GREEN_IN_CORNERS = """canvas => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [10 * width + width - 10, (width - 10) * width + 10].map((pixel) => data[4 * pixel + 1]);
}"""


@pytest.fixture(scope="module")
def weak_run(folder, own_environment):
    return cifar_report.run("digits", recipe="mlp", epochs=1, image_size=16, out=folder / "weak", verbose=False)


def test_a_mistake_shows_its_map_and_its_neighbours(weak_run, visit):
    images = replace(weak_run.images, heat_maps=np.zeros_like(weak_run.images.heat_maps))
    images.heat_maps[0, 0, -1] = 255
    run = rewritten(weak_run, images=images)
    page = visit(run.report_path, width=320)
    page.locator("#grid-mistakes .opener").first.press("Enter")
    heat = page.locator("canvas.heat")
    surest = mistakes_of(run).iloc[0]
    assert heat.get_attribute("aria-label") == f"Heat map for {surest['predicted']}. It is hottest at the top right."
    top_right, bottom_left = heat.evaluate(GREEN_IN_CORNERS)
    assert top_right > 200 > 50 > bottom_left
    assert heat.bounding_box() == page.locator("figure:has(canvas.heat) canvas").first.bounding_box()
    expected = run.items.iloc[images.neighbour_rows[images.neighbours[0]]]
    assert page.locator(".neighbours .id").all_text_contents() == expected["id"].tolist()
    assert page.locator(".neighbours .actual").all_text_contents() == expected["label"].tolist()
    assert page.evaluate("viewer.scrollWidth <= viewer.clientWidth")
    page.locator("#viewer-heat").press("Space")
    assert heat.is_hidden()


def test_a_mistake_beyond_the_budget_says_so_and_a_right_answer_says_nothing(weak_run, visit):
    first = {name: getattr(weak_run.images, name)[:1] for name in ("explained_rows", "heat_maps", "neighbours")}
    page = visit(rewritten(weak_run, images=replace(weak_run.images, **first)).report_path)
    page.locator("#grid-mistakes .opener").first.click()
    page.locator("#viewer-heat").press("ArrowRight")
    assert "only 1 of the surest mistakes" in page.inner_text("#viewer-parts")
    assert page.is_hidden("#viewer-heat") and page.evaluate("viewer.contains(document.activeElement)")
    page.keyboard.press("Escape")
    page.locator("#grid-sample .right .opener").first.click()
    assert "training images" not in page.inner_text("#viewer-parts")


def test_the_finding_leads_to_its_items_even_without_images(weak_run, visit):
    ids = mistakes_of(weak_run)["id"].tolist()[-3:]
    info = replace(weak_run.info, alike_mistakes=AlikeMistakes(ids, 5, 31, 1, 0.004))
    page = visit(rewritten(weak_run, info=info, images=None).report_path)
    assert "3 of 5 similar items" in page.inner_text("[data-finding=alike-mistakes]")
    page.locator("[data-finding=alike-mistakes] a").first.click()
    assert page.evaluate("document.activeElement.id") == "grid-alike"
    assert listed_ids(page, "#grid-alike") == ids
