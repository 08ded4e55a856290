import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from cifar_report import InputError, Optimizer, Recipe, Stack
from cifar_report.analysis.voting import combine
from tests.made_up import class_folders, evaluated, predictions_table, shapes

pytestmark = pytest.mark.usefixtures("no_report")

LINEAR = Recipe("linear", Stack(""), epochs=2, patience=None, validation=0)
SMALL = Recipe("small", Stack("C8 P"), optimizer=Optimizer("adam", 0.01), epochs=4, validation=0.2)


@pytest.fixture
def no_page(monkeypatch):
    monkeypatch.setattr("cifar_report.report.compare_page.render_comparison", lambda *_: {"compare.html": b"left out"})


def test_runs_are_joined_by_id_and_class_name(no_page):
    table = predictions_table()
    first, shuffled = (
        evaluated("first", table),
        evaluated("shuffled", table.sample(frac=1, random_state=0).iloc[:, ::-1]),
    )
    assert shuffled.classes == first.classes[::-1]
    assert cifar_report.compare([first, shuffled]).verdicts == ["first and shuffled get exactly the same items right."]
    np.testing.assert_allclose(cifar_report.ensemble([first, shuffled]).test.probabilities, first.test.probabilities)


def test_only_a_real_loss_fails_the_gate(cli, no_page):
    for name, skill, seed in (("old", 2, 1), ("alike", 2, 2), ("worse", 0.8, 3)):
        evaluated(name, predictions_table(skill=skill, seed=seed))
    for pair in (("old", "alike"), ("alike", "old")):
        outcome = cli("compare", *pair, "--fail-if-worse")
        assert outcome.status == 0 and "cannot be told apart" in outcome.out
    assert cli("compare", "worse", "old", "--fail-if-worse").status == 0
    outcome = cli("compare", "old", "worse", "alike", "--fail-if-worse", "--json")
    outcome.refused("old is better than worse", status=3)
    assert [row["worse"] for row in json.loads(outcome.out)["ranking"]] == [False, False, True]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (predictions_table(298), r"test items: only first has 2 \('item298', 'item299'\)"),
        (predictions_table(truth_seed=1), "different true labels"),
        (predictions_table(classes=["bird", "cat", "fox"]), "only first has 1 .'dog'.; only other has 1 .'fox'."),
    ],
)
def test_runs_on_different_items_are_refused(other, message):
    with pytest.raises(InputError, match=message):
        cifar_report.compare([evaluated("first"), evaluated("other", other)])


def test_votes_and_their_ties():
    rows = [[[0.51, 0.49], [0.6, 0.4]], [[0.51, 0.49], [0.1, 0.9]], [[0.0, 1.0], [0.5, 0.5]]]
    members = [(np.argmax(each, axis=1), np.array(each)) for each in rows]
    assert (combine(members, "vote")[0][0], combine(members, "mean")[0][0]) == (0, 1)
    assert combine(members[:2], "vote")[0][1] == 1


def test_an_ensemble_predicts_without_its_members(cli):
    class_folders("photos", 45, size=48)
    cifar_report.run("photos", recipe=SMALL, out="a", grayscale=True)
    cifar_report.run("photos", recipe=SMALL, out="b", image_size=24)
    assert cli("ensemble", "a", "b", "--method", "vote", "--out", "both").status == 0
    shutil.rmtree("a")
    shutil.rmtree("b")
    run = cifar_report.load_run("both")
    again = cifar_report.predict("both", [Path("photos", name) for name in run.test.ids])
    np.testing.assert_allclose(again.filter(like="p_"), run.test.probabilities, atol=1e-5)
    assert list(again["predicted"]) == list(run.predictions["predicted"])
    assert run.info.ensemble.accuracy_by_size[-1] == [run.accuracy]


def test_a_sweep_survives_a_failure_skips_finished_runs_and_picks_on_validation(no_page, capsys):
    # Wrong test labels: the better a model, the worse it scores on them.
    test = shapes(30, seed=1)
    data = shapes(150), (test[0], (test[1] + 1) % 3)
    untrained = replace(LINEAR, optimizer=Optimizer("sgd", 1e-9))
    broken = replace(SMALL, name="broken", optimizer=Optimizer("sgd", 1e30))
    result = cifar_report.sweep([broken, untrained, SMALL], seeds=2, data=data, out="sweep")
    assert len(result.failures) == 2 and list(result.groups["group"]) == ["small in colour", "linear in colour"]
    assert result.groups["test"].is_monotonic_increasing and list(result.groups["seeds"]) == [2, 2]
    result.runs[0].path.rename("sweep/renamed")
    capsys.readouterr()
    cifar_report.sweep([untrained, SMALL], seeds=2, data=data, out="sweep")
    assert "4 already finished, 0 to do" in capsys.readouterr().err


def test_the_sweep_command(cli):
    outcome = cli("sweep", "--recipe", "mlp", "--grayscale", "--colour", "--epochs", 1, "--image-size", 8)
    assert outcome.status == 0 and "Winner, by validation accuracy: mlp in" in outcome.out
    assert "The winner on validation data" in Path("reports/sweep/compare.html").read_text("utf-8")


def test_a_cluster_with_no_shared_disk_loses_a_worker_mid_run(no_page):
    distributed = pytest.importorskip("distributed")
    class_folders("photos", 45)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    Path("elsewhere").mkdir()  # from there, the photos' relative path leads nowhere

    def start(*arguments):
        return subprocess.Popen([*dask, *arguments, *local], cwd="elsewhere", stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", str(port))]
    processes += [start("worker", address, "--no-nanny", "--nthreads", "1", "--name", name) for name in "12"]
    killed = []

    def kill_a_busy_worker(client):
        for _ in range(1000):
            for worker, tasks in client.processing().items():
                if any(str(task).startswith("fold") for task in tasks):
                    victim = processes[int(client.scheduler_info()["workers"][worker]["name"])]
                    time.sleep(1)
                    victim.kill()
                    killed.append(victim)
                    return
            time.sleep(0.05)

    try:
        with distributed.Client(address, timeout=30, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=30)
            killer = threading.Thread(target=kill_a_busy_worker, args=(client,))
            killer.start()
            result = cifar_report.sweep([SMALL], seeds=2, folds=2, data="photos", scheduler=address, out="sweep")
            killer.join()
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert len(killed) == 1 and len(result.runs) == 2 and not result.failures
    here = cifar_report.run("photos", recipe=SMALL, seed=1, folds=2)
    np.testing.assert_allclose(result.runs[1].test.probabilities, here.test.probabilities, atol=1e-4)
    assert result.runs[1].images is not None and result.runs[1].model_path.exists()
