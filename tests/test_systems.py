"""Windows, GPUs and broken installs, as far as they can be simulated."""

import os
import re
import shlex
import sys
from pathlib import Path

import mslex
import pytest

import cifar_report
from cifar_report import disk
from cifar_report.shell import command_line
from tests.conftest import in_process_of_its_own
from tests.made_up import predictions_table


def test_a_console_that_lacks_a_letter():
    predictions_table(classes=["猫", "dog"]).to_csv("table.csv")
    outcome = in_process_of_its_own("evaluate", "table.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert outcome.status == 0 and r"\u732b" in outcome.out


@pytest.mark.parametrize(("platform", "split"), [("win32", mslex.split), ("linux", shlex.split)])
def test_a_printed_command_suits_the_shell(monkeypatch, platform, split):
    words = ["run", "--data", r"C:\My photos\it's", "--threshold", "sensitivity>=0.95", "--title", 'a "b" & 5%']
    monkeypatch.setattr(sys, "platform", platform)
    assert split(command_line(words)) == ["cifar-report", *words]


def test_the_repeat_command_works_for_a_file_named_like_an_option(cli, no_report):
    predictions_table(classes=["-1", "1"]).to_csv("-x.csv")
    first = cifar_report.evaluate("-x.csv", positive="-1", threshold=0.25, images=False)
    split = mslex.split if sys.platform == "win32" else shlex.split
    assert cli(*split(first.info.command)[1:], "--out", "again").status == 0
    assert Path("again/metrics.json").read_bytes() == (first.path / "metrics.json").read_bytes()


def test_a_file_that_is_held_open_for_a_moment(monkeypatch):
    real_replace, refusals = Path.replace, [PermissionError(13, "Access is denied")] * 3

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        return real_replace(source, target)

    Path("new").write_text("new", "utf-8")
    monkeypatch.setattr(Path, "replace", replace)
    disk.move(Path("new"), Path("old"))
    assert Path("old").read_text("utf-8") == "new" and not refusals


@pytest.mark.parametrize("error", ["AttributeError('no _ARRAY_API\\nmore')", "ImportError('gone')", "OSError('DLL')"])
def test_tensorflow_failing_to_load_is_one_line(error):
    Path("tensorflow.py").write_text(f"import sys; print('noise', file=sys.stderr); raise {error}", "utf-8")
    path = os.pathsep.join([str(Path.cwd()), *sys.path])
    outcome = in_process_of_its_own("run", "--data", "digits", "--out", "run", env=os.environ | {"PYTHONPATH": path})
    outcome.refused("TensorFlow did not load", status=1)
    assert "noise" not in outcome.err and re.search("pip install|Redistributable", outcome.err)
    assert not Path("run").exists()


def test_running_out_of_gpu_memory_is_explained_and_keeps_the_finished_epochs(cli, monkeypatch, no_report):
    from cifar_report.networks.backend import tf
    from cifar_report.training import loop

    real_choice = loop.choose_batches

    def choose(recipe, losses, seed, epoch):
        if epoch == 2:
            raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
        return real_choice(recipe, losses, seed, epoch)

    with monkeypatch.context() as patch:
        patch.setattr("cifar_report.networks.backend._GPUS", ["a GPU"])
        patch.setattr(loop, "choose_batches", choose)
        outcome = cli("run", "--recipe", "mlp", "--epochs", 2, "--image-size", 8, "--out", "run")
    outcome.refused("GPU ran out of memory", "--batch-size", status=1)
    assert "Resuming after epoch 1" in cli("run", "--resume", "--out", "run").err


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="reads Linux's list of processor features")
def test_bfloat16_is_used_exactly_where_the_processor_has_it(monkeypatch):
    from cifar_report.networks import backend

    monkeypatch.delenv("CIFAR_REPORT_PRECISION", raising=False)
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "1")
    monkeypatch.setattr(backend, "_GPUS", [])
    has_it = "avx512_bf16" in Path("/proc/cpuinfo").read_text("utf-8")
    assert backend.training_precision() == ("mixed_bfloat16" if has_it else "float32")
