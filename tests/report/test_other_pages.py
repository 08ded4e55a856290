"""The pages of compare, sweep and predict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import cifar_report
from cifar_report.analysis.comparison import Comparison
from cifar_report.analysis.scoring import score_run
from cifar_report.report.predict_page import render_predicted
from cifar_report.report.settings_text import differing_settings
from cifar_report.workflow.predict import top_classes
from tests.made_up import calibrated, evaluated, predictions_table, shapes
from tests.report.reading import downloaded, listed_ids


@pytest.fixture(scope="module")
def comparison(folder, three_runs):
    return cifar_report.compare(three_runs, out=folder / "compare")


class TestCompare:
    def test_only_real_differences_of_a_class_are_bold(self, visit, comparison):
        page = visit(comparison.report_path)
        rows = page.eval_on_selector_all(
            "#classes tbody tr",
            "rows => rows.map(row => [...row.cells].slice(2).map(cell => getComputedStyle(cell).fontWeight > 500))",
        )
        assert rows == [[False, True], [False, True], [True, True]]

    def test_any_two_runs_can_be_paired_with_all_their_items(self, visit, comparison, three_runs):
        page, (_, second, poor) = visit(comparison.report_path), three_runs
        assert "second is better than poor" in page.text_content("#other-pairs")
        page.click("a[href='#items&first=1&second=2']")
        wanted = second.test.ids[second.test.right & ~poor.test.right]
        side = "[data-side]:nth-of-type(2)"
        assert f"{len(wanted)} that second gets right and poor gets wrong" in page.inner_text(side)
        table = downloaded(page, side)
        assert sorted(table["id"]) == sorted(wanted) and table["confidence"].is_monotonic_decreasing
        page.click(f"{side} .more")
        assert listed_ids(page, side) == list(table["id"][:105])
        page.click(f"{side} .card >> nth=0")
        assert page.locator("#viewer dt").all_inner_texts() == ["good", "second", "poor"]

    def test_charts_name_what_they_leave_out_and_settings_really_differ(self, visit, sweep):
        elsewhere = evaluated("elsewhere", sweep.runs[0].predictions)
        page = visit(cifar_report.compare([*sweep.runs, elsewhere]).report_path)
        for heading in ("Accuracy against time", "Training accuracy", "Validation accuracy"):
            expect(page.locator(f"figcaption:has(h3:text-is('{heading}'))")).to_contain_text(": elsewhere.")
        assert page.locator("#settings tbody th").all_inner_texts() == ["kind of run", "seed"]

    def test_only_the_part_of_a_setting_that_differs_is_listed(self, digits_run):
        info, settings = digits_run.info, digits_run.info.settings
        other = replace(settings, augmentation=settings.augmentation | {"flip": True}, train_size=50)
        assert dict(differing_settings([info, replace(info, settings=other)])) == {
            "augmentation: flip": ["none", "yes"],
            "train size": ["none", "50"],
        }

    def test_with_folds_a_class_is_judged_over_the_folds(self, two_class_run):
        def with_every_no_wrong(answers):
            return replace(answers, predicted=np.where(answers.actual == 0, 1, answers.predicted))

        folds = {name: with_every_no_wrong(fold) for name, fold in two_class_run.resamples.items()}
        worse = replace(
            two_class_run, path=Path("worse"), test=with_every_no_wrong(two_class_run.test), resamples=folds
        )
        worse.metrics = score_run(worse)
        comparison = Comparison([two_class_run, worse])
        assert comparison.by_folds and comparison.real_class_differences([1]).tolist() == [[True], [False]]


def test_a_sweep_shows_its_winner_and_the_spread_over_seeds(visit, sweep):
    page, winner = visit(sweep.report_path), sweep.groups.iloc[0]
    assert "The winner on validation data: mlp in colour" in page.inner_text("#sweep")
    assert f"{winner['test']:.2%} ± {100 * winner['test_spread']:.2f}" in page.inner_text("#sweep")
    assert page.locator("#items .tile").count() and "Left out" not in page.inner_text("main")


class TestPredict:
    @pytest.fixture
    def table(self):
        scores, classes = calibrated(1500, 3, skill=1)[1], ["bird", "cat", "dog"]
        table = pd.DataFrame(scores, columns=[f"p_{name}" for name in classes])
        table["id"] = [f"new/{row}.png" for row in range(1500)]
        table["predicted"] = pd.Categorical.from_codes(scores.argmax(axis=1), classes)
        return table.assign(confidence=scores.max(axis=1), problem=None)

    def page_of(self, table):
        images = shapes(len(table), size=16)[0]
        Path("page.html").write_bytes(
            render_predicted(table, top_classes(table, 2), "New", images.__getitem__, "whole")
        )
        return Path("page.html")

    def test_all_images_can_be_sorted_filtered_and_downloaded(self, visit, table):
        page, least_sure = visit(self.page_of(table)), table.sort_values("confidence")
        assert listed_ids(page, "main") == list(least_sure["id"][:60]) and "60 of 1,500" in page.inner_text(".status")
        page.select_option("#order", "surest")
        assert listed_ids(page, "main") == list(least_sure["id"][::-1][:60]) and page.locator(".tile").count() == 60
        page.select_option("#class-filter", "1")
        cats, chosen = least_sure[least_sure["predicted"] == "cat"][::-1], downloaded(page, "main")
        assert list(chosen["id"]) == list(cats["id"]) and "Only those predicted cat" in page.inner_text(".status")
        np.testing.assert_allclose(chosen["confidence"], cats["confidence"], atol=1.1e-6)
        page.select_option("#class-filter", "")
        page.fill("#name-filter", "1499")
        assert listed_ids(page, "main") == ["new/1499.png"]

    def test_unsure_and_unfamiliar_images_are_marked(self, visit, table):
        table = table.assign(unsure=table["confidence"] < 0.4, unfamiliar=table.index > 1489)
        page = visit(self.page_of(table))
        for mark, marked in (("unsure", table["unsure"]), ("none", ~table["unsure"] & ~table["unfamiliar"])):
            page.select_option("#mark-filter", mark)
            assert set(downloaded(page, "main")["id"]) == set(table["id"][marked])
        page.select_option("#mark-filter", "unfamiliar")
        assert page.locator(".card:has(.tile) .badge:text-is('unfamiliar')").count() == 10
        assert downloaded(page, "main")["unfamiliar"].all()


def test_pages_with_nothing_to_list_still_work(visit):
    table = predictions_table(40, ["no", "yes"], skill=9).query("actual == 'yes'")
    twins = [evaluated(name, table) for name in ("one", "other")]
    assert "NA" in visit(twins[0].report_path).inner_text("#two-classes")
    assert "0 that one gets right" in visit(cifar_report.compare(twins).report_path).inner_text("#items")
    unread = pd.DataFrame({"id": ["a.png"], "confidence": np.nan, "problem": "empty"})
    unread["predicted"] = pd.Categorical([None], ["no", "yes"])
    Path("page.html").write_bytes(render_predicted(unread, [[]], "New", None, "whole"))
    assert "a.png empty" in visit(Path("page.html")).inner_text("main")
