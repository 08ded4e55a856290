import doctest
import hashlib

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from cifar_report import load_data
from cifar_report.datasets import lookalikes
from cifar_report.datasets.fingerprints import fingerprints, nearest
from cifar_report.datasets.lookalikes import group_lookalikes, match_lookalikes
from tests.made_up import shapes


def small(picture):
    return cv2.resize(picture, (32, 32), interpolation=cv2.INTER_AREA)


def scene(seed):
    """Blotches of several sizes, as a photo has."""
    random = np.random.default_rng(seed)
    layers = [cv2.resize(random.random((side, side, 3), np.float32), (160, 160)) for side in (4, 10, 24)]
    return (85 * sum(layers)).astype(np.uint8)


def view(picture, shift=(0, 0)):
    return cv2.getRectSubPix(picture, (128, 128), (80.0 + shift[0], 80.0 + shift[1]))


def photos(count):
    return np.stack([small(view(scene(seed))) for seed in range(count)])


def burst(seed, length, drift=0.7):
    """Frames of one scene, with drift, flicker and noise."""
    random = np.random.default_rng(seed)
    picture = scene(10_000 + seed)
    path = random.normal(0, drift, (length, 2)).cumsum(axis=0).clip(-16, 16)
    frames = np.stack([small(view(picture, shift)) * random.uniform(0.8, 1.1) for shift in path])
    return (frames + random.normal(0, 3, frames.shape)).clip(0, 255).astype(np.uint8)


def grouped(images, labels=None):
    digests = [int.from_bytes(hashlib.sha256(image.tobytes()).digest()[:8]) for image in images]
    labels = np.zeros(len(images), int) if labels is None else labels
    return group_lookalikes(images, np.array(digests, np.uint64), labels)


def share_in_groups(groups):
    return (np.bincount(groups)[groups] > 1).mean()


def test_the_examples_run():
    failed, attempted = doctest.testmod(lookalikes)
    assert attempted and not failed


COPIES = {
    "identical": view,
    "re-saved": lambda picture: cv2.imdecode(cv2.imencode(".jpg", view(picture), [cv2.IMWRITE_JPEG_QUALITY, 20])[1], 1),
    "resized": lambda picture: cv2.resize(view(picture), (50, 70)),
    "darker": lambda picture: view(picture) // 3,
    "shifted": lambda picture: view(picture, (3, -2)),
    "cropped": lambda picture: view(picture)[4:-4, 4:-4],
    "mirrored": lambda picture: cv2.flip(view(picture), 1),
}


@pytest.mark.parametrize("count", [5, 200])
@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_joins_its_original_and_nothing_else(kind, count):
    originals = photos(count)
    copies = np.stack([small(COPIES[kind](scene(seed))) for seed in (1, 3)])
    groups = grouped(np.concatenate([originals, copies]))
    assert adjusted_rand_score([*range(count), 1, 3], groups) == 1

    strangers = np.stack([small(view(scene(seed))) for seed in (900, 901)])
    matches = match_lookalikes(np.concatenate([strangers, copies]), originals)
    assert dict(zip(matches.queries, matches.references, strict=True)) == {2: 1, 3: 3}
    assert 1 >= matches.similarity[0] >= matches.similarity[1] > 0.5


@pytest.mark.parametrize("count", [2, 3, 6, 20, 21, 41, 100, 1000])
def test_unrelated_photos_stay_single(count):
    assert share_in_groups(grouped(photos(count))) == 0


def test_simple_images_that_all_look_alike_stay_single():
    digits = load_data("digits").train
    assert share_in_groups(grouped(digits.images, digits.labels)) < 0.05
    assert share_in_groups(grouped(digits.images[::15], digits.labels[::15])) < 0.1
    assert share_in_groups(grouped(*shapes(900))) < 0.05
    assert share_in_groups(grouped(np.concatenate([digits.images, photos(2000)]))) < 0.05


@pytest.mark.parametrize("drift", [0, 0.7])
@pytest.mark.parametrize("lengths", [[3] * 4, [15] * 12, [60] * 4, [300, 60, 100, 200], [300, *[1] * 200]])
def test_each_burst_is_one_group_even_when_a_class_is_only_two(lengths, drift):
    images = np.concatenate([burst(seed, length, drift) for seed, length in enumerate(lengths)])
    scenes = np.repeat(np.arange(len(lengths)), lengths)
    assert adjusted_rand_score(scenes, grouped(images, scenes % 2)) == 1


