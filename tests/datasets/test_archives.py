import gzip
import io
import os
import pickle
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cifar_report import InputError, load_data
from cifar_report.datasets import archives
from tests.datasets.made_up_files import PETS, advice, given, pictures


@pytest.fixture(autouse=True)
def folder(in_tmp_path):
    pictures("{c}/{n}.png")


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_equals_its_folder_and_can_be_read_again_from_anywhere(packing, monkeypatch):
    name = Path(shutil.make_archive("packed", packing, ".", "set")).name
    expected = load_data("set", image_size=20)
    data = pickle.loads(pickle.dumps(load_data(name)))
    assert sorted(os.listdir()) == [name, "set"]  # noqa: PTH208
    monkeypatch.chdir("set")
    assert data.resized(20).fingerprint() == expected.fingerprint()
    assert np.array_equal(data.resized(20).images, expected.images)


def test_links_and_names_that_lead_outside_are_left_out():
    with tarfile.open("a.tar", "w") as tar:
        tar.add("set")
        tar.add("set/cat/0.png", "set/../../outside.png")
        for name, kind, target in (
            ("soft", tarfile.SYMTYPE, "../dog/0.png"),
            ("hard", tarfile.LNKTYPE, "set/cat/0.png"),
        ):
            link = tarfile.TarInfo(f"set/cat/{name}.png")
            link.type, link.linkname = kind, target
            tar.addfile(link)
    data = load_data("a.tar")
    assert given(data) == 7 and "cat/hard.png" in data.ids
    assert any("'outside.png', 'soft.png'" in note for note in data.notes)


def test_names_from_an_old_zip_program():
    with zipfile.ZipFile("a.zip", "w") as zipped:
        for name, pet in (("xxxxx", "cat"), ("dog", "dog")):
            zipped.write(f"set/{pet}/0.png", f"{name}\\0.png")
    Path("a.zip").write_bytes(Path("a.zip").read_bytes().replace(b"xxxxx", "кошка".encode("cp866")))
    assert any("read as cp437" in note for note in load_data("a.zip").notes)
    assert load_data("a.zip", encoding="cp866").classes == ["dog", "кошка"]


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_bomb_is_refused(packing, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBER_BYTES", 2**21)
    for number in range(4):
        Path(f"set/cat/zeros{number}.png").write_bytes(bytes(2**21))
    advice(shutil.make_archive("packed", packing, "set"), "200 times its size")


def test_a_huge_tar_header_is_not_read():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("a" * 2**21))
    Path("a.tgz").write_bytes(gzip.compress(packed.getvalue()))
    advice("a.tgz", "no whole zip or tar")


def test_a_tar_cut_between_two_files_is_refused():
    archive = shutil.make_archive("packed", "tar", "set")
    assert load_data(archive).classes == PETS
    with tarfile.open(archive) as tar:
        last = tar.getmembers()[-1].offset
    os.truncate(archive, last)
    advice(archive, "no whole zip or tar")


def test_an_archive_that_is_gone_is_named():
    archive = shutil.make_archive("packed", "zip", "set")
    data = load_data(archive)
    Path(archive).unlink()
    with pytest.raises(InputError, match="gone or changed"):
        data.resized(20)
