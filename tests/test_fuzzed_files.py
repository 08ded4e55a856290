"""However a file is damaged, a reader gives a result or an InputError."""

import contextlib
import os
import random
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from cifar_report import InputError, load_data, load_run
from cifar_report.predictions import reader
from tests.datasets.made_up_files import pictures, write
from tests.made_up import cifar_folder, predictions_table, shapes

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
PIECES = [b'"', b",", b";", b"\t", b" ", b"\n", b"\r", b"\0", b"\xff", b"NA", b"-", b"inf", b"1e999", b"%", b"'", b""]


def refusals(path, read):
    original, chance, count = Path(path).read_bytes(), random.Random(0), 0
    for _ in range(ROUNDS):
        content = bytearray(original)
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(1 + min(len(content), chance.choice([30, 200, len(content)])))
            content[place : place + chance.choice([0, 1, 1, 8, 10**6])] = chance.choice([*PIECES, chance.randbytes(1)])
        Path(path).write_bytes(content)
        count += 1
        with contextlib.suppress(InputError):
            read()
            count -= 1
    return count


def read_predictions(name, truth=None):
    return reader.read_predictions(Path(name), truth=truth)


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("columns", [3, 6])
def test_predictions_table(separator, columns):
    predictions_table(6).iloc[:, :columns].round(3).to_csv("table.csv", sep=separator, index=False)
    assert refusals("table.csv", lambda: read_predictions("table.csv"))


def test_lists_in_cells():
    Path("table.csv").write_text('label,probs\ntensor(0),"[0.9, 0.1]"\ntensor(1),[0.3 0.7]\n', "utf-8")
    assert refusals("table.csv", lambda: read_predictions("table.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "Prediction,Reference,Freq\na,a,9\nb,a,1\na,b,2\nb,b,7\n",
        "split,actual,predicted,score\ntrain,0,0,0.9\ntest,0,1,0.6\ntest,1,1,0.8\ntest,0,0,0.7\n,Accuracy,0.7,\n",
        "label,top1,top2,prob1,prob2\na,a,b,0.9,0.1\nb,b,a,0.8,0.2\nb,a,b,0.6,0.4\n",
        "pred,obs,a,b,rowIndex,k,Resample\n"
        + "".join(f"a,{'ab'[row % 2]},0.{k},0.{10 - k},{row},{k},F{row // 2}\n" for row in range(4) for k in (6, 7)),
    ],
    ids=["counts", "splits", "ranks", "resamples"],
)
def test_rows_that_are_not_items(text):
    Path("table.csv").write_text(text, encoding="utf-8")
    assert refusals("table.csv", lambda: read_predictions("table.csv"))


@pytest.mark.parametrize("damaged", ["table.csv", "truth.csv"])
@pytest.mark.parametrize("truth", ["image,a,b\n3,0,1\n1,1,0\n2,0,1\n", "id,label\n3,b\n1,a\n2,b\n", "a\nb\nb\n"])
def test_truth_apart(damaged, truth):
    Path("table.csv").write_text("id,a,b\n1.png,0.9,0.1\n2.png,0.3,0.7\n3.png,0.6,0.4\n", encoding="utf-8")
    Path("truth.csv").write_text(truth, encoding="utf-8")
    assert refusals(damaged, lambda: read_predictions("table.csv", "truth.csv"))


@pytest.mark.parametrize("damaged", ["scores.npy", "truth.npy"])
def test_npy(damaged):
    np.save("scores.npy", np.eye(3) * 0.7 + 0.1)
    np.save("truth.npy", np.arange(3))
    assert refusals(damaged, lambda: read_predictions("scores.npy", "truth.npy"))


@pytest.mark.parametrize("source", ["set", "set/list.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["path,label,split", "0.png,cat,train", "1.png,dog,test", "2.png,dog,train"],
        ["id,cat,dog,is_valid", "0,1,0,0", "1,0,1,1", "2,0,1,0"],
    ],
)
def test_manifest(lines, source):
    pictures("{n}.png", count=3)
    write("set/list.csv", *lines)
    assert refusals("set/list.csv", lambda: load_data(source))


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar"])
def test_archive_of_images(packing):
    pictures("{c}/0.png")
    write("set/labels.csv", "path,label", "cat/0.png,a", "dog/0.png,b")
    archive = shutil.make_archive("packed", packing, "set")
    assert refusals(archive, lambda: load_data(archive))


@pytest.mark.parametrize("name", ["set/cat/deep.tif", "set/cat/deep.png"])
def test_deep_image(name):
    pictures("dog/0.png")
    Path("set/cat").mkdir()
    cv2.imwrite(name, shapes(1, 8)[0][0].astype(np.uint16) * 16)
    assert refusals(name, lambda: load_data("set"))


def test_npz():
    np.savez_compressed("set.npz", **dict(zip(("x_train", "y_train"), shapes(9, 8), strict=True)))
    assert refusals("set.npz", lambda: load_data("set.npz"))


@pytest.mark.parametrize("name", ["test_batch", "batches.meta", "test_batch.bin", "batches.meta.txt"])
def test_cifar_batches(name):
    cifar_folder("batches", binary=name.endswith((".bin", ".txt")))
    assert refusals(Path("batches", name), lambda: load_data("batches"))


def test_cifar_archive():
    cifar_folder("batches", binary=True, hundred=True)
    archive = shutil.make_archive("packed", "gztar", "batches")
    assert refusals(archive, lambda: load_data(archive))


@pytest.mark.parametrize("name", ["run.json", "metrics.json", "predictions.npz", "history.csv", "images.npz"])
@pytest.mark.parametrize("folder", ["format-1/trained", "format-2/folds"])
def test_run_folder(folder, name):
    shutil.copytree(Path(__file__).parent / "runs" / folder, "run")
    assert refusals(Path("run", name), lambda: load_run("run"))