def test_a_burst_that_is_a_whole_class_is_cut_into_runs_of_frames():
    picture = scene(500)
    pan = np.stack([small(view(picture, (shift, 0))) for shift in np.linspace(-15, 15, 100)])
    images = np.concatenate([pan, burst(0, 50), burst(1, 50)])
    groups = grouped(images, np.repeat([0, 1], 100))
    assert 10 <= np.bincount(groups[:100]).max() <= 20
    assert np.count_nonzero(np.diff(groups[:100])) == len(set(groups[:100])) - 1
    assert len(set(groups[100:])) == 2


def test_identical_images_stay_together_whatever_their_share_and_labels():
    images = photos(3)[[0] * 30 + [1, 2]]
    assert adjusted_rand_score([0] * 30 + [1, 2], grouped(images, np.arange(32) % 2)) == 1


def test_blank_images_match_only_their_copies():
    blanks = np.broadcast_to(np.array([0, 0, 90, 255], np.uint8)[:, None, None, None], (4, 32, 32, 3))
    assert adjusted_rand_score([0, 0, 1, 2], grouped(blanks)) == 1
    assert adjusted_rand_score([0, *range(33)], grouped(np.concatenate([blanks, photos(30)]))) == 1
    matches = match_lookalikes(blanks[1:3], blanks[[3, 0]])
    assert [column.tolist() for column in matches] == [[0], [1], [1]]


def test_no_images_and_one_image():
    one = photos(1)
    assert grouped(one[:0]).tolist() == []
    assert grouped(one).tolist() == [0]
    for queries, references in ((one, one[:0]), (one[:0], one), (one[:0], one[:0])):
        assert len(match_lookalikes(queries, references).queries) == 0


def test_one_frame_among_the_references_flags_its_whole_burst():
    frames = burst(0, 61)
    matches = match_lookalikes(frames[1:], np.concatenate([photos(100), frames[:1]]))
    assert sorted(matches.queries) == list(range(60))
    assert set(matches.references) == {100}


@pytest.fixture(scope="module")
def mixture():
    images = np.concatenate([burst(0, 40), burst(1, 4), photos(30), photos(3)])
    return images, np.repeat([0, 1], [40, 37])


@given(order=st.permutations(range(77)))
def test_the_order_of_the_rows_does_not_matter(mixture, order):
    images, labels = mixture
    assert grouped(images[order], labels[order]).tolist() == grouped(images, labels)[order].tolist()


def test_the_exact_search_agrees_with_scikit_learn():
    images = photos(200)
    queries = fingerprints(images, np.arange(50))
    references = fingerprints(images, np.arange(50, 200))
    mirrored = fingerprints(images[:, :, ::-1], np.arange(50, 200))
    distances, rows = NearestNeighbors(n_neighbors=3).fit(np.vstack([references, mirrored])).kneighbors(queries)
    found = nearest(queries, references, 1)
    assert found.rows[:, 0].tolist() == (rows[:, 0] % 150).tolist()
    assert found.distances[:, 0] == pytest.approx(distances[:, 0] / np.sqrt(2), abs=1e-4)


def test_the_index_of_a_large_set_finds_copies_with_any_number_of_threads():
    originals = np.random.default_rng(0).integers(256, size=(6000, 32, 32, 3), dtype=np.uint8)
    images = np.concatenate([originals, originals[:300, :, ::-1] // 2])
    groups = grouped(images)
    assert adjusted_rand_score([*range(6000), *range(300)], groups) == 1
    with threadpool_limits(1):
        assert grouped(images).tolist() == groups.tolist()


def test_the_exposures_of_real_tiles_are_kept_together(shared):
    table = pd.read_csv(shared / "photo-sets" / "tiles-by-tile.csv")
    images = np.empty((len(table), 32, 32, 3), np.uint8)
    for row, path in enumerate(table["path"]):
        with Image.open(shared / "photo-sets" / path) as image:
            image.draft("RGB", (32, 32))
            images[row] = small(np.asarray(image.convert("RGB")))
    groups = grouped(images, pd.factorize(table["label"])[0])
    assert adjusted_rand_score(table["tile"], groups) > 0.85
    assert np.bincount(groups).max() < 25


def test_the_known_near_duplicates_of_cifar_10_are_found(shared):
    data = load_data(shared / "cifar-10-batches-bin")
    pairs = pd.read_csv(shared / "predictions" / "cifar10_near_duplicates.csv")
    flagged = match_lookalikes(data.test.images, data.train.images).queries
    assert pairs.loc[pairs["Judgment"] == 1, "TestID"].isin(flagged).sum() >= 170
    assert len(flagged) <= 400
