"""The report of each kind of run: two classes, slices and folds, stopped early, ensembles, and its commands."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix

import cifar_report
from tests.made_up import class_folders, evaluated, predictions_table
from tests.report.reading import downloaded, listed_ids, mistakes_of, rewritten

CELLS = ("true-positives", "false-negatives", "false-positives", "true-negatives")


def two_by_two(page):
    return [int(page.inner_text(f"#cut-{name}")) for name in CELLS]


def counts_at(run, cut):
    table = run.predictions
    return confusion_matrix(table["actual"] == "yes", table["p_yes"] >= cut, labels=[True, False]).ravel().tolist()


class TestTwoClasses:
    def test_the_summary_leads_with_the_positive_class(self, visit, two_class_run):
        page, stored = visit(two_class_run.report_path), two_class_run.metrics
        summary, limits = page.inner_text("#summary .stats >> nth=0"), stored["limits"]["by_class"]["yes"]
        assert summary.split()[:3] == ["Positive", "class", "yes"] and page.inner_text("[data-metric=cut]") == "0.3"
        assert page.inner_text("[data-metric=Sensitivity]") == f"{stored['by_class']['yes']['Sensitivity']:.2%}"
        for name, layout in (("sensitivity", ".1%"), ("specificity", ".1%"), ("auc", ".3f")):
            assert " to ".join(format(limit, layout) for limit in limits[name]) in summary
        for first in (".heatmap tbody th", "#by-class tbody th", "#class-filter [value='0']"):
            assert page.locator(first).first.text_content().startswith("yes")
        assert page.locator(".heatmap .count").all_inner_texts() == list(map(str, counts_at(two_class_run, 0.3)))
        assert page.text_content("#printout") == two_class_run.confusion_matrix.to_text("everything")

    def test_the_slider_moves_the_table_and_the_point(self, visit, two_class_run):
        page = visit(two_class_run.report_path)
        assert two_by_two(page) == counts_at(two_class_run, 0.3) and "flatters these items" in page.inner_text("#cut")
        for cut in (0.05, 0.8):
            page.fill("#cut-slider", str(cut))
            assert two_by_two(page) == counts_at(two_class_run, cut)
            distance = page.evaluate("""() => {
                const dot = document.getElementById("cut-point").getBoundingClientRect();
                const curve = document.querySelector("#cut path[style*='--blue']");
                const [x, y] = [dot.x + dot.width / 2, dot.y + dot.height / 2];
                const along = Array.from({length: 2000}, (_, i) => curve.getTotalLength() * i / 2000);
                const points = along.map(at => curve.getPointAtLength(at).matrixTransform(curve.getScreenCTM()));
                return Math.min(...points.map(point => Math.hypot(point.x - x, point.y - y)));
            }""")
            assert distance < 3
        page.reload()
        assert two_by_two(page) == counts_at(two_class_run, 0.8) and "tried on this page" in page.inner_text("#cut")
        page.click("#cut-reset")
        assert two_by_two(page) == counts_at(two_class_run, 0.3)
        table = downloaded(page, "#cut", "a[download]").set_index("cut")
        assert table.loc[0.65].iloc[:4].tolist() == counts_at(two_class_run, 0.65)

    def test_labels_alone_give_no_cut_and_no_slider(self, visit):
        run = evaluated("run", predictions_table(60, ["no", "yes"]).iloc[:, :3])
        page = visit(run.report_path)
        assert "not known" in page.inner_text("#two-classes") and page.locator("#cut").count() == 0


def test_slices_and_folds_have_figures_and_a_finding_links_to_its_items(visit, two_class_run):
    page = visit(two_class_run.report_path)
    assert page.locator("#slices svg, #folds svg").count() == 2
    page.click("text=It does worse where site is south & =east")
    expect(page.locator("#cell-title")).to_be_in_viewport()
    mistakes = mistakes_of(two_class_run)
    assert listed_ids(page, "#cell") == list(mistakes["id"][mistakes.index >= 300])


def test_a_run_that_stopped_early_says_so_and_marks_its_best_epoch(visit):
    random = np.random.default_rng(0)
    noise = random.integers(256, size=(200, 8, 8, 3), dtype=np.uint8), np.arange(200) % 3
    run = cifar_report.run(noise, recipe="mlp", image_size=8, epochs=40, patience=1, verbose=False)
    page, training = visit(run.report_path), run.info.training
    assert f"stopped early, after epoch {training.stopped_epoch} of 40" in page.inner_text("#training")
    assert f"weights of epoch {training.best_epoch}" in page.inner_text("#training")
    assert {"Best", "Stopped"} <= set(page.locator("#training svg text").all_text_contents())
    assert "Medium" not in page.inner_text("#summary")


def test_the_pointer_to_medium_is_for_cifar_and_an_alert_comes_first(visit, digits_run):
    info = replace(digits_run.info, data=replace(digits_run.info.data, name="CIFAR-10"))
    info.alerts = ["<b>Trained without its weights</b>"]
    page = visit(rewritten(digits_run, info=info).report_path)
    assert "--recipe medium-article" in page.inner_text("#summary")
    assert info.alerts[0] in page.inner_text("main > :first-child")


def test_a_vote_that_is_worse_than_its_best_member_says_so(visit, vote, cli, monkeypatch):
    page = visit(vote.report_path)
    assert "Its members vote" in page.inner_text("#ensemble") and "best member alone" in page.text_content("#ensemble")
    gap = 100 * (vote.info.ensemble.members[0].accuracy - vote.accuracy)
    assert f"below that of good by {gap:.2f} points" in page.inner_text("[data-finding=worse-ensemble]")
    monkeypatch.chdir(vote.path.parent)
    assert "good is better than" in cli(*shlex.split(page.inner_text("#try-worse-ensemble"))[1:]).out


def test_the_copied_command_repeats_the_run(visit, cli):
    class_folders("it's my photos", 45)
    options = ("--recipe", "mlp", "--epochs", 2, "--image-size", 8, "--grayscale", "--seed", 3)
    assert cli("run", "--data", "it's my photos", *options, "--out", "first").status == 0
    page = visit(Path("first/report.html"), permissions=["clipboard-read", "clipboard-write"])
    page.click("[data-copy=command]")
    expect(page.locator("[data-copy=command]")).to_have_text("Copied")
    program, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cifar_report.report.run_page.render_report", lambda run: {"report.html": b""})
        assert program == "cifar-report" and cli(*arguments, "--out", "again").status == 0
    assert Path("again/predictions.csv").read_bytes() == Path("first/predictions.csv").read_bytes()
