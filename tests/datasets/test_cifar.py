import functools
import hashlib
import http.server
import os
import pickle
import shutil
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from cifar_report import InputError, RunError, load_data, one_hot, to_grayscale
from cifar_report.datasets import download
from tests.made_up import SHAPES, cifar_folder


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("hundred", [True, False])
def test_each_layout_as_folder_archive_and_the_folder_above(binary, hundred):
    images, labels = cifar_folder("above/batches", binary=binary, hundred=hundred)
    for source in ("above/batches", "above", shutil.make_archive("packed", "gztar", "above")):
        data = load_data(source)
        assert np.array_equal(data.test.images, images) and np.array_equal(data.test.labels, labels)
        assert data.classes == SHAPES and data.benchmark is None and data.name != "CIFAR-10"


def test_the_real_data(shared):
    data = load_data(shared / "cifar-10-batches-bin")
    assert (data.name, data.benchmark, np.bincount(data.train.labels).tolist()) == ("CIFAR-10", "cifar10", [5000] * 10)
    assert np.array_equal(data.test.labels, np.load(shared / "predictions" / "cifar10_labels.npy"))


def test_a_pickle_cannot_run_code():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    cifar_folder("batches", binary=False)
    Path("batches/test_batch").write_bytes(pickle.dumps({b"data": Trap()}))
    with pytest.raises(InputError, match="only arrays are allowed"):
        load_data("batches")
    assert not Path("sprung").exists()


def test_a_cut_or_missing_batch_is_named():
    cifar_folder("batches", binary=True)
    os.truncate("batches/data_batch_2.bin", 5000)
    with pytest.raises(InputError, match=r"data_batch_2\.bin"):
        load_data("batches")
    Path("batches/test_batch.bin").unlink()
    with pytest.raises(InputError, match=r"lacks test_batch\.bin"):
        load_data("batches")


def test_grayscale_uses_the_rgb_weights():
    images = np.random.default_rng(0).integers(0, 256, (3, 5, 4, 3), np.uint8)
    assert np.array_equal(to_grayscale(images)[1, ..., 0], cv2.cvtColor(images[1], cv2.COLOR_RGB2GRAY))
    assert np.abs(to_grayscale(images)[..., 0] - images @ [0.299, 0.587, 0.114]).max() < 0.51


def test_one_hot_keeps_a_column_for_an_absent_class():
    assert one_hot(np.array([[2], [0]]), ["a", "b", "c"]).tolist() == [[0, 0, 1], [1, 0, 0]]


class Mirror(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        behaviour = self.path.split("/")[1]
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.server.asked.append((behaviour, start))
        is_first = [name for name, _ in self.server.asked].count(behaviour) == 1
        if behaviour in ("absent", "wrong", "good"):  # these ignore the range
            return super().do_GET()
        if behaviour == "down" or (behaviour == "busy" and is_first) or (behaviour == "dies" and not is_first):
            return self.send_error(503)
        rest = Path(self.directory, "good", "cifar-10-python.tar.gz").read_bytes()[start:]
        self.send_response(206)
        self.send_header("Content-Length", str(len(rest)))
        self.end_headers()
        is_cut = behaviour in ("cut", "stalls", "dies") and is_first
        self.wfile.write(rest[: len(rest) * 9 // 10] if is_cut else rest)
        time.sleep(0.3 if is_cut and behaviour == "stalls" else 0)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirrors(tmp_path, monkeypatch):
    cifar_folder("made/cifar-10-batches-py", binary=False)
    archive = Path(shutil.make_archive("good/cifar-10-python", "gztar", "made"))
    Path("wrong").mkdir()
    Path("wrong", archive.name).write_bytes(b"another file")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    monkeypatch.setitem(download.ARCHIVES, "cifar10", download.ARCHIVES["cifar10"]._replace(sha256=checksum))
    monkeypatch.setattr("cifar_report.datasets.http.STALL_SECONDS", 0.1)
    monkeypatch.setattr("cifar_report.datasets.http.FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setenv("CIFAR_REPORT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Mirror, directory=tmp_path)) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def use(*names):
            addresses = [f"http://127.0.0.1:{server.server_port}/{name}" for name in names]
            monkeypatch.setenv("CIFAR_REPORT_MIRRORS", " ".join(addresses))
            return server.asked

        yield use
        server.shutdown()


def test_download_tries_each_mirror_and_happens_once(mirrors):
    asked = mirrors("absent", "wrong", "good")
    assert load_data("cifar10").classes == load_data("cifar10").classes == SHAPES
    assert [name for name, _ in asked] == ["absent", "wrong", "good"]
    assert [file.name for file in Path("cache").glob("*[!k]")] == ["cifar-10-python.tar.gz"]


@pytest.mark.parametrize("trouble", ["cut", "stalls", "busy"])
def test_a_download_goes_on_from_the_same_mirror(mirrors, trouble):
    asked = mirrors(trouble, "good")
    assert load_data("cifar10").classes == SHAPES
    assert [name for name, _ in asked] == [trouble] * 2 and (asked[1][1] > 0) == (trouble != "busy")


def test_the_next_command_goes_on_with_a_broken_download(mirrors):
    mirrors("dies")
    with pytest.raises(RunError, match="HTTP 503"):
        load_data("cifar10")
    asked = mirrors("fine")
    assert load_data("cifar10").classes == SHAPES and asked[-1][1] > 0


def test_a_spoilt_part_is_fetched_again(mirrors):
    mirrors("fine")
    Path("cache").mkdir()
    Path("cache/cifar-10-python.tar.gz.part").write_bytes(b"spoilt")
    assert load_data("cifar10").classes == SHAPES


def test_a_failed_download_names_the_causes_and_the_ways_out(mirrors):
    mirrors("down", "absent", "wrong")
    with pytest.raises(RunError, match=r"HTTP 503.*HTTP 404.*wrong checksum.*data=.*data='digits'"):
        load_data("cifar10")
    assert list(Path("cache").glob("*[!k]")) == []


def test_the_copy_in_the_cache_of_keras_is_used(mirrors, monkeypatch):
    asked = mirrors("good")
    Path("keras/datasets").mkdir(parents=True)
    shutil.copy("good/cifar-10-python.tar.gz", "keras/datasets/cifar-10-batches-py-target_archive")
    monkeypatch.setenv("KERAS_HOME", "keras")
    assert load_data("cifar10").classes == SHAPES
    assert asked == []
