"""Real processes, really interrupted."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import cifar_report
from tests.conftest import COMMAND, in_process_of_its_own
from tests.made_up import shapes

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")

# cnn-augmented has dropout, normalisation and random shifts; balanced its own optimiser and choice of images.


@pytest.fixture(autouse=True)
def data(in_tmp_path, no_report):
    np.savez("set.npz", **dict(zip(("x_train", "y_train"), shapes(300), strict=True)))


def arguments(recipe):
    return [
        "run",
        "--data",
        "set.npz",
        "--recipe",
        recipe,
        "--epochs",
        "8",
        "--image-size",
        "16",
        "--seed",
        "3",
        "--out",
        "run",
    ]


def start_until_third_epoch(recipe):
    process = subprocess.Popen(
        [*COMMAND, *arguments(recipe)],
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background would ignore it
    )
    assert any(line.startswith("Epoch 3") for line in process.stderr)
    process.send_signal(signal.SIGSTOP)
    return process


def assert_resumes_as_if_unbroken(cli, recipe):
    outcome = cli("run", "--resume", "--out", "run")
    assert outcome.status == 0, outcome.err
    unbroken = cifar_report.run("set.npz", recipe=recipe, seed=3, epochs=8, image_size=16)
    assert Path("run/predictions.csv").read_bytes() == (unbroken.path / "predictions.csv").read_bytes()
    assert sorted(file.name for file in Path("run").iterdir()) == sorted(file.name for file in unbroken.path.iterdir())
    return outcome


def test_ctrl_c_says_how_to_resume(cli):
    with start_until_third_epoch("balanced") as process:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        rest = process.stderr.read()
    assert process.returncode == 1 and "cifar-report run --resume --out run" in rest and "Traceback" not in rest
    assert "Epoch 2/" not in assert_resumes_as_if_unbroken(cli, "balanced").err
    assert "already finished" in cli(*arguments("balanced"), "--resume").err
    cli("run", "--resume", "--out", "run", "--seed", 4).refused("seed was 3")


def test_kill_and_what_a_resume_refuses(cli):
    with start_until_third_epoch("cnn-augmented") as process:
        second = cli("run", "--resume", "--out", "run")
        process.kill()
    second.refused("Another run")
    cli(*arguments("cnn-augmented")).refused("--resume")
    cli("run", "--resume", "--out", "run", "--grayscale").refused("settings changed", "grayscale")
    np.savez("other.npz", **dict(zip(("x_train", "y_train"), shapes(300, seed=1), strict=True)))
    cli("run", "--resume", "--out", "run", "--data", "other.npz").refused("data changed")
    assert "Epoch 2/" not in assert_resumes_as_if_unbroken(cli, "cnn-augmented").err


def test_a_full_disk(cli):
    resource = pytest.importorskip("resource")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    outcome = in_process_of_its_own(*arguments("cnn-augmented"), preexec_fn=limit_file_size)
    outcome.refused("Make room", "--resume", status=1)
    assert_resumes_as_if_unbroken(cli, "cnn-augmented")
