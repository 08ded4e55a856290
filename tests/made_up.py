"""Small inputs that the tests make for themselves."""

import pickle
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

SHAPES = ["disc", "ring", "square"]
AWKWARD = ["</script><img src=x onerror=alert(1)>", "{{7*7}}", "$x$", "猫", "=1+1", "007", "None", "NA", '_a, "b"']


def shapes(count, size=32, seed=0, shares=None):
    """Bright shapes on noise, which a small network learns in seconds."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3 if shares is None else random.choice(3, count, p=shares)
    images = random.integers(0, 90, (count, size, size, 3), np.uint8)
    for image, label in zip(images, labels, strict=True):
        (x, y), radius = random.integers(size * 0.4, size * 0.6, 2).tolist(), int(size * random.uniform(0.2, 0.33))
        colour = random.integers(150, 256, 3).tolist()
        if SHAPES[label] == "square":
            cv2.rectangle(image, (x - radius, y - radius), (x + radius, y + radius), colour, -1)
        else:
            cv2.circle(image, (x, y), radius, colour, -1 if SHAPES[label] == "disc" else max(1, size // 16))
    return images, labels


def scenes(count, shots, size=32):
    """(count, shots, size, size, 3): random textures, each shot several times with other light and noise."""
    random = np.random.default_rng(0)
    textures = [cv2.resize(random.uniform(40, 200, (12, 12, 3)), (size, size)) for _ in range(count)]
    light = random.uniform(0.9, 1.1, (count, shots, 1, 1, 1))
    return (np.array(textures)[:, None] * light + random.normal(0, 2, (count, shots, size, size, 3))).astype(np.uint8)


def class_folders(root, count=30, size=32, seed=0):
    images, labels = shapes(count, size, seed)
    paths = [Path(root, SHAPES[label], f"{index}.png") for index, label in enumerate(labels)]
    for path, image in zip(paths, images, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return paths


def cifar_folder(folder, *, binary, hundred=False):
    """Ten images a batch in an official layout. Returns the test images and labels."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    batches = ["train", "test"] if hundred else [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"]
    for seed, name in enumerate(batches):
        images, labels = shapes(10, seed=seed)
        planes = images.transpose(0, 3, 1, 2).reshape(10, -1)
        if binary:
            coarse = [np.full(10, 19)] if hundred else []
            np.column_stack([*coarse, labels, planes]).astype(np.uint8).tofile(folder / f"{name}.bin")
        else:
            batch = {b"data": planes, b"fine_labels" if hundred else b"labels": labels.tolist()}
            (folder / name).write_bytes(pickle.dumps(batch, protocol=2))
    if binary:
        (folder / ("fine_label_names.txt" if hundred else "batches.meta.txt")).write_text(
            "\n".join(SHAPES) + "\n\n", "utf-8"
        )
    else:
        names = {b"fine_label_names" if hundred else b"label_names": [name.encode() for name in SHAPES]}
        (folder / ("meta" if hundred else "batches.meta")).write_bytes(pickle.dumps(names, protocol=2))
    return images, labels


def calibrated(count, classes, skill=2.5, seed=0, truth_seed=0):
    """Labels, and probabilities that are exactly as sure as they should be."""
    truth = np.random.default_rng(truth_seed).integers(classes, size=count)
    evidence = np.random.default_rng([seed, 1]).normal(size=(count, classes)) + skill * np.eye(classes)[truth]
    odds = np.exp(skill * evidence)
    return truth, odds / odds.sum(axis=1, keepdims=True)


def predictions_table(count=300, classes=("bird", "cat", "dog"), **options):
    truth, probabilities = calibrated(count, len(classes), **options)
    names = np.array(classes, object)
    table = {
        "id": [f"item{i}" for i in range(count)],
        "actual": names[truth],
        "predicted": names[probabilities.argmax(1)],
    }
    return pd.DataFrame(table | {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)})


def evaluated(folder, table=None, **options):
    import cifar_report

    file = Path(f"{folder}.csv")
    (predictions_table() if table is None else table).to_csv(file, index=False)
    return cifar_report.evaluate(file, out=folder, verbose=False, **options)
