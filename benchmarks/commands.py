"""Everything else that users wait for, as whole commands."""

import sys
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np
from inputs import made_up_scores, write_predictions
from timing import CIFAR_REPORT, header, median_of, met, row, timed

from cifar_report import evaluate, load_data

PYTHON = (sys.executable, "-c")
KERAS_LOOP = """
import glob, sys, keras, numpy as np
model = keras.saving.load_model(sys.argv[1])
images = [np.asarray(keras.utils.load_img(f, target_size=(32, 32))) for f in glob.glob(sys.argv[2] + "/*")]
model.predict(np.stack(images), verbose=0)
"""
READERS = {
    "ours": "import cifar_report; read = cifar_report.load_data",
    "keras": "from keras.utils import image_dataset_from_directory as make; "
    "read = lambda folder: list(make(folder, image_size=(32, 32), batch_size=256))",
}
TIME_READING = (
    "; import sys, time; started = time.perf_counter(); read(sys.argv[1]); print(time.perf_counter() - started)"
)


def measure(options: Namespace, folder: Path) -> None:
    header("Command", "Measured", "Target")
    for arguments, status in (("--help", 0), ("recipes", 0), ("run --greyscale", 2)):
        _within(f"`{arguments}`", median_of(5, *CIFAR_REPORT, *arguments.split(), status=status).seconds, 0.3)
    replacing = ("--out", folder / "out", "--overwrite")
    for rows, most in ((10_000, 4), (1_000_000, 10)):
        write_predictions(folder / "table.csv", rows)
        result = median_of(3, *CIFAR_REPORT, "evaluate", folder / "table.csv", *replacing)
        _within(f"`evaluate`, {rows:,} rows of 10 scores", result.seconds, most, f", {result.megabytes:,.0f} MB")

    run = folder / "run"
    timed(*CIFAR_REPORT, "run", "--data", options.data, "--recipe", "quick", "--out", run)
    data = load_data(options.data)
    others = []
    for seed in range(9):
        np.save(folder / "truth.npy", data.test.labels)
        np.save(folder / "scores.npy", made_up_scores(data.test.labels, 10, 2.5, seed))
        others.append(
            evaluate(
                folder / "scores.npy", truth=folder / "truth.npy", data=data, out=folder / str(seed), verbose=False
            ).path
        )
    _within(
        "`compare`, ten runs",
        median_of(3, *CIFAR_REPORT, "compare", run, *others, "--out", folder / "compare", "--overwrite").seconds,
        6,
    )

    photos = _write_photos(folder / "photos", data.train.images)
    importing = median_of(3, *PYTHON, "import tensorflow").seconds
    one = median_of(3, *CIFAR_REPORT, "predict", run, photos / "0.jpg").seconds
    row(
        "`predict`, one photo",
        f"{one:.1f} s; importing TensorFlow takes {importing:.1f} s",
        f"that + 1.5 s {met(one <= importing + 1.5)}",
    )
    _twice(
        "`predict`, 1,000 photos of 3 megapixels",
        median_of(3, *CIFAR_REPORT, "predict", run, photos).seconds,
        median_of(3, *PYTHON, KERAS_LOOP, run / "model.keras", photos).seconds,
    )

    for name, side, suffix in (("PNGs of 32 pixels", 32, "png"), ("JPEGs of 320 pixels", 320, "jpg")):
        for index, (image, label) in enumerate(zip(data.train.images, data.train.labels, strict=True)):
            (parent := folder / suffix / str(label)).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(parent / f"{index}.{suffix}"), cv2.resize(image, (side, side)))
        # In turns, so that neither side alone meets a cold file cache.
        turns = [[timed(*PYTHON, read + TIME_READING, folder / suffix) for read in READERS.values()] for _ in range(3)]
        results = [sorted(runs)[1] for runs in zip(*turns, strict=True)]
        _twice(f"reading 50,000 {name}", *(result.seconds for result in results))
        _twice("the same, without each side's imports", *(float(result.output.split()[-1]) for result in results))


def _within(name: str, seconds: float, most: float, more: str = "") -> None:
    row(name, f"{seconds:.2f} s{more}", f"{most} s {met(seconds <= most)}")


def _twice(name: str, ours: float, keras: float) -> None:
    row(name, f"{ours:.1f} s; Keras takes {keras:.1f} s: {keras / ours:.1f}x", f"2x {met(keras / ours >= 2)}")


def _write_photos(folder: Path, images: np.ndarray) -> Path:
    """Mosaics of enlarged CIFAR images, which compress about as photos do."""
    folder.mkdir()
    for index in range(1000):
        mosaic = images[index : index + 192].reshape(12, 16, 32, 32, 3).swapaxes(1, 2).reshape(384, 512, 3)
        cv2.imwrite(str(folder / f"{index}.jpg"), cv2.resize(mosaic, (2048, 1536)), [cv2.IMWRITE_JPEG_QUALITY, 85])
    return folder
